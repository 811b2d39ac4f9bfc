-- How far a figure for one launch holds for others of its class. Only their times are known.

local likeness = {}

---Launches this far apart, or less, are taken to do the same work.
likeness.NEAR = 1.2
---Past this factor, one launch's cost is not used for the other.
likeness.FARTHEST = 2.0

---A replay takes a band from one that was chosen before it only if it is nearer by this factor.
local CLEARLY = 1.05

---The shortest launches vary by about this much whatever they do.
local SLACK_US = 2

---@param one_us number
---@param other_us number
---@return number factor 1 or more
function likeness.distance(one_us, other_us)
  return (math.max(one_us, other_us) + SLACK_US) / (math.min(one_us, other_us) + SLACK_US)
end

---The share of a launch's time that would be saved, from the share that was saved in a replay.
---The difference in their times may be more or less of all the work, of what is saved, or of the
---rest. The value takes the first, and the interval covers all three.
---@param share texcost.Estimate
---@param replay_us number
---@param launch_us number
---@return texcost.Estimate
function likeness.carry_over(share, replay_us, launch_us)
  local scale = replay_us / launch_us
  local low = math.min(share.low, 1 - (1 - share.low) * scale, share.low * scale)
  local high = math.max(share.high, 1 - (1 - share.high) * scale, share.high * scale)
  return {
    value = share.value,
    low = math.max(low, math.min(share.low, 0)),
    high = math.min(high, 1),
  }
end

---@param replays texcost.Replay[]
---@param band { each_us: number }
---@return texcost.Replay? nil if none is near enough to stand for it
function likeness.nearest(replays, band)
  local found, farthest = nil, likeness.FARTHEST
  for _, replay in ipairs(replays) do
    local distance = likeness.distance(replay.time_us, band.each_us)
    if distance <= farthest then
      found, farthest = replay, distance / CLEARLY
    end
  end
  return found
end

---The length of launch that half of the bands' time is spent at or under.
---@param bands texcost.Band[] the shortest launches first; at least one
---@return number us
function likeness.typical(bands)
  local left = 0
  for _, band in ipairs(bands) do
    left = left + band.total_us / 2
  end
  for _, band in ipairs(bands) do
    left = left - band.total_us
    if left <= 0 then
      return band.each_us
    end
  end
  return bands[#bands].each_us
end

return likeness
