-- Text split into lines, and fitted to a width.

local text = {}

text.lines = require("texcost.result.excerpt").lines

---The main blocks of characters that do not take one column: first, last, columns.
local WIDTHS = {
  { 0x0300, 0x036F, 0 },
  { 0x1100, 0x115F, 2 },
  { 0x2E80, 0xA4CF, 2 },
  { 0xAC00, 0xD7A3, 2 },
  { 0xF900, 0xFAFF, 2 },
  { 0xFF00, 0xFF60, 2 },
  { 0x1F300, 0x1FAFF, 2 },
  { 0x20000, 0x3FFFD, 2 },
}

local function columns_of(code)
  for _, range in ipairs(WIDTHS) do
    if code <= range[2] then
      return code >= range[1] and range[3] or 1
    end
  end
  return 1
end

---@param clean string
---@return integer columns
function text.width(clean)
  if not clean:find("[\128-\255]") then
    return #clean
  end
  local width = 0
  for _, code in utf8.codes(clean) do
    width = width + columns_of(code)
  end
  return width
end

---Cuts into pieces of at most `width` columns. A number, or a size such as 512x512x360, is not
---divided if it fits in a piece, since each part would read as another number.
---@param clean string
---@param width integer
---@return string[]
function text.cut(clean, width)
  local pieces, from, used = {}, 1, 0
  for position, code in utf8.codes(clean) do
    local columns = columns_of(code)
    if used + columns > width and used > 0 then
      local piece = clean:sub(from, position - 1)
      piece = clean:find("^[x.]?%d", position) and piece:match("^(.*[^%dx.][x.]*)%d[%dx.]*$")
        or piece
      pieces[#pieces + 1], from = piece, from + #piece
      used = position - from
    end
    used = used + columns
  end
  pieces[#pieces + 1] = clean:sub(from)
  return pieces
end

---Shortens in the middle, since labels often differ at their ends. A number is kept or left out
---whole.
---@param clean string
---@param width integer at least 5
---@return string
function text.clip(clean, width)
  if text.width(clean) <= width then
    return clean
  end
  local half = math.min(width - 2, utf8.len(clean)) // 2
  local after, from = utf8.offset(clean, half + 1), utf8.offset(clean, -half)
  for first, beyond in clean:gmatch("()%d[%dx.]*%f[^%d]()") do
    after = after < beyond and math.min(after, first --[[@as integer]]) or after
    from = first < from and math.max(from, beyond) or from
  end
  return clean:sub(1, after - 1) .. ".." .. clean:sub(from)
end

---Fills lines of at most `width` columns. Runs of spaces inside a line are kept.
---@param clean string
---@param width integer
---@return string[]
function text.wrap(clean, width)
  local lines, line = {}, nil
  for gap, word in clean:gsub("%f[ ] +$", ""):gmatch("( *)([^ ]+)") do
    if line and text.width(line) + #gap + text.width(word) <= width then
      line = line .. gap .. word
    else
      lines[#lines + 1] = line
      local pieces = text.cut(word, width)
      line = table.remove(pieces)
      table.move(pieces, 1, #pieces, #lines + 1, lines)
    end
  end
  lines[#lines + 1] = line
  return lines
end

return text
