-- The launches of shading.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random = helpers.zeros, helpers.random
local SMALL, IMAGE, LARGE = helpers.SMALL, helpers.IMAGE, helpers.LARGE

local M = {}

function M.layered()
  local noise = filtered(
    "float",
    { 256, 256 },
    { layers = 16, normalized = true, address = "wrap" }
  )
  return over(1 << 20, 256, { noise, zeros("float", 1 << 20) })
end

function M.mipmapped()
  local image = filtered("float", IMAGE, { levels = 6, mip_filter = "linear", address = "wrap" })
  return over(1 << 20, 256, { image, zeros("float", 1 << 20) })
end

function M.solid_torus()
  local marble = filtered("float", { 64, 64, 64 })
  return over(IMAGE, { 16, 16 }, { marble, zeros("float", 1 << 20) })
end

function M.morph_normals()
  local targets =
    tc.texture { type = "char4", size = { 1 << 22 }, memory = "linear", read = "normalized" }
  return over(1 << 20, 256, { targets, random("float4", 1 << 20), zeros("float4", 1 << 20), 0.5 })
end

function M.glossy_sky()
  local sky = filtered("float", { 256, 256 }, { normalized = true })
  return over(SMALL, { 16, 16 }, { sky, zeros("float", 1 << 18), 0.05 })
end

function M.ripples()
  local sky = filtered("half4", SMALL)
  return over(1 << 20, 256, { sky, zeros("float4", 1 << 20) })
end

function M.soft_shadow()
  local shadow_map = tc.texture { type = "float", size = LARGE }
  return over(
    shadow_map.size,
    { 32, 8 },
    { shadow_map, random("float", 1 << 22), zeros("float", 1 << 22) }
  )
end

function M.lamp_shadows()
  local depths = tc.texture { type = "float", size = IMAGE }
  -- Two blocks of this size fit an SM with the registers of either version.
  return over(1024 * 768, 768, { depths, random("float", 1 << 20), zeros("float", 1 << 20) })
end

function M.bloom()
  local pyramid = filtered("half4", IMAGE, { levels = 6, address = "mirror" })
  return over(IMAGE, { 32, 16 }, { pyramid, zeros("float4", 1 << 20), 6 })
end

function M.light_shafts()
  local scene = filtered("half4", IMAGE, { levels = 5, mip_filter = "linear" })
  return over(1 << 20, 256, { scene, zeros("float4", 1 << 20) })
end

return M
