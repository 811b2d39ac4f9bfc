-- The launches of filters.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random = helpers.zeros, helpers.random
local IMAGE, LARGE = helpers.IMAGE, helpers.LARGE

local M = {}

function M.stencil()
  local image = tc.texture { type = "float", size = IMAGE }
  return over(1 << 20, 256, { image, zeros("float", 1 << 20) })
end

function M.bilateral()
  local image = tc.texture { type = "float", size = IMAGE }
  return over(1 << 20, 256, { image, zeros("float", 1 << 20) })
end

function M.colours()
  local image = filtered("uchar4", IMAGE)
  return over(1 << 20, 256, { image, zeros("float", 1 << 20) })
end

function M.median()
  local image = tc.texture { type = "float", size = LARGE }
  return over(LARGE, { 32, 8 }, { image, zeros("float", 1 << 22) })
end

function M.despeckle()
  local image = tc.texture { type = "float", size = IMAGE }
  -- Two blocks of this size fit an SM with the registers of either version.
  return over(1024 * 768, 768, { image, zeros("float", 1 << 20) })
end

function M.total_variation()
  local volume = tc.texture { type = "float", size = { 128, 128, 160 } }
  return over(volume.size, { 32, 4, 2 }, { volume, zeros("float4", 128 * 128 * 160), 0.2 })
end

function M.background()
  local frames = filtered("uchar", LARGE, { layers = 4 })
  local model = random("float2", 1 << 22)
  return over(1 << 22, 256, { frames, model, { 0.4, -0.3 } })
end

function M.ring_statistics()
  local slice = filtered("float", IMAGE)
  return over({ 1024, 256 }, { 64, 2 }, { slice, zeros("double2", 1 << 18) })
end

return M
