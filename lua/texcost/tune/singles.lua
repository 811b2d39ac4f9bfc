-- The changes that a search starts with: each does one thing, and needs no earlier result.

local atomics = require "texcost.tune.atomics"
local change = require "texcost.tune.change"
local layouts = require "texcost.tune.layouts"
local maps = require "texcost.tune.maps"
local merges = require "texcost.tune.merges"
local targets = require "texcost.tune.targets"

local singles = {}

---How many of the busiest textures, and of the busiest sites, are tried alone.
local BUSIEST = 8
---A site is not tried alone if its share of the fetches, times their cost, is under this.
local LEAST_SITE_COST = 0.03

---@param plan texcost.Plan
---@return texcost.Recipe[]
local function single_recipes(plan)
  local recipes = {}
  for _, layout in ipairs(layouts.ALL) do
    recipes[#recipes + 1] = { layout = layout }
  end
  for _, narrowing in ipairs(layouts.NARROWINGS) do
    recipes[#recipes + 1] = { layout = layouts.UNCHANGED, narrowing = narrowing }
  end
  for _, variant in ipairs(plan.variants) do
    recipes[#recipes + 1] = variant.source and { variant = variant }
  end
  return recipes
end

---The busiest of the sites that share their textures with others, but not their lines.
---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@return texcost.Target[]
---@return table<texcost.Target, texcost.Target> whole_of
local function single_sites(launch, wholes)
  local alone, whole_of = {}, {}
  local cost, fetches = launch.needs.cost or launch.cost, 0
  for _, site in ipairs(launch.needs.sites) do
    fetches = fetches + site.fetches
  end
  for _, whole in ipairs(wholes) do
    for _, site in ipairs(whole.sites[2] and whole.sites or {}) do
      local single = targets.of(launch, { site })
      local is_worth = not cost or cost.high * site.fetches >= LEAST_SITE_COST * fetches
      alone[#alone + 1], whole_of[single] =
        is_worth and not single.shares_lines and single or nil, whole
    end
  end
  table.sort(alone, targets.is_busier)
  return { table.unpack(alone, 1, math.min(#alone, BUSIEST)) }, whole_of
end

---Each recipe for each texture, for all of them, and then for single sites. Those gain least, so
---a deadline should fall on them.
---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@return texcost.Edit[][]
local function propose_recipes(launch, wholes)
  local proposals, for_sites = {}, {}
  local alone, whole_of = single_sites(launch, wholes)
  for _, recipe in ipairs(single_recipes(launch.plan)) do
    local everywhere = {}
    for place, whole in ipairs(wholes) do
      local edit = change.edit(launch, recipe, whole)
      everywhere[#everywhere + 1] = edit
      proposals[#proposals + 1] = place <= BUSIEST and { edit } or nil
    end
    proposals[#proposals + 1] = everywhere
    for _, single in ipairs(alone) do
      local suits = recipe.variant or recipe.layout.suits_one_site
      if suits or not change.edit(launch, recipe, whole_of[single]) then
        for_sites[#for_sites + 1] = { change.edit(launch, recipe, single) }
      end
    end
  end
  return change.joined(proposals, for_sites)
end

---Merged fetches, of one texture or of two, with each layout that the texture unit reads.
---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@return texcost.Edit[][]
local function propose_merges(launch, wholes)
  local proposals, found = {}, {}
  for place = 1, math.min(#wholes, BUSIEST) do
    local sites = wholes[place].sites
    found[#found + 1] = wholes[place]
    for other = place + 1, math.min(#wholes, BUSIEST) do
      local both = change.joined(sites, wholes[other].sites)
      table.sort(both, targets.is_earlier)
      found[#found + 1] = not targets.obstacle(launch, both) and targets.of(launch, both) or nil
    end
  end
  for _, target in ipairs(found) do
    local merge = merges.find(launch, target)
    for _, layout in ipairs(merge and { layouts.UNCHANGED, table.unpack(layouts.ALL) } or {}) do
      local suits = layout == layouts.UNCHANGED or layout.layer_axis and not layout.is_paired
      proposals[#proposals + 1] = suits
          and { change.edit(launch, { layout = layout, merge = merge }, target) }
        or nil
    end
  end
  return proposals
end

---@param launch texcost.TunedCase
---@return texcost.Mapping[][]
local function propose_maps(launch)
  local proposals = {}
  for _, each in ipairs(launch.needs.kernels) do
    local kernel = maps.kernel(launch, each)
    for _, map in ipairs(kernel and maps.first(kernel) or {}) do
      proposals[#proposals + 1] = { { stored = map, kernel = kernel } }
    end
  end
  return proposals
end

---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@return texcost.Item[][]
function singles.propose(launch, wholes)
  local without_copies = propose_maps(launch) --[[@as texcost.Item[][] ]]
  table.insert(without_copies, atomics.find(launch))
  return change.joined(
    without_copies,
    propose_merges(launch, wholes),
    propose_recipes(launch, wholes)
  )
end

return singles
