-- Whether a change that was tried can be recommended.

local difference = require "texcost.result.difference"
local record = require "texcost.tune.record"

local judge = {}

local HIDDEN_COST, WORTHWHILE_RATIO = difference.HIDDEN_COST, difference.WORTHWHILE_RATIO
---Outputs that differ by more than this from run to run cannot show a change's error.
local STEADY_ERROR = 1e-3
---With no --tolerance, no change may move an output by more, however precise its fetches are.
local MOST_ERROR = 0.01
---A simpler change wins if it takes no more than this many times as long as the fastest.
local NEARLY_THE_FASTEST = 1.02

---@class texcost.Standards
---@field tolerance number? as `--tolerance` gave it
---@field noise texcost.OutputError? between two runs of the user's kernel
---@field cost texcost.Estimate?

---Nil where the kernel writes nothing, or not the same twice.
---@param outcome texcost.ChangeOutcome
---@param standards texcost.Standards
---@return texcost.OutputError?
function judge.error(outcome, standards)
  return standards.noise and standards.noise.max <= STEADY_ERROR and outcome.error or nil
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

---@param candidate texcost.Candidate one that was measured
---@param standards texcost.Standards
---@return string? reason why it is not precise enough
local function imprecision(candidate, standards)
  local outcome = assert(candidate.outcome)
  local error, tolerance = judge.error(outcome, standards), standards.tolerance
  if not error and not outcome.matches then
    return "less precise than the hardware, and the outputs cannot show by how much"
  elseif not tolerance and not error then
    return record.needs_tolerance(candidate.record) and "needs --tolerance" or nil
  end
  local is_exact = outcome.matches and not record.needs_tolerance(candidate.record)
  if not error or error.max <= (tolerance or is_exact and MOST_ERROR or -1) then
    return nil
  end
  local least = judge.tolerance_for(error.max)
  return least < 1 and ("needs --tolerance %g"):format(least) or "wrong outputs"
end

---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return boolean
function judge.is_precise(candidate, standards)
  return not candidate.outcome.failure and not imprecision(candidate, standards)
end

---Nil if it is recommended.
---@param candidate texcost.Candidate
---@param standards texcost.Standards
---@return string?
function judge.objection(candidate, standards)
  local ratio, cost = candidate.outcome.ratio, standards.cost
  if not ratio then
    return "failed: " .. candidate.outcome.failure
  elseif ratio.high > WORTHWHILE_RATIO then
    return ratio.low > 1 and "slower" or "gains under 3%"
  elseif cost and cost.high <= HIDDEN_COST and 1 - ratio.high > cost.high then
    return "the gain exceeds the fetches' whole cost, so it comes from different compiler output "
      .. "and may not last"
  end
  return imprecision(candidate, standards)
end

---Lower is simpler: the edits count most, then narrower texels, then conditions.
---@param candidate texcost.Candidate
---@return integer
local function complexity(candidate)
  local sum = 0
  for _, edit in ipairs(candidate.edits) do
    sum = sum + 10000 + (edit.stored.texel and 100 or 0) + #edit.stored.conditions
  end
  return sum
end

---The simplest of the recommended changes that are nearly the fastest.
---@param tried texcost.Candidate[] the fastest first
---@param standards texcost.Standards
---@return texcost.Candidate?
function judge.winner(tried, standards)
  local winner, limit
  for _, candidate in ipairs(tried) do
    if not judge.objection(candidate, standards) then
      local ratio = candidate.outcome.ratio.value
      limit = limit or ratio * NEARLY_THE_FASTEST
      if ratio <= limit and (not winner or complexity(candidate) < complexity(winner)) then
        winner = candidate
      end
    end
  end
  return winner
end

return judge
