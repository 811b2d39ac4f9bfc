-- Contents that lie in files just as the device holds them, as a list of the parts of those files.
-- The harness reads these itself, many times as fast as a stream.

local core = require "texcost.core"
local failure = require "texcost.failure"
local header = require "texcost.data.header"
local stream = require "texcost.data.stream"

local parts = {}

---The one part of a file whose values need no decoding or conversion.
---@param found texcost.FileHeader
---@param stored texcost.Element
---@param bytes integer that the contents have
---@return texcost.Part? nil for any other file
function parts.of_file(found, stored, bytes)
  local format = found.format
  local is_stored = found.is_raw
    or (format.kind == stored.kind and format.bits == stored.bits and not found.slope)
      and header.data_bytes(found) == bytes
  if not is_stored or found.slices or found.encoding or found.is_compressed or found.big then
    return nil
  end
  local position = (found.offset or 0) + (found.skip or 0)
  -- Opening a pipe would wait for a writer.
  local file <close> = core.file_type(found.path) == "file" and io.open(found.path, "rb") or nil
  local is_whole = file and file:seek("end") == position + bytes
  return is_whole and { path = found.path, position = position, offset = 0, bytes = bytes } or nil
end

---Takes some ranges from `patch`, and the rest from `base`.
---@param base texcost.Part? without it, there are only the ranges
---@param patch texcost.Part of the same size
---@param ranges string lines of an offset and a length, in bytes and in order
---@return texcost.Part[]? nil if the ranges are not that, or nothing is taken
function parts.patch(base, patch, ranges)
  local list, done = {}, 0
  local function take(from, past)
    if from and past > done then
      list[#list + 1] =
        { path = from.path, position = from.position + done, offset = done, bytes = past - done }
    end
    done = past
  end
  for line in ranges:gmatch("[^\r\n]+") do
    local first, second = line:match("^%s*(%d+)%s+(%d+)%s*$")
    local offset, bytes = tonumber(first or ""), tonumber(second or "")
    if not (offset and bytes) or offset < done or bytes > patch.bytes - offset then
      return nil
    end
    take(base, offset)
    take(patch, offset + bytes)
  end
  take(base, patch.bytes)
  return list[1] and list or nil
end

---@param list texcost.Part[] that leave no gap
---@param element_bytes integer which the length of each piece is a multiple of
---@return texcost.Stream
function parts.stream(list, element_bytes)
  local take = stream.reader(stream.chain(#list, function(index)
    local part = list[index]
    local reader = core.open_bytes { path = part.path, offset = part.position }
    return stream.generate(part.bytes, 1, function(first, count)
      local piece = reader:read(count)
      if #piece < count then
        failure.input("%s shrank while it was being read", part.path)
      elseif first + count == part.bytes then
        reader:close()
      end
      return piece
    end)
  end))
  local elements = (list[#list].offset + list[#list].bytes) // element_bytes
  return stream.generate(elements, element_bytes, function(_, count)
    return take(count * element_bytes)
  end)
end

return parts
