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

---What was found about one of `variants`, or about no variant in particular.
---@param case texcost.Case
---@param variants table<string, true>
---@param site string? the one that their builds replace; nil for the builds of the whole kernel
---@return table<string, true> set of each finding's code, and of `NAME OUTCOME` for each check
function evidence.about(case, variants, site)
  local found = {}
  for _, items in ipairs { case.findings, case.checks } do
    ---@cast items texcost.Stated[]
    for _, item in ipairs(items) do
      if item.site == site and (not item.variant or variants[item.variant]) then
        found[item.code or item.name .. " " .. item.outcome] = true
      end
    end
  end
  return found
end

---A launch whose replay matches is the program's own, so nothing should ask the user to check it.
---@param case texcost.Case
---@return boolean
function evidence.is_own_launch(case)
  return evidence.about(case, {})["replay passed"] or false
end

return evidence
