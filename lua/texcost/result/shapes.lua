-- Holds a value to a shape: finds where it departs, or makes a tidy copy.

local json = require "texcost.result.json"

local shapes = {}

---@class texcost.Shape
---@field kind "string"|"number"|"integer"|"boolean"|"scalar"|"estimate"|"list"|"map"|"record"
---@field item texcost.Shape? of a list or map
---@field fields texcost.ShapeField[]?
---@field named table<string, texcost.ShapeField>?
---@field choices table<string, boolean>?
---@field inline boolean? written on one line

---A name, a shape, and how it may be absent: a `required` field never is, an `always` field is an
---empty table in memory, a `rare` one is left out of the file, and any other is null there.
---@alias texcost.ShapeField { [1]: string, [2]: texcost.Shape, [3]: ("required"|"always"|"rare")? }

-- Checking ----------------------------------------------------------------------------------

local function is_object(value)
  return type(value) == "table" and not json.is_list(value)
end

---By kind: what to call it, and whether a parsed value is one.
local KINDS = {
  number = { "a number", json.is_finite },
  integer = {
    "a whole number",
    function(value)
      return type(value) == "number" and math.tointeger(value) ~= nil
    end,
  },
  string = {
    "text",
    function(value)
      return type(value) == "string"
    end,
  },
  boolean = {
    "true or false",
    function(value)
      return type(value) == "boolean"
    end,
  },
  scalar = {
    "a number, text, true or false",
    function(value)
      return json.is_finite(value) or type(value) == "string" or type(value) == "boolean"
    end,
  },
  list = {
    "a list",
    function(value)
      return type(value) == "table" and json.is_list(value)
    end,
  },
  map = { "an object", is_object },
  record = { "an object", is_object },
  estimate = { "an object with value, low and high", is_object },
}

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
  local description, accepts = table.unpack(KINDS[shape.kind])
  if value == json.null or not accepts(value) then
    return " should be " .. description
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
  elseif shape.item and shape.item.kind == "number" then
    return value -- Samples and constants: long, read by no report, and their places matter.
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
