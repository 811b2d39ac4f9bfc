-- Statements of the form `target += value;`.

local tokens = require "texcost.cxx.tokens"

local additions = {}

local HEADS = { ["if"] = true, ["for"] = true, ["while"] = true }
local ENDS = { [";"] = true, ["{"] = true, ["}"] = true, ["else"] = true }

---@param token texcost.Token
---@return boolean
local function starts_statement(token)
  local before = token.previous
  local head = before and before.text == ")" and before.partner and before.partner.previous
  return tokens.is(token.parent, "{")
    and not (HEADS[token.text] or ENDS[token.text])
    and (before and ENDS[before.text] or head and HEADS[head.text])
end

---The last token of a target such as `*p`, `out[i].x` or `image->at(x, y)`, if `+=` follows it.
---@param first texcost.Token
---@return texcost.Token?
local function end_of_target(first)
  local token, shape = first, "" ---@type texcost.Token?, string
  while token and token.line == first.line and not (token.text == "+" or ENDS[token.text]) do
    shape = shape .. (tokens.is_name(token) and "n" or token.text)
    token = (token.text:find("^[[(]$") and token.partner or token).next
  end
  local adds = token and token.text == "+" and tokens.is(token.next, "=")
  local is_target = shape:gsub("%->", "."):gsub("::", "."):find("^%*?[n(][n.[(]*$")
  return token and adds and is_target and not shape:find("nn") and token.previous or nil
end

---The target of a line's only such statement. Nil if it has none or several.
---@param code texcost.Code
---@param line integer
---@return { first: texcost.Token, last: texcost.Token }?
function additions.target(code, line)
  local found = {}
  for _, token in ipairs(code.tokens) do
    local last = token.line == line and starts_statement(token) and end_of_target(token)
    found[#found + 1] = last and { first = token, last = last } or nil
  end
  return not found[2] and found[1] or nil
end

return additions
