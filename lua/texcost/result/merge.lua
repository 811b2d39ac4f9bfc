-- Joins the shards of one sweep.

local coverage = require "texcost.result.coverage"
local excerpt = require "texcost.result.excerpt"
local failure = require "texcost.failure"
local json = require "texcost.result.json"
local printable = require "texcost.result.printable"

local merge = {}

---Of two copies of a case, the one whose status ranks higher is kept.
local RANK = { untimed = 1, failed = 2, ok = 3 }

---@param device texcost.DeviceInfo?
---@return string? model
function merge.describe_card(device)
  if device and device.multiprocessors then
    -- A slice of a partitioned card can bear the whole card's name.
    return ("%s with %d multiprocessors"):format(device.name, device.multiprocessors)
  end
  return device and device.name
end

local function describe_sweep(result)
  local axes = {}
  for place, axis in ipairs(result.axes) do
    axes[place] = axis.name .. "=" .. json.encode(axis.values)
  end
  return ("%s (%d cases)"):format(
    #axes > 0 and table.concat(axes, " ") or "none",
    result.total_cases
  )
end

---Returns a function that raises unless every shard that states a fact states the same.
local function new_agreement()
  local known = {}
  return function(path, what, value)
    local first = known[what]
    if value == nil then
      return
    elseif not first then
      known[what] = { path = path, value = value }
    elseif first.value ~= value then
      failure.input(
        "cannot merge results that differ in %s:\n  %s: %s\n  %s: %s\n"
          .. "Report them one at a time, or run the shards again alike.",
        printable.line(what),
        first.path,
        printable.line(first.value),
        path,
        printable.line(value)
      )
    end
  end
end

---@param result texcost.Result
local function check_shard(agree, path, result)
  agree(path, "the command", coverage.command(result))
  local flags = type(result.flags) == "table" and result.flags or {}
  agree(path, "the tolerance", tostring(flags.tolerance or "none"))
  agree(path, "the experiment", result.name)
  agree(path, "the sweep", describe_sweep(result))
  agree(path, "the baseline", json.encode(result.baseline))
  agree(path, "the contents of the script", result.sources[1] and result.sources[1].hash)
  for _, source in ipairs(result.sources) do
    agree(path, "the contents of " .. source.path, source.hash)
  end
  if #result.cases > 0 then
    agree(path, "the card", merge.describe_card(result.device))
    agree(path, "the architecture", result.arch)
    agree(path, "the CUDA toolkit", result.versions.cuda)
  end
  for _, case in ipairs(result.cases) do
    agree(path, "the cache mode", case.cache)
    agree(path, ("the parameters of case %d"):format(case.index), json.encode(case.params))
  end
end

local function copy(original)
  local duplicate = {}
  for key, value in pairs(original) do
    duplicate[key] = value
  end
  return duplicate
end

-- Cases with other defines may have other headers and sites, so shards may hold different lines.
local function join_sources(results)
  local sources, by_path = {}, {}
  for _, result in ipairs(results) do
    for _, source in ipairs(result.sources) do
      local held = by_path[source.path]
      if not held then
        by_path[source.path] = copy(source)
        table.insert(sources, by_path[source.path])
      elseif source.text and source.text ~= held.text then
        held.text = excerpt.add(held.text, source.text)
      end
    end
  end
  return sources
end

---@return texcost.Case[] cases
---@return table<texcost.Case, texcost.Result> origins
local function join_cases(results)
  local by_index, origins = {}, {}
  for _, result in ipairs(results) do
    for _, case in ipairs(result.cases) do
      local held = by_index[case.index]
      if not held or RANK[case.status] > RANK[held.status] then
        by_index[case.index], origins[case] = case, result
      end
    end
  end
  local cases = {}
  for _, case in pairs(by_index) do
    cases[#cases + 1] = case
  end
  table.sort(cases, function(a, b)
    return a.index < b.index
  end)
  return cases, origins
end

---Raises an input failure, with the cause, unless the results are parts of one run of one sweep,
---or profiles.
---@param results texcost.Result[] as loaded
---@param paths string[] where each came from, for messages
---@return texcost.Result
function merge.shards(results, paths)
  if #results == 1 then
    return results[1]
  end
  for _, result in ipairs(results) do
    if result.program then
      return require("texcost.result.ranks").join(results, paths)
    end
  end
  local agree = new_agreement()
  for place, result in ipairs(results) do
    check_shard(agree, paths[place], result)
  end
  local cases, origins = join_cases(results)
  local merged = copy(origins[cases[1]] or results[1])
  local counted, shards = {}, 0
  for place, case in ipairs(cases) do
    local origin = origins[case]
    if not counted[origin] then
      counted[origin], shards = true, shards + (origin.shards or 1)
      merged.device = merged.device or origin.device
    end
    if origin.seed ~= merged.seed and not case.seed then
      cases[place] = copy(case)
      cases[place].seed = origin.seed
    end
  end
  merged.cases, merged.sources = cases, join_sources(results)
  merged.shards, merged.shard_folders = shards > 1 and shards or nil, nil
  return merged
end

---Merging may have added a seed to one of them.
---@param first texcost.Case
---@param second texcost.Case
---@return boolean
local function are_copies(first, second)
  if first == second then
    return true
  end
  first, second = copy(first), copy(second)
  first.seed, second.seed = nil, nil
  return json.encode(first) == json.encode(second)
end

---The cases of `part` that `merged` lacks, other than those that it has with a better status.
---@param part texcost.Result
---@param merged texcost.Result
---@return integer[] indices
function merge.left_out(part, merged)
  local kept, indices = {}, {}
  for _, case in ipairs(merged.cases) do
    kept[case.index] = case
  end
  for _, case in ipairs(part.cases) do
    local other = kept[case.index]
    if not other or RANK[case.status] >= RANK[other.status] and not are_copies(case, other) then
      indices[#indices + 1] = case.index
    end
  end
  return indices
end

return merge
