-- While the program runs, and then while one recording is measured, the other cores compile what
-- the measuring will need.

local ahead = require "texcost.run.ahead"
local core = require "texcost.core"
local failure = require "texcost.failure"
local memory = require "texcost.capture.memory"
local raw = require "texcost.capture.raw"
local stand_in = require "texcost.capture.stand_in"
local writer = require "texcost.capture.writer"

local compile_ahead = {}

---Without gmem, which the budget does not use.
compile_ahead.VARIANTS = { "texture", "dummy" }

local POLL_SECONDS = 0.05

---@param recording string its folder
---@param place string the name of a folder beside `recordings`, for its script
---@param given texcost.GivenSource
---@param will_tune boolean?
local function compile(recording, place, given, will_tune)
  local recorded = raw.read(recording)
  local folder = recording:gsub("/recordings/([^/]+)$", "/" .. place .. "/%1")
  memory.prepare(recorded)
  core.make_folder(folder)
  writer.write(recorded, folder, given, "none")
  local settings = { variants = compile_ahead.VARIANTS, arch = recorded.launch[1].arch }
  for _, script in ipairs { "experiment.lua", stand_in.SCRIPT } do
    if core.file_type(folder .. "/" .. script) then
      local experiment = require("texcost.script.load").file(folder .. "/" .. script)
      local point = require("texcost.plan.sweep").expand(experiment, {})[1]
      core.anticipate((require("texcost.plan").make(experiment, point, settings)), will_tune)
    end
  end
end

---@param tasks function[] gets one for it, and before the first, one for the harness's own kernels
---@param recording string its folder
---@param place string as for `compile`
---@param given texcost.GivenSource
---@param will_tune boolean?
local function add_task(tasks, recording, place, given, will_tune)
  tasks[1] = tasks[1]
    or function()
      core.anticipate_tools(raw.read(recording).launch[1].arch)
    end
  tasks[#tasks + 1] = function()
    compile(recording, place, given, will_tune)
  end
end

---@param recordings texcost.Recording[] in the order in which they will be measured
---@param given texcost.GivenSource
---@param will_tune boolean?
---@return texcost.Ahead forks with a task for the harness's own kernels, and then one for each
function compile_ahead.start(recordings, given, will_tune)
  local tasks = {}
  for _, recording in ipairs(recordings) do
    add_task(tasks, recording.folder, "ahead", given, will_tune)
  end
  local forks = ahead.new(tasks)
  forks:advance(0)
  return forks
end

---Compiles for the program's first recordings as they appear, at low priority. What has begun when
---the program ends goes on, and whoever needs those builds waits for them in the cache.
---@param job texcost.Profiling
---@param folder string for the program's run
---@return texcost.Peer fork to stop when nothing more is compiled
---@return fun() note_end of the program
function compile_ahead.follow(job, folder)
  local recordings, end_file = folder .. "/recordings", folder .. "/ended"
  local fork = core.background(function()
    local tasks, is_taken = {}, {}
    local forks = ahead.new(tasks)
    while not core.file_type(end_file) and #tasks <= job.args.top do
      for _, name in ipairs(core.list_folder(recordings)) do
        local path = recordings .. "/" .. name
        if name:find("%-0$") and not is_taken[name] and raw.read(path).complete[1] then
          is_taken[name] = true
          add_task(tasks, path, "early", job.given, job.args.tune)
        end
      end
      forks:advance(0)
      core.pause(POLL_SECONDS)
    end
    -- Its own forks would end with it.
    while forks:advance(core.file_type(end_file) and #tasks or 0) do
      core.pause(POLL_SECONDS)
    end
  end)
  return fork,
    function()
      failure.try(core.write_file, end_file, "") -- the disk may be full
    end
end

return compile_ahead
