-- Adding up estimates, and ranking a budget's rows by what they come to.

local sums = {}

---@return texcost.Estimate
function sums.zero()
  return { value = 0, low = 0, high = 0 }
end

---@param sum texcost.Estimate
---@param share texcost.Estimate
---@param weight number
---@return texcost.Estimate sum
function sums.add(sum, share, weight)
  for _, part in ipairs { "value", "low", "high" } do
    sum[part] = sum[part] + share[part] * weight
  end
  return sum
end

---Sorts its kernels and its lines, the most saved first.
---@param program texcost.Budget
function sums.rank(program)
  local function is_before(a, b)
    for _, key in ipairs { "saved_us", "time_us" } do
      if a[key] ~= b[key] then
        return (a[key] or -math.huge) > (b[key] or -math.huge)
      end
    end
    return (a.name or a.kernel .. "\n" .. a.site) < (b.name or b.kernel .. "\n" .. b.site)
  end
  table.sort(program.kernels, is_before)
  table.sort(program.lines, is_before)
end

return sums
