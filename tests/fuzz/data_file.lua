-- Makes a target that takes any bytes as a data file: it gives as many values as its header says,
-- or a reason. Every path leads to the one scratch file, so a header's data file is that too.
local core = require "texcost.core"
local decode = require "texcost.data.decode"
local formats = require "texcost.data.formats"
local header = require "texcost.data.header"

local MOST_BYTES = 1 << 18

for _, name in ipairs { "open_bytes", "open_transposed", "open_image" } do
  local open = core[name]
  core[name] = function(place, ...)
    local scratch = core.scratch_path
    return open(
      type(place) == "table" and setmetatable({ path = scratch }, { __index = place }) or scratch,
      ...
    )
  end
end

local function read(found)
  local bytes = 0
  for piece in decode.stream(found, "a") do
    bytes = bytes + #piece
  end
  assert(bytes == header.data_bytes(found), "the stream and the header disagree")
end

return function(name)
  return function(bytes)
    assert(assert(io.open(core.scratch_path, "wb")):write(bytes)):close()
    local identity = formats.identify("/" .. name)
    local found = identity.header
    if not found or found.is_raw then
      return assert(identity.problem or found or name == "a.dat", "it was taken for raw bytes")
    end
    assert(not identity.problem and (found.offset or 0) >= 0 and (found.skip or 0) >= 0)
    for _, extent in ipairs(found.extents) do
      assert(math.type(extent) == "integer" and extent > 0, "an extent is not a count")
    end
    if header.data_bytes(found) <= MOST_BYTES then
      local ok, problem = pcall(read, found)
      assert(ok or problem.kind == "input", problem)
    end
  end
end
