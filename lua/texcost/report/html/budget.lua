-- A whole program's budget: a bar for each kernel, which leads to its launches and its source.

local bars = require "texcost.report.html.bars"
local budget = require "texcost.report.budget"
local figures = require "texcost.report.figures"
local html_changes = require "texcost.report.html.changes"
local markup = require "texcost.report.html.markup"
local source = require "texcost.report.html.source"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"
local tried = require "texcost.report.tried"

local each, fill, section = markup.each, markup.fill, markup.section

local html_budget = {}

local MOST_LINES = 20

---@param result texcost.Result
---@param case texcost.Case
---@return texcost.Markup
local function render_case(result, case)
  return markup.fold(case, {
    fill("<p><code>{}</code></p>", case.capture),
    each(case.notes or {}, '<p class="note">Note: {}.</p>'),
    bars.variants(case),
    markup.table(tables.sites(case)),
    html_changes.render(survey.with_only(result, { case })),
  }, case.stands_for and "; it stands for " .. figures.time(case.stands_for.time_us))
end

---@param result texcost.Result
---@return texcost.Content
local function render_kernels(result)
  local by_index = {}
  for _, case in ipairs(result.cases) do
    by_index[case.index] = case
  end
  return each(result.program.kernels, function(kernel, place)
    local cases, folds = {}, {}
    for _, index in ipairs(kernel.cases) do
      cases[#cases + 1] = by_index[index]
      folds[#folds + 1] = by_index[index] and render_case(result, by_index[index])
    end
    local template = '<section id="kernel-{}"><h2>{}</h2>\n{}{}</section>\n'
    local listing = source.render(survey.with_only(result, cases))
    return cases[1] and fill(template, place, kernel.name, listing, folds)
  end)
end

---@param result texcost.Result one with a program
---@return texcost.Content
function html_budget.render(result)
  local program = assert(result.program)
  local function remark(gap)
    return fill('<div class="remark"><b>{}</b><p>{}</p></div>\n', gap.label, gap.message)
  end
  return {
    section("Budget", {
      markup.table(budget.part_table(program)),
      bars.kernels(program),
      markup.table(budget.kernel_table(program)),
      each(budget.gaps(program), remark),
    }),
    section("Tried in the program", program.tried and {
      each(tried.headline(program), "<p>{}</p>"),
      markup.table(tried.table(program)),
      each(tried.gaps(program), remark),
      each(program.tried.notes, '<p class="note">{}</p>'),
    }),
    section("Lines", markup.table(budget.line_table(program, MOST_LINES))),
    section("Changes", program.tuned and {
      fill("<p>{}</p>", budget.gain_headline(result)),
      markup.table(budget.gain_table(result)),
      each(program.tuned.notes or {}, '<p class="note">{}</p>'),
      program.tuned.header and html_changes.instructions(program.tuned) or false,
    }),
    render_kernels(result),
  }
end

return html_budget
