-- The launches of rendering.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local over, zeros, random, filtered = helpers.over, helpers.zeros, helpers.random, helpers.filtered

local M = {}

function M.cone_traced_light()
  local radiance = filtered("half4", { 64, 64, 64 }, { levels = 6, mip_filter = "linear" })
  return over(helpers.SMALL, { 8, 8 }, { radiance, zeros("float4", 1 << 18), { 0.2, 0.3, 0.93 } })
end

function M.silhouette_march()
  return over(
    helpers.SMALL,
    { 16, 8 },
    { filtered("uchar", helpers.VOLUME), zeros("float2", 1 << 18) }
  )
end

function M.glossy_panorama()
  local panorama = filtered("half4", { 1024, 512 }, { levels = 4, address = { "wrap", "clamp" } })
  return over(helpers.SMALL, { 16, 16 }, { panorama, zeros("float4", 1 << 18), 0.01 })
end

function M.gathered_shadow()
  local depths = tc.texture { type = "float", size = helpers.IMAGE }
  return over(
    helpers.LARGE,
    { 32, 4 },
    { depths, random("float", 1 << 22), zeros("float", 1 << 22) }
  )
end

function M.traced_tori()
  local albedo = filtered("uchar4", helpers.SMALL, { normalized = true, address = "wrap" })
  return over(helpers.SMALL, { 16, 4 }, { albedo, zeros("float4", 1 << 18) })
end

function M.brick_ranges()
  local volume = tc.texture { type = "short", size = { 256, 256, 320 } }
  return over({ 256, 256, 20 }, { 16, 8, 1 }, { volume, zeros("int2", 16 * 32 * 20 * 4) })
end

function M.fog_light_sweep()
  local fog = filtered("half", helpers.VOLUME)
  return over(helpers.SMALL, { 64, 4 }, { fog, zeros("uchar", 64 << 18), { 0.3, 0.2, 1.9 } })
end

function M.speed_palette()
  local count = 5 << 20
  local palette = filtered("uchar4", { 256 }, { normalized = true })
  local velocities = random("float2", count, { min = -0.7, max = 0.7 })
  return over(count, 256, { palette, velocities, zeros("uint", count) })
end

return M
