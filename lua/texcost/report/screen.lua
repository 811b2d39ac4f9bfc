-- Text for a terminal: paragraphs, remarks and tables, fitted to its width.

local grid = require "texcost.report.grid"
local printable = require "texcost.result.printable"
local text = require "texcost.report.text"

local screen = {}

local WIDTH = 80
local STYLES = { bold = "1", dim = "2", red = "31", yellow = "33" }

---Lines in paragraphs. Whatever it is given is cleaned and fitted to the width.
---@class texcost.Screen
---@field lines string[]
---@field paint texcost.Paint
local Screen = {}
Screen.__index = Screen

---@param colour boolean?
---@return texcost.Screen
function screen.new(colour)
  local function paint(style, clean)
    return colour and style and ("\27[%sm%s\27[0m"):format(STYLES[style], clean) or clean
  end
  return setmetatable({ lines = {}, paint = paint }, Screen)
end

function Screen:gap()
  if #self.lines > 0 and self.lines[#self.lines] ~= "" then
    table.insert(self.lines, "")
  end
end

function Screen:say(words, style)
  for _, line in ipairs(text.wrap(printable.line(words), WIDTH)) do
    table.insert(self.lines, self.paint(style, line))
  end
end

---A line that is never wrapped, so that it can be copied or clicked.
---@param line string?
function Screen:whole(line)
  self.lines[#self.lines + 1] = line and printable.line(line)
end

---A label, then a message whose further lines are indented.
function Screen:remark(label, message, style)
  label = printable.line(label) .. ":"
  for place, line in ipairs(text.wrap(label .. " " .. printable.line(message), WIDTH - 2)) do
    if place == 1 and line:sub(1, #label) == label then
      line = self.paint(style, label) .. line:sub(#label + 1)
    end
    table.insert(self.lines, place == 1 and line or "  " .. line)
  end
end

---Keeps the lines and their indentation, since a compiler's message points with them.
function Screen:quote(message)
  for _, raw in ipairs(text.lines(message)) do
    local line = printable.line(raw)
    local pieces = line:find("^ ") and text.cut(line, WIDTH - 2) or text.wrap(line, WIDTH - 2)
    for _, piece in ipairs(pieces) do
      table.insert(self.lines, "  " .. piece)
    end
  end
end

function Screen:table(source)
  local lines = grid.lines(source, WIDTH, self.paint)
  table.move(lines, 1, #lines, #self.lines + 1, self.lines)
  self:gap()
end

---@return string
function Screen:text()
  self:gap()
  return table.concat(self.lines, "\n")
end

return screen
