-- The launches of scanners.cuh, by kernel.
local helpers = require "helpers"

local over, filtered = helpers.over, helpers.filtered
local zeros = helpers.zeros
local SMALL, LARGE = helpers.SMALL, helpers.LARGE

local M = {}

function M.backproject()
  local views = filtered("float", LARGE)
  return over(1 << 21, 256, { views, zeros("float", 1 << 21) })
end

function M.c_arm()
  local matrices = {}
  for view = 1, 16 do
    local cos, sin = math.cos(view * math.pi / 16), math.sin(view * math.pi / 16)
    local depth = { cos / 900, sin / 900, 1e-4, 1 - (64 * cos + 256 * sin) / 900 }
    local middle = 192 * view - 96
    matrices[view] = {
      { 384 * depth[1] - sin, 384 * depth[2] + cos, 0.04, 384 * depth[4] + 64 * sin - 256 * cos },
      { middle * depth[1], middle * depth[2], middle * depth[3] + 1, middle * depth[4] - 64 },
      depth,
    }
  end
  local views = filtered("float", { 768, 192 * 16 })
  local args = { views, zeros("float", 1 << 23) }
  return over({ 512 * 128, 4 }, { 128, 1 }, args, { matrices = matrices })
end

function M.helical()
  local views = filtered("ushort", { 1024, 64 * 64 })
  return over(SMALL, { 16, 16 }, { views, zeros("float", 1 << 18), 0.5 })
end

function M.beamform()
  local echoes = filtered("float2", { 2048, 64 }, { memory = "pitch" })
  return over(1 << 20, 256, { echoes, zeros("float", 1 << 20) })
end

return M
