-- The header of NRRD: https://teem.sourceforge.net/nrrd/format.html

local element = require "texcost.data.element"
local failure = require "texcost.failure"
local header = require "texcost.data.header"

local nrrd = {}

local CONVERT = "convert it with: unu save -f nrrd -e raw -i FILE -o a.nrrd"
local PERMUTE = "move it to the front with unu permute"
local MOST_AXES = 16

local ENCODINGS =
  { raw = "raw", gz = "gzip", gzip = "gzip", ascii = "text", text = "text", txt = "text" }

-- The kinds of axis along which values are sampled. Any other kind lists one sample's components.
local DOMAINS = { domain = true, space = true, time = true }

---@param name string such as `unsigned short int`, `uint16` or `uint16_t`
---@return texcost.Element?
local function format_named(name)
  local sign, bits = name:gsub("_t$", ""):match("^(u?)int(%d%d?)$")
  if bits then
    return element.of(sign == "u" and "unsigned" or "signed", header.integer(bits) or 0)
  end
  local format = element.named((name:gsub("^signed ", ""):gsub("([tg]) int$", "%1")))
  return format and format.channels == 1 and format or nil
end

---@param start texcost.FileStart
---@return table<string, string> fields by their names without spaces
---@return integer? offset past the blank line that ends them, if there is one
local function read_fields(start)
  local fields, lines = {}, header.lines(start.path)
  if not (lines() or ""):find("^NRRD000[1-5]$") then
    failure.input("it does not begin with a line from NRRD0001 to NRRD0005")
  end
  for line, offset in lines do
    if line == "" then
      return fields, offset
    end
    local name, value = line:match("^([%a ]+):%s+(.*)$")
    if name then
      fields[name:gsub(" ", ""):lower()] = value
    end
  end
  return fields
end

---@param fields table<string, string>
---@param axis integer
---@return boolean? nil if the header does not say
local function lists_components(fields, axis)
  local before = "^" .. ("%S+%s+"):rep(axis - 1)
  local kind = (fields.kinds or ""):lower():match(before .. "(%S+)")
  local direction = (fields.spacedirections or "")
    :gsub("%([^()]*%)", "() ")
    :match(before .. "(%S+)")
  if direction or (kind and kind ~= "???" and kind ~= "none") then
    return not DOMAINS[kind] and (direction or "none") == "none"
  end
end

---Makes channels of the first axis that lists a sample's components, if an element can hold them.
---@param fields table<string, string>
---@param found texcost.FileHeader
local function take_channels(fields, found)
  local extents = found.extents
  found.channels = lists_components(fields, 1) == false and 1 or nil
  for axis, extent in ipairs(extents) do
    if extent <= 4 and #extents > 1 and lists_components(fields, axis) then
      if axis > 1 and extent > 1 then
        if axis < #extents or found.encoding == "text" then
          failure.input(
            "its axis %d lists components, which cannot be read there; %s",
            axis,
            PERMUTE
          )
        end
        found.encoding = "planar"
      end
      found.channels = table.remove(extents, axis)
      return
    end
  end
end

---@param path string
---@param offset integer
---@param count integer
---@return integer offset past so many more lines
local function skip_lines(path, offset, count)
  local lines, bytes = header.lines(path, offset), 0
  for _ = 1, count do
    local line, past = lines()
    bytes = line and past or failure.input("it has fewer lines than its line skip")
  end
  return offset + bytes
end

---@param start texcost.FileStart
---@return texcost.FileHeader
function nrrd.parse(start)
  local fields, offset = read_fields(start)
  local format = format_named((fields.type or ""):lower())
  local extents = header.extents(fields.sizes, header.integer(fields.dimension))
  local encoding = ENCODINGS[(fields.encoding or ""):lower()]
  local endian, name = (fields.endian or ""):lower(), fields.datafile
  local lines, skip = header.integer(fields.lineskip or "0"), header.integer(fields.byteskip or "0")
  if not (extents and #extents <= MOST_AXES and fields.type and fields.encoding) then
    failure.input("its NRRD header needs a type, an encoding, a dimension, and as many sizes")
  elseif not format then
    failure.input("its type, '%s', is not a number's", fields.type)
  elseif not encoding then
    failure.input("its encoding, '%s', cannot be read; %s", fields.encoding, CONVERT)
  elseif format.bytes > 1 and encoding ~= "text" and endian ~= "big" and endian ~= "little" then
    failure.input("its NRRD header needs 'endian: little' or 'endian: big'")
  elseif not (lines and skip) or lines < 0 or skip < -1 then
    failure.input("its line skip or byte skip is not a count")
  elseif not (name or offset) then
    failure.input("its NRRD header names no data file, and no blank line ends it")
  elseif name and ((name .. " "):find("^LIST ") or name:find("%%%d*d.* %-?%d+$")) then
    failure.input("its data is in several files; %s", CONVERT)
  end
  local path = name and header.beside(start.path, name) or start.path
  local found = {
    format = format,
    extents = extents,
    path = path,
    offset = skip == -1 and -1 or skip_lines(path, not name and offset or 0, assert(lines)),
    skip = math.max(0, skip),
    is_compressed = encoding == "gzip",
    encoding = encoding == "text" and "text" or nil,
    big = endian == "big" and encoding ~= "text",
  }
  take_channels(fields, found)
  return found
end

return nrrd
