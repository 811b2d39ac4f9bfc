-- Lua source for a placeholder value of any C type, as `texcost init` prints it.

local element = require "texcost.data.element"
local syntax = require "texcost.codegen.syntax"

local placeholder = {}

local MOST_SPELT_OUT = 16
local CONSTANTS = { bool = "false", float = "1.0", signed = "1", unsigned = "1" }

---Declares the textures, surfaces and buffers that a placeholder needs. `supply` returns the name
---of the variable that holds one.
---@class texcost.Supplier
---@field handles table<integer, boolean> the offsets that fetches read a handle from
---@field supply fun(declared: texcost.Type, name: string, offset: integer, handle: boolean): string

---@param supplier texcost.Supplier
---@param offset integer
---@param size integer
---@return integer[] offsets of the handles inside, counted from `offset`
local function handles_within(supplier, offset, size)
  local inside = {}
  for at in pairs(supplier.handles) do
    inside[#inside + 1] = at >= offset and at + 8 <= offset + size and at - offset or nil
  end
  table.sort(inside)
  return inside
end

---By kind of type. Each function has the parameters and result of placeholder.value.
---@type table<string, function>
local KINDS = {}

function KINDS.struct(declared, _, offset, supplier)
  local items, free, named = {}, 0, {}
  for _, field in ipairs(declared.fields) do
    named[field.name] = field
  end
  for _, field in ipairs(declared.fields) do
    local first_bit = 8 * field.offset + (field.bit_offset or 0)
    -- Of a union only the first member can be given.
    if first_bit >= free and named[field.name] == field then
      local value = field.bit_size and "0"
        or placeholder.value(field.type, field.name, offset + field.offset, supplier)
      items[#items + 1] = ("%s = %s"):format(syntax.key(field.name), value)
      free = first_bit + (field.bit_size or (8 * field.type.size))
    end
  end
  return syntax.table(items)
end

function KINDS.opaque(declared, name, offset, supplier)
  local items = {}
  for index, at in ipairs(handles_within(supplier, offset, declared.size)) do
    items[index] = ("[%d] = %s"):format(at, supplier.supply(declared, name, offset + at, true))
  end
  local references = #items > 0 and ", " .. syntax.table(items) or ""
  return ('tc.bytes(string.rep("\\0", %d)%s)'):format(declared.size, references)
end

function KINDS.array(declared, name, offset, supplier)
  local item = assert(declared.element)
  if declared.ptx or item.ptx then
    return KINDS.opaque(declared, name, offset, supplier)
  end
  local traced = handles_within(supplier, offset, declared.size)
  local function element_at(index)
    return placeholder.value(item, name, offset + index * item.size, supplier)
  end
  if declared.count == 0 then
    return "{}"
  end
  local model = #traced > 0 and traced[1] // item.size or 0
  local usual, items = element_at(model), {}
  if #traced <= 1 and declared.count * (#usual > 8 and 4 or 1) > MOST_SPELT_OUT then
    return ("repeated(%d, %s)"):format(declared.count, usual)
  end
  for index = 0, declared.count - 1 do
    -- Handles that different fetches read may need different textures.
    local own = index ~= model
      and #handles_within(supplier, offset + index * item.size, item.size) > 0
    items[index + 1] = own and element_at(index) or usual
  end
  return syntax.table(items)
end

function KINDS.enum(declared)
  local first = declared.enumerators[1]
  return first and syntax.quote(first.name) or "0"
end

---@param declared texcost.Type
---@param name string
---@param offset integer in the parameters or the global
---@param supplier texcost.Supplier
---@return string
function placeholder.value(declared, name, offset, supplier)
  local kind = declared.kind
  local integer = kind == "signed" or kind == "unsigned"
  local read_as_handle = (integer or declared.ptx)
    and declared.size == 8
    and supplier.handles[offset]
  if kind == "texture" or read_as_handle then
    return supplier.supply(declared, name, offset, true)
  elseif
    kind == "pointer"
    or kind == "surface"
    or (declared.ptx and integer and declared.size == 8)
  then
    return supplier.supply(declared, name, offset, false)
  end
  return CONSTANTS[kind] or KINDS[kind](declared, name, offset, supplier)
end

---The buffer type that a pointer's target suggests.
---@param target texcost.Type?
---@return string type
---@return integer scalars in one target
function placeholder.buffer_type(target)
  local stored = target and (element.named(target.name) or element.of(target.kind, 8 * target.size))
  if stored then
    return stored.name, 1
  end
  return target and "uchar" or "float", target and target.size or 1
end

return placeholder
