-- Joins the profiles of a job's ranks into one budget.

local excerpt = require "texcost.result.excerpt"
local failure = require "texcost.failure"
local schema = require "texcost.result.schema"
local sums = require "texcost.result.sums"

local ranks = {}

local add, zero = sums.add, sums.zero

---What has no cost may cost anything.
local UNKNOWN = { value = 0, low = 0, high = 1 }

---The shortest end of its folder's path that tells each result from the others.
---@param paths string[]
---@return string[]
local function labels_of(paths)
  for depth = 1, 8 do
    local labels, is_taken, are_distinct = {}, {}, true
    for place, path in ipairs(paths) do
      local name = (path:gsub("/result%.json$", ""))
      labels[place] = ("/" .. name):match(("/[^/]*"):rep(depth) .. "$") or ("/" .. name)
      labels[place] = labels[place]:sub(2)
      are_distinct, is_taken[labels[place]] = are_distinct and not is_taken[labels[place]], true
    end
    if are_distinct then
      return labels
    end
  end
  return failure.input("a profile is given twice, and would count twice")
end

---@class texcost.Joining
---@field joined texcost.Result
---@field kernels table<string, texcost.BudgetKernel> by name; `cost` is a time until the end
---@field lines table<string, texcost.BudgetLine>
---@field sources table<string, texcost.Source>

---@param state texcost.Joining
---@param result texcost.Result
---@param label string
---@return table<string, string> paths what each of its sources is now called
local function add_sources(state, result, label)
  local paths = {}
  for _, source in ipairs(result.sources) do
    local held = state.sources[source.path]
    local path = held and held.hash ~= source.hash and label .. "/" .. source.path or source.path
    paths[source.path], source.path, held = path, path, state.sources[path]
    if not held then
      state.sources[path] = source
      table.insert(state.joined.sources, source)
    elseif source.text then
      held.text = excerpt.add(held.text, source.text)
    end
  end
  return paths
end

---@param state texcost.Joining
---@param row texcost.BudgetKernel
---@param indices table<integer, integer> the new index of each case
local function add_kernel(state, row, indices)
  local sum = state.kernels[row.name]
  if not sum then
    sum = { name = row.name, launches = 0, time_us = 0, unmeasured_us = 0, cases = {} }
    sum.cost, sum.fetches, state.kernels[row.name] = zero(), false, sum
    table.insert(state.joined.program.kernels, sum)
  end
  sum.launches, sum.time_us = sum.launches + (row.launches or 0), sum.time_us + row.time_us
  sum.unmeasured_us = sum.unmeasured_us + (row.unmeasured_us or 0)
  sum.fetches, sum.unsure = sum.fetches or row.fetches ~= false, sum.unsure or row.unsure
  sum.reason = row.fetches ~= false and (row.reason or row.unmeasured_reason)
    or sum.reason
    or row.reason
  sum.left_out = sum.left_out or row.left_out
  sum.saved_us = row.saved_us and (sum.saved_us or 0) + row.saved_us or sum.saved_us
  add(assert(sum.cost), row.cost or row.fetches == false and zero() or UNKNOWN, row.time_us)
  for _, index in ipairs(row.cases) do
    sum.cases[#sum.cases + 1] = indices[index]
  end
end

---@param state texcost.Joining
---@param result texcost.Result a copy, which is used up
---@param label string
---@param suffix string for the names of its kernels
local function add_rank(state, result, label, suffix)
  local joined, program = state.joined, assert(result.program)
  local paths, indices = add_sources(state, result, label), {}
  for _, case in ipairs(result.cases) do
    table.insert(joined.cases, case)
    indices[case.index], case.index = #joined.cases, #joined.cases
    case.params.rank, case.capture, case.kernel = label, nil, case.kernel .. suffix
    for _, site in ipairs(case.sites) do
      site.file = paths[site.file] or site.file
    end
  end
  for _, row in ipairs(program.kernels) do
    row.name = row.name .. suffix
    add_kernel(state, row, indices)
  end
  for _, line in ipairs(program.lines) do
    line.kernel, line.file = line.kernel .. suffix, paths[line.file] or line.file
    local key = line.kernel .. "\n" .. line.site
    local sum = state.lines[key]
    if sum then
      sum.saved_us, sum.unsure =
        (sum.saved_us or 0) + (line.saved_us or 0), sum.unsure or line.unsure
    else
      state.lines[key] = line
      table.insert(joined.program.lines, line)
    end
  end
end

---@param sum texcost.Budget
---@param results texcost.Result[]
---@param labels string[]
local function add_totals(sum, results, labels)
  local cost, ratio, prepare_us, said, has_cost, are_tuned = zero(), zero(), 0, {}, false, true
  for place, result in ipairs(results) do
    local program = assert(result.program)
    local share, tuned = program.gpu_us / sum.gpu_us, program.tuned
    sum.parts[place] = { name = labels[place], gpu_us = program.gpu_us, cost = program.cost }
    sum.parts[place].launches, sum.parts[place].wall_us = program.launches, program.wall_us
    sum.launches = sum.launches + (program.launches or 0)
    sum.unmeasured = sum.unmeasured + (program.unmeasured or 0) * share
    sum.partial, sum.runs = sum.partial or program.partial, math.max(sum.runs, program.runs or 1)
    sum.wall_us = program.wall_us and math.max(sum.wall_us or 0, program.wall_us) or sum.wall_us
    add(cost, program.cost or { value = 0, low = 0, high = program.unmeasured or 1 }, share)
    has_cost, are_tuned =
      has_cost or program.cost ~= nil, are_tuned and (tuned or {}).includes_prepare == true
    if tuned and are_tuned then
      add(ratio, assert(tuned.ratio), share)
      prepare_us = prepare_us + (tuned.prepare_us or 0)
    end
    for _, note in ipairs(program.notes) do
      sum.notes[#sum.notes + 1], said[note] =
        not said[note] and labels[place] .. ": " .. note or nil, true
    end
  end
  sum.cost = has_cost and cost or nil
  if are_tuned then
    local saved_us = (1 - ratio.value) * sum.gpu_us
    sum.tuned =
      { ratio = ratio, saved_us = saved_us, prepare_us = prepare_us, includes_prepare = true }
    sum.tuned.notes = { "The gain is that of each rank with the best.cuh in its own folder." }
  end
end

---@param results texcost.Result[] two or more, as loaded
---@param paths string[] where each came from
---@return texcost.Result
function ranks.join(results, paths)
  local labels, joined, has_several_models = labels_of(paths), schema.complete(results[1]), false
  local sum = { gpu_us = 0, launches = 0, unmeasured = 0, runs = 1, partial = false }
  sum.kernels, sum.lines, sum.notes, sum.parts = {}, {}, {}, {}
  for place, result in ipairs(results) do
    if not result.program then
      failure.input("%s is not a profile, so it cannot be joined with one", paths[place])
    end
    if result.program.part ~= (results[1].program or {}).part then
      failure.input("%s and %s count different parts of their programs", paths[1], paths[place])
    elseif result.name ~= joined.name then
      sum.notes[1] = ("These are profiles of different programs, such as %s and %s."):format(
        joined.name,
        result.name
      )
    end
    joined.device, sum.gpu_us = joined.device or result.device, sum.gpu_us + result.program.gpu_us
    has_several_models = has_several_models
      or result.device ~= nil and result.device.name ~= joined.device.name
  end
  sum.part, joined.program, joined.cases, joined.sources = results[1].program.part, sum, {}, {}
  local state = { joined = joined, kernels = {}, lines = {}, sources = {} }
  for place, result in ipairs(results) do
    local suffix = has_several_models and result.device and " on " .. result.device.name or ""
    add_rank(state, schema.complete(result), labels[place], suffix)
    labels[place] = labels[place] .. suffix
  end
  for _, row in ipairs(sum.kernels) do
    row.cost = row.saved_us and add(zero(), row.cost, 1 / row.time_us)
    if row.cost then
      row.unmeasured_reason, row.reason = row.reason, nil
      row.unsure = row.unsure or row.unmeasured_us > row.time_us / 2 or nil
    end
  end
  add_totals(sum, results, labels)
  sums.rank(sum)
  joined.total_cases = #joined.cases
  return joined
end

return ranks
