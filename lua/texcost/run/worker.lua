-- The process that has the GPU. It loads the script for itself, is told which cases to run and what
-- to skip, and names each step before it takes it. A hang or a fault loses only this process.

local case = require "texcost.run.case"
local channel = require "texcost.run.channel"
local core = require "texcost.core"
local failure = require "texcost.failure"
local garbage = require "texcost.run.garbage"
local record = require "texcost.result.record"

local worker = {}

---Making a plan runs the script and the compilers.
---@type texcost.Step
local PLANNING = { name = "plan", on_host = true, vital = true }
---@type texcost.Step
local PATCHING = { name = "patch", on_host = true, vital = true }

---@class texcost.TuningOrders
---@field tolerance number?
---@field records texcost.StoredChange[]? to race, in place of a search
---@field deadline number? a time of core.now(), after which no new change is started
---@field swap_folder string? the one record is not raced, but built there for `try`
---@field measured { cost: texcost.Estimate?, share: number? }? earlier; the case stays `untimed`
---@field patch texcost.PatchOrders? to race, in place of a search
---@field out string? the real path of the result's folder; the best change then gets a patch

---@class texcost.PatchOrders
---@field record texcost.StoredChange
---@field path string of the PTX in a texcost.PatchedCode
---@field tables table<string, string> likewise

---@class texcost.Orders
---@field script string
---@field sets string[]?
---@field settings texcost.PlanSettings
---@field groups integer[][]? the indices of the points that are raced together
---@field skips table<string, { step: string, reason: string }[]>? by a point's index
---@field seed integer?
---@field timeout number?
---@field is_last boolean? no other job follows, so the worker may end
---@field buffers_folder string? where to save named buffers
---@field once boolean? only run the kernel once, to save its buffers
---@field tuning texcost.TuningOrders? for `texcost tune`
---@field will_tune boolean? a later job tunes the case, so what that needs first is compiled now

---@class texcost.Work the orders that are being carried out
---@field link texcost.Channel
---@field device texcost.Device
---@field orders texcost.Orders
---@field experiment texcost.Experiment
---@field points texcost.Point[]
---@field loaded table<string, string> the hashes of the script and its modules, which are read once

---@param found texcost.Case
---@param replay texcost.Comparison[]
local function add_replay(found, replay)
  local outcome, detail = require("texcost.data.expect").judge(replay)
  table.insert(found.checks, { name = "replay", outcome = outcome, facts = { reason = detail } })
  if outcome == "failed" then
    local is_built = found.compiler == "nvrtc" or found.compiler == "nvcc"
    local facts = { cause = is_built and "compiled" or "prebuilt", reason = detail }
    table.insert(found.findings, { code = "replay-mismatch", facts = facts })
  end
end

---The files that a case depends on besides its CUDA code. It may have required more modules.
---@param work texcost.Work
---@param files texcost.Source[] its data
---@return texcost.Source[]
local function inputs_of(work, files)
  local inputs, loaded = {}, work.loaded
  for index, path in ipairs { work.experiment.path, table.unpack(work.experiment.modules) } do
    loaded[path] = loaded[path] or record.hash_file(path)
    inputs[index] = { path = path, hash = loaded[path] }
  end
  return table.move(files, 1, #files, #inputs + 1, inputs)
end

---@param work texcost.Work
---@param entry table
---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@param try texcost.Try
local function tune_entry(work, entry, request, needs, try)
  local tuning, race = assert(work.orders.tuning), require "texcost.patch.race"
  if tuning.patch then
    local file <close> = assert(io.open(tuning.patch.path, "rb"))
    local code = { ptx = file:read("a"), tables = tuning.patch.tables }
    entry.patch_race = race.run(request, needs, try, tuning.patch.record, code)
    return
  elseif tuning.swap_folder then
    entry.findings = { require("texcost.tune.swap").build(request, needs, tuning.swap_folder) }
    return
  end
  entry.changes, entry.findings = require("texcost.tune").case(request, needs, try)
  local target = { program = entry.plan.program, request = entry.extras.request, symbols = {} }
  for place, kernel in ipairs(needs.kernels) do
    target.symbols[place] = kernel.symbol
  end
  for _, change in ipairs(tuning.out and entry.changes or {}) do
    if change.best then
      work.link:send({ event = "step", index = entry.point.index, step = PATCHING })
      change.patch = race.guarded(race.for_case, request, needs, try, change, target, tuning.out)
      if not change.patch then
        race.withdraw(entry.changes, entry.findings)
      end
    end
  end
end

---@param work texcost.Work
---@param point texcost.Point
---@param shares_race boolean whether other cases are on the GPU with it
---@return table entry a texcost.Entry, and what completing its case needs
local function make_entry(work, point, shares_race)
  local orders = work.orders
  local plan, extras = require("texcost.plan").make(work.experiment, point, orders.settings)
  if shares_race and extras.is_placed then
    failure.input(
      "cases that are raced together cannot fix an `address` or a `handle`. "
        .. "Remove `baseline`, and each case is timed alone"
    )
  end
  local entry = { point = point, plan = plan, extras = extras, baseline = point.is_baseline }
  entry.skip = orders.skips[tostring(point.index)]
  local measured = orders.tuning and orders.tuning.measured
  entry.files = measured and {} or case.data_files(extras)
  entry.inputs = inputs_of(work, entry.files)
  entry.once, entry.replay = orders.once, {}
  function entry.inspect(variant, read, is_racy, compare)
    if variant == "probe" then
      for _, comparison in ipairs(entry.replay) do
        comparison.is_racy = is_racy(comparison.index)
      end
      return
    elseif variant == "texture" then
      entry.replay = require("texcost.data.expect").compare(extras.buffers, read, compare)
    end
    if orders.buffers_folder then
      local folder = ("%s/case-%d/%s"):format(orders.buffers_folder, point.index, variant)
      local mode = require("texcost.output.destination").keep_private(extras.files)
      require("texcost.data.save").buffers(extras.buffers, folder, read, mode)
    end
  end
  if measured then
    entry.only_tunes, entry.inspect = true, nil
  end
  entry.will_tune = orders.will_tune or orders.tuning ~= nil
  entry.tune = orders.tuning
    and function(needs, try)
      tune_entry(work, entry, {
        plan = plan,
        kernel = extras.kernel,
        compiler = extras.info.compiler,
        tolerance = orders.tuning.tolerance,
        records = orders.tuning.records,
        deadline = orders.tuning.deadline,
        cost = measured and measured.cost,
        share = measured and measured.share,
        races_all = os.getenv("TEXCOST_RACE_ALL") == "1",
        folder = #work.points > 1 and ("case-%d/"):format(point.index) or "",
      }, needs, try)
    end
  return entry
end

---@param work texcost.Work
---@param group integer[]
---@return texcost.Finished[]
local function measure_group(work, group)
  local entries, finished = {}, {}
  for _, index in ipairs(group) do
    work.link:send({ event = "step", index = index, step = PLANNING })
    local made, entry = failure.try(make_entry, work, work.points[index], #group > 1)
    table.insert(
      made and entries or finished,
      made and entry or case.failed(work.points[index], entry)
    )
  end
  local outcomes = work.device:measure(entries, work.orders.seed + group[1], function(place, step)
    local entry = entries[place]
    work.link:send({
      event = "step",
      index = entry.point.index,
      step = step,
      kernel = entry.extras.kernel,
    })
  end)
  for place, entry in ipairs(entries) do
    local done = case.finish(entry.point, entry.plan, entry.extras, outcomes[place])
    done.patch_race = entry.patch_race
    if entry.replay[1] then
      add_replay(done.case, entry.replay)
    end
    if work.orders.tuning and done.case.status == (entry.only_tunes and "untimed" or "ok") then
      local findings, more = done.case.findings, entry.findings or {}
      done.case.changes = entry.changes or {}
      table.move(more, 1, #more, #findings + 1, findings)
    end
    -- Mending a file that only failed its cases must not stop a run from being resumed.
    if done.case.status == "ok" then
      local resume = require "texcost.run.resume"
      done.case.fingerprint = resume.fingerprint(entry.plan, entry.files)
      done.case.environment = resume.environment(work.experiment.variables)
      table.move(entry.inputs, 1, #entry.inputs, #done.sources + 1, done.sources)
    end
    finished[#finished + 1] = done
  end
  return finished
end

---@param link texcost.Channel
---@param device texcost.Device
---@param orders texcost.Orders
local function carry_out(link, device, orders)
  require("texcost.run.compilers").limit(orders.timeout, true)
  local experiment = require("texcost.script.load").file(orders.script)
  local work = { link = link, device = device, orders = orders, experiment = experiment }
  work.points, work.loaded = require("texcost.plan.sweep").expand(experiment, orders.sets or {}), {}
  local collect = garbage.collector()
  for _, group in ipairs(orders.groups) do
    link:send({ event = "group", finished = measure_group(work, group) })
    collect()
  end
end

---@param link texcost.Channel
---@param ordinal integer
local function serve(link, ordinal)
  local device = core.open_device(ordinal)
  local info, limits = device:info()
  link:send({ event = "device", device = info, limits = limits })
  device:start()
  repeat
    local orders = link:receive(1)
    if orders then
      carry_out(link, device, orders)
    end
  until orders == nil or orders and orders.is_last
end

---@param ordinal integer
---@return integer
function worker.main(ordinal)
  local link = channel.new(core.supervisor())
  local ok, problem = failure.try(serve, link, ordinal)
  link:send({ event = "end", problem = not ok and problem or nil })
  -- After a fault, freeing what the context holds may hang, so nothing is freed.
  os.exit(0)
end

return worker
