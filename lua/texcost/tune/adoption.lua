-- A change that was found for one launch of a program, as it would run in another.

local atomics = require "texcost.tune.atomics"
local change = require "texcost.tune.change"
local descriptor = require "texcost.tune.descriptor"
local maps = require "texcost.tune.maps"
local merges = require "texcost.tune.merges"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

local adoption = {}

---The sites of this launch that an edit rewrites.
---@param launch texcost.TunedCase
---@param stored texcost.StoredEdit
---@return texcost.SiteNeeds[]
---@return boolean? is_partial one of them has other lines too
local function sites_under(launch, stored)
  local is_edited, sites, is_partial = {}, {}, false
  for _, place in ipairs(record.places(stored)) do
    is_edited[place] = true
  end
  for _, site in ipairs(launch.needs.sites) do
    local places, count = record.places(change.places_of(launch, { site })), 0
    for _, place in ipairs(site.executed[1] and places or {}) do
      count = count + (is_edited[place] and 1 or 0)
    end
    sites[#sites + 1], is_partial =
      count > 0 and site or nil, is_partial or count > 0 and count < #places
  end
  return sites, is_partial
end

---@param launch texcost.TunedCase
---@param stored texcost.StoredEdit
---@return texcost.Edit? nil if it rewrites nothing here
---@return string? obstacle
local function adopt_edit(launch, stored)
  local sites, is_partial = sites_under(launch, stored)
  if not sites[1] then
    return nil
  end
  local target = targets.of(launch, sites)
  local obstacle = is_partial and "its lines cannot be told from others"
    or targets.obstacle(launch, sites)
  if descriptor.function_name(target.texture) ~= descriptor.function_name(stored.texture) then
    obstacle = "it reads another kind of texture"
  end
  for _, condition in ipairs(obstacle and {} or record.conditions(stored)) do
    if condition.by == "proof" and not target.axes[condition.axis].is_proven then
      obstacle = "its proof does not hold in this code"
    end
  end
  if stored.texel and target.gives_bits then
    obstacle = "the kernel takes its texels for integers"
  end
  local is_merged = stored.merged_axis or stored.partner
  local merge = is_merged and not obstacle and merges.find(launch, target) or nil
  if is_merged and not (merge and merge.axis == stored.merged_axis) then
    obstacle = obstacle or "its fetches do not pair up in this code"
  end
  local parameters, partner = change.parameters_of(launch, target, merge)
  local kernels, has_barrier = change.kernels_with(launch, parameters)
  if stored.loads and stored.loads.among == "warps" and stored.asks_once and has_barrier then
    obstacle = "the kernel has a barrier, so its warps must share their code"
  end
  local here = change.copy_with(stored, { parameters = parameters, partner = partner })
  return { stored = here, target = target, kernels = kernels }, obstacle
end

---@param launch texcost.TunedCase
---@param map texcost.StoredMap
---@param items texcost.Item[] gets one for each kernel that is compiled from the map's
---@return string? obstacle
local function adopt_map(launch, map, items)
  local obstacle
  for _, each in ipairs(launch.needs.kernels) do
    local line = each.file and launch.files:line { file = each.file, line = each.line }
    if line and line.file == map.file and line.line == map.line and line.hash == map.hash then
      local kernel = maps.kernel(launch, each)
      local is_safe = kernel and not (kernel.stays_in_block and maps.crosses_blocks(map))
      items[#items + 1] = is_safe and { stored = map, kernel = kernel } or nil
      obstacle = not is_safe and "the kernel relies on its lanes here" or obstacle
    end
  end
  return obstacle
end

---@param launch texcost.TunedCase
---@param stored texcost.StoredChange
---@return texcost.Candidate with an outcome, if it cannot be raced
function adoption.adopt(launch, stored)
  local items, failure = {}, nil
  for _, each in ipairs(stored.edits) do
    local edit, obstacle = adopt_edit(launch, each)
    items[#items + 1], failure = edit, failure or obstacle
  end
  for _, map in ipairs(stored.maps or {}) do
    failure = adopt_map(launch, map, items) or failure
  end
  for _, atomic in ipairs(stored.atomics and atomics.find(launch) or {}) do
    for _, each in ipairs(stored.atomics) do
      local is_same = record.key { each } == record.key { atomic.stored }
      items[#items + 1] = is_same and { stored = each, symbol = atomic.symbol } or nil
    end
  end
  local candidate = change.new(items)
  candidate.is_elsewhere = not items[1] and not failure
  failure = change.conflict(items) or failure or not items[1] and "it edits none of these lines"
  candidate.outcome = failure and { failure = failure } or nil
  return candidate
end

return adoption
