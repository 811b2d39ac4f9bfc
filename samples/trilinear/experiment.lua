-- What do my fetches cost, and would global memory be faster? sizes.lua sweeps the same kernel.
local tc = require "texcost"

local SIZE, SAMPLES = 128, 16

return tc.experiment {
  source = "trilinear.cu",
  kernel = "resample",
  launch = function()
    local volume = tc.texture { type = "float", size = { SIZE, SIZE, SIZE }, filter = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { volume, out, SIZE, SAMPLES } }
  end,
}
