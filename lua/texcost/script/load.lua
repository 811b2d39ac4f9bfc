-- Loads an experiment's script.

local core = require "texcost.core"
local execute = require "texcost.script.execute"
local failure = require "texcost.failure"
local object = require "texcost.script.object"
local place = require "texcost.script.place"

local load = {}

local MOST_BYTES = 64 << 20

---Refuses files for which Lua's own error message would be confusing.
---@param path string as given
local function check_readable(path)
  local file <close>, unopened = io.open(path, "rb")
  if not file then
    return failure.input("cannot open %s", unopened)
  end
  local start, unread = file:read(2)
  if unread then
    failure.input("cannot read %s: %s", path, unread)
  elseif start == "\xff\xfe" or start == "\xfe\xff" then
    failure.input("%s is saved as UTF-16: save it as UTF-8", path)
  elseif (file:seek("end") or 0) > MOST_BYTES then
    failure.input("%s is past the limit of 64 MiB for a script: move data to a tc.file", path)
  elseif path:find("%.cuh?$") or path:find("%.ptx$") then
    failure.input("%s is no Lua script: `texcost init` prints an experiment for it", path)
  end
end

---@param path string
---@return texcost.Experiment
function load.file(path)
  check_readable(path)
  local absolute = core.real_path(path) or failure.input("%s is not an ordinary file", path)
  local folder, file = absolute:match("^(.*)/([^/]*)$")
  local experiment, modules, variables = execute.file(absolute, folder)
  if object.kind(experiment) ~= "experiment" then
    place.fail(
      { path = absolute, folder = folder, line = 1 },
      "expected the script to end with `return tc.experiment { ... }`, but it returns %s",
      object.describe(experiment)
    )
  end
  experiment.path, experiment.folder, experiment.modules = absolute, folder, modules
  experiment.variables = variables
  experiment.name = file == "experiment.lua" and folder:match("[^/]+$")
    or file:match("^(.+)%.[^.]*$")
    or file
  return experiment
end

return load
