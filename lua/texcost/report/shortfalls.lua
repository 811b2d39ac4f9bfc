-- Says where selfcheck's costs are too far from the known ones.

local known_costs = require "texcost.report.known_costs"
local survey = require "texcost.report.survey"

local shortfalls = {}

-- The bounds of kernels that no fetched value steers, and those of the others.
local MOST_MEAN_ERROR, MOST_ERROR = 0.01, 0.025
local STEERED = { most_mean_error = 0.05, least_held_in_ten = 9, most_median_width = 0.15 }

---@return string? shortfall
local function past_bound(subject, share, bound)
  local form = "%s is %.2f points, past the bound of %g"
  return share > bound and form:format(subject, 100 * share, 100 * bound) or nil
end

---@param case texcost.Case
---@return string?
local function shortfall_of(case)
  if not (case.cost and case.truth) then
    return case.error or "it has no cost to set against a known one"
  end
  if not known_costs.is_steered(case) then
    local miss = math.abs(case.cost.value - case.truth.value)
    if miss > MOST_ERROR then
      return past_bound("the error", miss, MOST_ERROR)
    elseif not known_costs.holds_truth(case) then
      return "the interval, widened by a point, misses the truth"
    end
  end
  for _, check in ipairs(case.checks) do
    if check.name == "arithmetic" and check.outcome == "failed" then
      return check.detail
    end
  end
  return nil
end

---A line for each bound that selfcheck's result misses.
---@param result texcost.Result
---@return string[]
function shortfalls.list(result)
  local lines = {}
  for _, case in ipairs(result.cases) do
    local shortfall = shortfall_of(case)
    lines[#lines + 1] = shortfall and ("%s: %s"):format(survey.row_name(case), shortfall)
  end
  local unsteered = known_costs.group_accuracy(result.cases, false)
  local steered = known_costs.group_accuracy(result.cases, true)
  if unsteered then
    lines[#lines + 1] =
      past_bound("the unsteered kernels' mean error", unsteered.mean, MOST_MEAN_ERROR)
  end
  if steered then
    local whose = "the steered kernels' "
    lines[#lines + 1] = past_bound(whose .. "mean error", steered.mean, STEERED.most_mean_error)
    lines[#lines + 1] =
      past_bound(whose .. "median interval width", steered.median_width, STEERED.most_median_width)
    if 10 * steered.held < STEERED.least_held_in_ten * steered.count then
      local form = "%d of %d steered kernels' intervals hold the truth, short of %d in 10"
      lines[#lines + 1] = form:format(steered.held, steered.count, STEERED.least_held_in_ten)
    end
  end
  if not (unsteered or steered) then
    lines[#lines + 1] = "no kernel was measured"
  end
  return lines
end

return shortfalls
