-- For a kernel whose fetches still cost much after `tune`: what limits it, and what experts do by
-- hand then. The first is from measurements. The second is not, and its words say so.

local cause = require "texcost.result.cause"
local difference = require "texcost.result.difference"
local findings = require "texcost.result.findings"

local remedy = {}

local LEAST_COST = 0.25
local BY_VERDICT = {
  ["small-grid"] = "grid",
  ["divergent-textures"] = "divergence",
  ["miss-limited"] = "misses",
}

---@param case texcost.Case
---@return boolean? nil if narrower texels were not tried
local function gains_from_narrower_texels(case)
  local gains
  for _, change in ipairs(case.changes) do
    local ratio = change.ratio and change.ratio.value
      or change.screened and change.screened.share_of_fetches == 1 and change.screened.rough_ratio
    if ratio and change.narrower then
      gains = gains or ratio <= difference.WORTHWHILE_RATIO
    end
  end
  return gains
end

---@param case texcost.Case
---@param device texcost.DeviceInfo?
---@return string
local function limit_of(case, device)
  local code, narrower = cause.of(case, device), gains_from_narrower_texels(case)
  return BY_VERDICT[code]
    or narrower and "bytes"
    or cause.is_at_peak_rate(case, device) and "rate"
    or (narrower == false or code == "rate-limited") and "count"
    or "unknown"
end

---@param case texcost.Case a tuned one, with its verdict
---@param device texcost.DeviceInfo?
---@return texcost.Finding? nil if a change helps, or the search was cut short
function remedy.finding(case, device)
  local is_costly = case.cost and case.cost.low >= LEAST_COST
  if
    not (is_costly and case.changes and case.changes[1] and case.verdict)
    or case.verdict.code == "inconclusive"
  then
    return nil
  end
  for _, change in ipairs(case.changes) do
    if change.recommended or change.untried or change.loses_to_conversions then
      return nil
    end
  end
  return findings.new("by-hand", { limit = limit_of(case, device) })
end

return remedy
