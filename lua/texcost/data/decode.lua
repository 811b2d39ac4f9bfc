-- Streams the values that a file's header describes.

local core = require "texcost.core"
local failure = require "texcost.failure"
local header = require "texcost.data.header"
local stream = require "texcost.data.stream"

local decode = {}

---@alias texcost.Take fun(bytes: integer): string

local WORDS = { nan = 0 / 0, inf = math.huge, infinity = math.huge }

---@param found texcost.FileHeader
---@return texcost.Reader
local function open(found)
  local scalar_bytes, channels = found.format.bytes, found.channels or 1
  if found.encoding == "png" or found.encoding == "tiff" then
    return (core.open_image(found.path, found.encoding))
  elseif found.encoding == "fortran" then
    return core.open_transposed(found, scalar_bytes * channels, found.extents)
  elseif found.encoding == "planar" then
    return core.open_transposed(found, scalar_bytes, { channels, stream.product(found.extents) })
  end
  return (core.open_bytes(found))
end

---@param word string
---@return number? value of an infinity or a NaN, with any sign
local function special_value(word)
  local value = WORDS[word:lower():gsub("^[+-]", "")]
  return value and word:find("^%-") and -value or value
end

---@param reader texcost.Reader
---@return fun(): string? each word, between blanks or commas
local function words_of(reader)
  local words = string.gmatch("", ".")
  local rest = "" ---@type string?
  return function()
    local word = words()
    while not word and rest do
      local piece = reader:read(stream.PIECE_BYTES)
      local text = rest .. piece
      -- The last word may go on in the next piece.
      local whole = piece == "" and #text or text:match("^.*()[%s,]") or 0
      rest = piece ~= "" and text:sub(whole + 1) or nil
      if rest and #rest > stream.PIECE_BYTES then
        failure.input("it holds more than numbers")
      end
      words = text:sub(1, whole):gmatch("[^%s,]+")
      word = words()
    end
    return word
  end
end

---@param found texcost.FileHeader
---@return texcost.Take
local function take_text(found)
  local reader, format = open(found), found.format
  local next_word, total = words_of(reader), header.data_bytes(found) // format.bytes
  local left = total
  return function(bytes)
    local values, count = {}, bytes // format.bytes
    for i = 1, count do
      local word = next_word() or ""
      values[i] = tonumber(word)
        or special_value(word)
        or failure.input("it is cut short, or holds more than numbers")
    end
    left = left - count
    if left == 0 and tonumber(next_word() or "") then
      failure.input("it has more than the %d values that its header gives", total)
    elseif left == 0 then
      reader:close()
    end
    local packed, index = core.pack_scalars(format, values, count)
    return packed or failure.input("the value %s does not fit %s", values[index], format.name)
  end
end

---@param found texcost.FileHeader
---@return texcost.Take
local function take_binary(found)
  local reader, total = open(found), header.data_bytes(found)
  local done = 0
  return function(bytes)
    local piece = reader:read(bytes)
    done = done + #piece
    if #piece < bytes then
      failure.input("it is cut short: expected %d bytes of data, found %d", total, done)
    elseif done == total then
      local spare = reader:skip_rest()
      reader:close()
      if spare > 0 and found.is_raw then
        failure.input("expected %d bytes of data, found %d", total, total + spare)
      end
    end
    return piece
  end
end

---@param found texcost.FileHeader
---@return texcost.Stream
local function stream_bottom_up(found)
  local height = found.extents[2]
  local row_bytes = header.data_bytes(found) // height
  return stream.generate(height, row_bytes, function(top, count)
    local offset = found.offset + (height - top - count) * row_bytes
    local band = header.peek({ path = found.path, offset = offset }, count * row_bytes)
    if #band < count * row_bytes then
      failure.input("the file shrank while it was being read")
    end
    local rows = {}
    for row = 1, count do
      rows[count + 1 - row] = band:sub((row - 1) * row_bytes + 1, row * row_bytes)
    end
    return table.concat(rows)
  end)
end

---@param found texcost.FileHeader
---@param channels integer
---@return texcost.Stream
local function stream_stored(found, channels)
  if found.encoding == "bottom-up" then
    return stream_bottom_up(found)
  end
  local take = (found.encoding == "text" and take_text or take_binary)(found)
  local pixel_bytes = channels * found.format.bytes
  return stream.generate(header.data_bytes(found) // pixel_bytes, pixel_bytes, function(_, count)
    return take(count * pixel_bytes)
  end)
end

---The scalars as they are stored, but little-endian, in pieces of whole pixels.
---@param found texcost.FileHeader
---@param name string begins the message of a failure
---@param channels integer? the scalars in a pixel, where the header does not say
---@return texcost.Stream
function decode.stream(found, name, channels)
  if found.slices then
    return stream.chain(#found.slices, function(index)
      local slice = found.slices[index]
      return decode.stream(slice, ("%s: %s"):format(name, slice.path:match("[^/]*$")))
    end)
  end
  local source = header.naming(name, stream_stored, found, found.channels or channels or 1)
  return function()
    local piece = header.naming(name, source)
    return piece and found.big and core.swap_scalars(found.format, piece) or piece
  end
end

---How many bytes a raw file has after its header. A compressed one is unpacked to find out.
---@param place texcost.BytesPlace
---@param name string begins the message of a failure
---@return integer
function decode.count_bytes(place, name)
  local reader <close> = header.naming(name, core.open_bytes, place)
  return header.naming(name, reader.skip_rest, reader)
end

return decode
