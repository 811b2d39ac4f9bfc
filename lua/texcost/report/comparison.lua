-- What `texcost compare` prints.

local comparison = require "texcost.result.comparison"
local figures = require "texcost.report.figures"
local new_screen = require("texcost.report.screen").new
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local report = {}

local NOTES =
  { slower = "slower", faster = "faster", failed = "failed", added = "added", removed = "removed" }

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

---@param pair texcost.CasePair
---@return string
local function name_of(pair)
  return (((pair.kernel or "") .. " " .. survey.describe_params(pair.params)):match("^ *(.-) *$"))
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

---@param which "old"|"new"
---@return fun(pair: texcost.CasePair): string?
local function time_cell(which)
  return function(pair)
    return pair[which] and pair[which].time_us and figures.number(pair[which].time_us.value)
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
---@return texcost.Table
local function site_table(compared)
  local rows = {}
  for _, pair in ipairs(compared.pairs) do
    for _, site in ipairs(#pair.sites > 1 and pair.sites or {}) do
      local has_cost = site.old and site.old.cost or site.new and site.new.cost
      rows[#rows + 1] = has_cost and setmetatable({ case = name_of(pair) }, { __index = site })
    end
  end
  return tables.build(rows, {
    { "case", tables.cell(tostring, "case"), left = true },
    { "site", tables.cell(tostring, "name"), left = true },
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
  local screen = new_screen(colour)
  screen:say(headline(compared), "bold")
  for _, sentence in ipairs(compared.differences) do
    screen:say(sentence, "yellow")
  end
  screen:gap()
  screen:table(tables.build(compared.pairs, {
    { "case", name_of, left = true, whole = true },
    { "old us", time_cell "old" },
    { "new us", time_cell "new" },
    { "change", change_cell },
    { "interval", interval_cell, joined = true },
    { "old cost", cost_cell "old" },
    { "new cost", cost_cell "new", joined = true },
  }, function(pair)
    return NOTES[pair.outcome]
  end))
  screen:table(site_table(compared))
  if has_doubt(compared) then
    screen:say("? marks a cost that is in doubt: `texcost report` says why.", "dim")
  end
  for _, pair in ipairs(compared.pairs) do
    if pair.outcome == "failed" then
      screen:remark(name_of(pair), pair.new.error:match("[^\n]*"), "red")
    end
  end
  screen:gap()
  return table.concat(screen.lines, "\n")
end

return report
