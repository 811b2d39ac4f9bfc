-- What the readers of file formats return, and the steps that they share. A reader refuses a file
-- by raising a failure, whose message does not name the file.

local core = require "texcost.core"
local element = require "texcost.data.element"
local failure = require "texcost.failure"
local stream = require "texcost.data.stream"

local header = {}

local MOST_SCALARS = 2 ^ 40
-- Segmentations and diffusion scans list much in their headers.
local LONGEST_TEXT = 1 << 20

---@class texcost.FileHeader: texcost.BytesPlace
---@field path string? of the values; formats.identify fills in the header's own
---@field format texcost.Element of one scalar
---@field extents integer[] x first
---@field channels integer? of an image, whose extents leave them out
---@field big boolean? big-endian
---@field encoding ("text"|"png"|"tiff"|"fortran"|"planar"|"bottom-up")? planar: each channel whole
---@field is_grey boolean? its three channels are equal, so one may stand for them
---@field slope number? a value is the stored one times this, plus `intercept`
---@field intercept number?
---@field slices texcost.FileHeader[]? of a folder, one for each file
---@field is_raw boolean? the script gives the type and size; `format` and `extents` are unknown

---@class texcost.FileStart
---@field path string
---@field name string in lower case, without its folder or ".gz"
---@field head string the first bytes, unpacked
---@field bytes integer the file's length
---@field is_compressed boolean?
---@field is_slice boolean? it is one of a folder's files

---Returns the action's result; or nil, and the message of its failure. A bug is raised again.
---@param action function
---@param ... any
---@return any
---@return string? problem
function header.try(action, ...)
  local ok, result = pcall(action, ...)
  if not ok then
    return nil, type(result) == "table" and result.message or error(result, 0)
  end
  return result
end

---Returns the action's result. A failure's message gets the file's name in front.
---@param name string
---@param action function
---@param ... any
---@return any
function header.naming(name, action, ...)
  local result, problem = header.try(action, ...)
  return problem and failure.input("%s: %s", name, problem) or result
end

---@param place texcost.BytesPlace
---@param bytes integer
---@return string head up to so many bytes
---@return integer file_bytes
function header.peek(place, bytes)
  local reader <close>, file_bytes = core.open_bytes(place)
  return reader:read(bytes), file_bytes
end

---@param path string
---@return boolean
function header.exists(path)
  return header.try(header.peek, { path = path }, 0) ~= nil
end

---@param path string
---@return boolean
function header.is_named_gzip(path)
  return path:lower():sub(-3) == ".gz"
end

---@param path string a header's
---@param name string as the header gives it
---@return string
function header.beside(path, name)
  return name:sub(1, 1) == "/" and name or path:match("^(.-)[^/]*$") .. name
end

---The lines of a text header, without their ends or the blanks around them.
---@param path string
---@param offset integer? of the first line
---@return fun(): string?, integer each line, and the bytes up to the next
function header.lines(path, offset)
  local text = header.peek({ path = path, offset = offset }, LONGEST_TEXT)
  local position = text:match("^\u{FEFF}()") or 1
  return function()
    local stop = text:find("\n", position, true)
    if position > #text or not (stop or #text < LONGEST_TEXT) then
      return nil, position - 1
    end
    local line = text:sub(position, stop)
    position = position + #line
    return line:match("^.*%S", line:find("%S") or 1) or "", position - 1
  end
end

---@param text string?
---@return integer?
function header.integer(text)
  return math.tointeger(tonumber((text or ""):match("^[+-]?%d+$") or ""))
end

---@param text string?
---@param count integer?
---@return integer[]? extents nil unless there are so many, and all are positive
function header.extents(text, count)
  local extents = {}
  for word in (text or ""):gmatch("%S+") do
    local extent = header.integer(word)
    if not extent or extent < 1 then
      return nil
    end
    extents[#extents + 1] = extent
  end
  return #extents > 0 and #extents == count and extents or nil
end

---@param path string
---@param encoding "png"|"tiff"
---@return texcost.FileHeader found of one page
---@return texcost.ImageFacts
function header.of_image(path, encoding)
  local reader, facts = core.open_image(path, encoding)
  reader:close()
  local found = {
    format = assert(element.of(facts.kind, facts.bits)),
    extents = { facts.width, facts.height },
    channels = facts.channels,
    is_grey = facts.is_grey,
    encoding = encoding,
  }
  return found, facts
end

---@param found texcost.FileHeader
---@return integer
function header.data_bytes(found)
  return stream.product(found.extents) * (found.channels or 1) * found.format.bytes
end

---Checks the number of values, and that the file is long enough where that can be told at once.
---An offset of -1 is settled here: it means that the values end where the file does.
---@param found texcost.FileHeader
function header.check(found)
  local scalars = 1.0 * (found.channels or 1)
  for _, extent in ipairs(found.extents) do
    scalars = scalars * math.max(0, extent)
  end
  if not (scalars >= 1 and scalars <= MOST_SCALARS) then
    failure.input("its header gives %.0f values; expected 1 to 2^40", scalars)
  end
  local _, file_bytes = header.peek({ path = found.path }, 0)
  local is_plain = not found.is_compressed and found.encoding ~= "text"
  if found.offset == -1 and not is_plain then
    failure.input("only plain binary data can be found from the file's end")
  elseif found.offset and is_plain then
    local needed = header.data_bytes(found)
    found.offset = found.offset == -1 and math.max(0, file_bytes - needed) or found.offset
    local left = math.max(0, math.max(0, file_bytes - found.offset) - (found.skip or 0))
    if left < needed then
      failure.input("it is cut short: expected %d bytes of data, found %d", needed, left)
    end
  end
end

return header
