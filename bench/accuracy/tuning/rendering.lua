-- The launches of rendering.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local list, random, filtered = helpers.list, helpers.random, helpers.filtered
local over, zeros = helpers.over, helpers.zeros
local launches = {}

function launches.thick_slab()
  local scan = filtered("ushort", { 224, 224, 160 })
  return over({ 1024, 1024 }, { 8, 8 }, { scan, zeros("float2", 1 << 20), { -0.5, 0.1, 0.85 } })
end

function launches.lit_volume()
  local volume = filtered("uchar", { 128, 128, 128 })
  return over({ 512, 512 }, { 16, 16 }, { volume, zeros("float", 1 << 18), { 0.48, 0.6, 0.64 } })
end

function launches.glossy()
  local environment = filtered("half4", { 96, 96 })
  return over({ 512, 512 }, { 16, 8 }, { environment, zeros("float4", 1 << 18), 0.05 })
end

function launches.penumbra()
  local shadow_map = tc.texture { type = "float", size = { 1024, 1024 } }
  local args = { shadow_map, random("float", 1 << 20), zeros("float", 1 << 20) }
  return { grid = 4096, block = 256, args = args }
end

function launches.gyroid()
  local paint = filtered(
    "uchar",
    { 512, 512 },
    { levels = 7, mip_filter = "linear", address = "wrap" }
  )
  return over({ 1024, 1024 }, { 16, 16 }, { paint, zeros("float", 1 << 20) })
end

function launches.deferred()
  local normals = tc.texture { type = "char4", size = { 1024, 2048 }, read = "normalized" }
  local depths = tc.texture { type = "float", size = { 1024, 2048 } }
  local args = { normals, depths, random("float4", 12), zeros("float", 1 << 21) }
  return { grid = 8192, block = 256, args = args }
end

function launches.ocean()
  local waves = list(24, function(n)
    local number = 0.2 * 1.15 ^ n
    return { number * math.cos(2.4 * n), number * math.sin(2.4 * n), number ^ 0.5, 0.1 / number }
  end)
  local ripples = filtered("char2", { 256, 256 }, { normalized = true, address = "wrap" })
  return over(
    { 2048, 2048 },
    { 32, 16 },
    { ripples, zeros("float2", 1 << 22), 0.37 },
    { waves = waves }
  )
end

function launches.horizons()
  return over(
    { 1024, 1024 },
    { 32, 32 },
    { filtered("half", { 1024, 1024 }), zeros("float", 1 << 20) }
  )
end

return launches
