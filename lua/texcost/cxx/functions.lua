-- Finds the definitions of functions among a file's tokens.

local tokens = require "texcost.cxx.tokens"

local functions = {}

---Words that may stand between a function's parameters and its body.
local QUALIFIERS = { const = true, noexcept = true, override = true, final = true }

---@class texcost.Definition
---@field name texcost.Token
---@field parameters texcost.Token the opening parenthesis
---@field body texcost.Token the opening brace, which has a partner
---@field scope string the namespaces that it is in, as `a::b::`

---@param brace texcost.Token
---@return string? names as `a::b::`; nil if it opens no namespace or `extern "C"` block
local function namespace_of(brace)
  local names, token = "", brace.previous
  while token and token.text ~= "namespace" and (tokens.is_name(token) or token.text == "::") do
    names, token = token.text .. names, token.previous
  end
  if tokens.is(token, "namespace") then
    return names ~= "" and names .. "::" or ""
  end
  return tokens.is(brace.previous, '"C"') and "" or nil
end

---@param name texcost.Token
---@return string? nil inside a function or a class
function functions.scope_of(name)
  local scope, first, brace = "", name, name.parent
  while tokens.is(first.previous, "::") and tokens.is_name(first.previous.previous) do
    first = assert(first.previous.previous)
    scope = first.text .. "::" .. scope
  end
  while brace do
    local names = namespace_of(brace)
    if not names then
      return nil
    end
    scope, brace = names .. scope, brace.parent
  end
  return scope
end

---@param name string a kernel's, as in `ns::k<float>`
---@return string scope without anonymous namespaces
---@return string word
function functions.split_name(name)
  local plain = name:gsub("%b<>", ""):gsub("%(anonymous namespace%)::", "")
  return plain:match("^(.-)([%w_]*)$")
end

---The functions of that name, outside classes. If some are in its namespace, it gives only those.
---@param code texcost.Code
---@param name string as in `ns::k<float>`
---@return texcost.Definition[]
function functions.named(code, name)
  local scope, word = functions.split_name(name)
  local all, in_scope = {}, {}
  for _, token in ipairs(code.tokens) do
    local list = token.text == word and tokens.skip_angles(token.next)
    local body = list and list.text == "(" and list.partner and list.partner.next
    local own = body and body.text == "{" and body.partner and functions.scope_of(token)
    if own then
      all[#all + 1] = { name = token, parameters = list, body = body, scope = own }
      in_scope[#in_scope + 1] = own == scope and all[#all] or nil
    end
  end
  return in_scope[1] and in_scope or all
end

---The definition whose name, or whatever else precedes its body, is on a line.
---@param code texcost.Code
---@param name string
---@param line integer
---@return texcost.Definition?
function functions.on_line(code, name, line)
  for _, found in ipairs(functions.named(code, name)) do
    if functions.start(found).line <= line and line <= found.body.line then
      return found
    end
  end
  return nil
end

---@param definition texcost.Definition
---@return texcost.Token
function functions.start(definition)
  local first = definition.name
  local before = first.previous
  while before and not before.text:find("^[;{}]$") do
    first, before = before, before.previous
  end
  return first
end

---@param definition texcost.Definition
---@param number integer from 1
---@return texcost.Token? name nil if it has none, or if an #if leaves its number in doubt
function functions.parameter(definition, number)
  local name, words = nil, 0
  local item = tokens.items(definition.parameters)[number] or {}
  for token in tokens.between(definition.parameters, item[#item] or definition.parameters) do
    if token.branch ~= definition.parameters.branch then
      return nil
    end
  end
  for _, token in ipairs(item) do
    if token.text == "=" then
      break
    elseif tokens.is_name(token) and token.parent == definition.parameters then
      name, words = token, words + (token.text == "const" and 0 or 1)
    end
  end
  return words > 1 and name or nil
end

---@param token texcost.Token
---@return texcost.Token? name of the outermost function that it is in
function functions.around(token)
  local name, brace = nil, token.parent
  while brace do
    local before = brace.text == "{" and brace.previous
    while before and QUALIFIERS[before.text] do
      before = before.previous
    end
    name = before and before.text == ")" and before.partner and before.partner.previous or name
    brace = brace.parent
  end
  return name
end

return functions
