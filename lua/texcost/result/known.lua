-- Known answers: from races of kernels against their twins (samples/selfcheck/versions.cuh) to a
-- case per kernel, and whether those cases are accurate enough.

local survey = require "texcost.report.survey"

local known = {}

local MOST_MEAN_ERROR, MOST_ERROR = 0.01, 0.025

---The share of the real kernel's time that another version saves.
---@param version texcost.Case
---@return texcost.Estimate?
local function saving(version)
  local ratio = version.ratio
  return ratio and { value = 1 - ratio.value, low = 1 - ratio.high, high = 1 - ratio.low }
end

---@param versions table<string, texcost.Case>
---@return string? reason
local function why_unknown(versions)
  for _, name in ipairs({ "twin", "literal" }) do
    local version = versions[name]
    if not (version and version.ratio) then
      return ("its %s version was not timed: %s"):format(
        name,
        version and version.error or "no cause was recorded"
      )
    end
  end
  if versions.twin.variants.texture.occupancy ~= versions.fetch.variants.texture.occupancy then
    return "its twin has another occupancy on this GPU, so its true cost is not known"
  end
  return nil
end

---@param versions table<string, texcost.Case>
---@param index integer
---@return texcost.Case
local function combine(versions, index)
  local case = versions.fetch
  case.index, case.params, case.ratio = index, { kernel = case.params.kernel }, nil
  if case.status == "ok" then
    case.error = why_unknown(versions)
    if case.error then
      case.status, case.verdict = "failed", nil
    else
      case.truth, case.literal = saving(versions.twin), saving(versions.literal)
    end
  end
  return case
end

---Rewrites the result of a sweep over `kernel` and `version`.
---@param result texcost.Result
---@return texcost.Result
function known.reduce(result)
  local names, by_kernel = {}, {}
  for _, case in ipairs(result.cases) do
    local name, version = case.params.kernel, case.params.version
    by_kernel[name] = by_kernel[name] or {}
    by_kernel[name][version] = case
    names[#names + 1] = version == "fetch" and name or nil
  end
  result.cases = {}
  for index, name in ipairs(names) do
    result.cases[index] = combine(by_kernel[name], index)
  end
  result.command, result.baseline, result.total_cases = "selfcheck", nil, #names
  result.axes = { { name = "kernel", values = names } }
  return result
end

---@param case texcost.Case
---@return string?
local function shortfall_of(case)
  if not (case.cost and case.truth) then
    return case.error or "it has no cost to set against a known one"
  end
  local miss = math.abs(case.cost.value - case.truth.value)
  if miss > MOST_ERROR then
    return ("the error is %.2f points, past the bound of %g"):format(100 * miss, 100 * MOST_ERROR)
  elseif not survey.holds_truth(case) then
    return "the interval, widened by a point, misses the truth"
  end
  for _, check in ipairs(case.checks) do
    if check.name == "arithmetic" and check.outcome == "failed" then
      return check.detail
    end
  end
  return nil
end

---A line for each bound that a reduced result misses.
---@param result texcost.Result
---@return string[]
function known.shortfalls(result)
  local lines = {}
  for _, case in ipairs(result.cases) do
    local shortfall = shortfall_of(case)
    lines[#lines + 1] = shortfall and ("%s: %s"):format(survey.row_name(case), shortfall)
  end
  local accuracy = survey.accuracy(result.cases, "cost")
  if not accuracy then
    lines[#lines + 1] = "no kernel was measured"
  elseif accuracy.mean > MOST_MEAN_ERROR then
    lines[#lines + 1] = ("the mean error is %.2f points, past the bound of %g"):format(
      100 * accuracy.mean,
      100 * MOST_MEAN_ERROR
    )
  end
  return lines
end

return known
