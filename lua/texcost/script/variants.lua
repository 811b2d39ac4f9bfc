-- tc.variant, and which variants a case measures.

local core = require "texcost.core"
local failure = require "texcost.failure"
local field_reader = require "texcost.script.field_reader"
local object = require "texcost.script.object"
local spelling = require "texcost.spelling"

local variants = {}

variants.BUILT_IN = core.variant_names()

local DEFAULT = { "texture", "dummy", "gmem" }

local IS_BUILT_IN = {}
for _, name in ipairs(variants.BUILT_IN) do
  IS_BUILT_IN[name] = true
end

---Results use these names too, but an experiment cannot ask for them.
local INTERNAL = { flat = true, probe = true }

---@class texcost.VariantChoice
---@field name string
---@field source string? a user's file

---@param at texcost.Place
---@param values any
---@return texcost.VariantChoice
function variants.new(at, values)
  local spec = field_reader.new(at, "tc.variant", values, { "name", "source" })
  spec:require("name", "source")
  local name = spec:typed("name", "string")
  if #name > 40 or not name:find("^%a[%w_-]*$") then
    spec:refuse("name", "up to 40 letters, digits, _ and - that begin with a letter")
  elseif IS_BUILT_IN[name] or INTERNAL[name] then
    spec:fail("name", "the name '%s' is reserved for a built-in variant", name)
  end
  local source = spec:existing("source", spec:typed("source", "string"))
  return object.new("variant", { name = name, source = source })
end

---@param name any
---@param own texcost.VariantChoice[]
---@return texcost.VariantChoice?
---@return string? problem
local function find(name, own)
  local known = table.move(variants.BUILT_IN, 1, #variants.BUILT_IN, 1, {})
  for _, variant in ipairs(own) do
    if variant.name == name then
      return variant
    end
    known[#known + 1] = variant.source and variant.name
  end
  if IS_BUILT_IN[name] then
    return { name = name }
  end
  return nil, ("unknown variant '%s'; %s"):format(name, spelling.suggest(name, known))
end

---@param spec texcost.FieldReader the experiment
---@return texcost.VariantChoice[]
function variants.read(spec)
  local given = spec.values.variants or DEFAULT
  if not object.list_length(given) then
    spec:refuse("variants", "a list of names and tc.variant")
  end
  local list, seen = {}, {}
  for index, item in ipairs(given) do
    local variant, problem = item, nil ---@type any, string?
    if type(item) == "string" then
      variant, problem = find(item, {})
    elseif object.kind(item) ~= "variant" then
      spec:refuse("variants", "names and tc.variant", item)
    end
    if not variant then
      return spec:fail("variants", "%s", problem)
    elseif seen[variant.name] then
      spec:fail("variants", "the variant '%s' is listed twice", variant.name)
    end
    list[index], seen[variant.name] = variant, true
  end
  return list
end

---The variants to measure besides `texture`.
---@param listed texcost.VariantChoice[] the script's
---@param picked string[]? from the command line, which wins
---@return texcost.VariantChoice[]
function variants.choose(listed, picked)
  local chosen, seen = {}, { texture = true }
  for _, item in ipairs(picked or listed) do
    local variant, problem = find(picked and item or item.name, listed)
    if not variant then
      failure.input("--variants: %s", problem)
    elseif not seen[variant.name] then
      seen[variant.name] = true
      chosen[#chosen + 1] = { name = variant.name, source = variant.source }
    end
  end
  return chosen
end

return variants
