-- Makes the .npy files of a capture. A large recorded file becomes one by a hard link, so captures
-- share it as their recordings did. Anything else is copied, a piece at a time.

local core = require "texcost.core"
local memory = require "texcost.capture.memory"
local npy = require "texcost.data.npy"
local save = require "texcost.data.save"
local stream = require "texcost.data.stream"
local syntax = require "texcost.codegen.syntax"

local files = {}

---The data files of one capture.
---@class texcost.CaptureFiles
---@field bytes integer on disk, without holes and without files that an earlier capture has
---@field private capture texcost.RawCapture
---@field private folder string
local Files = {}
Files.__index = Files

---@param capture texcost.RawCapture
---@param folder string
---@return texcost.CaptureFiles
function files.new(capture, folder)
  return setmetatable({ capture = capture, folder = folder, bytes = 0 }, Files)
end

---@param name string
---@param options string? source
---@return string source
local function spell(name, options)
  return ("tc.file(%s%s)"):format(syntax.quote(name .. ".npy"), options and ", " .. options or "")
end

---@param source texcost.Stream
---@param name string
---@param stored texcost.Element
---@param size integer[] x first
---@return string source of the tc.file that reads it
function Files:copy(source, name, stored, size)
  save.npy(("%s/%s.npy"):format(self.folder, name), stored, size, source)
  self.bytes = self.bytes + stream.product(size) * stored.bytes
  return spell(name)
end

---Fails if the file has more than these elements, if another capture reads it as another type or
---shape, and on a file system with no links.
---@private
---@param file texcost.RecordedFile
---@param name string
---@param stored texcost.Element
---@param size integer[]
---@return boolean
function Files:link(file, name, stored, size)
  local path = ("%s/%s.npy"):format(self.folder, name)
  local added = file.bytes == stream.product(size) * stored.bytes
    and core.link_with_header(file.path, path, npy.header(stored, size, file.room))
  self.bytes = self.bytes + (added or 0)
  return added and true or false
end

---Saves what a buffer or an array held before the launch.
---@param recorded texcost.RecordedBytes
---@param name string
---@param stored texcost.Element
---@param size integer[] x first
---@return string source of the tc.file that reads it
function Files:before(recorded, name, stored, size)
  if self:link(memory.file(self.capture, recorded, "before"), name, stored, size) then
    return spell(name)
  end
  return self:copy(memory.stream(self.capture, recorded, "before"), name, stored, size)
end

---Saves what it held afterwards.
---@param recorded texcost.RecordedBytes
---@param name string
---@param stored texcost.Element
---@param size integer[] x first
---@param before_name string under which `before` saved it, unless it began as zeros
---@return string source of the tc.file that reads it
function Files:after(recorded, name, stored, size, before_name)
  local file = memory.file(self.capture, recorded, "after")
  if not file.partial and self:link(file, name .. ".after", stored, size) then
    return spell(name .. ".after")
  elseif not (file.partial and self:link(file, name .. ".changed", stored, size)) then
    local source = memory.stream(self.capture, recorded, "after")
    return self:copy(source, name .. ".after", stored, size)
  end
  local lines = {}
  for index, change in ipairs(recorded.changes) do
    lines[index] = ("%d %d\n"):format(change.offset, change.bytes)
  end
  core.write_file(("%s/%s.changed.txt"):format(self.folder, name), table.concat(lines))
  local patch, ranges = syntax.quote(name .. ".changed.npy"), syntax.quote(name .. ".changed.txt")
  return spell(before_name, ("{ patch = %s, ranges = %s }"):format(patch, ranges))
end

return files
