-- The launches of vision.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local over, zeros, random, filtered = helpers.over, helpers.zeros, helpers.random, helpers.filtered

local M = {}

function M.uniform_patterns()
  return over(
    helpers.LARGE,
    { 32, 8 },
    { filtered("uchar", helpers.LARGE), zeros("uchar2", 1 << 22) }
  )
end

function M.plane_sweep()
  local reference = random("float", (1 << 20) + 4, { min = -1, max = 1 })
  local args =
    { filtered("float", helpers.IMAGE), reference, zeros("float", 1 << 20), { 1.7, 0.2, 0.001 } }
  return over(helpers.IMAGE, { 16, 16 }, args)
end

function M.tiled_corner_response()
  return over(
    helpers.LARGE,
    { 32, 16 },
    { filtered("uchar", { 4096, 4096 }), zeros("float", 1 << 22) }
  )
end

function M.steered_pairs()
  local keypoints = 1 << 15
  return over(32 * keypoints, 128, {
    filtered("float", helpers.LARGE),
    random("float4", keypoints),
    random("float4", 256, { min = -13, max = 13 }),
    zeros("uchar", 32 * keypoints),
  })
end

function M.frame_to_tensor()
  local luma = filtered("uchar", { 3072, 3072 }, { memory = "pitch" })
  local chroma = filtered("uchar2", { 1536, 1536 }, { memory = "pitch" })
  return over(helpers.LARGE, { 64, 4 }, { luma, chroma, zeros("float", 3 << 22), 1.5 })
end

function M.boosted_boxes()
  local integral = tc.texture { type = "int", size = { 1056, 1056 } }
  local boxes = helpers.list(32, function(n)
    local left, top = n * 5 % 13, n * 7 % 11
    return { left, top, left + 3 + n % 9, top + 4 + n % 7 }
  end)
  local thresholds = helpers.list(32, function(n)
    return 2000 + 100 * n
  end)
  local globals = { stage_boxes = boxes, stage_thresholds = thresholds }
  return over(helpers.SMALL, { 32, 4 }, { integral, zeros("int", 1 << 18) }, globals)
end

function M.burst_merge()
  local motions = helpers.list(8, function(n)
    return { 0.001 * n, 0.008 * math.sin(n), 0.01 * math.cos(2 * n), 0.01 * math.sin(3 * n) }
  end)
  return over({ 1024, 960 }, { 32, 6 }, {
    filtered("uchar4", { 1024, 960 }, { layers = 8 }),
    random("float4", 1024 * 960),
    zeros("float4", 1024 * 960),
  }, { frame_motions = motions })
end

function M.orthorectify()
  local model = {
    { 0, 0.98, 0.1, 0.001, 0.004, 0.002, 0.0001, -0.003, 0.0002, 0.0001 },
    { 1, 0.01, -0.02, 0.0001, 0.001, 0.002, 0.0001, 0.001, 0.0001, 0.0002 },
    { 0, -0.1, 0.97, 0.002, -0.002, 0.003, 0.0002, 0.005, 0.0001, 0.0001 },
    { 1, -0.01, 0.01, 0.0002, 0.002, 0.001, 0.0001, 0.002, 0.0002, 0.0001 },
  }
  local args =
    { filtered("ushort", helpers.LARGE), random("float", 1 << 22), zeros("float", 1 << 22) }
  return over(helpers.LARGE, { 32, 8 }, args, { sensor_model = model })
end

return M
