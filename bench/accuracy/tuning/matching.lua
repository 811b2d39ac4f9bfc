-- The launches of matching.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random = helpers.zeros, helpers.random
local SMALL, IMAGE = helpers.SMALL, helpers.IMAGE

local M = {}

function M.stereo_match()
  local left, right = filtered("uchar", SMALL), filtered("uchar", SMALL)
  return over(SMALL, { 32, 4 }, { left, right, zeros("float", 1 << 18) })
end

function M.census_match()
  local right = tc.texture { type = "int", size = { (1 << 20) + 64 }, memory = "linear" }
  return over(1 << 20, 256, { right, random("int", 1 << 20), zeros("int", 1 << 20) })
end

function M.plane_sweep()
  local features, reference = filtered("half2", SMALL), random("float2", 1 << 18)
  return over(SMALL, { 32, 8 }, { features, reference, zeros("float", 1 << 22), { 30, 4, 0.05 } })
end

function M.lens_sweep()
  local other = filtered("float4", IMAGE)
  local reference = random("float4", 1 << 20, { min = 0, max = 0.1 })
  return over(1 << 20, 256, { other, reference, zeros("float", 1 << 20), { 1e-3, 1e-4, 2e-4 } })
end

function M.lucas_kanade()
  local derivatives = tc.texture { type = "half4", size = IMAGE }
  return over(IMAGE, { 16, 16 }, { derivatives, zeros("float2", 1 << 20) })
end

function M.flow_step()
  local gradients, change = filtered("half2", IMAGE), filtered("float", IMAGE)
  return over(1 << 20, 128, { gradients, change, zeros("float2", 1 << 20) })
end

function M.motion_search()
  local previous = tc.texture { type = "int", size = IMAGE }
  return over(1 << 20, 128, { previous, random("int", 1 << 20), zeros("int", 1 << 20) })
end

function M.correlate()
  local moving = filtered("half", { 128, 128, 512 })
  local args = { moving, random("float", 1 << 23), zeros("double2", 128 * 32) }
  return over({ 128 * 128, 32 }, { 128, 1 }, args)
end

return M
