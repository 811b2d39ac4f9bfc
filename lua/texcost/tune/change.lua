-- A change: one or more edits, each of which rewrites the fetches of some sites in one way.

local design = require "texcost.tune.design"
local header = require "texcost.tune.code.header"
local part = require "texcost.tune.code.part"

local change = {}

local MOST_NAMED_SITES = 3

---@class texcost.Recipe how to rewrite: a layout and perhaps narrower texels, or a user's variant
---@field layout texcost.Layout?
---@field narrowing texcost.Narrowing?
---@field variant { name: string, source: string }?

---@class texcost.Edit
---@field recipe texcost.Recipe
---@field target texcost.Target
---@field design texcost.Design? nil for a user's variant

---@class texcost.Candidate a change, before and after it is tried
---@field edits texcost.Edit[] with no site in common
---@field key string the same only for the same change
---@field outcome texcost.ChangeOutcome?
---@field is_raced_again boolean?

---Nil where the recipe does not apply.
---@param recipe texcost.Recipe
---@param target texcost.Target
---@return texcost.Edit?
function change.edit(recipe, target)
  if recipe.variant then
    return { recipe = recipe, target = target }
  end
  local made = recipe.layout.applies(target) and design.new(target, recipe.layout, recipe.narrowing)
  return made and { recipe = recipe, target = target, design = made } or nil
end

---@param recipe texcost.Recipe
---@return string
function change.recipe_name(recipe)
  if recipe.variant then
    return "variant " .. recipe.variant.name
  elseif not recipe.layout.name then
    return recipe.narrowing.name .. " texels"
  end
  return recipe.layout.name .. (recipe.narrowing and ", " .. recipe.narrowing.name or "")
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

---@param edits texcost.Edit[]
---@return texcost.Candidate
function change.new(edits)
  table.sort(edits, function(a, b)
    return a.target.sites[1].index < b.target.sites[1].index
  end)
  local keys = {}
  for place, edit in ipairs(edits) do
    local sites = table.concat(change.site_indices { edit }, ",")
    keys[place] = change.recipe_name(edit.recipe) .. " at " .. sites
  end
  return { edits = edits, key = table.concat(keys, "; ") }
end

---@param candidate texcost.Candidate
---@return texcost.ChangeRequest
function change.request(candidate)
  local parts = {}
  for place, edit in ipairs(candidate.edits) do
    parts[place] = edit.design and part.of(edit.design)
      or { users_file = edit.recipe.variant.source }
    parts[place].sites = change.site_indices { edit }
  end
  return { name = candidate.key, parts = parts }
end

---@param candidate texcost.Candidate
---@return string
function change.name(candidate)
  local names, seen = {}, {}
  for _, edit in ipairs(candidate.edits) do
    local name = change.recipe_name(edit.recipe)
    names[#names + 1], seen[name] = not seen[name] and name or nil, true
  end
  return table.concat(names, " + ")
end

---@param words string[]
---@return string
local function listed(words)
  local last = words[#words]
  return words[2] and table.concat(words, ", ", 1, #words - 1) .. " and " .. last or last
end

---@param edit texcost.Edit
---@return string
local function describe_edit(edit)
  local recipe, sites, names = edit.recipe, edit.target.sites, {}
  for place, site in ipairs(sites) do
    names[place] = "`" .. site.name .. "`"
  end
  if #sites > MOST_NAMED_SITES then
    names = { names[1], ("%d more sites"):format(#sites - 1) }
  end
  local what = recipe.layout and recipe.layout.name
  if recipe.variant then
    what = "your variant " .. recipe.variant.name
  elseif what then
    what = (what == "array" and "an " or "") .. what
    what = recipe.narrowing and ("%s with %s texels"):format(what, recipe.narrowing.name) or what
  end
  return ("%s for %s"):format(what or change.recipe_name(recipe), listed(names))
end

---@param candidate texcost.Candidate
---@return string `Plain loads for `transfer` and paired layers for `density``
function change.describe(candidate)
  local phrases = {}
  for place, edit in ipairs(candidate.edits) do
    phrases[place] = describe_edit(edit)
  end
  return (listed(phrases):gsub("^%l", string.upper))
end

---@param candidate texcost.Candidate
---@return string[]
function change.assumptions(candidate)
  local sentences, seen = {}, {}
  for _, edit in ipairs(candidate.edits) do
    local scope = #candidate.edits > 1 and edit.target.sites[1].name .. ": " or ""
    for _, sentence in ipairs(edit.design and edit.design.assumes or {}) do
      local scoped = sentence == design.KEPT_UP_TO_DATE and sentence or scope .. sentence
      sentences[#sentences + 1], seen[scoped] = not seen[scoped] and scoped or nil, true
    end
  end
  return sentences
end

---@param target texcost.Target
---@return integer
local function original_bytes(target)
  local texture = target.texture
  local bytes = texture.pitch or texture.size[1] * texture.channels * texture.bits // 8
  for place = 2, #target.axes do
    bytes = bytes * target.axes[place].size
  end
  return bytes * #target.textures
end

---Its own storage, less the originals that the kernel no longer reads.
---@param candidate texcost.Candidate one that was measured
---@return integer
function change.extra_bytes(candidate)
  local bytes = candidate.outcome.bytes
  for _, edit in ipairs(candidate.edits) do
    local replaces = edit.design and edit.design.is_converted
    bytes = bytes - (replaces and edit.target.is_whole and original_bytes(edit.target) or 0)
  end
  return bytes
end

---@param candidate texcost.Candidate
---@param kernel string
---@return string
function change.header(candidate, kernel)
  local parts = {}
  for place, edit in ipairs(candidate.edits) do
    local description = describe_edit(edit)
    if not edit.design then
      description = description
        .. ": take its code from "
        .. edit.recipe.variant.source:match("[^/]*$")
    end
    parts[place] = { description = description, target = edit.target, design = edit.design }
  end
  return header.write(kernel, parts)
end

return change
