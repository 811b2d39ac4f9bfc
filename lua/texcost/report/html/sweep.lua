-- Cost and time against each axis of a sweep, with a line for each setting of the other axes.

local chart = require "texcost.report.html.chart"
local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local scale = require "texcost.report.html.scale"
local survey = require "texcost.report.survey"

local fill = markup.fill

local sweep = {}

---As many as page.css has colours.
local MAX_LINES = 6
local MAX_AXES = 8
local MAX_CATEGORY_LABELS = 8

---The values that the cases take on an axis: rising if all are numbers, or else as they come.
local function values_on(cases, name)
  local values, seen, is_numeric = {}, {}, true
  for _, case in ipairs(cases) do
    local value = case.params[name]
    if value ~= nil and not seen[value] then
      values[#values + 1], seen[value] = value, true
      is_numeric = is_numeric and type(value) == "number"
    end
  end
  if is_numeric then
    table.sort(values)
  end
  return values, is_numeric
end

local function describe_value(value)
  local is_large = math.type(value) == "integer" and value >= 1 << 20
  if is_large and value % (1 << 20) == 0 then
    return (value >> 20) .. "Mi"
  end
  return is_large and figures.count(value) or figures.param(value)
end

local function lay_out_axis(name, values, is_numeric)
  local axis = { name = name, places = {}, ticks = {}, joined = is_numeric }
  local numbers = is_numeric and scale.for_values(values)
  for place, value in ipairs(values) do
    axis.places[value] = numbers and numbers.place(value) or (place - 0.5) / #values
  end
  local labelled = numbers and numbers.ticks or values
  local stride = numbers and 1 or (#values + MAX_CATEGORY_LABELS - 1) // MAX_CATEGORY_LABELS
  for place = 1, #labelled, stride do
    local value = labelled[place]
    axis.ticks[#axis.ticks + 1] = { x = axis.places[value], label = describe_value(value) }
  end
  axis.title = numbers and numbers.is_log and name .. " (log scale)" or name
  return axis
end

---The cases that differ only along the axis, from left to right; and how many such lines there are.
local function group_into_lines(cases, axis)
  local lines, by_label = {}, {}
  for _, case in ipairs(cases) do
    if case.params[axis.name] ~= nil then
      local label = survey.describe_params(case.params, axis.name)
      if not by_label[label] then
        by_label[label] = { label = label }
        lines[#lines + 1] = by_label[label]
      end
      table.insert(by_label[label], case)
    end
  end
  local shown = {}
  for place = 1, math.min(#lines, MAX_LINES) do
    -- Evenly spread, so that both ends of the other axes are seen.
    local pick = #lines <= MAX_LINES and place or 1 + (place - 1) * (#lines - 1) // (MAX_LINES - 1)
    shown[place] = lines[pick]
    table.sort(shown[place], function(a, b)
      return axis.places[a.params[axis.name]] < axis.places[b.params[axis.name]]
    end)
  end
  return shown, #lines
end

---Where a line's footprint passes the size of L2, taking it to grow as a power between cases.
local function find_crossing(line, axis, l2_bytes)
  for place = 2, #line do
    local before, after = line[place - 1].footprint_bytes or 0, line[place].footprint_bytes or 0
    if math.min(before, after) > 0 and (before <= l2_bytes) ~= (after <= l2_bytes) then
      local share = math.log(l2_bytes / before) / math.log(after / before)
      local from, to = line[place - 1].params[axis.name], line[place].params[axis.name]
      return axis.places[from] + share * (axis.places[to] - axis.places[from])
    end
  end
  return nil
end

---The first line's crossing, and that line's label if another crosses elsewhere.
local function find_l2(lines, axis, l2_bytes)
  local mark, marked
  for _, line in ipairs(lines) do
    local crossing = find_crossing(line, axis, l2_bytes)
    if crossing and mark and math.abs(crossing - mark) > 0.02 then
      return mark, marked
    elseif crossing and not mark then
      mark, marked = crossing, line.label
    end
  end
  return mark, nil
end

---A series for each line and each of `names`, which are variants; with none, of the cost.
---@return texcost.ChartSeries[] series
---@return number low of all their intervals
---@return number high
local function collect(lines, axis, names)
  local all, low, high = {}, math.huge, -math.huge
  for colour, line in ipairs(lines) do
    for _, name in ipairs(names or { false }) do
      local points = {}
      for _, case in ipairs(line) do
        local estimate = name and survey.time(case, name) or not name and case.cost
        if estimate then
          low, high = math.min(low, estimate.low), math.max(high, estimate.high)
          local figure = name and name .. " " .. figures.time(estimate.value)
            or figures.cost_with_interval(estimate)
          local label = ("Case %d: %s"):format(case.index, figure)
          local x = axis.places[case.params[axis.name]]
          points[#points + 1] = { x = x, estimate = estimate, label = label }
        end
      end
      all[#all + 1] = points[1] and { colour = colour, dashed = name == "gmem", points = points }
    end
  end
  return all, low, high
end

local function draw_costs(lines, axis)
  local series, low, high = collect(lines, axis)
  local y = series[1] and scale.from_zero(low, math.max(high, 0.1))
  return y
    and chart.render {
      title = "Cost",
      x = axis,
      y = y,
      y_form = "%g%%",
      y_unit = 0.01,
      series = series,
    }
end

local function draw_times(lines, axis)
  local series, low, high = collect(lines, axis, { "texture", "gmem" })
  if #series == 0 then
    return false
  end
  local y, unit, size = scale.for_times(low, high), figures.time_unit(high / 10)
  local title = ("Time in %s%s%s"):format(
    unit,
    y.is_log and ", log scale" or "",
    survey.find(series, "dashed") and " (dashed or hollow: gmem)" or ""
  )
  return chart.render {
    title = title,
    x = axis,
    y = y,
    y_form = "%g",
    y_unit = size,
    series = series,
  }
end

local function draw_key(line, colour)
  return fill('<li class="c{}">{}', colour, line.label)
end

local function draw_axis(result, axis)
  local lines, count = group_into_lines(result.cases, axis)
  local l2_bytes, captions = result.device and result.device.l2_bytes, {}
  if l2_bytes and l2_bytes > 0 and axis.joined then
    local only_for
    axis.l2, only_for = find_l2(lines, axis, l2_bytes)
    captions[1] = axis.l2
      and ("The mark is where textures and buffers pass the %s of L2%s. "):format(
        figures.bytes(l2_bytes),
        only_for and ", for " .. only_for or ""
      )
  end
  if count > #lines then
    captions[#captions + 1] = ("%d of the %d settings of the other axes."):format(#lines, count)
  end
  local costs, times = draw_costs(lines, axis), draw_times(lines, axis)
  return (costs or times)
    and markup.section("By " .. axis.name, {
      #lines > 1 and fill('<ul class="legend">{}</ul>', markup.each(lines, draw_key)),
      fill('<div class="charts">{}{}</div>', costs, times),
      #captions > 0 and fill('<p class="caption">{}</p>', captions),
    })
end

---@param result texcost.Result
---@return texcost.Content
function sweep.render(result)
  local axes, numeric = {}, 0
  for _, name in ipairs(survey.param_names(result)) do
    local values, is_numeric = values_on(result.cases, name)
    if #values > 1 then
      -- Curves say more than categories, so they come first.
      numeric = numeric + (is_numeric and 1 or 0)
      local axis = lay_out_axis(name, values, is_numeric)
      table.insert(axes, is_numeric and numeric or #axes + 1, axis)
    end
  end
  local sections = {}
  for place = 1, math.min(#axes, MAX_AXES) do
    sections[place] = draw_axis(result, axes[place])
  end
  return sections
end

return sweep
