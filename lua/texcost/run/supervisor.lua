-- Keeps a worker at the cases, and starts another when one hangs or faults. The step that a worker
-- named last takes the blame: a vital one fails its case, and any other is skipped from then on.

local case = require "texcost.run.case"
local channel = require "texcost.run.channel"
local core = require "texcost.core"
local failure = require "texcost.failure"

local supervisor = {}

---A probe counts as it goes, and so takes many times as long as the kernel itself.
local PROBE_SLOWDOWN = 200

---Each process has its memory elsewhere, so addresses that one has in use are free in most others.
local WORKERS_FOR_ADDRESSES = 6

local STARTING_SECONDS = 120
local BUSY_POLL_SECONDS, IDLE_POLL_SECONDS = 0.005, 0.1

---@class texcost.Supervision
---@field ordinal integer
---@field timeout number
---@field link texcost.Channel
---@field orders texcost.Orders
---@field points texcost.Point[]
---@field deliver fun(finished: texcost.Finished)
---@field tend fun(last: texcost.Announcement?): boolean other work; true if it has more soon

---@class texcost.Announcement a worker's word that it is about to take a step
---@field index integer the case
---@field step texcost.Step
---@field kernel string?

---Starts a worker, which opens the GPU while the caller does something else.
---@param ordinal integer
---@return texcost.Channel
function supervisor.hire(ordinal)
  return channel.new(core.start_worker(ordinal))
end

---@param link texcost.Channel
---@return texcost.DeviceInfo
---@return texcost.Limits
function supervisor.greet(link)
  local message = link:receive(STARTING_SECONDS)
  if message and message.problem then
    error(message.problem, 0)
  elseif not message then
    failure.raise(
      "no-gpu",
      "the GPU could not be opened: the driver %s",
      message == false and "hangs" or "crashed"
    )
  end
  ---@cast message table
  return message.device, message.limits
end

---@param watch texcost.Supervision
---@param finished texcost.Finished[]
local function finish_group(watch, finished)
  table.remove(watch.orders.groups, 1)
  for _, each in ipairs(finished) do
    watch.deliver(each)
  end
end

---Listens until the worker has done all, or is lost.
---@param watch texcost.Supervision
---@return texcost.Failure? problem
---@return texcost.Announcement? last
local function listen(watch)
  local last, since, limit, kernel_seconds = nil, core.now(), STARTING_SECONDS, 0
  while #watch.orders.groups > 0 do
    local message = watch.link:receive(watch.tend(last) and BUSY_POLL_SECONDS or IDLE_POLL_SECONDS)
    if message == nil then
      local ending = ("the process that ran it ended (%s)"):format(watch.link.peer:stop())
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
      finish_group(watch, message.finished)
    elseif message.event == "step" then
      kernel_seconds = last and last.step.is_baseline and core.now() - since or kernel_seconds
      last, since = message, core.now()
      limit = message.step.on_host and math.huge
        or message.step.seconds
        or message.step.is_baseline and watch.timeout
        or math.max(watch.timeout, math.ceil(kernel_seconds * PROBE_SLOWDOWN))
    end
  end
  return nil
end

---@param watch texcost.Supervision
---@param last texcost.Announcement
---@param problem texcost.Failure
local function blame(watch, last, problem)
  local skips, group = watch.orders.skips, watch.orders.groups[1]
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
      watch.deliver(case.failed(watch.points[table.remove(group, place)], problem, last.kernel))
    end
  end
  if #group == 0 then
    finish_group(watch, {})
  end
end

---@param watch texcost.Supervision
---@param last texcost.Announcement
---@param problem texcost.Failure
---@param refused table<integer, integer> by case, how many workers could not place its data
local function retry_elsewhere(watch, last, problem, refused)
  refused[last.index] = (refused[last.index] or 0) + 1
  if refused[last.index] >= WORKERS_FOR_ADDRESSES then
    local format = "the driver would not give %s, in %d processes. Capture the launch again on "
      .. "this machine, or remove `address` and `handle` if no memory holds their values"
    local message = format:format(problem.message, refused[last.index])
    blame(watch, last, { kind = "system", message = message })
  end
end

---Sees all of `watch.orders.groups` through. Its worker must have been greeted.
---@param watch texcost.Supervision
function supervisor.run(watch)
  local refused = {}
  while #watch.orders.groups > 0 do
    local left = #watch.orders.groups
    watch.link:send(watch.orders)
    local problem, last = listen(watch)
    -- Between cases there is nothing to blame, and only a worker that did some is worth replacing.
    if problem and not last and #watch.orders.groups == left then
      error(problem, 0)
    elseif problem then
      watch.link.peer:stop()
      if last and problem.kind == "taken" then
        retry_elsewhere(watch, last, problem, refused)
      elseif last then
        blame(watch, last, problem)
      end
      if #watch.orders.groups > 0 then
        watch.link = supervisor.hire(watch.ordinal)
        supervisor.greet(watch.link)
      end
    end
  end
end

return supervisor
