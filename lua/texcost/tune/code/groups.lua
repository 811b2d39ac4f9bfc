-- How a change's edits are arranged in its header: a namespace for each texture, and in that a
-- copy and a `fetch` for each way of reading it. Textures that look alike may yet differ, and
-- `update` fills all of a namespace's copies. So two kernels share one only if they read one copy.

local json = require "texcost.result.json"
local record = require "texcost.tune.record"

local groups = {}

local LONGEST_NAME = 48

---@class texcost.HeaderCopy edits that have the same code
---@field edits texcost.StoredEdit[]
---@field space string the name of its namespace
---@field suffix string of its `fetch`, its table and its kernels

---@class texcost.HeaderGroup
---@field name string of the namespace
---@field copies texcost.HeaderCopy[]

---@class texcost.HeaderMap
---@field name string of the namespace
---@field map texcost.StoredMap

---@param edit { kernel: string, title: string }
---@param taken table<string, boolean>
---@return string
local function new_name(edit, taken)
  local kernel = edit.kernel:gsub("%b<>", ""):match("[^:]*$")
  local words = ("tuned %s %s"):format(kernel, edit.title)
  local name = words:gsub("[^%w]+", "_"):sub(1, LONGEST_NAME):gsub("_$", "")
  local unique, number = name, 1
  while taken[unique] do
    number = number + 1
    unique = ("%s_%s%d"):format(name, edit.title == "threads" and "" or "texture", number)
  end
  taken[unique] = true
  return unique
end

---A variant of the user's own has no code in the header, and so no group.
---@param stored texcost.StoredChange
---@return texcost.HeaderGroup[]
function groups.of(stored)
  local all, known, taken = {}, {}, {}
  for _, edit in ipairs(stored.edits) do
    if not edit.variant then
      local texture = json.encode { edit.texture, edit.size, edit.twin, edit.partner }
      local code, owner = texture .. record.code_key(edit), texture .. edit.kernel:gsub("%b<>", "")
      if not known[code] then
        if not known[owner] then
          known[owner] = { name = new_name(edit, taken), copies = {} }
          table.insert(all, known[owner])
        end
        local copies = known[owner].copies
        local suffix = copies[1] and "_" .. #copies + 1 or ""
        known[code] = { edits = {}, space = "copy_" .. #copies + 1, suffix = suffix }
        table.insert(copies, known[code])
      end
      table.insert(known[code].edits, edit)
    end
  end
  return all
end

---@param stored texcost.StoredChange
---@return texcost.HeaderMap[]
function groups.maps(stored)
  local all, taken = {}, {}
  for _, group in ipairs(groups.of(stored)) do
    taken[group.name] = true
  end
  for place, map in ipairs(stored.maps or {}) do
    all[place] = { name = new_name({ kernel = map.kernel, title = "threads" }, taken), map = map }
  end
  return all
end

return groups
