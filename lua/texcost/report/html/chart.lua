-- One chart of estimates against an axis, as inline SVG.

local markup = require "texcost.report.html.markup"
local printable = require "texcost.result.printable"
local text = require "texcost.report.text"

local fill = markup.fill

local chart = {}

local WIDTH, HEIGHT = 440, 260
local LEFT, RIGHT, TOP, BOTTOM = 52, 428, 20, 216
---Keeps the first and last points off the frame.
local INSET = 16
---A series with more points than this is drawn as a line and a band, without markers.
local MOST_MARKERS = 32

---@class texcost.ChartPoint
---@field x number from 0 to 1
---@field estimate texcost.Estimate
---@field label string shown under the pointer
---@field name string? written over the point

---@class texcost.ChartSeries
---@field colour integer page.css has 1 to 6, and 0 for grey
---@field dashed boolean?
---@field points texcost.ChartPoint[] from left to right

---@class texcost.ChartAxis the horizontal one
---@field title string
---@field ticks { x: number, label: string }[]
---@field joined boolean? there is something between two values, so lines join the points
---@field is_exact boolean? no point may be moved sideways
---@field l2 number? the x at which the data outgrows the L2 cache

---@class texcost.Chart
---@field title string
---@field x texcost.ChartAxis
---@field y texcost.Scale
---@field y_form string formats the label of a tick
---@field y_unit number? what 1 on a label stands for
---@field series texcost.ChartSeries[]
---@field caption string?

local function across(x)
  return LEFT + INSET + x * (RIGHT - LEFT - 2 * INSET)
end

local function down(spec, value)
  return BOTTOM - spec.y.place(value) * (BOTTOM - TOP)
end

local function draw_axes(spec)
  local parts = {}
  for _, tick in ipairs(spec.y.ticks) do
    local y, class = down(spec, tick), tick == 0 and "zero" or "grid"
    parts[#parts + 1] = fill('<path class="{}" d="M{} {}H{}"/>', class, LEFT, y, RIGHT)
    parts[#parts + 1] = fill(
      '<text class="y" x="{}" y="{}">{}</text>',
      LEFT - 8,
      y + 4,
      spec.y_form:format(tick / (spec.y_unit or 1))
    )
  end
  local room = math.max(7, 56 // math.max(#spec.x.ticks, 1))
  for _, tick in ipairs(spec.x.ticks) do
    local label = text.clip(printable.line(tick.label), room)
    parts[#parts + 1] = fill('<text x="{}" y="{}">{}</text>', across(tick.x), BOTTOM + 18, label)
  end
  parts[#parts + 1] = fill('<text x="{}" y="{}">{}</text>', across(0.5), HEIGHT - 6, spec.x.title)
  if spec.x.l2 then
    local x = across(spec.x.l2)
    local template = '<path class="l2" d="M{} {}V{}"/><text x="{}" y="{}">L2 size</text>'
    parts[#parts + 1] = fill(template, x, TOP - 4, BOTTOM, x, TOP - 9)
  end
  return parts
end

local function trace(spec, points, bound)
  local corners = {}
  for place, point in ipairs(points) do
    local at = bound == "low" and #points + 1 - place or place
    corners[at] = ("%.1f,%.1f"):format(across(point.x), down(spec, point.estimate[bound]))
  end
  return table.concat(corners, " ")
end

local MARKER = '<path d="M{} {}V{}"/><circle cx="{}" cy="{}" r="3"><title>{}</title></circle>'
local NAME = '<text class="{}" x="{}" y="{}">{}</text>'

---@param shift number sideways, to keep the markers of one category apart
local function draw_series(spec, series, shift)
  local points, parts = series.points, {}
  if spec.x.joined then
    parts[1] = fill('<polyline points="{}"/>', trace(spec, points, "value"))
  end
  if spec.x.joined and #points > MOST_MARKERS then
    local band = trace(spec, points, "high") .. " " .. trace(spec, points, "low")
    parts[#parts + 1] = fill('<polygon points="{}"/>', band)
  else
    for _, point in ipairs(points) do
      local x, estimate = across(point.x) + shift, point.estimate
      local low, high = down(spec, estimate.low), down(spec, estimate.high)
      parts[#parts + 1] = fill(MARKER, x, low, high, x, down(spec, estimate.value), point.label)
      local anchor = point.x > 0.5 and "y" or "start"
      parts[#parts + 1] = point.name and fill(NAME, anchor, x, high - 9, point.name)
    end
  end
  return fill('<g class="c{}{}">{}</g>\n', series.colour, series.dashed and " dashed", parts)
end

---@param spec texcost.Chart
---@return texcost.Markup
function chart.render(spec)
  local drawn = {}
  local spacing = (spec.x.joined or spec.x.is_exact) and 0
    or math.min(8, 200 / #spec.x.ticks / #spec.series)
  for place, series in ipairs(spec.series) do
    drawn[place] = draw_series(spec, series, (place - (#spec.series + 1) / 2) * spacing)
  end
  return fill(
    '<figure><figcaption>{}</figcaption><svg class="chart" viewBox="0 0 {} {}" role="img" '
      .. 'aria-label="{} against {}">\n{}\n{}</svg>{}</figure>\n',
    spec.title,
    WIDTH,
    HEIGHT,
    spec.title,
    spec.x.title,
    draw_axes(spec),
    drawn,
    spec.caption and fill('<p class="caption">{}</p>', spec.caption)
  )
end

return chart
