-- The changes that `tune` tried: their gain drawn against their error, their table and their code.

local changes = require "texcost.report.changes"
local chart = require "texcost.report.html.chart"
local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local patch = require "texcost.report.patch"
local scale = require "texcost.report.html.scale"
local survey = require "texcost.report.survey"
local text = require "texcost.report.text"

local fill = markup.fill

local html_changes = {}

---Errors are drawn by their exponent, from this one up. Exact outputs lie one step further left.
local LEAST_EXPONENT = -8
---A sweep shows every change for up to this many cases.
local MOST_DETAILED_CASES = 64

local GREY, ORANGE, GREEN = 0, 2, 3
local ROW_CLASSES = { ["+"] = "added", ["-"] = "removed", ["@"] = "file" }
local CAPTION = "Green is recommended; orange gains, but too little or too imprecisely. Grey is no "
  .. "faster, or was only screened. Point at one for its name."

---@param error number
---@return number x from 0 to 1
local function across(error)
  local exponent = error > 0 and math.min(math.max(math.log(error, 10), LEAST_EXPONENT), 0)
    or LEAST_EXPONENT - 1
  return 1 - exponent / (LEAST_EXPONENT - 1)
end

local ERRORS = { title = "largest error in an output", is_exact = true }
ERRORS.ticks = { { x = across(0), label = "exact" } }
for exponent = LEAST_EXPONENT, 0, 2 do
  table.insert(
    ERRORS.ticks,
    { x = across(10.0 ^ exponent), label = changes.error(10.0 ^ exponent) }
  )
end

---@param case texcost.Case
---@return texcost.Content
local function draw(case)
  local series, most = {}, 1
  for _, change in ipairs(case.changes) do
    local rough = change.screened and change.screened.rough_ratio
    local ratio = change.ratio or rough and { value = rough, low = rough, high = rough }
    local error = change.error and change.error.max
    if ratio and ratio.value > 0 and error and changes.gain(change) then
      local gain =
        { value = 1 / ratio.value, low = 1 / ratio.high, high = 1 / math.max(ratio.low, 1e-9) }
      local point = { x = across(error), estimate = gain, name = change.best and change.name }
      local form, title = "%s: %s, error %s", change.description or change.name
      point.label = form:format(title, changes.gain(change), changes.error(error))
      local colour = change.recommended and GREEN or not rough and ratio.high < 1 and ORANGE or GREY
      -- The fastest come first, and are drawn on top.
      table.insert(series, 1, { colour = colour, points = { point } })
      most = math.max(most, gain.value)
    end
  end
  return series[1]
    and chart.render {
      title = "Speed-up",
      x = ERRORS,
      y = scale.from_zero(0, most * 1.1),
      y_form = "%gx",
      series = series,
      caption = CAPTION,
    }
end

---A patch's edits, without the header that ends it.
---@param own texcost.Patch
---@return texcost.Content
local function render_patch(own)
  local edits = (own.text or ""):match("\n(%-%-%- .-\n)%-%-%- /dev/null\n")
  local rows = edits
    and markup.each(text.lines(edits), function(line)
      local class = (line:find('^%-%-%- "?a/') or line:find('^%+%+%+ "?b/')) and "file"
        or ROW_CLASSES[line:sub(1, 1)]
      line = line:gsub("\t", "    ")
      return class and fill('<span class="{}">{}</span>\n', class, line) or fill("{}\n", line)
    end)
  local steps, gain = patch.steps(own), patch.gain(own)
  local opening = "<p>{} adds {} and makes these edits. Apply it in <code>{}</code>.</p>\n"
  return {
    gain and fill("<p>{}</p>\n", gain) or false,
    rows and fill(opening, own.code, own.header, own.folder) or false,
    rows and fill('<pre class="patch">{}</pre>\n', rows) or false,
    steps[1] and markup.preformatted(table.concat(steps, "\n")) or false,
  }
end

---The patch, and the edits that a header asks for. The rest is much the same in every header.
---@param holder { code: string?, header: string?, patch: texcost.Patch? }
---@return texcost.Content
function html_changes.instructions(holder)
  local opening = holder.header:match("^(.-)\n\n#ifndef") or holder.header
  return {
    holder.patch and render_patch(holder.patch) or false,
    fill("<p>From {}:</p>", holder.code),
    markup.preformatted(opening),
  }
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
  if not survey.find(result.cases, "changes") then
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
