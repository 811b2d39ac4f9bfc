-- Takes cases as they finish: judges them, shows progress, and keeps result.json up to date.

local core = require "texcost.core"
local failed = require("texcost.run.case").failed
local progress = require "texcost.report.progress"
local store = require "texcost.result.store"
local verdict = require "texcost.result.verdict"

local ledger = {}

---Saving waits for this many times as long as it last took, so it never slows a huge sweep.
local SAVING_PATIENCE = 5

---@class texcost.Ledger
---@field book texcost.Record
---@field folder string? where results go; nil to keep them nowhere
---@field failed integer
---@field mistakes integer failed cases that the user's input caused
---@field private bar texcost.ProgressBar
---@field private said table<string, boolean>
---@field private unsaved boolean
---@field private save_after number
local Ledger = {}
Ledger.__index = Ledger

---Mistakes alone are no result, and must not replace an earlier one.
---@return boolean
function Ledger:has_result()
  return self.mistakes == 0 or #self.book.result.cases > self.mistakes
end

---@param now boolean? even if the last save was only a moment ago
function Ledger:save(now)
  local started = core.now()
  if self.folder and self.unsaved and self:has_result() and (now or started >= self.save_after) then
    core.write_file(self.folder .. "/result.json", store.encode(self.book.result))
    self.unsaved, self.save_after = false, core.now() + (core.now() - started) * SAVING_PATIENCE
  end
end

---The cases of one result come from the same files, or they could not be compared.
---@param book texcost.Record
---@param finished texcost.Finished
---@return texcost.Finished
local function fail_if_changed(book, finished)
  local path, found = book:find_changed(finished.sources), finished.case
  if not path then
    return finished
  end
  local message = path
    .. " changed during the run, so this case would not compare with the earlier ones. "
    .. "Start afresh, or put the file back and use --resume"
  return failed(found, { kind = "system", message = message }, found.kernel)
end

---@param finished texcost.Finished
function Ledger:take(finished)
  finished = fail_if_changed(self.book, finished)
  local case, result = finished.case, self.book.result
  case.verdict = verdict.of(case, result.device)
  self.book:add(case, finished.sources)
  self.unsaved = true
  if case.error then
    self.failed, self.mistakes = self.failed + 1, self.mistakes + (finished.mistake and 1 or 0)
    if not self.said[case.error] then
      self.said[case.error] = true
      self.bar:clear()
      local which = result.total_cases > 1 and ("case %d: "):format(case.index) or ""
      io.stderr:write("texcost: ", which, case.error, "\n")
    end
  end
  self.bar:update(#result.cases)
  self:save()
end

---@return string? html_path
function Ledger:finish()
  self:save(true)
  if not self.folder or not self:has_result() then
    return nil
  end
  local path = self.folder .. "/report.html"
  core.write_file(path, require("texcost.report.html").render(self.book.result))
  return path
end

---A run that an error ends keeps the cases whose saving was put off. That error is the one to tell.
function Ledger:__close()
  pcall(self.save, self, true)
  self.bar:clear()
end

---@param book texcost.Record with the cases that were resumed
---@param left integer how many are still to come
---@param folder string?
---@return texcost.Ledger
function ledger.new(book, left, folder)
  local resumed = #book.result.cases
  local bar = progress.new(resumed + left, core.is_terminal("stderr"))
  bar:update(resumed)
  local fields = { book = book, folder = folder, bar = bar, failed = 0, mistakes = 0, said = {} }
  fields.unsaved, fields.save_after = left == 0, 0
  return setmetatable(fields, Ledger)
end

return ledger
