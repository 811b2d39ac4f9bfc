-- What a result holds across its cases: its axes, its variants, and what the cases share.

local figures = require "texcost.report.figures"
local json = require "texcost.result.json"

local survey = {}

local VARIANT_ORDER = { texture = 1, flat = 2, dummy = 3, cached = 4, gmem = 5 }
local MAX_RANGES = 6

---The sweep's axes, then any other parameter that a case has.
---@param result texcost.Result
---@return string[]
function survey.param_names(result)
  local names, seen, others = {}, {}, {}
  for _, axis in ipairs(result.axes) do
    if not seen[axis.name] then
      names[#names + 1], seen[axis.name] = axis.name, true
    end
  end
  for _, case in ipairs(result.cases) do
    for name in pairs(case.params) do
      others[name] = not seen[name] or nil
    end
  end
  local sorted = json.sorted_keys(others)
  return table.move(sorted, 1, #sorted, #names + 1, names)
end

---The built-in variants in a fixed order, then the user's own by name.
---@param cases texcost.Case[]
---@return string[]
function survey.variant_names(cases)
  local seen = {}
  for _, case in ipairs(cases) do
    for name in pairs(case.variants) do
      seen[name] = true
    end
  end
  local names = json.sorted_keys(seen)
  table.sort(names, function(a, b)
    local first, second = VARIANT_ORDER[a] or math.huge, VARIANT_ORDER[b] or math.huge
    return first < second or first == second and a < b
  end)
  return names
end

---@param case texcost.Case
---@param name string?  `texture` if absent
---@return texcost.Estimate?
function survey.time(case, name)
  local variant = case.variants[name or "texture"]
  return variant and variant.time_us
end

---The one answer that all cases with an answer give; nil if they differ.
---@param cases texcost.Case[]
---@param ask string|fun(case: texcost.Case): any a field's name, or a function
---@return any
function survey.common(cases, ask)
  local common
  for _, case in ipairs(cases) do
    local answer = type(ask) == "function" and ask(case) or case[ask]
    if common ~= nil and answer ~= nil and answer ~= common then
      return nil
    end
    common = common or answer
  end
  return common
end

---@param params table<string, number|string|boolean>
---@param except string? a name to leave out
---@return string `filter=linear size=128`
function survey.describe_params(params, except)
  local words = {}
  for _, name in ipairs(json.sorted_keys(params)) do
    words[#words + 1] = name ~= except and name .. "=" .. figures.param(params[name]) or nil
  end
  return table.concat(words, " ")
end

---@param indices integer[] rising
---@return string `cases 1-4, 7`
function survey.describe_cases(indices)
  local ranges, place = {}, 1
  while place <= #indices and #ranges < MAX_RANGES do
    local first = indices[place]
    while indices[place + 1] == indices[place] + 1 do
      place = place + 1
    end
    local last = indices[place]
    ranges[#ranges + 1] = first == last and tostring(first) or first .. "-" .. last
    place = place + 1
  end
  local rest = place <= #indices and (" and %d more"):format(#indices - place + 1) or ""
  return (#indices == 1 and "case " or "cases ") .. table.concat(ranges, ", ") .. rest
end

---The result as it would be with only these of its cases.
---@param result texcost.Result
---@param cases texcost.Case[]
---@return texcost.Result
function survey.with_only(result, cases)
  return setmetatable({ cases = cases }, { __index = result }) --[[@as texcost.Result]]
end

---The first item that has this field, or has it with this value.
---@generic T: table
---@param items T[]
---@param field string
---@param value any
---@return T?
function survey.find(items, field, value)
  for _, item in ipairs(items) do
    if item[field] and (value == nil or item[field] == value) then
      return item
    end
  end
  return nil
end

---@param case texcost.Case
---@return string
function survey.row_name(case)
  return case.params.kernel ~= nil and figures.param(case.params.kernel) or case.kernel
end

return survey
