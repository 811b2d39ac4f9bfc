-- report.html: one file that needs no network and no script.

local bars = require "texcost.report.html.bars"
local budget = require "texcost.report.budget"
local changes = require "texcost.report.changes"
local core = require "texcost.core"
local figures = require "texcost.report.figures"
local html_budget = require "texcost.report.html.budget"
local html_changes = require "texcost.report.html.changes"
local markup = require "texcost.report.html.markup"
local remarks = require "texcost.report.remarks"
local schema = require "texcost.result.schema"
local source = require "texcost.report.html.source"
local survey = require "texcost.report.survey"
local sweep = require "texcost.report.html.sweep"
local tables = require "texcost.report.tables"
local wording = require "texcost.report.wording"

local each, fill, section = markup.each, markup.fill, markup.section

local html = {}

---Up to this many cases, each has its bars and sites; the table of cases is always whole.
local MAX_DETAILED_CASES = 64
local MAX_ERRORS = 100

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} - texcost</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
</body>
</html>
]]

local METHOD = [[
<p>The cost is <code>1 &minus; time(dummy) / time(texture)</code>: the share of the kernel's time
that would go if its fetches were free and all else stayed. It is not the texture unit's
utilisation. In <code>dummy</code> each fetch is a run-time constant that still depends on the
coordinates, so the compiler keeps the work around it. A site's cost replaces that site alone.</p>
<p>The variants race in shuffled rounds from the same buffers, on the GPU's own timestamps. A figure
is the median over the rounds. Brackets and whiskers show its interval, which for a cost also covers
the dummy's own instructions.</p>
]]

local MACHINE_CODE_METHOD = [[
<p>Where a kernel has only machine code, <code>dummy</code> is that code with a move in place of
each fetch. Its interval also covers how far such a figure has been seen to lie from the usual
one.</p>
]]

local PROGRAM_METHOD = [[
<p>Every launch was timed in the running program. Each case replays one of them, and stands for the
launches of its kernel that have about its size and take about its time. The interval allows for
any difference in time, and for launches that no case stands for. Kernels that overlap each count
in full, so the program may gain less by the clock.</p>
]]

local function scope_of(result, remark)
  local scope = remarks.scope(result, remark)
  return scope and fill(" <small>{}</small>", scope)
end

local function render_header(result)
  local program = result.program
  local is_tuned = not program and survey.find(result.cases, "changes")
  local verdicts = each(result.command == "run" and remarks.verdicts(result) or {}, function(given)
    return fill('<p class="verdict">{}{}</p>\n', given.message, scope_of(result, given))
  end)
  return fill(
    '<header><h1>{}</h1><p class="setting">{}</p>\n{}<p class="answer">{}</p>\n{}{}</header>\n',
    wording.title(result),
    wording.setting(result),
    is_tuned and fill('<p class="answer">{}</p>\n', changes.headline(result)),
    program and budget.headline(program) or wording.headline(result),
    verdicts,
    each((program and budget or wording).notes(result), '<p class="note">{}</p>\n')
  )
end

local function render_static_case(case)
  return { fill("<p>{}</p>", wording.resources(case)), markup.table(tables.static_sites(case)) }
end

local function render_case(case)
  if case.status ~= "ok" then
    return section("Sites", #case.sites > 0 and render_static_case(case))
  end
  return {
    section("Variants", bars.variants(case)),
    section("Sites", markup.table(tables.sites(case))),
    section("Counters", markup.table(tables.counters(case))),
  }
end

local function render_folded_case(case)
  local sites, counters = markup.table(tables.sites(case)), markup.table(tables.counters(case))
  return case.status == "ok" and markup.fold(case, { bars.variants(case), sites, counters })
end

local function render_sweep(result)
  local template = "<details><summary>{}</summary>{}</details>\n"
  local details = each(tables.sweep_details(result), function(detail)
    return fill(template, detail.title, markup.table(detail))
  end)
  local folds = #result.cases <= MAX_DETAILED_CASES and each(result.cases, render_folded_case)
  folds = folds
    and fill("<details><summary>Each case's variants and sites</summary>\n{}</details>\n", folds)
  return {
    sweep.render(result),
    section("Cases", { markup.table(tables.sweep(result)), details, folds }),
  }
end

local function render_measurements(result)
  if result.command == "selfcheck" then
    return section("Known answers", markup.table(tables.selfcheck(result)))
  elseif result.command == "stats" then
    local kernels = {}
    for place, case in ipairs(result.cases) do
      kernels[place] = { fill("<h3>{}</h3>", case.kernel), render_static_case(case) }
    end
    return section("Kernels", kernels)
  end
  return #result.cases == 1 and render_case(result.cases[1]) or render_sweep(result)
end

local function render_errors(result)
  local errors, parts = remarks.errors(result), {}
  for place = 1, math.min(#errors, MAX_ERRORS) do
    parts[place] = fill(
      '<div class="remark failed"><b>Failed</b>{}{}</div>\n',
      scope_of(result, errors[place]),
      markup.preformatted(errors[place].message)
    )
  end
  if #errors > MAX_ERRORS then
    parts[#parts + 1] = fill("<p>The result file has {} more.</p>", #errors - MAX_ERRORS)
  end
  return parts
end

local function render_findings(result)
  return each(remarks.findings(result), function(finding)
    local template = '<div class="remark"><b>{}</b>{}<p>{}</p></div>\n'
    return fill(template, finding.label, scope_of(result, finding), finding.message)
  end)
end

local OUTCOME_CLASSES = { passed = "passed", failed = "failed" }

local function render_checks(result)
  local rows = {}
  for place, check in ipairs(remarks.checks(result)) do
    rows[place] = fill(
      '<tr><td class="{}">{}<td>{}<td>{}{}\n',
      OUTCOME_CLASSES[check.outcome] or "dim",
      check.outcome:gsub("%-", " "),
      check.label,
      check.message,
      scope_of(result, check)
    )
  end
  return #rows > 0 and fill('<div class="scroll"><table class="checks">\n{}</table></div>', rows)
end

local function render_method(result)
  return {
    fill(METHOD),
    survey.find(result.cases, "cost_basis", "machine-code") and fill(MACHINE_CODE_METHOD),
    result.program and fill(PROGRAM_METHOD),
  }
end

local function render_footer(result)
  local versions, device, case = result.versions, result.device or {}, result.cases[1]
  local facts = { "texcost " .. (versions.texcost or "") }
  local function add(form, value)
    facts[#facts + 1] = value and form:format(value)
  end
  add("%s", result.created)
  add("%s", result.arch)
  add("CUDA %s", versions.cuda)
  add("driver for CUDA %s", device.driver)
  add("seed %s", result.seed)
  if #result.cases == 1 then
    add("%s", case.compiler)
    add("%s rounds", case.rounds)
    add("%s MHz", case.clock_mhz and figures.number(case.clock_mhz))
  end
  return fill("<footer>{}</footer>\n", table.concat(facts, " \u{B7} "))
end

---@param result texcost.Result
---@return string
function html.render(result)
  result = schema.complete(result)
  local style = assert(core.embedded("lua/texcost/report/page.css"))
  local errors = section("Errors", render_errors(result))
  local findings = section("Findings", render_findings(result))
  local body = result.program and { html_budget.render(result), errors, findings }
    or {
      errors,
      findings,
      section("Changes", html_changes.render(result)),
      render_measurements(result),
      section("Source", source.render(result)),
    }
  return fill(PAGE, wording.title(result), { html = style }, {
    render_header(result),
    body,
    section("Checks", render_checks(result)),
    section("Method", result.command ~= "stats" and render_method(result)),
    render_footer(result),
  }).html
end

return html
