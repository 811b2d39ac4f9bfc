-- Which changes are screened, and in what order: each alone, then the best together.

local change = require "texcost.tune.change"
local finals = require "texcost.tune.finals"
local judge = require "texcost.tune.judge"
local layouts = require "texcost.tune.layouts"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

local search = {}

---How many of the busiest textures, and of the busiest sites, are tried alone.
local BUSIEST = 8
---How many layouts of each set of sites get narrower texels too, and the most time that they take.
local NARROWED_LAYOUTS, NEARLY_AS_FAST = 2, 1.5
---How many changes a round adds to the best; how many rounds; the ratio that a round must reach.
local ADDITIONS, MOST_ADDING_ROUNDS, GAINS = 6, 4, 0.99

local ratio_of = judge.ratio

---@class texcost.Search
---@field launch texcost.TunedCase
---@field trials texcost.Trials
---@field known table<string, boolean> the keys of the changes so far

---Screens those lists of edits that are not empty, and have not been tried.
---@param state texcost.Search
---@param proposals texcost.Edit[][]
---@param leader texcost.Candidate? whose plainer forms are compiled and screened with them
local function try_new(state, proposals, leader)
  local fresh = {}
  for _, edits in ipairs(proposals) do
    local candidate = edits[1] and change.new(edits)
    if candidate and not state.known[candidate.key] then
      state.known[candidate.key] = true
      table.insert(fresh, candidate)
    end
  end
  state.trials:add(fresh, leader)
end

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
---@param state texcost.Search
---@param wholes texcost.Target[]
---@return texcost.Target[]
---@return table<texcost.Target, texcost.Target> whole_of
local function single_sites(state, wholes)
  local singles, whole_of = {}, {}
  for _, whole in ipairs(wholes) do
    for _, site in ipairs(whole.sites[2] and whole.sites or {}) do
      local single = targets.of(state.launch, { site })
      singles[#singles + 1], whole_of[single] = not single.shares_lines and single or nil, whole
    end
  end
  table.sort(singles, targets.is_busier)
  return { table.unpack(singles, 1, math.min(#singles, BUSIEST)) }, whole_of
end

---Each recipe for each texture, for all of them, and then for single sites. Those gain least, so
---a deadline should fall on them.
---@param state texcost.Search
---@param wholes texcost.Target[]
---@return texcost.Edit[][]
local function propose_singles(state, wholes)
  local proposals, for_sites = {}, {}
  local singles, whole_of = single_sites(state, wholes)
  for _, recipe in ipairs(single_recipes(state.launch.plan)) do
    local everywhere = {}
    for place, whole in ipairs(wholes) do
      local edit = change.edit(state.launch, recipe, whole)
      everywhere[#everywhere + 1] = edit
      proposals[#proposals + 1] = place <= BUSIEST and { edit } or nil
    end
    proposals[#proposals + 1] = everywhere
    for _, single in ipairs(singles) do
      local suits = recipe.variant or recipe.layout.suits_one_site
      if suits or not change.edit(state.launch, recipe, whole_of[single]) then
        for_sites[#for_sites + 1] = { change.edit(state.launch, recipe, single) }
      end
    end
  end
  return table.move(for_sites, 1, #for_sites, #proposals + 1, proposals)
end

---The best layouts, narrowed. A paired layout doubles the bytes, and may need them to gain.
---Without a tolerance these only show what one would bring, so other layouts must gain first,
---and none that is slow to build gets them.
---@param state texcost.Search
---@return texcost.Edit[][]
local function propose_narrowed(state)
  local proposals, taken = {}, {}
  for _, candidate in ipairs(state.trials.all) do
    local first = candidate.edits[1]
    local layout, sites =
      first.recipe.layout, table.concat(change.site_indices(candidate.edits), " ")
    local tolerance = state.trials.standards.tolerance
    local may_lose = first.target.is_whole and (tolerance or layout and layout.is_paired)
    local is_promising = ratio_of(candidate) < (may_lose and NEARLY_AS_FAST or GAINS)
      and (tolerance or not change.is_slow_to_build(candidate))
    if
      layout
      and layout ~= layouts.UNCHANGED
      and is_promising
      and (taken[sites] or 0) < NARROWED_LAYOUTS
    then
      taken[sites] = (taken[sites] or 0) + 1
      for _, narrowing in ipairs(layouts.NARROWINGS) do
        local recipe, edits = { layout = layout, narrowing = narrowing }, {}
        for place, edit in ipairs(candidate.edits) do
          edits[place] = change.edit(state.launch, recipe, edit.target) or edit
        end
        proposals[#proposals + 1] = edits
      end
    end
  end
  return proposals
end

---One edit for the sites of two, if they do the same to the same textures: they then share a copy.
---@param state texcost.Search
---@param a texcost.Edit
---@param b texcost.Edit
---@return texcost.Edit?
local function merge(state, a, b)
  if
    record.edit_name(a.stored) ~= record.edit_name(b.stored)
    or table.concat(a.target.textures, " ") ~= table.concat(b.target.textures, " ")
  then
    return nil
  end
  local sites = {}
  for place, index in ipairs(change.site_indices { a, b }) do
    sites[place] = state.launch.needs.sites[index]
  end
  return change.edit(state.launch, a.recipe, targets.of(state.launch, sites))
end

---Nil if they have a site in common.
---@param state texcost.Search
---@param edits texcost.Edit[]
---@param more texcost.Edit[]
---@return texcost.Edit[]?
local function combine(state, edits, more)
  local all = table.move(more, 1, #more, #edits + 1, { table.unpack(edits) })
  local indices = change.site_indices(all)
  for place = 2, #indices do
    if indices[place] == indices[place - 1] then
      return nil
    end
  end
  local combined = {}
  for _, edit in ipairs(all) do
    local place = 0
    local merged
    repeat
      place = place + 1
      merged = combined[place] and merge(state, combined[place], edit)
    until merged or not combined[place]
    combined[place] = merged or edit
  end
  return combined
end

---The best change with each of several others, and with all that gain. One that gained nothing
---alone may gain once the costliest fetches are out of the way.
---@param state texcost.Search
---@param precise texcost.Candidate[]
---@return texcost.Edit[][]
local function propose_additions(state, precise)
  local proposals, all = {}, precise[1].edits
  for _, other in ipairs(precise) do
    if #proposals < ADDITIONS and ratio_of(other) < NEARLY_AS_FAST then
      proposals[#proposals + 1] = combine(state, precise[1].edits, other.edits)
    end
    all = ratio_of(other) < GAINS and combine(state, all, other.edits) or all
  end
  proposals[#proposals + 1] = all
  return proposals
end

---@param state texcost.Search
---@param others texcost.Edit[][] to screen with the first additions
local function add_to_best(state, others)
  local reached = 1
  for _ = 1, MOST_ADDING_ROUNDS do
    local precise = state.trials:select(judge.may_be_precise)
    if not precise[1] or ratio_of(precise[1]) > reached * GAINS then
      break
    end
    reached = ratio_of(precise[1])
    local additions = propose_additions(state, precise)
    table.move(others, 1, #others, #additions + 1, additions)
    try_new(state, additions, finals.leader(state.trials))
  end
  try_new(state, others)
end

---Leaves all that was tried in `trials`.
---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@param trials texcost.Trials
function search.run(launch, wholes, trials)
  local state = { launch = launch, trials = trials, known = {} }
  try_new(state, propose_singles(state, wholes))
  local narrowed = propose_narrowed(state)
  -- Without a tolerance nothing is added to these, so they need no round of compiling of their own.
  if trials.standards.tolerance then
    try_new(state, narrowed)
  end
  add_to_best(state, narrowed)
  finals.run(trials)
end

---Races changes that were found for other launches, and searches for none.
---@param launch texcost.TunedCase
---@param records texcost.StoredChange[]
---@param trials texcost.Trials
---@return texcost.Candidate[] one for each, in their order
function search.given(launch, records, trials)
  local all, raced, checked = {}, {}, {}
  for place, stored in ipairs(records) do
    all[place] = change.adopt(launch, stored)
    raced[#raced + 1] = not all[place].outcome and all[place] or nil
  end
  trials:race(raced)
  -- One that is slower here may still be made for another launch's sake, so it is checked too.
  for _, candidate in ipairs(raced) do
    checked[#checked + 1] = judge.may_be_precise(candidate, trials.standards) and candidate or nil
  end
  trials:check(checked)
  return all
end

return search
