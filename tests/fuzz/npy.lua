-- Any bytes as the start of a .npy file: a header that makes sense, or a reason.
local npy = require "texcost.data.npy"

return function(bytes)
  local header, problem = npy.parse(bytes)
  if not header then
    return assert(type(problem) == "string")
  end
  assert(header.offset >= 10 and header.offset <= #bytes, "the data starts outside the file")
  assert(header.format.bits % 8 == 0 and #header.extents > 0)
  for _, extent in ipairs(header.extents) do
    assert(math.type(extent) == "integer" and extent >= 0, "an extent is not a count")
  end
end
