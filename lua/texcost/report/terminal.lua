-- The report on standard output: the answer, the tables, what limits the answer, what to try.

local budget = require "texcost.report.budget"
local changes = require "texcost.report.changes"
local new_screen = require("texcost.report.screen").new
local patch = require "texcost.report.patch"
local printable = require "texcost.result.printable"
local remarks = require "texcost.report.remarks"
local schema = require "texcost.result.schema"
local shell_word = require "texcost.shell_word"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"
local tried = require "texcost.report.tried"
local wording = require "texcost.report.wording"

local terminal = {}

local MAX_ERRORS, MOST_LINES = 10, 6

---The findings that bear on a program's budget. The HTML report has all.
local BUDGET_FINDINGS = { "replay-time", "noisy", "witness-differs", "no-ptx", "other-ptx" }

local function scoped(result, remark, label)
  local scope = remarks.scope(result, remark)
  return scope and ("%s, %s"):format(label, scope) or label
end

local function show_errors(screen, result)
  local errors = remarks.errors(result)
  for place = 1, math.min(#errors, MAX_ERRORS) do
    screen:say(scoped(result, errors[place], "Failed") .. ":", "red")
    screen:quote(errors[place].message)
  end
  if #errors > MAX_ERRORS then
    screen:say(("The result file has %d more errors."):format(#errors - MAX_ERRORS))
  end
  screen:gap()
end

local function show_findings(screen, result)
  for _, finding in ipairs(remarks.findings(result)) do
    screen:remark(scoped(result, finding, finding.label), finding.message, "yellow")
  end
  for _, check in ipairs(remarks.checks(result)) do
    if check.outcome ~= "passed" and not check.routine then
      local failed = check.outcome == "failed"
      local label = (failed and "Failed check " or "Could not check ") .. check.label
      screen:remark(scoped(result, check, label), check.message, failed and "yellow" or "dim")
    elseif check.outcome == "passed" and check.label == "replay" then
      screen:remark(scoped(result, check, "The replay matches"), check.message, "dim")
    end
  end
  screen:gap()
end

local function show_verdicts(screen, result)
  for _, verdict in ipairs(remarks.verdicts(result)) do
    local scope = remarks.scope(result, verdict)
    if scope then
      screen:remark(scope:gsub("^%l", string.upper), verdict.message, "bold")
    else
      screen:say(verdict.message, "bold")
    end
  end
end

local function show_case(screen, case)
  if case.status == "ok" then
    screen:table(tables.variants(case))
    screen:table(tables.sites(case))
    screen:table(tables.counters(case))
  else
    screen:say(wording.resources(case))
    screen:table(tables.static_sites(case))
  end
end

local function show_run(screen, result)
  if #result.cases == 1 then
    show_case(screen, result.cases[1])
  else
    screen:table(tables.sweep(result))
    for _, details in ipairs(tables.sweep_details(result)) do
      screen:say(details.title .. ":")
      screen:table(details)
    end
  end
end

---@param name string? of a file, from the result's folder
---@param options texcost.TerminalOptions
---@return string? path from the current folder; nil if the file is not there, or cannot be printed
local function locate(name, options)
  local path = name and ((options.html_path or ""):match("^.*/") or "") .. name
  if name and options.find_file then
    path = options.find_file(name)
  end
  return path and printable.line(path) == path and path or nil
end

local function show_file(screen, label, name, options)
  local path = locate(name, options) or name and name .. ", in the folder of the original result"
  screen:whole(path and label .. ": " .. path)
end

local function show_code(screen, holder, options)
  show_file(screen, "Code", holder.code, options)
  local own = holder.patch
  if not own then
    return
  end
  show_file(screen, "Patch", own.code, options)
  screen:whole(own.folder and "Apply it in " .. own.folder)
  if patch.gain(own) then
    screen:say(patch.gain(own))
  end
  screen:gap()
  for _, line in ipairs(patch.steps(own)) do
    screen:whole(line)
  end
end

local function suggest_tuning(screen, result, options)
  local case = budget.worth_tuning(result)
  if case then
    local path = locate(case.capture, options)
    local where = path and "" or ", run this in the profile's folder"
    screen:say(("To race rewrites of the fetches in %s%s:"):format(case.kernel, where))
    local flag = case.cache == "cold" and " --cache cold" or ""
    screen:whole("  texcost tune " .. shell_word(path or assert(case.capture)) .. flag)
  end
end

local function show_changes(screen, result, options)
  local case = #result.cases == 1 and result.cases[1]
  local shown = case and changes.table(case) or changes.sweep_table(result)
  screen:say(changes.headline(result), "bold")
  screen:gap()
  if shown.rows == 0 then
    screen:say(shown.caption or "", "dim")
  end
  screen:table(shown)
  local best = case and changes.best(case)
  if case and best then
    show_code(screen, best, options)
    for _, sentence in ipairs(changes.cautions(case, best)) do
      screen:remark("Note", sentence, "yellow")
    end
  end
  screen:gap()
end

local function show_kernels(screen, result)
  for _, case in ipairs(result.cases) do
    local alone = survey.with_only(result, { case })
    screen:say(case.kernel, "bold")
    screen:say(wording.resources(case))
    screen:table(tables.static_sites(case))
    show_errors(screen, alone)
    show_findings(screen, alone)
  end
end

local function show_budget_findings(screen, result, codes)
  for _, finding in ipairs(remarks.findings(result)) do
    for _, code in ipairs(codes) do
      if finding.label:match("^%S*") == code then
        screen:remark(scoped(result, finding, finding.label), finding.message, "yellow")
      end
    end
  end
end

local function show_costs(screen, result)
  local program = result.program
  screen:say(budget.headline(program), "bold")
  screen:gap()
  screen:table(budget.part_table(program))
  screen:table(budget.kernel_table(program))
  screen:table(budget.line_table(program, MOST_LINES))
  for _, gap in ipairs(budget.gaps(program)) do
    screen:remark(gap.label, gap.message, "yellow")
  end
  show_budget_findings(screen, result, BUDGET_FINDINGS)
  for _, note in ipairs(budget.notes(result)) do
    screen:say(note)
  end
  screen:gap()
end

local function show_tried(screen, program)
  for _, sentence in ipairs(tried.headline(program)) do
    screen:say(sentence, program.tried.mismatches > 0 and "red" or "bold")
  end
  screen:gap()
  screen:table(tried.table(program))
  for _, gap in ipairs(tried.gaps(program)) do
    screen:remark(gap.label, gap.message, "yellow")
  end
  for _, note in ipairs(program.tried.notes) do
    screen:say(note)
  end
  screen:gap()
end

local function show_budget(screen, result, options)
  local tuned = result.program.tuned
  if options.section == "tried" then
    return show_tried(screen, result.program)
  end
  if options.section ~= "gain" then
    show_costs(screen, result)
  end
  if tuned then
    screen:say(budget.gain_headline(result), "bold")
    screen:gap()
    screen:table(budget.gain_table(result))
    show_budget_findings(screen, result, { "not-tuned", "not-mapped", "by-hand" })
    for _, note in ipairs(tuned.notes or {}) do
      screen:say(note)
    end
    show_code(screen, tuned, options)
    screen:gap()
  elseif options.section ~= "budget" then
    suggest_tuning(screen, result, options)
  end
  if result.program.tried then
    screen:say("Under `texcost try`:")
    show_tried(screen, result.program)
  end
end

local function show_cases(screen, result, options)
  local is_tuned = survey.find(result.cases, "changes")
  if is_tuned then
    show_changes(screen, result, options)
  end
  if not is_tuned or survey.find(result.cases, "cost") then
    screen:say(wording.headline(result), not is_tuned and "bold" or nil)
  end
  screen:gap()
  if result.command == "stats" then
    show_kernels(screen, result)
  else
    if result.command == "selfcheck" then
      screen:table(tables.selfcheck(result))
    elseif not is_tuned then
      show_run(screen, result)
    end
    for _, note in ipairs(wording.notes(result)) do
      screen:say(note)
    end
    screen:gap()
    show_errors(screen, result)
    show_findings(screen, result)
  end
  if result.command == "run" and not is_tuned then
    show_verdicts(screen, result)
  end
end

---@class texcost.TerminalOptions
---@field colour boolean?
---@field html_path string? where the fuller report is
---@field find_file (fun(name: string): string?)? gives the path of one of the result's files
---@field section "budget"|"gain"|"tried"|nil of a profile: before it tunes, the rest, or its `try`
---@field recorded boolean? says that the figures come from an earlier run

---@param result texcost.Result
---@param options texcost.TerminalOptions?
---@return string
function terminal.render(result, options)
  result, options = schema.complete(result), options or {}
  local screen = new_screen(options.colour)
  if options.section == "tried" then
    screen:say(wording.title(result) .. "   " .. tried.setting(assert(result.program)))
  elseif options.section ~= "gain" then
    screen:say(wording.title(result) .. "   " .. wording.setting(result))
  end
  if options.recorded then
    screen:say(wording.recorded(result), "yellow")
  end
  local show = result.program and show_budget or show_cases
  show(screen, result, options)
  screen:whole(options.html_path and "Report: " .. options.html_path)
  return screen:text()
end

return terminal
