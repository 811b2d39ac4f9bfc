-- `profile --tune`: which replays to tune, and what changes gain the whole program once the texels
-- are converted as often as it changes them.

local budget = require "texcost.profile.budget"
local changes = require "texcost.report.changes"
local difference = require "texcost.result.difference"

local gain = {}

local MOST_KERNELS = 4
---Of the time in all kernels: a kernel whose free fetches would save less is not tuned.
local LEAST_SAVING = 0.01

---@param kernel texcost.TimedKernel
---@return texcost.Replay? the one whose free fetches would save the most
local function costliest_replay(kernel)
  local found, most_us = nil, -math.huge
  for _, class in ipairs(kernel.classes) do
    for _, replay in ipairs(class.replays) do
      local us = budget.saving(replay, replay.cost).value
      found, most_us = us > most_us and replay or found, math.max(us, most_us)
    end
  end
  return found
end

---A kernel is searched once. Its best changes are then raced on its other replays.
---@param timed texcost.Launches
---@param program texcost.Budget
---@return texcost.Replay[] those that are worth a search
function gain.candidates(timed, program)
  local by_name, chosen = {}, {}
  for _, kernel in ipairs(timed.kernels) do
    by_name[kernel.name] = kernel
  end
  for _, row in ipairs(program.kernels) do
    local is_worth = #chosen < MOST_KERNELS and (row.saved_us or 0) >= LEAST_SAVING * program.gpu_us
    chosen[#chosen + 1] = is_worth and costliest_replay(by_name[row.name]) or nil
  end
  return chosen
end

---How many of a class's launches met new texels in a texture that the change copies.
---@param class texcost.LaunchClass
---@param change texcost.Change
---@return integer
local function fresh_launches(class, change)
  local most, any = 0, class.fresh.any or class.launches
  local function count(handle)
    return class.fresh[handle.number .. "+" .. (handle.offset or 0)] or any
  end
  for _, edit in ipairs(change.record and change.record.edits or { { parameters = {} } }) do
    most = math.max(most, edit.parameters[1] and 0 or any)
    -- Two merged textures have one copy, which is filled again when either has changed.
    local of_partner = edit.partner and count(edit.partner) or 0
    for _, handle in ipairs(edit.parameters) do
      most = math.max(most, math.min(count(handle) + of_partner, any))
    end
  end
  return most
end

---The time to convert the texels for the launches that a replay stands for.
---@param replay texcost.Replay
---@param change texcost.Change
---@return number us
function gain.conversions_us(replay, change)
  local class, stood_for = replay.class, 0
  local count = fresh_launches(class, change)
  -- A launch of a size that was not measured may be the first to meet each change of the texels.
  for _, other in ipairs(costliest_replay(class.kernel) == replay and class.kernel.classes or {}) do
    count = count + (other.replays[1] and 0 or fresh_launches(other, change))
  end
  for _, each in ipairs(class.replays) do
    stood_for = stood_for + each.case.stands_for.launches
  end
  local share = replay.case.stands_for.launches / math.max(stood_for, 1)
  return (change.prepare_us or 0) * count * share
end

---@param replay texcost.Replay
---@param change texcost.Change one that was timed
---@return texcost.Estimate us conversions included
function gain.saving(replay, change)
  local saved, us =
    budget.saving(replay, difference.saving(assert(change.ratio))),
    gain.conversions_us(replay, change)
  return { value = saved.value - us, low = saved.low - us, high = saved.high - us }
end

---Stops recommending the changes whose gain goes on converting the texels.
---@param replay texcost.Replay
---@param list texcost.Change[]
function gain.review(replay, list)
  local least_us = (1 - difference.WORTHWHILE_RATIO) * replay.case.stands_for.time_us
  for _, change in ipairs(list) do
    local has_cost = change.recommended and gain.conversions_us(replay, change) > 0
    if has_cost and gain.saving(replay, change).value < least_us then
      change.recommended, change.best, change.reason = false, nil, "the texels change too often"
      change.loses_to_conversions = true
    end
  end
end

---@param ratio texcost.Estimate of a program's time in kernels, which is lowered
---@param saved texcost.Estimate us
---@param gpu_us number
function gain.subtract(ratio, saved, gpu_us)
  ratio.value = ratio.value - saved.value / gpu_us
  ratio.low, ratio.high = ratio.low - saved.high / gpu_us, ratio.high - saved.low / gpu_us
end

---@param tuned texcost.Replay[] whose best is the program's change, if it reaches them
---@param gpu_us number
---@return texcost.BudgetGain
function gain.of(tuned, gpu_us)
  local ratio, prepare_us = { value = 1, low = 1, high = 1 }, 0
  for _, replay in ipairs(tuned) do
    local best = changes.best(replay.case)
    if best then
      local saved, us = gain.saving(replay, best), gain.conversions_us(replay, best)
      gain.subtract(ratio, saved, gpu_us)
      replay.case.stands_for.prepare_us, prepare_us = us, prepare_us + us
    end
  end
  local saved_us = (1 - ratio.value) * gpu_us
  return { ratio = ratio, saved_us = saved_us, prepare_us = prepare_us, includes_prepare = true }
end

return gain
