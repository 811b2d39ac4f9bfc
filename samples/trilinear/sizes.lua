-- How does the cost change as the volume outgrows L1 and then L2, with and without filtering?
local tc = require "texcost"

return tc.experiment {
  source = "trilinear.cu",
  kernel = "resample",
  sweep = { size = { 16, 32, 64, 128, 256, 384 }, filter = { "point", "linear" } },
  variants = { "texture", "dummy", "cached", "gmem" },
  launch = function(p)
    local volume =
      tc.texture { type = "float", size = { p.size, p.size, p.size }, filter = p.filter }
    local out = tc.buffer { name = "out", type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { volume, out, p.size, 16 } }
  end,
}
