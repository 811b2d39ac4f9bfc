-- The kernels of a profile that have a change, and their builds for harness/capture/swap/targets.h.
-- Each is built from the kernel's capture, by the worker, just as it was for its race.

local changes = require "texcost.report.changes"
local core = require "texcost.core"
local engine = require "texcost.run.engine"
local failure = require "texcost.failure"

local swaps = {}

---A display's watchdog allows a launch about so long, and a check may take so many times as long
---as the kernel.
local WATCHDOG_US, CHECK_TIMES = 2e6, 12

---@class texcost.Swap
---@field row texcost.BudgetKernel
---@field case texcost.Case the one in which the change saves the most
---@field change texcost.Change
---@field is_profiled table<string, true> the hash of each file that the profile compiled
---@field problem string? why it could not be built

---@param case texcost.Case?
---@return number? us nil unless it has a change that can be built
local function saved_us(case)
  local best = case and case.build and case.stands_for and changes.best(case)
  return case and best and best.record and case.stands_for.time_us * (1 - best.ratio.value) or nil
end

---@param result texcost.Result of `profile --tune`
---@return texcost.Swap[]
function swaps.of(result)
  local by_index, is_profiled, found = {}, {}, {}
  for _, source in ipairs(result.sources) do
    is_profiled[source.hash or ""] = true
  end
  for _, case in ipairs(result.cases) do
    by_index[case.index] = case
  end
  for _, row in ipairs(result.program.kernels) do
    local chosen
    for _, index in ipairs(row.cases) do
      local us = saved_us(by_index[index])
      chosen = us and us > (saved_us(chosen) or -math.huge) and by_index[index] or chosen
    end
    found[#found + 1] = chosen
      and { row = row, case = chosen, change = changes.best(chosen), is_profiled = is_profiled }
  end
  return found
end

---@param case texcost.Case
---@return integer
local function most_threads(case)
  local launch, threads = case.launches[1], 1
  for axis = 1, 3 do
    threads = threads * (launch.grid[axis] or 1) * (launch.block[axis] or 1)
  end
  -- The measured launch has been checked on this GPU already.
  local times = WATCHDOG_US / CHECK_TIMES / case.variants.texture.time_us.value
  return math.floor(threads * math.max(times, 1))
end

---Users may edit a capture. Its code would then run in the program, where only fetches are checked.
---@param swap texcost.Swap
---@param sources texcost.Source[] that it was built from
---@return boolean
local function has_programs_code(swap, sources)
  for _, source in ipairs(sources) do
    if source.path:find("/kernel%.ptx$") then
      return swap.is_profiled[source.hash] ~= nil
    end
  end
  return false
end

---@param swap texcost.Swap
---@param profile string the folder of the captures
---@param folder string
---@return string? problem
local function build(swap, profile, folder)
  local case = swap.case
  local script = profile .. "/" .. ((case.capture or ""):match("^case%-%d+/[%w_%-]+%.lua$") or "?")
  if core.file_type(script) ~= "file" then
    return ("its capture, %s, is gone"):format(case.capture)
  end
  core.make_folder(folder)
  local finished, device = engine.run_case(0, {
    script = script,
    settings = { variants = { "texture" } },
    tuning = { records = { swap.change.record }, measured = {}, swap_folder = folder },
  }, case.index)
  if core.file_type(folder .. "/listing") then
    if not has_programs_code(swap, finished.sources) then
      return ("the code of its capture, %s, has been edited"):format(case.capture)
    end
    local lines = { case.build.symbol, case.build.code, device.name, most_threads(case) }
    return core.write_file(folder .. "/kernel", table.concat(lines, "\n"))
  end
  local last = finished.case.findings[#finished.case.findings]
  local reason = last and last.facts and last.facts.reason
  return finished.case.error or tostring(reason or "it was not built")
end

---Gives each swap a numbered folder, or its `problem`. Raises unless one of them is built.
---@param all texcost.Swap[]
---@param profile string the folder of the captures
---@param folder string
---@return string model of the GPU that they are for
function swaps.build(all, profile, folder)
  local count, model = 0, engine.device(0).name
  for _, swap in ipairs(all) do
    local own = ("%s/%d"):format(folder, count + 1)
    local done, problem = failure.try(build, swap, profile, own)
    swap.problem = done and problem or not done and problem.message or nil
    if swap.problem then
      core.remove_tree(own)
    else
      count = count + 1
    end
  end
  engine.stop()
  if count == 0 then
    failure.input(
      "%s cannot be swapped, so the program was not run: %s",
      all[1].row.name,
      all[1].problem
    )
  end
  return model
end

return swaps
