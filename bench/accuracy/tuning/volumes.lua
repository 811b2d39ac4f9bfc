-- The launches of volumes.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random = helpers.zeros, helpers.random
local SMALL, VOLUME = helpers.SMALL, helpers.VOLUME

local M = {}

function M.max_intensity()
  local volume = tc.texture { type = "ushort", size = VOLUME, read = "normalized" }
  return over(SMALL, { 16, 16 }, { volume, zeros("uchar", 1 << 18), 0.2, 1.25 })
end

function M.angiogram()
  local volume = filtered("ushort", { 256, 256, 256 })
  local args = { volume, zeros("float", 1 << 18), { 0.3, 0.2, 1.05 } }
  return over(SMALL, { 8, 8 }, args)
end

function M.composite()
  local volume = filtered("uchar4", VOLUME)
  return over(SMALL, { 8, 16 }, { volume, zeros("float4", 1 << 18), 1.2 })
end

function M.spot_lit_volume()
  local volume = filtered("uchar4", VOLUME)
  return over(SMALL, { 16, 8 }, { volume, zeros("float4", 1 << 18) })
end

function M.shaded()
  local volume = filtered("uchar", VOLUME)
  return over(SMALL, { 16, 8 }, { volume, zeros("float", 1 << 18) })
end

function M.shade_hits()
  local lamps = {}
  for n = 1, 24 do
    lamps[n] = { 64 + 200 * math.cos(n), 64 + 200 * math.sin(n), -20 - 5 * n, 10 }
  end
  local depths = random("float", 1 << 20, { min = 60, max = 64 })
  local volume = filtered("float", VOLUME)
  return over(1 << 20, 256, { volume, depths, zeros("float", 1 << 20) }, { lamps = lamps })
end

function M.fused_scans()
  local ct, pet = filtered("ushort", VOLUME), filtered("half", { 64, 64, 64 })
  return over(SMALL, { 16, 8 }, { ct, pet, zeros("float4", 1 << 18) })
end

function M.cone_occlusion()
  local volume = filtered("half", VOLUME, { levels = 5, mip_filter = "linear" })
  return over(SMALL, { 16, 16 }, { volume, zeros("float", 1 << 18) })
end

function M.clouds()
  local weather = filtered("uchar", { 128, 128 })
  return over(SMALL, { 8, 8 }, { weather, zeros("float", 1 << 18) })
end

return M
