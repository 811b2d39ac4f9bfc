-- What a case's measurements mean. Each claim must hold across the whole of an interval, and none
-- goes beyond what was tried. Messages hold no figures, so a sweep can print each once for all of
-- its cases.

local cause = require "texcost.result.cause"
local difference = require "texcost.result.difference"
local evidence = require "texcost.result.evidence"
local schema = require "texcost.result.schema"
local shapes = require "texcost.result.shapes"

local verdict = {}

local HIDDEN_COST, WORTHWHILE_RATIO = difference.HIDDEN_COST, difference.WORTHWHILE_RATIO
---Past this share, the flat run's work differs too much from the real run's.
local UNLIKE_WORK = 0.10

local MESSAGES = {
  ["no-difference"] = "No difference to speak of: other work hides the fetches, so look elsewhere "
    .. "for time.",
  hidden = "The fetches are mostly hidden behind other work, so look at that work instead.",
  ["negative-cost"] = "The kernel ran slower without its fetches, so there is nothing to gain "
    .. "from faster ones.",
}
---By how the kernel with free fetches compares with the real one.
local SMALL_COST_CODES = { faster = "hidden", slower = "negative-cost" }

local GMEM = "Sampling in software at every site (gmem) "
local GMEM_OUTCOMES = {
  faster = "is faster here, with matching values.",
  slower = "is slower here; simpler loads were not tried.",
  tie = "ties with the textures here.",
  unmeasurable = "is not measurably faster or slower.",
}

---Findings after which the cost stands, but should not be acted on yet.
local CAVEATS = {
  { "replay-mismatch", "The replay differs from the captured launch: check that first." },
  {
    "texel-mismatch",
    "A fetch does not fit its texture's type: check the experiment first.",
    doubts_launch = true,
  },
  { "mostly-outside", "Most fetches fall outside the texture: check the launch first." },
  { "noisy", "The timing was noisy: run it again before acting on this." },
}

local COST_VARIANTS = { texture = true, dummy = true, flat = true }

local has = evidence.finding

---How a dummy differs from the kernel in more than its fetches, if it does.
---@param case texcost.Case
---@param site string? nil for the whole kernel's dummy
---@return string?
function verdict.fault(case, site)
  local found = evidence.about(case, COST_VARIANTS, site)
  if found["work-changed"] or found["flat-output failed"] then
    return "The dummy did different work, so the figure is not the cost of the fetches alone."
  elseif found["occupancy-changed"] or found["occupancy failed"] then
    return "The dummy ran at another occupancy, so the figure is not the cost of the fetches alone."
  end
  return nil
end

local function explain_shortness(case)
  return "The kernel is too short to judge"
    .. (evidence.is_own_launch(case) and "." or ": enlarge the grid, and run it again.")
end

---Whether the interval was widened for the overwritten machine code.
local function covers_machine_code(case)
  return case.cost_basis == "machine-code" or has(case, "witness-differs") ~= nil
end

local function explain_width(case)
  local wide = "The interval is too wide to tell whether the fetches cost anything"
  if case.cost_basis == "flat" or covers_machine_code(case) then
    return wide .. "." -- No rerun would narrow it; `cost_caveats` gives the cause.
  end
  local remedies = {}
  remedies[1] = has(case, "noisy") and "run it again on an idle GPU" or nil
  remedies[#remedies + 1] = not evidence.is_own_launch(case) and "enlarge the launch" or nil
  return wide .. (remedies[1] and ": " or "") .. table.concat(remedies, ", or ") .. "."
end

---Why the whole kernel's cost cannot be relied on, if it cannot. Only this function decides that:
---the verdict is then `inconclusive`, and the reports follow the verdict.
---@param case texcost.Case one that has a cost
---@return string?
local function doubt(case)
  local cost, fault = case.cost, verdict.fault(case)
  ---@cast cost -nil
  local is_small = cost.high <= HIDDEN_COST
  if has(case, "too-short") then
    return explain_shortness(case)
  elseif fault then
    return fault
  elseif not is_small and cost.low <= 0 then
    return explain_width(case)
  elseif not is_small and cost.low <= HIDDEN_COST and covers_machine_code(case) then
    return "The interval is too wide to tell whether the fetches cost much."
  elseif is_small and case.cost_basis == "flat" and has(case, "address-dependent") then
    return "Fetched values steer addresses, and a constant sends them all to one place, so the "
      .. "fetches may cost more on the real data."
  end
  return nil
end

---The interval of gmem's time over the texture's, if it did the same job.
local function gmem_ratio(case)
  local gmem = case.variants.gmem
  if gmem and gmem.matches and not evidence.about(case, { gmem = true })["work-changed"] then
    return gmem.ratio
  end
  return nil
end

local function compare_with_gmem(ratio)
  if not ratio then
    return nil
  end
  local outcome = difference.of_ratio(ratio)
  if outcome == "faster" and ratio.high > WORTHWHILE_RATIO then
    return GMEM .. "is faster here, but by too little to repay a rewrite."
  end
  return GMEM .. GMEM_OUTCOMES[outcome]
end

---A case with `changes` has been through `tune` already.
local function point_to_tune(case)
  if has(case, "no-ptx") then
    return "To race rewrites of the fetches, texcost tune needs PTX: see the no-ptx finding."
  end
  return not case.changes and "To race rewrites of the fetches, run texcost tune on the experiment."
    or nil
end

local function timing_caveat(case)
  for _, caveat in ipairs(CAVEATS) do
    if has(case, caveat[1]) and not (caveat.doubts_launch and evidence.is_own_launch(case)) then
      return caveat[2]
    end
  end
  return nil
end

---Appends those of its arguments that are not nil.
local function append(sentences, ...)
  for place = 1, select("#", ...) do
    sentences[#sentences + 1] = select(place, ...)
  end
  return sentences
end

local function flat_caveat(case, is_in_doubt)
  local finding = has(case, "value-dependent") and "value-dependent"
    or has(case, "address-dependent") and "address-dependent"
  local pointer = finding and (": see the %s finding."):format(finding) or "."
  local is_unlike = (case.work_difference or 0) > UNLIKE_WORK
  local data = is_unlike and "flat data, whose work is unlike that of the real data" or "flat data"
  local found = evidence.about(case, COST_VARIANTS)
  if found["trace failed"] or found["trace not-checkable"] then
    return "The kernel could not be traced, so the cost was taken on " .. data .. pointer
  elseif is_in_doubt then
    return "The cost was taken on " .. data .. pointer
  end
  return is_unlike and "This holds for " .. data .. "." or nil
end

---Adds what widened the cost's interval, and where to read more.
local function cost_caveats(sentences, case, is_in_doubt)
  if has(case, "witness-differs") then
    sentences[#sentences + 1] = "The machine code points to another figure, and the interval "
      .. "covers both: see the witness-differs finding for the likely cause and what to try."
  end
  if case.cost_basis == "flat" then
    sentences[#sentences + 1] = flat_caveat(case, is_in_doubt)
  end
end

---@return string? code
---@return string[]? sentences
local function judge(case, device)
  local ratio = gmem_ratio(case)
  if not (case.cost or ratio) or has(case, "no-fetch") then
    return nil
  elseif has(case, "too-short") and not case.cost then
    return "inconclusive", { explain_shortness(case) }
  end
  local reason = case.cost and doubt(case)
  local gmem_wins = ratio and difference.of_ratio(ratio) == "faster" and not has(case, "too-short")
  local gmem, caveat, tune = compare_with_gmem(ratio), timing_caveat(case), point_to_tune(case)
  local sentences = {}
  if reason then
    cost_caveats(append(sentences, reason), case, true)
    -- The race against gmem does not depend on the dummy.
    if gmem_wins then
      append(sentences, gmem, caveat)
    end
    local costs_time = case.cost.low > HIDDEN_COST and not has(case, "too-short")
    return "inconclusive", append(sentences, (gmem_wins or costs_time) and tune or nil)
  elseif gmem_wins or not case.cost then
    local _, in_launch = cause.in_launch(case)
    return gmem_wins and "slower-than-gmem" or "gmem-no-faster",
      append(sentences, gmem, in_launch, caveat, tune)
  elseif case.cost.high <= HIDDEN_COST then
    local code = SMALL_COST_CODES[difference.of_cost(case.cost)] or "no-difference"
    cost_caveats(append(sentences, MESSAGES[code], caveat), case, false)
    return code, sentences
  end
  local code, explanation = cause.of(case, device)
  cost_caveats(append(sentences, gmem, explanation, caveat), case, false)
  return code, append(sentences, tune)
end

---Nil where there is nothing to judge: the case was not timed, or it has no fetch.
---@param case texcost.Case
---@param device texcost.DeviceInfo?
---@return texcost.Verdict?
function verdict.of(case, device)
  if case.status ~= "ok" then
    return nil
  end
  local code, sentences = judge(shapes.tidy(case, schema.CASE), device)
  return code and sentences and { code = code, message = table.concat(sentences, " ") } or nil
end

---Whether a case has a cost that its verdict leaves in doubt.
---@param case texcost.Case
---@return boolean
function verdict.doubts_cost(case)
  return case.cost ~= nil and case.verdict ~= nil and case.verdict.code == "inconclusive"
end

---Whether a site's own figure is in doubt. That says nothing of the other sites, or of the whole.
---@param case texcost.Case a tidy one
---@param site texcost.Site
---@return boolean
function verdict.doubts_site(case, site)
  local found = evidence.about(case, COST_VARIANTS, site.name)
  if verdict.fault(case, site.name) or found["machine-code failed"] then
    return true
  end
  -- The only site that runs has no dummy of its own: it is given the whole cost.
  local own, whole = site.cost, case.cost
  return own ~= nil
    and whole ~= nil
    and (own.value == whole.value and own.low == whole.low and own.high == whole.high)
    and verdict.doubts_cost(case)
end

return verdict
