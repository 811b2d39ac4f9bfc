-- A change is raced with the kernel's loops unrolled as they were. The compiler unrolls longer code
-- less, so the patch asks for the same with `#pragma unroll`.

local draft_of = require "texcost.patch.draft"
local functions = require "texcost.cxx.functions"
local loops = require "texcost.cxx.loops"
local tokens = require "texcost.cxx.tokens"

local unroll = {}

local KEYWORDS = { ["if"] = true, ["else"] = true, ["for"] = true, ["while"] = true, ["do"] = true }

---@class texcost.Unrolling what the edited lines inside one loop say of it
---@field file texcost.UserFile
---@field loop texcost.Loop
---@field is_whole boolean the compiler left nothing of it
---@field copies number of their fetches, in one round of what the compiler made
---@field written integer their fetches in one round of the source
---@field times number? for a loop around others, whose count its fetches do not tell

---@param loop texcost.Loop
---@param line integer
---@return boolean
local function spans(loop, line)
  return loop.first.line <= line and line <= loop.last.line
end

---@param file texcost.UserFile
---@param keyword texcost.Token
---@return boolean whether a pragma, or perhaps a macro for one, stands before it
local function has_pragma(file, keyword)
  local before = keyword.previous or keyword
  for _, directive in ipairs(file:code().directives) do
    if directive.text == "pragma" and directive.at > before.at and directive.at < keyword.at then
      return true
    end
  end
  local word = before.text == ")" and before.partner and before.partner.previous or before
  return tokens.is_name(word) and not KEYWORDS[word.text]
end

---The loop that the compiler left, if it calls the function of a line.
---@param all texcost.Loop[] of the file that has the loop
---@param line texcost.EditedLine
---@return texcost.Loop? nil unless it is an innermost loop
---@return integer calls
local function calling_loop(all, line)
  local name, found, calls = functions.around(line.tokens[1]), nil, 0
  for _, loop in ipairs(all) do
    if spans(loop, line.line.loop.line) then
      found = loop
    elseif found and spans(found, loop.first.line) then
      return nil, 0
    end
  end
  if not (found and name) then
    return nil, 0
  end
  for token in tokens.between(found.first, found.last) do
    local is_call = token.text == name.text and tokens.is(tokens.skip_angles(token.next), "(")
    calls = calls + (is_call and 1 or 0)
  end
  return calls > 0 and found or nil, calls
end

---The loops that were unrolled around a line: those of its function up to the one that the compiler
---left, or else the one that calls its function.
---@param line texcost.EditedLine
---@param file texcost.UserFile? of the loop that was left, if there is one
---@param loops_of fun(file: texcost.UserFile): texcost.Loop[]
---@return texcost.Unrolling[] without their `copies`
local function unrolled_around(line, file, loops_of)
  local token, left, own, found = line.tokens[1], line.line.loop.line, loops_of(line.file), {}
  for place = #own, 1, -1 do
    local loop = own[place]
    if loop.first.at < token.at and token.at < loop.last.at then
      local is_left = file == line.file and spans(loop, assert(left))
      found[#found + 1] = {
        file = line.file,
        loop = loop,
        is_whole = not is_left,
        written = line.count,
        times = is_left and found[1] and (line.line.loop.times or 1) or nil,
      }
      if is_left then
        return found
      end
    end
  end
  if not file then
    return found
  end
  local loop, calls = calling_loop(loops_of(file), line)
  if loop and not found[1] then
    return { { file = file, loop = loop, is_whole = false, written = line.count * calls } }
  end
  -- Without such a call, the PTX may have told of a loop around another line of the site.
  return loop and found or {}
end

---@param project texcost.Project
---@param lines texcost.EditedLine[]
---@return texcost.Unrolling[]
local function gather(project, lines)
  local all, by_loop, by_file = {}, {}, {}
  local function loops_of(file)
    by_file[file] = by_file[file] or loops.all(file:code())
    return by_file[file]
  end
  for _, line in ipairs(lines) do
    local left = line.line.loop
    local file = left and left.line and project:find(left) or nil
    local is_known = left and (file or not left.line)
    for _, each in ipairs(is_known and unrolled_around(line, file, loops_of) or {}) do
      local known = by_loop[each.loop]
      each.copies = line.line.loop.copies
      if known then
        known.copies, known.written = known.copies + each.copies, known.written + each.written
        known.is_whole, known.times = known.is_whole and each.is_whole, known.times or each.times
      else
        all[#all + 1], by_loop[each.loop] = each, each
      end
    end
  end
  return all
end

---@param project texcost.Project
---@param lines texcost.EditedLine[]
---@param draft texcost.Draft
function unroll.edit(project, lines, draft)
  for _, each in ipairs(gather(project, lines)) do
    local file, keyword, times =
      each.file, each.loop.first, each.times or each.copies / each.written
    local count = math.floor(times + 0.5)
    local is_clear = each.is_whole or math.abs(times - count) < 0.01
    if count > 1 and is_clear and not has_pragma(file, keyword) then
      local pragma = each.is_whole and "unroll" or "unroll " .. count
      local margin = draft_of.indent(file, keyword)
      if margin then
        draft:add_line(file, keyword.at - #margin, margin .. "#pragma " .. pragma)
      else
        draft:insert(file, keyword.at, ('_Pragma("%s") '):format(pragma))
      end
    end
  end
end

return unroll
