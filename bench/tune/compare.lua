-- Sets the best change of `texcost tune` beside the best that was made by hand, and the best from
-- racing every change. Fails if it is over 10% slower than the first or 3% slower than the second,
-- or if a change is recommended for the job whose fetches are hidden:
--   lua5.4 bench/tune/compare.lua
local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/../accuracy/?.lua;%s"):format(here, here, package.path)

local jobs = require "jobs"
local measure = require "measure"

local HAND_TARGET, SCREENING_TARGET, LOSSY_TOLERANCE = 1.1, 1.03, "0.01"

local script = here .. "/experiment.lua"
local by_hand = measure(script, { "--variants", "texture", "--out", "out/tune-by-hand" })

local function best_by_hand(job)
  local best
  for _, case in ipairs(by_hand.cases) do
    if case.params.job == job.name and job.by_hand[case.params.hand] then
      best = math.min(best or math.huge, assert(case.ratio, case.error).value)
    end
  end
  return best
end

---Tunes the jobs that admit an error, and then the others.
---@param folder string
---@param setting string?
---@return table<string, texcost.Case> by job
local function tune_all(folder, setting)
  local cases = {}
  for _, is_lossy in ipairs { true, false } do
    local names = {}
    for _, job in ipairs(jobs) do
      names[#names + 1] = (job.is_lossy or false) == is_lossy and job.name or nil
    end
    local flags = { "--set", "hand=0", "--set", "job=" .. table.concat(names, ",") }
    local more = is_lossy and { "--out", folder .. "-lossy", "--tolerance", LOSSY_TOLERANCE }
      or { "--out", folder }
    table.move(more, 1, #more, #flags + 1, flags)
    for _, case in ipairs(measure(script, flags, "tune", setting).cases) do
      cases[case.params.job] = case
    end
  end
  return cases
end

---@param case texcost.Case
---@return number ratio 1 if no change is recommended
---@return string? name
local function best_change(case)
  for _, change in ipairs(assert(case.changes, case.error)) do
    if change.recommended then
      return change.ratio.value, change.name
    end
  end
  return 1
end

local screened, raced = tune_all("out/tune"), tune_all("out/tune-all", "TEXCOST_RACE_ALL=1")
local passed, row = true, "%-18s %8s %8s %9s %8s  %s"
print(by_hand.device.name .. "; times over that of the job as it is")
print(row:format("job", "us", "by hand", "all raced", "tune", "change"))
for _, job in ipairs(jobs) do
  local case, hand, of_all = screened[job.name], best_by_hand(job), best_change(raced[job.name])
  local ratio, name = best_change(case)
  passed = passed
    and ratio <= SCREENING_TARGET * of_all
    and (hand and ratio <= HAND_TARGET * hand or not hand and not name)
  print(
    row:format(
      job.name,
      ("%.0f"):format(case.variants.texture.time_us.value),
      hand and ("%.2f"):format(hand) or "-",
      ("%.2f"):format(of_all),
      ("%.2f"):format(ratio),
      name or "none"
    )
  )
end
print(passed and "Every job meets the target." or "Not every job meets the target.")
os.exit(passed)
