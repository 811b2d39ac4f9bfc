-- The part of a source that a result holds and its report shows: the device code near each site.
-- Results get passed around, and host code may hold secrets. The other lines are left empty, so
-- that line numbers hold.

local excerpt = {}

excerpt.CONTEXT_LINES = 6

---What starts a device function, in CUDA C++ and in PTX.
local KEYWORDS = { "__global__", "__device__", "%.entry%s", "%.func%s" }
---Where a brace or a keyword means nothing: strings, characters, comments and directives.
local NOT_CODE = { '"[^"\n]*"', "'.'", "//[^\n]*", "/%*.-%*/", "%f[^\n\0][ \t]*#[^\n]*" }

---Splits at line ends as a compiler counts them, without a byte-order mark or a last empty line.
---@param raw string
---@return string[]
function excerpt.lines(raw)
  local lines = {}
  raw = raw:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("\n$", "")
  for line in (raw .. "\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

---@param lines string[]
---@return table<integer, integer> functions by line: where the device function that it is in starts
local function find_device_code(lines)
  local code, functions = table.concat(lines, "\n"), {}
  for _, pattern in ipairs(NOT_CODE) do
    code = code:gsub(pattern, function(found)
      return (found:gsub("[^\n]+", ""))
    end)
  end
  for _, keyword in ipairs(KEYWORDS) do
    local line, counted = 1, 1
    for start, body in code:gmatch("()" .. keyword .. "([^;{}]*%b{})") do
      line, counted = line + select(2, code:sub(counted, start):gsub("\n", "")), start
      -- Branches of an #if may open more braces than they close, but one in column 1 is the last.
      local length = select(2, (body:match("^(.-\n)}") or body):gsub("\n", ""))
      for inside = line, line + length do
        functions[inside] = start
      end
    end
  end
  return functions
end

---Adds the lines near some sites to an excerpt. A site that is in no function that can be told
---to be device code, as one in a macro is, gets only its own line.
---@param held string? the excerpt so far
---@param whole string the source, or another excerpt of it
---@param sites integer[]? their lines; if absent, all of `whole` is added
---@return string
function excerpt.add(held, whole, sites)
  local kept, lines = excerpt.lines(held or ""), excerpt.lines(whole)
  local functions, is_wanted = sites and find_device_code(lines) or {}, {}
  for _, site in ipairs(sites or {}) do
    local reach = functions[site] and excerpt.CONTEXT_LINES or 0
    for near = site - reach, site + reach do
      is_wanted[near] = is_wanted[near] or functions[near] == functions[site]
    end
  end
  for number, line in ipairs(lines) do
    kept[number] = (is_wanted[number] or not sites and line ~= "") and line or kept[number] or ""
  end
  return (table.concat(kept, "\n"):gsub("%f[\n]\n+$", "")) .. "\n"
end

return excerpt
