-- One run of an experiment, from its script to its result.

local ahead = require "texcost.run.ahead"
local case = require "texcost.run.case"
local compilers = require "texcost.run.compilers"
local core = require "texcost.core"
local engine = require "texcost.run.engine"
local failure = require "texcost.failure"
local garbage = require "texcost.run.garbage"

local sweep = {}

---@class texcost.RunRequest the flags of `texcost run`
---@field experiment string
---@field set string[]?
---@field variants string[]?
---@field cache ("warm"|"cold")?
---@field counters boolean?
---@field all_sites boolean?
---@field dry_run boolean?
---@field arch string?
---@field device integer?
---@field timeout number?
---@field seed integer?
---@field shard integer[]?
---@field resume boolean?
---@field out string|false|nil false keeps the result nowhere
---@field save_buffers boolean?
---@field json string?
---@field tune boolean? for `texcost tune`
---@field tolerance number?

---@class texcost.Run
---@field request texcost.RunRequest
---@field experiment texcost.Experiment
---@field points texcost.Point[]
---@field groups integer[][] those still to run
---@field settings texcost.PlanSettings
---@field record texcost.Record
---@field outputs texcost.RunOutputs
---@field plan_of fun(point: texcost.Point): texcost.Plan, texcost.PlanExtras

---@param points texcost.Point[]
---@param shard integer[]
---@return integer[][]
local function groups_of(points, shard)
  local groups = {}
  for _, point in ipairs(points) do
    if (point.group - shard[1]) % shard[2] == 0 then
      local place = (point.group - shard[1]) // shard[2] + 1
      groups[place] = groups[place] or {}
      table.insert(groups[place], point.index)
    end
  end
  return groups
end

---@param request texcost.RunRequest
---@return texcost.Run
local function prepare(request)
  local experiment = require("texcost.script.load").file(request.experiment)
  local points, axes = require("texcost.plan.sweep").expand(experiment, request.set or {})
  require("texcost.script.variants").choose(experiment.variants, request.variants)
  compilers.limit(request.timeout)
  local record = require("texcost.result.record").new("run", experiment.name, experiment.folder)
  record:add_source({ path = experiment.path })
  for _, path in ipairs(experiment.modules) do
    record:add_source({ path = path })
  end
  local result, settings = record.result, { arch = request.arch or compilers.DEFAULT_ARCH }
  result.axes, result.baseline, result.total_cases = axes, experiment.baseline, #points
  result.seed = request.seed or engine.new_seed()
  result.flags = { shard = request.shard, tune = request.tune, tolerance = request.tolerance }
  for _, flag in ipairs({ "variants", "cache", "counters", "all_sites" }) do
    settings[flag], result.flags[flag] = request[flag], request[flag]
  end
  return {
    request = request,
    experiment = experiment,
    points = points,
    groups = groups_of(points, request.shard or { 1, 1 }),
    settings = settings,
    record = record,
    outputs = require("texcost.run.outputs").new(request, experiment),
    plan_of = function(point)
      return require("texcost.plan").make(experiment, point, settings)
    end,
  }
end

---@param run texcost.Run
local function adopt_device(run)
  local device, limits = engine.device(run.request.device or 0)
  local arch = run.request.arch or device.arch
  if arch:gsub("[af]$", "") ~= device.arch then
    failure.input("--arch %s is not this GPU's (%s); it is for --dry-run", arch, device.arch)
  end
  run.record.result.device, run.settings.arch, run.settings.limits = device, arch, limits
end

---@param run texcost.Run
---@return function[] tasks that compile, one for each case to run
local function compiling_tasks(run)
  local tasks, compile = {}, run.request.dry_run and core.check or core.anticipate
  for _, group in ipairs(run.groups) do
    for _, index in ipairs(group) do
      tasks[#tasks + 1] = function()
        compile((run.plan_of(run.points[index])))
      end
    end
  end
  return tasks
end

---@param run texcost.Run
---@param point texcost.Point
---@return texcost.Finished
local function check_point(run, point)
  local plan, extras = run.plan_of(point)
  extras.verify()
  return case.finish(point, plan, extras, select(2, failure.try(core.check, plan)))
end

---@param run texcost.Run
---@param results texcost.Collector
---@param forks texcost.Ahead
local function check_all(run, results, forks)
  local collect = garbage.collector()
  for _, group in ipairs(run.groups) do
    for _, index in ipairs(group) do
      forks:advance(#run.record.result.cases + 1)
      local ok, finished = failure.try(check_point, run, run.points[index])
      results:take(ok and finished or case.failed(run.points[index], finished))
      collect()
    end
  end
end

---@param run texcost.Run
---@param results texcost.Collector
---@param forks texcost.Ahead
local function measure_all(run, results, forks)
  local request, result = run.request, run.record.result
  local resumed = #result.cases
  local tools <close> = ahead.new({
    function()
      core.anticipate_tools(result.arch)
    end,
  })
  tools:advance(0)
  engine.run(request.device or 0, {
    points = run.points,
    orders = {
      script = run.experiment.path,
      sets = request.set,
      settings = run.settings,
      groups = run.groups,
      seed = result.seed,
      timeout = request.timeout,
      is_last = true,
      tuning = request.tune and {
        tolerance = request.tolerance,
        out = core.real_path(run.outputs.folder and run.outputs.folder.path or "."),
      } or nil,
      buffers_folder = run.outputs.buffers_path,
    },
    deliver = function(finished)
      results:take(finished)
    end,
    poll = function(last)
      results:poll(last)
      return forks:advance(#result.cases - resumed)
    end,
  })
end

---The files that the run reads, as far as they are known before any case is planned.
---@param run texcost.Run
---@return string[]
local function known_inputs(run)
  local experiment, paths = run.experiment, run.record:source_paths()
  local function add(sources)
    for _, source in ipairs(sources) do
      paths[#paths + 1] = source.path
    end
  end
  local listed = {}
  for _, point in ipairs(run.points) do
    -- A mistake in `source` is reported with its case.
    local found, source = failure.try(require("texcost.plan").source, experiment, point.params)
    if found and not listed[source] then
      listed[source] = true
      add(core.list_sources { source = source, include = experiment.include })
    end
  end
  for _, variant in ipairs(experiment.variants) do
    add(variant.source and case.variant_sources(variant.source) or {})
  end
  return paths
end

---@class texcost.RunOutcome
---@field status integer for the process to exit with
---@field result texcost.Result?
---@field html_path string?
---@field json string? where the result is still to be written

---@param request texcost.RunRequest
---@return texcost.RunOutcome
function sweep.run(request)
  -- The worker opens the GPU while the rest is loaded, so larger modules are required late.
  if not request.dry_run then
    engine.start(request.device or 0)
  end
  local run = prepare(request)
  run.outputs:check(known_inputs(run))
  if not request.dry_run then
    adopt_device(run)
  end
  local result = run.record.result
  result.arch, result.origin = run.settings.arch, run.outputs.origin
  local _ <close> = run.outputs
  run.outputs:open()
  if not request.dry_run then
    if request.resume then
      require("texcost.run.resume").take_over(run)
    end
    run.outputs:check_buffers(run.points, run.plan_of)
  end
  local tasks = compiling_tasks(run)
  local results <close> = require("texcost.run.collector").new(run.record, #tasks, run.outputs)
  do
    local forks <close> = ahead.new(tasks)
    local run_all = request.dry_run and check_all or measure_all
    run_all(run, results, forks)
  end
  local html_path = results:finish()
  compilers.trim_cache()
  if not results:has_result() then
    return { status = 2 }
  end
  local status = results.failed == 0 and 0 or request.dry_run and results.mistakes > 0 and 2 or 1
  return { status = status, result = result, html_path = html_path, json = run.outputs.json }
end

return sweep
