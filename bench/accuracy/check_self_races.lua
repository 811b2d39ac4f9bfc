-- Counts the races of a kernel against itself that claim a difference, and fails past 1 in 20:
--   lua5.4 bench/accuracy/check_self_races.lua [flags of texcost run]
local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s"):format(here, package.path)

local measure = require "measure"

local MOST_CLAIMS = 0.05

-- `noise` sets a case against itself, on the same data. `ratio` sets two cases against each other.
local TALLIES = { { field = "noise", runner = "first" }, { field = "ratio", runner = "second" } }

local result = measure(here .. "/self_races.lua", arg)
local races, passed = result.total_cases // 2, true
print(result.device and result.device.name or "no device")
for _, tally in ipairs(TALLIES) do
  local timed, claims, furthest = 0, 0, 0
  for _, case in ipairs(result.cases) do
    local estimate = case.params.runner == tally.runner and case[tally.field]
    if estimate then
      timed = timed + 1
      claims = claims + ((estimate.low > 1 or estimate.high < 1) and 1 or 0)
      furthest = math.max(furthest, math.abs(estimate.value - 1))
    end
  end
  if timed > 0 then
    local line = "%s: %d of %d races claim a difference; the furthest from 1 is off by %.2f%%"
    print(line:format(tally.field, claims, timed, 100 * furthest))
  end
  if timed < races then
    print(("%s: %d of %d races were not timed"):format(tally.field, races - timed, races))
  end
  passed = passed and timed == races and claims <= MOST_CLAIMS * races
end
os.exit(passed)
