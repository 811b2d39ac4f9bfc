-- The sentences that the terminal and the HTML page share.

local cause = require "texcost.result.cause"
local difference = require "texcost.result.difference"
local evidence = require "texcost.result.evidence"
local figures = require "texcost.report.figures"
local known_costs = require "texcost.report.known_costs"
local ranking = require "texcost.report.ranking"
local survey = require "texcost.report.survey"
local verdict = require "texcost.result.verdict"

local wording = {}

local MEANING = "the time that free fetches would save."

---@param extent integer[]
---@return string `64x64`
function wording.extent(extent)
  local words, last = {}, #extent
  while last > 1 and extent[last] == 1 do
    last = last - 1
  end
  for axis = 1, last do
    words[axis] = tostring(extent[axis])
  end
  return table.concat(words, "x")
end

local function describe_launches(case)
  local launches = case.launches or {}
  if #launches == 1 then
    local launch = launches[1]
    return ("%s x %s threads"):format(wording.extent(launch.grid), wording.extent(launch.block))
  end
  return #launches > 1 and #launches .. " launches" or nil
end

---The kernel's name, or the experiment's where the cases have several.
---@param result texcost.Result
---@return string
function wording.title(result)
  local kernel = result.command == "run"
    and survey.common(result.cases, function(case)
      return case.kernel ~= "" and case.kernel or nil
    end)
  return kernel or result.name
end

---@param result texcost.Result
---@return string `NVIDIA H100, warm cache, 4096 x 256 threads`
function wording.setting(result)
  local cases, words = result.cases, {}
  words[1] = result.device and result.device.name or result.arch
  if result.program then
    local count = result.program.launches
    words[#words + 1] = count and figures.launches(count)
    words[#words + 1] = figures.time(result.program.gpu_us) .. " in kernels"
    return table.concat(words, ", ")
  end
  local cache = survey.common(cases, "cache")
  words[#words + 1] = cache and cache .. " cache"
  if result.command == "run" then
    words[#words + 1] = survey.common(cases, describe_launches)
    if #cases == 1 and next(cases[1].params) then
      words[#words + 1] = survey.describe_params(cases[1].params)
    end
  end
  return table.concat(words, ", ")
end

---@param result texcost.Result
---@return string
function wording.recorded(result)
  return ("These figures were recorded on %s%s, not measured now."):format(
    result.device and result.device.name or "another machine",
    result.created and " on " .. result.created:sub(1, 10) or ""
  )
end

local function describe_cost(case)
  local is_flat = case.cost_basis == "flat"
  local time = survey.time(case, is_flat and "flat" or "texture")
  local cost = figures.cost_with_interval(case.cost)
    .. (time and " of " .. figures.time(time.value) or "")
    .. (is_flat and " on flat data" or "")
  local free_fetches = difference.of_cost(case.cost)
  if verdict.doubts_cost(case) then
    return ("Textures read as %s, which is not conclusive."):format(cost)
  elseif free_fetches == "unmeasurable" then
    return ("No measurable difference: textures cost %s."):format(cost)
  elseif free_fetches == "tie" then
    return ("A tie with free fetches: textures cost %s."):format(cost)
  elseif free_fetches == "slower" then
    return ("Textures cost %s: it ran slower with free fetches."):format(cost)
  end
  return ("Textures cost %s: %s"):format(cost, MEANING)
end

local function headline_of_case(case)
  local time = survey.time(case)
  local took = time and ("The kernel takes %s. "):format(figures.time(time.value)) or ""
  if case.status == "failed" then
    return "The case failed, so it has no cost."
  elseif case.status == "untimed" and case.compiler == "cubin" then
    return "Not timed: the launch fits the kernel's machine code."
  elseif case.status == "untimed" then
    return ("Not timed: the kernel compiles, and has %s."):format(
      figures.plural(#case.sites, "site")
    )
  elseif not case.cost then
    return took .. "No texture cost was measured."
  end
  return (case.cost_basis == "flat" and took or "") .. describe_cost(case)
end

local function headline_of_sweep(result)
  local cases, costs, doubted, untimed, failed = result.cases, {}, 0, 0, 0
  for _, case in ipairs(cases) do
    costs[#costs + 1] = case.cost
    doubted = doubted + (verdict.doubts_cost(case) and 1 or 0)
    untimed = untimed + (case.status == "untimed" and 1 or 0)
    failed = failed + (case.status == "failed" and 1 or 0)
  end
  local failures = failed > 0 and (" %d of %d cases failed."):format(failed, #cases) or ""
  if costs[1] then
    local range = figures.range(costs, figures.cost)
    local doubts = (" %d of them %s not conclusive."):format(
      doubted,
      doubted == 1 and "is" or "are"
    )
    return ("Textures cost %s in %s: %s"):format(range, figures.plural(#costs, "case"), MEANING)
      .. (doubted > 0 and doubts or "")
      .. failures
  elseif untimed > 0 and untimed + failed == #cases then
    return ("Not timed: %s compiled."):format(figures.plural(untimed, "case")) .. failures
  end
  return (ranking.describe(result) or "No texture cost was measured.") .. failures
end

local function headline_of_stats(cases)
  local sites, fetching = 0, 0
  for _, case in ipairs(cases) do
    sites, fetching = sites + #case.sites, fetching + math.min(#case.sites, 1)
  end
  local kernels = figures.plural(#cases, "kernel")
  if cases[1] and cases[1].compiler == "cubin" then
    for _, case in ipairs(cases) do
      fetching = fetching + (evidence.finding(case, "no-fetch") and 0 or 1)
    end
    return ("Machine code, which has no sites: %d of %s may fetch."):format(fetching, kernels)
  elseif sites == 0 then
    return ("No texture fetch in %s."):format(kernels)
  end
  local share = fetching < #cases and fetching .. " of " or ""
  return ("%s in %s%s."):format(figures.plural(sites, "texture site"), share, kernels)
end

local function headline_of_selfcheck(cases)
  local accuracy = known_costs.accuracy(cases, "cost")
  if not accuracy then
    return "No kernel was measured against its known cost."
  end
  return ("Against %s, the mean error is %s points and the worst %s (%s)."):format(
    figures.plural(accuracy.count, "known answer"),
    figures.points(accuracy.mean),
    figures.points(accuracy.worst),
    survey.row_name(accuracy.worst_case)
  )
end

---The answer, in a sentence.
---@param result texcost.Result
---@return string
function wording.headline(result)
  if result.command == "stats" then
    return headline_of_stats(result.cases)
  elseif result.command == "selfcheck" then
    return headline_of_selfcheck(result.cases)
  elseif #result.cases == 1 then
    return headline_of_case(result.cases[1])
  end
  return headline_of_sweep(result)
end

local function note_on_misses(result)
  local case = result.cases[1]
  local misses = #result.cases == 1 and case.cost and cause.miss_cost(case)
  if not misses then
    return nil
  end
  local form = difference.of_cost(misses) == "faster" and "Cache misses take %s of the time."
    or "Cache misses take no time to speak of: %s."
  return form:format(figures.cost_with_interval(misses))
end

local function note_on_flat_data(result)
  local indices, largest = {}, nil
  for _, case in ipairs(result.cases) do
    if case.cost and case.cost_basis == "flat" then
      indices[#indices + 1] = case.index
      largest = case.work_difference and math.max(largest or 0, case.work_difference) or largest
    end
  end
  if #indices == 0 then
    return nil
  end
  local likeness = largest
    and (" Its block counts differ from the real run's by %s%s."):format(
      #indices > 1 and "up to " or "",
      figures.percent(largest)
    )
  local form = "Fetched values steer the work%s, so the cost is against the flat run: real fetches "
    .. "of a constant texture.%s"
  return form:format(
    #result.cases > 1 and " in " .. survey.describe_cases(indices) or "",
    likeness or ""
  )
end

local function note_on_machine_code(result)
  return survey.find(result.cases, "cost_basis", "machine-code")
    and "The dummy is the kernel's machine code with its fetches overwritten. That tends to "
      .. "read low, so the interval reaches 10 points higher."
end

local function note_on_doubts(result)
  local indices = {}
  for _, case in ipairs(#result.cases > 1 and result.cases or {}) do
    indices[#indices + 1] = verdict.doubts_cost(case) and case.index or nil
  end
  return #indices > 0
    and ("The cost is not conclusive in %s."):format(survey.describe_cases(indices))
end

local function note_on_footprint(result)
  local l2_bytes = result.device and result.device.l2_bytes
  local bytes = survey.common(result.cases, "footprint_bytes")
  if not bytes then
    local varies = #result.cases > 1 and result.cases[1].footprint_bytes
    return varies and l2_bytes and ("The L2 cache holds %s."):format(figures.bytes(l2_bytes)) or nil
  elseif not l2_bytes then
    return ("Textures and buffers take %s."):format(figures.bytes(bytes))
  end
  return ("Textures and buffers take %s, which %s the %s L2 cache."):format(
    figures.bytes(bytes),
    bytes <= l2_bytes and "fits" or "exceeds",
    figures.bytes(l2_bytes)
  )
end

local function note_on_baseline(result)
  if not result.baseline then
    return nil
  end
  local baseline = survey.describe_params(result.baseline)
  local case = result.cases[1]
  if #result.cases == 1 then
    return case.ratio and ("Against %s: %s."):format(baseline, figures.comparison(case.ratio))
  end
  return ("The baseline is %s."):format(baseline)
end

local function note_on_group(steered)
  local form = "%s: mean error %s points, worst %s; %d of %d intervals, widened by %s, hold the "
    .. "truth; their median width is %s."
  return function(result)
    local group = known_costs.group_accuracy(result.cases, steered)
    return group
      and form:format(
        figures.plural(group.count, steered and "steered kernel" or "unsteered kernel"),
        figures.points(group.mean),
        figures.points(group.worst),
        group.held,
        group.count,
        ("%g"):format(100 * group.margin),
        figures.points(group.median_width)
      )
  end
end

local function note_on_literal(result)
  local accuracy = known_costs.accuracy(result.cases, "literal")
  local form = "With a literal for each fetch, the mean error is %s points and the worst %s."
  return accuracy and form:format(figures.points(accuracy.mean), figures.points(accuracy.worst))
end

local function note_on_shards(result)
  return result.shards
    and ("Merged from %d shards, which may have run on different cards of this model."):format(
      result.shards
    )
end

local function note_on_missing_cases(result)
  local form = "Only %d of %d cases are here: merge the other shards with texcost report, or "
    .. "finish the run with --resume."
  return #result.cases < result.total_cases and form:format(#result.cases, result.total_cases)
end

local NOTES = {
  run = {
    note_on_missing_cases,
    note_on_doubts,
    note_on_misses,
    note_on_flat_data,
    note_on_machine_code,
    note_on_footprint,
    note_on_baseline,
    note_on_shards,
  },
  selfcheck = { note_on_group(false), note_on_group(true), note_on_literal },
  stats = {},
}

---What a reader must know beside the headline.
---@param result texcost.Result
---@return string[]
function wording.notes(result)
  local notes = {}
  for _, note in ipairs(NOTES[result.command] or NOTES.run) do
    notes[#notes + 1] = note(result) or nil
  end
  return notes
end

---What `ptxas -v` says of a kernel.
---@param case texcost.Case
---@return string
function wording.resources(case)
  local build, words = case.variants.texture or {}, {}
  words[1] = build.registers and figures.plural(build.registers, "register")
  for _, kind in ipairs { "spill", "stack", "shared", "constant" } do
    local bytes = build[kind .. "_bytes"]
    words[#words + 1] = bytes and ("%d B %s"):format(bytes, kind)
  end
  return table.concat(words, ", ")
end

return wording
