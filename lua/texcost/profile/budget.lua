-- The whole program's figures, from its launches' times and the replays' costs. No GPU.

local figures = require "texcost.report.figures"
local findings = require "texcost.result.findings"
local likeness = require "texcost.profile.likeness"
local verdict = require "texcost.result.verdict"

local budget = {}

---A measured launch.
---@class texcost.Replay
---@field case texcost.Case
---@field time_us number
---@field cost texcost.Estimate the case's, or a wider one
---@field device integer
---@field bands texcost.Band[]? those that it stands for

---@return texcost.Estimate
local function zero()
  return { value = 0, low = 0, high = 0 }
end

---@param sum texcost.Estimate
---@param share texcost.Estimate
---@param weight number
---@return texcost.Estimate sum
local function add(sum, share, weight)
  for _, part in ipairs { "value", "low", "high" } do
    sum[part] = sum[part] + share[part] * weight
  end
  return sum
end

---What a share of a replay's time comes to over all the launches that it stands for.
---@param replay texcost.Replay
---@param share texcost.Estimate
---@return texcost.Estimate us
function budget.saving(replay, share)
  local saved = zero()
  for _, band in ipairs(replay.bands) do
    add(saved, likeness.carry_over(share, replay.time_us, band.each_us), band.total_us)
  end
  return saved
end

---Gives each band to the replay that is most like it.
---@param class texcost.LaunchClass
---@return texcost.Band[] others those that no replay stands for
local function assign_bands(class)
  local others = {}
  for _, replay in ipairs(class.replays) do
    replay.bands, replay.case.stands_for = {}, { launches = 0, time_us = 0 }
  end
  for _, band in ipairs(class.bands) do
    local replay = likeness.nearest(class.replays, band)
    table.insert(replay and replay.bands or others, band)
    if replay then
      local sum = assert(replay.case.stands_for)
      sum.launches, sum.time_us = sum.launches + band.launches, sum.time_us + band.total_us
    end
  end
  return others
end

---@param replay texcost.Replay
---@param class texcost.LaunchClass
local function check_time(replay, class)
  local typical_us = likeness.typical(replay.bands[1] and replay.bands or class.bands)
  if likeness.distance(replay.time_us, typical_us) <= likeness.NEAR then
    return
  end
  local facts = { replay = figures.time(replay.time_us), program = figures.time(typical_us) }
  facts.cause = replay.bands[1] and "used" or "unused"
  table.insert(replay.case.findings, findings.new("replay-time", facts))
end

---@param lines table<string, texcost.BudgetLine>
---@param kernel texcost.TimedKernel
---@param replay texcost.Replay
local function add_lines(lines, kernel, replay)
  for _, site in ipairs(replay.bands[1] and replay.case.sites or {}) do
    if site.cost then
      local line = lines[site.name]
        or { kernel = kernel.name, site = site.name, file = site.file, line = site.line }
      lines[site.name] = line
      line.saved_us = (line.saved_us or 0) + budget.saving(replay, site.cost).value
      line.unsure = line.unsure or verdict.doubts_site(replay.case, site) or nil
    end
  end
end

---@param list { saved_us: number?, time_us: number? }[]
---@param name_of fun(item: table): string decides ties
local function sort_by_saving(list, name_of)
  table.sort(list, function(a, b)
    for _, key in ipairs { "saved_us", "time_us" } do
      if a[key] ~= b[key] then
        return (a[key] or -math.huge) > (b[key] or -math.huge)
      end
    end
    return name_of(a) < name_of(b)
  end)
end

---@param kernel texcost.TimedKernel one that fetches
---@param row texcost.BudgetKernel gets its figures
---@param lines table<string, texcost.BudgetLine>
---@return texcost.Estimate saved_us
local function add_up_kernel(kernel, row, lines)
  local saved, measured_us, doubted_us, worst_us = zero(), 0, 0, 0
  for _, class in ipairs(kernel.classes) do
    local others, left_us = assign_bands(class), 0
    for _, band in ipairs(others) do
      left_us = left_us + band.total_us
    end
    if left_us > worst_us then
      local form = "launches of %s take over twice as long as any that was replayed, or under half"
      worst_us = left_us
      row.unmeasured_reason = kernel.reason
        or class.reason
        or form:format(figures.time(likeness.typical(others)))
    end
    row.unmeasured_us = row.unmeasured_us + left_us
    for _, replay in ipairs(class.replays) do
      local us = replay.case.stands_for.time_us
      check_time(replay, class)
      add(saved, budget.saving(replay, replay.cost), 1)
      add_lines(lines, kernel, replay)
      measured_us = measured_us + us
      doubted_us = doubted_us + (verdict.doubts_cost(replay.case) and us or 0)
    end
  end
  -- What was not measured may cost anything. The best guess is what the kernel costs elsewhere.
  local guess = measured_us > 0 and saved.value / measured_us or 0
  add(saved, { value = guess, low = math.min(guess, 0), high = 1 }, row.unmeasured_us)
  if measured_us > 0 then
    row.cost, row.saved_us = add(zero(), saved, 1 / kernel.total_us), saved.value
    row.unsure = doubted_us + row.unmeasured_us > kernel.total_us / 2 or nil
  else
    row.reason, row.unmeasured_reason = row.unmeasured_reason, nil
  end
  return saved
end

---Also gives each replay its `bands`, and its case `stands_for` and any finding about its time.
---@param timed texcost.Launches
---@return texcost.Budget
function budget.of(timed)
  local program = { gpu_us = 0, launches = 0, kernels = {}, lines = {}, notes = timed.notes }
  local saved, unmeasured_us, has_cost = zero(), 0, timed.fetching_us == 0 and not timed.is_partial
  program.partial = timed.is_partial
  for place, kernel in ipairs(timed.kernels) do
    local row = {
      name = kernel.name,
      launches = kernel.launches,
      time_us = kernel.total_us,
      fetches = kernel.fetches,
      unmeasured_us = 0,
      reason = not kernel.fetches and "it does not fetch" or nil,
      cases = kernel.cases,
    }
    local lines = {}
    add(saved, kernel.fetches and add_up_kernel(kernel, row, lines) or zero(), 1)
    for _, line in pairs(lines) do
      table.insert(program.lines, line)
    end
    program.kernels[place], has_cost = row, has_cost or row.cost ~= nil
    program.gpu_us, program.launches = program.gpu_us + row.time_us, program.launches + row.launches
    unmeasured_us = unmeasured_us + row.unmeasured_us
  end
  program.cost = has_cost and add(zero(), saved, 1 / program.gpu_us) or nil
  program.unmeasured = unmeasured_us / program.gpu_us
  sort_by_saving(program.kernels, function(row)
    return row.name
  end)
  sort_by_saving(program.lines, function(line)
    return line.kernel .. "\n" .. line.site
  end)
  return program
end

return budget
