-- The comment at the top of a header: every edit that the user is to make.

local conditions = require "texcost.tune.conditions"
local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local printable = require "texcost.result.printable"
local record = require "texcost.tune.record"
local source_edits = require "texcost.tune.code.source_edits"
local text = require "texcost.report.text"

local instructions = {}

local WIDTH = 100
local MEMORIES = { array = "an array", pitch = "pitched memory", linear = "linear memory" }

local OPENING = "Written by texcost tune. It stands alone, and is yours to edit. It needs an "
  .. "#include and the edits below; a patch that adds this file makes those to device code. "
local CHECK = "Build once with -DTEXCOST_CHECK, which compares every fetch with the texture unit's."
local MAPPED = "Each lane then stands for another thread, whose indices hide threadIdx and "
  .. "blockIdx. Remove the line and tune again if you change how threads work together, as by a "
  .. "shuffle, a barrier or shared memory, or if you call a function that reads those indices."
local ATOMIC = "Make this sum an atomic add, so that the thread need not wait for the old value. "
  .. "That may round the last bit differently, and makes a sum under 1.2e-38 zero."
local HOST = "On the host, call update once each such texture has its data, and whenever that "
  .. "changes. Give it the stream of the kernels that read it; with none, it waits for the GPU."
local UNROLLED = "It was raced with %d copies of a fetch, as the compiler made them. If they come "
  .. "from a loop, keep them with #pragma unroll and a count: longer code is unrolled less."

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
---@param call texcost.CallEdit
local function add_lines(comment, call)
  local edit = call.edit
  if call.declaration then
    comment:add(
      ("    %s:%d, at the top of the block that opens there"):format(
        edit.scope.file,
        edit.scope.line
      )
    )
    comment:add("    + " .. call.declaration)
  end
  for _, line in ipairs(edit.lines) do
    local after = (line.text or ""):gsub("([%w_]+)%s*%f[<]", function(name)
      return call.names[name] and call.call
    end)
    comment:add(("    %s:%d"):format(line.file, line.line))
    if after ~= (line.text or "") then
      comment:add("    - " .. line.text)
      comment:add("    + " .. after)
    else
      comment:say("      ", "Here, or in the macro that it uses, %s.", call.summary)
    end
  end
  if not edit.lines[1] then
    local form = "In %s, at the fetches of %s: %s. Build with -lineinfo to have the lines named."
    comment:say("    ", form, edit.kernel, record.listed(edit.sites), call.summary)
  end
  if edit.shares_lines then
    comment:say("  ", "%s.", source_edits.advice_on_sharing(edit))
  end
end

---@param comment texcost.Comment
---@param copy texcost.HeaderCopy
---@param calls texcost.CallEdit[] of the whole change
local function add_copy(comment, copy, calls)
  local first, clauses, most_copies =
    copy.edits[1], { "the texture has that format and those modes" }, 1
  for _, condition in ipairs(record.conditions(first)) do
    local clause = conditions.describe(condition, first.texture)
    clauses[#clauses + 1], clauses[clause] = not clauses[clause] and clause or nil, true
  end
  comment:add("")
  comment:say("  ", "%s:", record.describe(copy))
  for _, call in ipairs(calls) do
    if call.copy == copy then
      add_lines(comment, call)
      most_copies = math.max(most_copies, call.edit.copies)
    end
  end
  local form = "This reads a copy where %s. Elsewhere it fetches as before."
  comment:say("  ", form, table.concat(clauses, "; "))
  if most_copies > 1 then
    comment:say("  ", UNROLLED, most_copies)
  end
end

---@param comment texcost.Comment
---@param host texcost.HostEdit
---@param calls texcost.CallEdit[] of the whole change
local function add_texture(comment, host, calls)
  local group = host.group
  comment:add("")
  comment:say("", "%s was measured on %s.", group.name, describe_texture(group.copies[1].edits[1]))
  comment:say("  ", HOST)
  if host.pair then
    comment:say("  ", "%s.", host.pair)
  end
  comment:add("    + " .. host.update)
  comment:add("    + " .. host.destroy .. " // before cudaDestroyTextureObject")
  for _, copy in ipairs(group.copies) do
    add_copy(comment, copy, calls)
  end
end

---@param comment texcost.Comment
---@param edit texcost.KernelEdit
local function add_kernel(comment, edit)
  for _, statement in ipairs(edit.statements) do
    comment:add("")
    comment:say("", "Make this the first line in the body of %s:", edit.kernel)
    comment:add("    + " .. statement)
    comment:say("  ", MAPPED)
  end
  local opening = source_edits.ask_once(edit.questions, source_edits.recorded_handle)
  if opening then
    comment:add("")
    local form = "Put %s of %s between these lines, so that it asks for its copies only once:"
    comment:say("", form, edit.statements[1] and "the rest" or "the whole body", edit.kernel)
    comment:add("    + " .. opening)
    comment:add("    + };")
  end
end

---@param stored texcost.StoredChange
---@return string
function instructions.write(stored)
  local comment, list = setmetatable({ lines = {} }, Comment), source_edits.of(stored)
  comment:say("", OPENING .. (list.calls[1] and CHECK or ""))
  if record.needs_tolerance(stored) then
    local assumptions = record.assumptions(stored)
    comment:say("", "Only --tolerance admitted this change. %s", assumptions[#assumptions])
  end
  for _, edit in ipairs(list.variants) do
    comment:add("")
    local what = record.describe { edits = { edit } }
    comment:say("", "%s: take its code from %s.", what, edit.variant.file)
  end
  for _, host in ipairs(list.hosts) do
    add_texture(comment, host, list.calls)
  end
  for _, edit in ipairs(list.kernels) do
    add_kernel(comment, edit)
  end
  for _, atomic in ipairs(list.atomics) do
    comment:add("")
    comment:say("", ATOMIC)
    comment:add(("    %s:%d"):format(atomic.file, atomic.line))
    comment:add(("    - %s += ..."):format(atomic.target))
    comment:add(("    + TEXCOST_ATOMIC(%s) += ..."):format(atomic.target))
  end
  return table.concat(comment.lines, "\n")
end

return instructions
