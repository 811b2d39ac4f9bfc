-- Numbers as reports show them: three significant figures, and intervals rounded outward.

local difference = require "texcost.result.difference"
local json = require "texcost.result.json"

local figures = {}

---@param value number
---@return string `412`, `14.1`, `0.0123`, `12300`
function figures.number(value)
  local rounded = tonumber(("%.2e"):format(value)) or value
  local size = math.abs(rounded)
  if size == 0 then
    return "0"
  elseif not (size >= 1e-4 and size < 1e9) then
    return ("%.2e"):format(value)
  end
  local decimals = math.max(0, 2 - math.floor(math.log(size, 10) + 1e-9))
  return ("%." .. decimals .. "f"):format(rounded)
end

local function scaled(value, step, units)
  local place = 1
  while math.abs(value) >= 999.5 and place < #units do
    value, place = value / step, place + 1
  end
  local digits = value % 1 == 0 and math.abs(value) < 1000 and ("%.0f"):format(value)
  return (digits or figures.number(value)) .. units[place]
end

---@param value number
---@return string `14.1M`
function figures.count(value)
  return scaled(value, 1000, { "", "k", "M", "G", "T" })
end

---@param count integer
---@return string `1,204`
function figures.grouped(count)
  return (("%d"):format(count):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", ""))
end

---@param value number
---@return string `8 MiB`
function figures.bytes(value)
  return scaled(value, 1024, { " B", " KiB", " MiB", " GiB", " TiB" })
end

---@param shortest_us number the shortest time that is to be shown in this unit
---@return string unit
---@return number microseconds in one
function figures.time_unit(shortest_us)
  if shortest_us >= 1e6 then
    return "s", 1e6
  elseif shortest_us >= 1e3 then
    return "ms", 1e3
  end
  return "us", 1
end

---@param us number
---@return string `412 us`
function figures.time(us)
  local unit, size = figures.time_unit(us)
  return figures.number(us / size) .. " " .. unit
end

local function fixed(value, decimals)
  if not json.is_finite(value) or math.abs(value) >= 1e6 then
    return figures.number(value)
  end
  return (("%." .. decimals .. "f"):format(value):gsub("^%-(0%.?0*)$", "%1"))
end

---Percentage points, to a tenth.
---@param share number
---@return string `93.4`
function figures.points(share)
  return fixed(share * 100.0, 1)
end

---A share that was counted, not estimated. It reads 0% or 100% only if it is exactly that.
---@param share number
---@return string
function figures.percent(share)
  if share > 0 and share < 0.01 then
    return "<1%"
  elseif share > 0.99 and share < 1 then
    return ">99%"
  end
  return fixed(share * 100.0, 0) .. "%"
end

---A cost, with a tenth only where the interval or its size calls for one.
---@param cost texcost.Estimate
---@return string value `66%`
---@return string interval `[65, 68]`
function figures.cost(cost)
  local is_fine = cost.high - cost.low < 0.0099
    or math.abs(cost.value) < 0.0995
    or cost.value > 0.99
  local decimals, steps = is_fine and 1 or 0, is_fine and 10 or 1
  -- The margin keeps 0.65, which is not exact in binary, from widening to 64.
  local low = (cost.low * 100.0 * steps + 1e-6) // 1 / steps
  local high = -((-cost.high * 100.0 * steps + 1e-6) // 1) / steps
  return fixed(cost.value * 100.0, decimals) .. "%",
    ("[%s, %s]"):format(fixed(low, decimals), fixed(high, decimals))
end

---@param cost texcost.Estimate
---@return string `66% [65, 68]`
function figures.cost_with_interval(cost)
  return table.concat({ figures.cost(cost) }, " ")
end

---@param estimates texcost.Estimate[] at least one
---@param show fun(estimate: texcost.Estimate): string
---@return string `12% to 66%`, or one figure if the least and the greatest look the same
function figures.range(estimates, show)
  local least, most = estimates[1], estimates[1]
  for _, estimate in ipairs(estimates) do
    least = estimate.value < least.value and estimate or least
    most = estimate.value > most.value and estimate or most
  end
  local low, high = show(least), show(most)
  return low == high and low or low .. " to " .. high
end

---A ratio of times in words.
---@param ratio texcost.Estimate
---@return string `2.20x slower`
function figures.comparison(ratio)
  local found = difference.of_ratio(ratio)
  if not difference.is_real(found) then
    return found == "tie" and "a tie" or "no measurable difference"
  end
  return ("%sx %s"):format(figures.number(math.max(ratio.value, 1 / ratio.value)), found)
end

---A sweep's value, as `--set` would spell it.
---@param value number|string|boolean
---@return string
function figures.param(value)
  return type(value) == "number" and json.number(value) or tostring(value)
end

---@param count integer
---@param noun string
---@return string `1 case`, `2 cases`
function figures.plural(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param count integer
---@return string `1 launch`, `1,204 launches`
function figures.launches(count)
  return figures.grouped(count) .. (count == 1 and " launch" or " launches")
end

return figures
