-- Users' own variants, one right and one wrong, on sizes that leave tiles partly filled.
local tc = require "texcost"

return tc.experiment {
  source = "kernels.cu",
  variants = {
    "gmem",
    tc.variant { name = "tiled", source = "../../../samples/tiled/tiled.cu" },
    tc.variant { name = "shifted", source = "shifted.cu" },
  },
  sweep = { name = { "plain", "volume" } },
  kernel = function(p)
    return p.name
  end,
  launch = function(p)
    local texture = p.name == "plain" and tc.texture { type = "float", size = { 67, 65 } }
      or tc.texture { type = "float", size = { 21, 11, 7 }, filter = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = 64 * 64 }
    return { grid = 64, block = 64, args = { texture, out } }
  end,
}
