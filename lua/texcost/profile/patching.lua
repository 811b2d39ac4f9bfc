-- The patch of a program's change, and what the program gains once it is compiled with it.

local ahead = require "texcost.run.ahead"
local builds = require "texcost.patch.builds"
local changes = require "texcost.report.changes"
local core = require "texcost.core"
local gain = require "texcost.profile.gain"
local patch = require "texcost.patch"
local project = require "texcost.project"
local race = require "texcost.patch.race"
local say = require "texcost.say"

local patching = {}

---@class texcost.ProgramPatching
---@field measured texcost.ProfileCases
---@field tuned texcost.BudgetGain with a record
---@field gpu_us number
---@field writes texcost.Fact[]
---@field out string the real path of the profile's folder
---@field flags texcost.CompileRequest the command line's `include`, `defines` and `options`
---@field deadline number?

---@class texcost.PatchedReplay: texcost.PatchTarget
---@field replay texcost.Replay

---@param job texcost.ProgramPatching
---@return texcost.PatchedReplay[] those that the change reaches
---@return { path: string, hash: string }[] sources of them all
---@return string? obstacle to racing the patched source
local function find_targets(job)
  local targets, sources, obstacle = {}, {}, nil
  for _, replay in ipairs(job.measured.replays) do
    if changes.best(replay.case) then
      local folder = ("%s/case-%d"):format(job.out, replay.case.index)
      local request = { source = folder .. "/kernel.ptx", arch = job.measured.record.result.arch }
      request.options, request.defines, request.include = {}, {}, {}
      local program = core.compile(request)
      request.options, request.defines = job.flags.options, job.flags.defines
      local info = program:info()
      targets[#targets + 1] =
        { program = program, request = request, symbols = { replay.symbol }, replay = replay }
      table.move(info.sources, 1, #info.sources, #sources + 1, sources)
      if core.file_type(folder .. "/kernel.cubin") then
        obstacle = "the program has no PTX for this GPU"
      end
    end
  end
  return targets, sources, obstacle
end

---Compiles each source before and after the patch, side by side.
---@param compiled texcost.PatchBuilds
---@param targets texcost.PatchTarget[]
---@param made texcost.MadePatch
local function compile_together(compiled, targets, made)
  local tasks, seen = {}, {}
  for _, target in ipairs(targets) do
    local before = compiled:request(target)
    for _, request in ipairs(before and { before, compiled:copy(before, made) } or {}) do
      tasks[#tasks + 1] = not seen[request.source]
          and function()
            compiled:compile(request)
          end
        or nil
      seen[request.source] = true
    end
  end
  local forks <close> = ahead.new(tasks)
  while forks:advance(0) and not core.interrupt() do
    core.pause(0.01)
  end
end

---@param job texcost.ProgramPatching
---@return string? reason to start nothing more
local function why_stop(job)
  return core.interrupt() and "texcost was interrupted"
    or core.now() > (job.deadline or math.huge) and "--time-limit was reached"
    or nil
end

---@param job texcost.ProgramPatching
---@param compiled texcost.PatchBuilds
---@param made texcost.MadePatch
---@param target texcost.PatchedReplay
---@return texcost.PatchRace
local function race_one(job, compiled, made, target)
  local code, problem = compiled:patched(target, made)
  if why_stop(job) then
    return { failure = why_stop(job) }
  elseif not code then
    return { failure = race.NO_BUILD:format(problem), lacks_build = true }
  end
  local orders = { record = job.tuned.record, path = compiled.folder .. "/patched.ptx" }
  core.write_file(orders.path, code.ptx, tonumber("600", 8))
  orders.tables = code.tables
  return job.measured:race_patch(target.replay, orders)
end

---@param job texcost.ProgramPatching
---@param compiled texcost.PatchBuilds
---@param made texcost.MadePatch
---@param targets texcost.PatchedReplay[]
---@return texcost.PatchRace of the whole program, conversions included
local function race_all(job, compiled, made, targets)
  local ratio = { value = 1, low = 1, high = 1 }
  for _, target in ipairs(targets) do
    -- A replay that stands for no launch adds nothing to the gain.
    if target.replay.bands[1] then
      local raced = race_one(job, compiled, made, target)
      if not raced.ratio then
        return raced
      end
      local best = setmetatable(
        { ratio = raced.ratio },
        { __index = changes.best(target.replay.case) }
      )
      gain.subtract(ratio, gain.saving(target.replay, best --[[@as texcost.Change]]), job.gpu_us)
    end
  end
  return { ratio = ratio }
end

---@param job texcost.ProgramPatching
---@return texcost.Patch?
local function make(job)
  local tuned, targets, sources, obstacle = job.tuned, find_targets(job)
  local files = project.open(sources, job.flags.include)
  local wanted = { record = tuned.record, header = tuned.header, code = tuned.code }
  wanted.out, wanted.writes = job.out, job.writes
  obstacle = obstacle or why_stop(job)
  if obstacle then
    local made = patch.make(files, wanted)
    return race.conclude(made, { failure = made.header and obstacle })
  end
  local compiled <close> = builds.new(files)
  local made, can_race = race.prepare(files, compiled, wanted, targets, function(draft)
    say("compiling and racing the patched source")
    compile_together(compiled, targets, draft)
  end)
  if not can_race then
    return made.patch
  end
  return race.conclude(made, race_all(job, compiled, made, targets))
end

---@param job texcost.ProgramPatching
---@return texcost.BudgetGain tuned with its patch, or with no change if the patched source is wrong
function patching.run(job)
  job.tuned.patch = race.guarded(make, job)
  if job.tuned.patch then
    return job.tuned
  end
  for _, replay in ipairs(job.measured.replays) do
    race.withdraw(replay.case.changes or {}, replay.case.findings)
    replay.case.stands_for.prepare_us = nil
  end
  local none = gain.of({}, job.gpu_us)
  none.notes = job.tuned.notes
  return none
end

return patching
