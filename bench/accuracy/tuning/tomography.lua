-- The launches of tomography.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local list, random, filtered = helpers.list, helpers.random, helpers.filtered
local over, zeros = helpers.over, helpers.zeros
local launches = {}

local function directions(step)
  return list(96, function(n)
    return { math.cos(n * step), math.sin(n * step) }
  end)
end

function launches.slice_backprojection()
  local args = { filtered("float", { 1536, 96 }), zeros("float", 1 << 20) }
  return over({ 1024, 1024 }, { 16, 16 }, args, { directions = directions(math.pi / 96) })
end

function launches.x_ray()
  local volume = filtered("float", { 192, 192, 160 }, { address = "border" })
  return over({ 512, 512 }, { 16, 8 }, { volume, zeros("float", 1 << 18), { 96, 96, 0 } })
end

function launches.event_lines()
  local events = 1 << 18
  local args =
    { filtered("float", { 160, 160, 96 }), random("float4", events), zeros("float", events) }
  return { grid = events // 128, block = 128, args = args }
end

function launches.spectral_sum()
  local spectrum = list(64, function(n)
    return { 0.2 + 4 / (n + 8), 0.3 + 20 / (n + 8), 1 / 64, 0 }
  end)
  local args = { filtered("half2", { 64, 64 }), zeros("float", 1 << 20) }
  return over({ 1024, 1024 }, { 64, 4 }, args, { spectrum = spectrum })
end

function launches.pulse_echo()
  local echoes = filtered("short2", { 1024 * 32 })
  return over({ 1024, 1024 }, { 32, 4 }, { echoes, zeros("float", 1 << 20) })
end

function launches.edge_prior()
  local volume, voxels = tc.texture { type = "float", size = { 256, 256, 56 } }, 256 * 256 * 56
  local args = { volume, random("float", voxels), zeros("float", voxels), 0.05 }
  return { grid = { 8, 32, 56 }, block = { 32, 8 }, args = args }
end

function launches.tomosynthesis()
  local matrices = list(15, function(view)
    local tilt = (view - 7) * 0.02
    local cosine, sine = math.cos(tilt), math.sin(tilt)
    return { cosine, 0.01, sine, 12, -0.01, 1, 0.02, 12, sine / 2000, 1e-6, -cosine / 2000, 1 }
  end)
  local args = { filtered("ushort", { 576, 576 }, { layers = 15 }), zeros("double", 1 << 20), 30 }
  return over({ 1024, 1024 }, { 32, 8 }, args, { matrices = matrices })
end

function launches.sparse_residual()
  local rows = 1 << 19
  local image = tc.texture { type = "float", size = { rows + 4096 }, memory = "linear" }
  local offsets = random("ushort", 16 * rows, { min = 0, max = 4095 })
  local args = { image, offsets, random("float", 16 * rows), zeros("float", rows) }
  return { grid = rows // 512, block = 512, args = args }
end

return launches
