-- A whole program's budget, as the sentences and tables that the terminal and the HTML page share.

local changes = require "texcost.report.changes"
local difference = require "texcost.result.difference"
local evidence = require "texcost.result.evidence"
local figures = require "texcost.report.figures"
local names = require "texcost.report.names"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local cell = tables.cell

local budget = {}

---Of the time in all kernels: past this much without a cost, the headline gives only a range.
local MUCH_UNMEASURED = 0.10
---And less than this needs no explaining, in a kernel that has a cost.
local LITTLE_UNMEASURED = 0.02
local MOST_WITHOUT_COST = 12

---@param program texcost.Budget
---@return texcost.BudgetKernel[]
local function fetching_kernels(program)
  local rows = {}
  for _, kernel in ipairs(program.kernels) do
    rows[#rows + 1] = kernel.fetches ~= false and kernel or nil
  end
  return rows
end

---@param program texcost.Budget
---@return string
local function answer(program)
  local cost, unmeasured = program.cost, figures.percent(program.unmeasured or 0)
  if not fetching_kernels(program)[1] then
    return "No kernel fetches from a texture, so textures cost nothing."
  elseif not cost then
    local form = "There is no figure: the kernels that may fetch take %s of that, and none could "
      .. "be measured."
    return form:format(unmeasured)
  end
  local value, interval = figures.cost(cost)
  if (program.unmeasured or 0) > MUCH_UNMEASURED then
    local low, high = interval:match("^%[(.*), (.*)%]$")
    local form =
      "Textures cost between %s%% and %s%% of that: %s of the time could not be measured."
    return form:format(low, high, unmeasured)
  end
  local saving = cost.value <= 0 and "nothing shows a saving"
    or "free fetches would save " .. figures.time(cost.value * program.gpu_us)
  return ("Textures cost %s %s of that: %s."):format(value, interval, saving)
end

---How much of the time by the clock is in kernels.
---@param program texcost.Budget
---@return string
local function by_the_clock(program)
  local wall_us, ranks_us = program.wall_us or 0, 0
  for _, part in ipairs(program.parts or {}) do
    ranks_us = ranks_us + (part.wall_us or 0)
  end
  local share = wall_us > 0 and program.gpu_us / math.max(wall_us, ranks_us)
  if not share then
    return ""
  elseif share > 1 then
    return (" By the clock it took %s, as kernels overlap or end later."):format(
      figures.time(wall_us)
    )
  end
  return (" Kernels take %s of the %s by the clock."):format(
    figures.percent(share),
    figures.time(wall_us)
  )
end

---@param program texcost.Budget
---@return string
function budget.headline(program)
  if not program.partial then
    return answer(program) .. by_the_clock(program)
  elseif not fetching_kernels(program)[1] then
    return "There is no figure: some launches have no time, and none of the others fetches."
  end
  return "Some launches have no time, so this is only a part of the program. " .. answer(program)
end

---@param program texcost.Budget
---@param key string of a row, for microseconds
---@param title string
---@return table column
local function time_column(program, key, title)
  local unit, size = figures.time_unit(program.gpu_us / 10)
  local function show(us)
    return figures.number(us / size)
  end
  return { title .. " " .. unit, cell(show, key) }
end

---@param row { unsure: boolean? }
---@return string?
local function mark_unsure(row)
  return row.unsure and "unsure" or nil
end

---@param program texcost.Budget
---@return table<string, texcost.BudgetLine> costliest by kernel
---@return boolean has_others whether some kernel has more lines
local function costliest_lines(program)
  local costliest, has_others = {}, false
  for _, line in ipairs(program.lines) do
    has_others = has_others or costliest[line.kernel] ~= nil
    costliest[line.kernel] = costliest[line.kernel] or line
  end
  return costliest, has_others
end

---A row for each rank, or for each model of GPU.
---@param program texcost.Budget
---@return texcost.Table
function budget.part_table(program)
  local parts = program.parts or {}
  return tables.build(parts, {
    { parts[1] and parts[1].wall_us and "rank" or "part", cell(tostring, "name"), left = true },
    { "launches", cell(figures.grouped, "launches") },
    time_column(program, "gpu_us", "in kernels"),
    time_column(program, "wall_us", "by the clock"),
    { "cost", cell(figures.cost_with_interval, "cost") },
  })
end

---The kernels that fetch. Those that were left out share one row, as do any others without a cost
---past the first few.
---@param program texcost.Budget
---@return texcost.BudgetKernel[]
local function listed_kernels(program)
  local shown, others, uncosted = {}, {}, 0
  for _, kernel in ipairs(fetching_kernels(program)) do
    uncosted = uncosted + ((kernel.cost or kernel.left_out) and 0 or 1)
    local is_listed = kernel.cost or not kernel.left_out and uncosted <= MOST_WITHOUT_COST
    table.insert(is_listed and shown or others, kernel)
  end
  if not others[2] then
    shown[#shown + 1] = others[1]
    return shown
  end
  local rest = { name = figures.grouped(#others) .. " other kernels", launches = 0, time_us = 0 }
  for _, kernel in ipairs(others) do
    rest.launches, rest.time_us =
      rest.launches + (kernel.launches or 0), rest.time_us + kernel.time_us
  end
  rest.reason = uncosted > MOST_WITHOUT_COST and "result.json has the reason for each"
    or "--top or --kernel leaves them out"
  shown[#shown + 1] = rest
  return shown
end

---It names each kernel's line, unless the lines get a table of their own.
---@param program texcost.Budget
---@return texcost.Table
function budget.kernel_table(program)
  local plain_us, costliest, has_others = 0, costliest_lines(program)
  for _, kernel in ipairs(program.kernels) do
    plain_us = plain_us + (kernel.fetches == false and kernel.time_us or 0)
  end
  local function only_line(kernel)
    return not has_others and costliest[kernel.name] and names.site(costliest[kernel.name].site)
      or nil
  end
  local rows = listed_kernels(program)
  local built = tables.build(rows, {
    { "kernel", cell(names.of_kernels(program.kernels, "name"), "name"), left = true },
    { "launches", cell(figures.grouped, "launches") },
    time_column(program, "time_us", "time"),
    { "cost", cell(figures.cost_with_interval, "cost") },
    time_column(program, "saved_us", "saves"),
    { "costliest line", only_line, left = true },
  }, mark_unsure)
  local count = #program.kernels - #fetching_kernels(program)
  built.caption = count > 0
      and ("%s without fetches %s %s."):format(
        figures.plural(count, "kernel"),
        count == 1 and "takes" or "take",
        figures.time(plain_us)
      )
    or nil
  return built
end

---The first lines, and each kernel's costliest. Empty if no kernel has more than one.
---@param program texcost.Budget
---@param first integer
---@return texcost.Table
function budget.line_table(program, first)
  local rows, costliest, has_others = {}, costliest_lines(program)
  for place, line in ipairs(has_others and program.lines or {}) do
    rows[#rows + 1] = (place <= first or costliest[line.kernel] == line) and line or nil
  end
  local built = tables.build(rows, {
    { "line", cell(names.site, "site"), left = true },
    { "kernel", cell(names.of_kernels(program.kernels, "name"), "kernel"), left = true },
    time_column(program, "saved_us", "saves"),
  }, mark_unsure)
  built.caption = "The savings of one kernel's lines overlap, so they need not add up."
  return built
end

---What was not measured, and why.
---@param program texcost.Budget
---@return { label: string, message: string }[]
function budget.gaps(program)
  local gaps = {}
  for _, kernel in ipairs(listed_kernels(program)) do
    local share = (kernel.unmeasured_us or 0) / kernel.time_us
    local reason = not kernel.cost and kernel.reason
      or (kernel.unmeasured_us or 0) >= LITTLE_UNMEASURED * program.gpu_us
        and kernel.unmeasured_reason
    if reason then
      local part = kernel.cost and figures.percent(share) .. " of " or ""
      gaps[#gaps + 1] =
        { label = "No cost for " .. part .. kernel.name, message = reason:gsub("%.?$", ".", 1) }
    end
  end
  return gaps
end

---Whether even free fetches would gain less than `tune` asks of a change.
---@param program texcost.Budget
---@return boolean
local function costs_little(program)
  local most = not program.partial and program.cost and program.cost.high or 0
  return most > 0 and 1 - most > difference.WORTHWHILE_RATIO
end

---@param result texcost.Result
---@return string[]
function budget.notes(result)
  local program = assert(result.program)
  local notes = { table.unpack(program.notes) }
  if program.part then
    table.insert(notes, 1, ("Only launches %s are counted."):format(program.part))
  end
  for _, line in ipairs(program.lines) do
    if (line.file or ""):find("%.ptx$") then
      notes[#notes + 1] = "To see the lines of your source, build the program with -lineinfo."
      break
    end
  end
  if (program.runs or 1) > 1 then
    notes[#notes + 1] = "The program was run twice. The times are those of the first run."
  end
  if costs_little(program) then
    notes[#notes + 1] = "The fetches cost this program little, so look at its other work instead."
  end
  return notes
end

---The case with the most time to gain, if it has PTX and its fetches cost something for certain.
---@param result texcost.Result
---@return texcost.Case?
function budget.worth_tuning(result)
  if costs_little(assert(result.program)) then
    return nil
  end
  local found, most_us = nil, 0
  for _, case in ipairs(result.cases) do
    local is_fit = case.capture and case.stands_for and not evidence.finding(case, "no-ptx")
    if is_fit and case.cost and case.cost.low > difference.HIDDEN_COST then
      local us = case.stands_for.time_us * case.cost.value
      found, most_us = us > most_us and case or found, math.max(us, most_us)
    end
  end
  return found
end

---The cases that have a best change, the greatest saving first.
---@param result texcost.Result
---@return { case: texcost.Case, change: texcost.Change, saved_us: number }[]
local function best_changes(result)
  local rows = {}
  for _, case in ipairs(result.cases) do
    local best = case.stands_for and case.stands_for.time_us > 0 and changes.best(case)
    if best then
      local saved_us = case.stands_for.time_us * (1 - best.ratio.value)
        - (case.stands_for.prepare_us or 0)
      rows[#rows + 1] = { case = case, change = best, saved_us = saved_us }
    end
  end
  table.sort(rows, function(a, b)
    return a.saved_us > b.saved_us or a.saved_us == b.saved_us and a.case.index < b.case.index
  end)
  return rows
end

---@param result texcost.Result
---@return string
local function why_no_change(result)
  local was_tried, converts_often = false, false
  for _, case in ipairs(result.cases) do
    for _, change in ipairs(case.changes or {}) do
      was_tried, converts_often = true, converts_often or change.loses_to_conversions == true
    end
  end
  if converts_often then
    return "No change is recommended: the program changes its texels so often that "
      .. "converting them would take the gain."
  elseif was_tried then
    return "No change is recommended."
  end
  local number = (result.arch or ""):match("%d+")
  for _, case in ipairs(number and result.cases or {}) do
    if evidence.finding(case, "no-ptx") then
      local form = "Nothing could be tried, as the program has no PTX that this GPU can use. Build "
        .. "it with -gencode arch=compute_%s,code=compute_%s."
      return form:format(number, number)
    end
  end
  return "Nothing could be tried."
end

---@param result texcost.Result of `profile --tune`
---@return string
function budget.gain_headline(result)
  local program = assert(result.program)
  local ratio = program.tuned and program.tuned.ratio
  if program.cost and not (survey.find(result.cases, "changes") or (program.tuned or {}).notes) then
    return "Nothing was tuned, as no measured kernel has 1% of the time to gain."
  elseif not (ratio and ratio.low > 0 and best_changes(result)[1]) then
    return why_no_change(result)
  end
  return ("With these changes the program's kernels are %sx faster [%s, %s]: %s to %s."):format(
    figures.number(1 / ratio.value),
    figures.number(1 / ratio.high),
    figures.number(1 / ratio.low),
    figures.time(program.gpu_us),
    figures.time(program.gpu_us * ratio.value)
  )
end

---@param result texcost.Result of `profile --tune`
---@return texcost.Table
function budget.gain_table(result)
  local program, rows, seen, repeats = assert(result.program), best_changes(result), {}, false
  for _, row in ipairs(rows) do
    repeats, seen[row.case.kernel] = repeats or seen[row.case.kernel], true
  end
  -- Where a kernel has several rows, the case and its grid tell them apart.
  local function if_repeats(value)
    return repeats and tostring(value) or nil
  end
  local built = tables.build(rows, {
    { "case", cell(if_repeats, "case", "index") },
    { "kernel", cell(names.of_kernels(program.kernels, "name"), "case", "kernel"), left = true },
    { "grid", cell(if_repeats, "case", "params", "grid") },
    { "change", cell(tostring, "change", "name"), left = true },
    { "gain", cell(changes.speed_up, "change", "ratio") },
    time_column(program, "saved_us", "saves"),
    { "error", cell(changes.error, "change", "error", "max") },
    { "code", cell(tostring, "change", "code"), left = true },
  })
  built.caption =
    "Each line has one change, which was checked and raced at every size that was measured."
  local tuned = program.tuned or {}
  if (tuned.prepare_us or 0) > 0 then
    local form = tuned.includes_prepare
        and "%s The savings count converting the texels as often as the program changes them: %s."
      or "%s The gain leaves out converting the texels: %s, if every launch has new ones."
    built.caption = form:format(built.caption, figures.time(tuned.prepare_us))
  end
  return built
end

return budget
