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
---@field declaration string? of a variable that `call` needs, at the top of the edit's `scope`
---@field summary string the edit in words

---@class texcost.Question whether a kernel's texture has its copy
---@field space string
---@field parameter texcost.HandleParameter
---@field path string? an expression: whether this thread takes loads, of both paths

---@class texcost.KernelEdit to the body of a kernel, which all instances of a template share
---@field kernel string without template arguments
---@field place { file: string, hash: string?, line: integer }? of its definition, if that is known
---@field statements string[] that come first in it
---@field questions texcost.Question[] for TEXCOST_ASK_ONCE, around all the rest

---@class texcost.HostEdit the lines that the user must add for one namespace
---@field group texcost.HeaderGroup
---@field update string
---@field destroy string
---@field pair string? a sentence on which textures `first` and `second` are, if two are merged
---@field readers { kernel: string, number: integer?, offset: integer? }[] of its textures

---@class texcost.SourceEdits
---@field calls texcost.CallEdit[]
---@field kernels texcost.KernelEdit[]
---@field atomics texcost.StoredAtomic[] each line once
---@field hosts texcost.HostEdit[]
---@field variants texcost.StoredEdit[] whose code is the user's own

---@param parameter texcost.HandleParameter
---@return string
local function describe_handle(parameter)
  local whole = parameter.name or ("argument %d"):format(parameter.number)
  return parameter.offset and ("the handle at byte %d of %s"):format(parameter.offset, whole)
    or whole
end

---@param list texcost.SourceEdits
---@param kernel string
---@param place texcost.StoredMap? tells it from others of its name
---@return texcost.KernelEdit
local function edit_of_kernel(list, kernel, place)
  local name = kernel:gsub("%b<>", "")
  for _, known in ipairs(list.kernels) do
    local own = place and known.place
    local is_elsewhere = place and own and (own.hash ~= place.hash or own.line ~= place.line)
    if known.kernel == name and not is_elsewhere then
      return known
    end
  end
  table.insert(list.kernels, { kernel = name, place = place, statements = {}, questions = {} })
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
      known.path = known.path or question.path
      return
    end
  end
  questions[#questions + 1] = question
end

---@param group texcost.HeaderGroup
---@param copy texcost.HeaderCopy
---@param edit texcost.StoredEdit
---@param earlier texcost.CallEdit[]
---@return texcost.CallEdit
local function call_of(group, copy, edit, earlier)
  local name, call = descriptor.function_name(edit.texture), group.name .. "::fetch" .. copy.suffix
  local declaration, number = nil, 1
  for _, each in ipairs(earlier) do
    number = number + (each.declaration and 1 or 0)
  end
  -- Merged fetches take turns, and keep what is left of a texel in a variable.
  if edit.scope then
    local variable = number > 1 and "tuned_pair_" .. number or "tuned_pair"
    call = variable .. ".fetch"
    declaration = ("%s::Pair%s %s;"):format(group.name, copy.suffix, variable)
  end
  return {
    declaration = declaration,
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
  local readers = {}
  for _, copy in ipairs(group.copies) do
    for _, edit in ipairs(copy.edits) do
      table.insert(list.calls, call_of(group, copy, edit, list.calls))
      local path = edit.loads and ("%s::takes_loads%s()"):format(group.name, copy.suffix)
      for _, parameter in ipairs(edit.parameters) do
        readers[#readers + 1] = parameter
        if edit.asks_once then
          add_question(list, { space = group.name, parameter = parameter, path = path })
        end
      end
      readers[#readers + 1] = not edit.parameters[1] and { kernel = edit.kernel } or nil
      readers[#readers + 1] = edit.partner
    end
  end
  local first = group.copies[1].edits[1]
  local partner = first.partner
  table.insert(list.hosts, {
    group = group,
    update = ("%s::update(%s, stream);"):format(
      group.name,
      partner and "first, second" or "texture"
    ),
    destroy = ("%s::destroy(%s);"):format(group.name, partner and "first" or "texture"),
    pair = partner and ("Here first is what %s takes as %s, and second as %s"):format(
      partner.kernel,
      describe_handle(first.parameters[1]),
      describe_handle(partner)
    ),
    readers = readers,
  })
end

---@param stored texcost.StoredChange
---@return texcost.SourceEdits
function source_edits.of(stored)
  local list = { calls = {}, kernels = {}, hosts = {}, variants = {}, atomics = {} }
  local is_listed = {}
  for _, atomic in ipairs(stored.atomics or {}) do
    list.atomics[#list.atomics + 1] = not is_listed[record.key { atomic }] and atomic or nil
    is_listed[record.key { atomic }] = true
  end
  for _, each in ipairs(groups.maps(stored)) do
    local edit = edit_of_kernel(list, each.map.kernel, each.map)
    table.insert(edit.statements, ("TEXCOST_MAP_THREADS(%s);"):format(each.name))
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
  local tests, path = {}, nil
  for _, question in ipairs(questions) do
    local handle = spell(question)
    tests[#tests + 1] = handle and ("%s::is_ready(%s)"):format(question.space, handle)
    path = path or question.path
  end
  local answers = table.concat(tests, " && ") .. (path and ", " .. path or "")
  return tests[1] and ("TEXCOST_ASK_ONCE(%s) {"):format(answers)
end

---@param question texcost.Question
---@return string its handle, with a comment for what the record does not know
function source_edits.recorded_handle(question)
  local parameter = question.parameter
  return not parameter.offset and parameter.name or ("/* %s */"):format(describe_handle(parameter))
end

---@param edit texcost.StoredEdit one with `shares_lines`
---@return string what to do in place of editing those lines
function source_edits.advice_on_sharing(edit)
  local form = "Other sites fetch through these lines too, so edit a copy of their function, and "
    .. "call that from %s alone"
  return form:format(record.listed(edit.sites))
end

return source_edits
