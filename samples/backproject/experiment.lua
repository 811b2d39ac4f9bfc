-- What do a CT reconstruction's fetches cost, as its detector's pixels get finer than its voxels?
local tc = require "texcost"

local VIEWS, SIDE = 64, 128 -- VIEWS as in backproject.cu

local directions = {}
for view = 1, VIEWS do
  local angle = 2 * math.pi * view / VIEWS
  directions[view] = { math.cos(angle), math.sin(angle) }
end

return tc.experiment {
  source = "backproject.cu",
  kernel = "backproject",
  sweep = { detector = { 128, 256, 512, 1024 } },
  variants = { "texture", "dummy", "cached", "gmem" },
  launch = function(p)
    local views = tc.texture {
      type = "float",
      size = { p.detector, p.detector },
      layers = VIEWS,
      filter = "linear",
      address = "border",
    }
    local volume = tc.buffer { name = "volume", type = "float", count = SIDE * SIDE * SIDE }
    return {
      grid = { SIDE // 16, SIDE // 16, SIDE },
      block = { 16, 16 },
      args = { views, volume, SIDE, p.detector },
      globals = { directions = directions },
    }
  end,
}
