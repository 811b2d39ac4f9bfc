-- Tunes one case: tries changes through the harness, and lists them as the result has them.

local change = require "texcost.tune.change"
local findings = require "texcost.result.findings"
local header = require "texcost.tune.code.header"
local judge = require "texcost.tune.judge"
local record = require "texcost.tune.record"
local search = require "texcost.tune.search"
local source = require "texcost.tune.source"
local targets = require "texcost.tune.targets"

local tune = {}

---@class texcost.TuneRequest
---@field plan texcost.Plan
---@field kernel string
---@field compiler string
---@field tolerance number?
---@field records texcost.StoredChange[]? to race, in place of a search
---@field folder string for the headers, from the result's: empty, or ending in a slash

---@param candidate texcost.Candidate
---@param needs texcost.Needs
---@param standards texcost.Standards
---@return texcost.Change
local function describe(candidate, needs, standards)
  local outcome, sites = candidate.outcome, {}
  ---@cast outcome -nil
  for place, index in ipairs(change.site_indices(candidate.edits)) do
    sites[place] = needs.sites[index].name
  end
  local objection = judge.objection(candidate, standards)
  return {
    name = record.name(candidate.record),
    sites = sites,
    description = sites[1] and record.describe(candidate.record),
    ratio = outcome.ratio,
    time_us = outcome.time_us,
    error = judge.error(outcome, standards),
    matches = outcome.matches,
    precise = judge.is_precise(candidate, standards),
    extra_bytes = outcome.bytes,
    prepare_us = outcome.prepare_us,
    registers = outcome.registers,
    assumes = record.assumptions(candidate.record),
    recommended = not objection,
    reason = objection,
  }
end

---@param wholes texcost.Target[]
---@param tried texcost.Candidate[]
---@param left_out { site: string, reason: string }[]
---@return texcost.Finding[] one for each site at which nothing was tried
local function find_untried(wholes, tried, left_out)
  local is_tried, found = {}, {}
  for place, each in ipairs(left_out) do
    found[place] =
      findings.new("not-tuned", { cause = "obstacle", reason = each.reason }, each.site)
  end
  for _, candidate in ipairs(tried) do
    for _, index in ipairs(change.site_indices(candidate.edits)) do
      is_tried[index] = true
    end
  end
  for _, whole in ipairs(wholes) do
    for _, site in ipairs(whole.sites) do
      local finding = findings.new("not-tuned", { cause = "unsuited" }, site.name)
      found[#found + 1] = not is_tried[site.index] and finding or nil
    end
  end
  return found
end

---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@param try fun(requests: texcost.ChangeRequest[]): texcost.ChangeOutcome[]
---@return texcost.Change[] changes the fastest first; or one for each of the request's records
---@return texcost.Finding[]
function tune.case(request, needs, try)
  local standards = { tolerance = request.tolerance, noise = needs.noise, cost = needs.cost }
  local launch = setmetatable({ needs = needs, files = source.new() }, { __index = request })
  ---@cast launch texcost.TunedCase
  local changes, others = {}, 0
  if request.records then
    for place, candidate in ipairs(search.given(launch, request.records, try)) do
      changes[place] = describe(candidate, needs, standards)
      changes[place].record = candidate.record
    end
    return changes, {}
  end
  local wholes, left_out = targets.find(launch)
  local tried = search.run(launch, wholes, standards, try)
  local winner = judge.winner(tried, standards)
  for place, candidate in ipairs(tried) do
    local listed = describe(candidate, needs, standards)
    listed.best = candidate == winner or nil
    if listed.recommended then
      others = others + (listed.best and 0 or 1)
      listed.code = request.folder .. (listed.best and "best" or "other" .. others) .. ".cuh"
      listed.record, listed.header = candidate.record, header.write(candidate.record)
    end
    changes[place] = listed
  end
  return changes, find_untried(wholes, tried, left_out)
end

return tune
