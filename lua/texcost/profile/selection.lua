-- Which of a program's launches are worth measuring.

local likeness = require "texcost.profile.likeness"

local selection = {}

---Shares of the time in kernels that fetch: what may be left out, and what is worth a second run.
local NEGLIGIBLE, WORTH_A_RUN = 0.02, 0.10
local MOST_CLASSES, MOST_PICKS = 40, 8

---One launch to record and measure.
---@class texcost.Pick
---@field class texcost.LaunchClass
---@field skip integer how many launches of the class come before it
---@field own_us number what it took in the program
---@field typical_us number what the launches take that it should stand for

---As harness/capture/track/turns.c reads a pick, and names its folder.
---@param pick texcost.Pick
---@return string
function selection.name(pick)
  return ("%s-%d"):format(pick.class.id, pick.skip)
end

---@param class texcost.LaunchClass
---@return texcost.Pick
local function first_launch(class)
  local earliest = class.bands[1]
  for _, band in ipairs(class.bands) do
    earliest = band.first < earliest.first and band or earliest
  end
  local typical_us = likeness.typical(class.bands)
  return { class = class, skip = 0, own_us = earliest.each_us, typical_us = typical_us }
end

---The first launch of each class that matters, the most time first. The others get their reason.
---@param timed texcost.Launches
---@param top integer how many kernels
---@return texcost.Pick[]
function selection.first_run(timed, top)
  local classes, rank, left_us = {}, 0, 0
  for _, kernel in ipairs(timed.kernels) do
    rank = rank + (kernel.fetches and not kernel.reason and 1 or 0)
    if kernel.fetches and not kernel.reason and rank > top then
      kernel.reason = ("%d others that fetch take more time. Raise --top"):format(rank - 1)
    end
    for _, class in ipairs(kernel.fetches and not kernel.reason and kernel.classes or {}) do
      classes[#classes + 1], left_us = class, left_us + class.total_us
    end
  end
  table.sort(classes, function(a, b)
    return a.total_us > b.total_us or a.total_us == b.total_us and a.id < b.id
  end)
  local picks = {}
  for _, class in ipairs(classes) do
    local matters = left_us > NEGLIGIBLE * timed.fetching_us
    if class == class.kernel.classes[1] or matters and #picks < MOST_CLASSES then
      picks[#picks + 1], left_us = first_launch(class), left_us - class.total_us
    else
      class.reason = matters and ("a profile measures at most %d sizes"):format(MOST_CLASSES)
        or "its other sizes take too little time to matter"
    end
  end
  return picks
end

---@param times_us number[]
---@param band texcost.Band
---@return boolean
local function is_near_any(times_us, band)
  for _, us in ipairs(times_us) do
    if likeness.distance(us, band.each_us) <= likeness.NEAR then
      return true
    end
  end
  return false
end

---Among the durations that no replay covers, picks the one whose launches take the most time.
---@param class texcost.LaunchClass
---@param taken_us number[] the times of launches that have been replayed, tried or picked
---@return texcost.Band? band
---@return number us that time
local function most_wanted(class, taken_us)
  local open, best, best_us = {}, nil, 0
  for _, band in ipairs(class.bands) do
    local was_recorded = band.example == 0 and class.replays[1] ~= nil
    open[#open + 1] = not (was_recorded or is_near_any(taken_us, band)) and band or nil
  end
  for _, band in ipairs(open) do
    local us = 0
    for _, other in ipairs(open) do
      us = us + (is_near_any({ band.each_us }, other) and other.total_us or 0)
    end
    if not best or us > best_us or us == best_us and band.total_us > best.total_us then
      best, best_us = band, us
    end
  end
  return best, best_us
end

---Launches that only a second run can record, if they stand for enough time to be worth one.
---@param timed texcost.Launches
---@param tried texcost.Pick[] those of the first run
---@return texcost.Pick[] picks
---@return number us the time that they stand for
function selection.second_run(timed, tried)
  local wanted = {}
  for _, pick in ipairs(tried) do
    local class = pick.class
    local taken_us = { table.unpack(class.tried_us) }
    for _, replay in ipairs(class.replays) do
      taken_us[#taken_us + 1] = replay.time_us
    end
    local band, us = most_wanted(class, taken_us)
    while band and us > NEGLIGIBLE * timed.fetching_us and not class.is_hopeless do
      local each_us = band.each_us
      wanted[#wanted + 1] =
        { class = class, skip = band.example, own_us = each_us, typical_us = each_us, us = us }
      taken_us[#taken_us + 1] = each_us
      band, us = most_wanted(class, taken_us)
    end
  end
  table.sort(wanted, function(a, b)
    return a.us > b.us or a.us == b.us and selection.name(a) < selection.name(b)
  end)
  local picks, total_us = table.move(wanted, 1, math.min(#wanted, MOST_PICKS), 1, {}), 0
  for _, pick in ipairs(picks) do
    total_us = total_us + pick.us
  end
  return total_us > WORTH_A_RUN * timed.fetching_us and picks or {}, total_us
end

return selection
