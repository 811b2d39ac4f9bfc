-- Measures a captured launch in the cache mode that is most like the program's.

local evidence = require "texcost.result.evidence"
local likeness = require "texcost.profile.likeness"
local survey = require "texcost.report.survey"
local verdict = require "texcost.result.verdict"

local replays = {}

---A cold replay must be nearer by this factor, so that noise does not choose the mode.
local CLEARLY = 1.05

---Runs the capture.
---@alias texcost.Measure fun(cache: "warm"|"cold"): texcost.Finished

---Why a case's figure cannot stand for the program's launches, if it cannot.
---@param case texcost.Case
---@return string? reason
---@return boolean? is_hopeless another launch of the kernel would have the same problem
function replays.objection(case)
  if case.status == "failed" then
    return "its replay failed: " .. (case.error or ""):match("[^\n]*"), true
  elseif evidence.finding(case, "replay-mismatch") then
    return "its replay writes something else than it did in the program", true
  elseif evidence.finding(case, "no-fetch") then
    return "the launch that was recorded made no fetch", false
  elseif not case.cost or case.status ~= "ok" then
    local finding = evidence.finding(case, "no-cost")
      or evidence.finding(case, "timer-unavailable")
      or evidence.finding(case, "variant-failed")
      or evidence.finding(case, "unsupported-fetch")
    return finding and finding.message or "its replay gave no cost", true
  end
  return verdict.fault(case), true
end

---A cold cache can only be slower, so it is tried where the program's launches are.
---@param typical_us number? what the program's launches take
---@param measure texcost.Measure
---@return texcost.Finished
---@return texcost.Estimate? cost to carry over to the program
function replays.measure(typical_us, measure)
  local warm = measure("warm")
  if replays.objection(warm.case) then
    return warm
  end
  local warm_cost, warm_time = assert(warm.case.cost), assert(survey.time(warm.case))
  typical_us = typical_us or warm_time.value
  local warm_gap = likeness.distance(warm_time.value, typical_us)
  if typical_us <= warm_time.value or warm_gap <= likeness.NEAR then
    return warm, warm_cost
  end
  local cold = measure("cold")
  local time = not replays.objection(cold.case) and survey.time(cold.case)
  local gap = time and likeness.distance(time.value, typical_us) or math.huge
  if gap > likeness.FARTHEST or gap * CLEARLY >= warm_gap then
    return warm, warm_cost
  end
  cold.case.warm_time_us = warm_time
  local cost = assert(cold.case.cost)
  -- The times may agree by chance, where the program's launches do more work on a warm cache.
  local low, high = math.min(cost.low, warm_cost.low), math.max(cost.high, warm_cost.high)
  return cold, { value = cost.value, low = low, high = high }
end

return replays
