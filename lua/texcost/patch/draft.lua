-- Edits to some files, which are collected and then made all at once. A new line ends as its file's
-- lines do, and no other byte changes.

local draft = {}

---@class texcost.Splice some bytes of one line, perhaps none, and what takes their place
---@field at integer
---@field after integer
---@field text string
---@field order integer among those at one offset

---@class texcost.Draft
---@field files texcost.UserFile[] that are edited
---@field splices table<texcost.UserFile, texcost.Splice[]>
---@field uses table<texcost.UserFile, texcost.Token[]> where the header's names are needed
---@field left texcost.LeftEdit[]
local Draft = {}
Draft.__index = Draft

---@return texcost.Draft
function draft.new()
  return setmetatable({ files = {}, splices = {}, uses = {}, left = {} }, Draft)
end

---@param text string
---@param at integer
---@return string all that is before it on its line
local function before(text, at)
  local first = at
  while first > 1 and text:byte(first - 1) ~= 10 do
    first = first - 1
  end
  return text:sub(first, at - 1)
end

---@param file texcost.UserFile
---@param token texcost.Token
---@return string? nil if something else is before it on its line
function draft.indent(file, token)
  local start = before(file.text, token.at)
  local continues = file.text:sub(math.max(token.at - #start - 3, 1), token.at):find("\\\r?\n")
  return not continues and start:match("^[ \t]*$") or nil
end

---@param file texcost.UserFile
---@param range { at: integer, after: integer }
---@param text string
function Draft:replace(file, range, text)
  if not self.splices[file] then
    self.files[#self.files + 1], self.splices[file] = file, {}
  end
  local own = self.splices[file]
  own[#own + 1] = { at = range.at, after = range.after, text = text, order = #own }
end

---@param file texcost.UserFile
---@param at integer
---@param text string
function Draft:insert(file, at, text)
  self:replace(file, { at = at, after = at }, text)
end

---@param file texcost.UserFile
---@param at integer the start of a line, or past the end of the file
---@param line string without its end
function Draft:add_line(file, at, line)
  local ending = file.text:match("\r?\n") or "\n"
  local lacks_ending = at > #file.text and file.text:sub(-1) ~= "\n"
  self:insert(file, at, lacks_ending and ending .. line or line .. ending)
end

---Notes that the header must be included before a token.
---@param file texcost.UserFile
---@param token texcost.Token
function Draft:use_header(file, token)
  self.uses[file] = self.uses[file] or {}
  table.insert(self.uses[file], token)
end

---@param file texcost.UserFile
---@param brace texcost.Token
---@return string
local function indent_inside(file, brace)
  return brace.next ~= brace.partner and draft.indent(file, brace.next) or "    "
end

---Adds a line that uses the header at the top of a block, after any that were added before.
---@param file texcost.UserFile
---@param brace texcost.Token
---@param line string
function Draft:open_block(file, brace, line)
  local rest, next_line = file.text:match("^([^\n]*)\n()", brace.after)
  if rest and (rest:find("^%s*$") or rest:find("^%s*//") and not rest:find("\\%s*$")) then
    self:add_line(file, next_line, indent_inside(file, brace) .. line)
  else
    self:insert(file, brace.after, " " .. line)
  end
  self:use_header(file, brace)
end

---@param file texcost.UserFile
---@param brace texcost.Token that opens a block
---@param line string for its end
function Draft:close_block(file, brace, line)
  local last = assert(brace.partner)
  local margin = draft.indent(file, last)
  if margin then
    self:add_line(file, last.at - #margin, indent_inside(file, brace) .. line)
  else
    self:insert(file, last.at, line .. " ")
  end
end

---Names an edit that the user must make.
---@param place string
---@param edit string
---@param reason string
function Draft:leave(place, edit, reason)
  table.insert(self.left, { place = place, edit = edit, reason = reason })
end

---Each line of a file with its end, and what becomes of those that are edited.
---@param file texcost.UserFile
---@return string[] old
---@return table<integer, string> new by a line's number; it may be several lines
function Draft:lines(file)
  local splices, old, new, place = self.splices[file] or {}, {}, {}, 1
  table.sort(splices, function(a, b)
    if a.at ~= b.at or a.after ~= b.after then
      return a.at + a.after < b.at + b.after
    end
    return a.order < b.order
  end)
  local after = 1
  for line in file.text:gmatch("[^\n]*\n?") do
    local pieces, at = {}, after
    after = at + #line
    while splices[place] and (splices[place].at < after or after > #file.text) do
      pieces[#pieces + 1] = file.text:sub(at, splices[place].at - 1) .. splices[place].text
      at, place = splices[place].after, place + 1
    end
    old[#old + 1] = line
    new[#old] = pieces[1] and table.concat(pieces) .. file.text:sub(at, after - 1)
  end
  return old, new
end

---@param file texcost.UserFile
---@return string with its edits
function Draft:text(file)
  local lines, new = self:lines(file)
  for number, text in pairs(new) do
    lines[number] = text
  end
  return table.concat(lines)
end

return draft
