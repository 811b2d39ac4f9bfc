-- What a case's measurements mean, and what to try. Each claim must hold across the whole of an
-- interval. Messages hold no figures, so a sweep can print each once for all of its cases.

local schema = require "texcost.result.schema"
local shapes = require "texcost.result.shapes"

local verdict = {}

---Below this cost, no change to the textures is worth much.
local HIDDEN_COST = 0.10
---A rewrite that leaves more than this share of the time is hardly worth making.
local WORTHWHILE_RATIO = 0.97
---Past this, the flat run is a poor likeness of the real one.
local UNLIKE_WORK = 0.10

local MESSAGES = {
  ["too-short"] = "The kernel is too short to judge: enlarge the grid, and run it again.",
  ["no-difference"] = "No measurable difference: other work hides the fetches, so look elsewhere "
    .. "for time.",
  hidden = "The fetches are mostly hidden behind other work, so tune that work instead.",
  ["negative-cost"] = "The kernel ran slower without its fetches, so there is nothing to gain "
    .. "from cheaper ones.",
  ["rate-limited"] = "The texture unit's own rate sets most of the cost, not cache misses: fetch "
    .. "less often, by reusing values or packing them into wider texels.",
  mixed = "Neither cache misses nor the texture unit's rate clearly sets the cost: try both "
    .. "nearer coordinates in neighbouring threads and fewer fetches.",
}

---Findings after which the cost stands, but should not be acted on yet.
local CAVEATS = {
  { "replay-mismatch", "The replay differs from the captured launch: check that first." },
  { "texel-mismatch", "A fetch does not fit its texture's type: check the experiment first." },
  { "mostly-outside", "Most fetches fall outside the texture: check the launch first." },
  { "noisy", "The timing was noisy: run it again before acting on this." },
}

---Whether a case has a finding; with variants given, one about the whole case or about one of them.
local function has(case, code, variants)
  for _, finding in ipairs(case.findings) do
    if
      finding.code == code and not (variants and finding.variant and not variants[finding.variant])
    then
      return true
    end
  end
  return false
end

local function failed_check(case, name)
  for _, check in ipairs(case.checks) do
    if check.name == name and check.outcome == "failed" then
      return true
    end
  end
  return false
end

local COST_VARIANTS = { texture = true, dummy = true, flat = true }

---Why the cost cannot be put down to the fetches alone, if it cannot.
---@param case texcost.Case one that has a cost
---@return string?
function verdict.doubt(case)
  if has(case, "too-short") then
    return MESSAGES["too-short"]
  elseif has(case, "work-changed", COST_VARIANTS) or failed_check(case, "flat-output") then
    return "The dummy did different work, so the figure is not the cost of the fetches alone."
  elseif has(case, "occupancy-changed", COST_VARIANTS) then
    return "The dummy ran at another occupancy, so the figure is not the cost of the fetches alone."
  elseif case.cost.low <= 0 and case.cost.high > HIDDEN_COST then
    return "The interval is too wide to tell whether the fetches cost anything: run it again on an "
      .. "idle GPU, or enlarge the launch."
  elseif case.cost.high <= HIDDEN_COST and has(case, "address-dependent") then
    return "Fetched values steer addresses, and a constant sends them all to one place, so the "
      .. "fetches may cost more on the real data."
  end
  return nil
end

---The interval of gmem's time over the texture's, if it did the same job.
local function gmem_ratio(case)
  local gmem = case.variants.gmem
  if gmem and gmem.matches and not has(case, "work-changed", { gmem = true }) then
    return gmem.ratio
  end
  return nil
end

local function advise_on_misses(case, device)
  local advice = "let neighbouring threads fetch neighbouring texels, or use narrower texels."
  local l2_bytes = device and device.l2_bytes
  if case.cache == "cold" then
    advice = "the cache starts cold, so use narrower texels, or fetch the data while it is warm."
  elseif l2_bytes and case.texture_bytes and case.texture_bytes > l2_bytes then
    advice = "the textures outgrow L2, so work in tiles that fit it, or use narrower texels."
  end
  return "Cache misses set most of the cost: " .. advice
end

local function explain_cost(case, device)
  local cost, misses = case.cost, case.miss_cost
  local cached = { cached = true }
  if not misses or has(case, "work-changed", cached) or has(case, "occupancy-changed", cached) then
    if misses or case.variants.cached then
      return "costly", "The cached variant could not tell cache misses from the unit's rate."
    end
    return "costly", "To tell cache misses from the unit's rate, add --variants dummy,gmem,cached."
  elseif misses.low > cost.high / 2 then
    return "miss-limited", advise_on_misses(case, device)
  end
  local code = misses.high < cost.low / 2 and "rate-limited" or "mixed"
  return code, MESSAGES[code]
end

local function compare_with_gmem(ratio)
  if not ratio then
    return nil
  end
  return ratio.low > 1 and "Keep the textures: global memory is slower here."
    or "Global memory is not measurably faster or slower."
end

local function judge_cost(case, device, ratio)
  local cost, doubt = case.cost, verdict.doubt(case)
  if doubt then
    return "inconclusive", doubt
  elseif cost.high <= HIDDEN_COST then
    local code = cost.high < 0 and "negative-cost" or cost.low <= 0 and "no-difference" or "hidden"
    return code, MESSAGES[code]
  end
  local code, message = explain_cost(case, device)
  local comparison = compare_with_gmem(ratio)
  return code, comparison and comparison .. " " .. message or message
end

local function judge(case, device)
  local ratio = gmem_ratio(case)
  if not (case.cost or ratio) or has(case, "no-fetch") then
    return nil
  elseif has(case, "too-short") then
    return "inconclusive", MESSAGES["too-short"]
  elseif ratio and ratio.high < 1 then
    return "slower-than-gmem",
      ratio.high > WORTHWHILE_RATIO
          and "Global memory is faster here, but by too little to repay a rewrite."
        or "Global memory is faster here, with matching values: try plain loads for these fetches."
  elseif case.cost then
    return judge_cost(case, device, ratio)
  end
  return "gmem-no-faster", compare_with_gmem(ratio)
end

local function find_caveat(case, code)
  for _, caveat in ipairs(CAVEATS) do
    if has(case, caveat[1]) then
      return caveat[2]
    end
  end
  local rests_on_cost = case.cost and code ~= "slower-than-gmem"
  if rests_on_cost and (case.work_difference or 0) > UNLIKE_WORK then
    return "This holds for flat data, whose work is unlike that of the real data."
  end
  return nil
end

---Nil where there is nothing to judge: the case was not timed, or it has no fetch.
---@param case texcost.Case
---@param device texcost.DeviceInfo?
---@return { code: string, message: string }?
function verdict.of(case, device)
  if case.status ~= "ok" then
    return nil
  end
  case = shapes.tidy(case, schema.CASE)
  local code, message = judge(case, device)
  if not code then
    return nil
  end
  local caveat = code ~= "inconclusive" and find_caveat(case, code)
  return { code = code, message = caveat and message .. " " .. caveat or message }
end

return verdict
