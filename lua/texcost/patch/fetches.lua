-- Puts the header's `fetch` in place of CUDA's function, on each line that a change names.

local macros = require "texcost.patch.macros"
local record = require "texcost.tune.record"
local source_edits = require "texcost.tune.code.source_edits"
local tokens = require "texcost.cxx.tokens"

local fetches = {}

local NO_LINES = "the program has no line information. Build it with -lineinfo"
local TWO_WAYS = "the change reads two textures through this line, in different ways"
local NO_SCOPE = "the block for its variable was not found"
local NOT_FOUND = "no such call was found on the line, or in a macro that it uses"

---@class texcost.EditedLine
---@field file texcost.UserFile
---@field line texcost.SourceLine
---@field call texcost.CallEdit
---@field macros texcost.Macros
---@field tokens texcost.Token[] each is a fetch, or a macro that holds some
---@field count integer of the fetches that they stand for

---The compiler gives all of a macro's arguments the line on which its use starts.
---@param found texcost.EditedLine
local function find_tokens(found)
  local number, through = found.line.line, 0
  for _, token in ipairs(found.file:code().tokens) do
    if token.line == number or token.at < through then
      local macro, count =
        found.macros:find(token.text), found.macros:count(token, found.call.names)
      local last = macro and tokens.is(token.next, "(") and token.next.partner
      through = math.max(through, last and last.at or 0)
      found.tokens[#found.tokens + 1] = count > 0 and token or nil
      found.count = found.count + count
    end
  end
end

---@param file texcost.UserFile
---@param scope { line: integer, column: integer }
---@return texcost.Token? the opening brace
local function find_scope(file, scope)
  local at = 1
  for _ = 2, scope.line do
    at = (file.text:find("\n", at, true) or #file.text) + 1
  end
  for _, token in ipairs(file:code().tokens) do
    if token.at == at + scope.column - 1 and token.text == "{" and token.partner then
      return token
    end
  end
  return nil
end

---@param line texcost.SourceLine
---@return string
local function key_of(line)
  return ("%s:%d %s"):format(line.file, line.line, line.hash)
end

---@param calls texcost.CallEdit[]
---@return table<string, string|false> the call on each line; false if they differ
local function calls_by_line(calls)
  local wanted = {}
  for _, call in ipairs(calls) do
    for _, line in ipairs(call.edit.lines) do
      local known = wanted[key_of(line)]
      wanted[key_of(line)] = (known == nil or known == call.call) and call.call
    end
  end
  return wanted
end

---@param project texcost.Project
---@param calls texcost.CallEdit[]
---@param draft texcost.Draft gets the lines that cannot be edited
---@return texcost.EditedLine[]
local function find_lines(project, calls, draft)
  local wanted, all, seen, macros_of = calls_by_line(calls), {}, {}, {}
  for _, call in ipairs(calls) do
    local edit = call.edit
    if not edit.lines[1] then
      draft:leave(
        ("%s in %s"):format(record.listed(edit.sites), edit.kernel),
        call.summary,
        NO_LINES
      )
    end
    for _, line in ipairs(edit.lines) do
      local key, file, reason = key_of(line) .. call.call, project:find(line)
      reason = reason
        or edit.shares_lines and source_edits.advice_on_sharing(edit):gsub("^%u", string.lower)
        or not wanted[key_of(line)] and TWO_WAYS
        or file and call.declaration and not find_scope(file, edit.scope) and NO_SCOPE
        or nil
      if file and not (reason or seen[key]) then
        macros_of[file] = macros_of[file] or macros.new(project:around(file))
        local found = { file = file, line = line, call = call, tokens = {}, count = 0 }
        found.macros = macros_of[file]
        find_tokens(found)
        all[#all + 1] = found.count > 0 and found or nil
        reason = found.count == 0 and NOT_FOUND or nil
      end
      if reason and not seen[key] then
        draft:leave(("%s:%d"):format(line.file, line.line), call.summary, reason)
      end
      seen[key] = true
    end
  end
  return all
end

---@param lines texcost.EditedLine[]
---@param own texcost.EditedLine
---@param name string
---@return integer how often the lines of that file and call use a macro
local function count_uses(lines, own, name)
  local count = 0
  for _, line in ipairs(lines) do
    local is_alike = line.file == own.file and line.call.call == own.call.call
    for _, token in ipairs(is_alike and line.tokens or {}) do
      count = count + (token.text == name and 1 or 0)
    end
  end
  return count
end

---@param project texcost.Project
---@param calls texcost.CallEdit[]
---@param draft texcost.Draft
---@return texcost.EditedLine[]
function fetches.edit(project, calls, draft)
  local lines, copies, is_done = find_lines(project, calls, draft), {}, {}
  for _, line in ipairs(lines) do
    local file, call = line.file, line.call
    for _, token in ipairs(line.tokens) do
      local macro = not call.names[token.text] and line.macros:find(token.text)
      local uses = macro and count_uses(lines, line, macro.name) or 0
      if macro and line.macros:is_only_for(macro, file, uses, call.names) then
        if not is_done[macro] then
          line.macros:edit_in_place(macro, call, draft)
        end
        is_done[macro] = true
      elseif not is_done[token] then
        is_done[token] = true
        draft:replace(file, token, line.macros:edited(token, call, draft, copies))
      end
      draft:use_header(file, token)
    end
  end
  return lines
end

---Declares the variables that the edited lines use.
---@param lines texcost.EditedLine[]
---@param draft texcost.Draft
function fetches.declare(lines, draft)
  local is_done = {}
  for _, line in ipairs(lines) do
    local call = line.call
    if call.declaration and not is_done[call] then
      draft:open_block(line.file, assert(find_scope(line.file, call.edit.scope)), call.declaration)
    end
    is_done[call] = true
  end
end

return fetches
