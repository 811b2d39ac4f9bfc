-- Whether a profile should go on with its work: it stops for an interrupt, and for --time-limit.

local core = require "texcost.core"
local say = require "texcost.say"

local pace = {}

---@class texcost.Pace
---@field deadline number? on core.now()
---@field private doing string
---@field private start number
---@field private done integer steps
local Pace = {}
Pace.__index = Pace

---@param doing string such as "measuring"
---@param deadline number?
---@return texcost.Pace
function pace.new(doing, deadline)
  return setmetatable({ doing = doing, deadline = deadline, start = core.now(), done = 0 }, Pace)
end

---Announces a step, unless there is no time for it. The first is always taken.
---@param left integer steps, with this one
---@param what string
---@return boolean goes_on
function Pace:step(left, what)
  local each = self.done > 0 and (core.now() - self.start) / self.done or 0
  if core.interrupt() then
    return false
  elseif self.done > 0 and self.deadline and core.now() + each / 2 > self.deadline then
    return false
  end
  local seconds = math.min(each * left, (self.deadline or math.huge) - core.now())
  local rest = seconds >= 1 and (" (about %.0f s left)"):format(seconds) or ""
  say("%s %d of %d: %s%s", self.doing, self.done + 1, self.done + left, what, rest)
  self.done = self.done + 1
  return true
end

return pace
