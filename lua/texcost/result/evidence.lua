-- Questions about a case's findings and checks.

local evidence = {}

---The first finding with this code, whatever it is about.
---@param case texcost.Case
---@param code string
---@return texcost.Finding?
function evidence.finding(case, code)
  for _, finding in ipairs(case.findings) do
    if finding.code == code then
      return finding
    end
  end
  return nil
end

local function concerns(item, variants, site)
  return item.site == site and (not item.variant or variants[item.variant] == true)
end

---Whether a finding concerns one of `variants`, or no variant in particular.
---@param case texcost.Case
---@param code string
---@param variants table<string, true>
---@param site string? the one that their builds replace; nil for the builds of the whole kernel
---@return boolean
function evidence.has_finding(case, code, variants, site)
  for _, finding in ipairs(case.findings) do
    if finding.code == code and concerns(finding, variants, site) then
      return true
    end
  end
  return false
end

---As `has_finding`, for a check with this outcome.
---@param case texcost.Case
---@param name string
---@param outcome "passed"|"failed"|"not-checkable"
---@param variants table<string, true>
---@param site string?
---@return boolean
function evidence.has_check(case, name, outcome, variants, site)
  for _, check in ipairs(case.checks) do
    if check.name == name and check.outcome == outcome and concerns(check, variants, site) then
      return true
    end
  end
  return false
end

---A launch whose replay matches is the program's own, so nothing should ask the user to check it.
---@param case texcost.Case
---@return boolean
function evidence.is_own_launch(case)
  return evidence.has_check(case, "replay", "passed", {})
end

return evidence
