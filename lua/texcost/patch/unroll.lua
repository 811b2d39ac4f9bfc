-- A change is raced with the kernel's loops unrolled as they were. The compiler unrolls longer code
-- less, so the patch asks for the same with `#pragma unroll`.

local draft_of = require "texcost.patch.draft"
local functions = require "texcost.cxx.functions"
local loops = require "texcost.cxx.loops"
local tokens = require "texcost.cxx.tokens"

local unroll = {}

---@class texcost.Unrolling what the edited lines inside one loop say of it
---@field file texcost.UserFile
---@field loop texcost.Loop
---@field is_whole boolean the compiler left nothing of it
---@field copies number of their fetches, in one round of what the compiler made
---@field written integer their fetches in one round of the source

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
  return tokens.is_name(word)
    and not (word.text == "if" or word.text == "else" or word.text == "for" or word.text == "while" or word.text == "do")
end

---For a fetch in a function with no loop of its own, and a loop that calls that function.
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
  for token in found and name and tokens.between(found.first, found.last) or function() end do
    local is_call = token.text == name.text and tokens.is(tokens.skip_angles(token.next), "(")
    calls = calls + (is_call and 1 or 0)
  end
  return calls > 0 and found or nil, calls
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
  local function note(file, loop, is_whole, line, calls)
    if not by_loop[loop] then
      by_loop[loop] = { file = file, loop = loop, is_whole = true, copies = 0, written = 0 }
      all[#all + 1] = by_loop[loop]
    end
    local own = by_loop[loop]
    own.is_whole = own.is_whole and is_whole
    own.copies, own.written = own.copies + line.line.loop.copies, own.written + line.count * calls
  end
  for _, line in ipairs(lines) do
    local left, at = line.line.loop, line.tokens[1].at
    local file = left and left.line and project:find(left)
    local is_known, own_loops = left and (file or not left.line), loops_of(line.file)
    local is_innermost, is_inside = true, true
    for place = is_known and #own_loops or 0, 1, -1 do
      local loop = own_loops[place]
      if is_inside and loop.first.at < at and at < loop.last.at then
        is_inside = not (file == line.file and spans(loop, left.line))
        -- The count of a loop around others cannot be told from their fetches.
        if is_inside or is_innermost then
          note(line.file, loop, is_inside, line, 1)
        end
        is_innermost = false
      end
    end
    if file and is_innermost then
      local loop, calls = calling_loop(loops_of(file), line)
      if loop then
        note(file, loop, false, line, calls)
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
    local file, keyword, times = each.file, each.loop.first, each.copies / each.written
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
