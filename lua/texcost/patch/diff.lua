-- Writes unified diffs. They lack git's own heading, with which `git apply` would take their paths
-- from the top of a repository, and skip them without a word in any other folder.

local diff = {}

---`patch` may ignore two of these at each end, so there are more than the usual three.
local CONTEXT_LINES = 5
local NO_NEWLINE = "\n\\ No newline at end of file\n"

---@param path string
---@return string as both git and patch read it
local function spell(path)
  local escaped, count = path:gsub('[%c"\\]', function(byte)
    return ("\\%03o"):format(byte:byte())
  end)
  return count > 0 and '"' .. escaped .. '"' or path:find(" ") and path .. "\t" or path
end

---@param mark string
---@param line string
---@return string
local function row(mark, line)
  return mark .. line .. (line:sub(-1) == "\n" and "" or NO_NEWLINE)
end

---@param old string one line
---@param new string? the lines that it becomes
---@return string rows
---@return integer count of those lines
local function rows_of(old, new)
  local rows, is_kept = {}, false
  for line in (new or old):gmatch("[^\n]*\n?") do
    local is_same = line == old and not is_kept
    rows[#rows + 1], is_kept = row(is_same and " " or "+", line), is_kept or is_same
  end
  return (is_kept and "" or row("-", old)) .. table.concat(rows), #rows
end

---@param path string from the folder in which the patch is applied
---@param old string[] lines with their ends
---@param new table<integer, string> what some of them become
---@return string
function diff.of_file(path, old, new)
  local is_shown = {}
  for number in pairs(new) do
    for near = math.max(number - CONTEXT_LINES, 1), math.min(number + CONTEXT_LINES, #old) do
      is_shown[near] = true
    end
  end
  local parts = { ("--- %s\n+++ %s\n"):format(spell("a/" .. path), spell("b/" .. path)) }
  local first, shift = 1, 0
  while first <= #old do
    local rows, added = {}, 0
    while is_shown[first + #rows] do
      local text, count = rows_of(old[first + #rows], new[first + #rows])
      rows[#rows + 1], added = text, added + count - 1
    end
    if rows[1] then
      local heading = ("@@ -%d,%d +%d,%d @@\n"):format(first, #rows, first + shift, #rows + added)
      parts[#parts + 1] = heading .. table.concat(rows)
    end
    first, shift = first + #rows + 1, shift + added
  end
  return table.concat(parts)
end

---@param path string
---@param text string whole lines
---@return string
function diff.of_new_file(path, text)
  local rows, count = text:gsub("[^\n]*\n", "+%0")
  return ("--- /dev/null\n+++ %s\n@@ -0,0 +1,%d @@\n%s"):format(spell("b/" .. path), count, rows)
end

return diff
