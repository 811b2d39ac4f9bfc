-- The cases of a profile's result: each is a recorded launch, kept as a capture and measured.

local conversion = require "texcost.capture.conversion"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local engine = require "texcost.run.engine"
local failure = require "texcost.failure"
local findings = require "texcost.result.findings"
local likeness = require "texcost.profile.likeness"
local raw = require "texcost.capture.raw"
local replays = require "texcost.profile.replays"
local review = require "texcost.result.review"
local say = require "texcost.say"
local selection = require "texcost.profile.selection"
local wording = require "texcost.report.wording"

local cases = {}

---Without gmem, which the budget does not use.
local VARIANTS = { "texture", "dummy" }

---@class texcost.ProfileCases
---@field record texcost.Record
---@field replays texcost.Replay[] of the cases whose figures can be used, in their order
---@field has_failure boolean? something went wrong that is not the program's or the user's doing
---@field private out texcost.ProfileFolder
---@field private args table
---@field private given texcost.GivenSource
---@field private bytes integer in the captures so far
---@field private first_copies table<string, string> the path of each source, by its name and hash
local Cases = {}
Cases.__index = Cases

---@param record texcost.Record
---@param out texcost.ProfileFolder
---@param args table
---@param given texcost.GivenSource
---@return texcost.ProfileCases
function cases.new(record, out, args, given)
  local fields = { record = record, out = out, args = args, given = given }
  fields.bytes, fields.first_copies, fields.replays = 0, {}, {}
  return setmetatable(fields, Cases)
end

---Runs the capture `case-INDEX`.
---@private
---@param index integer
---@param ordinal integer its GPU
---@param settings texcost.PlanSettings
---@param tuning texcost.TuningOrders?
---@return texcost.Finished
function Cases:run(index, ordinal, settings, tuning)
  local result, timeout = self.record.result, self.args.timeout
  local script = ("%s/case-%d/experiment.lua"):format(self.out.path, index)
  local orders = { script = script, settings = settings, timeout = timeout, tuning = tuning }
  orders.will_tune = self.args.tune
  local ran, finished, device = failure.try(engine.run_case, ordinal, orders, index)
  finished = ran and finished or require("texcost.run.case").failed({}, finished)
  result.device, result.arch = result.device or device, result.arch or settings.arch
  review.case(finished.case, result)
  if finished.case.error then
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
  self.record.result.total_cases = #self.record.result.cases
end

---@private
---@param recorded texcost.RawCapture
---@param pick texcost.Pick
function Cases:measure(recorded, pick)
  local class, launch = pick.class, recorded.launch[1]
  local converted = conversion.run(recorded, self.args, self.given)
  local index = destination.free_number(self.out.path .. "/case")
  local folder = ("%s/case-%d"):format(self.out.path, index)
  assert(os.rename(converted.folder, folder))
  core.remove_tree(recorded.folder)
  self.bytes = self.bytes + converted.bytes
  local finished, cost = replays.measure(pick, function(cache)
    if cache == "cold" then
      say("it is slower in the program, so trying a cold cache")
    end
    return self:run(index, launch.ordinal, { variants = VARIANTS, cache = cache })
  end)
  local case = finished.case
  case.index, case.capture = index, ("case-%d/experiment.lua"):format(index)
  case.kernel, case.notes = class.kernel.name, converted.notes
  -- `compare` pairs cases by these.
  case.params = { grid = wording.extent(launch.grid), block = wording.extent(launch.block) }
  if pick.skip > 0 then
    case.params.skip = pick.skip
  end
  self:keep(finished)
  table.insert(class.kernel.cases, index)
  self.has_failure = self.has_failure or case.status == "failed"
  local reason, is_hopeless = replays.objection(case)
  class.reason, class.is_hopeless = reason, reason and is_hopeless
  if not reason then
    local time_us = case.variants.texture.time_us.value
    -- A first launch may be slow only from warming up, so later ones as slow still need a replay.
    if pick.skip == 0 and likeness.distance(time_us, pick.own_us) > likeness.FARTHEST then
      table.remove(class.tried_us)
    end
    local replay = { case = case, time_us = time_us, cost = cost, device = launch.ordinal }
    table.insert(class.replays, replay)
    table.insert(self.replays, replay)
  end
end

---Measures a launch, or gives its class the reason. The recording is used up.
---@param facts texcost.RawCapture of the run
---@param pick texcost.Pick
---@param absence string the reason if the launch was not recorded, and was not let pass either
function Cases:add(facts, pick, absence)
  local class = pick.class
  local recorded = raw.read(facts.folder .. "/recordings/" .. selection.name(pick))
  if self.bytes >= self.args.max_size << 20 then
    class.reason, class.is_hopeless = "the captures have reached --max-size. Raise it", true
    return
  elseif not recorded.launch[1] and not recorded.unwritten[1] then
    class.reason, class.is_hopeless = class.kernel.passed or absence, class.kernel.passed ~= nil
    return
  end
  table.insert(class.tried_us, pick.own_us)
  local done, problem = failure.try(self.measure, self, recorded, pick)
  if not done then
    class.reason, class.is_hopeless =
      problem.reason or problem.message, not problem.later_launch_helps
    self.has_failure = self.has_failure or problem.kind ~= "input"
    core.remove_tree(recorded.folder)
  end
end

---@param replay texcost.Replay
---@param records texcost.StoredChange[]? to race, in place of a search
---@return texcost.Case with only its changes and findings, unless it failed
function Cases:run_tune(replay, records)
  local settings = { variants = { "texture" }, cache = replay.case.cache }
  local tuning = { tolerance = self.args.tolerance, records = records }
  tuning.measured = { cost = replay.case.cost }
  return self:run(replay.case.index, replay.device, settings, tuning).case
end

---Gives a replay's case its changes. Its other figures stay those that the budget has.
---@param replay texcost.Replay
function Cases:tune(replay)
  local case, tuned = replay.case, self:run_tune(replay)
  case.changes = tuned.changes or {}
  for _, change in ipairs(case.changes) do
    change.code, change.header = nil, nil -- the program has one header
  end
  for _, finding in ipairs(tuned.findings) do
    case.findings[#case.findings + 1] = finding.code == "not-tuned" and finding or nil
  end
  if tuned.error then
    local facts = { cause = "failed", reason = tuned.error }
    table.insert(case.findings, findings.new("not-tuned", facts))
  end
  case.verdict = require("texcost.result.verdict").of(case, self.record.result.device)
end

return cases
