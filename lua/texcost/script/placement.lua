-- A buffer's `address` and an object's `handle`, for kernels that find them in memory as numbers.

local object = require "texcost.script.object"
local place = require "texcost.script.place"

local placement = {}

---harness/case/resources.c has a table with a slot for each handle up to this.
placement.LARGEST_HANDLE = (1 << 20) - 1

---The harness's kernels move memory in words of this size.
placement.ALIGNMENT = 16

local LOWEST_ADDRESS, ADDRESS_LIMIT = 1 << 24, 1 << 57

---@param spec texcost.FieldReader
---@return integer?
function placement.address(spec)
  local address = spec:integer("address", LOWEST_ADDRESS)
  if address and (address % placement.ALIGNMENT ~= 0 or address >= ADDRESS_LIMIT) then
    local format = "address: expected a multiple of %d below 2^57, found 0x%x"
    spec:fail("address", format, placement.ALIGNMENT, address)
  end
  return address
end

---@param spec texcost.FieldReader
---@return integer?
function placement.handle(spec)
  local handle = spec:integer("handle", 1)
  if handle and handle > placement.LARGEST_HANDLE then
    spec:fail("handle", "handle: at most %d, found %d", placement.LARGEST_HANDLE, handle)
  end
  return handle
end

---Raises if a buffer overlaps another, or an object has the handle of another of its kind.
---@param item table a buffer with an address, or a texture or surface with a handle
---@param others table[] likewise
function placement.check_free(item, others)
  for _, other in ipairs(others) do
    if item.handle and item.handle == other.handle and object.kind(item) == object.kind(other) then
      local format = "the %s at %s has the handle %d too"
      local at = place.field(item.made, "handle")
      place.fail(at, format, object.kind(other), place.format(other.made), item.handle)
    elseif
      item.address
      and other.address
      and item.address < other.address + other.bytes
      and other.address < item.address + item.bytes
    then
      local format = "this buffer's addresses overlap those of the buffer at %s"
      place.fail(place.field(item.made, "address"), format, place.format(other.made))
    end
  end
end

return placement
