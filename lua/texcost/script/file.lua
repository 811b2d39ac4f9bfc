-- tc.file: finds out what a data file holds.

local core = require "texcost.core"
local failure = require "texcost.failure"
local field_reader = require "texcost.script.field_reader"
local header = require "texcost.data.header"
local object = require "texcost.script.object"
local parts = require "texcost.data.parts"
local place = require "texcost.script.place"

local file = {}

local OPTIONS = { "offset", "endian", "patch", "ranges" }
local FORCE = ". To read its bytes as they are, give tc.file { offset = 0 }"

---@class texcost.File: texcost.FileIdentity
---@field name string begins its messages: the script's line, and the path as it gives it
---@field path string
---@field header texcost.FileHeader
---@field offset integer? as the script gives it
---@field big boolean? the script says that it is big-endian
---@field patch texcost.File? some of its bytes take the place of this one's
---@field ranges texcost.File? which those are; without a patch, the only bytes that count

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

---A string that is equal only while the same bytes are read in the same way. Of the path, only the
---extension bears on that, so two links to one file have one identity.
---@param self texcost.File
---@return string?
function file.identity(self)
  local words = { ("%q %s %s"):format(self.path:match("%.[^/]*$") or "", self.offset, self.big) }
  for _, path in ipairs(self.paths) do
    local stamp = core.file_stamp(path)
    if not stamp then
      return nil
    end
    words[#words + 1] = stamp
  end
  return table.concat(words, " ")
end

---@param self texcost.File
---@param stored texcost.Element
---@param bytes integer that the contents have
---@return texcost.Part[]? nil if its values need decoding or conversion
function file.parts(self, stored, bytes)
  local whole = not self.big and parts.of_file(self.header, stored, bytes) or nil
  if not self.ranges then
    return whole and { whole }
  end
  local patch = parts.of_file((self.patch or self).header, stored, bytes)
  if not (whole and patch) then
    local problem = "it and any patch must each hold %d bytes of %s, uncompressed and little-endian"
    return file.fail(self, problem, bytes, stored.scalar)
  end
  local ranges <close>, length = core.open_bytes { path = self.ranges.path }
  return parts.patch(self.patch and whole, patch, ranges:read(length))
    or file.fail(
      self.ranges,
      "expected lines of an offset and a length, in order and within %d bytes",
      bytes
    )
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
  local spec = field_reader.new(at, "tc.file", options == nil and {} or options, OPTIONS)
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
  if spec.values.patch ~= nil or spec.values.ranges ~= nil then
    spec:require("ranges")
    self.patch = spec.values.patch
      and file.describe(at, spec:typed("patch", "string"), { offset = offset })
    self.ranges = file.describe(at, spec:typed("ranges", "string"), { offset = 0 })
    table.move(
      { self.ranges.path, self.patch and self.patch.path },
      1,
      2,
      #self.paths + 1,
      self.paths
    )
  end
  return object.new("file", self)
end

return file
