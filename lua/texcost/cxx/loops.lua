-- Finds the loops among a file's tokens.

local tokens = require "texcost.cxx.tokens"

local loops = {}

local HAS_CONDITION = { ["for"] = true, ["while"] = true, ["if"] = true, ["switch"] = true }

---@class texcost.Loop
---@field first texcost.Token its keyword
---@field last texcost.Token

---@param first texcost.Token?
---@return texcost.Token? last nil if the statement's end cannot be found
local function end_of_statement(first)
  if not first or first.text == "{" then
    return first and first.partner
  elseif first.text == "do" then
    local body = end_of_statement(first.next)
    return body and end_of_statement(body.next)
  elseif HAS_CONDITION[first.text] then
    local open = tokens.is(first.next, "constexpr") and first.next.next or first.next
    local last = open and open.partner and end_of_statement(open.partner.next)
    local has_else = last and first.text == "if" and tokens.is(last.next, "else")
    return last and has_else and end_of_statement(last.next.next) or last
  end
  local token = first ---@type texcost.Token?
  while token and not (token.parent == first.parent and token.text == ";") do
    token = token.next ~= (first.parent or {}).partner and token.next or nil
  end
  return token
end

---@param code texcost.Code
---@return texcost.Loop[] in the order of their keywords, so the outer before the inner
function loops.all(code)
  local found, is_tail = {}, {}
  for _, token in ipairs(code.tokens) do
    local word = token.text
    local last = (word == "for" or word == "do" or word == "while") and end_of_statement(token)
    if last and not is_tail[last] then
      found[#found + 1] = { first = token, last = last }
    end
    if last and word == "do" then
      is_tail[last] = true -- its `while` looks like a loop with no body
    end
  end
  return found
end

return loops
