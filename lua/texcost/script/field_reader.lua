-- Reads the fields of a table that a script wrote, and says what is wrong with them.

local core = require "texcost.core"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local spelling = require "texcost.spelling"

local field_reader = {}

---@class texcost.FieldReader
---@field at texcost.Place
---@field title string
---@field values table
local FieldReader = {}
FieldReader.__index = FieldReader

---@param at texcost.Place
---@param title string such as `tc.texture`
---@param values any
---@param names string[] the valid fields
---@return texcost.FieldReader
function field_reader.new(at, title, values, names)
  if object.kind(values) ~= "table" then
    place.refuse(at, title, "a table", values)
  end
  local self = setmetatable({ at = at, title = title, values = values }, FieldReader)
  local valid = {}
  for _, name in ipairs(names) do
    valid[name] = true
  end
  for _, key in ipairs(object.sorted_keys(values)) do
    if type(key) ~= "string" then
      local found = object.describe(values[key])
      self:fail(nil, "%s needs a field's name (one of: %s)", found, spelling.list(names))
    elseif not valid[key] then
      self:fail(key, "unknown field '%s'; %s", key, spelling.suggest(key, names))
    end
  end
  return self
end

---@param key string? the field whose line the error gives
---@param format string
---@param ... any
---@return any never
function FieldReader:fail(key, format, ...)
  return place.fail(place.field(self.at, key), "%s: %s", self.title, format:format(...))
end

---@param key string
---@param expected string
---@param found any defaults to the field's value
function FieldReader:refuse(key, expected, found)
  if found == nil then
    found = self.values[key]
  end
  self:fail(key, "%s: expected %s, found %s", key, expected, object.describe(found))
end

---@param ... string the fields that must be there
function FieldReader:require(...)
  for _, key in ipairs { ... } do
    if self.values[key] == nil then
      self:fail(nil, "the field '%s' is missing", key)
    end
  end
end

---@param key string
---@param kind string a Lua type, or the kind of an object
---@return any
function FieldReader:typed(key, kind)
  local value = self.values[key]
  if value ~= nil and object.kind(value) ~= kind then
    self:refuse(key, kind == "boolean" and "true or false" or "a " .. kind)
  end
  return value
end

---The sorted keys of the table in field `key`, which must all be strings.
---@param key string
---@param expected string
---@return string[]
function FieldReader:names(key, expected)
  local names = object.sorted_keys(self:typed(key, "table") or {})
  for _, name in ipairs(names) do
    if type(name) ~= "string" then
      self:refuse(key, expected)
    end
  end
  return names
end

---@param key string
---@param least integer
---@return integer?
function FieldReader:integer(key, least)
  local value = object.integer(self.values[key])
  if self.values[key] ~= nil and not (value and value >= least) then
    self:refuse(key, ("a whole number of at least %d"):format(least))
  end
  return value
end

---@param key string
---@param choices string[] the default first
---@param value any defaults to the field's value
---@return any
function FieldReader:choice(key, choices, value)
  if value == nil then
    value = self.values[key]
  end
  for _, choice in ipairs(choices) do
    if value == nil or value == choice then
      return choice
    end
  end
  self:refuse(key, 'one of "' .. table.concat(choices, '", "') .. '"', value)
end

---Reads a list. A single value is accepted as a list of one.
---@param key string
---@param kind string of its items
---@param most integer?
---@return any[]?
function FieldReader:list(key, kind, most)
  local value = self.values[key]
  if value == nil then
    return nil
  end
  local list = object.kind(value) == kind and { value } or value
  local length = object.list_length(list)
  local expected = ("a %s or a list of %s"):format(kind, most and "up to " .. most or "them")
  if not length or (most and (length == 0 or length > most)) then
    self:refuse(key, expected)
  end
  for _, item in ipairs(list) do
    if object.kind(item) ~= kind then
      self:refuse(key, expected, item)
    end
  end
  return table.move(list, 1, #list, 1, {})
end

---@param key string
---@return integer[]? extents one to three
function FieldReader:extents(key)
  local extents = self:list(key, "number", 3)
  if not extents then
    return nil
  end
  for axis, extent in ipairs(extents) do
    extents[axis] = object.integer(extent)
    if not extents[axis] or extent < 1 then
      self:refuse(key, "whole numbers of at least 1", extent)
    end
  end
  return extents
end

---A name that is safe in a file's name, a table and a command line.
---@param key string
---@return string?
function FieldReader:name(key)
  local name = self:typed(key, "string")
  if name and (#name > 100 or not name:find("^[%w_\128-\255][%w_.+ \128-\255-]*$")) then
    self:refuse(key, "up to 100 letters, digits, spaces and _ . + - that begin with a letter")
  end
  return name
end

---Resolves a path, and raises an error at field `key` if nothing is there.
---@param key string
---@param path string relative to the script
---@return string absolute
function FieldReader:existing(key, path)
  local absolute = place.resolve(self.at, path)
  return core.real_path(absolute) or self:fail(key, "%s: %s does not exist", key, absolute)
end

return field_reader
