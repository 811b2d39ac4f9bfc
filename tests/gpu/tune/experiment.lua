-- A launch for each kernel of kernels.cu.
local tc = require "texcost"

local THREADS, SIDE = 1 << 16, 21
local CUBE = { SIDE, SIDE, SIDE }

local function reading(fields, type, scale)
  return function()
    return { tc.texture(fields), tc.buffer { type = type, count = THREADS }, scale or SIDE }
  end
end

local function in_place(first)
  return function()
    local buffer = tc.buffer { type = "float", count = 2 * THREADS, data = tc.random {} }
    return { tc.texture { buffer = buffer, size = THREADS, memory = "linear" }, buffer, first }
  end
end

local function filtered(fields)
  fields.filter = "linear"
  return fields
end

local CASES = {
  wrapped = {
    "volume",
    reading(
      filtered { type = "float2", size = CUBE, address = "wrap", normalized = true },
      "float2",
      1
    ),
  },
  slices = {
    "slices",
    reading(filtered { type = "float", size = CUBE, address = "border", border = 2 }, "float"),
  },
  strips = {
    "strips",
    reading(filtered { type = "short", size = SIDE, layers = 5, read = "normalized" }, "float"),
  },
  indexed = {
    "indexed",
    reading(
      { type = "int", size = SIDE, memory = "linear", data = tc.random { min = -99, max = 99 } },
      "float"
    ),
  },
  stack = {
    "stack",
    function()
      local images = {}
      for place = 1, 4 do
        images[place] = tc.texture { type = "float", size = { SIDE, SIDE }, memory = "pitch" }
      end
      local out = tc.buffer { type = "float", count = THREADS }
      return { tc.buffer { type = "texture", data = images }, out, SIDE }
    end,
  },
  packed = { "packed", reading({ type = "float", size = { SIDE, SIDE } }, "uint") },
  threshold = { "threshold", reading(filtered { type = "float", size = CUBE }, "float") },
  marked = { "marked", reading(filtered { type = "float", size = { SIDE, SIDE } }, "float") },
  bits = { "bits", reading({ type = "float", size = 256, memory = "linear" }, "float") },
  waiting = { "waiting", reading({ type = "float", size = 4, data = { 0, 1, 2, 3 } }, "float") },
  proven = { "proven", reading(filtered { type = "float", size = { SIDE, SIDE } }, "float", 0.5) },
  written = { "in_place", in_place(0) },
  beside = { "in_place", in_place(THREADS) },
}

return tc.experiment {
  source = "kernels.cu",
  sweep = {
    name = {
      "wrapped",
      "slices",
      "strips",
      "indexed",
      "stack",
      "packed",
      "written",
      "beside",
      "threshold",
      "marked",
      "bits",
      "waiting",
      "proven",
    },
  },
  variants = { "texture", tc.variant { name = "shifted", source = "shifted.cu" } },
  kernel = function(p)
    return CASES[p.name][1]
  end,
  launch = function(p)
    return { grid = THREADS // 256, block = 256, args = CASES[p.name][2]() }
  end,
}
