-- Times as bars with their intervals: a case's variants, or a program's kernels.

local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local names = require "texcost.report.names"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local fill = markup.fill

local bars = {}

local MOST_KERNELS = 24
local UNKNOWN_COST = { value = 0, low = 0, high = 1 }
local MEANINGS = {
  texture = "your kernel",
  flat = "a constant texture",
  dummy = "free fetches",
  cached = "no cache misses",
  gmem = "global memory",
}

local ROW = "<div><b>{}</b>{}</div><div>{}<small>{}</small></div><div>{}</div>\n"
local RECT = '<rect class="{}" width="{}%" y="2" height="20" rx="3"/>'
local WHISKER = '<line x1="{}%" x2="{}%" y1="12" y2="12"/>'
  .. '<line x1="{}%" x2="{}%" y1="7" y2="17"/><line x1="{}%" x2="{}%" y1="7" y2="17"/>'

---@class texcost.Bar in microseconds
---@field label string for a screen reader
---@field other number? the length in grey
---@field own number? the length in colour, over that
---@field low number? where the whisker starts
---@field high number?

---@param bar texcost.Bar
---@param longest_us number
---@return texcost.Markup
local function draw(bar, longest_us)
  local function percent(us)
    return us and math.min(math.max(us / longest_us, 0.0), 1.0) * 99
  end
  local low, high = percent(bar.low), percent(bar.high)
  return fill('<svg role="img" aria-label="{}">{}</svg>', bar.label, {
    bar.other and fill(RECT, "other", percent(bar.other)) or false,
    bar.own and fill(RECT, "own", percent(bar.own)) or false,
    low and fill(WHISKER, low, high, low, low, high, high),
  })
end

local function describe(case, name)
  local variant, words = case.variants[name], {}
  words[1] = tables.variant_note(case, name)
  words[#words + 1] = variant.gb_per_s and figures.number(variant.gb_per_s.value) .. " GB/s"
  words[#words + 1] = variant.registers and figures.plural(variant.registers, "register")
  return table.concat(words, "; ")
end

---@param case texcost.Case
---@return texcost.Content
function bars.variants(case)
  local variants, longest = survey.variant_names { case }, 0
  for _, name in ipairs(variants) do
    local time = survey.time(case, name)
    longest = time and math.max(longest, time.high, time.value) or longest
  end
  local rows = markup.each(variants, function(name)
    local time = survey.time(case, name)
    local bar = time
      and draw({
        label = figures.time(time.low) .. " to " .. figures.time(time.high),
        [name == "texture" and "own" or "other"] = time.value,
        low = time.low,
        high = time.high,
      }, longest)
    local meaning = fill("<small>{}</small>", MEANINGS[name] or "your variant")
    return fill(ROW, name, meaning, bar, describe(case, name), time and figures.time(time.value))
  end)
  return longest > 0 and fill('<div class="bars">\n{}</div>\n', rows)
end

---Each kernel that was measured links to its section.
---@param program texcost.Budget
---@return texcost.Content
function bars.kernels(program)
  local longest, shown = 0, table.move(program.kernels, 1, MOST_KERNELS, 1, {})
  for _, kernel in ipairs(program.kernels) do
    longest = math.max(longest, kernel.time_us)
  end
  local shorten = names.of_kernels(program.kernels, "name")
  local rows = markup.each(shown, function(kernel, place)
    local cost, us = kernel.cost or UNKNOWN_COST, kernel.time_us
    local words = kernel.cost and "fetches cost " .. figures.cost_with_interval(cost)
      or kernel.fetches == false and "no fetches"
      or "not measured"
    local bar = { label = words, other = us, own = cost.value * us }
    if kernel.fetches ~= false then
      bar.low, bar.high = cost.low * us, math.min(cost.high, 1) * us
    end
    local name = shorten(kernel.name)
    local link = kernel.cases[1] and fill('<a href="#kernel-{}">{}</a>', place, name) or name
    words = words .. (kernel.unsure and " (unsure)" or "")
    return fill(ROW, link, false, draw(bar, longest), words, figures.time(us))
  end)
  local caption = "A bar is a kernel's time, and its coloured part what free fetches would save."
  return longest > 0
    and fill('<div class="bars">\n{}</div><p class="caption">{}</p>\n', rows, caption)
end

return bars
