-- A result's findings, checks, errors and verdicts, each said once for all the cases that have it.
local own_launch = require "texcost.result.own_launch"
local spread = require "texcost.report.spread"
local survey = require "texcost.report.survey"
local verdict = require "texcost.result.verdict"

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

---@param result texcost.Result
---@param remarks_of fun(case: texcost.Case, add: fun(remark: table))
---@return texcost.Remark[]
local function gather(result, remarks_of)
  local gathered, by_key, messages, forms = {}, {}, {}, {}
  for _, case in ipairs(result.cases) do
    local repeats = {}
    remarks_of(case, function(remark)
      -- Two remarks of one kind in one case are about different things, such as two textures.
      repeats[remark.key] = (repeats[remark.key] or 0) + 1
      local message = remark.message
      forms[message] = forms[message] or spread.form(message)
      local key = table.concat({ repeats[remark.key], remark.key, forms[message] }, "\n")
      if not by_key[key] then
        remark.indices, messages[remark] = {}, { message }
        by_key[key], gathered[#gathered + 1] = remark, remark
      end
      local first = by_key[key]
      first.indices[#first.indices + 1] = case.index
      if message ~= first.message then
        table.insert(messages[first], message)
      end
    end)
  end
  for _, remark in ipairs(gathered) do
    remark.message = messages[remark][2] and spread.join(messages[remark]) or remark.message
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
    for _, finding in ipairs(own_launch.findings(case)) do
      local label = label_with_subject(finding.code, finding)
      add { key = label, label = label, message = finding.message }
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
    local given = verdict.reported(case, result.device)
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
