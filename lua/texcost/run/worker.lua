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

---@class texcost.Orders
---@field script string
---@field sets string[]
---@field settings texcost.PlanSettings
---@field groups integer[][] the indices of the points that are raced together
---@field skips table<string, { step: string, reason: string }[]> by a point's index
---@field seed integer
---@field compiler_timeout number
---@field buffers_folder string? where to save named buffers
---@field once boolean? only run the kernel once, to save its buffers
---@field tuning { tolerance: number?, records: texcost.StoredChange[]? }? for `texcost tune`

---@class texcost.Shift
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
  table.insert(found.checks, { name = "replay", outcome = outcome, detail = detail })
  if outcome == "failed" then
    local form = "The kernel does not write what was expected (%s), so the figure may be for "
      .. "other work. %sIf you changed the experiment on purpose, remove `expect`."
    local is_built = found.compiler == "nvrtc" or found.compiler == "nvcc"
    local cause = "If this is a capture, the program may have been compiled with other options: "
      .. "capture again with them, as in `--option --use_fast_math`, or add them to `options`. "
    local message = form:format(detail, is_built and cause or "")
    table.insert(found.findings, { code = "replay-mismatch", message = message })
  end
end

---What a case rests on besides its CUDA code. Its functions may have required more modules.
---@param shift texcost.Shift
---@param extras texcost.PlanExtras
---@return texcost.Source[]
local function inputs_of(shift, extras)
  local inputs, loaded = {}, shift.loaded
  for index, path in ipairs { shift.experiment.path, table.unpack(shift.experiment.modules) } do
    loaded[path] = loaded[path] or record.hash_file(path)
    inputs[index] = { path = path, hash = loaded[path] }
  end
  for _, path in ipairs(extras.files) do
    inputs[#inputs + 1] = { path = path, hash = record.hash_file(path) }
  end
  return inputs
end

---@param shift texcost.Shift
---@param point texcost.Point
---@param has_company boolean whether other cases are on the GPU with it
---@return table entry a texcost.Entry, and what completing its case needs
local function make_entry(shift, point, has_company)
  local orders = shift.orders
  local plan, extras = require("texcost.plan").make(shift.experiment, point, orders.settings)
  if has_company and extras.is_placed then
    failure.input(
      "cases that are raced together cannot fix an `address` or a `handle`. "
        .. "Remove `baseline`, and each case is timed alone"
    )
  end
  local entry = { point = point, plan = plan, extras = extras, baseline = point.is_baseline }
  entry.skip = orders.skips[tostring(point.index)]
  entry.inputs = inputs_of(shift, extras)
  entry.once, entry.replay = orders.once, {}
  function entry.inspect(variant, read, is_racy)
    if variant == "probe" then
      for _, comparison in ipairs(entry.replay) do
        comparison.is_racy = is_racy(comparison.index)
      end
      return
    elseif variant == "texture" then
      entry.replay = require("texcost.data.expect").compare(extras.buffers, read)
    end
    if orders.buffers_folder then
      local folder = ("%s/case-%d/%s"):format(orders.buffers_folder, point.index, variant)
      require("texcost.data.save").buffers(extras.buffers, folder, read)
    end
  end
  entry.tune = orders.tuning
    and function(needs, try)
      entry.changes, entry.findings = require("texcost.tune").case({
        plan = plan,
        kernel = extras.kernel,
        compiler = extras.info.compiler,
        tolerance = orders.tuning.tolerance,
        records = orders.tuning.records,
        folder = #shift.points > 1 and ("case-%d/"):format(point.index) or "",
      }, needs, try)
    end
  return entry
end

---@param shift texcost.Shift
---@param group integer[]
---@return texcost.Finished[]
local function measure_group(shift, group)
  local entries, finished = {}, {}
  for _, index in ipairs(group) do
    shift.link:send({ event = "step", index = index, step = PLANNING })
    local made, entry = failure.try(make_entry, shift, shift.points[index], #group > 1)
    table.insert(
      made and entries or finished,
      made and entry or case.failed(shift.points[index], entry)
    )
  end
  local outcomes = shift.device:measure(entries, shift.orders.seed + group[1], function(place, step)
    local entry = entries[place]
    shift.link:send({
      event = "step",
      index = entry.point.index,
      step = step,
      kernel = entry.extras.kernel,
    })
  end)
  for place, entry in ipairs(entries) do
    local done = case.finish(entry.point, entry.plan, entry.extras, outcomes[place])
    if entry.replay[1] then
      add_replay(done.case, entry.replay)
    end
    if shift.orders.tuning and done.case.status == "ok" then
      local findings, more = done.case.findings, entry.findings or {}
      done.case.changes = entry.changes or {}
      table.move(more, 1, #more, #findings + 1, findings)
    end
    -- Mending a file that only failed its cases must not stop a run from being resumed.
    if done.case.status == "ok" then
      table.move(entry.inputs, 1, #entry.inputs, #done.sources + 1, done.sources)
    end
    finished[#finished + 1] = done
  end
  return finished
end

---@param link texcost.Channel
---@param ordinal integer
local function work(link, ordinal)
  local device = core.open_device(ordinal)
  local info, limits = device:info()
  link:send({ event = "device", device = info, limits = limits })
  device:start()
  local orders
  repeat
    orders = link:receive(1)
  until orders ~= false
  if not orders then
    return
  end
  core.limit_compilers(orders.compiler_timeout, true)
  local experiment = require("texcost.script.load").file(orders.script)
  local points = require("texcost.plan.sweep").expand(experiment, orders.sets)
  local shift = {
    link = link,
    device = device,
    orders = orders,
    experiment = experiment,
    points = points,
    loaded = {},
  }
  local collect = garbage.collector()
  for _, group in ipairs(orders.groups) do
    link:send({ event = "group", finished = measure_group(shift, group) })
    collect()
  end
end

---@param ordinal integer
---@return integer
function worker.main(ordinal)
  local link = channel.new(core.supervisor())
  local ok, problem = failure.try(work, link, ordinal)
  link:send({ event = "end", problem = not ok and problem or nil })
  -- A ruined context may never let go of what it holds, so nothing is released.
  os.exit(0)
end

return worker
