-- What `texcost compare` prints.

local comparison = require "texcost.result.comparison"
local figures = require "texcost.report.figures"
local names = require "texcost.report.names"
local new_screen = require("texcost.report.screen").new
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local report = {}

---@param compared texcost.ResultComparison of two profiles
---@return string
local function describe_total(compared)
  local total = assert(compared.total)
  if not total.ratio then
    return "The totals cannot be compared, as some launches have no time."
  end
  local form = "The time in all kernels went from %s to %s (%+.1f%%), which is %s than %g%% slower."
  return form:format(
    figures.time(total.old.time_us.value),
    figures.time(total.new.time_us.value),
    100 * (total.ratio.value - 1),
    total.outcome == "slower" and "more" or "no more",
    100 * compared.threshold
  )
end

---@param compared texcost.ResultComparison
---@return string
local function headline(compared)
  local counts, percent = comparison.counts(compared), ("%g%%"):format(100 * compared.threshold)
  local cases, sentences = figures.plural(counts.timed, "case"), {}
  if counts.slower > 0 then
    local form = "Slower by more than %s: %d of %s."
    sentences[1] = form:format(percent, counts.slower, cases)
  elseif counts.timed > 0 then
    sentences[1] = ("Of %s, none is clearly more than %s slower."):format(cases, percent)
  end
  for _, more in ipairs {
    { "failed", "Failed in the new result: %d." },
    { "faster", "Faster: %d." },
    { "removed", "Only in the old result: %d." },
    { "added", "Only in the new result: %d." },
    { "untimed", "Not timed in both: %d." },
  } do
    sentences[#sentences + 1] = counts[more[1]] > 0 and more[2]:format(counts[more[1]]) or nil
  end
  return table.concat(sentences, " ")
end

---@param which "old"|"new"
---@param show (fun(cost: texcost.Estimate): string)?
---@return fun(pair: texcost.CasePair|texcost.SitePair): string?
local function cost_cell(which, show)
  return function(pair)
    local side = pair[which]
    return side and side.cost and (show or figures.cost)(side.cost) .. (side.unsure and "?" or "")
  end
end

---@param pair texcost.CasePair
---@return string?
---@return boolean? dim
local function change_cell(pair)
  return pair.ratio and ("%+.1f%%"):format(100 * (pair.ratio.value - 1)), pair.outcome == "same"
end

---@param pair texcost.CasePair
---@return string?
local function interval_cell(pair)
  local ratio = pair.ratio
  return ratio
    and ("[%+d, %+d]"):format(math.floor(100 * (ratio.low - 1)), math.ceil(100 * (ratio.high - 1)))
end

---A case's only site would repeat the case's own costs.
---@param compared texcost.ResultComparison
---@param name_of fun(pair: texcost.CasePair): string
---@return texcost.Table
local function site_table(compared, name_of)
  local rows = {}
  for _, pair in ipairs(compared.pairs) do
    for _, site in ipairs(#pair.sites > 1 and pair.sites or {}) do
      local has_cost = site.old and site.old.cost or site.new and site.new.cost
      local name = name_of(pair) .. " " .. names.site(site.name)
      rows[#rows + 1] = has_cost and { name = name, old = site.old, new = site.new }
    end
  end
  return tables.build(rows, {
    { "case and site", tables.cell(tostring, "name"), left = true },
    { "old cost", cost_cell("old", figures.cost_with_interval) },
    { "new cost", cost_cell("new", figures.cost_with_interval) },
  })
end

---@param compared texcost.ResultComparison
---@return boolean
local function has_doubt(compared)
  for _, pair in ipairs(compared.pairs) do
    for _, each in ipairs { pair, table.unpack(pair.sites) } do
      if each.old and each.old.unsure or each.new and each.new.unsure then
        return true
      end
    end
  end
  return false
end

---@param compared texcost.ResultComparison
---@param colour boolean
---@return string
function report.render(compared, colour)
  local screen, shorten = new_screen(colour), names.of_kernels(compared.pairs, "kernel")
  local function name_of(pair)
    return (shorten(pair.kernel or "") .. " " .. survey.describe_params(pair.params)):match(
      "^ *(.-) *$"
    )
  end
  screen:say(compared.total and describe_total(compared) or "", "bold")
  screen:say(headline(compared), "bold")
  for _, sentence in ipairs(compared.differences) do
    screen:say(sentence, "yellow")
  end
  screen:gap()
  screen:table(tables.build(compared.pairs, {
    { "case", name_of, left = true },
    { "old us", tables.cell(figures.number, "old", "time_us", "value") },
    { "new us", tables.cell(figures.number, "new", "time_us", "value") },
    { "change", change_cell },
    { "interval", interval_cell, joined = true },
    { "old cost", cost_cell "old" },
    { "new cost", cost_cell "new", joined = true },
  }, function(pair)
    return pair.outcome ~= "same" and pair.outcome or nil
  end))
  screen:table(site_table(compared, name_of))
  if has_doubt(compared) then
    screen:say("? marks a cost that is in doubt: `texcost report` says why.", "dim")
  end
  for _, pair in ipairs(compared.pairs) do
    if pair.outcome == "failed" then
      screen:remark(name_of(pair), pair.new.error:match("[^\n]*"), "red")
    end
  end
  return screen:text()
end

return report
