-- The changes that `tune` tried: their gain drawn against their error, their table and their code.

local changes = require "texcost.report.changes"
local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local scale = require "texcost.report.html.scale"
local survey = require "texcost.report.survey"

local fill = markup.fill

local html_changes = {}

local WIDTH, HEIGHT = 640, 300
local LEFT, RIGHT, TOP, BOTTOM = 52, 610, 16, 252
---Errors are drawn by their exponent, from this one up. Exact outputs lie one step further left.
local LEAST_EXPONENT = -8
---A sweep shows every change for up to this many cases.
local MOST_DETAILED_CASES = 64

---@param error number
---@return number
local function across(error)
  local exponent = error > 0 and math.min(math.max(math.log(error, 10), LEAST_EXPONENT), 0)
    or LEAST_EXPONENT - 1
  return LEFT + 20 + (1 - exponent / (LEAST_EXPONENT - 1)) * (RIGHT - LEFT - 20)
end

---@param y texcost.Scale
---@param speed_up number
---@return number
local function down(y, speed_up)
  return BOTTOM - y.place(speed_up) * (BOTTOM - TOP)
end

---@param y texcost.Scale
---@return texcost.Content
local function draw_axes(y)
  local parts = { fill('<path class="zero" d="M{} {}H{}"/>', LEFT, down(y, 1), RIGHT) }
  for _, tick in ipairs(y.ticks) do
    local template = '<path class="grid" d="M{} {}H{}"/><text class="y" x="{}" y="{}">{}</text>'
    local at = down(y, tick)
    parts[#parts + 1] = fill(template, LEFT, at, RIGHT, LEFT - 8, at + 4, ("%gx"):format(tick))
  end
  local label = '<text x="{}" y="{}">{}</text>'
  parts[#parts + 1] = fill(label, across(0), BOTTOM + 18, "exact")
  for exponent = LEAST_EXPONENT, 0, 2 do
    local error = 10.0 ^ exponent
    parts[#parts + 1] = fill(label, across(error), BOTTOM + 18, changes.error(error))
  end
  parts[#parts + 1] = fill(label, (LEFT + RIGHT) / 2, HEIGHT - 8, "largest error in an output")
  return parts
end

local POINT = '<g class="{}"><path d="M{} {}V{}"/><circle cx="{}" cy="{}" r="4">'
  .. "<title>{}: {}, error {}</title></circle></g>\n"

---@param y texcost.Scale
---@param change texcost.Change
---@return texcost.Content
local function draw_point(y, change)
  local x, ratio = across(change.error.max), change.ratio
  ---@cast ratio -nil
  local class = change.recommended and "c3" or ratio.high < 1 and "c2" or "no-gain"
  local low, high = down(y, 1 / ratio.high), down(y, 1 / math.max(ratio.low, 1e-9))
  return fill(
    POINT,
    class,
    x,
    low,
    high,
    x,
    down(y, 1 / ratio.value),
    change.description or change.name,
    changes.speed_up(ratio),
    changes.error(change.error.max)
  )
end

local FIGURE = "<figure><figcaption>Speed-up against error</figcaption>"
  .. '<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="Speed-up against error">\n'
  .. '{}\n{}{}</svg><p class="caption">Green is recommended; orange gains, but too little or too '
  .. "imprecisely. Point at one for its name.</p></figure>\n"

---@param case texcost.Case
---@return texcost.Content
local function draw(case)
  local drawn, most = {}, 1
  for _, change in ipairs(case.changes) do
    if change.ratio and change.ratio.value > 0 and change.error then
      table.insert(drawn, 1, change)
      most = math.max(most, 1 / change.ratio.value)
    end
  end
  local y, points, best = scale.from_zero(0, most * 1.1), {}, changes.best(case)
  for place, change in ipairs(drawn) do
    points[place] = draw_point(y, change)
  end
  local name = best
    and best.error
    and fill(
      '<text class="{}" x="{}" y="{}">{}</text>',
      across(best.error.max) > WIDTH / 2 and "y" or "start",
      across(best.error.max),
      down(y, 1 / best.ratio.value) - 9,
      best.name
    )
  return drawn[1] and fill(FIGURE, WIDTH, HEIGHT, draw_axes(y), points, name) or false
end

---The edits that a header asks for. The rest of it is mostly the same in every header.
---@param holder { code: string?, header: string? }
---@return texcost.Content
function html_changes.instructions(holder)
  local opening = holder.header:match("^(.-)\n\n#ifndef") or holder.header
  return { fill("<p>From {}:</p>", holder.code), markup.preformatted(opening) }
end

---@param case texcost.Case
---@return texcost.Content
local function render_case(case)
  local headers = markup.each(case.changes, function(change)
    return change.header
      and change.ratio
      and fill(
        "<details><summary>{}: {} ({})</summary><ul>{}</ul>{}</details>\n",
        change.code,
        change.description or change.name,
        figures.comparison(change.ratio),
        markup.each(changes.cautions(case, change), "<li>{}</li>"),
        html_changes.instructions(change)
      )
  end)
  return { draw(case), markup.table(changes.table(case, true)), headers }
end

---@param result texcost.Result
---@return texcost.Content
function html_changes.render(result)
  if not survey.any(result.cases, "changes") then
    return false
  elseif #result.cases == 1 then
    return render_case(result.cases[1])
  end
  local parts = { markup.table(changes.sweep_table(result)) }
  for _, case in ipairs(#result.cases <= MOST_DETAILED_CASES and result.cases or {}) do
    parts[#parts + 1] = case.changes and markup.fold(case, render_case(case))
  end
  return parts
end

return html_changes
