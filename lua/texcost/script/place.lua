-- A place is a file and line in a user's script. Errors about a script begin with one.

local failure = require "texcost.failure"
local object = require "texcost.script.object"

local place = {}

---@class texcost.Place
---@field path string absolute
---@field folder string the experiment's, which paths are relative to
---@field line integer
---@field last_line integer? set where the place is a function, not a table's constructor
---@field occurrence integer? from 1: which table is meant, if there are several at this place

---The folder of each loaded script, by the name of its chunk.
---@type table<string, string>
local folders = {}

---Marks a Lua file as a user's script, so that its stack frames can be given as places.
---@param path string
---@param folder string
function place.register(path, folder)
  folders["@" .. path] = folder
end

---The innermost line of a script on the stack.
---@return texcost.Place?
function place.innermost()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then
      break
    elseif folders[frame.source] then
      local path, folder = frame.source:sub(2), folders[frame.source]
      return { path = path, folder = folder, line = frame.currentline }
    end
  end
end

---@param action function
---@return texcost.Place? place nil unless a script defines it
function place.of_function(action)
  local info = debug.getinfo(action, "S")
  local folder = folders[info.source]
  return folder
    and {
      path = info.source:sub(2),
      folder = folder,
      line = info.linedefined,
      last_line = info.lastlinedefined,
    }
end

---@param at texcost.Place
---@return string text from the place's line on, without comments
local function text_from(at)
  local lines, number = {}, 0
  local file <close> = io.open(at.path, "rb")
  for line in file and file:lines() or function() end do
    number = number + 1
    if number > (at.last_line or number) then
      break
    elseif number >= at.line then
      lines[#lines + 1] = line:gsub("%-%-.*", "")
    end
  end
  return table.concat(lines, "\n")
end

---Narrows a place to the line that sets `key`. Lua records no line for a table's field, so
---this searches the source.
---@param at texcost.Place
---@param key any
---@return texcost.Place
function place.field(at, key)
  if type(key) ~= "string" or not key:find("^[%w_]+$") then
    return at
  end
  local text = text_from(at)
  if not at.last_line then
    text = text:match("^[^\n{]*%b{}") or ""
  end
  local found, shallowest = {}, math.huge
  for position in text:gmatch("[{,;]%s*()" .. key .. "%s*=[^=]") do
    local before = text:sub(1, position --[[@as integer]])
    local depth = select(2, before:gsub("{", "")) - select(2, before:gsub("}", ""))
    if depth < shallowest then
      found, shallowest = {}, depth
    end
    if depth == shallowest then
      local _, newlines = before:gsub("\n", "")
      found[#found + 1] = at.line + newlines
    end
  end
  local line = found[at.occurrence or 1] or found[#found]
  return line and { path = at.path, folder = at.folder, line = line } or at
end

---@param at texcost.Place
---@return string `file:line`
function place.format(at)
  local inside = at.path:sub(1, #at.folder + 1) == at.folder .. "/"
  return ("%s:%d"):format(inside and at.path:sub(#at.folder + 2) or at.path, at.line)
end

---@param at texcost.Place
---@param format string
---@param ... any
---@return any never it always raises; the type allows `value or place.fail(...)`
function place.fail(at, format, ...)
  return failure.input("%s: %s", place.format(at), format:format(...))
end

---@param at texcost.Place
---@param title string
---@param expected string
---@param found any
---@return any never
function place.refuse(at, title, expected, found)
  return place.fail(at, "%s: expected %s, found %s", title, expected, object.describe(found))
end

---@param at texcost.Place
---@param path string as the script gives it
---@return string absolute
function place.resolve(at, path)
  return path:sub(1, 1) == "/" and path or at.folder .. "/" .. path
end

return place
