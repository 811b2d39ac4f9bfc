-- Settles what a case says once all of it is known: its findings, its figures and its verdict.

local cause = require "texcost.result.cause"
local evidence = require "texcost.result.evidence"
local findings = require "texcost.result.findings"
local remedy = require "texcost.result.remedy"
local verdict = require "texcost.result.verdict"

local review = {}

local WARP_THREADS = 32
---Each multiprocessor has this many, on every architecture that texcost supports.
local SCHEDULERS = 4

---The finding `small-grid`, if every timed launch leaves most of the GPU's warp schedulers without
---a warp. Launches are not timed apart, so a small one beside a large one proves nothing.
---@param case texcost.Case
---@param device texcost.DeviceInfo?
---@return texcost.Finding?
local function small_grid(case, device)
  local multiprocessors = device and device.multiprocessors
  if not (multiprocessors and case.cost) or evidence.finding(case, "too-short") then
    return nil
  end
  local reached, all = 0, multiprocessors * SCHEDULERS
  for _, launch in ipairs(case.launches or {}) do
    -- A block stays on one multiprocessor.
    local grid, block = launch.grid, launch.block
    local warps = math.ceil(block[1] * block[2] * block[3] / WARP_THREADS)
    reached = math.max(reached, 1.0 * grid[1] * grid[2] * grid[3] * math.min(warps, SCHEDULERS))
  end
  local facts = { reached = reached, schedulers = all, multiprocessors = multiprocessors }
  return reached > 0 and reached < all / 2 and findings.new("small-grid", facts) or nil
end

---@param case texcost.Case a newly measured one, which is changed in place
---@param result texcost.Result that it will join
function review.case(case, result)
  local is_own_launch, kept = evidence.is_own_launch(case), {}
  for _, finding in ipairs(case.findings) do
    kept[#kept + 1] = not (is_own_launch and finding.code == "mostly-outside") and finding or nil
  end
  kept[#kept + 1] = small_grid(case, result.device)
  case.findings = kept
  findings.word(case, is_own_launch)
  case.miss_cost = cause.miss_cost(case)
  case.verdict = verdict.of(case, result.device)
  kept[#kept + 1] = remedy.finding(case, result.device)
end

return review
