-- The launches of reconstruction.cuh, by kernel.
local helpers = require "helpers"

local over, filtered = helpers.over, helpers.filtered
local zeros, random, list = helpers.zeros, helpers.random, helpers.list
local SMALL = helpers.SMALL

local VIEWS = {
  directions = list(256, function(view)
    return { math.cos(view * math.pi / 128), math.sin(view * math.pi / 128) }
  end),
}

local M = {}

function M.parallel_beam()
  local sinogram = filtered("float", { 768, 256 }, { address = "border" })
  return over(SMALL, { 16, 16 }, { sinogram, zeros("float", 1 << 18) }, VIEWS)
end

function M.curved_fan()
  local rows = filtered("float", { 768, 256 })
  return over(SMALL, { 32, 4 }, { rows, zeros("float", 1 << 18) }, VIEWS)
end

function M.fan_beam()
  local directions = list(64, function(n)
    return { math.cos((n + 1) * math.pi / 32), math.sin((n + 1) * math.pi / 32) }
  end)
  local sinogram = filtered("float", { 1024 }, { layers = 64 })
  return over(1 << 20, 128, { sinogram, zeros("float", 1 << 20) }, { fan_directions = directions })
end

function M.voxel_columns()
  local views = filtered("float", { 512, 128 }, { layers = 8 })
  return over({ 256, 256, 16 }, { 16, 8, 1 }, { views, zeros("float", 1 << 22) }, VIEWS)
end

function M.sart_update()
  local residuals = filtered("float", { 384, 96 }, { layers = 4 })
  local weights, volume = random("float", 96 << 16), random("float", 96 << 16)
  return over({ 256, 256, 96 }, { 32, 8, 1 }, { residuals, weights, volume }, VIEWS)
end

function M.ramp_filter()
  local sinogram = filtered("float", { 512, 8192 }, { memory = "pitch" })
  return over(1 << 22, 512, { sinogram, zeros("float", 1 << 22) })
end

function M.ram_lak_filter()
  local projections = filtered("ushort", { 512, 8192 })
  return over(1 << 22, 512, { projections, zeros("float", 1 << 22) })
end

return M
