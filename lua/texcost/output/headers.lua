-- Writes the headers of a result's changes. Users edit and include them, so none is ever replaced.

local core = require "texcost.core"
local destination = require "texcost.output.destination"

local headers = {}

---@param path string
---@param text string
---@return boolean whether the path now has that text
local function place(path, text)
  local found = core.file_type(path)
  if not found then
    destination.write(path, text)
    return true
  end
  local file <close> = found == "file" and io.open(path, "rb") or nil
  return file ~= nil and file:read(#text + 1) == text
end

---A stored result may have been edited, so only the names that `tune` gives are taken.
---@param code string?
---@return string? stem
local function stem_of(code)
  return code
    and (code:match("^([%w%-][%w.%-]*)%.cuh$") or code:match("^(case%-%d+/[%w.%-]+)%.cuh$"))
end

---A header whose name is taken by another text gets a number, and its `code` then says so.
---@param holder { code: string?, header: string? }
---@param folder string
---@param placed table<string, string>
local function write(holder, folder, placed)
  local stem, number = holder.header and stem_of(holder.code), 1
  while stem and placed[holder.code] ~= holder.header do
    if place(folder .. "/" .. holder.code, holder.header) then
      placed[holder.code] = holder.header
    else
      number = number + 1
      holder.code = ("%s-%d.cuh"):format(stem, number)
    end
  end
end

---@param result texcost.Result
---@param folder string
---@param placed table<string, string> the text at each path, from earlier calls
function headers.write(result, folder, placed)
  write(result.program and result.program.tuned or {}, folder, placed)
  for _, case in ipairs(result.cases) do
    for _, change in ipairs(case.changes or {}) do
      write(change, folder, placed)
    end
  end
end

return headers
