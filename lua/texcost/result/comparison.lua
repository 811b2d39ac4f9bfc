-- Sets the cases of two results side by side, and says which have become slower.

local difference = require "texcost.result.difference"
local json = require "texcost.result.json"
local merge = require "texcost.result.merge"
local verdict = require "texcost.result.verdict"

local comparison = {}

---What one result says of a case or a site.
---@class texcost.Side
---@field index integer? the case's
---@field time_us texcost.Estimate?
---@field cost texcost.Estimate?
---@field unsure boolean? its cost is in doubt
---@field error string? why the case failed

---@class texcost.SitePair
---@field name string
---@field old texcost.Side?
---@field new texcost.Side?

---`same` if no change passes the threshold across its interval.
---@alias texcost.PairOutcome "slower"|"faster"|"same"|"failed"|"added"|"removed"|"untimed"

---@class texcost.CasePair
---@field kernel string?
---@field params table<string, texcost.Param>?
---@field outcome texcost.PairOutcome
---@field old texcost.Side?
---@field new texcost.Side?
---@field ratio texcost.Estimate? the new time over the old
---@field sites texcost.SitePair[]?

---@class texcost.ResultComparison
---@field format integer
---@field command "compare"
---@field threshold number a share
---@field differences string[] sentences on what else, besides the code, differs
---@field pairs texcost.CasePair[]
---@field total texcost.CasePair? of two profiles: the time in all kernels, with no kernel or sites

---Pairs items with equal keys, in the new list's order; those that only the old has come last.
---@generic T
---@param old T[]
---@param new T[]
---@param key_of fun(item: T): string
---@return { old: T?, new: T? }[]
local function pair_up(old, new, key_of)
  local waiting, found, taken = {}, {}, {}
  for place = #old, 1, -1 do
    local key = key_of(old[place])
    waiting[key] = waiting[key] or {}
    table.insert(waiting[key], old[place])
  end
  for place, item in ipairs(new) do
    found[place] = { old = table.remove(waiting[key_of(item)] or {}), new = item }
    taken[found[place].old or false] = true
  end
  for _, item in ipairs(old) do
    found[#found + 1] = not taken[item] and { old = item } or nil
  end
  return found
end

---@param case texcost.Case
---@return string
local function point_of(case)
  return json.encode(case.params)
end

---@param case texcost.Case?
---@return string?
local function kernel_of(case)
  return case and case.kernel ~= "" and case.kernel or nil
end

---A case that failed early has no kernel, and is paired by its point alone.
---@param old texcost.Case[]
---@param new texcost.Case[]
---@return { old: texcost.Case?, new: texcost.Case? }[]
local function pair_cases(old, new)
  local kernels = {}
  for _, cases in ipairs { new, old } do
    for _, case in ipairs(cases) do
      kernels[point_of(case)] = kernel_of(case) or kernels[point_of(case)]
    end
  end
  return pair_up(old, new, function(case)
    return point_of(case) .. (kernel_of(case) or kernels[point_of(case)] or "")
  end)
end

---@param case texcost.Case?
---@return texcost.Side?
local function case_side(case)
  local kernel = case and case.status == "ok" and case.variants.texture or {}
  return case
    and {
      index = case.index,
      time_us = case.warm_time_us or kernel.time_us,
      cost = case.cost,
      unsure = case.cost and verdict.doubts_cost(case) or nil,
      error = case.status == "failed" and (case.error or "it failed") or nil,
    }
end

---@param old texcost.Case
---@param new texcost.Case
---@return texcost.SitePair[]
local function pair_sites(old, new)
  local function side(case, site)
    return site
      and { cost = site.cost, unsure = site.cost and verdict.doubts_site(case, site) or nil }
  end
  local function name_of(site)
    return site.name
  end
  local sites = {}
  for place, pair in ipairs(pair_up(old.sites, new.sites, name_of)) do
    local name = (pair.new or pair.old).name
    sites[place] = { name = name, old = side(old, pair.old), new = side(new, pair.new) }
  end
  return sites
end

---Gives a pair its ratio and its outcome.
---@param pair table with the two sides
---@param threshold number
---@return texcost.CasePair
local function judge(pair, threshold)
  local old, new = pair.old and pair.old.time_us, pair.new and pair.new.time_us
  pair.ratio = old and new and old.low > 0 and difference.ratio(new, old) or nil
  if pair.new and pair.new.error then
    pair.outcome = "failed"
  elseif not (pair.old and pair.new) then
    pair.outcome = pair.new and "added" or "removed"
  elseif not pair.ratio then
    pair.outcome = "untimed"
  elseif pair.ratio.low > 1 + threshold then
    pair.outcome = "slower"
  else
    pair.outcome = pair.ratio.high < 1 / (1 + threshold) and "faster" or "same"
  end
  return pair
end

---@param old texcost.Budget
---@param new texcost.Budget
---@param threshold number
---@return texcost.CasePair
local function compare_totals(old, new, threshold)
  local function side(program)
    local us = program.gpu_us
    return { time_us = { value = us, low = us, high = us }, cost = program.cost }
  end
  local total = judge({ old = side(old), new = side(new) }, threshold)
  -- The total of a part of the launches can show that a program is slower, but not that it is not.
  if new.partial and total.outcome ~= "slower" then
    total.outcome, total.ratio, total.new.time_us = "untimed", nil, nil
  end
  return total
end

---@param result texcost.Result
---@return table<string, string?>
local function settings_of(result)
  local cache
  for _, case in ipairs(result.cases) do
    cache = cache or case.warm_time_us and "warm" or case.cache
  end
  local model = merge.describe_card(result.device)
  return { GPU = model, toolkit = result.versions.cuda, ["cache mode"] = cache }
end

---@param old texcost.Result
---@param new texcost.Result
---@return string[]
local function differences(old, new)
  local before, after, sentences = settings_of(old), settings_of(new), {}
  for _, name in ipairs(json.sorted_keys(before)) do
    if after[name] and before[name] ~= after[name] then
      local form = "The %s differs too: %s, then %s."
      sentences[#sentences + 1] = form:format(name, before[name], after[name])
    end
  end
  sentences[#sentences + 1] = old.program
      and old.program.partial
      and "Some launches of the old profile have no time, so its total is too low."
    or nil
  return sentences
end

---@param old texcost.Result
---@param new texcost.Result
---@param threshold number a share of the old time
---@return texcost.ResultComparison
function comparison.of(old, new, threshold)
  local found = {}
  for place, cases in ipairs(pair_cases(old.cases, new.cases)) do
    local latest = assert(cases.new or cases.old)
    local pair = judge({ old = case_side(cases.old), new = case_side(cases.new) }, threshold)
    pair.kernel, pair.params = kernel_of(cases.new) or kernel_of(cases.old), latest.params
    pair.sites = pair.ratio and pair_sites(cases.old --[[@as texcost.Case]], latest) or {}
    found[place] = pair
  end
  return {
    format = 1,
    command = "compare",
    threshold = threshold,
    differences = differences(old, new),
    pairs = found,
    total = old.program and new.program and compare_totals(old.program, new.program, threshold),
  }
end

---@param compared texcost.ResultComparison
---@return table<texcost.PairOutcome|"timed"|"missing", integer> counts of the cases. One is
---missing if the old result has it, and the new has neither a time nor a failure for it
function comparison.counts(compared)
  local counts = { slower = 0, faster = 0, same = 0, failed = 0, added = 0, removed = 0 }
  counts.untimed, counts.timed, counts.missing = 0, 0, 0
  for _, pair in ipairs(compared.pairs) do
    counts[pair.outcome] = counts[pair.outcome] + 1
    counts.timed = counts.timed + (pair.ratio and 1 or 0)
    local is_present = pair.new and (pair.new.time_us or pair.new.error)
    -- A profile measures further launches of one size only as it finds the need.
    local is_further = compared.total and pair.params and pair.params.skip
    counts.missing = counts.missing + (pair.old and not is_present and not is_further and 1 or 0)
  end
  return counts
end

return comparison
