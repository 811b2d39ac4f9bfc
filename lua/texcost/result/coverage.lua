-- Whether one result can take the place of another without losing a measurement.

local json = require "texcost.result.json"

local coverage = {}

---@param result texcost.Result
---@return boolean
function coverage.has_measurements(result)
  for _, case in ipairs(result.cases) do
    if case.status == "ok" then
      return true
    end
  end
  return false
end

---The command that was typed. A result of `tune` is one of `run`, with changes.
---@param result texcost.Result
---@return string
function coverage.command(result)
  local is_tuned = result.command == "run" and type(result.flags) == "table" and result.flags.tune
  return is_tuned and "tune" or result.command
end

---@param result texcost.Result
---@return table<string, boolean> keys one for each timed variant of a case, and for its changes
local function timed_variants(result)
  local keys, card = {}, result.device and result.device.name
  local experiment = json.encode { result.origin or "", result.name, card or "" }
  for _, case in ipairs(result.cases) do
    local point = experiment .. json.encode { case.kernel or "", case.cache or "", case.params }
    for name, variant in pairs(case.status == "ok" and case.variants or {}) do
      keys[point .. name] = variant.time_us and true
    end
    keys[point .. " changes"] = case.changes and case.changes[1] and true
  end
  return keys
end

---Whether `new` has timed all that `old` has: the same variants of the same kernels, at the same
---points of one experiment, with the same model of card and cache mode. The sources may differ.
---@param new texcost.Result
---@param old texcost.Result
---@return boolean
function coverage.covers(new, old)
  local timed = timed_variants(new)
  for key in pairs(timed_variants(old)) do
    if not timed[key] then
      return false
    end
  end
  return true
end

---I and N, if the result is that of `run --shard I/N` and has not been merged with others.
---@param result texcost.Result
---@return integer[]?
function coverage.shard(result)
  local shard = type(result.flags) == "table" and result.flags.shard
  if type(shard) ~= "table" or result.shards then
    return nil
  end
  local index, count = math.tointeger(shard[1] or false), math.tointeger(shard[2] or false)
  return index and count and { index, count } or nil
end

return coverage
