-- The header of PGM and PPM images, binary or plain, and of PFM.

local element = require "texcost.data.element"
local failure = require "texcost.failure"

local netpbm = {}

local CHANNELS = { P2 = 1, P3 = 3, P5 = 1, P6 = 3, Pf = 1, PF = 3 }

---@param head string
---@param position integer
---@return integer? number
---@return integer position past it
local function next_number(head, position)
  repeat
    local before = position
    position = head:match("^%s*()", position)
    position = head:match("^#[^\r\n]*()", position) or position
  until position == before
  local digits = head:match("^%d+", position) or ""
  return math.tointeger(tonumber(digits)), position + #digits
end

---@param start texcost.FileStart
---@return texcost.FileHeader
function netpbm.parse(start)
  local head = start.head
  local first = head:match("^\u{FEFF}()P[23]") or 1
  local magic = head:sub(first, first + 1)
  local channels, is_float = CHANNELS[magic], magic:lower() == "pf"
  if not channels then
    failure.input("it is not a PGM, PPM or PFM image (P2, P3, P5, P6, Pf or PF)")
  end
  local width, after_width = next_number(head, first + 2)
  local height, after_height = next_number(head, after_width)
  local last, offset = next_number(head, after_height)
  if is_float then
    -- PFM ends with a scale, whose sign gives the byte order.
    local word, after = head:match("^%s+(%S+)()", after_height)
    last, offset = tonumber(word or ""), after or offset
  end
  offset = head:match("^#[^\r\n]*()", offset) or offset
  local is_valid = width and height and last and last ~= 0 and head:find("^%s", offset)
  if not is_valid or (last > 65535 and not is_float) then
    local expected = is_float and "a scale" or "a maximum up to 65535"
    failure.input("its header is damaged: expected a width, a height and %s", expected)
  end
  local format = assert(element.named(is_float and "float" or last > 255 and "ushort" or "uchar"))
  local plain = magic == "P2" or magic == "P3"
  -- One blank ends the header, but Windows programs write CRLF; the length tells which it is.
  local spare = plain and 0 or start.bytes - offset - width * height * channels * format.bytes
  if spare == 1 and head:sub(offset, offset + 1) == "\r\n" then
    offset = offset + 1
  elseif spare > 0 and head:find("^[%s#]", offset + 1) then
    local problem = "it is longer than its header says, by %d bytes, and its first pixel could be "
      .. "part of the header: end the header with one line break, and the file with the last pixel"
    failure.input(problem, spare)
  end
  return {
    format = format,
    extents = { width, height },
    channels = channels,
    offset = offset,
    big = not plain and last > 0,
    encoding = plain and "text" or is_float and "bottom-up" or nil,
  }
end

return netpbm
