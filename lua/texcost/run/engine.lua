-- The one way to measure: a worker process that has the GPU, and that stays, with what it has
-- uploaded, from one job to the next. One that hangs or faults is replaced. The step that it named
-- last takes the blame: a vital one fails its case, and any other is skipped from then on.

local case = require "texcost.run.case"
local channel = require "texcost.run.channel"
local core = require "texcost.core"
local failure = require "texcost.failure"

local engine = {}

---A probe counts as it goes, and so takes many times as long as the kernel itself.
local PROBE_SLOWDOWN = 200

---Each process has its memory elsewhere, so addresses that one has in use are free in most others.
local WORKERS_FOR_ADDRESSES = 6

local STARTING_SECONDS, DEFAULT_TIMEOUT = 120, 30
local BUSY_POLL_SECONDS, IDLE_POLL_SECONDS = 0.005, 0.1

---@class texcost.Job
---@field orders texcost.Orders
---@field points texcost.Point[]
---@field deliver fun(finished: texcost.Finished)
---@field poll fun(last: texcost.Announcement?): boolean? does other work; true if it has more soon

---@class texcost.Announcement a worker's message that it is about to take a step
---@field index integer the case
---@field step texcost.Step
---@field kernel string?

---A GPU by its number or its UUID.
---@alias texcost.Gpu integer|string

---@type { gpu: texcost.Gpu, link: texcost.Channel, opened: table? }?
local worker

---Ends the worker, which frees the GPU.
---@return string? ending how it ended, if there was one
function engine.stop()
  local ending = worker and worker.link.peer:stop()
  worker = nil
  return ending
end

---Starts a worker on that GPU, unless there is one. It opens the GPU while the caller goes on.
---@param gpu texcost.Gpu
function engine.start(gpu)
  if not (worker and worker.gpu == gpu) then
    engine.stop()
    worker = { gpu = gpu, link = channel.new(core.start_worker(gpu)) }
  end
end

---Waits until the worker has opened that GPU.
---@param gpu texcost.Gpu
---@return texcost.DeviceInfo
---@return texcost.Limits
function engine.device(gpu)
  engine.start(gpu)
  local own = assert(worker)
  local message = own.opened or own.link:receive(STARTING_SECONDS)
  if not message or message.problem then
    engine.stop()
    local text = "the GPU could not be opened: the driver "
      .. (message == false and "hangs" or "crashed")
    error(message and message.problem or { kind = "no-gpu", message = text }, 0)
  end
  own.opened = message
  local driver, toolkit = message.device.driver, core.toolkit().cuda or ""
  if (tonumber(driver:match("%d+")) or 0) < (tonumber(toolkit:match("%d+")) or 0) then
    local form = "the driver supports CUDA %s, which is older than the toolkit (%s). Update the "
      .. "driver, or set CUDA_HOME to a toolkit of the driver's major version"
    failure.raise("no-gpu", form, driver, toolkit)
  end
  return message.device, message.limits
end

---Listens until the worker has finished every group, or has ended or hung.
---@param job texcost.Job
---@param link texcost.Channel
---@return texcost.Failure? problem
---@return texcost.Announcement? last
local function listen(job, link)
  local last, since, limit, kernel_seconds = nil, core.now(), STARTING_SECONDS, 0
  while #job.orders.groups > 0 do
    local message = link:receive(job.poll(last) and BUSY_POLL_SECONDS or IDLE_POLL_SECONDS)
    if core.interrupt() then
      engine.stop()
      failure.raise("system", "texcost was interrupted")
    elseif message == nil then
      local ending = ("the process that ran it ended (%s)"):format(engine.stop())
      return { kind = "fault", message = ending }, last
    elseif not message then
      if core.now() - since > limit then
        local remedy = last and last.step.seconds and "" or " (see --timeout)"
        local text = ("it did not finish within %g s, and may never%s"):format(limit, remedy)
        return { kind = "fault", message = text }, last
      end
    elseif message.event == "end" then
      return message.problem, last
    elseif message.event == "group" then
      last, since, limit = nil, core.now(), math.huge
      table.remove(job.orders.groups, 1)
      for _, finished in ipairs(message.finished) do
        job.deliver(finished)
      end
    elseif message.event == "step" then
      kernel_seconds = last and last.step.is_baseline and core.now() - since or kernel_seconds
      last, since = message, core.now()
      limit = message.step.on_host and math.huge
        or message.step.seconds
        or message.step.is_baseline and job.orders.timeout
        or math.max(job.orders.timeout, math.ceil(kernel_seconds * PROBE_SLOWDOWN))
    end
  end
  return nil
end

---@param job texcost.Job
---@param last texcost.Announcement
---@param problem texcost.Failure
local function blame(job, last, problem)
  local skips, group = assert(job.orders.skips), job.orders.groups[1]
  local key = tostring(last.index)
  skips[key] = skips[key] or {}
  local tried = false
  for _, skip in ipairs(skips[key]) do
    tried = tried or skip.step == last.step.name
  end
  if not last.step.vital and not tried then
    return table.insert(skips[key], { step = last.step.name, reason = problem.message })
  end
  if problem.kind == "fault" and not last.step.on_host then
    local what = last.step.shared and "the kernel or a variant failed in the race: "
      or "the kernel failed: "
    problem = { kind = "fault", message = what .. problem.message }
  end
  for place = #group, 1, -1 do
    if group[place] == last.index or last.step.shared then
      job.deliver(case.failed(job.points[table.remove(group, place)], problem, last.kernel))
    end
  end
  if #group == 0 then
    table.remove(job.orders.groups, 1)
  end
end

---@param job texcost.Job
---@param last texcost.Announcement
---@param problem texcost.Failure
---@param refused table<integer, integer> by case, how many workers could not place its data
local function retry_elsewhere(job, last, problem, refused)
  refused[last.index] = (refused[last.index] or 0) + 1
  if refused[last.index] >= WORKERS_FOR_ADDRESSES then
    local format = "the driver would not give %s, in %d processes. Capture the launch again on "
      .. "this machine, or remove `address` and `handle` if no memory holds their values"
    local message = format:format(problem.message, refused[last.index])
    blame(job, last, { kind = "system", message = message })
  end
end

---Runs all of the job's groups of cases.
---@param gpu texcost.Gpu
---@param job texcost.Job
function engine.run(gpu, job)
  local orders, refused = job.orders, {}
  orders.skips, orders.timeout = {}, orders.timeout or DEFAULT_TIMEOUT
  while #orders.groups > 0 do
    local left = #orders.groups
    engine.device(gpu)
    local link = assert(worker).link
    link:send(orders)
    local problem, last = listen(job, link)
    if problem then
      engine.stop()
    end
    -- Between cases there is nothing to blame, and only a worker that did some is worth replacing.
    if problem and not last and #orders.groups == left then
      error(problem, 0)
    elseif problem and last and problem.kind == "taken" then
      retry_elsewhere(job, last, problem, refused)
    elseif problem and last then
      blame(job, last, problem)
    end
  end
end

---Runs a script that has no sweep, such as a capture's.
---@param gpu texcost.Gpu
---@param orders texcost.Orders without `groups`, `seed` and what the GPU gives of `settings`
---@param index integer? what the lines on its progress call it
---@return texcost.Finished
---@return texcost.DeviceInfo
function engine.run_case(gpu, orders, index)
  local device, limits = engine.device(gpu)
  orders.settings.arch, orders.settings.limits = device.arch, limits
  orders.groups, orders.seed = { { 1 } }, engine.new_seed()
  local bar, finished = require("texcost.report.progress").new(1, false), nil
  engine.run(gpu, {
    orders = orders,
    points = { { index = 1, params = {}, group = 1, is_baseline = false } },
    deliver = function(done)
      finished = done
    end,
    poll = function(last)
      return last and bar:still_at(index or 1, last.step.name)
    end,
  })
  return assert(finished), device
end

---@return integer seed for the order of a race
function engine.new_seed()
  return math.floor(core.now() * 1e6) % 1000000
end

return engine
