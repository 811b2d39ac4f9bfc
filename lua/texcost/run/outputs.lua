-- Everything that one run writes: where it goes, and that none of it destroys a file.

local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local folder = require "texcost.run.folder"
local garbage = require "texcost.run.garbage"
local json_file = require "texcost.output.json_file"
local kinds = require "texcost.output.kinds"
local say = require "texcost.say"
local shards = require "texcost.run.shards"

local outputs = {}

---@class texcost.RunOutputs
---@field folder texcost.Folder? where this run's result goes; nil to keep it nowhere
---@field buffers_path string? where its `case-N` folders go
---@field json string? --json, unless that is a result.json of --out
---@field origin string? which script this is, as seen from the folder
---@field package shared texcost.SharedFolder? for a shard that was given --out
---@field private request texcost.RunRequest
local Outputs = {}
Outputs.__index = Outputs

---Tells one experiment from another of the same name, and stays the same if a project is moved.
---@param script string a real path
---@param out string
---@return string
local function origin_of(script, out)
  local base, ups = destination.resolve(out) .. "/", ""
  while script:sub(1, #base) ~= base do
    base, ups = base:gsub("[^/]*/$", ""), ups .. "../"
  end
  return core.hash(ups .. script:sub(#base + 1))
end

---Whether a folder and its shards have only the results of another experiment, or a profile.
---@param path string
---@param script string
---@return boolean
local function is_taken(path, script)
  local origin, has_other = origin_of(script, path), false
  for _, name in ipairs { ".", table.unpack(core.list_folder(path)) } do
    local stored = (name == "." or name:find("^shard%-")) and folder.new(path .. "/" .. name):read()
    local result = stored and stored.result or {}
    if result.origin == origin then
      return false
    end
    has_other = has_other or (result.origin or result.program) ~= nil
  end
  return has_other
end

---`out/NAME`, or `out/NAME-2` and so on if that is taken.
---@param experiment texcost.Experiment
---@return string
local function default_path(experiment)
  local path, number = "out/" .. experiment.name, 1
  while is_taken(path, experiment.path) do
    number = number + 1
    path = ("out/%s-%d"):format(experiment.name, number)
  end
  return path
end

---Writes nothing.
---@param request texcost.RunRequest
---@param experiment texcost.Experiment
---@return texcost.RunOutputs
function outputs.new(request, experiment)
  local self = setmetatable({ request = request, json = request.json }, Outputs)
  if request.out == false then
    return self
  end
  local path = request.out and request.out:gsub("(.)/+$", "%1") or default_path(experiment)
  local subfolder = request.shard and shards.folder_name(request.shard)
  self.origin = origin_of(experiment.path, (path:gsub("/shard%-%d+%-of%-%d+$", "")))
  if subfolder and path:match("[^/]*$") ~= subfolder then
    self.shared = request.out and shards.share(path, request.shard) or nil
    self.folder = folder.new(path .. "/" .. subfolder)
  else
    self.folder = folder.new(path)
  end
  self.buffers_path = request.save_buffers and (self.shared and path or self.folder.path) or nil
  for _, each in ipairs(self:folders()) do
    if self.json and destination.resolve(self.json) == destination.resolve(each.result_path) then
      self.json = destination.is_stream(self.json) and self.json or nil
    end
  end
  return self
end

---@package
---@return texcost.Folder[]
function Outputs:folders()
  return { self.folder, self.shared and self.shared.top }
end

---@private
---@return texcost.Output[]
function Outputs:list()
  local list = {}
  for _, each in ipairs(self:folders()) do
    table.move(each:outputs(), 1, 2, #list + 1, list)
  end
  list[#list + 1] = self.json and json_file.output(self.json)
  return list
end

---@private
---@param inputs string[]
---@return boolean
function Outputs:can_take_dry_run(inputs)
  for _, each in ipairs(self:folders()) do
    if not failure.try(destination.check, each:outputs(), inputs) then
      return false
    end
    local stored = each:read()
    if stored and (not stored.result or stored.result.device) then
      return false
    end
  end
  return true
end

---Raises an input failure if the run would overwrite a file that it must not.
---@param inputs string[] those that are known before any case is planned
function Outputs:check(inputs)
  local request = self.request
  local command = request.dry_run and "dry run" or request.tune and "tune" or "run"
  json_file.check(request.json, command, inputs)
  if request.dry_run and not self:can_take_dry_run(inputs) then
    local path = (self.shared and self.shared.top or self.folder).path
    say("a dry run leaves the result in %s as it is", path)
    self.folder, self.shared, self.json = nil, nil, request.json
  end
  for _, each in ipairs(self:folders()) do
    each:check_path()
    if request.resume and each:read() and each:read().problem then
      error(each:read().problem, 0)
    end
  end
  destination.check(self:list(), inputs)
end

---The same for inputs that come to light as cases are run.
---@param inputs string[]
function Outputs:check_inputs(inputs)
  destination.check_inputs(self:list(), inputs)
end

---The same for --save-buffers. A script may well read a buffer that an earlier run saved.
---@param points texcost.Point[] the whole sweep
---@param plan_of fun(point: texcost.Point): texcost.Plan, texcost.PlanExtras compiles, and may fail
function Outputs:check_buffers(points, plan_of)
  local path = self.buffers_path
  if not (path and ("/" .. table.concat(core.list_folder(path), "/")):find("/case%-%d")) then
    return
  end
  local files, inputs, collect = {}, {}, garbage.collector()
  for _, point in ipairs(points) do
    local is_planned, _, extras = failure.try(plan_of, point)
    local case_path = ("%s/case-%d"):format(path, point.index)
    for _, variant in ipairs(is_planned and core.list_folder(case_path) or {}) do
      for _, buffer in ipairs(extras.buffers) do
        local file = ("%s/%s/%s.npy"):format(case_path, variant, buffer.name)
        files[#files + 1] = { flag = "--save-buffers", path = file, kind = kinds.npy }
      end
    end
    for _, file in ipairs(is_planned and extras.files or {}) do
      inputs[#inputs + 1] = file
    end
    collect()
  end
  destination.check(files, inputs)
end

---Moves to the first free subfolder `run-N`, since another run is writing to the folder.
---@private
function Outputs:move_aside()
  local busy, number = self.folder.path, 1
  repeat
    number = number + 1
    self.folder = folder.new(("%s/run-%d"):format(busy, number)):lock(0)
  until self.folder
  self.shared, self.buffers_path = nil, self.buffers_path and self.folder.path
  destination.check(self:list(), {})
  say("another run is writing to %s, so this one's results go to %s", busy, self.folder.path)
end

---Takes the folder for this run, until this is closed.
function Outputs:open()
  if not self.folder or self.folder:lock(0) then
    return
  elseif self.request.dry_run then
    self.folder, self.shared = nil, nil
  elseif self.request.resume then
    failure.input("cannot resume %s: another run is still writing to it", self.folder.path)
  else
    self:move_aside()
  end
end

function Outputs:__close()
  if self.folder then
    self.folder:unlock()
  end
end

---@param result texcost.Result
---@param is_last boolean?
---@return string? html_path nil if it was not saved
function Outputs:save(result, is_last)
  if self.folder and self.folder:save(result, is_last) then
    local is_merged = self.shared and self.shared:save(result, is_last)
    return is_merged and self.shared.top.html_path or self.folder.html_path
  elseif self.folder and is_last then
    say("nothing was measured, so the result in %s is left as it is", self.folder.path)
  end
  return nil
end

return outputs
