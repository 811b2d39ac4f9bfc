-- The launches of projection.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random, list = helpers.zeros, helpers.random, helpers.list
local SMALL, IMAGE, VOLUME = helpers.SMALL, helpers.IMAGE, helpers.VOLUME

local TUBE = {
  spectrum = list(128, function(bin)
    return { 1 / (20 + bin), 3 / (20 + bin), bin * (128 - bin) }
  end),
}

local M = {}

function M.radon()
  local slice = filtered("float", SMALL, { address = "border" })
  return over(528 * 512, 512, { slice, zeros("float", 528 * 512) })
end

function M.ray_residual()
  local volume = filtered("float", VOLUME, { address = "border" })
  return over(SMALL, { 8, 8 }, { volume, random("float", 1 << 18), zeros("float", 1 << 18) })
end

function M.radiograph()
  local volume = filtered("float", { 192, 192, 192 })
  return over(1 << 18, 128, { volume, zeros("float", 1 << 18) })
end

function M.beam_hardening()
  local spectrum = list(128, function(n)
    return { 0.2 + 3 / (n + 1), 0.4 + 9 / (n + 1), 1 / 128, 0 }
  end)
  local water, bone = filtered("float", IMAGE), filtered("half", IMAGE)
  return over(1 << 20, 256, { water, bone, zeros("float", 1 << 20) }, { beam_spectrum = spectrum })
end

function M.polychromatic()
  local materials = filtered("half2", VOLUME)
  return over(SMALL, { 16, 8 }, { materials, zeros("float", 1 << 18) }, TUBE)
end

function M.list_mode()
  local activity, events = filtered("float", VOLUME), random("float4", 1 << 17)
  return over(1 << 17, 128, { activity, events, zeros("float", 1 << 17) })
end

function M.time_of_flight()
  local count = 1 << 18
  local events = random("float4", 2 * count, { min = 0, max = 192 })
  return over(count, 64, { filtered("half", { 192, 192, 192 }), events, zeros("float", count) })
end

function M.sparse_rows()
  local count = 1 << 18
  local image = tc.texture { type = "float", size = { 1 << 22 }, memory = "linear" }
  local rows = random("int2", count, { min = 1, max = (1 << 22) - 1 })
  return over(count, 256, { image, rows, zeros("float", count) })
end

return M
