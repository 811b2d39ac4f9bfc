-- Takes over the finished cases of an earlier run, if it was the same run.

local core = require "texcost.core"
local data_files = require("texcost.run.case").data_files
local failure = require "texcost.failure"
local hash_file = require("texcost.result.record").hash_file
local json = require "texcost.result.json"

local resume = {}

---Fields that name a file or a line. A project may move, and its files have hashes of their own.
local IS_PLACE = { identity = true, parts = true, path = true, source = true, where = true }

---@param value any
---@return any copy without places, functions and objects, and with a hash for raw bytes
local function settings_in(value)
  if type(value) ~= "table" then
    return type(value) ~= "function" and type(value) ~= "userdata" and value
  end
  local copy = {}
  for key, item in pairs(value) do
    if not IS_PLACE[key] then
      copy[key] = key == "bytes" and core.hash(tostring(item)) or settings_in(item)
    end
  end
  return copy
end

---A hash of a case's PTX, its plan and its data files.
---@param plan texcost.Plan
---@param files texcost.Source[]
---@return string
function resume.fingerprint(plan, files)
  local code =
    core.program_ptx(plan.program):gsub("\n%s*%.file%s[^\n]*", ""):gsub("\n%s*%.section%s.-}", "")
  -- Compilers hash paths into some C++ names, so each name is replaced by a number.
  local numbers, count = {}, 0
  local text = (code .. json.encode(settings_in { plan, files })):gsub("_Z[%w_$]+", function(name)
    count = count + 1
    numbers[name] = numbers[name] or count
    return numbers[name]
  end)
  return core.hash(text)
end

---@param name string of a variable of the environment
---@return string
local function hash_variable(name)
  local value = os.getenv(name)
  return core.hash(value and "=" .. value or "")
end

---A plan does not show the data that a script computes, so what that may depend on is kept too.
---@param names table<string, true> of the environment's variables
---@return table<string, string>? a hash of each one's value
function resume.environment(names)
  local hashes = {}
  for name in pairs(names) do
    hashes[name] = hash_variable(name)
  end
  return next(hashes) and hashes or nil
end

---@param result texcost.Result
---@return table<string, any> by what a message calls it
local function identity(result)
  local flags = "--variants, --cache, --counters, --all-sites, --shard, --tolerance"
  return {
    ["the GPU"] = result.device and { result.device.name, result.device.multiprocessors } or false,
    ["the architecture"] = result.arch,
    ["the CUDA Toolkit"] = result.versions.cuda or false,
    ["the sweep"] = { result.axes, result.total_cases },
    ["the command or a flag (" .. flags .. ")"] = result.flags or false,
  }
end

---@param run texcost.Run
---@param earlier texcost.Result
---@return string? what has changed
local function find_change(run, earlier)
  local record = run.record
  for _, source in ipairs(earlier.sources) do
    if hash_file(record:locate(source.path)) ~= source.hash then
      return source.path
    end
  end
  local script = earlier.sources[1]
  if not script or script.path ~= record.result.sources[1].path then
    return "the script"
  end
  local was, is = identity(earlier), identity(record.result)
  for _, name in ipairs(json.sorted_keys(is)) do
    if json.encode(was[name]) ~= json.encode(is[name]) then
      return name
    end
  end
  for _, case in ipairs(earlier.cases) do
    if case.fingerprint then
      local made, plan, extras = failure.try(run.plan_of, run.points[case.index])
      if not made or resume.fingerprint(plan, data_files(extras)) ~= case.fingerprint then
        return ("the code, the data or the launch of case %d"):format(case.index)
      end
    end
    for _, name in ipairs(json.sorted_keys(case.environment or {})) do
      if hash_variable(name) ~= case.environment[name] then
        return "the environment variable " .. name
      end
    end
  end
  return nil
end

---The cases of a group are timed together, so all are kept or none. Failed cases get another try.
---@param run texcost.Run gets them in its record, and is left with the other groups
function resume.take_over(run)
  local record, folder = run.record, assert(run.outputs.folder)
  local earlier = (folder:read() or {}).result
  if not (earlier and earlier.device) then
    return
  end
  local change = find_change(run, earlier)
  if change then
    local form = "cannot resume %s: %s has changed since. Leave out --resume to start afresh, "
      .. "or use another --out"
    failure.input(form, folder.result_path, change)
  end
  for _, source in ipairs(earlier.sources) do
    record:add_source(source)
  end
  record.result.seed = earlier.seed or record.result.seed
  local measured, left = {}, {}
  for _, case in ipairs(earlier.cases) do
    measured[case.index] = case.status == "ok" and case or nil
  end
  for _, group in ipairs(run.groups) do
    local whole = true
    for _, index in ipairs(group) do
      whole = whole and measured[index] ~= nil
    end
    for _, index in ipairs(whole and group or {}) do
      record:add(measured[index])
    end
    left[#left + 1] = not whole and group or nil
  end
  run.groups = left
end

return resume
