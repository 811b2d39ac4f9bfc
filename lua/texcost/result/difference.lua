-- When one time counts as different from another. Verdicts, headlines and tables all ask here.

local difference = {}

---Rebuilding a kernel or moving its data can shift its time by about this share.
local TIE = 0.01
---Up to this cost the fetches are hidden behind other work, and no change to them is worth much.
difference.HIDDEN_COST = 0.10
---A rewrite that may leave more than this share of the time is hardly worth making.
difference.WORTHWHILE_RATIO = 0.97

---@alias texcost.Difference "faster"|"slower"|"tie"|"unmeasurable"

---`unmeasurable` if the interval holds 1; otherwise `tie` if the times are within 1%.
---@param ratio texcost.Estimate one time over another
---@return texcost.Difference
function difference.of_ratio(ratio)
  if ratio.value <= 0 or ratio.low <= 1 and 1 <= ratio.high then
    return "unmeasurable"
  elseif math.max(ratio.value, 1 / ratio.value) < 1 + TIE then
    return "tie"
  end
  return ratio.value < 1 and "faster" or "slower"
end

---How the kernel with free fetches compares with the real one.
---@param cost texcost.Estimate
---@return texcost.Difference
function difference.of_cost(cost)
  if cost.low <= 0 and 0 <= cost.high then
    return "unmeasurable"
  elseif math.abs(cost.value) < TIE then
    return "tie"
  end
  return cost.value > 0 and "faster" or "slower"
end

---One figure over another that it was not raced with, so the interval spans the ends of both.
---@param new texcost.Estimate
---@param old texcost.Estimate above 0 across its interval
---@return texcost.Estimate
function difference.ratio(new, old)
  return { value = new.value / old.value, low = new.low / old.high, high = new.high / old.low }
end

---The share of the time that is saved.
---@param ratio texcost.Estimate the new time over the old
---@return texcost.Estimate
function difference.saving(ratio)
  return { value = 1 - ratio.value, low = 1 - ratio.high, high = 1 - ratio.low }
end

---@param found texcost.Difference
---@return boolean
function difference.is_real(found)
  return found == "faster" or found == "slower"
end

return difference
