-- What a class's launches would take alone on the GPU, and untimed.

local clock = require "texcost.profile.clock"
local likeness = require "texcost.profile.likeness"
local sums = require "texcost.result.sums"

local bands = {}

---A GPU gives each process the whole of it in turn, for about this long. A launch that is
---interrupted so is timed with the others' turns in it.
local LEAST_SLICE_US, MOST_SLICE_US = 500, 3000
---Fair turns lengthen a class by the number of processes. It may be this much more by chance.
local UNFAIRNESS = 1.5

---@param class texcost.LaunchClass
---@param band texcost.Band
---@param overheads texcost.Overheads? of its GPU
---@return texcost.Estimate us without what CUPTI's records add
function bands.untimed_us(class, band, overheads)
  local shape = { blocks = band.blocks, threads = class.block[1] * class.block[2] * class.block[3] }
  local replay = likeness.nearest(class.replays, band)
  return clock.true_us(band.each_us, shape, replay and replay.case, overheads)
end

---The replay whose work a launch did, if the rest of its time went to other processes. That takes
---evidence: texcost saw enough of them launch on the GPU to explain it, or the GPU has a display
---and the replayed launch itself took that long in the program.
---@param class texcost.LaunchClass
---@param band texcost.Band
---@return texcost.Replay?
local function sliced_from(class, band)
  local found, each_us = nil, bands.untimed_us(class, band).value
  for _, replay in ipairs(class.replays) do
    local fits = replay.time_us <= likeness.NEAR * each_us
    found = fits and (not found or replay.time_us > found.time_us) and replay or found
  end
  if
    not found
    or each_us <= math.max(likeness.NEAR * found.time_us, found.time_us + LEAST_SLICE_US)
  then
    return nil
  end
  local own_us = found.has_display and found.own_us
  local is_shown = own_us and likeness.distance(own_us, band.each_us) <= likeness.NEAR
  local most_us = found.time_us + band.others * (found.time_us + MOST_SLICE_US)
  return (is_shown or each_us <= most_us) and found or nil
end

---@param class texcost.LaunchClass
---@return table<texcost.Band, texcost.Replay> the bands that hold other processes' turns
function bands.sliced(class)
  local found, own_us, others = {}, 0, 1
  for _, band in ipairs(class.bands) do
    found[band], others = sliced_from(class, band), math.max(others, band.others)
    own_us = own_us + (found[band] and found[band].time_us * band.launches or band.total_us)
  end
  return class.total_us <= UNFAIRNESS * (others + 1) * own_us and found or {}
end

---@class texcost.Sharing the time of launches on a shared GPU, in classes that have a replay
---@field timed_us number
---@field own_us number without the other processes' turns

---@param class texcost.LaunchClass
---@param sharing texcost.Sharing a class with a replay adds to it; the others are scaled by it
---@param overheads texcost.Overheads? of its GPU
---@return texcost.Band[] corrected the shortest launches first
---@return texcost.Estimate total_us
function bands.corrected(class, sharing, overheads)
  local corrected, sliced, total_us = {}, bands.sliced(class), sums.zero()
  for place, band in ipairs(class.bands) do
    local untimed = bands.untimed_us(class, band, overheads)
    local timed_us, replay = untimed.value, sliced[band]
    local each_us = replay and replay.time_us or timed_us
    if class.replays[1] and (replay or band.others > 0) then
      sharing.timed_us = sharing.timed_us + timed_us * band.launches
      sharing.own_us = sharing.own_us + each_us * band.launches
    elseif band.others > 0 and timed_us > LEAST_SLICE_US and sharing.timed_us > 0 then
      each_us = timed_us * sharing.own_us / sharing.timed_us
    end
    corrected[place] =
      { launches = band.launches, each_us = each_us, total_us = each_us * band.launches }
    sums.add(total_us, untimed, band.launches * each_us / timed_us)
  end
  table.sort(corrected, function(a, b)
    return a.each_us < b.each_us
  end)
  return corrected, total_us
end

return bands
