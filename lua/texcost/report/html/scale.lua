-- The axes of charts: where a value falls, from 0 to 1, and where the ticks go.

local scale = {}

local MOST_TICKS = 6
---Values that span more than this factor get a logarithmic axis.
local LOG_SPAN = 8

---@class texcost.Scale
---@field place fun(value: number): number
---@field ticks number[]
---@field is_log boolean?

local function between(low, high, is_log)
  local function transform(value)
    return is_log and math.log(math.max(value, 1e-300)) or value + 0.0
  end
  low, high = transform(low), transform(high)
  return function(value)
    local place = (transform(value) - low) / (high - low)
    -- NaN, where there is no range, goes to the middle.
    return place ~= place and 0.5 or math.min(math.max(place, 0.0), 1.0)
  end
end

---A linear axis that holds zero, and ends on a round number. It goes only as far below zero as
---the values do, since noise often takes a cost just under it.
---@param low number
---@param high number
---@return texcost.Scale
function scale.from_zero(low, high)
  low, high = math.max(math.min(low, 0.0), -1e15), math.min(math.max(high, 1e-9), 1e15)
  local step = 10 ^ math.floor(math.log((high - low) / 5, 10))
  for _, multiple in ipairs { 1, 2, 5, 10 } do
    if (high - low) / (step * multiple) <= 6 then
      step = step * multiple
      break
    end
  end
  local ticks = {}
  for count = math.ceil(low / step - 1e-6), math.ceil(high / step - 1e-6) do
    ticks[#ticks + 1] = count * step
  end
  return { ticks = ticks, place = between(low, ticks[#ticks]) }
end

---An axis for times: logarithmic where a linear one would flatten the shorter ones.
---@param low number
---@param high number
---@return texcost.Scale
function scale.for_times(low, high)
  if low < 1e-9 or high > 1e15 or high / low < 4 * LOG_SPAN then
    return scale.from_zero(low, high)
  end
  local first, last = math.floor(math.log(low, 10)), math.ceil(math.log(high, 10))
  local ticks = {}
  for exponent = first, last, (last - first + MOST_TICKS) // MOST_TICKS do
    ticks[#ticks + 1] = 10.0 ^ exponent
  end
  return { ticks = ticks, place = between(10.0 ^ first, 10.0 ^ last, true), is_log = true }
end

---An axis for a sweep's numbers, with ticks on those that have room for a label.
---@param values number[] rising
---@return texcost.Scale
function scale.for_values(values)
  local low, high = values[1], values[#values]
  local middle = values[(#values + 1) // 2]
  local is_log = low > 0 and high / low >= LOG_SPAN and middle < (low + 0.0 + high) * 0.4
  local place, ticks = between(low, high, is_log), {}
  for _, value in ipairs(values) do
    if #ticks == 0 or place(value) - place(ticks[#ticks]) >= 0.12 then
      ticks[#ticks + 1] = value
    end
  end
  return { ticks = ticks, place = place, is_log = is_log }
end

return scale
