-- `profile --tune`: which replays to tune, and what their best changes gain the whole program.

local budget = require "texcost.profile.budget"
local changes = require "texcost.report.changes"
local difference = require "texcost.result.difference"

local gain = {}

local MOST_KERNELS = 4
---Of the time in all kernels: a launch whose free fetches would save less is not tuned.
local LEAST_SAVING = 0.01

---@param replays texcost.Replay[]
---@param program texcost.Budget
---@return texcost.Replay[] those that are worth a search
function gain.candidates(replays, program)
  local by_case, chosen = {}, {}
  for _, replay in ipairs(replays) do
    by_case[replay.case.index] = replay
  end
  for place = 1, math.min(#program.kernels, MOST_KERNELS) do
    for _, index in ipairs(program.kernels[place].cases) do
      local replay = by_case[index]
      local saved_us = replay and budget.saving(replay, replay.cost).value or 0
      chosen[#chosen + 1] = saved_us >= LEAST_SAVING * program.gpu_us and replay or nil
    end
  end
  return chosen
end

---@param tuned texcost.Replay[] whose best is the program's change, if it reaches them
---@param gpu_us number
---@return texcost.BudgetGain
function gain.of(tuned, gpu_us)
  local ratio, prepare_us = { value = 1, low = 1, high = 1 }, 0
  for _, replay in ipairs(tuned) do
    local best = changes.best(replay.case)
    if best then
      local saved = budget.saving(replay, difference.saving(assert(best.ratio)))
      ratio.value = ratio.value - saved.value / gpu_us
      ratio.low, ratio.high = ratio.low - saved.high / gpu_us, ratio.high - saved.low / gpu_us
      prepare_us = prepare_us + (best.prepare_us or 0) * replay.case.stands_for.launches
    end
  end
  return { ratio = ratio, saved_us = (1 - ratio.value) * gpu_us, prepare_us = prepare_us }
end

return gain
