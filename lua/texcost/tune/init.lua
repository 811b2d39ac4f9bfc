-- Tunes one case: tries changes through the harness, and lists them as the result has them.

local change = require "texcost.tune.change"
local findings = require "texcost.result.findings"
local header = require "texcost.tune.code.header"
local judge = require "texcost.tune.judge"
local maps = require "texcost.tune.maps"
local record = require "texcost.tune.record"
local search = require "texcost.tune.search"
local source = require "texcost.tune.source"
local targets = require "texcost.tune.targets"
local trials = require "texcost.tune.trials"

local tune = {}

---@class texcost.TuneRequest
---@field plan texcost.Plan
---@field kernel string
---@field compiler string
---@field tolerance number?
---@field records texcost.StoredChange[]? to race, in place of a search
---@field cost texcost.Estimate? if an earlier job measured it
---@field share number? the kernel's, of the time in a profiled program's kernels
---@field deadline number? a time of core.now(), after which no new change is started
---@field races_all boolean? and screens none, to see what screening misses
---@field folder string for the headers, from the result's: empty, or ending in a slash

---@param figure number from screening
---@return number to two digits, which is all that it is good for
local function rounded(figure)
  return tonumber(("%.1e"):format(figure)) or figure
end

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
  local is_narrower = false
  for _, edit in ipairs(candidate.edits) do
    is_narrower = is_narrower or edit.stored.texel ~= nil
  end
  local objection = judge.objection(candidate, standards)
  return {
    name = record.name(candidate.record),
    sites = sites,
    description = change.items(candidate)[1] and record.describe(candidate.record),
    ratio = outcome.ratio,
    time_us = outcome.time_us,
    screened = outcome.rough_ratio and {
      rough_ratio = rounded(outcome.rough_ratio),
      share_of_blocks = rounded(outcome.share_of_blocks or 1),
      share_of_fetches = rounded(outcome.share_of_fetches or 1),
    },
    untried = not outcome.rough_ratio and outcome.is_late or nil,
    error = not judge.is_partial(outcome) and judge.error(outcome, standards) or nil,
    matches = outcome.matches,
    precise = judge.is_precise(candidate, standards),
    narrower = is_narrower or nil,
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

---@param candidates texcost.Candidate[]
---@return texcost.Finding? nil unless the deadline kept some from being screened or raced
local function find_late(candidates)
  local count = 0
  for _, candidate in ipairs(candidates) do
    count = count + (candidate.outcome.is_late and 1 or 0)
  end
  return count > 0 and findings.new("not-tuned", { cause = "late", count = count }) or nil
end

---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@param try texcost.Try
---@return texcost.Change[] changes the fastest first; or one for each of the request's records
---@return texcost.Finding[]
function tune.case(request, needs, try)
  local standards = {
    tolerance = request.tolerance,
    noise = needs.noise,
    cost = needs.cost or request.cost,
    share = request.share,
  }
  local tested = trials.new {
    try = try,
    standards = standards,
    kernel_us = needs.kernel_us or 0,
    deadline = request.deadline,
    races_all = request.races_all,
  }
  local launch = source.with_case(request, needs)
  local changes, others = {}, 0
  if request.records then
    local given = search.given(launch, request.records, tested)
    for place, candidate in ipairs(given) do
      changes[place] = describe(candidate, needs, standards)
      changes[place].record = not candidate.is_elsewhere and candidate.record or nil
    end
    return changes, { find_late(given) }
  end
  local wholes, left_out = targets.find(launch)
  search.run(launch, wholes, tested)
  local winner = judge.winner(tested.all, standards)
  for place, candidate in ipairs(tested.all) do
    local listed = describe(candidate, needs, standards)
    listed.best = candidate == winner or nil
    if listed.recommended then
      others = others + (listed.best and 0 or 1)
      listed.code = request.folder .. (listed.best and "best" or "other" .. others) .. ".cuh"
      listed.record, listed.header = candidate.record, header.write(candidate.record)
    end
    changes[place] = listed
  end
  local found = find_untried(wholes, tested.all, left_out)
  found[#found + 1] = find_late(tested.all)
  for _, kernel in ipairs(needs.kernels) do
    local cause = select(2, maps.kernel(launch, kernel))
    found[#found + 1] = cause
      and findings.new("not-mapped", { cause = cause, kernel = kernel.name })
  end
  return changes, found
end

return tune
