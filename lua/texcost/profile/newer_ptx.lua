-- A kernel whose only PTX is for a newer GPU, or from before link-time optimisation, is measured
-- twice. The program's machine code gives the time and the whole cost. The PTX gives lines and
-- changes, but only if it writes the same and takes about as long.

local core = require "texcost.core"
local difference = require "texcost.result.difference"
local evidence = require "texcost.result.evidence"
local findings = require "texcost.result.findings"
local replays = require "texcost.profile.replays"
local stand_in = require "texcost.capture.stand_in"
local survey = require "texcost.report.survey"
local verdict = require "texcost.result.verdict"

local newer_ptx = {}

---The two times must be within this factor of each other.
local AGREES = 1.10
---Two compilers' code for one kernel has differed by this much in cost, though not in time.
local COST_SPREAD = 0.16

---@param case texcost.Case
---@return table? facts of its finding, if the PTX is in use
local function facts_of(case)
  local finding = evidence.finding(case, "other-ptx")
  return finding and finding.facts.cause ~= "unused" and finding.facts or nil
end

---@param other texcost.Case measured with the PTX
---@param own_time texcost.Estimate of the machine code
---@return string? reason why the PTX cannot stand in
local function objection(other, own_time)
  local reason = replays.objection(other)
  if reason then
    return (reason:gsub("^%u", string.lower))
  elseif not evidence.is_own_launch(other) then
    return "its output cannot be checked against the program's"
  end
  local ratio = assert(survey.time(other)).value / own_time.value
  return math.max(ratio, 1 / ratio) > AGREES and ("it takes %.2f times as long"):format(ratio)
    or nil
end

---A site keeps its share of the whole cost. Its interval covers the PTX's own figure too.
---@param cost texcost.Estimate the site's, with the PTX
---@param from texcost.Estimate the whole cost with the PTX
---@param to texcost.Estimate the whole cost that stands
---@return texcost.Estimate
local function rescale(cost, from, to)
  if cost.value == from.value then
    return { value = to.value, low = to.low, high = to.high }
  end
  local scale = from.value > difference.HIDDEN_COST and math.max(to.value, 0) / from.value or 1
  return {
    value = cost.value * scale,
    low = math.min(cost.low, cost.low * scale),
    high = math.min(math.max(cost.high, cost.high * scale), 1),
  }
end

---@param own texcost.Stated[]
---@param other texcost.Stated[]
---@param gives_cost boolean whether the PTX gives the whole cost too
---@return texcost.Stated[] for each figure, what the run that gave it has to say
local function join(own, other, gives_cost)
  local joined = {}
  for _, item in ipairs(gives_cost and {} or own) do
    joined[#joined + 1] = item.code ~= "no-ptx" and item or nil
  end
  for _, item in ipairs(other) do
    joined[#joined + 1] = (gives_cost or item.site) and item or nil
  end
  return joined
end

---@param own texcost.Case measured with the machine code; it is changed in place
---@param other texcost.Case measured with the PTX
local function merge(own, other)
  local ratio = difference.ratio(assert(survey.time(other)), assert(survey.time(own)))
  local whole = assert(other.cost)
  local gives_cost = replays.objection(own) ~= nil
  if gives_cost then
    local spread = COST_SPREAD + math.abs(ratio.value - 1)
    local low = math.max(whole.low - spread, math.min(whole.low, 0))
    own.cost = { value = whole.value, low = low, high = math.min(whole.high + spread, 1) }
    own.cost_basis, own.work_difference = other.cost_basis, other.work_difference
    own.variants.dummy = other.variants.dummy
  end
  for _, site in ipairs(other.sites) do
    site.cost = site.cost and rescale(site.cost, whole, own.cost)
  end
  own.sites = other.sites
  own.findings = join(own.findings, other.findings, gives_cost)
  own.checks = join(own.checks, other.checks, gives_cost)
  local facts = { ratio = ratio.value, low = ratio.low, high = ratio.high }
  facts.cause = gives_cost and "cost" or "lines"
  table.insert(own.findings, findings.new("other-ptx", facts))
end

---Fetched values may seem to steer machine code through paths that never run, such as the slow path
---of sinf. With PTX, a probe shows what runs, and overwritten code is raced only if they do not.
---@param other texcost.Case measured with the PTX
---@return boolean
local function shows_no_steering(other)
  for _, check in ipairs(other.checks) do
    if check.name == "machine-code" and not check.site then
      return check.facts.cause == "compared"
    end
  end
  return false
end

---Measures a capture. One that has no such PTX is just run.
---@param folder string the capture's
---@param run fun(script: string, is_unsteered: boolean?): texcost.Finished
---@param result texcost.Result that the case will join
---@return texcost.Finished
function newer_ptx.measure(folder, run, result)
  local own = run("experiment.lua")
  local time = own.case.status == "ok" and survey.time(own.case)
  if
    not (time and core.file_type(folder .. "/" .. stand_in.SCRIPT))
    or evidence.finding(own.case, "replay-mismatch")
  then
    return own
  end
  local other = run(stand_in.SCRIPT)
  local reason = objection(other.case, time)
  if reason then
    local facts = { cause = "unused", reason = reason }
    table.insert(own.case.findings, findings.new("other-ptx", facts))
    return own
  end
  if not own.case.cost and shows_no_steering(other.case) then
    local again = run("experiment.lua", true)
    own = replays.objection(again.case) and own or again
  end
  merge(own.case, other.case)
  own.sources, own.case.verdict = other.sources, verdict.of(own.case, result.device)
  return own
end

---@param case texcost.Case as `measure` gave it
---@return string name of the script that `tune` takes
function newer_ptx.script(case)
  return facts_of(case) and stand_in.SCRIPT or "experiment.lua"
end

---A change was raced against the PTX. Its ratio becomes one over the machine code. The interval
---covers both, so a gain must also hold where the PTX is merely the faster code.
---@param change texcost.Change
---@param facts table with the ratio of the PTX's time to the machine code's
local function rebase(change, facts)
  local raced = assert(change.ratio)
  change.ratio = {
    value = raced.value * facts.ratio,
    low = raced.low * math.min(facts.low, 1),
    high = raced.high * math.max(facts.high, 1),
  }
  if change.recommended and change.ratio.high > difference.WORTHWHILE_RATIO then
    change.recommended, change.best = false, nil
    change.reason = "gains under 3% over the program's machine code"
  end
end

---@param case texcost.Case as `measure` gave it
---@param run fun(script: string): texcost.Case tunes the capture
---@return texcost.Case tuned with gains over the program's own machine code
function newer_ptx.tune(case, run)
  local facts, tuned = facts_of(case), run(newer_ptx.script(case))
  for _, change in ipairs(tuned.changes or {}) do
    if facts and change.ratio then
      rebase(change, facts)
    elseif facts and change.screened then
      change.screened.rough_ratio = change.screened.rough_ratio * facts.ratio
    end
  end
  return tuned
end

return newer_ptx
