-- Compiles ahead of whoever runs the cases, on the other cores. Each fork plans and builds some
-- cases, only to fill the compile cache.

local core = require "texcost.core"

local ahead = {}

---The cache is bounded, so builds that are made much further ahead might be evicted before use.
local MOST_AHEAD = 128

---Forking takes longer as the result grows. While forks finish quickly, which means that their
---builds were cached, each gets twice as many tasks as the last.
local QUICK_TASK_SECONDS, MOST_TASKS_A_FORK = 0.05, 64

---@alias texcost.Fork { peer: texcost.Peer, quick_until: number, first: integer, last: integer }

---@class texcost.Ahead
---@field private tasks function[]
---@field private started integer
---@field private running texcost.Fork[]
---@field private share integer how many tasks the next fork gets
---@field private width integer
local Ahead = {}
Ahead.__index = Ahead

---Starts what there is room for.
---@param done integer how many tasks the runner has passed
---@return boolean busy whether to come back soon
function Ahead:advance(done)
  for place = #self.running, 1, -1 do
    if self.running[place].peer:has_ended() then
      local fork = table.remove(self.running, place)
      fork.peer:stop()
      self.share = core.now() < fork.quick_until and math.min(2 * self.share, MOST_TASKS_A_FORK)
        or 1
    end
  end
  self.started = math.max(self.started, done)
  local limit = math.min(#self.tasks, done + MOST_AHEAD - self.share + 1)
  while #self.running < self.width and self.started < limit do
    local first, last = self.started + 1, math.min(self.started + self.share, #self.tasks)
    local peer = core.background(function()
      for place = first, last do
        pcall(self.tasks[place])
      end
    end)
    self.started = last
    local quick_until = core.now() + (last - first + 1) * QUICK_TASK_SECONDS
    table.insert(
      self.running,
      { peer = peer, quick_until = quick_until, first = first, last = last }
    )
  end
  return #self.running > 0
end

---Whether a fork is still at that task.
---@param task integer
---@return boolean
function Ahead:is_at(task)
  for _, fork in ipairs(self.running) do
    if fork.first <= task and task <= fork.last and not fork.peer:has_ended() then
      return true
    end
  end
  return false
end

function Ahead:__close()
  for _, fork in ipairs(self.running) do
    fork.peer:stop()
  end
end

---@param tasks function[]
---@return texcost.Ahead
function ahead.new(tasks)
  -- Each fork runs several compilers at a time.
  local width = math.max(core.processors() // 2, 2)
  return setmetatable({ tasks = tasks, started = 0, running = {}, width = width, share = 1 }, Ahead)
end

return ahead
