-- One run of the program that is being profiled.

local compile_ahead = require "texcost.profile.compile_ahead"
local core = require "texcost.core"
local injection = require "texcost.capture.injection"
local raw = require "texcost.capture.raw"

local watch = {}

---What a shell gives for a program that Ctrl-C ended.
local INTERRUPTED = 130

---@class texcost.ProgramRun
---@field facts texcost.RawCapture
---@field recordings string[] the names of their folders
---@field status integer
---@field wall_us number the time that counts, by the clock, without texcost's pauses
---@field compiling texcost.Peer? a fork that compiles for a first run's recordings; close it

---@param args table the command line
---@return string? words for the part of the program that counts; nil for all of it
function watch.describe_part(args)
  local words = {}
  words[#words + 1] = args.range and ("inside the NVTX range '%s'"):format(args.range)
  words[#words + 1] = args.profiler_api and "between cudaProfilerStart and cudaProfilerStop" or nil
  words[#words + 1] = args.delay and ("after the first %g s"):format(args.delay)
  words[#words + 1] = args.duration and ("within %g s of counting"):format(args.duration)
  return words[1] and table.concat(words, ", ")
end

---A result does not keep the command line itself, which may hold a secret.
---@param argv string[]
---@return string
function watch.command_hash(argv)
  return core.hash(table.concat(argv, "\0"))
end

---Processes that run side by side pause side by side, so the longest pause counts.
---@param facts texcost.RawCapture
---@param args table
---@param seconds number from the program's start to its end
---@return number us
function watch.wall_us(facts, args, seconds)
  local paused_ns, part_ns = 0, 0
  for _, timing in ipairs(facts.timing) do
    paused_ns, part_ns = math.max(paused_ns, timing.paused_ns), math.max(part_ns, timing.part_ns)
  end
  if args.range or args.profiler_api or args.duration then
    return part_ns / 1000
  end
  return math.max((seconds - (args.delay or 0)) * 1e6 - paused_ns / 1000, 0)
end

---Runs the program. From then on an interrupt is only noted: see core.interrupt.
---@param job texcost.Profiling
---@param picks texcost.Pick[]? what a second run records
---@return texcost.ProgramRun
function watch.run(job, picks)
  local args, words, folder = job.args, {}, job.out:new_scratch()
  for place, pick in ipairs(picks or {}) do
    words[place] = pick.name
  end
  local compiling, note_end
  if not picks then
    compiling, note_end = compile_ahead.follow(job, folder)
  end
  local start = core.now()
  local status, ending = injection.run(args.program, {
    FOLDER = folder,
    LIMIT = args.max_size << 20,
    PROFILE = 1,
    PICKS = table.concat(words, ","),
    PATTERN = args.kernel,
    WRITES = args.tune and 1 or 0,
    CHECKS = args.tolerance and 1 or 0,
    RANGE = args.range,
    PROFILER_API = args.profiler_api and 1 or 0,
    START = math.floor((start + (args.delay or 0)) * 1e6),
    DURATION = args.duration and math.ceil(args.duration * 1e6),
  }, job.diverts_output or picks ~= nil)
  local seconds = core.now() - start
  core.catch_interrupts(ending.told_to_end)
  if note_end then
    note_end()
  end
  local facts = raw.read(folder)
  return {
    compiling = compiling,
    facts = facts,
    recordings = core.list_folder(folder .. "/recordings"),
    status = ending.was_stopped and status == INTERRUPTED and 0 or status,
    wall_us = watch.wall_us(facts, args, seconds),
  }
end

return watch
