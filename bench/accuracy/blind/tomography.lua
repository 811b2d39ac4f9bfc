-- The launches of tomography.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local over, zeros, random, filtered = helpers.over, helpers.zeros, helpers.random, helpers.filtered

local M = {}

function M.helical_feathered()
  local views = filtered("float", { 512, 32 * 48 }, { address = "border" })
  local helix = helpers.list(48, function(n)
    return { math.cos(n * math.pi / 24), math.sin(n * math.pi / 24), n / 3, 32 * n + 16 }
  end)
  return over(
    { 256, 256, 16 },
    { 16, 8, 2 },
    { views, zeros("float", 1 << 20) },
    { helix_views = helix }
  )
end

function M.time_of_flight_events()
  local events = 1 << 18
  local centers = random("float4", events, { min = 16, max = 112 })
  local directions = random("float4", events, { min = -1, max = 1 })
  return over(
    events,
    128,
    { filtered("float", helpers.VOLUME), centers, directions, zeros("float", events) }
  )
end

function M.central_slice_score()
  local model = filtered("float2", { 48, 48, 48 })
  local args = { model, random("float2", 4096), random("float", 1024), zeros("float", 4 * 4096) }
  return over({ 32 * 4096, 4 }, { 32, 4 }, args)
end

function M.polychromatic_projection()
  local materials = filtered("half2", { 64, 64 }, { address = "border" })
  local spectrum = helpers.list(80, function(n)
    return { 0.8 / (20 + n), 2 / (20 + n), 1 / 80, 0 }
  end)
  return over(
    { 512, 1024 },
    { 64, 2 },
    { materials, zeros("float", 1 << 19) },
    { tube_spectrum = spectrum }
  )
end

function M.ring_median()
  local sinogram = tc.texture { type = "float", size = helpers.LARGE, memory = "pitch" }
  return over(helpers.LARGE, { 128, 2 }, { sinogram, zeros("float", 1 << 22) })
end

function M.shift_and_add()
  local exposures = filtered("ushort", { 2048, 512 * 15 })
  return over({ 2048, 512 }, { 32, 8 }, { exposures, zeros("float4", 1 << 20), 0.37 })
end

function M.delay_and_sum()
  local echoes = filtered("short2", { 1024 }, { layers = 64 })
  return over({ 512, 1024 }, { 8, 16 }, { echoes, zeros("float", 1 << 19) })
end

function M.preconditioned_step()
  local count = 7 << 18
  return over(count, 512, {
    tc.texture { type = "float", size = { count }, memory = "linear" },
    random("double", count),
    random("double", count),
    random("double", count),
    zeros("double", count),
    zeros("double", count // 512),
    0.25,
  })
end

return M
