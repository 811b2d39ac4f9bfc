-- Whether a change that was tried can be recommended.

local difference = require "texcost.result.difference"

local judge = {}

local HIDDEN_COST, WORTHWHILE_RATIO = difference.HIDDEN_COST, difference.WORTHWHILE_RATIO
---Outputs that differ by more than this from run to run cannot show a change's error.
local STEADY_ERROR = 1e-3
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
  local unit = 10.0 ^ math.floor(math.log(math.max(error, 1e-12), 10))
  local digits = math.ceil(error / unit)
  local rounded = tonumber(("%.0e"):format(digits * unit)) or error
  return rounded >= error and rounded or tonumber(("%.0e"):format((digits + 1) * unit)) or error
end

---@param outcome texcost.ChangeOutcome one that was measured
---@param standards texcost.Standards
---@return string? reason why it is not precise enough
local function imprecision(outcome, standards)
  local error = judge.error(outcome, standards)
  local least = error and judge.tolerance_for(error.max)
  local needed = least and (least < 1 and ("needs --tolerance %g"):format(least) or "wrong outputs")
  if standards.tolerance and error then
    return error.max > standards.tolerance and needed or nil
  elseif outcome.matches then
    return nil
  end
  return needed or "less precise than the hardware, and the outputs cannot show by how much"
end

---@param outcome texcost.ChangeOutcome
---@param standards texcost.Standards
---@return boolean
function judge.is_precise(outcome, standards)
  return not outcome.failure and not imprecision(outcome, standards)
end

---Nil if it is recommended.
---@param outcome texcost.ChangeOutcome
---@param standards texcost.Standards
---@return string?
function judge.objection(outcome, standards)
  local ratio, cost = outcome.ratio, standards.cost
  if not ratio then
    return "failed: " .. outcome.failure
  elseif ratio.high > WORTHWHILE_RATIO then
    return ratio.low > 1 and "slower" or "gains under 3%"
  elseif cost and cost.high <= HIDDEN_COST and 1 - ratio.high > cost.high then
    return "gains more than free fetches would, so by how it happens to compile"
  end
  return imprecision(outcome, standards)
end

---Lower is simpler: the edits count most, then narrower texels, then assumptions.
---@param candidate texcost.Candidate
---@return integer
local function complexity(candidate)
  local sum = 0
  for _, edit in ipairs(candidate.edits) do
    sum = sum + 10000 + (edit.recipe.narrowing and 100 or 0)
    sum = sum + (edit.design and #edit.design.assumes or 0)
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
    if not judge.objection(candidate.outcome, standards) then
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
