-- Frees compiled programs between cases. Lua cannot see their size, and would keep too many.
-- No GPU memory waits for this: a measurement frees its own when it returns.

local core = require "texcost.core"

local garbage = {}

---A collection takes longer as the result grows, so the next waits this many times as long.
local INTERVAL_FACTOR = 20

---@return fun() collect to call after each case
function garbage.collector()
  local due = 0
  return function()
    local started = core.now()
    if started >= due then
      collectgarbage()
      due = core.now() + (core.now() - started) * INTERVAL_FACTOR
    end
  end
end

return garbage
