-- Converts one Lua value to a C scalar of the declared type.

local core = require "texcost.core"
local element = require "texcost.data.element"
local object = require "texcost.script.object"
local spelling = require "texcost.spelling"

local scalar = {}

---@param declared texcost.Type
---@param name string
---@return integer?
---@return string? problem
local function enumerator(declared, name)
  local names, bare = {}, name:match("[^:]*$")
  for index, candidate in ipairs(declared.enumerators or {}) do
    if candidate.name == bare then
      return candidate.value
    end
    names[index] = candidate.name
  end
  return nil, ("no enumerator is named '%s'; %s"):format(name, spelling.suggest(bare, names))
end

---@param declared texcost.Type
---@param bits integer
---@return integer min
---@return integer max
local function integer_range(declared, bits)
  if declared.kind == "bool" then
    return 0, 1
  elseif bits == 64 then
    -- Lua reads 0xDEADBEEFDEADBEEF as negative, but a small negative number is a mistake.
    return math.mininteger, math.maxinteger
  end
  local either = declared.ptx or declared.kind == "enum"
  local min = (either or declared.kind == "signed") and -(1 << (bits - 1)) or 0
  return min, (1 << ((declared.kind == "signed" and not either) and bits - 1 or bits)) - 1
end

---An integer, boolean or enumerator as the integer to store.
---@param declared texcost.Type
---@param value any
---@param bits integer fewer than the type's for a bit-field
---@return integer?
---@return string? problem
function scalar.integer(declared, value, bits)
  if declared.kind == "enum" and type(value) == "string" then
    return enumerator(declared, value)
  end
  local whole = type(value) == "boolean" and (value and 1 or 0) or object.integer(value)
  local min, max = integer_range(declared, bits)
  local expected = ("a whole number from %d to %d"):format(min, max)
  if bits == 64 and declared.kind == "unsigned" and not declared.ptx then
    expected = "a whole number from 0 to 2^64 - 1"
    if whole and whole < 0 and (whole > -(1 << 32) or math.type(value) == "float") then
      whole = nil
    elseif math.type(value) == "float" and value >= 2 ^ 63 and value < 2 ^ 64 then
      whole = math.tointeger(value - 2 ^ 64)
    end
  elseif declared.kind == "bool" then
    expected = "true or false"
  elseif declared.kind == "enum" then
    expected = "an enumerator's name or " .. expected
  end
  if whole and whole >= min and whole <= max then
    return whole
  end
  return nil, ("expected %s, found %s"):format(expected, object.describe(value))
end

---@param declared texcost.Type
---@param value any
---@return string? bytes
---@return string? problem
function scalar.pack(declared, value)
  if declared.kind ~= "float" then
    local whole, problem = scalar.integer(declared, value, 8 * declared.size)
    return whole and string.pack("<i8", whole):sub(1, declared.size), problem
  end
  local format = { kind = "float", bits = 8 * declared.size }
  local number = type(value) == "boolean" and (value and 1 or 0) or value
  local bytes = core.pack_scalars(format, { number }, 1)
  if bytes then
    return bytes
  end
  return nil, ("expected %s, found %s"):format(element.expectation(format), object.describe(value))
end

return scalar
