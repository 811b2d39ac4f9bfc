-- A folder with result.json and report.html. The report is always that of the result, and an
-- earlier run's measurements stay until this run has repeated them all.

local core = require "texcost.core"
local coverage = require "texcost.result.coverage"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local headers = require "texcost.output.headers"
local html = require "texcost.report.html"
local kinds = require "texcost.output.kinds"
local say = require "texcost.say"
local store = require "texcost.result.store"

local folder = {}

local ERASE_PROGRESS_BAR = "\r\27[K"

---@class texcost.StoredResult
---@field text string
---@field result texcost.Result? nil if the text cannot be loaded
---@field problem texcost.Failure? why not
---@field ours boolean? this process wrote it

---@class texcost.Folder
---@field path string
---@field result_path string
---@field html_path string
---@field private headers table<string, string> those that are known to be there
---@field private held_lock integer?
---@field private stored texcost.StoredResult? as last read or written
---@field private backup { folder: texcost.Folder, result: texcost.Result? }? made by this process
local Folder = {}
Folder.__index = Folder

---Touches no file.
---@param path string
---@return texcost.Folder
function folder.new(path)
  local fields = { path = path, headers = {} }
  fields.result_path, fields.html_path = path .. "/result.json", path .. "/report.html"
  return setmetatable(fields, Folder)
end

---@return texcost.Output[]
function Folder:outputs()
  return {
    { flag = "--out", path = self.result_path, kind = kinds.result },
    { flag = "--out", path = self.html_path, kind = kinds.html },
  }
end

---Raises an input failure if a file is where the folder should be.
function Folder:check_path()
  local found = core.file_type(destination.resolve(self.path))
  if found and found ~= "folder" then
    failure.input("--out needs a folder at %s, which is a file", self.path)
  end
end

---Makes the folder, and keeps other runs out until it is unlocked or closed.
---@param wait_seconds number
---@return texcost.Folder? self nil if another run has it
function Folder:lock(wait_seconds)
  core.make_folder(self.path)
  self.held_lock = core.lock_file(self.path .. "/.texcost-lock", wait_seconds)
  return self.held_lock and self
end

function Folder:unlock()
  if self.held_lock then
    core.unlock_file(self.path .. "/.texcost-lock", self.held_lock)
    self.held_lock = nil
  end
end
Folder.__close = Folder.unlock

---What result.json holds now. It is parsed again only if it has changed.
---@return texcost.StoredResult? stored nil if the file is absent or empty
function Folder:read()
  local path = destination.resolve(self.result_path)
  local file <close> = core.file_type(path) == "file" and io.open(path, "rb") or nil
  local text = file and file:read("a") or ""
  if text == "" then
    self.stored = nil
  elseif not self.stored or self.stored.text ~= text then
    local loaded, outcome = failure.try(store.decode, text, self.result_path)
    self.stored = { text = text, [loaded and "result" or "problem"] = outcome }
  end
  return self.stored
end

---Replaces both files. The old report goes first, so that however this is cut short, no report
---lies beside a result that it does not show.
---@param text string
---@param result texcost.Result?
function Folder:write(text, result)
  local page, page_path = result and html.render(result), destination.resolve(self.html_path)
  if core.file_type(page_path) == "file" then
    destination.keep_private { page_path }
    os.remove(page_path)
  end
  destination.write(self.result_path, text)
  if page then
    destination.write(page_path, page)
  end
end

---Copies an earlier result to `earlier-N/`.
---@param stored texcost.StoredResult
---@param how_long string ends the message
---@return string path of that folder
function Folder:back_up(stored, how_long)
  local path = self.path .. "/earlier-" .. destination.free_number(self.path .. "/earlier")
  self.backup = { folder = folder.new(path), result = stored.result }
  destination.keep_private { self.result_path }
  self.backup.folder:write(stored.text, stored.result)
  io.stderr:write(core.is_terminal("stderr") and ERASE_PROGRESS_BAR or "")
  say("the earlier result is kept in %s, %s", path, how_long)
  return path
end

---Whether a result merges shards that all still have their own results in this folder.
---@private
---@param merged texcost.Result
---@return boolean
function Folder:has_shards_of(merged)
  for _, name in ipairs(merged.shard_folders or {}) do
    if not core.file_type(("%s/%s/result.json"):format(self.path, name)) then
      return false
    end
  end
  return merged.shard_folders ~= nil
end

---A result with no measurements does not replace one that has some.
---@param result texcost.Result
---@param is_last boolean? the copy of the earlier result then goes, if this one repeats all of it
---@return boolean saved
function Folder:save(result, is_last)
  local stored, needs_copy = self:read(), false
  local earlier = stored and not stored.ours and stored.result
  if earlier and coverage.has_measurements(earlier) then
    if not coverage.has_measurements(result) then
      return false
    end
    local is_in_shards = result.shard_folders and self:has_shards_of(earlier)
    needs_copy = not (is_in_shards or coverage.covers(result, earlier))
  end
  if stored and (needs_copy or stored.problem) then
    self:back_up(stored, "unless this run measures all of it again")
  end
  headers.write(result, self.path, self.headers)
  local text, backup = store.encode(result), is_last and self.backup
  self:write(text, result)
  self.stored = { text = text, result = result, ours = true }
  if backup and backup.result and coverage.covers(result, backup.result) then
    os.remove(backup.folder.html_path)
    os.remove(backup.folder.result_path)
    os.remove(backup.folder.path)
  end
  return true
end

return folder
