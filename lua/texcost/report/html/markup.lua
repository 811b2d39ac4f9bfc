-- Building HTML in which a string is always text. Only this module makes markup.

local printable = require "texcost.result.printable"
local survey = require "texcost.report.survey"
local text = require "texcost.report.text"

local markup = {}

local LONGEST_UNBROKEN = 24
local ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

---@alias texcost.Markup { html: string }

---Text, markup, or a list of these. False stands for nothing.
---@alias texcost.Content string|number|false|table|nil

local function escape(value)
  if type(value) == "number" then
    return math.type(value) == "integer" and ("%d"):format(value) or ("%.1f"):format(value)
  end
  return (printable.line(value):gsub('[&<>"]', ESCAPES))
end

---@param content texcost.Content
---@return string
local function to_html(content)
  if not content then
    return ""
  elseif type(content) ~= "table" then
    return escape(content)
  elseif content.html then
    return content.html
  end
  local pieces = {}
  for place = 1, #content do
    pieces[place] = to_html(content[place])
  end
  return table.concat(pieces)
end

---Fills each `{}` of a template, which must be the program's own and not a user's text.
---@param template string
---@param ... texcost.Content
---@return texcost.Markup
function markup.fill(template, ...)
  local values, place = { ... }, 0
  local html = template:gsub("{}", function()
    place = place + 1
    return to_html(values[place])
  end)
  return { html = html }
end

---@generic T
---@param items T[]
---@param render string|fun(item: T, place: integer): texcost.Content or a template for an item
---@return texcost.Content all false if that is nothing
function markup.each(items, render)
  local pieces = {}
  for place, item in ipairs(items) do
    pieces[place] =
      to_html(type(render) == "string" and markup.fill(render, item) or render(item, place))
  end
  local html = table.concat(pieces)
  return html ~= "" and { html = html }
end

---A case's details, folded under its number and its parameters.
---@param case texcost.Case
---@param content texcost.Content
---@param remark string? follows the parameters
---@return texcost.Markup
function markup.fold(case, content, remark)
  local template = "<details><summary>Case {}: {}{}</summary>{}</details>\n"
  return markup.fill(template, case.index, survey.describe_params(case.params), remark, content)
end

---Text whose line breaks matter.
---@param raw string
---@return texcost.Markup
function markup.preformatted(raw)
  return markup.fill("<pre>{}</pre>", markup.each(text.lines(raw), "{}\n"))
end

---Lets a long name or path break between its parts, so that a table fits the page.
local function escape_breakable(words)
  return escape(words):gsub("[^ ]+", function(word)
    return #word > LONGEST_UNBROKEN and word:gsub("[_/]", "%0<wbr>"):gsub("(%l)(%u)", "%1<wbr>%2")
  end)
end

---@param source texcost.Table
---@return texcost.Content
function markup.table(source)
  if #source.columns == 0 then
    return false
  end
  local has_notes = next(source.notes) ~= nil
  local head, rows = {}, {}
  for place, column in ipairs(source.columns) do
    head[place] = markup.fill(column.left and '<th class="l">{}' or "<th>{}", column.title)
  end
  for row = 1, source.rows do
    local cells = { "<tr>" }
    for place, column in ipairs(source.columns) do
      local cell = column.cells[row]
      local class = column.left and ' class="l"' or cell.dim and ' class="dim"' or ""
      cells[place + 1] = "<td"
        .. class
        .. ">"
        .. (column.left and escape_breakable or escape)(cell.text)
    end
    cells[#cells + 1] = has_notes and '<td class="l">' .. escape_breakable(source.notes[row] or "")
      or nil
    rows[row] = { html = table.concat(cells) .. "\n" }
  end
  return markup.fill(
    '<div class="scroll"><table><thead><tr>{}{}<tbody>\n{}</table></div>{}\n',
    head,
    has_notes and markup.fill("<td>"),
    rows,
    source.caption and markup.fill('<p class="caption">{}</p>', source.caption)
  )
end

---Nothing, if there is nothing to put under the title.
---@param title string
---@param content texcost.Content
---@return texcost.Content
function markup.section(title, content)
  local html = to_html(content)
  return html ~= "" and markup.fill("<section><h2>{}</h2>\n{}</section>\n", title, { html = html })
end

return markup
