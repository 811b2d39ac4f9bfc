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
---@field routine boolean? a check that the terminal leaves out
---@field key string
---@field label string
---@field message string with a range for each figure in which its cases differ
---@field indices integer[]
---@field outcome string? of a check
---@field item texcost.Stated? the finding or check of its first case

---@param result texcost.Result
---@param remarks_of fun(case: texcost.Case, add: fun(remark: table))
---@return texcost.Remark[]
local function gather(result, remarks_of)
  local gathered, by_key, items, is_own_launch = {}, {}, {}, {}
  for _, case in ipairs(result.cases) do
    local repeats, is_own = {}, evidence.is_own_launch(case)
    remarks_of(case, function(remark)
      -- Two remarks of one kind in one case are about different things, such as two textures.
      repeats[remark.key] = (repeats[remark.key] or 0) + 1
      local likeness = remark.item and findings.likeness(remark.item) or ""
      local key = table.concat({ repeats[remark.key], remark.key, likeness }, "\n")
      if not by_key[key] then
        remark.indices, items[remark], is_own_launch[remark] = {}, { remark.item }, is_own
        by_key[key], gathered[#gathered + 1] = remark, remark
      end
      local first = by_key[key]
      first.indices[#first.indices + 1] = case.index
      table.insert(items[first], remark.message ~= first.message and remark.item or nil)
    end)
  end
  for _, remark in ipairs(gathered) do
    local alike = items[remark]
    remark.message = alike[2] and findings.message(alike, is_own_launch[remark]) or remark.message
  end
  return gathered
end

local function label_with_subject(label, item)
  local subject = item.site and item.variant and item.site .. ", " .. item.variant
    or item.site
    or item.variant
  return subject and ("%s (%s)"):format(label, subject) or label
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.findings(result)
  return gather(result, function(case, add)
    for _, finding in ipairs(case.findings) do
      local label = label_with_subject(finding.code, finding)
      add { key = label, label = label, message = finding.message, item = finding }
    end
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.checks(result)
  return gather(result, function(case, add)
    for _, check in ipairs(case.checks) do
      local label, outcome = label_with_subject(check.name, check), check.outcome
      add {
        key = outcome .. label,
        label = label,
        outcome = outcome,
        message = check.detail or "",
        item = check,
        routine = check.site ~= nil or (ROUTINE[check.name] or {})[outcome],
      }
    end
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.errors(result)
  return gather(result, function(case, add)
    if case.status == "failed" then
      local message = case.error or "No cause was recorded."
      add { key = message, label = "failed", message = message }
    end
  end)
end

---@param result texcost.Result
---@return texcost.Remark[]
function remarks.verdicts(result)
  return gather(result, function(case, add)
    local given = case.verdict
    if given then
      add { key = given.message, label = given.code, message = given.message }
    end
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
