-- What a run under `try` comes to, beside its profile. No GPU.

local budget = require "texcost.profile.budget"
local changes = require "texcost.report.changes"
local figures = require "texcost.report.figures"
local likeness = require "texcost.profile.likeness"
local sums = require "texcost.result.sums"

local outcome = {}

---Why a launch ran as it is. harness/capture/swap/targets.h has all but the last three.
local REASONS = {
  capture = "another stream was being captured into a graph",
  special = "the launch is cooperative, has clusters, or is in a green context",
  block = "the changed kernel has too few registers or too little shared memory for its blocks",
  watchdog = "its check might outlast the display's watchdog",
  unsuited = "a texture does not suit the change, by its format, size or texels",
  shared = "the program shares memory with another process or API, whose writes cannot be seen",
  memory = "the GPU has no memory to spare for the copy",
  variable = "one of its variables was not found in the program",
  waiting = "a kernel was waiting for the host, so the GPU could not be waited for",
  unchecked = "no check had yet compared a fetch",
  mismatch = "a check had failed",
  refused = "the driver refused the changed kernel or its copy",
  graph = "a graph ran it",
  build = "the program has another build of it than the profile had",
  gpu = "it ran on another model of GPU",
}

---Kernels that overlap for less than this share of their time count in full, as in a profile.
local LITTLE_OVERLAP = 0.02

---Runs that make more or fewer launches than this did other work.
local LAUNCHES_ALIKE = 0.02

---@class texcost.TriedRun
---@field timed texcost.Launches
---@field checks texcost.Fact[]
---@field wall_us number without the checked launches
---@field model string of the GPU that the changes were built for
---@field command_hash string

---@param class texcost.LaunchClass
---@return number
local function blocks_of(class)
  local blocks = 0
  for _, band in ipairs(class.bands) do
    blocks = blocks + band.blocks * band.launches / class.launches
  end
  return blocks
end

---Gives each class the profile's replays of its kernel, which tell what timing adds to a launch.
---@param result texcost.Result
---@param kernel texcost.TimedKernel
local function add_replays(result, kernel)
  local code, fate = kernel.code:match("^(%S*) ?(.*)$")
  for _, case in ipairs(result.cases) do
    local build, time = case.build or {}, (case.variants.texture or {}).time_us
    local is_own = build.symbol == kernel.symbol and build.code == code and case.stands_for and time
    local best = changes.best(case)
    for _, class in ipairs(is_own and fate ~= "checked" and kernel.classes or {}) do
      table.insert(class.replays, {
        -- A budget writes to its cases.
        case = setmetatable({ findings = {}, sites = {} }, { __index = case }),
        class = class,
        cost = sums.zero(),
        time_us = assert(time).value * (fate == "swapped" and best and best.ratio.value or 1),
      })
    end
  end
end

---@param result texcost.Result
---@param timed texcost.Launches
---@return table<texcost.TimedKernel, number> us on the profile's clock
---@return boolean was_shared other processes were launching on the GPU too
local function times_of(result, timed)
  local by_name, times, was_shared = {}, {}, false
  for _, kernel in ipairs(timed.kernels) do
    -- A budget would give such launches their replay's time, which is the prediction itself.
    for _, class in ipairs(kernel.classes) do
      for _, band in ipairs(class.bands) do
        was_shared, band.others = was_shared or band.others > 0, 0
      end
    end
    add_replays(result, kernel)
    by_name[kernel.name] = kernel
  end
  for _, row in ipairs(timed.kernels[1] and budget.of(timed).kernels or {}) do
    times[by_name[row.name]] = row.time_us
  end
  return times, was_shared
end

---What became of the launches of one of the timeline's kernels. Nil if it is not the swap's.
---@param swap texcost.Swap
---@param kernel texcost.TimedKernel
---@param result texcost.Result
---@param model string
---@return string?
local function fate_of(swap, kernel, result, model)
  local build, code, fate = assert(swap.case.build), kernel.code:match("^(%S*) ?(.*)$")
  if kernel.symbol == build.symbol and code == build.code then
    return fate ~= "" and fate
      or swap.problem and "unbuilt"
      or kernel.model ~= model and "gpu"
      or "graph"
  end
  -- Different kernels may have one name. The profile then has a row for each.
  for _, row in ipairs(result.program.kernels) do
    if row.name:find(kernel.plain_name .. " #", 1, true) == 1 then
      return nil
    end
  end
  return kernel.plain_name == swap.row.name and (code == "" and "graph" or "build") or nil
end

---A check is slow, so its launch counts as long as the swapped ones of its size took.
---@param checked texcost.LaunchClass
---@param swapped texcost.TimedKernel?
---@param swapped_us number?
---@return number? us nil if none was of its size
local function time_if_swapped(checked, swapped, swapped_us)
  local found, nearest = nil, likeness.NEAR
  for _, class in ipairs(swapped and swapped.classes or {}) do
    local ratio = blocks_of(class) / blocks_of(checked)
    local distance = math.max(ratio, 1 / ratio)
    if
      distance <= nearest and table.concat(class.block, " ") == table.concat(checked.block, " ")
    then
      found, nearest = class, distance
    end
  end
  return swapped
    and found
    and checked.launches * found.total_us / found.launches * swapped_us / swapped.total_us
end

---@param swap texcost.Swap
---@param fates table<string, texcost.TimedKernel>
---@param times table<texcost.TimedKernel, number>
---@return number us for the checked launches
---@return integer guessed how many of them count as they did in the profile
local function time_of_checked(swap, fates, times)
  local us, guessed, all_blocks = 0, 0, 0
  for _, kernel in pairs(fates) do
    for _, class in ipairs(kernel.classes) do
      all_blocks = all_blocks + blocks_of(class) * class.launches
    end
  end
  for _, class in ipairs(fates.checked and fates.checked.classes or {}) do
    local own = time_if_swapped(class, fates.swapped, times[fates.swapped])
    us = us + (own or swap.row.time_us * blocks_of(class) * class.launches / all_blocks)
    guessed = guessed + (own and 0 or class.launches)
  end
  return us, guessed
end

---Adds a swap's row. The times of its checked launches are replaced.
---@param tried texcost.Tried
---@param swap texcost.Swap
---@param result texcost.Result
---@param run texcost.TriedRun
---@param times table<texcost.TimedKernel, number>
local function add_kernel(tried, swap, result, run, times)
  local row = { name = swap.row.name, change = swap.change.name, before_us = swap.row.time_us }
  row.launches, row.after_us, row.swapped, row.checked, row.mismatches, row.left = 0, 0, 0, 0, 0, {}
  local fates = {}
  for _, kernel in ipairs(run.timed.kernels) do
    local fate = fate_of(swap, kernel, result, run.model)
    if fate then
      fates[fate], row.launches = kernel, row.launches + kernel.launches
      row.after_us = row.after_us + (fate == "checked" and 0 or times[kernel])
      local reason = REASONS[fate] or fate == "unbuilt" and swap.problem
      row.left[#row.left + 1] = reason
          and { cause = fate, launches = kernel.launches, reason = reason }
        or nil
    end
  end
  for _, check in ipairs(run.checks) do
    if check.symbol == swap.case.build.symbol and check.code == swap.case.build.code then
      row.checked = row.checked + (check.compared and 1 or 0)
      row.mismatches = row.mismatches + (check.mismatches > 0 and 1 or 0)
    end
  end
  local checked_us, guessed = time_of_checked(swap, fates, times)
  if guessed > 0 and row.mismatches == 0 then
    local form = "No launch of %s was swapped at the size of %s that went to checks. The profile's "
      .. "time stands for them."
    table.insert(tried.notes, form:format(row.name, figures.grouped(guessed)))
  end
  row.after_us, row.swapped =
    row.after_us + checked_us, fates.swapped and fates.swapped.launches or 0
  tried.gpu_us = tried.gpu_us - (times[fates.checked] or 0) + checked_us
  tried.wall_us = tried.wall_us + checked_us
  for _, count in ipairs { "swapped", "checked", "mismatches" } do
    tried[count] = tried[count] + row[count]
  end
  table.insert(tried.kernels, row)
end

---@param tried texcost.Tried
---@param result texcost.Result
---@param run texcost.TriedRun
---@return string? reason why the two runs cannot be compared
local function unlikeness(tried, result, run)
  local program = assert(result.program)
  local launches = program.launches or 0
  if program.command_hash ~= run.command_hash then
    return "the command line is not the profile's"
  elseif run.model ~= (result.device or {}).name then
    return "the GPU is not of the profile's model"
  elseif program.part then
    return ("the profile counted only launches %s"):format(program.part)
  elseif program.partial or run.timed.is_partial then
    return "some launches have no time"
  elseif math.abs(tried.launches - launches) > LAUNCHES_ALIKE * launches then
    local form = "the program made %s launches, and %s in the profile"
    return form:format(figures.grouped(tried.launches), figures.grouped(launches))
  end
  return tried.mismatches > 0 and "a check failed"
    or tried.swapped == 0 and "nothing was swapped"
    or nil
end

---How long a kernel takes beside others depends on how many there are, which differs from run to
---run. So in both runs, time that kernels share counts once.
---@param tried texcost.Tried
---@param program texcost.Budget
---@param timed texcost.Launches
local function count_overlap_once(tried, program, timed)
  local unchecked_us = 0 -- a check runs alone
  for _, kernel in ipairs(timed.kernels) do
    unchecked_us = unchecked_us + (kernel.code:find(" checked$") and 0 or kernel.total_us)
  end
  local before, after = 1 - (program.overlap or 0), 1 - timed.overlap_us / math.max(unchecked_us, 1)
  if math.min(before, after) > 1 - LITTLE_OVERLAP then
    return
  end
  tried.before_us, tried.gpu_us = program.gpu_us * before, tried.gpu_us * after
  tried.prepare_us = tried.prepare_us * after
  for _, row in ipairs(tried.kernels) do
    row.before_us, row.after_us = row.before_us * before, row.after_us * after
  end
  table.insert(
    tried.notes,
    "Kernels run side by side, so these times are how long the GPU was busy."
  )
end

---@param result texcost.Result the profile's
---@param swaps texcost.Swap[]
---@param run texcost.TriedRun
---@return texcost.Tried
function outcome.of(result, swaps, run)
  local tried = { device = run.model, launches = 0, gpu_us = 0, prepare_us = 0, kernels = {} }
  tried.wall_us, tried.swapped, tried.checked, tried.mismatches = run.wall_us, 0, 0, 0
  local times, was_shared = times_of(result, run.timed)
  tried.notes, tried.before_us = run.timed.notes, result.program.gpu_us
  for kernel, us in pairs(times) do
    local converts = kernel.symbol:find("^texcost_change_")
    tried.gpu_us, tried.prepare_us = tried.gpu_us + us, tried.prepare_us + (converts and us or 0)
    tried.launches = tried.launches + (converts and 0 or kernel.launches)
  end
  for _, swap in ipairs(swaps) do
    add_kernel(tried, swap, result, run, times)
  end
  count_overlap_once(tried, assert(result.program), run.timed)
  tried.reason = unlikeness(tried, result, run)
    or was_shared and "other processes took turns on the GPU"
    or nil
  tried.ratio = not tried.reason and tried.gpu_us / tried.before_us or nil
  return tried
end

return outcome
