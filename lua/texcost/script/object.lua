-- The values that the `tc` module makes, as distinct from a script's plain tables.

local object = {}

local REFERENCE_KINDS =
  { texture = "texture", surface = "surface", buffer = "pointer", pointer = "pointer" }

local metatables, kinds = {}, {}

---@generic T: table
---@param kind string
---@param fields T
---@param methods table?
---@return T
function object.new(kind, fields, methods)
  if not metatables[kind] then
    metatables[kind] = { __name = "tc." .. kind, __index = methods }
    kinds[metatables[kind]] = kind
  end
  return setmetatable(fields, metatables[kind])
end

---@param value any
---@return string kind an object's kind, or else the Lua type
function object.kind(value)
  return kinds[getmetatable(value) or false] or type(value)
end

---@param value any
---@return ("texture"|"surface"|"pointer")? kind of the handle or address that it becomes, if any
function object.reference_kind(value)
  return REFERENCE_KINDS[object.kind(value)]
end

---Describes a value for an error message, as in "found a list of 3".
---@param value any
---@return string
function object.describe(value)
  local kind = object.kind(value)
  if kind == "string" then
    return ('"%s"'):format(#value > 60 and value:sub(1, 57) .. "..." or value)
  elseif kind == "number" or kind == "boolean" then
    return tostring(value)
  elseif kind == "nil" then
    return "nothing"
  elseif kind == "table" then
    return #value > 0 and ("a list of %d"):format(#value) or "a table"
  elseif kind == "pointer" then
    return "a pointer into a buffer"
  elseif REFERENCE_KINDS[kind] or kind == type(value) then
    return "a " .. kind
  end
  return "tc." .. kind
end

---@param value any
---@return integer? length nil unless it is a plain table with the keys 1 to n
function object.list_length(value)
  if object.kind(value) ~= "table" then
    return nil
  end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
  end
  for i = 1, count do
    if value[i] == nil then
      return nil
    end
  end
  return count
end

---The keys in an order that is the same in every process: numbers first, then the rest as text.
---@param map table
---@return any[]
function object.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) == "number" and type(b) == "number" then
      return a < b
    elseif type(a) == "number" or type(b) == "number" then
      return type(a) == "number"
    end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---@param value any
---@return integer? integer nil unless it is a whole number; a float such as 2^20 counts
function object.integer(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

---@param value any
---@return boolean
function object.is_finite(value)
  return type(value) == "number" and math.abs(value) < math.huge
end

return object
