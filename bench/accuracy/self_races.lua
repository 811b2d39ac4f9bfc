-- 200 races of a kernel against an identical copy, taking four of selfcheck's kernels in turn.
local tc = require "texcost"

local KERNELS = {
  { name = "hidden", side = 1024, grid = 4096, steps = 8 },
  { name = "unit_rate", side = 1024, grid = 4096, steps = 64 },
  { name = "scattered", side = 2048, grid = 4096, steps = 8 },
  { name = "brief", side = 2048, grid = 256, steps = 4 },
}

local races = {}
for race = 1, 200 do
  races[race] = race
end

local function kernel_of(p)
  return KERNELS[(p.race - 1) % #KERNELS + 1]
end

return tc.experiment {
  source = "../../samples/selfcheck/kernels.cu",
  defines = { VERSION = "fetch" },
  sweep = { race = races, runner = { "first", "second" } },
  baseline = { runner = "first" },
  variants = { "texture" },
  kernel = function(p)
    return kernel_of(p).name
  end,
  launch = function(p)
    local kernel = kernel_of(p)
    local image = tc.texture {
      type = "float",
      size = { kernel.side, kernel.side },
      filter = "linear",
      data = tc.random { seed = 1 },
    }
    local out = tc.buffer { type = "float", count = kernel.grid * 256 }
    return { grid = kernel.grid, block = 256, args = { image, out, kernel.steps } }
  end,
}
