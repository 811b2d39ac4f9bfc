-- NIfTI and Analyze: a .nii file, or a pair of .hdr and .img. Any of them may be gzipped.

local element = require "texcost.data.element"
local failure = require "texcost.failure"
local header = require "texcost.data.header"

local nifti = {}

local LONGEST_HEADER = 540
local EXTENSION_FLAG_BYTES = 4

-- The offset and the format of each field that matters, by the header's length. Analyze's header
-- has those of NIfTI-1, without the magic.
-- stylua: ignore
local LAYOUTS = {
  [348] = {
    dim = { 40, ("i2"):rep(8) }, datatype = { 70, "i2" }, vox_offset = { 108, "f" },
    scale = { 112, "ff" }, calibrated = { 124, "ff" }, stored = { 140, "i4i4" },
    magic = { 344, "c4" },
  },
  [LONGEST_HEADER] = {
    magic = { 4, "c4" }, datatype = { 12, "i2" }, dim = { 16, ("i8"):rep(8) },
    vox_offset = { 168, "i8" }, scale = { 176, "dd" },
  },
}

-- stylua: ignore
local DATATYPES = {
  [2] = "uchar", [4] = "short", [8] = "int", [16] = "float", [32] = "float2", [64] = "double",
  [128] = "uchar3", [256] = "char", [512] = "ushort", [768] = "uint", [1024] = "longlong",
  [1280] = "ulonglong", [1792] = "double2", [2304] = "uchar4",
}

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
    if header.exists(other .. suffix) then
      return { path = other .. suffix, is_compressed = suffix ~= "" }
    end
  end
end

---A header begins with its own length, which shows its version and its byte order.
---@param head string
---@return integer? length nil if it is no such header
---@return string? order as string.unpack takes it
local function length_of(head)
  for _, order in ipairs { "<", ">" } do
    local length = #head >= 4 and string.unpack(order .. "i4", head)
    if LAYOUTS[length] then
      return length, order
    end
  end
end

---@param start texcost.FileStart
---@return string? path the NIfTI or Analyze header that describes this .img file, if any does
function nifti.header_of(start)
  local place = start.name:find("%.img$") and partner(start.path, "hdr")
  local head = place and header.try(header.peek, place, 4)
  return head and length_of(head) and place and place.path or nil
end

---@param field fun(name: string): ...
---@return integer[]
local function read_extents(field)
  local dim = { field "dim" }
  if dim[1] < 1 or dim[1] > 7 then
    failure.input("its NIfTI header is damaged")
  end
  local extents = table.move(dim, 2, dim[1] + 1, 1, {})
  -- Some programs count axes that they do not use, and leave their extents 0.
  while #extents > 1 and extents[#extents] == 0 do
    table.remove(extents)
  end
  for axis = #extents, 4, -1 do
    if extents[axis] == 1 then
      table.remove(extents, axis)
    end
  end
  return extents
end

---SPM keeps an Analyze file's scale where NIfTI does. Without one, it maps the range of the stored
---values to the calibrated range.
---@param field fun(name: string): ...
---@param is_analyze boolean
---@return number slope
---@return number intercept
local function read_scale(field, is_analyze)
  local slope, intercept = field "scale"
  if is_analyze and not (slope ~= 0 and math.abs(slope) < math.huge) then
    local high, low = field "calibrated"
    local most, least = field "stored"
    slope = (high - low) / (most - least)
    intercept = low - slope * least
  end
  if slope ~= 0 and math.abs(slope) < math.huge then
    return slope, math.abs(intercept) < math.huge and intercept or 0
  end
  return 1, 0
end

---@param start texcost.FileStart
---@param image texcost.FileStart? the .img file, if that is the one that the script names
---@return texcost.FileHeader
function nifti.parse(start, image)
  local length, order = length_of(start.head)
  if not length or #start.head < length then
    failure.input("it does not begin with a NIfTI or Analyze header")
  end
  local function field(name)
    local offset, format = table.unpack(LAYOUTS[length][name])
    return string.unpack(order .. format, start.head, offset + 1)
  end
  local magic, datatype, offset = field "magic", field "datatype", field "vox_offset"
  local is_single, pixel = magic:find("^n%+[12]"), element.named(DATATYPES[datatype] or "")
  local place = image or is_single and start or partner(start.path, "img")
  if not pixel then
    return failure.input("its NIfTI datatype, %d, cannot be read", datatype)
  elseif not (offset >= 0 and offset < 2 ^ 62) then
    failure.input("its NIfTI header is damaged")
  elseif not place or (place.path == start.path and not is_single) then
    return failure.input("it is the header of a pair, and no .img file is beside it")
  end
  local slope, intercept = read_scale(field, length < LONGEST_HEADER and not magic:find("^n[+i]1"))
  local is_scaled = pixel.channels < 3 and (slope ~= 1 or intercept ~= 0)
  if pixel.channels == 2 and intercept ~= 0 then
    -- The standard adds it to both parts, and nibabel to the real part.
    failure.input("scl_inter has no agreed meaning for complex values")
  end
  return {
    format = assert(element.named(pixel.scalar)),
    channels = pixel.channels,
    extents = read_extents(field),
    path = place.path,
    is_compressed = place.is_compressed,
    offset = 0,
    skip = math.max(math.floor(offset), is_single and length + EXTENSION_FLAG_BYTES or 0),
    big = order == ">",
    slope = is_scaled and slope or nil,
    intercept = is_scaled and intercept or nil,
  }
end

return nifti
