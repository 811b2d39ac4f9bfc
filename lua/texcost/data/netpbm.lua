-- The header of PGM and PPM images, binary or plain.

local element = require "texcost.data.element"

local netpbm = {}

local CHANNELS = { P2 = 1, P3 = 3, P5 = 1, P6 = 3 }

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

---@param head string the start of the file
---@param file_bytes integer
---@return texcost.FileHeader?
---@return string? problem
function netpbm.parse(head, file_bytes)
  local start = head:match("^\u{FEFF}()P[23]") or 1
  local magic = head:sub(start, start + 1)
  local channels = CHANNELS[magic]
  if not channels then
    return nil, "it is not a PGM or PPM image (P2, P3, P5 or P6)"
  end
  local width, after_width = next_number(head, start + 2)
  local height, after_height = next_number(head, after_width)
  local maximum, offset = next_number(head, after_height)
  if not (width and height and maximum) or maximum < 1 or maximum > 65535 then
    return nil, "its header is damaged: expected a width, a height and a maximum up to 65535"
  end
  local format = assert(element.of("unsigned", maximum > 255 and 16 or 8))
  local plain = magic == "P2" or magic == "P3"
  -- One blank ends the header, but Windows programs write CRLF; the length tells which it is.
  local spare = plain and 0 or file_bytes - offset - width * height * channels * format.bytes
  if spare == 1 and head:sub(offset, offset + 1) == "\r\n" then
    offset = offset + 1
  elseif spare > 0 and head:find("^[%s#]", offset + 1) then
    local problem = "it is longer than its header says, by %d bytes, and its first pixel could be "
      .. "part of the header: end the header with one line break, and the file with the last pixel"
    return nil, problem:format(spare)
  end
  return {
    format = format,
    extents = { width, height },
    channels = channels,
    offset = offset,
    big = not plain,
    encoding = plain and "text" or nil,
  }
end

return netpbm
