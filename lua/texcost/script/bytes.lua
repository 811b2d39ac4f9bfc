-- tc.bytes: raw bytes, and the offsets in them that receive a handle or a device address.

local object = require "texcost.script.object"
local place = require "texcost.script.place"

local bytes = {}

---@class texcost.Bytes
---@field bytes string
---@field references table<integer, table> by byte offset

---@param at texcost.Place
---@param raw any
---@param references any
---@return texcost.Bytes
function bytes.new(at, raw, references)
  if type(raw) ~= "string" then
    place.refuse(at, "tc.bytes", "a string", raw)
  elseif references ~= nil and object.kind(references) ~= "table" then
    place.refuse(at, "tc.bytes", "a table by byte offset", references)
  end
  local kept, free = {}, 0
  for _, offset in ipairs(object.sorted_keys(references or {})) do
    local item = references[offset]
    if math.type(offset) ~= "integer" or offset < free or offset > #raw - 8 then
      place.refuse(at, "tc.bytes", ("an offset from %d to %d"):format(free, #raw - 8), offset)
    elseif not object.reference_kind(item) then
      place.refuse(at, "tc.bytes", ("a texture, surface or buffer at %d"):format(offset), item)
    end
    kept[offset], free = item, offset + 8
  end
  return object.new("bytes", { bytes = raw, references = kept })
end

return bytes
