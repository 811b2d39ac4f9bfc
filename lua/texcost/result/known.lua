-- selfcheck's result. Each kernel is timed against its reference and literal versions
-- (samples/selfcheck/versions.cuh); this reduces those cases to one, with the true cost. That comes
-- from CUDA events, so a fault of the timer that races use cannot hide in it.

local difference = require "texcost.result.difference"

local known = {}

---@param versions table<string, texcost.Case>
---@return string? reason
local function why_unknown(versions)
  for _, name in ipairs({ "reference", "literal" }) do
    local version = versions[name]
    if not (version and version.events_ratio) then
      return ("its %s version was not timed: %s"):format(
        name,
        version and version.error or "no cause was recorded"
      )
    end
  end
  local occupancy = versions.fetch.variants.texture.occupancy
  if versions.reference.variants.texture.occupancy ~= occupancy then
    return "its reference kernel has another occupancy on this GPU, so its true cost is not known"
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
      case.truth = difference.saving(assert(versions.reference.events_ratio))
      case.literal = difference.saving(assert(versions.literal.events_ratio))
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

return known
