-- A whole program's budget: a bar for each kernel, which leads to its launches and its source.

local bars = require "texcost.report.html.bars"
local budget = require "texcost.report.budget"
local figures = require "texcost.report.figures"
local html_changes = require "texcost.report.html.changes"
local markup = require "texcost.report.html.markup"
local source = require "texcost.report.html.source"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local fill, section = markup.fill, markup.section

local html_budget = {}

local MOST_BARS, MOST_LINES = 24, 20

local BAR = '<svg role="img" aria-label="{}">'
  .. '<rect class="other" width="{}%" y="2" height="20" rx="3"/>'
  .. '<rect class="own" width="{}%" y="2" height="20" rx="3"/>{}</svg>'

---@param kernel texcost.BudgetKernel
---@param place integer
---@param longest_us number
---@return texcost.Markup
local function render_bar(kernel, place, longest_us)
  local function percent(share)
    return math.min(math.max(share, 0.0), 1.0) * kernel.time_us / longest_us * 99
  end
  local cost = kernel.cost
  local words = cost and "fetches cost " .. figures.cost_with_interval(cost)
    or kernel.fetches == false and "no fetches"
    or "not measured"
  local low, high = percent(cost and cost.low or 0), percent(cost and cost.high or 1)
  local whisker = kernel.fetches ~= false and bars.whisker(low, high)
  return fill(
    "<div><b>{}</b></div><div>{}<small>{}{}</small></div><div>{}</div>\n",
    kernel.cases[1] and fill('<a href="#kernel-{}">{}</a>', place, kernel.name) or kernel.name,
    fill(BAR, words, percent(1), percent(cost and cost.value or 0), whisker),
    words,
    kernel.unsure and " (unsure)" or false,
    figures.time(kernel.time_us)
  )
end

---@param program texcost.Budget
---@return texcost.Content
local function render_bars(program)
  local longest_us, rows = 0, {}
  for _, kernel in ipairs(program.kernels) do
    longest_us = math.max(longest_us, kernel.time_us)
  end
  for place = 1, longest_us > 0 and math.min(#program.kernels, MOST_BARS) or 0 do
    rows[place] = render_bar(program.kernels[place], place, longest_us)
  end
  local caption = "A bar is a kernel's time, and its coloured part what free fetches would save."
  return fill('<div class="bars">\n{}</div><p class="caption">{}</p>\n', rows, caption)
end

---@param result texcost.Result
---@param case texcost.Case
---@return texcost.Markup
local function render_case(result, case)
  local stands_for, notes = case.stands_for, {}
  for place, note in ipairs(case.notes or {}) do
    notes[place] = fill('<p class="note">Note: {}.</p>', note)
  end
  return fill(
    "<details><summary>Case {}: {}{}</summary><p><code>{}</code></p>{}{}{}{}</details>\n",
    case.index,
    survey.describe_params(case.params),
    stands_for and "; it stands for " .. figures.time(stands_for.time_us) or false,
    case.capture,
    notes,
    bars.render(case),
    markup.table(tables.sites(case)),
    html_changes.render(survey.with_only(result, { case }))
  )
end

---@param result texcost.Result
---@return texcost.Content
local function render_kernels(result)
  local by_index, parts = {}, {}
  for _, case in ipairs(result.cases) do
    by_index[case.index] = case
  end
  for place, kernel in ipairs(result.program.kernels) do
    local cases, folds = {}, {}
    for _, index in ipairs(kernel.cases) do
      cases[#cases + 1] = by_index[index]
      folds[#folds + 1] = by_index[index] and render_case(result, by_index[index])
    end
    parts[#parts + 1] = cases[1]
      and fill(
        '<section id="kernel-{}"><h2>{}</h2>\n{}{}</section>\n',
        place,
        kernel.name,
        source.render(survey.with_only(result, cases)),
        folds
      )
  end
  return parts
end

---@param result texcost.Result one with a program
---@return texcost.Content
function html_budget.render(result)
  local program, gaps = assert(result.program), {}
  for place, gap in ipairs(budget.gaps(program)) do
    gaps[place] = fill('<div class="remark"><b>{}</b><p>{}</p></div>\n', gap.label, gap.message)
  end
  return {
    section("Budget", { render_bars(program), markup.table(budget.kernel_table(program)), gaps }),
    section("Lines", markup.table(budget.line_table(program, MOST_LINES))),
    section("Changes", program.tuned and {
      fill("<p>{}</p>", budget.gain_headline(result)),
      markup.table(budget.gain_table(result)),
      program.tuned.header and html_changes.instructions(program.tuned) or false,
    }),
    render_kernels(result),
  }
end

return html_budget
