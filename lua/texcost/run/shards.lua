-- Shards that share one --out. Each saves in a subfolder of its own, so none can erase another even
-- where locks do not work. The result in --out itself is the merge of those subfolders.

local core = require "texcost.core"
local failure = require "texcost.failure"
local folder = require "texcost.run.folder"
local merge = require "texcost.result.merge"
local say = require "texcost.say"

local shards = {}

---How long a shard that has finished waits for its turn to merge.
local LAST_WAIT_SECONDS = 30

---@param shard integer[] I and N
---@return string
function shards.folder_name(shard)
  return ("shard-%d-of-%d"):format(shard[1], shard[2])
end

---@class texcost.SharedFolder
---@field top texcost.Folder --out
---@field private shard integer[] this run's
---@field private others table<string, texcost.Folder> by name
local Shared = {}
Shared.__index = Shared

---@param path string
---@param shard integer[]
---@return texcost.SharedFolder
function shards.share(path, shard)
  return setmetatable({ top = folder.new(path), shard = shard, others = {} }, Shared)
end

---@private
---@param own texcost.Result
---@return texcost.Result[] results this shard's first
---@return string[] names of their subfolders
function Shared:read_all(own)
  local results, names = { own }, { shards.folder_name(self.shard) }
  local listed = core.list_folder(self.top.path)
  table.sort(listed)
  for _, name in ipairs(listed) do
    local is_other = name ~= names[1] and name:find("^shard%-%d+%-of%-" .. self.shard[2] .. "$")
    self.others[name] = self.others[name] or folder.new(self.top.path .. "/" .. name)
    local stored = is_other and self.others[name]:read()
    -- A dry run's cases do not belong among measured ones.
    if stored and stored.result and (stored.result.device == nil) == (own.device == nil) then
      results[#results + 1], names[#names + 1] = stored.result, name
    end
  end
  return results, names
end

---Merges the first result with as many of the others as agree with it.
---@param results texcost.Result[]
---@param names string[]
---@return texcost.Result merged
---@return string[] merged_names
---@return string[] left_out
local function merge_agreeing(results, names)
  local all_agree, merged = failure.try(merge.shards, results, names)
  if all_agree then
    return merged, names, {}
  end
  local taken, left_out = { names[1] }, {}
  merged = results[1]
  for place = 2, #results do
    local agrees, larger = failure.try(merge.shards, { merged, results[place] }, names)
    merged = agrees and larger or merged
    table.insert(agrees and taken or left_out, names[place])
  end
  return merged, taken, left_out
end

---Brings the result in --out up to date. Only the last call waits for another shard to finish.
---@param result texcost.Result this shard's
---@param is_last boolean?
---@return boolean saved
function Shared:save(result, is_last)
  local top <close> = self.top:lock(is_last and LAST_WAIT_SECONDS or 0)
  if not top then
    return false
  end
  local merged, names, left_out = merge_agreeing(self:read_all(result))
  local combined = { shard_folders = names }
  for key, value in pairs(merged) do
    combined[key] = combined[key] or value
  end
  local saved = top:save(combined, is_last)
  for _, name in ipairs(is_last and saved and left_out or {}) do
    local form = "%s leaves out %s/%s, which has other sources or settings"
    say(form, top.result_path, top.path, name)
  end
  return saved
end

return shards
