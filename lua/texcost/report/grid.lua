-- Lays a table out in the columns of a terminal.

local printable = require "texcost.result.printable"
local text = require "texcost.report.text"

local grid = {}

---The most that the first column can demand, which leaves room for any column of figures.
local WIDEST_FIRST = 40
---Words are wrapped no narrower than this; past it, the table is split instead.
local NARROWEST_WRAP = 16
local LONGEST_MARK = 8
---Sets the further lines of a wrapped cell apart from the next row.
local INDENT = "  "

---@alias texcost.Paint fun(style: "bold"|"dim"|"red"|"yellow", clean: string): string

---A column's `width` holds every cell on one line. Its `least` does so if cells are wrapped at
---their spaces, so that no name or figure is cut.
---@param source texcost.Column
---@param most integer
local function measure(source, most)
  local column = { left = source.left, joined = source.joined, cells = {} }
  local width, least = 0, 0
  for row = 0, #source.cells do
    local cell = source.cells[row] or { text = source.title, dim = true }
    local clean = printable.line(cell.text)
    column.cells[row], width = { text = clean, dim = cell.dim }, math.max(width, text.width(clean))
    for piece in clean:gmatch((row == 0 or source.left and not source.whole) and "[^ ]+" or ".+") do
      least = math.max(least, text.width(piece) + (piece == clean and 0 or #INDENT))
    end
  end
  column.width, column.least = width, math.min(math.max(least, NARROWEST_WRAP), width, most)
  return column
end

local function sum(widths, gap)
  local total = -gap
  for _, width in ipairs(widths) do
    total = total + width + gap
  end
  return total
end

---The columns' widths, with the widest narrowed until all fit, if they can.
local function fit(columns, room)
  local widths = {}
  for place, column in ipairs(columns) do
    widths[place] = column.width
  end
  local excess = sum(widths, 2) - room
  for limit = room, NARROWEST_WRAP, -1 do
    for place, column in ipairs(columns) do
      local cut = math.min(excess, widths[place] - math.max(limit, column.least))
      if cut > 0 then
        widths[place], excess = widths[place] - cut, excess - cut
      end
    end
  end
  return widths
end

---A note of one short word marks its row, and would be misread on a line of its own.
local function room_for_marks(notes)
  local room = 0
  for _, note in pairs(notes) do
    room = (note:find(" ") or #note > LONGEST_MARK) and room or math.max(room, 2 + #note)
  end
  return room
end

---Tables that each fit, and each start with the first column.
---@return table[] parts
---@return table noted the part for the rows' notes: they qualify the cost, so go by its interval
local function split(columns, room)
  local parts, used, noted = { { columns[1] } }, columns[1].least, nil
  for place = 2, #columns do
    local column, part, following = columns[place], parts[#parts], columns[place + 1]
    local needed = 2 + column.least + (following and following.joined and 2 + following.least or 0)
    if #part > 1 and not column.joined and used + needed > room then
      part, used = { columns[1] }, columns[1].least
      parts[#parts + 1] = part
    end
    part[#part + 1], used = column, used + 2 + column.least
    noted = noted or column.joined and part
  end
  return parts, noted or parts[1]
end

---Row 0 is the titles.
---@return string[] lines more than one if a cell is wrapped
local function format_row(columns, widths, row, gap, paint)
  local wrapped, height, lines = {}, 1, {}
  for place, column in ipairs(columns) do
    local words = column.cells[row].text
    wrapped[place] = text.width(words) <= widths[place] and { words }
      or text.wrap(words, widths[place] - #INDENT)
    height = math.max(height, #wrapped[place])
  end
  for line = 1, height do
    local cells = {}
    for place, column in ipairs(columns) do
      local piece = wrapped[place][line] and (line > 1 and INDENT or "") .. wrapped[place][line]
        or ""
      local padding = (" "):rep(widths[place] - text.width(piece))
      piece = column.cells[row].dim and piece ~= "" and paint("dim", piece) or piece
      cells[place] = column.left and piece .. padding or padding .. piece
    end
    lines[line] = table.concat(cells, (" "):rep(gap))
  end
  return lines
end

local function add_part(lines, columns, notes, width, paint)
  local widths, note_width = fit(columns, width - room_for_marks(notes)), 0
  for _, note in pairs(notes) do
    note_width = math.max(note_width, 3 + text.width(printable.line(note)))
  end
  local gap = sum(widths, 3) + note_width <= width and 3 or 2
  local room = width - sum(widths, gap) - gap
  for row = 0, #columns[1].cells do
    local own, note = format_row(columns, widths, row, gap, paint), printable.line(notes[row] or "")
    if text.width(note) <= room then
      own[1], note = own[1] .. (" "):rep(gap) .. note, ""
    end
    for _, line in ipairs(own) do
      lines[#lines + 1] = line:gsub(" +$", "")
    end
    for _, rest in ipairs(text.wrap(note, width - 4)) do
      lines[#lines + 1] = "    " .. rest
    end
  end
end

---@param source texcost.Table
---@param width integer
---@param paint texcost.Paint
---@return string[] lines none for a table without rows
function grid.lines(source, width, paint)
  local columns, lines = {}, {}
  for place, column in ipairs(source.columns) do
    columns[place] = measure(column, place == 1 and WIDEST_FIRST or width - 2 - columns[1].least)
  end
  if #columns == 0 then
    return lines
  end
  local parts, noted = split(columns, width - room_for_marks(source.notes))
  for place, part in ipairs(parts) do
    lines[#lines + 1] = place > 1 and "" or nil
    add_part(lines, part, part == noted and source.notes or {}, width, paint)
  end
  for _, line in ipairs(text.wrap(source.caption or "", width)) do
    lines[#lines + 1] = paint("dim", line)
  end
  return lines
end

return grid
