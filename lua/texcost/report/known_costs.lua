-- How near selfcheck's costs come to the known ones.

local survey = require "texcost.report.survey"

local known_costs = {}

-- An interval is widened by this before it is set against a known cost, which is not exact either.
local UNSTEERED_MARGIN, STEERED_MARGIN = 0.01, 0.02

---@class texcost.Accuracy shares, against selfcheck's known answers
---@field count integer
---@field mean number
---@field worst number
---@field worst_case texcost.Case

---@param cases texcost.Case[]
---@param field "cost"|"literal"
---@return texcost.Accuracy?
function known_costs.accuracy(cases, field)
  local accuracy = { count = 0, mean = 0, worst = -1 }
  for _, case in ipairs(cases) do
    if case.truth and case[field] then
      local miss = math.abs(case[field].value - case.truth.value + 0.0)
      accuracy.count = accuracy.count + 1
      accuracy.mean = accuracy.mean + (miss - accuracy.mean) / accuracy.count
      if miss > accuracy.worst then
        accuracy.worst, accuracy.worst_case = miss, case
      end
    end
  end
  return accuracy.count > 0 and accuracy or nil
end

---Whether fetched values steer the case's kernel.
---@param case texcost.Case
---@return boolean
function known_costs.is_steered(case)
  return case.cost_basis == "flat" or survey.find(case.checks or {}, "name", "trace") ~= nil
end

---Whether a selfcheck case's interval, widened by its group's margin, holds the known cost.
---@param case texcost.Case
---@return boolean
function known_costs.holds_truth(case)
  local truth = case.truth.value
  local margin = known_costs.is_steered(case) and STEERED_MARGIN or UNSTEERED_MARGIN
  return case.cost.low - margin <= truth and truth <= case.cost.high + margin
end

---@class texcost.GroupAccuracy: texcost.Accuracy
---@field margin number by which intervals are widened
---@field held integer how many of the widened intervals hold the truth
---@field median_width number of the intervals as they are

---The accuracy of the cost, over the steered kernels or over the others.
---@param cases texcost.Case[]
---@param steered boolean
---@return texcost.GroupAccuracy?
function known_costs.group_accuracy(cases, steered)
  local members, widths, held = {}, {}, 0
  for _, case in ipairs(cases) do
    if case.truth and case.cost and known_costs.is_steered(case) == steered then
      table.insert(members, case)
      table.insert(widths, case.cost.high - case.cost.low + 0.0)
      held = held + (known_costs.holds_truth(case) and 1 or 0)
    end
  end
  local group = known_costs.accuracy(members, "cost") --[[@as texcost.GroupAccuracy?]]
  if group then
    table.sort(widths)
    group.median_width = (widths[(#widths + 1) // 2] + widths[#widths // 2 + 1]) / 2
    group.held, group.margin = held, steered and STEERED_MARGIN or UNSTEERED_MARGIN
  end
  return group
end

return known_costs
