-- tc.random and tc.bytes: values that mean something only where they are used.

local form = require "texcost.experiment.form"
local object = require "texcost.experiment.object"
local place = require "texcost.experiment.place"

local literal = {}

---@class texcost.Random
---@field at texcost.Place
---@field min number?
---@field max number?
---@field seed integer?

---@class texcost.Bytes
---@field bytes string
---@field references table<integer, table> by byte offset

---@param at texcost.Place
---@param values any
---@return texcost.Random
function literal.random(at, values)
  local spec = form.new(at, "tc.random", values or {}, { "min", "max", "seed" })
  local self = { at = at, seed = spec:integer("seed", 0) }
  for _, key in ipairs { "min", "max" } do
    self[key] = spec:typed(key, "number")
    if self[key] and not object.is_finite(self[key]) then
      spec:refuse(key, "a finite number")
    end
  end
  return object.new("random", self)
end

---@param at texcost.Place
---@param bytes any
---@param references any
---@return texcost.Bytes
function literal.bytes(at, bytes, references)
  if type(bytes) ~= "string" then
    place.fail(at, "tc.bytes: expected a string, found %s", object.describe(bytes))
  elseif references ~= nil and object.kind(references) ~= "table" then
    place.fail(
      at,
      "tc.bytes: expected a table by byte offset, found %s",
      object.describe(references)
    )
  end
  local kept, free = {}, 0
  for _, offset in ipairs(object.sorted_keys(references or {})) do
    local item = references[offset]
    if math.type(offset) ~= "integer" or offset < free or offset > #bytes - 8 then
      local found = object.describe(offset)
      place.fail(
        at,
        "tc.bytes: expected an offset from %d to %d, found %s",
        free,
        #bytes - 8,
        found
      )
    elseif not object.is_reference(item) then
      local found = object.describe(item)
      place.fail(
        at,
        "tc.bytes: expected a texture, surface or buffer at %d, found %s",
        offset,
        found
      )
    end
    kept[offset], free = item, offset + 8
  end
  return object.new("bytes", { bytes = bytes, references = kept })
end

return literal
