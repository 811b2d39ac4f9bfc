-- Does storing a volume as bricks help global memory? Races a variant of one's own against gmem.
local tc = require "texcost"

return tc.experiment {
  source = "../trilinear/trilinear.cu",
  kernel = "resample",
  sweep = { size = { 32, 128, 256 } },
  variants = { "texture", "dummy", "gmem", tc.variant { name = "tiled", source = "tiled.cu" } },
  launch = function(p)
    local volume =
      tc.texture { type = "float", size = { p.size, p.size, p.size }, filter = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { volume, out, p.size, 16 } }
  end,
}
