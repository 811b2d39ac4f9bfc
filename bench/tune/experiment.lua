-- Each job of jobs.lua as it is (`hand` 0), and with each change that was made by hand.
local jobs = require "jobs"
local tc = require "texcost"

local job_of, names, MOST_CHANGES = {}, {}, 4
for place, job in ipairs(jobs) do
  job_of[job.name], names[place] = job, job.name
end

local function change_of(p)
  return job_of[p.job].by_hand[p.hand] or {}
end

local function texture(p, size, filter)
  local change, layers = change_of(p), nil
  local has_pairs = (change.form or ""):find("PAIRS")
  if has_pairs or change.form == "LAYERS" then
    size, layers = { size[1], size[2] }, size[3]
  end
  return tc.texture {
    type = (change.type or "float") .. (has_pairs and "2" or ""),
    read = change.type == "uchar" and "normalized" or nil,
    size = size,
    layers = layers,
    memory = change.memory or job_of[p.job].memory,
    filter = filter or "linear",
  }
end

local function floats(count, type)
  return tc.buffer { type = type or "float", count = count, data = tc.random {} }
end

local function over_image(side, source, ...)
  local args = { source, tc.buffer { type = "float", count = side * side }, ... }
  return { grid = { side // 16, side // 16 }, block = { 16, 16 }, args = args }
end

local LAUNCHES = {}

function LAUNCHES.scattered(p, side)
  local args = { texture(p, { side, side, side }), floats(1 << 20), side }
  return { grid = 4096, block = 256, args = args }
end

function LAUNCHES.rays(p, side)
  return over_image(512, texture(p, { side, side, side }), side)
end

function LAUNCHES.backproject(p, side)
  local args = { texture(p, { 2 * side, 2 * side, 64 }), floats(side * side * side), side, 64 }
  return { grid = { side // 16, side // 16, side }, block = { 16, 16 }, args = args }
end

function LAUNCHES.hidden(p, side)
  return over_image(side, texture(p, { side, side }), side)
end

function LAUNCHES.rotate(p, side)
  return { grid = { side // 96, side }, block = 96, args = LAUNCHES.hidden(p, side).args }
end

function LAUNCHES.window(p, side)
  return over_image(side, texture(p, { side, side }, "point"), side, floats(side * side))
end

function LAUNCHES.render(p, side)
  local transfer = tc.texture { type = "float4", size = 16, filter = "linear", normalized = true }
  local volume, image = texture(p, { side, side, side }), floats(512 * 512, "float4")
  local args = { volume, image, side, transfer, floats(16, "float4") }
  return { grid = { 32, 32 }, block = { 16, 16 }, args = args }
end

function LAUNCHES.row_centres(p, side)
  local width, views = side * 3 // 2, 768
  local turns = tc.buffer {
    type = "float2",
    count = views,
    data = function(view)
      return math.cos(view * math.pi / views), math.sin(view * math.pi / views)
    end,
  }
  return over_image(side, texture(p, { width, views }), side, floats(width * views), turns)
end

local hands = {}
for hand = 0, MOST_CHANGES do
  hands[hand + 1] = hand
end

return tc.experiment {
  source = "kernels.cu",
  sweep = { job = names, hand = hands },
  baseline = { hand = 0 },
  where = function(p)
    return p.hand <= #job_of[p.job].by_hand
  end,
  kernel = function(p)
    return job_of[p.job].kernel or p.job
  end,
  defines = function(p)
    return { FORM = change_of(p).form or "PLAIN" }
  end,
  launch = function(p)
    local job = job_of[p.job]
    return LAUNCHES[job.kernel or job.name](p, job.side)
  end,
}
