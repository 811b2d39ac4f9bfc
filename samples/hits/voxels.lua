-- A 3D texture from a raw file, sampled at voxel centres: what is the hit rate of one pass, and
-- of many? ramp.raw holds the floats 0 to 4095, x fastest, and was made by:
--   lua5.4 -e 'for i = 0, 4095 do io.write(string.pack("<f", i)) end' >ramp.raw
local tc = require "texcost"

local SIDE = 16
local VOXELS = SIDE * SIDE * SIDE

return tc.experiment {
  source = "voxels.cu",
  kernel = "read_voxels",
  sweep = { passes = { 1, 512 } },
  counters = true,
  launch = function(p)
    local volume = tc.texture {
      type = "float",
      size = { SIDE, SIDE, SIDE },
      filter = "linear",
      data = tc.file "ramp.raw",
    }
    local out = tc.buffer {
      name = "out",
      type = "float",
      count = VOXELS * p.passes,
      expect = function(i)
        return i % VOXELS
      end,
    }
    return { grid = out.count // 256, block = 256, args = { volume, out, SIDE } }
  end,
}
