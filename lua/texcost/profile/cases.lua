-- The cases of a profile's result: each is a recorded launch, kept as a capture and measured.

local compile_ahead = require "texcost.profile.compile_ahead"
local conversion = require "texcost.capture.conversion"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local engine = require "texcost.run.engine"
local evidence = require "texcost.result.evidence"
local failure = require "texcost.failure"
local findings = require "texcost.result.findings"
local hash_file = require("texcost.result.record").hash_file
local likeness = require "texcost.profile.likeness"
local newer_ptx = require "texcost.profile.newer_ptx"
local raw = require "texcost.capture.raw"
local replays = require "texcost.profile.replays"
local remedy = require "texcost.result.remedy"
local review = require "texcost.result.review"
local sample = require "texcost.capture.sample"
local say = require "texcost.say"
local selection = require "texcost.profile.selection"
local survey = require "texcost.report.survey"
local wording = require "texcost.report.wording"

local cases = {}

---An output is large if it takes one of so many parts of --max-size.
local LARGE_PARTS = 256
---Captures that take one of so many parts of it are made smaller at the end.
local BULKY_PARTS = 8
---A launch whose time is within this factor of another's, with as many fetches, does the same work.
local SAME_WORK = 1.05

local PATIENCE_SECONDS = 120

---@class texcost.ProfileCases
---@field record texcost.Record
---@field replays texcost.Replay[] of the cases whose figures can be used, in their order
---@field has_failure boolean? something went wrong that is not the program's or the user's doing
---@field checkable integer recordings on which a change can be checked, or that made no fetch
---@field deadline number? for waiting
---@field was_disturbed boolean? it measured while another profile used the GPU
---@field private gpu string? the one that this process has claimed
---@field private out texcost.ProfileFolder
---@field private args table
---@field private given texcost.GivenSource
---@field private bytes integer in the captures so far
---@field private written table<texcost.Replay, texcost.WrittenCapture>
---@field private first_copies table<string, string> the path of each source, by its name and hash
local Cases = {}
Cases.__index = Cases

---@param record texcost.Record
---@param out texcost.ProfileFolder
---@param args table
---@param given texcost.GivenSource
---@return texcost.ProfileCases
function cases.new(record, out, args, given)
  local fields = { record = record, out = out, args = args, given = given, checkable = 0 }
  fields.bytes, fields.first_copies, fields.replays, fields.written = 0, {}, {}, {}
  return setmetatable(fields, Cases)
end

---@param recordings texcost.Recording[]
---@return texcost.Ahead
function Cases:compile_ahead(recordings)
  return compile_ahead.start(recordings, self.given, self.args.tune)
end

---Ends the worker, and lets others have the GPU.
function Cases:release()
  engine.stop()
  core.claim_gpu(nil)
  self.gpu = nil
end

---Waits until no other profile measures on that GPU and, for a while, until no program is profiled
---there. Either would lengthen the replays.
---@private
---@param uuid string
function Cases:claim(uuid)
  if self.gpu == uuid then
    return
  end
  self:release()
  local user, give_up = core.claim_gpu(uuid), core.now() + PATIENCE_SECONDS
  if user then
    say("waiting for the GPU, which another profile is using")
  end
  local deadline = self.deadline or math.huge
  while
    user
    and core.now() < math.min(user == "program" and give_up or deadline, deadline)
    and not core.interrupt()
  do
    core.pause(0.05)
    user = core.claim_gpu(uuid)
  end
  self.gpu, self.was_disturbed = uuid, self.was_disturbed or user ~= nil
end

---Runs the capture `case-INDEX`.
---@private
---@param index integer
---@param gpu string its UUID
---@param settings texcost.PlanSettings
---@param tuning texcost.TuningOrders?
---@param name string? of its script, unless that is experiment.lua
---@return texcost.Finished
function Cases:run(index, gpu, settings, tuning, name)
  local result, timeout = self.record.result, self.args.timeout
  local script = ("%s/case-%d/%s"):format(self.out.path, index, name or "experiment.lua")
  local orders = { script = script, settings = settings, timeout = timeout, tuning = tuning }
  orders.will_tune = self.args.tune
  self:claim(gpu)
  local ran, finished, device = failure.try(engine.run_case, gpu, orders, index)
  finished = ran and finished or require("texcost.run.case").failed({}, finished)
  result.device, result.arch = result.device or device, result.arch or settings.arch
  review.case(finished.case, result)
  if finished.case.error and not core.interrupt() then
    say("%s", finished.case.error)
  end
  return finished
end

---Captures of one program have copies of the same files, and the first copy serves for all.
---@private
---@param finished texcost.Finished
function Cases:keep(finished)
  local first_of = {}
  for _, source in ipairs(finished.sources or {}) do
    local key = source.path:gsub("^.*/case%-%d+/", "") .. "\n" .. (source.hash or "")
    self.first_copies[key] = self.first_copies[key] or source.path
    first_of[source.path], source.path = self.first_copies[key], self.first_copies[key]
  end
  for _, site in ipairs(finished.case.sites) do
    site.file = first_of[site.file] or site.file
  end
  self.record:add(finished.case, finished.sources)
end

---Cuts a capture's large expected outputs down to samples, and its list of files to what is left.
---@private
---@param recorded texcost.RawCapture
---@param written texcost.WrittenCapture
---@param folder string
---@param finished texcost.Finished
function Cases:thin(recorded, written, folder, finished)
  local freed, left =
    sample.cut(recorded, written, folder, (self.args.max_size << 20) // LARGE_PARTS), {}
  for _, source in ipairs(finished.sources or {}) do
    local is_script = source.path:find(folder .. "/", 1, true) and source.path:find("%.lua$")
    source.hash = is_script and hash_file(source.path) or source.hash
    left[#left + 1] = core.file_type(source.path) and source or nil
  end
  finished.sources, self.bytes = left, math.max(self.bytes - freed, 0)
end

---@private
---@param recorded texcost.RawCapture
---@param class texcost.LaunchClass
---@param recording texcost.Recording
function Cases:measure(recorded, class, recording)
  local launch = recorded.launch[1]
  if recorded.complete[1] then
    self:claim(launch.uuid)
    engine.start(launch.uuid) -- it opens the GPU while the recording is converted
  end
  local converted = conversion.run(recorded, self.args, self.given)
  local index = destination.free_number(self.out.path .. "/case")
  local folder = ("%s/case-%d"):format(self.out.path, index)
  assert(os.rename(converted.folder, folder))
  self.bytes = self.bytes + converted.bytes
  local finished, cost = replays.measure(selection.typical_us(class, recording), function(cache)
    if cache == "cold" then
      say("it is slower in the program, so trying a cold cache")
    end
    return newer_ptx.measure(folder, function(script, is_unsteered)
      local settings = { variants = compile_ahead.VARIANTS, cache = cache, record_bias = true }
      settings.is_unsteered = is_unsteered
      return self:run(index, launch.uuid, settings, nil, script)
    end, self.record.result)
  end)
  local case = finished.case
  if case.error and core.interrupt() then
    return core.remove_tree(folder)
  end
  case.index, case.capture = index, ("case-%d/%s"):format(index, newer_ptx.script(case))
  case.kernel, case.notes = class.kernel.name, converted.notes
  case.build = { symbol = class.kernel.symbol, code = class.kernel.code }
  -- `compare` pairs cases by these. Which launch of a class is recorded differs between profiles.
  case.params = { grid = wording.extent(class.grid), block = wording.extent(class.block) }
  if class.has_case then
    case.params.skip = recording.skip
  end
  case.launch_index, class.has_case = recording.skip, true
  if evidence.is_own_launch(case) then
    self:thin(recorded, converted, folder, finished)
  end
  self:keep(finished)
  table.insert(class.kernel.cases, index)
  self.has_failure = self.has_failure or case.status == "failed"
  local reason, is_hopeless = replays.objection(case)
  class.reason, class.is_hopeless = reason, reason and is_hopeless
  self.checkable = self.checkable + (reason and is_hopeless and 0 or 1)
  if not reason then
    local replay = { case = case, class = class, cost = cost, gpu = launch.uuid }
    replay.time_us, replay.has_display = case.variants.texture.time_us.value, launch.display
    replay.symbol = launch.entry
    replay.own_us = recording.skip > 0 and recording.own_us or nil
    table.insert(class.replays, replay)
    table.insert(self.replays, replay)
    self.written[replay] = converted
  end
end

---Measures a launch, or gives its class the reason. The recording is used up.
---@param class texcost.LaunchClass
---@param recording texcost.Recording
function Cases:add(class, recording)
  local recorded = raw.read(recording.folder)
  recording.was_tried = true
  if self.bytes >= self.args.max_size << 20 then
    class.reason, class.is_hopeless = "the captures have reached --max-size. Raise it", true
    return
  elseif not recorded.launch[1] and not recorded.unwritten[1] then
    class.reason = "the program ended as the launch was being recorded"
    return
  end
  local done, problem = failure.try(self.measure, self, recorded, class, recording)
  if not done then
    class.reason, class.is_hopeless =
      problem.reason or problem.message, not problem.later_launch_helps
    self.checkable = self.checkable + (problem.later_launch_helps and 1 or 0)
    self.has_failure = self.has_failure or problem.kind ~= "input"
  end
  core.remove_tree(recorded.folder)
end

---Whether the replay's capture, which may have other data by now, still does the same work.
---@private
---@param replay texcost.Replay
---@return boolean
function Cases:replays_alike(replay)
  local case = replay.case
  local settings = { variants = { "texture" }, cache = case.cache }
  say("seeing whether the capture of case %d needs all of its data", case.index)
  local again = self:run(case.index, replay.gpu, settings).case
  local time = evidence.is_own_launch(again) and survey.time(again)
  local is_alike = time and likeness.distance(time.value, replay.time_us) <= SAME_WORK
  for place, site in ipairs(again.sites) do
    is_alike = is_alike and (not site.fetches or site.fetches == (case.sites[place] or {}).fetches)
  end
  return is_alike or false
end

---Makes bulky captures smaller. It comes last, since all figures are to be of the program's data.
---@param deadline number?
function Cases:slim(deadline)
  local limit = self.args.max_size << 20
  for _, replay in ipairs(self.bytes > limit // BULKY_PARTS and self.replays or {}) do
    local folder = ("%s/case-%d"):format(self.out.path, replay.case.index)
    local changed = sample.cut_starts(self.written[replay], folder, limit // LARGE_PARTS, function()
      local may_run = not core.interrupt() and core.now() < (deadline or math.huge)
      return may_run and self:replays_alike(replay)
    end)
    for _, path in ipairs(changed) do
      self.record:hash_again(path)
    end
  end
end

---@param replay texcost.Replay
---@param records texcost.StoredChange[]? to race, in place of a search
---@param deadline number? for a search
---@param share number? likewise
---@return texcost.Case with only its changes and findings, unless it failed
function Cases:run_tune(replay, records, deadline, share)
  local settings = { variants = { "texture" }, cache = replay.case.cache }
  local tuning = { tolerance = self.args.tolerance, records = records, deadline = deadline }
  tuning.measured = { cost = replay.case.cost, share = share }
  return newer_ptx.tune(replay.case, function(script)
    return self:run(replay.case.index, replay.gpu, settings, tuning, script).case
  end)
end

---@param replay texcost.Replay
---@param patch texcost.PatchOrders
---@return texcost.PatchRace
function Cases:race_patch(replay, patch)
  local settings = { variants = { "texture" }, cache = replay.case.cache }
  local tuning = { tolerance = self.args.tolerance, measured = {}, patch = patch }
  local finished = self:run(replay.case.index, replay.gpu, settings, tuning)
  return finished.patch_race or { failure = finished.case.error or "its kernel could not be run" }
end

---Gives a replay's case its changes. Its other figures stay those that the budget has.
---@param replay texcost.Replay
---@param deadline number?
---@param share number its kernel's, of the time in all kernels
function Cases:tune(replay, deadline, share)
  local case, tuned = replay.case, self:run_tune(replay, nil, deadline, share)
  case.changes = tuned.changes or {}
  for _, change in ipairs(case.changes) do
    change.code, change.header = nil, nil -- the program has one header
  end
  for _, finding in ipairs(tuned.findings) do
    local is_of_tuning = finding.code == "not-tuned" or finding.code == "not-mapped"
    case.findings[#case.findings + 1] = is_of_tuning and finding or nil
    if finding.code == "variant-failed" and not case.changes[1] then
      tuned.error = tuned.error or finding.message
    end
  end
  if tuned.error then
    local facts = { cause = "failed", reason = tuned.error }
    table.insert(case.findings, findings.new("not-tuned", facts))
  end
  case.verdict = require("texcost.result.verdict").of(case, self.record.result.device)
  case.findings[#case.findings + 1] = remedy.finding(case, self.record.result.device)
end

return cases
