-- The comment at the top of a header: every edit that the user is to make.

local conditions = require "texcost.tune.conditions"
local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local printable = require "texcost.result.printable"
local record = require "texcost.tune.record"
local text = require "texcost.report.text"

local instructions = {}

local WIDTH = 100
local MEMORIES = { array = "an array", pitch = "pitched memory", linear = "linear memory" }

local OPENING = "Written by texcost tune. It stands alone, and is yours to edit. Include it, "
  .. "and make the edits below. Build once with -DTEXCOST_CHECK, which compares every fetch with "
  .. "the texture unit's."
local HOST = "On the host, call update once each such texture has its data, and whenever that "
  .. "changes. Give it the stream of the kernels that read it; with none, it waits for the GPU."
local UNROLLED = "It was raced with %d copies of a fetch, as the compiler made them. If they come "
  .. "from a loop, keep them with #pragma unroll and a count: longer code is unrolled less."
local SHARED = "Other sites fetch through these lines too, so edit a copy of their function, and "
  .. "call that from %s alone."

---@class texcost.Comment
---@field lines string[]
local Comment = {}
Comment.__index = Comment

---Nothing in the user's text can end the comment, or continue it.
---@param line string
function Comment:add(line)
  local clean = printable.line(line):gsub(" +$", "")
  local would_continue = clean:find("\\$") or clean:find("%?%?/$")
  table.insert(self.lines, (("// " .. clean .. (would_continue and " //" or "")):match("^(.-) ?$")))
end

---@param indent string
---@param form string
---@param ... any
function Comment:say(indent, form, ...)
  for _, line in ipairs(text.wrap(printable.line(form:format(...)), WIDTH - 3 - #indent)) do
    self:add(indent .. line)
  end
end

---@param edit texcost.StoredEdit
---@return string
local function describe_texture(edit)
  local texture = edit.texture
  local size = cuda.each(descriptor.axes(texture), function(axis)
    return tostring(edit.size[axis.slot])
  end, "x")
  local modes = ("; %s filter; %s"):format(texture.filter, table.concat(texture.address, ", "))
  local texel = texture.kind == "float"
      and texture.bits == 16
      and "half" .. (texture.channels > 1 and texture.channels or "")
    or cuda.type(texture.kind, texture.bits, texture.channels)
  return ("%s %s in %s"):format(size, texel, MEMORIES[texture.memory])
    .. (descriptor.is_scaled(texture) and ", read as floats" or "")
    .. (texture.memory ~= "linear" and modes or "")
    .. (texture.normalized and "; normalised coordinates" or "")
end

---@param comment texcost.Comment
---@param edit texcost.StoredEdit
---@param call string that takes the place of CUDA's function
local function add_lines(comment, edit, call)
  local name = descriptor.function_name(edit.texture)
  local pattern = "%f[%w_]" .. (name == "tex2D" and "tex[12]D" or name) .. "%s*%f[<]"
  local general = ("%s<T>(texture, ...) becomes %s<T>(texture, ...)"):format(name, call)
  for _, line in ipairs(edit.lines) do
    local after, count = (line.text or ""):gsub(pattern, call)
    comment:add(("    %s:%d"):format(line.file, line.line))
    if count > 0 then
      comment:add("    - " .. line.text)
      comment:add("    + " .. after)
    else
      comment:say("      ", "Here, or in the macro that it uses, %s.", general)
    end
  end
  if not edit.lines[1] then
    local form = "In %s, at the fetches of %s: %s. Build with -lineinfo to have the lines named."
    comment:say("    ", form, edit.kernel, record.listed(edit.sites), general)
  end
  if edit.shares_lines then
    comment:say("  ", SHARED, record.listed(edit.sites))
  end
end

---@param comment texcost.Comment
---@param group texcost.HeaderGroup
---@param copy texcost.HeaderCopy
local function add_copy(comment, group, copy)
  local first, clauses, most_copies =
    copy.edits[1], { "the texture has that format and those modes" }, 1
  for _, condition in ipairs(first.conditions) do
    clauses[#clauses + 1] = conditions.describe(condition, first.texture)
  end
  comment:add("")
  comment:say("  ", "%s:", record.describe(copy))
  for _, edit in ipairs(copy.edits) do
    add_lines(comment, edit, group.name .. "::fetch" .. copy.suffix)
    most_copies = math.max(most_copies, edit.copies)
  end
  local form = "This reads a copy where %s. Elsewhere it fetches as before."
  comment:say("  ", form, table.concat(clauses, "; "))
  if most_copies > 1 then
    comment:say("  ", UNROLLED, most_copies)
  end
end

---@param parameter texcost.HandleParameter
---@return string
local function spell_handle(parameter)
  local whole = parameter.name or ("argument %d"):format(parameter.number)
  return parameter.offset and ("/* the handle at byte %d of %s */"):format(parameter.offset, whole)
    or parameter.name
    or ("/* %s */"):format(whole)
end

---The instances of a kernel template have one body, and so one question.
---@param comment texcost.Comment
---@param groups texcost.HeaderGroup[]
local function add_questions(comment, groups)
  local kernels, questions, seen = {}, {}, {}
  for _, group in ipairs(groups) do
    for _, copy in ipairs(group.copies) do
      for _, edit in ipairs(copy.edits) do
        for _, parameter in ipairs(edit.asks_once and edit.parameters or {}) do
          local kernel = parameter.kernel:gsub("%b<>", "")
          local question = ("%s::is_ready(%s)"):format(group.name, spell_handle(parameter))
          kernels[#kernels + 1] = not questions[kernel] and kernel or nil
          questions[kernel] = questions[kernel] or {}
          local asked = questions[kernel]
          asked[#asked + 1] = not seen[kernel .. question] and question or nil
          seen[kernel .. question] = true
        end
      end
    end
  end
  for _, kernel in ipairs(kernels) do
    comment:add("")
    local form =
      "Put the whole body of %s between these lines, so that it asks for its copies only once:"
    comment:say("", form, kernel)
    comment:add(("    + TEXCOST_ASK_ONCE(%s) {"):format(table.concat(questions[kernel], " && ")))
    comment:add("    + };")
  end
end

---@param stored texcost.StoredChange
---@param groups texcost.HeaderGroup[]
---@return string
function instructions.write(stored, groups)
  local comment = setmetatable({ lines = {} }, Comment)
  comment:say("", OPENING)
  if record.needs_tolerance(stored) then
    local assumptions = record.assumptions(stored)
    comment:say("", "Only --tolerance admitted this change. %s", assumptions[#assumptions])
  end
  for _, edit in ipairs(stored.edits) do
    if edit.variant then
      comment:add("")
      local what = record.describe { edits = { edit } }
      comment:say("", "%s: take its code from %s.", what, edit.variant.file)
    end
  end
  for _, group in ipairs(groups) do
    comment:add("")
    comment:say(
      "",
      "%s was measured on %s.",
      group.name,
      describe_texture(group.copies[1].edits[1])
    )
    comment:say("  ", HOST)
    comment:add(("    + %s::update(texture, stream);"):format(group.name))
    comment:add("    + " .. group.name .. "::destroy(texture); // before cudaDestroyTextureObject")
    for _, copy in ipairs(group.copies) do
      add_copy(comment, group, copy)
    end
  end
  add_questions(comment, groups)
  return table.concat(comment.lines, "\n")
end

return instructions
