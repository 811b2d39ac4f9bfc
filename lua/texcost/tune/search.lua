-- Which changes are tried, and in what order: each alone, then the best together.

local change = require "texcost.tune.change"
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
---A plainer form of the best change takes its place if it takes at most this many times as long.
local PLAINER_LIMIT = 1.01

---@class texcost.Search
---@field launch texcost.TunedCase
---@field standards texcost.Standards
---@field try fun(requests: texcost.ChangeRequest[]): texcost.ChangeOutcome[]
---@field tried texcost.Candidate[] the fastest first
---@field known table<string, boolean> their keys

---@param candidate texcost.Candidate
---@return number
local function ratio_of(candidate)
  local ratio = candidate.outcome.ratio
  return ratio and ratio.value or math.huge
end

---@param try fun(requests: texcost.ChangeRequest[]): texcost.ChangeOutcome[]
---@param candidates texcost.Candidate[]
local function measure(try, candidates)
  local requests = {}
  for place, candidate in ipairs(candidates) do
    requests[place] = change.request(candidate)
  end
  for place, outcome in ipairs(requests[1] and try(requests) or {}) do
    candidates[place].outcome = outcome
  end
end

---@param state texcost.Search
local function rank(state)
  table.sort(state.tried, function(a, b)
    if ratio_of(a) ~= ratio_of(b) then
      return ratio_of(a) < ratio_of(b)
    end
    return a.key < b.key
  end)
end

---Tries those lists of edits that are not empty, and have not been tried.
---@param state texcost.Search
---@param proposals texcost.Edit[][]
local function try_new(state, proposals)
  local fresh = {}
  for _, edits in ipairs(proposals) do
    local candidate = edits[1] and change.new(edits)
    if candidate and not state.known[candidate.key] then
      state.known[candidate.key] = true
      table.insert(fresh, candidate)
      table.insert(state.tried, candidate)
    end
  end
  measure(state.try, fresh)
  rank(state)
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

---Each recipe for each texture, for all of them, and for single sites.
---@param state texcost.Search
---@param wholes texcost.Target[]
---@return texcost.Edit[][]
local function propose_singles(state, wholes)
  local proposals = {}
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
        proposals[#proposals + 1] = { change.edit(state.launch, recipe, single) }
      end
    end
  end
  return proposals
end

---The best layouts, narrowed. A paired layout doubles the bytes, and may need them to gain.
---@param state texcost.Search
---@return texcost.Edit[][]
local function propose_narrowed(state)
  local proposals, taken = {}, {}
  for _, candidate in ipairs(state.tried) do
    local first = candidate.edits[1]
    local layout, sites =
      first.recipe.layout, table.concat(change.site_indices(candidate.edits), " ")
    local is_promising = ratio_of(candidate) < (first.target.is_whole and NEARLY_AS_FAST or GAINS)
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

---@param state texcost.Search
---@return texcost.Candidate[] the fastest first
local function precise_ones(state)
  local precise = {}
  for _, candidate in ipairs(state.tried) do
    precise[#precise + 1] = judge.is_precise(candidate, state.standards) and candidate or nil
  end
  return precise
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
local function add_to_best(state)
  local reached = 1
  for _ = 1, MOST_ADDING_ROUNDS do
    local precise = precise_ones(state)
    if not precise[1] or ratio_of(precise[1]) > reached * GAINS then
      return
    end
    reached = ratio_of(precise[1])
    try_new(state, propose_additions(state, precise))
  end
end

---Races a change again, beside its plainer forms, and makes it the plainest that is as fast.
---@param state texcost.Search
---@param candidate texcost.Candidate
local function race_again(state, candidate)
  local forms = { candidate }
  for _, keeps_guards in ipairs { false, true } do
    local form = change.plainer(candidate, keeps_guards)
    forms[#forms + 1] = form.key ~= forms[#forms].key and form or nil
  end
  measure(state.try, forms)
  local limit = ratio_of(candidate) * PLAINER_LIMIT
  for _, form in ipairs(forms) do
    if ratio_of(form) <= limit and not judge.objection(form, state.standards) then
      candidate.edits, candidate.record = form.edits, form.record
      candidate.key, candidate.outcome = form.key, form.outcome
    end
  end
  candidate.is_raced_again = true
  rank(state)
end

---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@param standards texcost.Standards
---@param try fun(requests: texcost.ChangeRequest[]): texcost.ChangeOutcome[]
---@return texcost.Candidate[] tried the fastest first
function search.run(launch, wholes, standards, try)
  local state = { launch = launch, standards = standards, try = try, tried = {}, known = {} }
  try_new(state, propose_singles(state, wholes))
  try_new(state, propose_narrowed(state))
  add_to_best(state)
  -- Noise biases the best of many, so it is timed again. Another may then be the best.
  local winner = judge.winner(state.tried, standards)
  while winner and not winner.is_raced_again do
    race_again(state, winner)
    winner = judge.winner(state.tried, standards)
  end
  return state.tried
end

---Races changes that were found for other launches, and searches for none.
---@param launch texcost.TunedCase
---@param records texcost.StoredChange[]
---@param try fun(requests: texcost.ChangeRequest[]): texcost.ChangeOutcome[]
---@return texcost.Candidate[] one for each, in their order
function search.given(launch, records, try)
  local all, raced = {}, {}
  for place, stored in ipairs(records) do
    all[place] = change.adopt(launch, stored)
    raced[#raced + 1] = not all[place].outcome and all[place] or nil
  end
  measure(try, raced)
  return all
end

return search
