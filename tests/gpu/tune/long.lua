-- A launch that is long enough, on any GPU, for changes to be screened on a sample of its blocks.
local tc = require "texcost"

local BLOCKS, THREADS, STEPS = 50 * 30 * 32, 512, 1500

return tc.experiment {
  source = "kernels.cu",
  kernel = "counted",
  variants = { "texture", tc.variant { name = "shifted", source = "shifted.cu" } },
  launch = function()
    local texels = tc.texture { type = "float", size = { 64, 64 }, filter = "linear" }
    local out = tc.buffer { type = "float", count = BLOCKS * THREADS }
    local visits = tc.buffer { type = "uint", count = BLOCKS }
    return { grid = { 50, 30, 32 }, block = THREADS, args = { texels, out, visits, STEPS } }
  end,
}
