-- Usage: annotate-result.lua ROOT
-- Prints the annotations of a result for lua-language-server, from lua/texcost/result/schema.lua.
local root = assert(arg[1], "usage: annotate-result.lua ROOT")
package.path = root .. "/lua/?.lua;" .. package.path

local json = require "texcost.result.json"
local schema = require "texcost.result.schema"

local NEVER_NIL = { required = true, written = true, always = true }

---@type table<string, string> the annotation of each class, by name
local classes = {}

local type_of

---@param shape texcost.Shape a record
---@param form string takes a field's name and its type
---@return string[]
local function fields_of(shape, form)
  local fields = {}
  for place, field in ipairs(shape.fields) do
    local optional = NEVER_NIL[field[3]] and "" or "?"
    fields[place] = form:format(field[1], type_of(field[2]) .. optional)
  end
  return fields
end

---Adds the classes that it meets to `classes`.
---@param shape texcost.Shape
---@return string
function type_of(shape)
  if shape.annotation then
    return "(" .. shape.annotation .. ")"
  elseif shape.choices then
    return '("' .. table.concat(json.sorted_keys(shape.choices), '"|"') .. '")'
  elseif shape.class then
    local name = "texcost." .. shape.class
    classes[name] = table.concat(fields_of(shape, "---@field %s %s"), "\n")
    return name
  elseif shape.fields then
    return "{ " .. table.concat(fields_of(shape, "%s: %s"), ", ") .. " }"
  elseif shape.item then
    return (shape.kind == "list" and "%s[]" or "table<string, %s>"):format(type_of(shape.item))
  end
  return shape.kind == "scalar" and "(number|string|boolean)" or shape.kind
end

type_of(schema.RESULT)
print("---@meta")
print(
  "-- Generated from lua/texcost/result/schema.lua. docs/reference/results.md explains the fields."
)
for _, name in ipairs(json.sorted_keys(classes)) do
  print(("\n---@class %s\n%s"):format(name, classes[name]))
end
