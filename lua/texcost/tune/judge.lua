-- Whether a change that was tried can be recommended.

local difference = require "texcost.result.difference"
local record = require "texcost.tune.record"

local judge = {}

local HIDDEN_COST, WORTHWHILE_RATIO = difference.HIDDEN_COST, difference.WORTHWHILE_RATIO
---Outputs that differ by more than this from run to run cannot show a change's error.
local STEADY_ERROR = 1e-3
---With no --tolerance, no change may move an output by more, however precise its fetches are.
local MOST_ERROR = 0.01
---A change that rewrites no fetch must leave the outputs as they are, but for the last bits.
local ROUNDING_ERROR = 1e-6
---Of changes that ask as much of the user, one with fewer conditions wins if it takes no more than
---this many times as long as the fastest.
local NEARLY_THE_FASTEST = 1.02

---A change that asks more of the user (record.weight) must be this many times as fast.
judge.WORTH_MORE_WORK = 1.05

---Screening may be off by so much of the kernel's time.
judge.SCREENING_SLACK = 0.02

---@class texcost.Standards
---@field tolerance number? as `--tolerance` gave it
---@field noise texcost.OutputError? between two runs of the user's kernel
---@field cost texcost.Estimate?
---@field share number? the kernel's, of the time in a profiled program's kernels

---@param standards texcost.Standards
---@return number
local function noise_of(standards)
  return standards.noise and standards.noise.max or 0
end

---Nil where the kernel does not write the same twice, or where neither it nor the change altered
---any memory. A launch that only writes what was there, as a repeated one may, has no noise.
---@param outcome texcost.ChangeOutcome
---@param standards texcost.Standards
---@return texcost.OutputError?
function judge.error(outcome, standards)
  return noise_of(standards) <= STEADY_ERROR and outcome.error or nil
end

---The least tolerance of one significant figure that admits an error.
---@param error number
---@return number
function judge.tolerance_for(error)
  if error == 0 then
    return 0
  end
  local unit = 10.0 ^ math.floor(math.log(math.max(error, 1e-12), 10))
  local digits = math.ceil(error / unit)
  local rounded = tonumber(("%.0e"):format(digits * unit)) or error
  return rounded >= error and rounded or tonumber(("%.0e"):format((digits + 1) * unit)) or error
end

---@param outcome texcost.ChangeOutcome
---@return boolean
local function is_rewritten_in_part(outcome)
  return (outcome.share_of_fetches or 1) < 1
end

---Its time over the kernel's, as well as that is known. Infinite if it is not.
---@param candidate texcost.Candidate
---@return number
function judge.ratio(candidate)
  local outcome = assert(candidate.outcome)
  if is_rewritten_in_part(outcome) then
    return math.huge
  end
  return outcome.ratio and outcome.ratio.value or outcome.rough_ratio or math.huge
end

---Whether only a part of the launch or of the change has run, so that its error may be larger.
---@param outcome texcost.ChangeOutcome
---@return boolean
function judge.is_partial(outcome)
  return (outcome.share_of_blocks or 1) < 1 or is_rewritten_in_part(outcome)
end

---Whether it gains 3%: across the whole interval of its race, or else as far as screening shows.
---@param candidate texcost.Candidate
---@return boolean
function judge.gains(candidate)
  local ratio = candidate.outcome.ratio
  return (ratio and ratio.high or judge.ratio(candidate)) <= WORTHWHILE_RATIO
end

---Fetches that have not been checked get the benefit of the doubt.
---@param candidate texcost.Candidate one that has run
---@param standards texcost.Standards
---@return string? reason why it is not precise enough
local function imprecision(candidate, standards)
  local outcome = assert(candidate.outcome)
  local error, tolerance = judge.error(outcome, standards), standards.tolerance
  if not error and outcome.matches == false then
    return "less precise than the hardware, and the outputs cannot show by how much"
  elseif noise_of(standards) > STEADY_ERROR and candidate.record.maps then
    return "its outputs differ from run to run, so a thread map cannot be checked"
  elseif noise_of(standards) > STEADY_ERROR and candidate.record.atomics then
    return "its outputs differ from run to run, so atomic adds cannot be checked"
  elseif not tolerance and not error then
    return record.needs_tolerance(candidate.record) and "needs --tolerance" or nil
  end
  if error and not candidate.record.edits[1] then
    local most = noise_of(standards) > 0 and STEADY_ERROR or ROUNDING_ERROR
    return error.max > most and "wrong outputs" or nil
  end
  local is_exact = outcome.matches ~= false and not record.needs_tolerance(candidate.record)
  if not error or error.max <= (tolerance or is_exact and MOST_ERROR or -1) then
    return nil
  end
  local least = judge.tolerance_for(error.max)
  local more = judge.is_partial(outcome) and " or more" or ""
  return least < 1 and ("needs --tolerance %g%s"):format(least, more) or "wrong outputs"
end

---Whether it has run, and no trial so far has shown it to be imprecise.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return boolean
function judge.may_be_precise(candidate, standards)
  return judge.ratio(candidate) < math.huge and not imprecision(candidate, standards)
end

---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return boolean
function judge.is_precise(candidate, standards)
  return candidate.outcome.matches ~= nil and judge.may_be_precise(candidate, standards)
end

---Whether a change takes many seconds to compile, for a gain that its program would not show.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return boolean
function judge.is_not_worth_building(candidate, standards)
  return standards.share ~= nil
    and candidate.is_slow_to_build
    and (1 - judge.ratio(candidate)) * standards.share < 1 - WORTHWHILE_RATIO
end

---Whether screening leaves a change a chance of being recommended.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return boolean
function judge.is_promising(candidate, standards)
  return not candidate.outcome.ratio
    and judge.ratio(candidate) <= WORTHWHILE_RATIO + judge.SCREENING_SLACK
    and not imprecision(candidate, standards)
    and not judge.is_not_worth_building(candidate, standards)
end

---@param candidate texcost.Candidate one that was screened, and not raced
---@param standards texcost.Standards
---@return string
local function why_not_raced(candidate, standards)
  local ratio = judge.ratio(candidate)
  if is_rewritten_in_part(assert(candidate.outcome)) then
    return "not raced: a few of its fetches showed too little gain"
  elseif ratio > 1 + judge.SCREENING_SLACK then
    return "not raced: seems slower"
  elseif not judge.gains(candidate) then
    return "not raced: seems to gain under 3%"
  elseif judge.is_not_worth_building(candidate, standards) then
    return "not raced: slow to compile, and seems to save the program under 3%"
  end
  return imprecision(candidate, standards) or "not raced: others seemed better"
end

---What a race has shown to be against a change, or nil. Its fetches may still need their check.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return string?
function judge.objection_to_race(candidate, standards)
  local outcome, cost = assert(candidate.outcome), standards.cost
  local ratio = outcome.ratio
  if outcome.failure then
    return "failed: " .. outcome.failure
  elseif outcome.is_late then
    return (outcome.rough_ratio and "not raced" or "not tried") .. ": the time limit was reached"
  elseif not ratio then
    return why_not_raced(candidate, standards)
  elseif not judge.gains(candidate) then
    return ratio.low > 1 and "slower" or "gains under 3%"
  end
  -- Maps and atomic adds change loads and stores as well, so may gain more than the fetches cost.
  local exceeds_cost = cost and cost.high <= HIDDEN_COST and 1 - ratio.high > cost.high
  if exceeds_cost and not (candidate.record.maps or candidate.record.atomics) then
    return "the gain exceeds the fetches' whole cost, so it comes from different compiler output "
      .. "and may not last"
  end
  return imprecision(candidate, standards)
end

---Nil if it is recommended.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return string?
function judge.objection(candidate, standards)
  return judge.objection_to_race(candidate, standards)
    or candidate.outcome.matches == nil and "its fetches were not checked"
    or nil
end

---@param candidate texcost.Candidate
---@return integer
local function weight(candidate)
  return record.weight(record.pieces(candidate.record))
end

---Narrower texels count most, and then conditions.
---@param candidate texcost.Candidate
---@return integer
local function fussiness(candidate)
  local sum = 0
  for _, edit in ipairs(candidate.edits) do
    sum = sum + (edit.stored.texel and 100 or 0) + #record.conditions(edit.stored)
  end
  return sum
end

---The simplest of those that are nearly the fastest.
---@param candidates texcost.Candidate[] the fastest first
---@return texcost.Candidate?
function judge.simplest(candidates)
  local lightest = candidates[1]
  for _, candidate in ipairs(candidates) do
    local is_fast = judge.ratio(candidate) < judge.ratio(candidates[1]) * judge.WORTH_MORE_WORK
    lightest = is_fast and weight(candidate) < weight(lightest) and candidate or lightest
  end
  local found = lightest
  for _, candidate in ipairs(candidates) do
    local is_alike = weight(candidate) == weight(lightest)
      and judge.ratio(candidate) <= judge.ratio(lightest) * NEARLY_THE_FASTEST
    found = is_alike and fussiness(candidate) < fussiness(found) and candidate or found
  end
  return found
end

---The fastest change that asks less of the user than another, if screening may have misjudged it.
---@param candidates texcost.Candidate[] the fastest first
---@param other texcost.Candidate
---@return texcost.Candidate?
function judge.lighter(candidates, other)
  local limit = judge.ratio(other) * judge.WORTH_MORE_WORK + 2 * judge.SCREENING_SLACK
  for _, candidate in ipairs(candidates) do
    if weight(candidate) < weight(other) and judge.ratio(candidate) < limit then
      return candidate
    end
  end
  return nil
end

---False for a change that asks more of the user than another, and is not nearly enough faster.
---@param candidate texcost.Candidate
---@param other texcost.Candidate
---@return boolean
function judge.may_beat(candidate, other)
  local needed = judge.ratio(other) / judge.WORTH_MORE_WORK + judge.SCREENING_SLACK
  return weight(candidate) <= weight(other) or judge.ratio(candidate) <= needed
end

---The simplest of the recommended changes that are nearly the fastest.
---@param tried texcost.Candidate[] the fastest first
---@param standards texcost.Standards
---@return texcost.Candidate?
function judge.winner(tried, standards)
  local recommended = {}
  for _, candidate in ipairs(tried) do
    recommended[#recommended + 1] = not judge.objection(candidate, standards) and candidate or nil
  end
  return judge.simplest(recommended)
end

return judge
