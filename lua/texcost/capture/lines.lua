-- The source files that the line information of captured PTX names. The capture gets its own copy
-- of each, since the PTX's line numbers hold only for the text as it was.

local copies = require "texcost.capture.copies"
local core = require "texcost.core"
local origin = require "texcost.project.origin"
local system = require "texcost.cxx.system"

local lines = {}

local FILE_DIRECTIVE = '(%.file%s+(%d+)%s+)"([^\n]*)"'

---@param written string with C's escapes, as PTX has a path
---@return string
local function unescape(written)
  return (
    written:gsub("\\(.)(%d?%d?)", function(first, rest)
      local octal = tonumber(first .. rest, 8)
      return octal and string.char(octal & 0xff) or first .. rest
    end)
  )
end

---@param path string
---@return string
local function escape(path)
  return (
    path:gsub('[%c"\\\128-\255]', function(byte)
      return ("\\%03o"):format(byte:byte())
    end)
  )
end

---Whether the text may be what was compiled. Lines that have moved put some code in a margin, on
---a blank line or in a comment. Columns further right prove nothing, since macros shift them.
---@param text string
---@param positions { line: integer, column: integer }[]
---@return boolean
local function fits(text, positions)
  local rows = {}
  for row in text:gsub("^\xEF\xBB\xBF", ""):gmatch("[^\n]*") do
    rows[#rows + 1] = row
  end
  for _, position in ipairs(positions) do
    local row = rows[position.line] or ""
    local start = not row:find("^%s*//") and row:find("%S") or math.huge
    if position.line > 0 and position.column > 0 and position.column < start then
      return false
    end
  end
  return true
end

---Copies the user's files into the capture, and gives the PTX relative paths. A file that is not
---copied gets a path that leads nowhere, so that no other text is ever shown for its lines.
---@param ptx string
---@param out string the capture's folder
---@param built_ns integer? when the file with the PTX was written
---@return string ptx
---@return string? note
function lines.keep(ptx, out, built_ns)
  local positions, paths, texts, edited = {}, {}, {}, {}
  for number, line, column in ptx:gmatch("%.loc%s+(%d+)%s+(%d+)%s+(%d+)") do
    positions[number] = positions[number] or {}
    table.insert(positions[number], { line = tonumber(line), column = tonumber(column) })
  end
  for _, number, written in ptx:gmatch(FILE_DIRECTIVE) do
    local path = core.real_path(unescape(written)) or unescape(written)
    paths[number] = not system.owns(path) and path or nil
    if paths[number] and positions[number] and core.file_type(path) == "file" then
      local file <close> = io.open(path, "rb")
      local text = file and file:read("a")
      texts[path] = text and fits(text, positions[number]) and text or nil
      edited[#edited + 1] = text and not texts[path] and path or nil
    end
  end
  local places = copies.write(out, texts, {})
  origin.write(out, places, built_ns)
  local rewritten = ptx:gsub(FILE_DIRECTIVE, function(start, number)
    local path = paths[number]
    return path
      and ('%s"%s"'):format(start, escape(places[path] or path:gsub("^/?", "not-kept/", 1)))
  end)
  local format = "the program's line numbers do not fit %s, as after an edit, so the report has "
    .. "neither text nor marks from there. Build the program again to have them"
  return rewritten, edited[1] and format:format(table.concat(edited, " and "))
end

return lines
