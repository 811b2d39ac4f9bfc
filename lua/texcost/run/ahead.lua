-- Compiles ahead of whoever runs the cases, on the other cores. Each fork goes through one case's
-- motions and throws all away but what it leaves in the compile cache.

local core = require "texcost.core"

local ahead = {}

---So far ahead and no further, lest a bounded cache lose what has not been used yet.
local MOST_AHEAD = 128

---@class texcost.Ahead
---@field private tasks function[]
---@field private started integer
---@field private running texcost.Peer[]
---@field private width integer
local Ahead = {}
Ahead.__index = Ahead

---Starts what there is room for.
---@param done integer how many tasks the runner has passed
---@return boolean busy whether to come back soon
function Ahead:advance(done)
  for place = #self.running, 1, -1 do
    if self.running[place]:has_ended() then
      table.remove(self.running, place):stop()
    end
  end
  self.started = math.max(self.started, done)
  while #self.running < self.width and self.started < math.min(#self.tasks, done + MOST_AHEAD) do
    self.started = self.started + 1
    table.insert(self.running, core.background(self.tasks[self.started]))
  end
  return #self.running > 0
end

function Ahead:__close()
  for _, fork in ipairs(self.running) do
    fork:stop()
  end
end

---@param tasks function[]
---@return texcost.Ahead
function ahead.new(tasks)
  -- Each fork runs several compilers at a time.
  local width = math.max(core.processors() // 2, 2)
  return setmetatable({ tasks = tasks, started = 0, running = {}, width = width }, Ahead)
end

return ahead
