-- Holds a value to a shape: finds where it departs, or makes a tidy copy.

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

-- Checking ----------------------------------------------------------------------------------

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
    return value ~= json.null and (is_list and kind == "list" or is_object and not is_list)
  elseif type(value) == "number" and not json.is_finite(value) then
    return false
  elseif kind == "integer" then
    return type(value) == "number" and math.tointeger(value) ~= nil
  end
  return kind == "scalar" or kind == type(value)
end

local function find_in_fields(value, shape)
  for _, field in ipairs(shape.fields) do
    local name, item = field[1], value[field[1]]
    if item ~= nil and item ~= json.null then
      local problem = shapes.find_problem(item, field[2])
      if problem then
        return "." .. name .. problem
      end
    elseif field[3] == "required" then
      return "." .. name .. " is missing"
    end
  end
  return nil
end

local function find_in_items(value, shape)
  if shape.kind == "map" then
    for _, key in ipairs(json.sorted_keys(value)) do
      local problem = value[key] ~= json.null and shapes.find_problem(value[key], shape.item)
      if problem then
        return "." .. json.encode(key:sub(1, 40)):sub(2, -2) .. problem
      end
    end
    return nil
  end
  for index, item in ipairs(value) do
    -- A number that was not finite was written as null.
    local is_gap = item == json.null and not shape.item.fields and shape.item.kind ~= "integer"
    local problem = not is_gap and shapes.find_problem(item, shape.item)
    if problem then
      return ("[%d]%s"):format(index - 1, problem)
    end
  end
  return nil
end

---The first place where parsed JSON departs from a shape: `.cases[0].status is missing`.
---@param value any from json.parse
---@param shape texcost.Shape
---@return string?
function shapes.find_problem(value, shape)
  if shape.kind ~= "any" and not is_of_kind(value, shape.kind) then
    return " should be " .. DESCRIPTIONS[shape.kind]
  elseif shape.choices and not shape.choices[value] then
    return " should be one of " .. table.concat(json.sorted_keys(shape.choices), ", ")
  elseif shape.fields then
    return find_in_fields(value, shape)
  end
  return shape.item and find_in_items(value, shape) or nil
end

-- Tidying -----------------------------------------------------------------------------------

local function tidy_record(value, shape)
  local copy = {}
  for key, item in pairs(value) do
    local field = shape.named[key]
    if field then
      copy[key] = shapes.tidy(item, field[2])
    else
      copy[key] = item
    end
  end
  for _, field in ipairs(shape.fields) do
    if field[3] == "always" and not copy[field[1]] then
      copy[field[1]] = {}
    end
  end
  if shape.kind == "estimate" and not (copy.value and copy.low and copy.high) then
    return nil
  end
  return copy
end

---A copy in which every list that should be there is, and null, a number that is not finite and an
---estimate with a part missing are all nil. Unknown fields are carried over.
---@param value any
---@param shape texcost.Shape
---@return any
function shapes.tidy(value, shape)
  if value == json.null or type(value) == "number" and not json.is_finite(value) then
    return nil
  elseif type(value) ~= "table" then
    return shape.kind == "integer" and math.tointeger(value) or value
  elseif shape.fields then
    return tidy_record(value, shape)
  elseif not shape.item or shape.item.kind == "number" then
    return value -- Samples and constants are long, no report reads them, and their places matter.
  end
  local copy = {}
  if shape.kind == "list" then
    for _, item in ipairs(value) do
      copy[#copy + 1] = shapes.tidy(item, shape.item)
    end
  else
    for key, item in pairs(value) do
      copy[key] = shapes.tidy(item, shape.item)
    end
  end
  return copy
end

return shapes
