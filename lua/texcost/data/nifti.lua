-- NIfTI and Analyze: a .nii file, or a pair of .hdr and .img. Any of them may be gzipped.

local core = require "texcost.core"
local header = require "texcost.data.header"

local nifti = {}

local HEADER_BYTES = 540

---The other file of a pair. One that is gzipped as `path` is comes first.
---@param path string
---@param extension "hdr"|"img"
---@return texcost.BytesPlace?
local function partner(path, extension)
  local stem, own = path:gsub("%.[gG][zZ]$", ""):match("^(.*%.)(%a%a%a)$")
  if not stem then
    return nil
  end
  local other = stem .. (own == own:upper() and extension:upper() or extension)
  for _, suffix in ipairs { path:sub(#other + 1), "", ".gz" } do
    if header.peek({ path = other .. suffix }, 0) then
      return { path = other .. suffix, is_compressed = suffix ~= "" }
    end
  end
end

---@param head string
---@return boolean whether it begins with the length of one of these headers
local function has_length(head)
  for _, order in ipairs { "<i4", ">i4" } do
    local length = #head >= 4 and string.unpack(order, head)
    if length == 348 or length == HEADER_BYTES then
      return true
    end
  end
  return false
end

---@param start texcost.FileStart
---@return string? path the NIfTI or Analyze header that describes this .img file, if any does
function nifti.header_of(start)
  local place = start.name:find("%.img$") and partner(start.path, "hdr")
  local head = place and header.peek(place, HEADER_BYTES)
  return head and has_length(head) and place and place.path or nil
end

---@param start texcost.FileStart
---@param image texcost.FileStart? the .img file, if that is the one that the script names
---@return texcost.FileHeader?
---@return string? problem
function nifti.parse(start, image)
  local facts, problem = core.parse_nifti(start.head)
  if not facts then
    return nil, problem
  end
  local place = image or not facts.is_detached and start or partner(start.path, "img")
  if not place or (place.path == start.path and facts.is_detached) then
    return nil, "it is the header of a pair, and no .img file is beside it"
  end
  local found = header.of_image(facts)
  for axis = #found.extents, 4, -1 do
    if found.extents[axis] == 1 then
      table.remove(found.extents, axis)
    end
  end
  found.path, found.is_compressed = place.path, place.is_compressed
  found.offset, found.skip, found.big = 0, facts.offset, facts.big
  if facts.slope ~= 1 or facts.intercept ~= 0 then
    found.slope, found.intercept = facts.slope, facts.intercept
  end
  return found
end

return nifti
