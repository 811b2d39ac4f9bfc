-- The user's source files as they are now: those that were measured, and the headers that they
-- include.

local core = require "texcost.core"
local origin = require "texcost.project.origin"
local paths = require "texcost.project.paths"
local system = require "texcost.cxx.system"
local tokens = require "texcost.cxx.tokens"

local project = {}

---The program's -I options are not known. So a header is looked for in these subfolders, of its
---includer's folder and of so many above that.
local USUAL_FOLDERS, MOST_LEVELS_UP = { "", "/include", "/inc", "/src", "/common", "/Common" }, 4

local NOT_KEPT = "its source was not found, or does not fit the program's line numbers"
local MISSING = "its source is no longer at %s"
local CHANGED = "its source has changed since it was measured"
local NEWER = "%s is newer than the program, which may have been built from other text. Build the "
  .. "program again"

---@class texcost.UserFile
---@field path string real
---@field text string
---@field hash string
---@field built_ns integer? when a program was built from it, unless texcost compiled it
---@field included_by { file: texcost.UserFile, at: integer }? the first #include that was seen
---@field includes texcost.UserFile[]?
---@field private tokens texcost.Code?
local File = {}
File.__index = File

---@return texcost.Code
function File:code()
  self.tokens = self.tokens or tokens.read(self.text)
  return self.tokens
end

---@class texcost.Project
---@field measured texcost.UserFile[] that still have the text that was measured
---@field folders string[] in which headers are looked for; those that were guessed are added
---@field is_confirmed boolean? the files compile to the program's own code, whatever their dates
---@field private by_path table<string, texcost.UserFile|false>
---@field package by_text table<string, texcost.UserFile|string> by name and hash; or why not
local Project = {}
Project.__index = Project

---@param path string
---@return texcost.UserFile?
function Project:read(path)
  local real = core.real_path(path) or path
  if self.by_path[real] == nil then
    local stream <close> = core.file_type(real) == "file" and io.open(real, "rb") or nil
    local text = stream and stream:read("a")
    self.by_path[real] = text
        and setmetatable({ path = real, text = text, hash = core.hash(text) }, File)
      or false
  end
  return self.by_path[real] or nil
end

---@param sources { path: string, hash: string? }[] that were measured, or a capture's copies
---@param folders string[]? that are known to have headers
---@return texcost.Project
function project.open(sources, folders)
  local fields = { measured = {}, by_path = {}, by_text = {} }
  fields.folders = { table.unpack(folders or {}) }
  local self = setmetatable(fields, Project)
  for _, source in ipairs(sources) do
    local original, built_ns = origin.of(source.path)
    local key = source.path:match("[^/]*$") .. "/" .. (source.hash or "")
    local is_new = not (self.by_text[key] or source.path:find("%.ptx$") or system.owns(source.path))
    local file = is_new and self:read(original or source.path)
    if file and file.hash == source.hash then
      self.by_text[key], file.built_ns = file, built_ns
      table.insert(self.measured, file)
    elseif is_new then
      self.by_text[key] = file and CHANGED or MISSING:format(original or source.path)
    end
  end
  return self
end

---@private
---@param file texcost.UserFile
---@param name string as its #include has it
---@param is_quoted boolean otherwise the compiler must be told even of the file's own folder
---@return texcost.UserFile?
function Project:find_header(file, name, is_quoted)
  local folder = paths.folder(file.path)
  local found = name:find("^/") and self:read(name)
    or is_quoted and self:read(folder .. "/" .. name)
    or nil
  for _, known in ipairs(self.folders) do
    found = found or self:read(known .. "/" .. name)
  end
  -- A name with no dot, such as <array>, is the standard library's.
  for _ = 0, name:find(".", 1, true) and MOST_LEVELS_UP or -1 do
    for _, usual in ipairs(USUAL_FOLDERS) do
      if not found and not system.owns(folder .. usual) then
        found = self:read(folder .. usual .. "/" .. name)
        self.folders[#self.folders + 1] = found and folder .. usual or nil
      end
    end
    folder = paths.folder(folder)
  end
  return found and not system.owns(found.path) and found or nil
end

---A file, and all of the user's that it may include.
---@param file texcost.UserFile
---@return texcost.UserFile[]
function Project:reach(file)
  local all, seen = { file }, { [file] = true }
  for _, each in ipairs(all) do
    if not each.includes then
      each.includes = {}
      for at, opener, name in each.text:gmatch('()#[ \t]*include[ \t]*(["<])([^\n">]+)') do
        local header = self:find_header(each, name, opener == '"')
        if header then
          header.included_by = header.included_by or { file = each, at = at }
          table.insert(each.includes, header)
        end
      end
    end
    for _, header in ipairs(each.includes) do
      all[#all + 1], seen[header] = not seen[header] and header or nil, true
    end
  end
  return all
end

---The files that may be compiled together with one: all that it or its measured includers reach.
---@param file texcost.UserFile
---@return texcost.UserFile[]
function Project:around(file)
  local all, seen = {}, {}
  for _, top in ipairs { file, table.unpack(self.measured) } do
    local reached, has_file = self:reach(top), false
    for _, each in ipairs(reached) do
      has_file = has_file or each == file
    end
    for _, each in ipairs(has_file and reached or {}) do
      all[#all + 1], seen[each] = not seen[each] and each or nil, true
    end
  end
  return all
end

---A change may rest on a proof about the program's code, so it is not made to any other code.
---@param file texcost.UserFile one that was measured
---@return string? reason why it may not be what the program was built from
function Project:doubt(file)
  for _, each in ipairs(file.built_ns and not self.is_confirmed and self:around(file) or {}) do
    if core.file_written(each.path) > file.built_ns then
      return NEWER:format(each.path:match("[^/]*$"))
    end
  end
  return nil
end

---@param place { file: string?, hash: string? } as a record has it
---@return texcost.UserFile? nil if it may not be edited
---@return string? reason
function Project:find(place)
  local found = place.hash and (self.by_text[place.file .. "/" .. place.hash] or CHANGED)
  if type(found) ~= "table" then
    return nil, found --[[@as string?]] or NOT_KEPT
  end
  local doubt = self:doubt(found)
  return not doubt and found or nil, doubt
end

return project
