-- Holds a value to a shape: makes a tidy copy, and for a file finds where it departs.

local json = require "texcost.result.json"

local shapes = {}

---@class texcost.Shape
---@field kind "string"|"number"|"integer"|"boolean"|"scalar"|"estimate"|"list"|"map"|"record"|"any"
---@field class string? for the annotations: the name of a record
---@field annotation string? or a type in place of the shape's own
---@field item texcost.Shape? of a list or map
---@field fields texcost.ShapeField[]?
---@field named table<string, texcost.ShapeField>?
---@field choices table<string, boolean>?
---@field inline boolean? written on one line

---How a field may be absent. With none of these, it is nil in memory and null in the file.
---@alias texcost.Presence
---| "required" # a file without it is refused
---| "written" # texcost always writes it, but a file without it loads
---| "always" # it is an empty table in memory
---| "rare" # it is left out of the file

---@alias texcost.ShapeField { [1]: string, [2]: texcost.Shape, [3]: texcost.Presence? }

local DESCRIPTIONS = {
  number = "a number",
  integer = "a whole number",
  string = "text",
  boolean = "true or false",
  scalar = "a number, text, true or false",
  list = "a list",
  map = "an object",
  record = "an object",
  estimate = "an object with value, low and high",
}

---@param value any from json.parse
local function is_of_kind(value, kind)
  if type(value) == "table" then
    local is_object = kind == "map" or kind == "record" or kind == "estimate"
    local is_list = json.is_list(value)
    return is_list and kind == "list" or is_object and not is_list
  elseif type(value) == "number" and not json.is_finite(value) then
    return false
  elseif kind == "integer" then
    return type(value) == "number" and math.tointeger(value) ~= nil
  end
  return kind == "scalar" or kind == type(value)
end

local function tidy_record(value, shape, is_checked)
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = item
  end
  for _, field in ipairs(shape.fields) do
    local name, presence = field[1], field[3]
    local item, problem = shapes.tidy(value[name], field[2], is_checked)
    if problem or is_checked and item == nil and presence == "required" then
      return nil, "." .. name .. (problem or " is missing")
    end
    copy[name] = item == nil and presence == "always" and {} or item
  end
  return (shape.kind ~= "estimate" or copy.value and copy.low and copy.high) and copy or nil
end

local function tidy_list(value, shape, is_checked)
  local copy, kind = {}, shape.item.kind
  for index, given in ipairs(value) do
    local item, problem = shapes.tidy(given, shape.item, is_checked)
    -- Only a number that was not finite is written as null in a list.
    if problem or is_checked and item == nil and (kind == "record" or kind == "integer") then
      return nil, ("[%d]%s"):format(index - 1, problem or (" should be " .. DESCRIPTIONS[kind]))
    end
    copy[#copy + 1] = item
  end
  return copy
end

local function tidy_map(value, shape, is_checked)
  local copy = {}
  for _, key in ipairs(json.sorted_keys(value)) do
    local item, problem = shapes.tidy(value[key], shape.item, is_checked)
    if problem then
      return nil, "." .. json.encode(key:sub(1, 40)):sub(2, -2) .. problem
    end
    copy[key] = item
  end
  return copy
end

---A copy in which every list that should be there is, and null, a number that is not finite and an
---estimate with a part missing are all nil. Unknown fields are carried over.
---@param value any
---@param shape texcost.Shape
---@param is_checked boolean? for a value from json.parse, which may be anything
---@return any copy
---@return string? problem the first place where it departs: `.cases[0].status is missing`
function shapes.tidy(value, shape, is_checked)
  if value == nil or value == json.null then
    return nil
  elseif shape.kind == "any" then
    return value
  elseif is_checked and not is_of_kind(value, shape.kind) then
    return nil, " should be " .. DESCRIPTIONS[shape.kind]
  elseif is_checked and shape.choices and not shape.choices[value] then
    return nil, " should be one of " .. table.concat(json.sorted_keys(shape.choices), ", ")
  elseif type(value) == "number" then
    return shape.kind == "integer" and math.tointeger(value)
      or json.is_finite(value) and value
      or nil
  elseif type(value) ~= "table" then
    return value
  elseif shape.kind == "list" and shape.item.kind == "number" then
    -- Samples and constants are long, no report reads them, and their places matter.
    return value, is_checked and select(2, tidy_list(value, shape, true)) or nil
  end
  local tidy = shape.fields and tidy_record or shape.kind == "list" and tidy_list or tidy_map
  return tidy(value, shape, is_checked)
end

return shapes
