-- One profile, from running the program to its result.

local budget = require "texcost.profile.budget"
local cases = require "texcost.profile.cases"
local choice = require "texcost.profile.choice"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local engine = require "texcost.run.engine"
local failure = require "texcost.failure"
local figures = require "texcost.report.figures"
local gain = require "texcost.profile.gain"
local injection = require "texcost.capture.injection"
local launches = require "texcost.profile.launches"
local names = require "texcost.report.names"
local raw = require "texcost.capture.raw"
local refusals = require "texcost.capture.refusals"
local say = require "texcost.say"
local selection = require "texcost.profile.selection"

local profile = {}

local NO_ROOM = "recording had stopped at its limit by then, of 64 launches or of --max-size"
local NOT_REPEATED = "the second run did not record the launch: it made fewer, or had no room left"

---@class texcost.Profiling
---@field args table the command line
---@field name string the program's
---@field out texcost.ProfileFolder
---@field given texcost.GivenSource
---@field diverts_output boolean the program's standard output goes to standard error

---Runs the program, and records the first launch of each class, or the picks.
---@param job texcost.Profiling
---@param picks texcost.Pick[]?
---@return texcost.RawCapture
---@return integer status
function profile.watch(job, picks)
  engine.stop() -- the program may need all of the GPU
  local words, folder = {}, job.out:new_scratch()
  for place, pick in ipairs(picks or {}) do
    words[place] = selection.name(pick)
  end
  local status = injection.run(job.args.program, {
    FOLDER = folder,
    LIMIT = job.args.max_size << 20,
    PROFILE = 1,
    PICKS = table.concat(words, ","),
  }, job.diverts_output or picks ~= nil)
  return raw.read(folder), status
end

---@param facts texcost.RawCapture
---@param args table
---@return texcost.Launches
local function read_launches(facts, args)
  local timed = launches.read(facts)
  if not timed.kernels[1] then
    refusals.check_watched(facts, args)
    local note = timed.notes[1] and ". " .. timed.notes[1]:gsub("%.$", "") or ""
    failure.input("%s launched no kernel that could be timed%s", args.program[1], note)
  end
  return timed
end

---@param timed texcost.Launches
---@param measured texcost.ProfileCases
---@param facts texcost.RawCapture
---@param picks texcost.Pick[]
---@param absence string
local function measure_all(timed, measured, facts, picks, absence)
  local is_picked, recordings = {}, facts.folder .. "/recordings"
  for _, pick in ipairs(picks) do
    is_picked[selection.name(pick)] = true
  end
  for _, name in ipairs(core.list_folder(recordings)) do
    if not is_picked[name] then
      core.remove_tree(recordings .. "/" .. name)
    end
  end
  local short = names.of_kernels(timed.kernels, "name")
  for place, pick in ipairs(picks) do
    local form = "measuring %d of %d: %s, in launches of %s"
    say(form, place, #picks, short(pick.class.kernel.name), figures.time(pick.typical_us))
    measured:add(facts, pick, absence)
  end
end

---@param job texcost.Profiling
---@param status integer of the first run
---@return string? why the program is not run again
local function why_only_once(job, status)
  -- Given no input the second time, it might write over its own output with nothing.
  local input = core.real_path("/dev/stdin") or ""
  if job.args.once then
    return "--once was given"
  elseif status ~= 0 then
    return ("the program ended with status %d"):format(status)
  elseif not (input:find("^/dev/") and core.file_type(input) == "device") then
    return "standard input is a file or a pipe. If the program does not read it, add </dev/null"
  end
  return nil
end

---@param job texcost.Profiling
---@param timed texcost.Launches
---@param measured texcost.ProfileCases
---@param tried texcost.Pick[]
---@param status integer
---@return integer runs in all
local function run_again_if_needed(job, timed, measured, tried, status)
  local picks, us = selection.second_run(timed, tried)
  if not picks[1] then
    return 1
  end
  local share, obstacle = figures.percent(us / timed.fetching_us), why_only_once(job, status)
  local lack = share
    .. " of the time in kernels that fetch is unlike every launch that was recorded"
  if obstacle then
    local form = "%s. A second run could record more, but %s."
    table.insert(timed.notes, form:format(lack, obstacle))
    return 1
  end
  say("%s, so running the program a second time, with its output on standard error", lack)
  local facts, second_status = profile.watch(job, picks)
  if second_status ~= 0 then
    table.insert(timed.notes, ("The second run ended with status %d."):format(second_status))
  end
  measure_all(timed, measured, facts, picks, NOT_REPEATED)
  return 2
end

---@param timed texcost.Launches
---@param measured texcost.ProfileCases
---@param program texcost.Budget
---@return texcost.BudgetGain
local function tune_all(timed, measured, program)
  local replays, short = measured.replays, names.of_kernels(timed.kernels, "name")
  local chosen = gain.candidates(replays, program)
  for place, replay in ipairs(chosen) do
    say(
      "tuning %d of %d: %s, case %d",
      place,
      #chosen,
      short(replay.case.kernel),
      replay.case.index
    )
    measured:tune(replay)
  end
  local stored = choice.make(replays, function(replay, records)
    say("racing other cases' changes on case %d: %s", replay.case.index, short(replay.case.kernel))
    return measured:run_tune(replay, records).changes or {}
  end)
  local tuned = gain.of(replays, program.gpu_us)
  if stored then
    tuned.code, tuned.record = "best.cuh", stored
    tuned.header = require("texcost.tune.code.header").write(stored)
  end
  return tuned
end

---Measures what the first run recorded, and saves the result.
---@param job texcost.Profiling
---@param facts texcost.RawCapture
---@param status integer
---@return texcost.Result
---@return boolean? has_failure
function profile.measure(job, facts, status)
  local args, out = job.args, job.out
  local timed = read_launches(facts, args)
  out:clear()
  local record = require("texcost.result.record").new("profile", job.name, out.path)
  local result = record.result
  result.flags = { top = args.top, tune = args.tune, tolerance = args.tolerance }
  local measured, picks =
    cases.new(record, out, args, job.given), selection.first_run(timed, args.top)
  measure_all(timed, measured, facts, picks, NO_ROOM)
  local runs = run_again_if_needed(job, timed, measured, picks, status)
  result.program = budget.of(timed)
  result.program.runs = runs
  if args.tune then
    result.program.tuned = tune_all(timed, measured, result.program)
  end
  engine.stop()
  require("texcost.run.compilers").trim_cache()
  destination.keep_private(record:source_paths())
  out.folder:save(result)
  return result, measured.has_failure
end

return profile
