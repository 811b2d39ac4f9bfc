-- What a class's launches would take alone on the GPU, and untimed.

local clock = require "texcost.profile.clock"
local likeness = require "texcost.profile.likeness"

local bands = {}

---A GPU gives each process the whole of it in turn, for at least this long. A launch that is
---interrupted so is timed with the others' turns in it.
local LEAST_SLICE_US = 500

---The replay whose work a launch did, if the rest of its time went to other processes. That takes
---evidence: texcost saw another on the GPU, or the GPU has a display and the replayed launch itself
---took that long in the program.
---@param class texcost.LaunchClass
---@param band texcost.Band
---@param each_us number
---@return texcost.Replay?
local function sliced_from(class, band, each_us)
  local found
  for _, replay in ipairs(class.replays) do
    local is_shown = replay.has_display
      and replay.own_us
      and likeness.distance(replay.own_us, band.each_us) <= likeness.NEAR
    local fits = replay.time_us <= likeness.NEAR * each_us
    if (band.is_shared or is_shown) and fits and (not found or replay.time_us > found.time_us) then
      found = replay
    end
  end
  local is_longer = found
    and each_us > math.max(likeness.NEAR * found.time_us, found.time_us + LEAST_SLICE_US)
  return is_longer and found or nil
end

---@param class texcost.LaunchClass
---@param band texcost.Band
---@return number us without what CUPTI's records add
function bands.untimed_us(class, band)
  local shape = { blocks = band.blocks, threads = class.block[1] * class.block[2] * class.block[3] }
  local replay = likeness.nearest(class.replays, band)
  return clock.true_us(band.each_us, shape, replay and replay.case)
end

---@class texcost.Sharing the time of launches on a shared GPU, in classes that have a replay
---@field timed_us number
---@field own_us number without the other processes' turns

---@param class texcost.LaunchClass
---@param sharing texcost.Sharing a class with a replay adds to it; the others are scaled by it
---@return texcost.Band[] the shortest launches first
function bands.corrected(class, sharing)
  local corrected = {}
  for place, band in ipairs(class.bands) do
    local timed_us = bands.untimed_us(class, band)
    local replay = sliced_from(class, band, timed_us)
    local each_us = replay and replay.time_us or timed_us
    if class.replays[1] and (replay or band.is_shared) then
      sharing.timed_us = sharing.timed_us + timed_us * band.launches
      sharing.own_us = sharing.own_us + each_us * band.launches
    elseif band.is_shared and timed_us > LEAST_SLICE_US and sharing.timed_us > 0 then
      each_us = timed_us * sharing.own_us / sharing.timed_us
    end
    corrected[place] =
      { launches = band.launches, each_us = each_us, total_us = each_us * band.launches }
  end
  table.sort(corrected, function(a, b)
    return a.each_us < b.each_us
  end)
  return corrected
end

return bands
