-- Which of a program's launches are worth measuring.

local bands = require "texcost.profile.bands"
local likeness = require "texcost.profile.likeness"

local selection = {}

---Shares of the time in kernels that fetch: what may be left out, and what is worth a second run.
local NEGLIGIBLE, WORTH_A_RUN = 0.02, 0.10
local MOST_CLASSES, MOST_PICKS = 40, 8
---On a shared GPU most launches seem unlike every replay, so only so many are measured.
local MOST_SHARED_REPLAYS = 3
---A launch that is recorded takes a little longer than others that do the same work.
local RECORDED_NEAR = 1.35

---The classes that matter, the most time first. The others get their reason.
---@param timed texcost.Launches
---@param top integer how many kernels
---@param takes_all boolean? also the sizes that take little time
---@return texcost.LaunchClass[]
function selection.classes(timed, top, takes_all)
  local classes, rank, left_us = {}, 0, 0
  for _, kernel in ipairs(timed.kernels) do
    rank = rank + (kernel.fetches and not kernel.reason and 1 or 0)
    if kernel.fetches and not kernel.reason and rank > top then
      kernel.reason = ("%d others that fetch take more time. Raise --top"):format(rank - 1)
      kernel.is_left_out = true
    end
    for _, class in ipairs(kernel.fetches and not kernel.reason and kernel.classes or {}) do
      classes[#classes + 1], left_us = class, left_us + class.total_us
    end
  end
  table.sort(classes, function(a, b)
    return a.total_us > b.total_us or a.total_us == b.total_us and a.id < b.id
  end)
  local chosen = {}
  for _, class in ipairs(classes) do
    local matters = left_us > NEGLIGIBLE * timed.fetching_us or takes_all and class.recordings[1]
    if class == class.kernel.classes[1] or matters and #chosen < MOST_CLASSES then
      chosen[#chosen + 1], left_us = class, left_us - class.total_us
    else
      class.reason = matters and ("a profile measures at most %d sizes"):format(MOST_CLASSES)
        or "its other sizes take too little time to matter"
    end
  end
  return chosen
end

---The bands that no replay is near. Nor are those listed that are like a later launch which was
---tried, as another such would be no nearer. A first launch may be slow only from warming up.
---@param class texcost.LaunchClass
---@return texcost.Band[]
local function open_bands(class)
  local open = {}
  for _, band in ipairs(class.bands) do
    local is_open, us = true, bands.untimed_us(class, band).value
    for _, replay in ipairs(class.replays) do
      is_open = is_open and likeness.distance(replay.time_us, us) > likeness.NEAR
    end
    for _, tried in ipairs(class.recordings) do
      local own_us = tried.was_tried and tried.skip > 0 and tried.own_us
      is_open = is_open
        and not (own_us and likeness.distance(own_us, band.each_us) <= likeness.NEAR)
    end
    open[#open + 1] = is_open and band or nil
  end
  return open
end

---@param list texcost.Band[]
---@param us number? nil is near all
---@param factor number
---@return texcost.Band[] near
---@return number total_us
local function near(list, us, factor)
  local found, total_us = {}, 0
  for _, band in ipairs(list) do
    if not us or likeness.distance(us, band.each_us) <= factor then
      found[#found + 1], total_us = band, total_us + band.total_us
    end
  end
  return found, total_us
end

---@param class texcost.LaunchClass
---@return boolean
local function is_mostly_shared(class)
  local us = 0
  for _, band in ipairs(class.bands) do
    us = us + (band.others > 0 and band.total_us or 0)
  end
  return us > class.total_us / 2
end

---The recording that would stand for the most time that nothing does yet. Of those that are nearly
---as good it is the latest, whose data is the most typical.
---@param class texcost.LaunchClass
---@param timed texcost.Launches
---@param takes_all boolean? every recording is worth it
---@return texcost.Recording?
function selection.next_recording(class, timed, takes_all)
  local open, best, best_us = open_bands(class), nil, -1
  for _, recording in ipairs(class.is_hopeless and {} or class.recordings) do
    local us = recording.is_whole and select(2, near(open, recording.own_us, RECORDED_NEAR)) or 0
    local may_serve = recording.is_whole or not (best or class.replays[1])
    if not recording.was_tried and may_serve and us >= 0.9 * best_us then
      best, best_us = recording, math.max(us, best_us)
    end
  end
  local has_enough = best_us <= NEGLIGIBLE * timed.fetching_us
    or is_mostly_shared(class) and #class.replays >= MOST_SHARED_REPLAYS
  return (takes_all or not (class.replays[1] and has_enough)) and best or nil
end

---What the launches take that a recording should stand for. Nil where their times say little.
---@param class texcost.LaunchClass
---@param recording texcost.Recording
---@return number?
function selection.typical_us(class, recording)
  local alike = near(class.bands, recording.own_us, RECORDED_NEAR)
  return not is_mostly_shared(class) and likeness.typical(alike[1] and alike or class.bands) or nil
end

---One launch for a second run to record.
---@class texcost.Pick
---@field class texcost.LaunchClass
---@field name string as harness/capture/timing/schedule.c reads it
---@field us number the time that it would stand for

---@param class texcost.LaunchClass
---@param least_us number
---@param picks texcost.Pick[] gets them
local function add_picks(class, least_us, picks)
  local open, sliced = {}, bands.sliced(class)
  for _, band in ipairs(open_bands(class)) do
    open[#open + 1] = not sliced[band] and band or nil
  end
  while not class.is_hopeless do
    local best, best_us = nil, least_us
    for _, band in ipairs(open) do
      local us = select(2, near(open, band.each_us, likeness.NEAR))
      local was_recorded = band.example == 0 and class.replays[1]
      if
        not was_recorded
        and (us > best_us or best and us == best_us and band.total_us > best.total_us)
      then
        best, best_us = band, us
      end
    end
    if not best then
      return
    end
    picks[#picks + 1] = { class = class, name = class.id .. "-" .. best.example, us = best_us }
    for place = #open, 1, -1 do
      if likeness.distance(open[place].each_us, best.each_us) <= likeness.NEAR then
        table.remove(open, place)
      end
    end
  end
end

---Launches that only a second run can record, if they stand for enough time to be worth one.
---@param timed texcost.Launches
---@param classes texcost.LaunchClass[]
---@return texcost.Pick[] picks
---@return number us the time that they stand for
function selection.second_run(timed, classes)
  local wanted = {}
  for _, class in ipairs(classes) do
    add_picks(class, NEGLIGIBLE * timed.fetching_us, wanted)
  end
  table.sort(wanted, function(a, b)
    return a.us > b.us or a.us == b.us and a.name < b.name
  end)
  local picks, total_us = table.move(wanted, 1, math.min(#wanted, MOST_PICKS), 1, {}), 0
  for _, pick in ipairs(picks) do
    total_us = total_us + pick.us
  end
  return total_us > WORTH_A_RUN * timed.fetching_us and picks or {}, total_us
end

return selection
