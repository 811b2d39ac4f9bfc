-- Limits on a kernel's registers. A change's code takes more of them than a bare fetch, and fewer
-- warps then fit on a multiprocessor. A limit wins those back, and changes no result.

local limits = {}

---Of a multiprocessor, on every GPU since sm_75; a warp's registers come in steps of 8 a thread.
local REGISTERS, STEP, WARP = 65536, 8, 32
---Below FEWEST registers, no more warps fit. Below LEAST_SHARE of its own, a kernel spills a lot.
local FEWEST, LEAST_SHARE = 32, 0.55

---@class texcost.StoredLimit
---@field kernel string that it was found for; it reaches all instances of a template
---@field file string
---@field hash string?
---@field line integer of the kernel's definition
---@field registers integer

---@class texcost.Limit one for one of the launch's kernels
---@field stored texcost.StoredLimit
---@field kernel { symbol: string }

---The highest limit for each further block that would fit.
---@param launch texcost.TunedCase
---@param kernel texcost.KernelNeeds
---@param registers integer that it takes now
---@return texcost.Limit[]
function limits.below(launch, kernel, registers)
  local place, planned = launch.files:kernel_place(kernel), nil
  for _, each in ipairs(launch.plan.launches) do
    planned = planned or each.kernel == kernel.symbol and not each.setup and each or nil
  end
  if not (place and planned and kernel.takes_limit) then
    return {}
  end
  local warps = math.ceil(planned.block[1] * planned.block[2] * planned.block[3] / WARP)
  local function blocks_with(count)
    return REGISTERS // (math.ceil(count / STEP) * STEP * WARP) // warps
  end
  local found, blocks = {}, blocks_with(registers)
  for count = (registers - 1) // STEP * STEP, math.max(FEWEST, registers * LEAST_SHARE), -STEP do
    if blocks_with(count) > blocks then
      local stored = { kernel = place.kernel, file = place.file, hash = place.hash }
      stored.line, stored.registers, blocks = place.line, count, blocks_with(count)
      found[#found + 1] = { stored = stored, kernel = kernel }
    end
  end
  return found
end

return limits
