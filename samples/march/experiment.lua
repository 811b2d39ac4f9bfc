-- Which of a ray marcher's two fetches costs more? Fetched values steer this kernel: the density
-- is the next fetch's coordinate, and with `early` the colours decide when a ray stops.
local tc = require "texcost"

local VOXELS, PIXELS, STEPS, COLOURS = 96, 512, 128, 256

-- A ball that is densest at its centre.
local function density(x, y, z)
  local half = VOXELS / 2
  local radius = math.sqrt((x - half) ^ 2 + (y - half) ^ 2 + (z - half) ^ 2) / half
  return math.floor(255 * math.max(1 - radius ^ 2, 0))
end

local function colour(index)
  local share = index / (COLOURS - 1)
  return share, 0.5, 1 - share, 0.08 * share
end

return tc.experiment {
  source = "march.cu",
  kernel = "march",
  sweep = { early = { false, true } },
  launch = function(p)
    local volume = tc.texture {
      type = "uchar",
      size = { VOXELS, VOXELS, VOXELS },
      read = "normalized",
      filter = "linear",
      normalized = true,
      data = density,
    }
    local colours = tc.texture {
      type = "float4",
      size = { COLOURS },
      filter = "linear",
      normalized = true,
      data = colour,
    }
    local image = tc.buffer { name = "image", type = "float4", count = PIXELS * PIXELS }
    local opaque = p.early and 0.95 or 2 -- no ray reaches 2
    return {
      grid = { PIXELS // 16, PIXELS // 16 },
      block = { 16, 16 },
      args = { volume, colours, image, PIXELS, STEPS, opaque },
    }
  end,
}
