-- A result in the making: its header, its cases in order, and the sources that they came from.

local core = require "texcost.core"
local excerpt = require "texcost.result.excerpt"
local store = require "texcost.result.store"

local record = {}

local LONGEST_KEPT_SOURCE = 1 << 20
---@class texcost.Record
---@field result texcost.Result
---@field private prefix string paths below this are stored relative to it
---@field private known table<string, texcost.Source>
---@field private quoted table<string, true> each FILE:LINE whose lines the sources have
local Record = {}
Record.__index = Record

---@type table<string, string> by the file's stamp
local hashes = {}

---A data file may be larger than memory. One that cannot be read counts as empty.
---@param path string
---@return string
function record.hash_file(path)
  local stamp = core.file_stamp(path)
  if hashes[stamp] then
    return hashes[stamp]
  end
  local hash = core.hash_file(path)
  if stamp then
    hashes[stamp] = hash
  end
  return hash or core.hash("")
end

---@private
---@param path string
---@return string
function Record:shorten(path)
  if path:sub(1, #self.prefix) == self.prefix then
    return path:sub(#self.prefix + 1)
  end
  -- A script often lies in a folder beside its source, and its result should move with both.
  local parent = self.result.command == "run" and self.prefix:match("^(/.+/)[^/]+/$")
  return parent and path:sub(1, #parent) == parent and "../" .. path:sub(#parent + 1) or path
end

---@param stored string a path as the result has it
---@return string
function Record:locate(stored)
  return stored:find("^/") and stored or self.prefix .. stored
end

---@param first integer? leaves out the sources before this one
---@return string[] paths absolute
function Record:source_paths(first)
  local paths = {}
  for place = first or 1, #self.result.sources do
    paths[#paths + 1] = self:locate(self.result.sources[place].path)
  end
  return paths
end

---@param source texcost.Source without a hash, the file is read for one. Its text is ignored
function Record:add_source(source)
  local path = self:shorten(source.path)
  if not self.known[path] then
    local hash = source.hash or record.hash_file(source.path)
    self.known[path] = { path = path, hash = hash }
    table.insert(self.result.sources, self.known[path])
  end
end

---Takes a source's contents as they are now, after we have changed them ourselves.
---@param path string
function Record:hash_again(path)
  local known = self.known[self:shorten(path)]
  if known then
    known.hash = record.hash_file(path)
  end
end

---@param sources texcost.Source[]?
---@return string? path of the first whose contents are not those on record
function Record:find_changed(sources)
  for _, source in ipairs(sources or {}) do
    local known = self.known[self:shorten(source.path)]
    if known and source.hash and source.hash ~= known.hash then
      return known.path
    end
  end
  return nil
end

---Gives each source the lines near those of these sites that are new.
---@private
---@param sites texcost.Site[]
function Record:quote(sites)
  local new_lines = {}
  for _, site in ipairs(sites) do
    site.file = site.file and self:shorten(site.file)
    local source, place = self.known[site.file], ("%s:%s"):format(site.file, site.line)
    if source and site.line and not self.quoted[place] then
      self.quoted[place], new_lines[source] = true, new_lines[source] or {}
      table.insert(new_lines[source], site.line)
    end
  end
  for source, lines in pairs(new_lines) do
    local file <close> = io.open(self:locate(source.path), "rb")
    local text = file and file:read(LONGEST_KEPT_SOURCE + 1)
    if text and #text <= LONGEST_KEPT_SOURCE then
      source.text = excerpt.add(source.text, text, lines)
    end
  end
end

---A source's path, and a site's file, is absolute or from the record's folder. The lines near the
---sites are read from there, and added to those of earlier cases.
---@param added texcost.Case[] adding them together reads each source only once
---@param sources texcost.Source[]?
function Record:add_all(added, sources)
  for _, source in ipairs(sources or {}) do
    self:add_source(source)
  end
  local cases, sites = self.result.cases, {}
  for _, case in ipairs(added) do
    table.move(case.sites or {}, 1, #(case.sites or {}), #sites + 1, sites)
    local place = #cases + 1
    while place > 1 and cases[place - 1].index > case.index do
      place = place - 1
    end
    table.insert(cases, place, case)
  end
  self:quote(sites)
end

---@param case texcost.Case
---@param sources texcost.Source[]?
function Record:add(case, sources)
  self:add_all({ case }, sources)
end

---@param command "run"|"stats"|"selfcheck"|"profile"
---@param name string
---@param folder string what the paths of sources are relative to
---@return texcost.Record
function record.new(command, name, folder)
  local result = {
    format = store.FORMAT,
    command = command,
    name = name,
    created = os.date("!%Y-%m-%dT%H:%M:%SZ"),
    versions = { texcost = core.version, cuda = core.toolkit().cuda },
    axes = {},
    sources = {},
    cases = {},
  }
  local prefix = (core.real_path(folder) or folder):gsub("/?$", "/", 1)
  return setmetatable({ result = result, prefix = prefix, known = {}, quoted = {} }, Record)
end

return record
