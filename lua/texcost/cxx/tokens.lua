-- C++ source as tokens, with its brackets paired. Nothing is preprocessed: the code of every branch
-- of an #if is there, except that of `#if 0`.

local tokens = {}

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }
local BYTE_ORDER_MARK = "\239\187\191"

---@class texcost.Branch the lines between two directives of one #if, or a whole file
---@field outer texcost.Branch?
---@field is_dead boolean?
---@field parent texcost.Token? the bracket that was open at the #if

---@class texcost.Token
---@field text string
---@field at integer the offset of its first byte
---@field after integer the offset past its last byte
---@field line integer
---@field previous texcost.Token? among the file's code, or in its directive
---@field next texcost.Token? likewise
---@field parent texcost.Token? the opening bracket that it is inside
---@field partner texcost.Token? of a bracket
---@field branch texcost.Branch

---@class texcost.Directive: texcost.Token its `text` is its name, and `after` is the next line
---@field tokens texcost.Token[] after its name

---@class texcost.Code
---@field text string
---@field start integer the offset after any byte-order mark
---@field tokens texcost.Token[] outside directives
---@field directives texcost.Directive[]

---@param text string
---@param at integer
---@return integer offset of the newline that ends a line and its continuations, or past the text
local function end_of_line(text, at)
  while true do
    local stop = text:find("\n", at, true)
    if not stop or not text:sub(math.max(stop - 2, 1), stop):find("\\\r?\n$") then
      return stop or #text + 1
    end
    at = stop + 1
  end
end

---A quote with no partner on its line, as in the prose of an #error, stands alone.
---@param text string
---@param at integer
---@return integer
local function after_literal(text, at)
  local quote, place = text:sub(at, at), at + 1
  while true do
    local found, _, mark = text:find("([\\\n" .. quote .. "])", place)
    if mark ~= "\\" then
      return mark == quote and found + 1 or at + 1
    end
    place = text:match("^\r\n()", found + 1) or found + 2
  end
end

---@param text string
---@param at integer
---@return integer after
local function after_token(text, at)
  local delimiter, inside = text:match('^[uUL]?8?R"([^%s()\\]*)%(()', at)
  if delimiter then
    return (select(2, text:find(")" .. delimiter .. '"', inside, true)) or #text) + 1
  end
  return text:match("^[%a_$\128-\255][%w_$\128-\255]*()", at)
    or text:match("^%d[%w_.']*()", at)
    or text:match("^::()", at)
    or text:find("^['\"]", at) and after_literal(text, at)
    or at + 1
end

---@param text string
---@param at integer
---@return integer? after a comment, some spaces or a line's continuation
local function after_gap(text, at)
  if text:find("^/%*", at) then
    return (select(2, text:find("*/", at + 2, true)) or #text) + 1
  end
  return text:find("^//", at) and end_of_line(text, at)
    or text:match("^[ \t\r\f\v]+()", at)
    or text:match("^\\\r?\n()", at)
end

---@class texcost.Nesting
---@field branch texcost.Branch
---@field parent texcost.Token?

---@param list texcost.Token[]
---@param token texcost.Token
---@param nesting texcost.Nesting
local function append(list, token, nesting)
  local open, last = nesting.parent, list[#list]
  if open and CLOSERS[open.text] == token.text then
    open.partner, token.partner, nesting.parent = token, open, open.parent
  end
  token.parent, token.previous, list[#list + 1] = nesting.parent, last, token
  if last then
    last.next = token
  end
  if CLOSERS[token.text] then
    nesting.parent = token
  end
end

---Each branch starts with the brackets that were open at its #if, as each may open a block.
---@param code texcost.Code
---@param directive texcost.Directive
---@param nesting texcost.Nesting
local function follow_directive(code, directive, nesting)
  local name, words, branch = directive.text, directive.tokens, nesting.branch
  if name:find("^if") then
    local is_zero = name == "if" and #words == 1 and words[1].text == "0"
    nesting.branch =
      { outer = branch, parent = nesting.parent, is_dead = branch.is_dead or is_zero }
  elseif name:find("^el") and branch.outer then
    nesting.parent = branch.parent
    nesting.branch =
      { outer = branch.outer, parent = branch.parent, is_dead = branch.outer.is_dead }
  elseif name == "endif" then
    nesting.branch = branch.outer or branch
  end
  code.directives[#code.directives + 1] = not branch.is_dead and directive or nil
end

---@param text string
---@return texcost.Code
function tokens.read(text)
  local start = text:sub(1, 3) == BYTE_ORDER_MARK and 4 or 1
  local code = { text = text, start = start, tokens = {}, directives = {} }
  local nesting, at, line, is_new_line = { branch = {} }, start, 1, true
  local directive, inner
  while at <= #text + 1 do
    local after = after_gap(text, at)
    if not after and (at > #text or text:sub(at, at) == "\n") then
      if directive then
        directive.after = math.min(at, #text) + 1
        follow_directive(code, directive, nesting)
      end
      after, directive, is_new_line = at + 1, nil, true
    elseif not after then
      after = after_token(text, at)
      local token = { text = text:sub(at, after - 1), at = at, after = after, line = line }
      token.branch = nesting.branch
      if is_new_line and token.text == "#" then
        directive, inner = token, {}
        directive.tokens, directive.parent = {}, nesting.parent
      elseif directive and directive.text == "#" then
        directive.text = token.text
      elseif directive then
        append(directive.tokens, token, inner)
      elseif not nesting.branch.is_dead then
        append(code.tokens, token, nesting)
      end
      is_new_line = false
    end
    at, line = after, line + select(2, text:sub(at, after - 1):gsub("\n", ""))
  end
  return code
end

---@param token texcost.Token?
---@param text string
---@return boolean
function tokens.is(token, text)
  return token ~= nil and token.text == text
end

---@param token texcost.Token?
---@return boolean
function tokens.is_name(token)
  return token ~= nil and token.text:find("^[%a_][%w_]*$") ~= nil
end

---Visits the tokens from one to another, with both.
---@param first texcost.Token
---@param last texcost.Token
---@return fun(): texcost.Token?
function tokens.between(first, last)
  local coming = first ---@type texcost.Token?
  return function()
    local token = coming and coming.at <= last.at and coming or nil
    coming = token and token.next
    return token
  end
end

---The token after a list of template arguments; the token itself if it starts none.
---@param token texcost.Token?
---@return texcost.Token?
function tokens.skip_angles(token)
  local depth = tokens.is(token, "<") and 0 or nil
  while token and depth do
    depth = depth + (token.text == "<" and 1 or token.text == ">" and -1 or 0)
    token = token.text ~= ";" and (CLOSERS[token.text] and token.partner or token).next or nil
    depth = depth > 0 and depth or nil
  end
  return token
end

---The items of a list in brackets, each as its tokens. What lies between < and > is one item's.
---@param open texcost.Token one with a partner
---@return texcost.Token[][]
function tokens.items(open)
  local items, angles = { {} }, 0
  for token in tokens.between(open.next, open.partner.previous) do
    local mark = token.parent == open and token.text
    angles = math.max(angles + (mark == "<" and 1 or mark == ">" and -1 or 0), 0)
    if mark == "," and angles == 0 then
      items[#items + 1] = {}
    else
      table.insert(items[#items], token)
    end
  end
  return items
end

---Whether a branch is compiled whenever an inner one is.
---@param outer texcost.Branch
---@param inner texcost.Branch?
---@return boolean
function tokens.encloses(outer, inner)
  while inner and inner ~= outer do
    inner = inner.outer
  end
  return inner ~= nil
end

return tokens
