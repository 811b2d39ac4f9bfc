-- While one recording is measured, the other cores compile what the later ones will need.

local ahead = require "texcost.run.ahead"
local core = require "texcost.core"
local memory = require "texcost.capture.memory"
local raw = require "texcost.capture.raw"
local stand_in = require "texcost.capture.stand_in"
local writer = require "texcost.capture.writer"

local compile_ahead = {}

---@param recording texcost.Recording
---@param given texcost.GivenSource
---@param settings texcost.PlanSettings without `arch`
---@param will_tune boolean?
local function compile(recording, given, settings, will_tune)
  local recorded = raw.read(recording.folder)
  local folder = recording.folder:gsub("/recordings/([^/]+)$", "/ahead/%1")
  memory.prepare(recorded)
  core.make_folder(folder)
  writer.write(recorded, folder, given, "none")
  settings.arch = recorded.launch[1].arch
  for _, script in ipairs { "experiment.lua", stand_in.SCRIPT } do
    if core.file_type(folder .. "/" .. script) then
      local experiment = require("texcost.script.load").file(folder .. "/" .. script)
      local point = require("texcost.plan.sweep").expand(experiment, {})[1]
      core.anticipate((require("texcost.plan").make(experiment, point, settings)), will_tune)
    end
  end
end

---@param recordings texcost.Recording[] in the order in which they will be measured
---@param given texcost.GivenSource
---@param variants string[]
---@param will_tune boolean?
---@return texcost.Ahead forks with a task for the harness's own kernels, and then one for each
function compile_ahead.start(recordings, given, variants, will_tune)
  local tasks = {
    function()
      core.anticipate_tools(raw.read(recordings[1].folder).launch[1].arch)
    end,
  }
  for place, recording in ipairs(recordings) do
    tasks[place + 1] = function()
      compile(recording, given, { variants = variants }, will_tune)
    end
  end
  local forks = ahead.new(tasks)
  forks:advance(0)
  return forks
end

return compile_ahead
