-- The header of MetaImage, as ITK writes it in .mha and .mhd files.

local element = require "texcost.data.element"
local failure = require "texcost.failure"
local header = require "texcost.data.header"

local metaimage = {}

local CONVERT = 'convert it with SimpleITK.WriteImage(SimpleITK.ReadImage(path), "a.mha")'

---@param name string such as `MET_USHORT` or `MET_LONG_LONG_ARRAY`
---@return texcost.Element?
local function format_named(name)
  local scalar = name:gsub("_ARRAY$", ""):match("^MET_([%u_]+)$") or ""
  -- MET_LONG has 32 bits on every machine.
  return element.named((scalar:lower():gsub("^(u?)long$", "%1int"):gsub("_", "")))
end

---@param start texcost.FileStart
---@return table<string, string> fields
---@return integer? offset past ElementDataFile, which is the last
local function read_fields(start)
  local fields = {}
  for line, offset in header.lines(start.path) do
    local name, value = line:match("^([%w_]+)%s*[=:]%s*(.*)$")
    if name then
      fields[name] = value
    end
    if name == "ElementDataFile" then
      return fields, offset
    end
  end
  return failure.input("it has no MetaImage header that ends in ElementDataFile")
end

---@param value string?
---@return boolean
local function is_true(value)
  return (value or ""):find("^[Tt1]") ~= nil
end

---@param start texcost.FileStart
---@return texcost.FileHeader
function metaimage.parse(start)
  local fields, offset = read_fields(start)
  local format = format_named(fields.ElementType or "")
  local extents = header.extents(fields.DimSize, header.integer(fields.NDims))
  local channels = header.integer(fields.ElementNumberOfChannels or "1")
  local skip, name = header.integer(fields.HeaderSize or "0"), fields.ElementDataFile
  local is_text, is_local = not is_true(fields.BinaryData or "True"), name:upper() == "LOCAL"
  if not (extents and fields.ElementType) then
    failure.input(
      "its MetaImage header needs an ElementType, NDims, and as many extents in DimSize"
    )
  elseif not format then
    failure.input("its ElementType, '%s', is not a number's", fields.ElementType)
  elseif not (channels and skip) or channels < 1 or skip < -1 then
    failure.input("its ElementNumberOfChannels or HeaderSize is not a count")
  elseif (name .. " "):find("^LIST ") or name:find("%%%d*d") then
    failure.input("its data is in several files; %s", CONVERT)
  elseif channels > 4 then
    table.insert(extents, 1, channels)
  end
  local path = is_local and start.path or header.beside(start.path, name)
  -- ITK takes a data file that was gzipped after its header was written.
  if not header.exists(path) and header.exists(path .. ".gz") then
    path = path .. ".gz"
  end
  return {
    format = format,
    extents = extents,
    channels = channels <= 4 and channels or 1,
    path = path,
    offset = is_local and skip == 0 and offset or skip,
    is_compressed = not is_text and is_true(fields.CompressedData)
      or not is_local and header.is_named_gzip(path),
    encoding = is_text and "text" or nil,
    big = not is_text and is_true(fields.BinaryDataByteOrderMSB or fields.ElementByteOrderMSB),
  }
end

return metaimage
