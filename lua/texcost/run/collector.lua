-- Takes cases as they finish: judges them, shows progress, and saves the result so far.

local core = require "texcost.core"
local failed = require("texcost.run.case").failed
local progress = require "texcost.report.progress"
local review = require "texcost.result.review"
local say = require "texcost.say"

local collector = {}

---The next save waits this many times as long as the last took, so saving never slows a sweep.
local SAVE_INTERVAL_FACTOR = 5

---@class texcost.Collector
---@field record texcost.Record
---@field outputs texcost.RunOutputs
---@field failed integer
---@field mistakes integer failed cases that the user's input caused
---@field private bar texcost.ProgressBar
---@field private said table<string, boolean>
---@field private unsaved boolean
---@field private save_after number
local Collector = {}
Collector.__index = Collector

---False while every case so far has failed through a mistake in the user's input.
---@return boolean
function Collector:has_result()
  return self.mistakes == 0 or #self.record.result.cases > self.mistakes
end

---@param now boolean? even if the last save was only a moment ago
function Collector:save(now)
  local started = core.now()
  if self.unsaved and self:has_result() and (now or started >= self.save_after) then
    self.outputs:save(self.record.result)
    self.unsaved, self.save_after =
      false, core.now() + (core.now() - started) * SAVE_INTERVAL_FACTOR
  end
end

---The cases of one result come from the same files, or they could not be compared.
---@param record texcost.Record
---@param finished texcost.Finished
---@return texcost.Finished
local function fail_if_changed(record, finished)
  local path, found = record:find_changed(finished.sources), finished.case
  if not path then
    return finished
  end
  local message = path
    .. " changed during the run, so this case would not compare with the earlier ones. "
    .. "Start afresh, or put the file back and use --resume"
  return failed(found, { kind = "system", message = message }, found.kernel)
end

---@param finished texcost.Finished
function Collector:take(finished)
  finished = fail_if_changed(self.record, finished)
  local case, result = finished.case, self.record.result
  review.case(case, result)
  local known_sources = #result.sources
  self.record:add(case, finished.sources)
  if #result.sources > known_sources then
    self.unsaved = false -- if the check fails, closing must not write over the input
    self.outputs:check_inputs(self.record:source_paths(known_sources + 1))
  end
  self.unsaved = true
  if case.error then
    self.failed, self.mistakes = self.failed + 1, self.mistakes + (finished.mistake and 1 or 0)
    if not self.said[case.error] then
      self.said[case.error] = true
      self.bar:clear()
      local which = result.total_cases > 1 and ("case %d: "):format(case.index) or ""
      say("%s%s", which, case.error)
    end
  end
  self.bar:update(#result.cases)
  self:save()
end

---Call it often while the worker is busy.
---@param last texcost.Announcement?
function Collector:poll(last)
  if last then
    self.bar:still_at(last.index, last.step.name)
  end
  self:save()
end

---@return string? html_path
function Collector:finish()
  self.bar:clear()
  self.unsaved = false
  return self:has_result() and self.outputs:save(self.record.result, true) or nil
end

---Saves what is unsaved when an error ends the run. A failure here must not hide that error.
function Collector:__close()
  pcall(self.save, self, true)
  self.bar:clear()
end

---@param record texcost.Record with the cases that were resumed
---@param left integer how many are still to come
---@param outputs texcost.RunOutputs
---@return texcost.Collector
function collector.new(record, left, outputs)
  local resumed = #record.result.cases
  local bar = progress.new(resumed + left, core.is_terminal("stderr"))
  bar:update(resumed)
  local fields =
    { record = record, outputs = outputs, bar = bar, failed = 0, mistakes = 0, said = {} }
  fields.unsaved, fields.save_after = false, 0
  return setmetatable(fields, Collector)
end

return collector
