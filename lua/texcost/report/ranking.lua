-- Which cases of a sweep with a baseline are the fastest.

local difference = require "texcost.result.difference"
local figures = require "texcost.report.figures"
local survey = require "texcost.report.survey"

local ranking = {}

---A case's parameters: those that the baseline names, and the others.
local function split_params(case, baseline)
  local compared, fixed = {}, {}
  for name, value in pairs(case.params) do
    (baseline[name] ~= nil and compared or fixed)[name] = value
  end
  return survey.describe_params(compared), survey.describe_params(fixed)
end

---The cases that were raced together. Those of different races may do different amounts of work.
local function races_of(result)
  local by_fixed, races = {}, {}
  for _, case in ipairs(result.cases) do
    if case.ratio and case.ratio.low > 0 then
      local _, fixed = split_params(case, result.baseline)
      by_fixed[fixed] = by_fixed[fixed] or {}
      table.insert(by_fixed[fixed], case)
      races[#races + 1] = #by_fixed[fixed] == 2 and by_fixed[fixed] or nil
    end
  end
  return races
end

---The fastest case of a race, and those that tie with it.
local function leaders_of(race)
  local best, leaders = race[1].ratio, {}
  for _, case in ipairs(race) do
    best = case.ratio.value < best.value and case.ratio or best
  end
  for _, case in ipairs(race) do
    local over_best = difference.ratio(case.ratio, best)
    leaders[#leaders + 1] = difference.of_ratio(over_best) ~= "slower" and case or nil
  end
  return leaders
end

local function describe_indices(cases)
  local indices = {}
  for place, case in ipairs(cases) do
    indices[place] = case.index
  end
  table.sort(indices)
  return survey.describe_cases(indices)
end

local function describe_race(race, baseline)
  local leaders = leaders_of(race)
  if #leaders > 1 then
    return ("The fastest is a tie between %s."):format(describe_indices(leaders))
  end
  local winner = leaders[1]
  local setting = split_params(winner, baseline)
  local margin = setting == survey.describe_params(baseline) and "the baseline"
    or figures.comparison(winner.ratio) .. " than the baseline"
  return ("The fastest is case %d (%s): %s."):format(winner.index, setting, margin)
end

local function describe_races(races, baseline)
  local winners = {}
  for _, race in ipairs(races) do
    local leaders = leaders_of(race)
    winners[#winners + 1] = #leaders == 1 and leaders[1] or nil
  end
  local setting = survey.common(winners, function(case)
    return (split_params(case, baseline))
  end)
  local ties = #races - #winners
  if #winners == 0 then
    return ("The fastest is a tie in all %d comparisons."):format(#races)
  elseif setting and ties == 0 then
    return ("The fastest is %s in all %d comparisons."):format(setting, #races)
  end
  return ("The fastest in %s: %s%s.%s"):format(
    ties == 0 and ("each of %d comparisons"):format(#races)
      or ("%d of %d comparisons"):format(#winners, #races),
    describe_indices(winners),
    setting and (" (%s)"):format(setting) or "",
    ties == 0 and "" or ties == 1 and " The other is a tie." or " The others are ties."
  )
end

---@param result texcost.Result
---@return string? sentence nil unless some case was raced against a baseline
function ranking.describe(result)
  local races = result.baseline and races_of(result) or {}
  return #races > 1 and describe_races(races, result.baseline)
    or races[1] and describe_race(races[1], result.baseline)
end

return ranking
