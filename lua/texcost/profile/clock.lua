-- A profile times the program by CUPTI's concurrent records, which add work to every block. This
-- puts such a time on the clock of the races (docs/reference/method.md).

local clock = {}

---Of what the records add to a kernel that does nothing, other work usually hides the rest.
local USUAL_SHARE = 0.6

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

---@param recorded_us number
---@param shape texcost.LaunchShape
---@param case texcost.Case?
---@return number? us nil unless the case was timed both ways
local function by_replay(recorded_us, shape, case)
  local raced = case and case.variants.texture and case.variants.texture.time_us
  if not (case and case.recorded_us and raced) then
    return nil
  end
  -- The bias goes with the blocks. A launch that is quicker than the replay has no larger a share.
  local scale =
    math.min(shape.blocks / math.max(blocks_of(case), 1), recorded_us / case.recorded_us)
  return recorded_us - scale * (case.recorded_us - raced.value)
end

---The records add most to a kernel that does nothing, and may add nothing to another. No launch is
---quicker than the GPU can start its blocks.
---@param recorded_us number
---@param shape texcost.LaunchShape
---@param overheads texcost.Overheads
---@return texcost.Estimate us
local function by_empty_kernel(recorded_us, shape, overheads)
  local high = recorded_us + math.max(overheads.gap_us, 0)
  local least_us = math.min(overheads.launch_us + shape.blocks * overheads.block_us, high)
  local most_bias_us = shape.blocks * shape.threads * math.max(overheads.thread_bias_us, 0)
  return {
    value = math.max(high - USUAL_SHARE * most_bias_us, least_us),
    low = math.max(high - most_bias_us, least_us),
    high = high,
  }
end

---What a launch would have taken with CUPTI off. A replay like it shows that; without one it is
---estimated. It stays as recorded only if nothing at all was replayed on its model of GPU.
---@param recorded_us number by the program's own record
---@param shape texcost.LaunchShape of a typical launch of its class
---@param case texcost.Case? a replay of that class, measured with `record_bias`
---@param overheads texcost.Overheads? of its GPU
---@return texcost.Estimate us
function clock.true_us(recorded_us, shape, case, overheads)
  local us = by_replay(recorded_us, shape, case)
  if not us and overheads then
    return by_empty_kernel(recorded_us, shape, overheads)
  end
  us = us or recorded_us
  return { value = us, low = us, high = us }
end

return clock
