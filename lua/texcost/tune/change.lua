-- A change as one case tries it: its stored edits, and the sites of this launch that they rewrite.

local conditions = require "texcost.tune.conditions"
local descriptor = require "texcost.tune.descriptor"
local part = require "texcost.tune.code.part"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

local change = {}

local MANY_INSTRUCTIONS = 128

---@class texcost.Recipe how to rewrite: a layout and perhaps narrower texels, or a user's variant
---@field layout texcost.Layout?
---@field narrowing texcost.Narrowing?
---@field variant { name: string, source: string }?

---@class texcost.Edit
---@field stored texcost.StoredEdit
---@field target texcost.Target
---@field recipe texcost.Recipe? nil if it was found for another launch

---@class texcost.Candidate a change, before and after it is tried
---@field edits texcost.Edit[] with no site in common
---@field record texcost.StoredChange
---@field key string the same only for the same change
---@field outcome texcost.ChangeOutcome?
---@field plainer texcost.Candidate[]? its plainer forms, once they are wanted; the plainest last
---@field is_final boolean? it was raced after it was found to be the best

---@generic T: table
---@param fields T
---@param changes table
---@return T
local function copy_with(fields, changes)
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
---@return texcost.HandleParameter[]
local function parameters_of(launch, target)
  local parameters, seen = {}, {}
  for _, site in ipairs(target.sites) do
    for _, fetch in ipairs(site.executed) do
      local parameter = fetch.parameter
      if not parameter then
        return {}
      end
      local key = ("%s %d %s"):format(parameter.kernel, parameter.number, parameter.offset)
      if not seen[key] then
        local name = site.file and launch.files:parameter_name(site.file, parameter)
        parameters[#parameters + 1], seen[key] = copy_with(parameter, { name = name }), true
      end
    end
  end
  return parameters
end

---@param launch texcost.TunedCase
---@param sites texcost.SiteNeeds[]
---@return { kernel: string, sites: string[], lines: texcost.SourceLine[], copies: integer }
local function places_of(launch, sites)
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
  return copy_with(places_of(launch, target.sites), {
    shares_lines = target.shares_lines or nil,
    texture = target.texture,
    size = target.size,
    twin = twin,
    title = #target.sites < #launch.needs.sites and title or "",
    conditions = {},
    asks_once = false,
    parameters = parameters_of(launch, target),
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
  local stored = describe_target(launch, target)
  stored.variant = variant and { name = variant.name, file = variant.source:match("[^/]*$") }
  if layout then
    stored.layout, stored.texel = layout.name, narrowing and narrowing.name
    stored.conditions = conditions.of(target, layout, narrowing)
    -- Where each fetch has a test anyway, one more costs nothing.
    stored.asks_once = stored.parameters[1] ~= nil
    for _, condition in ipairs(stored.conditions) do
      stored.asks_once = stored.asks_once and condition.by ~= "fetch"
    end
  end
  return conditions.hold(stored.conditions, target)
      and { stored = stored, target = target, recipe = recipe }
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

---Whether it rewrites so many instructions, as of unrolled loops, that ptxas takes seconds over it.
---@param candidate texcost.Candidate
---@return boolean
function change.is_slow_to_build(candidate)
  local count = 0
  for _, edit in ipairs(candidate.edits) do
    for _, site in ipairs(edit.target.sites) do
      count = count + #site.executed
    end
  end
  return count >= MANY_INSTRUCTIONS
end

---@param edits texcost.Edit[]
---@return texcost.Candidate
function change.new(edits)
  table.sort(edits, function(a, b)
    return a.target.sites[1].index < b.target.sites[1].index
  end)
  local keys, stored = {}, {}
  for place, edit in ipairs(edits) do
    local sites = table.concat(change.site_indices { edit }, ",")
    keys[place], stored[place] = record.edit_name(edit.stored) .. " at " .. sites, edit.stored
    for _, condition in ipairs(edit.stored.conditions) do
      keys[place] = keys[place] .. (condition.by == "proof" and " proven" or "")
    end
    keys[place] = keys[place] .. (edit.stored.asks_once and " once" or "")
  end
  return { edits = edits, record = { edits = stored }, key = table.concat(keys, "; ") }
end

---The same change, asking for its textures at each fetch, so that the kernel needs no more editing.
---@param candidate texcost.Candidate
---@param keeps_guards boolean even where there is a proof, since users edit their kernels
---@return texcost.Candidate
function change.plainer(candidate, keeps_guards)
  local edits = {}
  for place, edit in ipairs(candidate.edits) do
    local all = {}
    for index, condition in ipairs(edit.stored.conditions) do
      all[index] =
        copy_with(condition, { by = keeps_guards and condition.by == "proof" and "fetch" or nil })
    end
    local stored = copy_with(edit.stored, { conditions = all, asks_once = false })
    edits[place] = copy_with(edit, { stored = stored })
  end
  return change.new(edits)
end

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
    local places, count = record.places(places_of(launch, { site })), 0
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
  for _, condition in ipairs(obstacle and {} or stored.conditions) do
    if condition.by == "proof" and not target.axes[condition.axis].is_proven then
      obstacle = "its proof does not hold in this code"
    end
  end
  if stored.texel and target.gives_bits then
    obstacle = "the kernel takes its texels for integers"
  end
  local here = { parameters = parameters_of(launch, target) }
  return { stored = copy_with(stored, here), target = target }, obstacle
end

---A change that was found for another launch of the program, as it would run in this one.
---@param launch texcost.TunedCase
---@param stored texcost.StoredChange
---@return texcost.Candidate with an outcome, if it cannot be raced
function change.adopt(launch, stored)
  local edits, failure = {}, nil
  for _, each in ipairs(stored.edits) do
    local edit, obstacle = adopt_edit(launch, each)
    edits[#edits + 1], failure = edit, failure or obstacle
  end
  local candidate, indices = change.new(edits), change.site_indices(edits)
  for place = 2, #indices do
    failure = indices[place] == indices[place - 1] and "two edits meet at one site" or failure
  end
  failure = not edits[1] and "it edits none of these lines" or failure
  candidate.outcome = failure and { failure = failure }
  return candidate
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
  return { name = candidate.key, parts = parts }
end

return change
