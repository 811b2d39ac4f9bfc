-- Matches a data file to a texture or buffer. A type or size that the script leaves out is taken
-- from the file's header, and one that it gives is checked against the file.

local core = require "texcost.core"
local decode = require "texcost.data.decode"
local element = require "texcost.data.element"
local file = require "texcost.script.file"
local stream = require "texcost.data.stream"

local file_shape = {}

---@class texcost.Wanted what a script says of its texture or buffer
---@field element texcost.Element?
---@field size integer[]?
---@field images integer? layers times faces
---@field texture boolean? the element must be a texel
---@field rank integer the most extents that it can have

---@param header texcost.FileHeader
---@param wanted texcost.Wanted
---@return integer
local function infer_channels(header, wanted)
  local extents = header.extents
  if header.channels then
    return header.channels
  elseif wanted.size then
    local texels = stream.product(wanted.size) * (wanted.images or 1)
    return extents[1] <= 4 and stream.product(extents) == texels * extents[1] and extents[1] or 1
  elseif wanted.texture and wanted.rank > 1 and not wanted.images and #extents == 3 then
    -- H x W x 3 is an RGB image, and not a volume three texels wide.
    if extents[1] == 3 and extents[2] > 3 and extents[3] > 3 then
      return 3
    end
  end
  return #extents > wanted.rank + (wanted.images and 1 or 0) and extents[1] <= 4 and extents[1] or 1
end

---@param header texcost.FileHeader
---@param wanted texcost.Wanted
---@return texcost.Element
local function infer_element(header, wanted)
  local kind, bits = header.format.kind, header.format.bits
  local channels = infer_channels(header, wanted)
  if header.slope then
    kind, bits = "float", math.max(32, bits)
  end
  if wanted.texture then
    -- NumPy's defaults have 64 bits, which no texture does.
    bits, channels = math.min(bits, 32), channels == 3 and 4 or channels
  end
  return assert(element.of(kind, bits, channels))
end

---A raw buffer has as many elements as its file.
---@param source texcost.File
---@param wanted texcost.Wanted
---@return texcost.Element?
---@return integer[]?
local function infer_raw(source, wanted)
  if not wanted.size or (wanted.texture and not wanted.element) then
    file.check(source)
  end
  if wanted.texture then
    return wanted.element, wanted.size
  end
  local stored = wanted.element or assert(element.named("uchar"))
  local bytes = not wanted.size and decode.count_bytes(source.header, source.name)
  return stored, wanted.size or { math.max(1, bytes // stored.bytes) }
end

---The element and size, from the script where it gives them and else from the file.
---@param source texcost.File
---@param wanted texcost.Wanted
---@return texcost.Element?
---@return integer[]?
function file_shape.infer(source, wanted)
  local header = source.header
  if header.is_raw then
    return infer_raw(source, wanted)
  end
  local stored = wanted.element or infer_element(header, wanted)
  if wanted.size then
    return stored, wanted.size
  end
  local size = table.move(header.extents, 1, #header.extents, 1, {})
  local is_rgb = size[1] == 3 and stored.channels == 4
  if not header.channels and #size > 1 and (size[1] == stored.channels or is_rgb) then
    if stored.channels > 1 or #size > wanted.rank then
      table.remove(size, 1)
    end
  elseif not header.channels then
    size[1] = math.max(1, size[1] // stored.channels)
  end
  if wanted.images then
    local images = 1
    while #size > 1 and (images < wanted.images or #size > wanted.rank) do
      images = images * table.remove(size)
    end
  end
  if #size > wanted.rank and wanted.texture and wanted.rank > 1 and header.channels then
    local problem = "it is %s, and the texture has up to %d extents: give size"
    file.fail(source, problem, table.concat(size, "x"), wanted.rank)
  end
  return stored, #size <= wanted.rank and size or { stream.product(size) }
end

---Whether `coarse` is `fine` with some neighbouring axes merged.
---@param coarse integer[]
---@param fine integer[]
---@return boolean
local function merges(coarse, fine)
  local strides, stride = { true }, 1
  for _, extent in ipairs(fine) do
    stride = stride * extent
    strides[stride] = true
  end
  local total = stride
  stride = 1
  for _, extent in ipairs(coarse) do
    stride = stride * extent
    if not strides[stride] then
      return false
    end
  end
  return stride == total
end

---@param header texcost.FileHeader
---@param stored texcost.Element
---@param extents integer[]
---@return string? problem
---@return integer? channels that each element takes from the file
local function match_shape(header, stored, extents)
  local flat = { stored.channels, table.unpack(extents) }
  if not header.channels and (merges(flat, header.extents) or merges(header.extents, flat)) then
    return nil, stored.channels
  end
  local found, channels = header.extents, header.channels
  -- For four channels, an array's last axis of three is RGB.
  if not channels and stored.channels == 4 and found[1] == 3 and #found > 1 then
    found, channels = table.move(found, 2, #found, 1, {}), 3
  end
  local takes_three = stored.channels == 4 or (stored.channels == 1 and header.is_grey)
  if channels and channels ~= stored.channels and not (channels == 3 and takes_three) then
    return ("%s has %d channel(s), the image %d"):format(stored.name, stored.channels, channels)
  elseif channels and (merges(extents, found) or merges(found, extents)) then
    return nil, channels
  end
  return ("expected %s of %s, found %s (x first%s)"):format(
    table.concat(extents, "x"),
    stored.name,
    table.concat(header.extents, "x"),
    header.channels and "" or ", which is NumPy's shape reversed"
  )
end

---An opaque alpha: that of the file's own 8 or 16 bits where it fits, since values are not scaled.
---@param format texcost.Element
---@param stored texcost.Element
---@return string
local function opaque(format, stored)
  local own = format.kind ~= "float" and format.bits <= 16 and select(2, element.range(format))
  local full = stored.kind == "float" and 1 or select(2, element.range(stored))
  return own and core.pack_scalars(stored, { own }, 1)
    or assert(core.pack_scalars(stored, { full }, 1))
end

---@param source texcost.File
---@param stored texcost.Element
---@param channels integer in the file
---@return texcost.Stream
local function open_converted(source, stored, channels)
  local header = source.header
  local format, scalar = header.format, ("."):rep(stored.bits // 8)
  local pieces = decode.stream(header, source.name, channels)
  local with_alpha = "%0" .. opaque(format, stored):gsub("%%", "%%%%")
  return function()
    local piece = pieces()
    if not piece then
      return nil
    elseif header.slope or format.kind ~= stored.kind or format.bits ~= stored.bits then
      local bytes, value =
        core.convert_scalars(format, stored, piece, header.slope, header.intercept)
      piece = bytes or file.fail(source, "the value %s does not fit %s", value, stored.scalar)
    end
    if channels < stored.channels then
      piece = piece:gsub(scalar:rep(3), with_alpha)
    elseif channels > stored.channels then
      piece = piece:gsub("(" .. scalar .. ")" .. scalar:rep(2), "%1")
    end
    return piece
  end
end

---@param source texcost.File
---@param place texcost.BytesPlace
---@param stored texcost.Element
---@param extents integer[]
---@return fun(): texcost.Stream
local function raw_opener(source, place, stored, extents)
  local bytes = stream.product(extents) * stored.bytes
  -- A compressed file's length is checked as it is read.
  local found = place.is_compressed and bytes or decode.count_bytes(place, source.name)
  if found ~= bytes then
    local shape = table.concat(extents, "x") .. " of " .. stored.name
    local hint = found > bytes and "; if a header comes first, give tc.file its offset" or ""
    local after = (place.skip or 0) > 0 and " after the offset" or ""
    file.fail(source, "expected %d bytes for %s, found %d%s%s", bytes, shape, found, after, hint)
  elseif source.big and stored.bits == 8 then
    file.fail(source, 'endian = "big" needs a type of 16 bits or more, found %s', stored.name)
  end
  ---@type texcost.FileHeader
  local header = {
    is_raw = true,
    path = place.path,
    skip = place.skip,
    is_compressed = place.is_compressed,
    big = source.big,
    format = assert(element.named(stored.scalar)),
    channels = stored.channels,
    extents = extents,
  }
  return function()
    return decode.stream(header, source.name)
  end
end

---Checks that the file holds exactly these elements.
---@param source texcost.File
---@param stored texcost.Element
---@param extents integer[]
---@return fun(): texcost.Stream
function file_shape.opener(source, stored, extents)
  local header, problem, channels = source.header, nil, nil
  if not header.is_raw then
    problem, channels = match_shape(header, stored, extents)
  end
  if channels then
    return function()
      return open_converted(source, stored, channels)
    end
  elseif source.may_be_raw and source.bytes == stream.product(extents) * stored.bytes then
    -- A file of just the size that the script gives has no room for a header.
    return raw_opener(source, { path = source.path }, stored, extents)
  elseif problem then
    file.fail(source, "%s", problem)
  end
  file.check(source)
  return raw_opener(source, header, stored, extents)
end

return file_shape
