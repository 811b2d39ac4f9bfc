-- tc.file: finds out what a data file holds.

local core = require "texcost.core"
local failure = require "texcost.failure"
local field_reader = require "texcost.script.field_reader"
local header = require "texcost.data.header"
local object = require "texcost.script.object"
local place = require "texcost.script.place"

local file = {}

local FORCE = ". To read its bytes as they are, give tc.file { offset = 0 }"

---@class texcost.File: texcost.FileIdentity
---@field name string begins its messages: the script's line, and the path as it gives it
---@field path string
---@field header texcost.FileHeader
---@field offset integer? as the script gives it
---@field big boolean? the script says that it is big-endian

---@param self texcost.File
---@param format string
---@param ... any
---@return any never
function file.fail(self, format, ...)
  return failure.input("%s: %s", self.name, format:format(...))
end

---Raises the file's problem, if it has one.
---@param self texcost.File
function file.check(self)
  if self.problem then
    file.fail(self, "%s%s", self.problem, self.can_be_forced and FORCE or "")
  end
end

---A string that is equal only while the same bytes are read in the same way.
---@param self texcost.File
---@return string?
function file.identity(self)
  local parts = { ("%q %s %s"):format(self.path, self.offset, self.big) }
  for _, path in ipairs(self.paths) do
    local stamp = core.file_stamp(path)
    if not stamp then
      return nil
    end
    parts[#parts + 1] = stamp
  end
  return table.concat(parts, " ")
end

---@param path string
---@param offset integer?
---@return texcost.FileIdentity
local function identify(path, offset)
  -- Most scripts read no file, so the formats are loaded only here.
  if offset then
    return { paths = { path } }
  elseif core.file_type(path) == "folder" then
    return require("texcost.data.slices").identify(path)
  end
  return require("texcost.data.formats").identify(path)
end

---Reads a file's header. One that may be raw is refused only when its use shows that it is not.
---@param at texcost.Place
---@param name any
---@param options any
---@return texcost.File
function file.describe(at, name, options)
  if type(name) ~= "string" then
    place.refuse(at, "tc.file", "a path", name)
  end
  local spec =
    field_reader.new(at, "tc.file", options == nil and {} or options, { "offset", "endian" })
  local offset, endian = spec:integer("offset", 0), spec:choice("endian", { "little", "big" })
  local path = place.resolve(at, name)
  if not core.file_type(path) then
    place.fail(at, "tc.file: cannot open %s", select(2, io.open(path, "rb")))
  end
  local self = identify(path, offset) --[[@as texcost.File]]
  self.name, self.path = place.format(at) .. ": " .. name, path
  self.offset, self.big = offset, endian == "big"
  if not self.may_be_raw then
    file.check(self)
  end
  local is_compressed = offset and header.is_named_gzip(path)
  self.header = self.header
    or { is_raw = true, path = path, skip = offset, is_compressed = is_compressed }
  if spec.values.endian and not self.header.is_raw then
    file.fail(self, "endian is for raw files, and this one has a header%s", FORCE)
  end
  return object.new("file", self)
end

return file
