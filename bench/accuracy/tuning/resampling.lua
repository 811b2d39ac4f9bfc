-- The launches of resampling.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros = helpers.zeros
local IMAGE, LARGE, VOLUME = helpers.IMAGE, helpers.LARGE, helpers.VOLUME

local M = {}

function M.undistort()
  local frame, out =
    filtered("uchar4", { 2048, 1024 }, { address = "border" }), zeros("uchar4", 1 << 23)
  return over({ 4096, 2048 }, { 32, 8 }, { frame, out, { -0.2, 0.05, -0.01 }, { 0.001, -0.002 } })
end

function M.orthorectify()
  local camera = {
    { 3, 1000, 20, 40, 2, -3, 1, 2, 1, 0.5 },
    { 1, 0.01, 0.02, 0.01, 0.001, 0.002, 0.001, 0.003, 0.001, 0.001 },
    { 5, -15, 1000, 30, 1, 2, -1, 3, 2, 0.5 },
    { 1, 0.02, 0.01, 0.01, 0.002, 0.001, 0.003, 0.001, 0.002, 0.001 },
  }
  local image = filtered("ushort", IMAGE, { memory = "pitch" })
  return over(1 << 20, 128, { image, zeros("float", 1 << 20) }, { camera = camera })
end

function M.nv12_planes()
  local luma = filtered("uchar", { 3840, 1920 }, { memory = "pitch" })
  local chroma = filtered("uchar2", { 1920, 960 }, { memory = "pitch" })
  return over({ 2560, 1280 }, { 64, 4 }, { luma, chroma, zeros("float", 3 * 2560 * 1280) })
end

function M.video_planes()
  local stored = { memory = "pitch" }
  local luma, chroma = filtered("uchar", LARGE, stored), filtered("uchar2", IMAGE, stored)
  return over(1 << 22, 512, { luma, chroma, zeros("float", 3 << 22) })
end

function M.lanczos()
  local image = tc.texture { type = "float", size = LARGE }
  return over(1 << 20, 512, { image, zeros("float", 1 << 20), 1.9 })
end

function M.spline_rotate()
  local args = { filtered("float", IMAGE), zeros("float", 1 << 22), { 0.3, 0.15 } }
  return over(1 << 22, 512, args)
end

function M.tricubic_slice()
  local volume = filtered("float", VOLUME)
  return over(LARGE, { 16, 16 }, { volume, zeros("float", 1 << 22) })
end

return M
