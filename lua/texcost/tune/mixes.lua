-- The changes that a search goes on with: each is made from those that were screened before it.

local change = require "texcost.tune.change"
local difference = require "texcost.result.difference"
local judge = require "texcost.tune.judge"
local layouts = require "texcost.tune.layouts"
local maps = require "texcost.tune.maps"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

local mixes = {}

---How many layouts of each set of sites get narrower texels too, and the ratio past which a change
---is too slow to build on.
local NARROWED_LAYOUTS, NEARLY_AS_FAST = 2, 1.5
---How many changes a round adds to the best, and the ratio below which one counts as a gain.
local ADDITIONS, GAINS = 6, 0.99
---How many of the best maps are tried with how many of the best changes to the fetches.
local MIXED_MAPS, MIXED_EDITS = 2, 3
---Both paths are tried if neither takes more than this many times as long as the other.
local MOST_UNEQUAL_PATHS = 2.5

local ratio_of = judge.ratio

---@param candidate texcost.Candidate
---@return boolean
local function has_edits(candidate)
  return candidate.edits[1] ~= nil
end

---For each texture, its fastest loads in some warps, and its fastest use of the texture unit in the
---rest. The loads get the share that their speed suggests, or less, since the other warps need the
---same arithmetic units; or more, if they are the faster.
--- A block waits for its slowest warp, so whole blocks may be a better split.
---@param state texcost.Search
---@param wholes texcost.Target[]
---@return texcost.Edit[][]
function mixes.both_paths(state, wholes)
  local proposals = {}
  for _, whole in ipairs(wholes) do
    local fastest = { texture = { layout = layouts.UNCHANGED, ratio = 1 } }
    for _, candidate in ipairs(state.trials:select(judge.may_be_precise)) do
      local is_simple = #change.items(candidate) == 1 and not candidate.is_slow_to_build
      local edit = is_simple and candidate.edits[1]
      local recipe = edit and edit.target == whole and edit.recipe
      local layout = recipe and not (recipe.narrowing or recipe.merge) and recipe.layout
      local best = layout and fastest[layout.reads]
      if layout and ratio_of(candidate) < (best and best.ratio * GAINS or math.huge) then
        fastest[layout.reads] = { layout = layout, ratio = ratio_of(candidate) }
      end
    end
    local texture, loads = fastest.texture, fastest.loads
    local unequal = loads and math.max(loads.ratio / texture.ratio, texture.ratio / loads.ratio)
    if loads and unequal <= MOST_UNEQUAL_PATHS then
      local middle = math.floor(8 * texture.ratio / (texture.ratio + loads.ratio) + 0.5)
      for _, among in ipairs { "warps", "blocks" } do
        for eighths = middle - 1, middle + (loads.ratio < texture.ratio and 1 or 0) do
          local recipe =
            { layout = texture.layout, loads = loads.layout, among = among, eighths = eighths }
          proposals[#proposals + 1] = { change.edit(state.launch, recipe, whole) }
        end
      end
    end
  end
  return proposals
end

---The best layouts, with narrower texels. Without a tolerance these cannot be recommended, and only
---show what one would bring. They are then tried only for a layout that is quick to build, and that
---gains already or is paired: pairs double the bytes, and may gain only once they are narrower.
---@param state texcost.Search
---@return texcost.Edit[][]
function mixes.narrowed(state)
  local proposals, taken = {}, {}
  for _, candidate in ipairs(state.trials:select(has_edits)) do
    local first = candidate.edits[1]
    local layout, sites =
      not first.recipe.merge and first.recipe.layout or nil,
      table.concat(change.site_indices(candidate.edits), " ")
    local tolerance = state.trials.standards.tolerance
    local may_lose = first.target.is_whole and (tolerance or layout and layout.is_paired)
    local is_promising = ratio_of(candidate) < (may_lose and NEARLY_AS_FAST or GAINS)
      and (tolerance or not candidate.is_slow_to_build)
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
local function unite(state, a, b)
  if
    a.recipe.merge
    or record.edit_name(a.stored) ~= record.edit_name(b.stored)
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

---Nil if they cannot be one change.
---@param state texcost.Search
---@param items texcost.Item[]
---@param more texcost.Item[]
---@return texcost.Item[]?
local function combine(state, items, more)
  local all = change.joined(items, more)
  if change.conflict(all) then
    return nil
  end
  local combined, whole = {}, change.new(all)
  for _, edit in ipairs(whole.edits) do
    local place = 0
    local united
    repeat
      place = place + 1
      united = combined[place] and unite(state, combined[place], edit)
    until united or not combined[place]
    combined[place] = united or edit
  end
  return change.joined(combined, whole.maps, whole.atomics)
end

---The best change with each of several others, and with all that gain. One that gained nothing
---alone may gain once the costliest fetches are out of the way.
---@param state texcost.Search
---@param precise texcost.Candidate[]
---@return texcost.Item[][]
local function propose_additions(state, precise)
  local best = change.items(precise[1])
  local proposals, all = {}, best
  -- One more mix with a long change costs seconds of compiling, which a slight gain is not worth.
  local gains = precise[1].is_slow_to_build and difference.WORTHWHILE_RATIO or GAINS
  for _, other in ipairs(precise) do
    if #proposals < ADDITIONS and ratio_of(other) < NEARLY_AS_FAST and not other.maps[1] then
      proposals[#proposals + 1] = combine(state, best, change.items(other))
    end
    all = ratio_of(other) < gains and combine(state, all, change.items(other)) or all
  end
  proposals[#proposals + 1] = all
  return proposals
end

---The best maps with the best changes to the fetches. Each may do better or worse with the other
---than alone, since a layout changes which lanes read near each other.
---@param state texcost.Search
---@param precise texcost.Candidate[]
---@return texcost.Item[][]
local function propose_mixed(state, precise)
  local mapped, edited, proposals = {}, {}, {}
  for _, candidate in ipairs(precise) do
    local is_map, is_edit = #candidate.maps == #change.items(candidate), not candidate.maps[1]
    local may_gain = ratio_of(candidate) < (is_map and 1 + judge.SCREENING_SLACK or GAINS)
    mapped[#mapped + 1] = is_map and may_gain and #mapped < MIXED_MAPS and candidate or nil
    edited[#edited + 1] = is_edit and may_gain and #edited < MIXED_EDITS and candidate or nil
  end
  for _, map in ipairs(mapped) do
    for _, other in ipairs(edited) do
      local is_worth = judge.gains(map) or not other.is_slow_to_build
      proposals[#proposals + 1] = is_worth and combine(state, change.items(other), map.maps) or nil
    end
  end
  return proposals
end

---A change with the next maps to its own, and with the next shares of its paths.
---@param state texcost.Search
---@param candidate texcost.Candidate
---@return texcost.Item[][]
local function propose_near(state, candidate)
  local proposals = {}
  local function replace(place, other)
    local items = change.items(candidate)
    items[place] = other
    proposals[#proposals + 1] = other and not change.conflict(items) and items or nil
  end
  for place, edit in ipairs(candidate.edits) do
    local recipe = assert(edit.recipe)
    for _, step in ipairs(recipe.eighths and { -1, 1 } or {}) do
      local moved = change.copy_with(recipe, { eighths = recipe.eighths + step })
      replace(place, moved.eighths % 8 > 0 and change.edit(state.launch, moved, edit.target))
    end
  end
  for place, mapping in ipairs(candidate.maps) do
    for _, map in ipairs(maps.near(mapping.kernel, mapping.stored)) do
      replace(#candidate.edits + place, { stored = map, kernel = mapping.kernel })
    end
  end
  return proposals
end

---What may improve on the best change so far.
---@param state texcost.Search
---@param precise texcost.Candidate[] the fastest first
---@return texcost.Item[][]
function mixes.around_best(state, precise)
  return change.joined(
    propose_additions(state, precise),
    propose_mixed(state, precise),
    propose_near(state, precise[1])
  )
end

return mixes
