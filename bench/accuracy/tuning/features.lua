-- The launches of features.cuh, by kernel.
local helpers = require "helpers"
local tc = require "texcost"

local over, filtered = helpers.over, helpers.filtered
local zeros, random, list = helpers.zeros, helpers.random, helpers.list
local IMAGE, LARGE = helpers.IMAGE, helpers.LARGE

local BRIEF = {
  brief_pairs = list(256, function(n)
    return { n * 7 % 31 - 15, n * 11 % 29 - 14, n * 13 % 27 - 13, n * 17 % 23 - 11 }
  end),
}
local CASCADE = {
  haar_boxes = list(24, function(n)
    return { n * 5 % 12, n * 7 % 11, 3 + n % 9, 4 + n % 7 }
  end),
  haar_stumps = list(24, function(n)
    return { 1000 * n, -3 - n, 5 + n }
  end),
}

local M = {}

function M.harris()
  local image = tc.texture { type = "uchar", size = { 30 * 128, 14 * 128 }, read = "normalized" }
  return over({ 4096, 2048 }, { 32, 16 }, { image, zeros("float", 1 << 23) })
end

function M.harris_gather()
  local image = tc.texture { type = "uchar", size = { 1046, 1046 }, read = "normalized" }
  return over({ 40 * 32, 104 * 16 }, { 32, 16 }, { image, zeros("float", 1040 * 1040) })
end

function M.census()
  local image = tc.texture { type = "char", size = IMAGE }
  return over(1 << 20, 128, { image, zeros("uint", 1 << 20) })
end

function M.brief()
  local image, keypoints = filtered("uchar", LARGE), random("float4", 1 << 15)
  return over(1 << 20, 128, { image, keypoints, zeros("uint", 1 << 18) }, BRIEF)
end

function M.descriptor()
  local count, test_pairs = 1 << 18, {}
  for n = 1, 32 do
    test_pairs[n] = { 7 * n % 25 - 12, 11 * n % 23 - 11, 13 * n % 19 - 9, 5 * n % 27 - 13 }
  end
  local image = filtered("uchar", { 1064, 1064 })
  local points = tc.buffer {
    type = "float4",
    count = count,
    data = function(n)
      return 20 + n % 512 * 2, 20 + n // 512 * 2, 0.3 * math.sin(n / 40), 0
    end,
  }
  return over(count, 128, { image, points, zeros("uint", count) }, { test_pairs = test_pairs })
end

function M.haar_stage()
  local integral = tc.texture { type = "int", size = IMAGE }
  return over(IMAGE, { 32, 32 }, { integral, zeros("int", 1 << 20) }, CASCADE)
end

function M.gradient_cells()
  local image = tc.texture { type = "uchar", size = LARGE, read = "normalized" }
  return over(1 << 22, 256, { image, zeros("float", 1 << 20) })
end

function M.gabor_bank()
  local taps = {}
  for n = 1, 32 do
    local envelope = math.exp(-((n - 16.5) / 9) ^ 2)
    taps[n] = {}
    for k = 1, 8 do
      local low, high = 0.2 * k * n, (0.2 * k + 0.1) * n
      local cos, sin = math.cos, math.sin
      taps[n][k] =
        { envelope * cos(low), envelope * sin(low), envelope * cos(high), envelope * sin(high) }
    end
  end
  local image = filtered("uchar", IMAGE)
  -- Two blocks of this size fit an SM with the registers of either version.
  return over(1024 * 640, 640, { image, zeros("float", 1 << 20) }, { gabor_taps = taps })
end

function M.saliency()
  local pyramid = filtered("float", IMAGE, { levels = 6, address = "mirror" })
  return over(1 << 20, 256, { pyramid, zeros("float", 1 << 20) })
end

return M
