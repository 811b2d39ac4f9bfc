-- Edits the body of a kernel: the lines that come first, and TEXCOST_ASK_ONCE around the rest.
-- The body keeps its indentation, so that the patch stays short.

local functions = require "texcost.cxx.functions"
local source_edits = require "texcost.tune.code.source_edits"
local tokens = require "texcost.cxx.tokens"

local kernels = {}

local NOT_FOUND = "its definition was not found, as when a macro writes it"
local SEVERAL = "several functions have that name"
local SPLIT = "an #if lies between its name and a brace of its body"
local NO_HANDLE = "the name of its texture handle was not found"
local REPEATED = "an earlier patch has edited its body"

---@class texcost.FoundKernel: texcost.Definition
---@field file texcost.UserFile

---@param found texcost.FoundKernel
---@param file texcost.UserFile?
---@param line integer
---@return boolean
local function holds(found, file, line)
  local first = functions.start(found)
  return found.file == file and line >= first.line and line <= found.body.partner.line
end

---@param project texcost.Project
---@param edit texcost.KernelEdit
---@param lines texcost.EditedLine[]
---@return texcost.FoundKernel?
---@return string? reason
local function find_kernel(project, edit, lines)
  local all, likely, own = {}, {}, nil
  if edit.place then
    local reason
    own, reason = project:find(edit.place)
    if not own then
      return nil, reason
    end
  end
  local _, word = functions.split_name(edit.kernel)
  for _, file in ipairs(own and { own } or project.measured) do
    local may_have = file.text:find(word, 1, true)
    for _, found in ipairs(may_have and functions.named(file:code(), edit.kernel) or {}) do
      ---@cast found texcost.FoundKernel
      found.file = file
      local is_likely = edit.place and holds(found, own, edit.place.line)
      for _, line in ipairs(edit.place and {} or lines) do
        is_likely = is_likely or holds(found, line.file, line.line.line)
      end
      all[#all + 1], likely[#likely + 1] = found, is_likely and found or nil
    end
  end
  local found = (likely[1] or edit.place) and likely or all
  if #found ~= 1 then
    return nil, found[1] and SEVERAL or NOT_FOUND
  end
  local name, body = found[1].name, found[1].body
  local reason = project:doubt(found[1].file)
    or (name.branch ~= body.branch or body.branch ~= body.partner.branch) and SPLIT
    or body.next.text:find("^TEXCOST_") and REPEATED
  return not reason and found[1] or nil, reason or nil
end

---The handles, such as `job.views[0]`, that a kernel's own fetches of one namespace take from a
---parameter.
---@param found texcost.FoundKernel
---@param parameter texcost.Token
---@param space string
---@param lines texcost.EditedLine[]
---@return string[]
local function members_fetched(found, parameter, space, lines)
  local handles = {}
  for _, line in ipairs(lines) do
    local is_own = line.call.space == space and holds(found, line.file, line.line.line)
    for _, token in ipairs(is_own and line.tokens or {}) do
      local arguments = tokens.skip_angles(token.next)
      local first = arguments and arguments.partner and tokens.items(arguments)[1] or {}
      local handle = first[1] and line.file.text:sub(first[1].at, first[#first].after - 1) or ""
      local root = handle:gsub("%.[%a_][%w_]*", ""):gsub("%[%d+%]", "")
      if root == parameter.text and handle ~= root and not handles[handle] then
        handles[#handles + 1], handles[handle] = handle, true
      end
    end
  end
  return handles
end

---The members of a parameter's struct that are texture handles.
---@param files texcost.UserFile[]
---@param parameter texcost.Token
---@return string[] as in `job.volume`
local function members_declared(files, parameter)
  local handles, type_name = {}, parameter.previous.text
  for _, file in ipairs(files) do
    for _, token in ipairs(file.text:find(type_name, 1, true) and file:code().tokens or {}) do
      local brace = token.text == "cudaTextureObject_t" and token.parent
      local is_member = brace
        and brace.text == "{"
        and brace.partner
        and (
          tokens.is(brace.previous, type_name)
          or tokens.is(brace.partner.next, type_name) and tokens.is(brace.previous, "struct")
        )
      if is_member and tokens.is_name(token.next) then
        local is_alone = tokens.is(token.next.next, ";")
        handles[#handles + 1] = is_alone and parameter.text .. "." .. token.next.text or false
      end
    end
  end
  return handles
end

---A wrong guess would cost only speed, as each fetch tests its own handle.
---@param project texcost.Project
---@param found texcost.FoundKernel
---@param question texcost.Question
---@param lines texcost.EditedLine[]
---@return string?
local function spell_handle(project, found, question, lines)
  local parameter = functions.parameter(found, question.parameter.number)
  if not (parameter and question.parameter.offset) then
    return parameter and parameter.text
  end
  local fetched = members_fetched(found, parameter, question.space, lines)
  local handles = fetched[1] and fetched or members_declared(project:around(found.file), parameter)
  return #handles == 1 and handles[1] or nil
end

---@param project texcost.Project
---@param edit texcost.KernelEdit
---@param lines texcost.EditedLine[] whose fetches are edited
---@param draft texcost.Draft
function kernels.edit(project, edit, lines, draft)
  local found, reason = find_kernel(project, edit, lines)
  local function leave(questions, why)
    local opening = source_edits.ask_once(questions, source_edits.recorded_handle)
    draft:leave(edit.kernel, ("Its body goes between `%s` and `};`"):format(opening), why)
  end
  if not found then
    for _, statement in ipairs(edit.statements) do
      draft:leave(edit.kernel, ("Its body starts with `%s`"):format(statement), assert(reason))
    end
    return edit.questions[1] and leave(edit.questions, reason)
  end
  for _, statement in ipairs(edit.statements) do
    draft:open_block(found.file, found.body, statement)
  end
  local is_whole = true
  local opening = source_edits.ask_once(edit.questions, function(question)
    local handle = spell_handle(project, found, question, lines)
    is_whole = is_whole and handle ~= nil
    return handle
  end)
  if not is_whole then
    leave(edit.questions, NO_HANDLE)
  elseif opening then
    draft:open_block(found.file, found.body, opening)
    draft:close_block(found.file, found.body, "};")
  end
end

return kernels
