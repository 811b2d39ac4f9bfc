-- The launches of simulation.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros = helpers.zeros
local IMAGE = helpers.IMAGE

local M = {}

function M.photon_weights()
  local cross_sections = filtered("float", { 256 }, { normalized = true })
  return over(1 << 20, 128, { cross_sections, zeros("float", 1 << 20) })
end

function M.attenuate()
  local coefficients = filtered("float", { 256 }, { layers = 4, normalized = true })
  return over(1 << 20, 512, { coefficients, zeros("float", 1 << 20) })
end

function M.bloch()
  return over(1 << 20, 128, { filtered("half4", IMAGE), zeros("float2", 1 << 20) })
end

function M.atomics()
  local flow = filtered("half2", IMAGE, { memory = "pitch" })
  return over(1 << 20, 256, { flow, zeros("float", 1 << 20) })
end

function M.streamlines()
  local noise = filtered("half", { 256, 256 }, { normalized = true, address = "wrap" })
  return over(1 << 20, 1024, { noise, zeros("float", 1 << 20) })
end

function M.integers()
  local words = tc.texture { type = "int", size = { 1 << 20 }, memory = "linear" }
  return over(1 << 20, 256, { words, zeros("float", 1 << 20) })
end

return M
