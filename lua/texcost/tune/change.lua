-- A change as one case tries it: its stored edits, and the sites of this launch that they rewrite.

local conditions = require "texcost.tune.conditions"
local descriptor = require "texcost.tune.descriptor"
local layouts = require "texcost.tune.layouts"
local maps = require "texcost.tune.maps"
local opening = require "texcost.tune.code.opening"
local part = require "texcost.tune.code.part"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

local change = {}

local MANY_INSTRUCTIONS = 128

---@class texcost.Recipe how to rewrite: a layout and perhaps narrower texels, or a user's variant
---@field layout texcost.Layout?
---@field narrowing texcost.Narrowing?
---@field variant { name: string, source: string }?
---@field merge texcost.Merge? with a layout that the texture unit reads
---@field loads texcost.Layout? for some warps or blocks, while the rest have such a layout
---@field among ("warps"|"blocks")?
---@field eighths integer?

---@class texcost.Edit
---@field stored texcost.StoredEdit
---@field target texcost.Target
---@field recipe texcost.Recipe? nil if it was found for another launch
---@field kernels texcost.KernelNeeds[] those whose parameters are its handles

---@class texcost.Mapping a thread map for one of the launch's kernels
---@field stored texcost.StoredMap
---@field kernel texcost.MappedKernel

---@alias texcost.Item texcost.Edit|texcost.Mapping|texcost.Atomic

---@class texcost.Candidate a change, before and after it is tried
---@field edits texcost.Edit[] with no site in common
---@field maps texcost.Mapping[]
---@field atomics texcost.Atomic[]
---@field record texcost.StoredChange
---@field key string the same only for the same change
---@field is_slow_to_build boolean
---@field outcome texcost.ChangeOutcome?
---@field plainer texcost.Candidate[]? its plainer forms, once they are wanted; the plainest last
---@field is_elsewhere boolean? it was found for another launch, and reaches nothing in this one
---@field is_plainer boolean? it is such a form of one that seems the best
---@field is_final boolean? it was raced after it was found to be the best

---@generic T: table
---@param fields T
---@param changes table
---@return T
function change.copy_with(fields, changes)
  for key, value in pairs(fields) do
    if changes[key] == nil then
      changes[key] = value
    end
  end
  return changes
end

---Texels that are all equal would hide the loss of precision. A border must be 0, to be code 0.
---@param target texcost.Target
---@param narrowing texcost.Narrowing
---@return boolean
local function can_narrow(target, narrowing)
  local texture = target.texture
  for channel in ipairs(texture.border) do
    if descriptor.border_texel(texture, channel) ~= 0 then
      return false
    end
  end
  return narrowing.bits < texture.bits
    and descriptor.gives_floats(texture)
    and not target.gives_bits
    and target.values.high > target.values.low
end

---@param launch texcost.TunedCase
---@param target texcost.Target
---@param merge texcost.Merge? whose partner is left out
---@return texcost.HandleParameter[]
---@return texcost.HandleParameter? partner
function change.parameters_of(launch, target, merge)
  local parameters, seen, partner = {}, {}, nil
  for _, site in ipairs(target.sites) do
    for _, fetch in ipairs(site.executed) do
      local parameter = fetch.parameter
      if not parameter then
        return {}
      end
      local key = ("%s %d %s"):format(parameter.kernel, parameter.number, parameter.offset)
      if not seen[key] then
        local name = site.file and launch.files:parameter_name(site.file, parameter)
        local named, other = change.copy_with(parameter, { name = name }), merge and merge.partner
        local is_partner = other and other.number == named.number and other.offset == named.offset
        parameters[#parameters + 1], seen[key] = not is_partner and named or nil, true
        partner = is_partner and named or partner
      end
    end
  end
  return parameters, partner
end

---@param launch texcost.TunedCase
---@param parameters texcost.HandleParameter[]
---@return texcost.KernelNeeds[]
---@return boolean has_barrier one of them may, in some instance; its warps must share their code
function change.kernels_with(launch, parameters)
  local is_named, kernels, has_barrier = {}, {}, false
  for _, parameter in ipairs(parameters) do
    is_named[parameter.kernel] = true
  end
  for _, kernel in ipairs(launch.needs.kernels) do
    if is_named[kernel.name] then
      local written = launch.files:use_of_threads(kernel, launch.needs.files)
      kernels[#kernels + 1] = kernel
      has_barrier = has_barrier or kernel.has_barrier or written.may_have_barrier or false
    end
  end
  return kernels, has_barrier
end

---@param launch texcost.TunedCase
---@param sites texcost.SiteNeeds[]
---@return { kernel: string, sites: string[], lines: texcost.SourceLine[], copies: integer }
function change.places_of(launch, sites)
  local places, seen = { kernel = launch.kernel, sites = {}, lines = {}, copies = 1 }, {}
  for index, site in ipairs(sites) do
    places.sites[index] = site.name
    places.copies = math.max(places.copies, #site.executed // math.max(#site.lines, 1))
    for _, line in ipairs(site.lines) do
      local key = line.file .. ":" .. line.line
      places.lines[#places.lines + 1] = not seen[key] and launch.files:line(line) or nil
      seen[key] = true
    end
  end
  return places
end

---@param launch texcost.TunedCase
---@param target texcost.Target
---@return texcost.StoredEdit without its recipe
local function describe_target(launch, target)
  local textures, first, twin = launch.plan.textures, target.textures[1], 0
  for index = 1, first do
    twin = twin
      + (targets.shape_of(textures[index]) == targets.shape_of(textures[first]) and 1 or 0)
  end
  local site = target.sites[1]
  local title = site.name:find("^[%a_][%w_]*$") and site.name or tostring(site.line or site.index)
  return change.copy_with(change.places_of(launch, target.sites), {
    shares_lines = target.shares_lines or nil,
    texture = target.texture,
    size = target.size,
    twin = twin,
    title = #target.sites < #launch.needs.sites and title or "",
    conditions = {},
    asks_once = false,
  })
end

---The fastest form of a recipe: it leaves out the guards that are proven, and asks once if it can.
---Nil where the recipe does not apply.
---@param launch texcost.TunedCase
---@param recipe texcost.Recipe
---@param target texcost.Target
---@return texcost.Edit?
function change.edit(launch, recipe, target)
  local layout, narrowing, variant = recipe.layout, recipe.narrowing, recipe.variant
  if layout and (not layout.applies(target) or narrowing and not can_narrow(target, narrowing)) then
    return nil
  end
  local stored, loads = describe_target(launch, target), recipe.loads
  stored.parameters, stored.partner = change.parameters_of(launch, target, recipe.merge)
  stored.variant = variant and { name = variant.name, file = variant.source:match("[^/]*$") }
  stored.merged_axis = recipe.merge and recipe.merge.axis
  stored.scope = recipe.merge and recipe.merge.scope
  stored.loads = loads
    and {
      layout = loads.name,
      conditions = conditions.of(target, loads),
      among = recipe.among,
      eighths = recipe.eighths,
    }
  local kernels, has_barrier = change.kernels_with(launch, stored.parameters)
  if layout then
    stored.layout, stored.texel = layout.name, narrowing and narrowing.name
    local is_as_before = loads and layout == layouts.UNCHANGED
    stored.conditions = is_as_before and {} or conditions.of(target, layout, narrowing)
    -- Where each fetch has a test anyway, one more costs nothing. But one for its path would keep a
    -- warp from having several loads under way.
    stored.asks_once = stored.parameters[1] ~= nil and not (recipe.among == "warps" and has_barrier)
    for _, condition in ipairs(loads and {} or stored.conditions) do
      stored.asks_once = stored.asks_once and condition.by ~= "fetch"
    end
  end
  return conditions.hold(record.conditions(stored), target)
      and { stored = stored, target = target, recipe = recipe, kernels = kernels }
    or nil
end

---@param edits texcost.Edit[]
---@return integer[] sorted
function change.site_indices(edits)
  local indices = {}
  for _, edit in ipairs(edits) do
    for _, site in ipairs(edit.target.sites) do
      indices[#indices + 1] = site.index
    end
  end
  table.sort(indices)
  return indices
end

---Whether they rewrite so many instructions, as of unrolled loops, that ptxas takes seconds.
---@param edits texcost.Edit[]
---@return boolean
local function is_slow_to_build(edits)
  local count = 0
  for _, edit in ipairs(edits) do
    for _, site in ipairs(edit.target.sites) do
      count = count + #site.executed
    end
  end
  return count >= MANY_INSTRUCTIONS
end

---@generic T
---@param ... T[]
---@return T[]
function change.joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param candidate texcost.Candidate
---@return texcost.Item[]
function change.items(candidate)
  return change.joined(candidate.edits --[[@as texcost.Item[] ]], candidate.maps, candidate.atomics)
end

---@param edit texcost.Edit
---@return string
local function key_of(edit)
  local sites = table.concat(change.site_indices { edit }, ",")
  local key = record.edit_name(edit.stored) .. " at " .. sites
  for _, condition in ipairs(record.conditions(edit.stored)) do
    key = key .. (condition.by == "proof" and " proven" or "")
  end
  return key .. (edit.stored.asks_once and " once" or "")
end

---@param items texcost.Item[]
---@return texcost.Candidate
function change.new(items)
  local edits, mappings, added, keys, pieces = {}, {}, {}, {}, {}
  for _, item in ipairs(items) do
    table.insert(item.target and edits or item.symbol and added or mappings, item)
  end
  table.sort(edits, function(a, b)
    return a.target.sites[1].index < b.target.sites[1].index
  end)
  for place, edit in ipairs(edits) do
    pieces[place], keys[place] = edit.stored, key_of(edit)
  end
  table.sort(mappings, function(a, b)
    return a.kernel.symbol < b.kernel.symbol
  end)
  for _, mapping in ipairs(mappings) do
    pieces[#pieces + 1] = mapping.stored
    keys[#keys + 1] = ("%s in %s"):format(maps.name(mapping.stored), mapping.kernel.symbol)
  end
  for _, atomic in ipairs(added) do
    pieces[#pieces + 1] = atomic.stored
    keys[#keys + 1] = ("atomic add at line %d of %s"):format(atomic.stored.line, atomic.symbol)
  end
  local candidate = { edits = edits, maps = mappings, atomics = added }
  candidate.is_slow_to_build = is_slow_to_build(edits)
  candidate.record, candidate.key = record.of(pieces), table.concat(keys, "; ")
  return candidate
end

---@param all texcost.Condition[]
---@return texcost.Condition[] with a test at each fetch in place of each proof
local function with_guards(all)
  local guarded = {}
  for index, condition in ipairs(all) do
    guarded[index] =
      change.copy_with(condition, { by = condition.by == "proof" and "fetch" or nil })
  end
  return guarded
end

---The same change, asking for its textures at each fetch, so that the kernel needs no more editing.
---@param candidate texcost.Candidate
---@param keeps_guards boolean even where there is a proof, since users edit their kernels
---@return texcost.Candidate
function change.plainer(candidate, keeps_guards)
  local items = change.items(candidate)
  for place, edit in ipairs(candidate.edits) do
    local stored = change.copy_with(edit.stored, { asks_once = false })
    if keeps_guards then
      stored.conditions = with_guards(stored.conditions)
      stored.loads = stored.loads
        and change.copy_with(stored.loads, { conditions = with_guards(stored.loads.conditions) })
    end
    items[place] = change.copy_with(edit, { stored = stored })
  end
  return change.new(items)
end

---Why some items cannot be one change, or nil.
---@param items texcost.Item[]
---@return string?
function change.conflict(items)
  local whole, is_taken, split = change.new(items), {}, nil
  local places = change.site_indices(whole.edits) --[[@as (integer|string)[] ]]
  for _, mapping in ipairs(whole.maps) do
    places[#places + 1] = mapping.kernel.symbol
  end
  for _, atomic in ipairs(whole.atomics) do
    places[#places + 1] = atomic.symbol .. " " .. atomic.stored.line
  end
  for _, place in ipairs(places) do
    if is_taken[place] then
      return "two edits meet at one site"
    end
    is_taken[place] = true
  end
  for _, edit in ipairs(whole.edits) do
    local own = edit.stored.loads and opening.takes_loads(edit.stored.loads)
    if own and own ~= (split or own) then
      return "two edits would split the warps in different ways"
    end
    split = own or split
  end
  return nil
end

---@param candidate texcost.Candidate
---@return texcost.ChangeOpening[]
local function openings_of(candidate)
  local wanted, openings = {}, {}
  local function of(kernel)
    if not wanted[kernel.symbol] then
      wanted[kernel.symbol] = { symbol = kernel.symbol }
      table.insert(wanted, wanted[kernel.symbol])
    end
    return wanted[kernel.symbol]
  end
  for _, mapping in ipairs(candidate.maps) do
    of(mapping.kernel).map = mapping.stored
  end
  for _, edit in ipairs(candidate.edits) do
    for _, kernel in ipairs(edit.stored.loads and edit.stored.asks_once and edit.kernels or {}) do
      of(kernel).loads = edit.stored.loads
    end
  end
  for place, each in ipairs(wanted) do
    openings[place] = opening.of(each.symbol, each.map, each.loads)
  end
  return openings
end

---@param candidate texcost.Candidate
---@return texcost.ChangeRequest
function change.request(candidate)
  local parts = {}
  for place, edit in ipairs(candidate.edits) do
    local variant = edit.recipe and edit.recipe.variant
    parts[place] = variant and { users_file = variant.source } or part.of(edit.stored)
    parts[place].sites = change.site_indices { edit }
  end
  local added = {}
  for place, atomic in ipairs(candidate.atomics) do
    added[place] = { kernel = atomic.symbol, line = atomic.stored.line }
  end
  return { name = candidate.key, parts = parts, openings = openings_of(candidate), atomics = added }
end

return change
