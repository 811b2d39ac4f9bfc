-- Why a case's fetches cost time, as far as its measurements show. No remedy is named here, since
-- `run` has tried none.

local evidence = require "texcost.result.evidence"

local cause = {}

---The most fetches from arrays that a multiprocessor was seen to return in a clock, by
---architecture. tex1Dfetch can pass it.
local PEAK_FETCHES = { sm_90 = 4 }
local NEAR_PEAK = 0.85

---The share of the time that is cache misses, unless the `cached` run is in doubt.
---@param case texcost.Case
---@return texcost.Estimate?
function cause.miss_cost(case)
  local found = evidence.about(case, { cached = true })
  return not (found["work-changed"] or found["occupancy-changed"]) and case.miss_cost or nil
end

---@param case texcost.Case
---@param device texcost.DeviceInfo?
---@return boolean
function cause.is_at_peak_rate(case, device)
  local peak = device and device.multiprocessors and PEAK_FETCHES[device.arch]
  local time = (case.variants.texture or {}).time_us
  if not (device and peak and time and case.clock_mhz) then
    return false
  end
  local fetches = 0.0
  for _, site in ipairs(case.sites) do
    local is_linear_memory = (site["function"] or ""):find("^tex1Dfetch")
    fetches = fetches + (not is_linear_memory and site.fetches or 0)
  end
  return fetches >= NEAR_PEAK * peak * device.multiprocessors * time.value * case.clock_mhz
end

---Whether the sites at which a warp's lanes read different textures make half of the fetches, or
---one of them half of the cost.
local function mostly_diverges(case)
  local all, divergent = 0.0, 0.0
  for _, site in ipairs(case.sites) do
    all = all + (site.fetches or 0)
    if evidence.about(case, {}, site.name)["divergent-textures"] then
      if site.cost and case.cost and site.cost.low > case.cost.high / 2 then
        return true
      end
      divergent = divergent + (site.fetches or 0)
    end
  end
  return divergent > 0 and divergent >= all / 2
end

---What the launch does that slows fetches whether or not they hit the cache.
---@param case texcost.Case
---@return string? code the verdict's, for the first of them
---@return string? message
function cause.in_launch(case)
  local code, sentences = nil, {}
  if evidence.finding(case, "small-grid") then
    code = "small-grid"
    sentences[1] = "The grid leaves most of the GPU idle: see the small-grid finding."
  end
  if mostly_diverges(case) then
    code = code or "divergent-textures"
    sentences[#sentences + 1] = "Lanes of a warp read different textures, and so take turns: see "
      .. "the divergent-textures finding."
  end
  return code, code and table.concat(sentences, " ")
end

local function describe_misses(case, device)
  local l2_bytes, circumstance = device and device.l2_bytes, ""
  if case.cache == "cold" then
    circumstance = ", and the cache starts cold"
  elseif l2_bytes and case.texture_bytes and case.texture_bytes > l2_bytes then
    circumstance = ", and the textures outgrow L2"
  end
  return ("Cache misses set most of the cost%s."):format(circumstance)
end

local function by_misses(case, device)
  local cost, misses = case.cost, cause.miss_cost(case)
  if evidence.finding(case, "no-ptx") then
    return "costly", "Machine code does not show how much of the cost is cache misses."
  elseif not misses then
    return "costly",
      (case.miss_cost or case.variants.cached)
          and "The cached variant could not tell how much of the cost is cache misses."
        or "To see how much of the cost is cache misses, add --variants dummy,gmem,cached."
  elseif misses.low > cost.high / 2 then
    return "miss-limited", describe_misses(case, device)
  elseif misses.high >= cost.low / 2 then
    return "mixed", "Cache misses are not clearly more or less than half of the cost."
  elseif cause.is_at_peak_rate(case, device) then
    return "rate-limited",
      "Most of the cost is not cache misses: the texture units run near their peak rate."
  end
  return "rate-limited", "Most of the cost is not cache misses: it stays when the fetches hit."
end

---@param case texcost.Case one whose fetches cost time
---@param device texcost.DeviceInfo?
---@return string code the verdict's
---@return string message
function cause.of(case, device)
  local code, message = by_misses(case, device)
  local launch_code, launch_message = cause.in_launch(case)
  if not launch_code then
    return code, message
  end
  return code == "miss-limited" and code or launch_code, launch_message .. " " .. message
end

return cause
