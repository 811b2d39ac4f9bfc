-- The user's macros that hold a fetch, and how a patch edits them. A macro that is used elsewhere
-- too gets an edited copy beside it, so that those other uses stay as they were measured.

local tokens = require "texcost.cxx.tokens"

local macros = {}

---@class texcost.Macro
---@field name string
---@field directives { file: texcost.UserFile, directive: texcost.Directive }[] #define or #undef
---@field takes_arguments boolean

---@class texcost.Macros those that one file may use
---@field private files texcost.UserFile[]
---@field private known table<string, texcost.Macro|false>
local Macros = {}
Macros.__index = Macros

---@param files texcost.UserFile[]
---@return texcost.Macros
function macros.new(files)
  return setmetatable({ files = files, known = {} }, Macros)
end

---@param name string
---@return texcost.Macro?
function Macros:find(name)
  if self.known[name] == nil and name:find("^[%a_][%w_]*$") then
    local macro, is_defined = { name = name, directives = {}, takes_arguments = false }, false
    for _, file in ipairs(self.files) do
      local may_define = file.text:find(name, 1, true) and file.text:find("def%a*%s+" .. name)
      for _, directive in ipairs(may_define and file:code().directives or {}) do
        local own, defines = directive.tokens[1], directive.text == "define"
        if tokens.is(own, name) and (defines or directive.text == "undef") then
          table.insert(macro.directives, { file = file, directive = directive })
          is_defined = is_defined or defines
          macro.takes_arguments = macro.takes_arguments or file.text:find("^%(", own.after) ~= nil
        end
      end
    end
    self.known[name] = is_defined and macro
  end
  return self.known[name] or nil
end

---Whether a token calls one of these functions of CUDA's, in the form that gives the value.
---@param token texcost.Token
---@param names table<string, boolean>
---@return boolean
local function is_fetch(token, names)
  local before = token.previous
  local is_member = tokens.is(before, ".")
    or before and before.text == ">" and tokens.is(before.previous, "-")
    or before
      and before.text == "::"
      and tokens.is_name(before.previous)
      and before.previous.after == before.at
  if not names[token.text] or is_member or token.next and token.next.text ~= "<" then
    return false
  end
  local arguments = tokens.skip_angles(token.next)
  return not (arguments and tokens.is(arguments.next, "&"))
end

---How many fetches a token stands for: one if it is a fetch, or those of the macro that it names.
---@param token texcost.Token
---@param names table<string, boolean> of CUDA's functions
---@param open table<texcost.Macro, boolean>? that are being expanded
---@return integer
function Macros:count(token, names, open)
  local macro, most = self:find(token.text), 0
  if not macro or names[token.text] then
    return is_fetch(token, names) and 1 or 0
  end
  open = open or {}
  if open[macro] or macro.takes_arguments and token.next and token.next.text ~= "(" then
    return 0
  end
  open[macro] = true
  for _, each in ipairs(macro.directives) do
    local count = 0
    for place = 2, #each.directive.tokens do
      count = count + self:count(each.directive.tokens[place], names, open)
    end
    most = math.max(most, count)
  end
  open[macro] = nil
  return most
end

---Whether a macro is defined in a .cu file, holds its fetches itself, and has only these uses.
---@param macro texcost.Macro
---@param file texcost.UserFile
---@param uses integer in that file's code
---@param names table<string, boolean>
---@return boolean
function Macros:is_only_for(macro, file, uses, names)
  for _, each in ipairs(macro.directives) do
    for place, token in ipairs(each.directive.tokens) do
      if place > 1 and not names[token.text] and self:count(token, names) > 0 then
        return false
      end
    end
    if each.file ~= file or not file.path:find("%.cu$") then
      return false
    end
  end
  local mentions = 0
  for _, each in ipairs(self.files) do
    mentions = mentions + select(2, each.text:gsub("%f[%w_]" .. macro.name .. "%f[^%w_]", ""))
  end
  return mentions == uses + #macro.directives
end

---@param macro texcost.Macro
---@param call texcost.CallEdit
---@param draft texcost.Draft
function Macros:edit_in_place(macro, call, draft)
  for _, each in ipairs(macro.directives) do
    for _, token in ipairs(each.directive.tokens) do
      if call.names[token.text] and self:count(token, call.names) > 0 then
        draft:replace(each.file, token, call.call)
      end
    end
  end
end

---@private
---@param stem string
---@param copies table<string, string>
---@return string that no file and no other copy has
function Macros:new_name(stem, copies)
  for number = 1, math.huge do
    local name = number > 1 and ("%s_TUNED_%d"):format(stem, number) or stem .. "_TUNED"
    local is_taken = copies[name] ~= nil
    for _, file in ipairs(self.files) do
      is_taken = is_taken or file.text:find(name .. "%f[^%w_]") ~= nil
    end
    if not is_taken then
      return name
    end
  end
  return stem
end

---What takes the place of a token that stands for fetches. For a macro that is the name of a copy,
---whose definitions follow the macro's own, under the same conditions.
---@param token texcost.Token
---@param call texcost.CallEdit
---@param draft texcost.Draft
---@param copies table<string, string> the names of all that the patch has, by name and by purpose
---@return string
function Macros:edited(token, call, draft, copies)
  local macro = not call.names[token.text] and self:find(token.text)
  if not macro then
    return call.call
  end
  local purpose = ("%s %s %s"):format(macro.directives[1].file.path, macro.name, call.call)
  if copies[purpose] then
    return copies[purpose]
  end
  local name = self:new_name(macro.name, copies)
  copies[purpose], copies[name] = name, name
  for _, each in ipairs(macro.directives) do
    local text, directive = each.file.text, each.directive
    local pieces, at = {}, directive.at
    for place, own in ipairs(directive.tokens) do
      local is_edited = place == 1 or self:count(own, call.names) > 0
      pieces[place] = text:sub(at, own.at - 1)
        .. (place == 1 and name or is_edited and self:edited(own, call, draft, copies) or own.text)
      at = own.after
    end
    draft:add_line(each.file, directive.after, table.concat(pieces))
  end
  return name
end

return macros
