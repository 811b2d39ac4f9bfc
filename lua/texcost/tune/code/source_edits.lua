-- Every edit that a stored change asks of the user's source. The comment at the top of its header
-- tells of them, and its patch makes those to device code.

local descriptor = require "texcost.tune.descriptor"
local groups = require "texcost.tune.code.groups"
local json = require "texcost.result.json"
local record = require "texcost.tune.record"

local source_edits = {}

---@class texcost.CallEdit on some lines, one of the header's functions takes the place of CUDA's
---@field edit texcost.StoredEdit which has the lines
---@field copy texcost.HeaderCopy
---@field space string
---@field names table<string, boolean> of CUDA's functions
---@field call string `tuned_k::fetch`
---@field summary string the edit in words

---@class texcost.Question whether a kernel's texture has its copy
---@field space string
---@field parameter texcost.HandleParameter

---@class texcost.KernelEdit to the body of a kernel, which all instances of a template share
---@field kernel string without template arguments
---@field place texcost.SourceLine? in or near its definition, if that is known
---@field statements string[] that come first in it
---@field questions texcost.Question[] for TEXCOST_ASK_ONCE, around all the rest

---@class texcost.HostEdit the lines that the user must add for one namespace
---@field group texcost.HeaderGroup
---@field update string
---@field destroy string
---@field readers { kernel: string, number: integer?, offset: integer? }[] of its textures

---@class texcost.SourceEdits
---@field calls texcost.CallEdit[]
---@field kernels texcost.KernelEdit[]
---@field hosts texcost.HostEdit[]
---@field variants texcost.StoredEdit[] whose code is the user's own

---@param list texcost.SourceEdits
---@param kernel string
---@return texcost.KernelEdit
local function edit_of_kernel(list, kernel)
  local name = kernel:gsub("%b<>", "")
  for _, known in ipairs(list.kernels) do
    if known.kernel == name then
      return known
    end
  end
  table.insert(list.kernels, { kernel = name, statements = {}, questions = {} })
  return list.kernels[#list.kernels]
end

---@param list texcost.SourceEdits
---@param question texcost.Question
local function add_question(list, question)
  local function key_of(each)
    return json.encode { each.space, each.parameter.number, each.parameter.offset }
  end
  local questions = edit_of_kernel(list, question.parameter.kernel).questions
  for _, known in ipairs(questions) do
    if key_of(known) == key_of(question) then
      return
    end
  end
  questions[#questions + 1] = question
end

---@param group texcost.HeaderGroup
---@param copy texcost.HeaderCopy
---@param edit texcost.StoredEdit
---@return texcost.CallEdit
local function call_of(group, copy, edit)
  local name, call = descriptor.function_name(edit.texture), group.name .. "::fetch" .. copy.suffix
  return {
    edit = edit,
    copy = copy,
    space = group.name,
    names = { [name] = true, tex1D = name == "tex2D" or name == "tex1D" },
    call = call,
    summary = ("%s<T>(texture, ...) becomes %s<T>(texture, ...)"):format(name, call),
  }
end

---@param list texcost.SourceEdits
---@param group texcost.HeaderGroup
local function add_group(list, group)
  local readers, has_partner = {}, false
  for _, copy in ipairs(group.copies) do
    for _, edit in ipairs(copy.edits) do
      table.insert(list.calls, call_of(group, copy, edit))
      for _, parameter in ipairs(edit.parameters) do
        readers[#readers + 1] = parameter
        if edit.asks_once then
          add_question(list, { space = group.name, parameter = parameter })
        end
      end
      readers[#readers + 1] = not edit.parameters[1] and { kernel = edit.kernel } or nil
      readers[#readers + 1], has_partner = edit.partner, has_partner or edit.partner ~= nil
    end
  end
  table.insert(list.hosts, {
    group = group,
    update = ("%s::update(%s, stream);"):format(
      group.name,
      has_partner and "first, second" or "texture"
    ),
    destroy = ("%s::destroy(%s);"):format(group.name, has_partner and "first" or "texture"),
    readers = readers,
  })
end

---@param stored texcost.StoredChange
---@return texcost.SourceEdits
function source_edits.of(stored)
  local list = { calls = {}, kernels = {}, hosts = {}, variants = {} }
  for _, map in ipairs(stored.maps or {}) do
    local edit = edit_of_kernel(list, map.kernel)
    edit.place = map.line and map
    table.insert(edit.statements, ("TEXCOST_MAP_THREADS(%s);"):format(map.space))
  end
  for _, group in ipairs(groups.of(stored)) do
    add_group(list, group)
  end
  for _, edit in ipairs(stored.edits) do
    list.variants[#list.variants + 1] = edit.variant and edit or nil
  end
  return list
end

---@param questions texcost.Question[]
---@param spell fun(question: texcost.Question): string? its handle in C++; nil leaves it out
---@return string? line that opens the block; nil if no question is left
function source_edits.ask_once(questions, spell)
  local tests = {}
  for _, question in ipairs(questions) do
    local handle = spell(question)
    tests[#tests + 1] = handle and ("%s::is_ready(%s)"):format(question.space, handle)
  end
  return tests[1] and ("TEXCOST_ASK_ONCE(%s) {"):format(table.concat(tests, " && "))
end

---@param question texcost.Question
---@return string its handle, with a comment for what the record does not know
function source_edits.recorded_handle(question)
  local parameter = question.parameter
  local whole = parameter.name or ("argument %d"):format(parameter.number)
  return parameter.offset and ("/* the handle at byte %d of %s */"):format(parameter.offset, whole)
    or parameter.name
    or ("/* %s */"):format(whole)
end

---@param edit texcost.StoredEdit one with `shares_lines`
---@return string what to do in place of editing those lines
function source_edits.advice_on_sharing(edit)
  local form = "Other sites fetch through these lines too, so edit a copy of their function, and "
    .. "call that from %s alone"
  return form:format(record.listed(edit.sites))
end

return source_edits
