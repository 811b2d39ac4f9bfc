-- A result's findings, checks, errors and verdicts, each said once for all the cases that have it.

local evidence = require "texcost.result.evidence"
local findings = require "texcost.result.findings"
local survey = require "texcost.report.survey"

local remarks = {}

---Outcomes that a finding tells of already, or that are usual and leave the user nothing to do.
local ROUTINE = {
  ["block-counts"] = { failed = true },
  addresses = { failed = true },
  trace = { failed = true, ["not-checkable"] = true },
  arithmetic = { ["not-checkable"] = true },
  ["machine-code"] = { failed = true, ["not-checkable"] = true },
}

---@class texcost.Remark something that one or more cases say
---@field routine boolean? of a check: the terminal leaves it out
---@field label string
---@field message string with a range for each figure in which its cases differ
---@field indices integer[]
---@field outcome string? of a check
---@field items texcost.Stated[] that of its first case, and those with another message
---@field is_own_launch boolean of its first case

---@param item texcost.Stated
---@return string `values (density, gmem)`
local function label_of(item)
  local subject = item.site and item.variant and item.site .. ", " .. item.variant
    or item.site
    or item.variant
  return (item.code or item.name) .. (subject and " (" .. subject .. ")" or "")
end

---@param result texcost.Result
---@param items_of fun(case: texcost.Case): texcost.Stated[]
---@return texcost.Remark[]
local function gather(result, items_of)
  local gathered, by_key = {}, {}
  for _, case in ipairs(result.cases) do
    local repeats = {}
    for _, item in ipairs(items_of(case)) do
      -- Two remarks of one kind in one case are about different things, such as two textures.
      local kind, message =
        (item.outcome or "") .. label_of(item), item.message or item.detail or ""
      repeats[kind] = (repeats[kind] or 0) + 1
      local key = table.concat({ repeats[kind], kind, findings.likeness(item) }, "\n")
      local remark = by_key[key]
      if not remark then
        remark = { label = label_of(item), message = message, indices = {}, items = { item } }
        remark.outcome, remark.is_own_launch = item.outcome, evidence.is_own_launch(case)
        remark.routine = item.site ~= nil or (ROUTINE[item.name] or {})[item.outcome]
        by_key[key], gathered[#gathered + 1] = remark, remark
      elseif message ~= remark.message then
        table.insert(remark.items, item)
      end
      table.insert(remark.indices, case.index)
    end
  end
  for _, remark in ipairs(gathered) do
    remark.message = remark.items[2] and findings.message(remark.items, remark.is_own_launch)
      or remark.message
  end
  return gathered
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.findings(result)
  return gather(result, function(case)
    return case.findings
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.checks(result)
  return gather(result, function(case)
    return case.checks
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.errors(result)
  return gather(result, function(case)
    local message = case.error or "No cause was recorded."
    return case.status == "failed" and { { code = "failed", message = message } } or {}
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.verdicts(result)
  return gather(result, function(case)
    local given = case.verdict
    return given and { { code = given.code, message = given.message } } or {}
  end)
end

---Which cases a remark is about; nil where the result has only one.
---@param result texcost.Result
---@param remark texcost.Remark
---@return string?
function remarks.scope(result, remark)
  if #result.cases < 2 then
    return nil
  end
  return #remark.indices == #result.cases and "all cases" or survey.describe_cases(remark.indices)
end

return remarks
