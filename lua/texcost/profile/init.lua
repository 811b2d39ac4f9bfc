-- One profile, from running the program to its result.

local budget = require "texcost.profile.budget"
local cases = require "texcost.profile.cases"
local choice = require "texcost.profile.choice"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local figures = require "texcost.report.figures"
local gain = require "texcost.profile.gain"
local launches = require "texcost.profile.launches"
local names = require "texcost.report.names"
local pace = require "texcost.profile.pace"
local refusals = require "texcost.capture.refusals"
local say = require "texcost.say"
local selection = require "texcost.profile.selection"
local watch = require "texcost.profile.watch"

local profile = {}

local NO_ROOM = "recording had stopped at its limit by then, of 64 launches or of --max-size"
local NOT_REPEATED = "the second run did not record the launch: it made fewer, or had no room left"
local INTERRUPTED, OUT_OF_TIME = "texcost was interrupted", "--time-limit was reached"

---@class texcost.Profiling
---@field args table the command line
---@field name string the program's
---@field out texcost.ProfileFolder
---@field given texcost.GivenSource
---@field source_flags texcost.CompileRequest what --option says of compiling the program's source
---@field diverts_output boolean the program's standard output goes to standard error
---@field show_budget fun(result: texcost.Result) called before tuning begins

---@param run texcost.ProgramRun
---@param args table
---@return texcost.Launches
local function read_launches(run, args)
  local timed = launches.read(run.facts)
  if not timed.kernels[1] then
    refusals.check_watched(run.facts, args)
    local note = timed.notes[1] and ". " .. timed.notes[1]:gsub("%.$", "") or ""
    local part = watch.describe_part(args)
    failure.input(
      "%s launched no kernel that could be timed%s%s",
      args.program[1],
      part and " " .. part or "",
      note
    )
  end
  return timed
end

---@class texcost.Measuring
---@field timed texcost.Launches
---@field measured texcost.ProfileCases
---@field pace texcost.Pace
---@field takes_all boolean every recording is measured, so that changes can be checked on it
---@field short fun(kernel: string): string

---Measures a recording of each class, and then further ones for as long as they tell more.
---@param state texcost.Measuring
---@param classes texcost.LaunchClass[]
---@param absence string the reason for a class with no recording, if none was let pass either
local function measure_all(state, classes, absence)
  local queue, firsts = {}, {}
  for _, class in ipairs(classes) do
    local first = selection.next_recording(class, state.timed, true)
    if first then
      queue[#queue + 1], firsts[#firsts + 1] = class, first
    else
      class.reason, class.is_hopeless = class.kernel.passed or absence, class.kernel.passed ~= nil
    end
  end
  local forks <close>, done = state.measured:compile_ahead(firsts), 0
  while queue[1] do
    local class = queue[1]
    local recording = assert(selection.next_recording(class, state.timed, true))
    local time = figures.time(recording.own_us or class.total_us / class.launches)
    if
      not state.pace:step(
        #queue,
        ("%s, a launch of %s"):format(state.short(class.kernel.name), time)
      )
    then
      break
    end
    -- Its fork has a head start, and the worker would begin the same builds afresh.
    while done > 0 and forks:is_at(done + 2) and not core.interrupt() do
      core.pause(0.01)
    end
    state.measured:add(class, recording)
    if core.interrupt() then
      break
    end
    table.remove(queue, 1)
    done = done + 1
    forks:advance(done + 1)
    queue[#queue + 1] = selection.next_recording(class, state.timed, state.takes_all) and class
      or nil
  end
  for _, class in ipairs(queue) do
    class.reason, class.is_hopeless = core.interrupt() and INTERRUPTED or OUT_OF_TIME, true
  end
end

---@param job texcost.Profiling
---@param status integer of the first run
---@return string? why the program is not run again
local function why_only_once(job, status)
  -- Given no input the second time, it might write over its own output with nothing.
  local input = core.real_path("/dev/stdin") or ""
  if not job.args.twice then
    return "--twice would run the program again to record more"
  elseif status ~= 0 then
    return ("It was not run again, as it ended with status %d"):format(status)
  elseif not (input:find("^/dev/") and core.file_type(input) == "device") then
    return "It was not run again, as standard input is a file or a pipe. If the program does not "
      .. "read it, add </dev/null"
  end
  return nil
end

---@param job texcost.Profiling
---@param state texcost.Measuring
---@param classes texcost.LaunchClass[]
---@param status integer
---@return integer runs in all
local function run_again_if_needed(job, state, classes, status)
  local timed = state.timed
  local picks, us = selection.second_run(timed, classes)
  if not picks[1] or core.interrupt() then
    return 1
  end
  local obstacle = why_only_once(job, status)
  local lack = figures.percent(us / timed.fetching_us)
    .. " of the time in kernels that fetch is unlike every launch that was recorded"
  if obstacle then
    table.insert(timed.notes, ("%s. %s."):format(lack, obstacle))
    return 1
  end
  say("%s, so running the program a second time, with its output on standard error", lack)
  local picked, is_picked = {}, {}
  for _, pick in ipairs(picks) do
    picked[#picked + 1] = not is_picked[pick.class] and pick.class or nil
    is_picked[pick.class], pick.class.recordings = true, {}
  end
  state.measured:release()
  local run = watch.run(job, picks)
  if run.status ~= 0 then
    table.insert(timed.notes, ("The second run ended with status %d."):format(run.status))
  end
  launches.add_recordings(timed, run.facts, run.recordings)
  measure_all(state, picked, NOT_REPEATED)
  return 2
end

---@param state texcost.Measuring
---@param program texcost.Budget
---@param deadline number?
---@return texcost.BudgetGain
local function tune_all(state, program, deadline)
  local measured, chosen = state.measured, gain.candidates(state.timed, program)
  -- Each change must still be raced on the other launches that it reaches.
  local steps = pace.new("tuning", deadline and core.now() + 0.7 * (deadline - core.now()))
  local notes, lacks_checks =
    {}, state.takes_all and measured.checkable < state.timed.whole_recordings
  for place, replay in ipairs(chosen) do
    local left, index = #chosen - place + 1, replay.case.index
    if not steps:step(left, ("%s, case %d"):format(state.short(replay.case.kernel), index)) then
      local form = "%s was not tuned, as %s."
      table.insert(
        notes,
        form:format(replay.case.kernel, core.interrupt() and INTERRUPTED or OUT_OF_TIME)
      )
    else
      local until_s = steps.deadline and core.now() + (steps.deadline - core.now()) / left
      measured:tune(replay, until_s, replay.class.kernel.total_us / program.gpu_us)
      gain.review(replay, replay.case.changes)
    end
  end
  local stored = choice.make(measured.replays, function(replay, records)
    if core.interrupt() then
      return {}
    end
    say(
      "racing the best changes on case %d: %s",
      replay.case.index,
      state.short(replay.case.kernel)
    )
    local raced = measured:run_tune(replay, records).changes or {}
    gain.review(replay, raced)
    return raced
  end, lacks_checks)
  local tuned = gain.of(measured.replays, program.gpu_us)
  if core.interrupt() then
    notes[#notes + 1] = "Tuning was interrupted. Only changes that were fully checked by then "
      .. "are recommended."
  elseif lacks_checks then
    notes[#notes + 1] = "Some launches were not replayed, so no change that needs --tolerance "
      .. "is recommended."
  end
  tuned.notes = notes[1] and notes
  if stored then
    tuned.code, tuned.record = "best.cuh", stored
    tuned.header = require("texcost.tune.code.header").write(stored)
  end
  return tuned
end

---Measures what the first run recorded, and saves the result.
---@param job texcost.Profiling
---@param run texcost.ProgramRun
---@return texcost.Result
---@return boolean? has_failure
function profile.measure(job, run)
  local args, out = job.args, job.out
  local deadline = args.time_limit and core.now() + args.time_limit
  local timed = read_launches(run, args)
  launches.add_recordings(timed, run.facts, run.recordings)
  out:clear()
  local record = require("texcost.result.record").new("profile", job.name, out.path)
  local result, takes_all = record.result, args.tolerance ~= nil
  result.flags = { top = args.top, tune = args.tune, tolerance = args.tolerance }
  local state = {
    timed = timed,
    measured = cases.new(record, out, args, job.given),
    pace = pace.new("measuring", deadline and deadline - (args.tune and args.time_limit / 2 or 0)),
    takes_all = takes_all,
    short = names.of_kernels(timed.kernels, "name"),
  }
  state.measured.deadline = state.pace.deadline
  local classes = selection.classes(timed, args.top, takes_all)
  measure_all(state, classes, NO_ROOM)
  local runs = run_again_if_needed(job, state, classes, run.status)
  if state.measured.was_disturbed and not core.interrupt() then
    table.insert(
      timed.notes,
      "Another profile was still using the GPU, which may have disturbed the replays."
    )
  end
  local program = budget.of(timed)
  program.runs, program.wall_us, program.part = runs, run.wall_us, watch.describe_part(args)
  program.command_hash = watch.command_hash(args.program)
  result.program, result.total_cases = program, #result.cases
  destination.keep_private(record:source_paths())
  if args.tune and not core.interrupt() then
    out.folder:save(result)
    job.show_budget(result)
    program.tuned = tune_all(state, program, deadline)
    if program.tuned.record then
      program.tuned = require("texcost.profile.patching").run {
        measured = state.measured,
        tuned = program.tuned,
        gpu_us = program.gpu_us,
        writes = run.facts.write,
        out = out.path,
        flags = job.source_flags,
        deadline = deadline,
      }
    end
  end
  state.measured:slim(deadline)
  state.measured:release()
  require("texcost.run.compilers").trim_cache()
  out.folder:save(result)
  return result, state.measured.has_failure
end

return profile
