-- What tc.texture and tc.buffer share: the element type, and the limit on size.

local element = require "texcost.data.element"
local spelling = require "texcost.spelling"

local storage = {}

local MOST_BYTES = 2 ^ 40

---@param spec texcost.FieldReader
---@param others string[]? the names of more types, which the caller reads itself
---@return texcost.Element?
function storage.element(spec, others)
  local name = spec:typed("type", "string")
  local stored = name and element.named(name)
  if name and not stored then
    local suggestion = spelling.suggest(name:gsub("%d+$", ""), element.SCALAR_NAMES)
    local more = others and ". There are also " .. table.concat(others, ", ") or ""
    spec:fail(
      "type",
      "unknown type '%s'; %s, with 2 to 4 appended for a vector%s",
      name,
      suggestion,
      more
    )
  end
  return stored
end

---Refuses a size that no device holds, before arithmetic on it can overflow.
---@param spec texcost.FieldReader
---@param item_bytes number
---@param extents integer[]
function storage.check_bytes(spec, item_bytes, extents)
  local bytes = 1.0 * item_bytes
  for _, extent in ipairs(extents) do
    bytes = bytes * extent
  end
  if bytes > MOST_BYTES then
    spec:fail("size", "it would take %.3g bytes; the limit is 2^40 (1 TiB)", bytes)
  end
end

return storage
