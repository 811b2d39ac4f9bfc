-- Writes the headers and patches of a result's changes. Users edit them, so none is ever replaced.

local core = require "texcost.core"
local destination = require "texcost.output.destination"
local json = require "texcost.result.json"

local headers = {}

---A text that was loaded from a result has lost any bytes that are not UTF-8.
---@param path string
---@param text string
---@return boolean whether the path is free, or has that text
local function can_have(path, text)
  local found = core.file_type(path)
  local file <close> = found == "file" and io.open(path, "rb") or nil
  local present = file and file:read(#text + 1)
  return not found or present == text or present ~= nil and json.valid_utf8(present) == text
end

---A stored result may have been edited, so only the names that `tune` gives are taken.
---@param code string?
---@return string? stem
local function stem_of(code)
  return code
    and (code:match("^([%w%-][%w.%-]*)%.cuh$") or code:match("^(case%-%d+/[%w.%-]+)%.cuh$"))
end

---A header and its patch get a number if either name is taken by another text. Their `code` then
---says so.
---@param holder { code: string?, header: string?, patch: texcost.Patch? }
---@param folder string
---@param placed table<string, string>
local function write(holder, folder, placed)
  local stem, number = holder.header and stem_of(holder.code), 1
  if not stem then
    return
  end
  local patch = holder.patch and holder.patch.text and holder.patch or {}
  local texts = { [".cuh"] = holder.header, [".patch"] = patch.text }
  local name
  repeat
    name, number = number > 1 and ("%s-%d"):format(stem, number) or stem, number + 1
    local suits = true
    for ending, text in pairs(texts) do
      local path = folder .. "/" .. name .. ending
      suits = suits and (placed[name .. ending] == text or can_have(path, text))
    end
  until suits
  for ending, text in pairs(texts) do
    local path = folder .. "/" .. name .. ending
    if placed[name .. ending] ~= text and not core.file_type(path) then
      destination.write(path, text)
    end
    placed[name .. ending] = text
  end
  holder.code, patch.code = name .. ".cuh", name .. ".patch"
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
