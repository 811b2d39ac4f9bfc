-- A profile times the program by CUPTI's concurrent records, which add work to every block. This
-- puts such a time on the clock of the races (docs/method.md).

local clock = {}

---@class texcost.LaunchShape
---@field blocks number
---@field threads number in a block

---@param case texcost.Case
---@return number
local function blocks_of(case)
  local blocks = 0
  for _, launch in ipairs(case.launches or {}) do
    blocks = blocks + (launch.grid[1] or 1) * (launch.grid[2] or 1) * (launch.grid[3] or 1)
  end
  return blocks
end

---What a launch would have taken with CUPTI off.
---
---Only a replay shows what the records add. At one shape that is anything from nothing to most of
---the kernel's time, by what limits the kernel, so without a replay the time stays as it is.
---@param recorded_us number by the program's own record
---@param shape texcost.LaunchShape of a typical launch of its class
---@param case texcost.Case? a replay of that class, measured with `record_bias`
---@return number us
function clock.true_us(recorded_us, shape, case)
  local raced = case and case.variants.texture and case.variants.texture.time_us
  if not (case and case.recorded_us and raced) then
    return recorded_us
  end
  -- The bias goes with the blocks. A launch that is quicker than the replay has no larger a share.
  local scale =
    math.min(shape.blocks / math.max(blocks_of(case), 1), recorded_us / case.recorded_us)
  return recorded_us - scale * (case.recorded_us - raced.value)
end

return clock
