-- A launch for each kernel of kernels.cu.
local tc = require "texcost"

local function texture(p, size, seed)
  return tc.texture {
    type = "float",
    size = size,
    filter = "linear",
    address = p.address,
    border = p.address == "border" and 2 or nil,
    data = tc.random { seed = seed },
  }
end

local MERGED = { rows = true, columns = true, slices = true, parts = true }

return tc.experiment {
  source = "kernels.cu",
  sweep = {
    name = {
      "plain",
      "tiled",
      "shuffles",
      "votes",
      "unguarded",
      "half_guarded",
      "through_global",
      "helped",
      "helped_unseen",
      "rows",
      "columns",
      "slices",
      "parts",
      "apart",
      "adds",
      "adds_otherwise",
    },
    address = { "clamp", "border" },
  },
  where = function(p)
    return p.address == "clamp" or MERGED[p.name] == true
  end,
  variants = { "texture" },
  kernel = function(p)
    return p.name
  end,
  launch = function(p)
    local size = (p.name == "slices" or p.name == "parts") and { 64, 64, 64 } or { 64, 64 }
    local args = { texture(p, size, 1), p.name == "parts" and texture(p, size, 2) or nil }
    args[#args + 1] = tc.buffer {
      type = "float",
      count = (p.name:find "^adds" and 4 or 1) * 200 * 136,
      data = p.name:find "^adds" and tc.random { seed = 3 } or nil,
    }
    return { grid = { 13, 9 }, block = { 16, 16 }, args = args }
  end,
}
