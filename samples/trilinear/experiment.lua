-- What do my fetches cost, and would global memory be faster?
local tc = require "texcost"

return tc.experiment {
  source = "trilinear.cu",
  kernel = "resample",
  sweep = { size = { 128 }, filter = { "linear" } }, -- try --set size=32,128,512
  launch = function(p)
    local volume =
      tc.texture { type = "float", size = { p.size, p.size, p.size }, filter = p.filter }
    local out = tc.buffer { name = "out", type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { volume, out, p.size, 16 } }
  end,
}
