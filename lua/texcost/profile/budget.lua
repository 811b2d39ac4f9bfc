-- The whole program's figures, from its launches' times and the replays' costs. No GPU.

local bands = require "texcost.profile.bands"
local figures = require "texcost.report.figures"
local findings = require "texcost.result.findings"
local likeness = require "texcost.profile.likeness"
local sums = require "texcost.result.sums"
local verdict = require "texcost.result.verdict"

local budget = {}

---Of the time in kernels: other processes' turns that take more get a note.
local NOTABLE_SLICES = 0.01

---A measured launch.
---@class texcost.Replay
---@field case texcost.Case
---@field time_us number
---@field cost texcost.Estimate the case's, or a wider one
---@field class texcost.LaunchClass
---@field gpu string its UUID
---@field symbol string of its kernel, in its capture
---@field has_display boolean
---@field own_us number? what it took in the program, unless it was a first launch
---@field bands texcost.Band[]? those that it stands for

local add, zero = sums.add, sums.zero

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
---@param corrected texcost.Band[]
---@param overlap number the program's. A launch that shares the GPU takes longer for the same work
---@return texcost.Band[] others those that no replay stands for
local function assign_bands(class, corrected, overlap)
  local others = {}
  for _, replay in ipairs(class.replays) do
    replay.bands, replay.case.stands_for = {}, { launches = 0, time_us = 0 }
  end
  for _, band in ipairs(corrected) do
    local replay = likeness.nearest(class.replays, band)
      or likeness.nearest(class.replays, { each_us = band.each_us * (1 - overlap) })
    table.insert(replay and replay.bands or others, band)
    if replay then
      local sum = assert(replay.case.stands_for)
      sum.launches, sum.time_us = sum.launches + band.launches, sum.time_us + band.total_us
    end
  end
  return others
end

---@param replay texcost.Replay
---@param all texcost.Band[] those of its class, if no replay stands for any of them
local function check_time(replay, all)
  local compared = replay.bands[1] and replay.bands or all
  local typical_us = compared[1] and likeness.typical(compared) or replay.time_us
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

---@param kernel texcost.TimedKernel one that fetches
---@param row texcost.BudgetKernel gets its figures
---@param lines table<string, texcost.BudgetLine>
---@param corrected table<texcost.LaunchClass, texcost.Band[]>
---@param overlap number
---@return texcost.Estimate saved_us
local function add_up_kernel(kernel, row, lines, corrected, overlap)
  local saved, measured_us, doubted_us, worst_us = zero(), 0, 0, 0
  for _, class in ipairs(kernel.classes) do
    local others, left_us = assign_bands(class, corrected[class], overlap), 0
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
      check_time(replay, #others == #corrected[class] and others or {})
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
    row.cost, row.saved_us = add(zero(), saved, 1 / row.time_us), saved.value
    row.unsure = doubted_us + row.unmeasured_us > row.time_us / 2 or nil
  else
    row.reason, row.unmeasured_reason = row.unmeasured_reason, nil
  end
  return saved
end

---@param timed texcost.Launches
---@return table<string, texcost.Overheads> by the model of GPU
local function find_overheads(timed)
  local found = {}
  for _, kernel in ipairs(timed.kernels) do
    for _, class in ipairs(kernel.classes) do
      for _, replay in ipairs(class.replays) do
        found[kernel.model] = found[kernel.model] or replay.case.overheads
      end
    end
  end
  return found
end

---@param timed texcost.Launches
---@return table<texcost.LaunchClass, texcost.Band[]> corrected
---@return table<texcost.TimedKernel, texcost.Estimate> times_us
---@return number sliced_us the time that went to other processes
local function correct_times(timed)
  local corrected, times_us, sharing = {}, {}, { timed_us = 0, own_us = 0 }
  local overheads = find_overheads(timed)
  -- Those with a replay show how much of the others' time is their own.
  for _, has_replay in ipairs { true, false } do
    for _, kernel in ipairs(timed.kernels) do
      for _, classes in ipairs { kernel.classes, kernel.early } do
        for _, class in ipairs(classes) do
          if (class.replays[1] ~= nil) == has_replay then
            local total_us
            corrected[class], total_us = bands.corrected(class, sharing, overheads[kernel.model])
            times_us[kernel] = add(times_us[kernel] or zero(), total_us, 1)
          end
        end
      end
    end
  end
  return corrected, times_us, sharing.timed_us - sharing.own_us
end

---@class texcost.Totals over the kernels of a budget, or of one of its parts
---@field time_us texcost.Estimate
---@field saved_us texcost.Estimate

---@param part table a budget or one of its parts
---@param totals table<table, texcost.Totals> by part
---@param row texcost.BudgetKernel
---@param own texcost.Totals the row's
local function add_row(part, totals, row, own)
  part.gpu_us, part.launches = (part.gpu_us or 0) + row.time_us, (part.launches or 0) + row.launches
  totals[part] = totals[part] or { time_us = zero(), saved_us = zero() }
  add(totals[part].time_us, own.time_us, 1)
  add(totals[part].saved_us, own.saved_us, 1)
end

---@param totals texcost.Totals
---@return texcost.Estimate
local function cost_of(totals)
  local time, saved = totals.time_us, totals.saved_us
  return {
    value = saved.value / time.value,
    low = math.min(saved.low / time.high, saved.low / time.low),
    high = math.min(math.max(saved.high / time.low, saved.high / time.high), 1),
  }
end

---Also gives each replay its `bands`, and its case `stands_for` and any finding about its time.
---@param timed texcost.Launches
---@return texcost.Budget
function budget.of(timed)
  local program = { kernels = {}, lines = {}, notes = timed.notes, partial = timed.is_partial }
  program.overlap = (timed.overlap_us or 0) / (timed.total_us or 1)
  local unmeasured_us, has_cost = 0, timed.fetching_us == 0 and not timed.is_partial
  local corrected, times_us, sliced_us = correct_times(timed)
  local models, by_model, totals = {}, {}, {}
  for place, kernel in ipairs(timed.kernels) do
    local row = {
      name = kernel.name,
      launches = kernel.launches,
      time_us = times_us[kernel].value,
      fetches = kernel.fetches,
      unmeasured_us = 0,
      reason = not kernel.fetches and "it does not fetch" or nil,
      left_out = kernel.is_left_out,
      cases = kernel.cases,
    }
    local lines = {}
    local saved = kernel.fetches and add_up_kernel(kernel, row, lines, corrected, program.overlap)
      or zero()
    for _, line in pairs(lines) do
      table.insert(program.lines, line)
    end
    if not by_model[kernel.model] then
      by_model[kernel.model] = { name = kernel.model }
      table.insert(models, by_model[kernel.model])
    end
    local own = { time_us = times_us[kernel], saved_us = saved }
    add_row(program, totals, row, own)
    add_row(by_model[kernel.model], totals, row, own)
    program.kernels[place], has_cost = row, has_cost or row.cost ~= nil
    unmeasured_us = unmeasured_us + row.unmeasured_us
  end
  for _, part in ipairs { program, table.unpack(models) } do
    part.cost = has_cost and cost_of(totals[part]) or nil
  end
  program.unmeasured, program.parts = unmeasured_us / program.gpu_us, models[2] and models or nil
  if sliced_us > NOTABLE_SLICES * program.gpu_us then
    local form = "The GPU was shared, in time slices. The launches that were replayed lasted %s "
      .. "longer than they do alone. That is left out, and the others are shortened alike."
    table.insert(program.notes, form:format(figures.time(sliced_us)))
  end
  sums.rank(program)
  return program
end

return budget
