-- The launches of vision.cuh.
local helpers = require "helpers"
local tc = require "texcost"

local list, random, filtered = helpers.list, helpers.random, helpers.filtered
local over, zeros = helpers.over, helpers.zeros
local launches = {}

function launches.census_stereo()
  local right = tc.texture { type = "int", size = { 1024, 768 }, memory = "pitch" }
  local args = { right, random("int", 1024 * 768), zeros("int2", 1024 * 768) }
  return { grid = 6144, block = 128, args = args }
end

function launches.corner_tiles()
  local image = tc.texture { type = "uchar", size = { 2048, 2048 }, read = "normalized" }
  local response = zeros("float", 73 * 28 * 170 * 12)
  return { grid = { 73, 170 }, block = { 32, 16 }, args = { image, response } }
end

function launches.alignment()
  local poses = tc.buffer {
    type = "float",
    count = 8 * 24,
    data = function(n)
      local turn = (n // 8 - 12) * 0.004
      return ({ 1, -turn, 2.3, turn, 1, -1.6, turn * 1e-4, 1e-5 })[n % 8 + 1]
    end,
  }
  local moving, errors = filtered("float", { 1024, 1024 }), zeros("float", 24 * 2048)
  return {
    grid = { 4, 64, 24 },
    block = 256,
    args = { moving, random("float", 1 << 20), poses, errors },
  }
end

function launches.lens_correction()
  local image = filtered("ushort", { 2048, 2048 })
  return over({ 2048, 2048 }, { 32, 8 }, { image, zeros("float", 1 << 22), -0.08, 0.01 })
end

function launches.video_frame()
  local luma = filtered("uchar", { 2560, 1440 }, { memory = "pitch" })
  local chroma = filtered("uchar2", { 1280, 720 }, { memory = "pitch" })
  local args = { luma, chroma, zeros("uint", 3840 * 2160), 2 / 3 }
  return { grid = { 60, 270 }, block = { 64, 4 }, args = args }
end

function launches.salt_and_pepper()
  local image = tc.texture { type = "float", size = { 2048, 2048 } }
  return over({ 2048, 2048 }, { 32, 8 }, { image, zeros("float", 1 << 22) })
end

function launches.filter_bank()
  local filters = list(20 * 9, function(n)
    return math.sin(1 + n * n)
  end)
  local args = { filtered("half", { 2048, 2048 }), zeros("float", 1 << 22) }
  return over({ 2048, 2048 }, { 32, 4 }, args, { filters = filters })
end

function launches.descriptors()
  local count = 1 << 15
  local keypoints = tc.buffer {
    type = "float4",
    count = count,
    data = function(n)
      return 20 + n * 0.618034 % 1 * 1880, 20 + n / count * 1040, 1 + n % 3 * 0.2, n % 63 * 0.1
    end,
  }
  local pattern = random("float4", 256, { min = -12, max = 12 })
  local args = { filtered("uchar", { 1920, 1080 }), keypoints, pattern, zeros("uint", 8 * count) }
  return { grid = count // 4, block = 128, args = args }
end

return launches
