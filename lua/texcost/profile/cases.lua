-- The cases of a profile's result: each is a recorded launch, kept as a capture and measured.

local conversion = require "texcost.capture.conversion"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local likeness = require "texcost.profile.likeness"
local raw = require "texcost.capture.raw"
local replays = require "texcost.profile.replays"
local say = require "texcost.say"
local selection = require "texcost.profile.selection"
local sweep = require "texcost.run.sweep"
local wording = require "texcost.report.wording"

local cases = {}

---Without gmem, which the budget does not use.
local VARIANTS = { "texture", "dummy" }

---@class texcost.ProfileCases
---@field result texcost.Result
---@field has_failure boolean? something went wrong that is not the program's or the user's doing
---@field private out texcost.ProfileFolder
---@field private args table
---@field private given texcost.GivenSource
---@field private bytes integer in the captures so far
---@field private sources table<string, texcost.Source> the result's sources, by name and contents
local Cases = {}
Cases.__index = Cases

---@param result texcost.Result
---@param out texcost.ProfileFolder
---@param args table
---@param given texcost.GivenSource
---@return texcost.ProfileCases
function cases.new(result, out, args, given)
  local fields = { result = result, out = out, args = args, given = given, bytes = 0, sources = {} }
  return setmetatable(fields, Cases)
end

---@private
---@param index integer
---@param request table more flags of `run`
---@return texcost.Result
function Cases:run(index, request)
  request.experiment = ("%s/case-%d/experiment.lua"):format(self.out.path, index)
  request.out, request.timeout = false, self.args.timeout
  request.variants = request.variants or VARIANTS
  local result = sweep.run(request).result
  collectgarbage() -- which ends the worker, and frees the GPU's memory for the next
  if not result then
    failure.input("its capture does not run: try `texcost run` on case-%d", index)
  end
  return assert(result)
end

---Captures of one program have copies of the same files, and the first copy serves for all.
---@private
---@param own texcost.Result of one capture
---@param index integer
function Cases:adopt(own, index)
  local result, case, moved = self.result, own.cases[1], {}
  for _, source in ipairs(own.sources) do
    local key, path = source.path .. "\n" .. (source.hash or ""), source.path
    if not self.sources[key] then
      source.path = path:find("^/") and path or ("case-%d/%s"):format(index, path)
      self.sources[key] = source
      table.insert(result.sources, source)
    end
    self.sources[key].text = self.sources[key].text or source.text
    moved[path] = self.sources[key].path
  end
  for _, site in ipairs(case.sites) do
    site.file = moved[site.file] or site.file
  end
  case.index, case.capture = index, ("case-%d/experiment.lua"):format(index)
  table.insert(result.cases, case)
  result.total_cases = #result.cases
  result.device, result.arch = result.device or own.device, result.arch or own.arch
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
  local measured, own, cost = failure.try(replays.measure, pick, function(cache)
    if cache == "cold" then
      say("it is slower in the program, so trying a cold cache")
    end
    return self:run(index, { cache = cache, device = launch.ordinal })
  end)
  if not measured then
    local point = { index = index, params = {}, group = 1, is_baseline = false }
    own = { cases = { require("texcost.run.case").failed(point, own).case }, sources = {} }
  end
  local case = own.cases[1]
  case.kernel, case.notes = class.kernel.name, converted.notes
  -- `compare` pairs cases by these.
  case.params = {
    grid = wording.extent(launch.grid),
    block = wording.extent(launch.block),
  }
  if pick.skip > 0 then
    case.params.skip = pick.skip
  end
  self:adopt(own, index)
  table.insert(class.kernel.cases, index)
  self.has_failure = self.has_failure or case.status == "failed"
  local reason, is_hopeless = replays.objection(case)
  class.reason, class.is_hopeless = reason, reason and is_hopeless
  if not reason then
    local time_us = case.variants.texture.time_us.value
    -- A first launch can be slow for being first, and then says nothing of others as slow.
    if pick.skip == 0 and likeness.distance(time_us, pick.own_us) > likeness.FARTHEST then
      table.remove(class.tried_us)
    end
    table.insert(
      class.replays,
      { case = case, time_us = time_us, cost = cost, device = launch.ordinal }
    )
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

---@private
---@param replay texcost.Replay
---@param request table more flags of `tune`
---@return texcost.Case|{ error: string, findings: texcost.Finding[], changes: nil }
function Cases:run_tune(replay, request)
  request.cache, request.device = replay.case.cache, replay.device
  request.tune, request.tolerance = true, self.args.tolerance
  local done, own = failure.try(self.run, self, replay.case.index, request)
  return done and own.cases[1] or { error = own.message, findings = {} }
end

---Gives a replay's case its changes. Its other figures stay those that the budget has.
---@param replay texcost.Replay
function Cases:tune(replay)
  local case, tuned = replay.case, self:run_tune(replay, {})
  case.changes = tuned.changes or {}
  for _, change in ipairs(case.changes) do
    change.code, change.header = nil, nil -- the program has one header
  end
  for _, finding in ipairs(tuned.findings) do
    case.findings[#case.findings + 1] = finding.code == "not-tuned" and finding or nil
  end
  if tuned.error then
    table.insert(case.findings, { code = "not-tuned", message = "Tuning failed: " .. tuned.error })
  end
  case.verdict = require("texcost.result.verdict").of(case, self.result.device)
end

---@param replay texcost.Replay
---@param records texcost.StoredChange[] that were found for other launches
---@return texcost.Change[] one for each, or none if the replay failed
function Cases:race(replay, records)
  return self:run_tune(replay, { records = records, variants = { "texture" } }).changes or {}
end

return cases
