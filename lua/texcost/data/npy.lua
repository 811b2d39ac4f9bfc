-- The header of NumPy's .npy format.

local element = require "texcost.data.element"
local failure = require "texcost.failure"

local npy = {}

npy.MAGIC = "\x93NUMPY"

local MOST_AXES = 32

local KINDS = { f = "float", i = "signed", u = "unsigned", b = "unsigned", c = "float" }
local LETTERS = { float = "f", signed = "i", unsigned = "u" }

---@param shape string the inside of Python's tuple
---@return integer[]? extents x first
local function parse_shape(shape)
  local extents = {}
  for word in shape:gmatch("[^,%s]+") do
    local extent = math.tointeger(tonumber(word:match("^(%d+)L?$") or ""))
    if not extent then
      return nil
    end
    table.insert(extents, 1, extent)
  end
  return #extents > 0 and extents or { 1 }
end

---@param start texcost.FileStart
---@return texcost.FileHeader
function npy.parse(start)
  local head = start.head
  local version = head:byte(#npy.MAGIC + 1)
  if head:sub(1, #npy.MAGIC) ~= npy.MAGIC or #head < 12 or version < 1 or version > 3 then
    failure.input("it is not a .npy file of version 1 to 3")
  end
  local length, first = string.unpack(version == 1 and "<I2" or "<I4", head, #npy.MAGIC + 3)
  local text = head:sub(first, first + length - 1):gsub('"', "'")
  local dtype = text:match("'descr'%s*:%s*'([^']*)'") or text:match("'descr'%s*:%s*(%[)")
  local order = text:match("'fortran_order'%s*:%s*(%a+)")
  local shape = text:match("'shape'%s*:%s*%(([^()]*)%)")
  local extents = shape and parse_shape(shape)
  if #text < length or not (dtype and extents and (order == "True" or order == "False")) then
    failure.input("its .npy header is damaged")
  end
  local endian, letter, bytes = dtype:match("^([<>|=]?)([fiubc])(%d%d?)$")
  local channels = letter == "c" and 2 or nil
  local format = letter and element.of(KINDS[letter], 8 * tonumber(bytes) // (channels or 1))
  if not format then
    local found = dtype == "[" and "a structured dtype" or ("the dtype '%s'"):format(dtype)
    failure.input("it has %s; save integers, floats or complex numbers", found)
  elseif order == "True" and #extents > MOST_AXES then
    failure.input("it has too many axes for Fortran order; save numpy.ascontiguousarray(a) instead")
  end
  return {
    format = format,
    extents = extents,
    channels = channels,
    offset = first + length - 1,
    big = endian == ">",
    encoding = order == "True" and #extents > 1 and "fortran" or nil,
  }
end

---@param stored texcost.Element
---@param size integer[] x first
---@param bytes integer? to pad it to; a multiple of 64
---@return string
function npy.header(stored, size, bytes)
  local shape = { stored.channels > 1 and stored.channels or nil }
  for _, extent in ipairs(size) do
    table.insert(shape, 1, extent)
  end
  local text = ("{'descr': '%s%s%d', 'fortran_order': False, 'shape': (%s%s), }"):format(
    stored.bits == 8 and "|" or "<",
    LETTERS[stored.kind],
    stored.bits // 8,
    table.concat(shape, ", "),
    #shape == 1 and "," or ""
  )
  -- The data begins on a multiple of 64 bytes.
  local padding = -(#npy.MAGIC + 4 + #text + 1) % (bytes or 64)
  return npy.MAGIC .. "\1\0" .. string.pack("<s2", text .. (" "):rep(padding) .. "\n")
end

return npy
