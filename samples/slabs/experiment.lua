-- A data set of 64 slabs: 16 of them a launch, all at once, as layers, or as one 3D texture?
-- Is the difference cache misses? The sides make the whole 64 KiB, 1 MiB, 16 MiB and 144 MiB.
local tc = require "texcost"

local DEPTH, THREADS = 64, 1 << 18

local function sum(kernel, data, side, depth)
  local out = tc.buffer { type = "float", count = THREADS }
  return { kernel = kernel, grid = THREADS // 256, block = 256, args = { data, out, side, depth } }
end

-- Each launch leaves the sums of its own slabs.
local function sum_slabs(side, per_launch)
  local launches = {}
  for launch = 1, DEPTH // per_launch do
    local slabs = {}
    for z = 1, per_launch do
      slabs[z] = tc.texture { type = "float", size = { side, side } }
    end
    launches[launch] =
      sum("sum_slabs", tc.buffer { type = "texture", data = slabs }, side, per_launch)
  end
  return launches
end

return tc.experiment {
  source = "slabs.cu",
  sweep = { side = { 16, 64, 256, 768 }, storage = { "slabs-64", "slabs-16", "layered", "3d" } },
  baseline = { storage = "slabs-64" },
  variants = { "texture", "dummy", "cached" },
  counters = true,
  launch = function(p)
    if p.storage == "layered" then
      local layers = tc.texture { type = "float", size = { p.side, p.side }, layers = DEPTH }
      return sum("sum_layers", layers, p.side, DEPTH)
    elseif p.storage == "3d" then
      local volume = tc.texture { type = "float", size = { p.side, p.side, DEPTH } }
      return sum("sum_volume", volume, p.side, DEPTH)
    end
    return sum_slabs(p.side, p.storage == "slabs-16" and 16 or DEPTH)
  end,
}
