-- `texcost try`: runs an unmodified program with a profile's best changes in its kernels' place.

local common = require "texcost.commands.common"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local json_file = require "texcost.output.json_file"
local say = require "texcost.say"

local try = { summary = "Run a program with the best changes of a profile, and check them." }

local SIGNAL_STATUS = 128

---@param parser table
function try.define(parser)
  parser:argument("folder", "The output folder of a `profile --tune`."):argname("DIR")
  flags.define_program(parser)
  flags.define_json(parser)
end

---@param folder texcost.Folder
---@return texcost.StoredResult
---@return texcost.Swap[]
local function read_profile(folder)
  local stored = folder:read()
  if not stored then
    failure.input("%s has no result.json: give the folder of a `profile --tune`", folder.path)
  elseif stored.problem then
    error(stored.problem, 0)
  end
  ---@cast stored -nil
  local program = stored.result.program
  if not (program and program.tuned) then
    failure.input("%s is not from `texcost profile --tune`", folder.result_path)
  elseif not program.tuned.code then
    failure.input("the profile in %s recommends no change, so there is none to try", folder.path)
  end
  local swaps = require("texcost.try.swaps").of(stored.result)
  if not swaps[1] then
    failure.input(
      "%s joins several profiles, or is from an older texcost: profile the program again",
      folder.result_path
    )
  end
  return stored, swaps
end

---@class texcost.Trying
---@field args table the command line
---@field folder texcost.Folder
---@field stored texcost.StoredResult the profile, as it was before the program ran
---@field swaps texcost.Swap[]
---@field model string of the GPU

---@param job texcost.Trying
---@param facts texcost.RawCapture
---@param wall_us number
---@param status integer the program's
---@return integer status
local function conclude(job, facts, wall_us, status)
  local args, folder, result = job.args, job.folder, assert(job.stored.result)
  require("texcost.capture.refusals").check_watched(
    facts,
    { program = args.program, out = facts.folder }
  )
  local tried = require("texcost.try.outcome").of(result, job.swaps, {
    timed = require("texcost.profile.launches").read(facts),
    checks = facts.check,
    wall_us = wall_us,
    model = job.model,
    command_hash = require("texcost.profile.watch").command_hash(args.program),
  })
  if status ~= 0 then
    table.insert(tried.notes, ("The program ended with status %d."):format(status))
  end
  result.program.tried = tried
  local locked <close> = folder:lock(1)
  local is_saved = locked and (folder:read() or {}).text == job.stored.text
  if is_saved then
    folder:write(require("texcost.result.store").encode(result), result)
  else
    say("%s has changed meanwhile, so it is left as it is", folder.path)
  end
  json_file.check(args.json, "profile", {})
  common.show(
    result,
    args.json,
    { html_path = is_saved and folder.html_path or nil, section = "tried" }
  )
  if core.interrupt() then
    return SIGNAL_STATUS + core.interrupt()
  end
  return tried.mismatches > 0 and 1 or tried.swapped == 0 and 2 or 0
end

---@param args table
---@return integer status the program's, unless that is 0
function try.main(args)
  local injection = require "texcost.capture.injection"
  local folder = require("texcost.run.folder").new((args.folder:gsub("(.)/+$", "%1")))
  local job = { args = args, folder = folder }
  job.stored, job.swaps = read_profile(folder)
  json_file.check(args.json, "profile", {})
  injection.tools()
  local out <close> = require("texcost.profile.out_folder").open(folder.path, false)
  local scratch = out:new_scratch()
  core.make_private(scratch) -- it gets the program's code
  job.model = require("texcost.try.swaps").build(job.swaps, out.path, scratch .. "/swaps")
  local settings =
    { FOLDER = scratch, LIMIT = 0, PROFILE = 1, WRITES = 1, SWAPS = scratch .. "/swaps" }
  local start = core.now()
  local status, ending =
    injection.run(args.program, settings, destination.replaces_table(args.json))
  local seconds = core.now() - start
  core.catch_interrupts(ending.told_to_end)
  local facts = require("texcost.capture.raw").read(scratch)
  local wall_us = require("texcost.profile.watch").wall_us(facts, {}, seconds)
  return common.after_program(status, conclude, job, facts, wall_us, status)
end

return try
