-- The buffers, textures and surfaces of a captured launch, as the locals of its script.

local descriptor = require "texcost.capture.descriptor"
local element = require "texcost.data.element"
local files = require "texcost.capture.files"
local memory = require "texcost.capture.memory"
local numbers = require "texcost.capture.numbers"
local stream = require "texcost.data.stream"
local surface_fields = require("texcost.script.surface").FIELDS
local syntax = require "texcost.codegen.syntax"
local texture = require "texcost.script.texture"
local values = require "texcost.capture.values"

local resources = {}

local BUFFER_FIELDS = { "name", "type", "count", "address", "data", "expect" }
local STORED = { f16 = "half", f32 = "float", f64 = "double", s32 = "int", u32 = "uint" }

-- Lua allows a function 200 locals.
local MOST_LOCALS = 150

---A parameter or a global.
---@class texcost.Holder
---@field name string empty if it is not known
---@field type texcost.Type

---@class texcost.ArrayOwner
---@field variable string
---@field file string with its texels, without the extension
---@field level integer
---@field part texcost.CapturedLevel

---What a script's buffers and textures start with. Only the first expects any output.
---@alias texcost.CapturedData
---| "saved" files of its own
---| "recorded" for buffers, the recording's files
---| "none" zeros, which is enough to compile for them

---@class texcost.CapturedResources
---@field capture texcost.RawCapture
---@field out string the experiment's folder
---@field files texcost.CaptureFiles
---@field holders table<string, texcost.Holder> by file
---@field private lines { start: string, source: string|fun(): string }[]
---@field notes string[]
---@field taken table<string, boolean>
---@field locals integer
---@field buffers table<integer, { variable: string, element: texcost.Element }>
---@field objects table<integer, string> each one's variable
---@field arrays table<integer, texcost.ArrayOwner> the first texture over each
---@field numbers texcost.KeptNumbers
---@field named table<string, boolean> the variables that an argument or a global names
---@field data texcost.CapturedData
---@field outputs texcost.ExpectedOutput[] of the large buffers
---@field changed table<integer, boolean> the buffers that the launch changed
local Resources = {}
Resources.__index = Resources

---@param capture texcost.RawCapture
---@param out string
---@param holders table<string, texcost.Holder>
---@param data texcost.CapturedData
---@return texcost.CapturedResources
function resources.new(capture, out, holders, data)
  local changed = {}
  for index, buffer in ipairs(capture.buffer) do
    changed[index] = memory.is_changed(buffer) or nil
  end
  return setmetatable({
    capture = capture,
    out = out,
    files = files.new(capture, out),
    holders = holders,
    data = data,
    changed = changed,
    numbers = numbers.choose(capture),
    outputs = {},
    named = {},
    lines = {},
    notes = {},
    taken = { tc = true, string = true, table = true, more = true, _ENV = true },
    locals = 0,
    buffers = {},
    objects = {},
    arrays = {},
  }, Resources)
end

---A name that no other local or file has.
---@param wanted string?
---@param kind string which is numbered, if the wanted name will not do
---@return string
function Resources:name(wanted, kind)
  local usable = wanted and syntax.is_identifier(wanted) and wanted
  local name, copy = usable or kind .. 1, 1
  while self.taken[name] do
    copy = copy + 1
    name = (usable or kind) .. copy
  end
  self.taken[name] = true
  return name
end

---@param name string
---@param source string|fun(): string a function is asked each time that the script is written
---@return string variable
function Resources:declare(name, source)
  self.locals = self.locals + 1
  if self.locals <= MOST_LOCALS then
    table.insert(self.lines, { start = ("local %s = "):format(name), source = source })
    return name
  elseif self.locals == MOST_LOCALS + 1 then
    table.insert(self.lines, { start = "local more = ", source = "{}" })
  end
  table.insert(self.lines, { start = ("more.%s = "):format(name), source = source })
  return "more." .. name
end

---@return string source that declares all of them
function Resources:declarations()
  local lines = {}
  for place, line in ipairs(self.lines) do
    local source = line.source
    lines[place] = line.start .. (type(source) == "string" and source or source()) .. "\n"
  end
  return table.concat(lines)
end

---The declared type and name of the first word that refers to a buffer or an object.
---@param facts texcost.Fact[]
---@param key "buffer"|"object"
---@param index integer
---@return texcost.Type?
---@return string? name
function Resources:first_use(facts, key, index)
  for _, fact in ipairs(facts) do
    local holder = fact[key] == index and self.holders[fact.holder]
    if holder then
      local declared, name = values.field_at(holder.type, fact.at, holder.name)
      return declared, declared.size == 8 and name or nil
    end
  end
end

---The likeliest type that the buffer's size and all the pointers into it are multiples of.
---@param index integer
---@param declared texcost.Type? of a pointer to it
---@return texcost.Element
function Resources:buffer_element(index, declared)
  local capture, candidates = self.capture, {}
  local target = declared and declared.kind == "pointer" and declared.element
  candidates[1] = target
      and (element.named(target.name) or element.of(target.kind, 8 * target.size))
    or nil
  for _, object in ipairs(capture.object) do
    candidates[#candidates + 1] = object.buffer == index
        and descriptor.shape(object, "a texture").element
      or nil
  end
  candidates[#candidates + 1] = self.changed[index]
      and element.named(STORED[(capture.cubin[1] or capture.launch[1]).stored] or "")
    or nil
  local multiples = { capture.buffer[index].bytes }
  for _, pointer in ipairs(capture.pointer) do
    multiples[#multiples + 1] = pointer.buffer == index and pointer.offset or nil
  end
  for _, candidate in ipairs(candidates) do
    for _, stored in ipairs { candidate, element.named(candidate.scalar) } do
      local fits = true
      for _, bytes in ipairs(multiples) do
        fits = fits and bytes % stored.bytes == 0
      end
      if fits then
        return stored
      end
    end
  end
  return (assert(element.named("uchar")))
end

---@param index integer
---@return { variable: string, element: texcost.Element }
function Resources:buffer(index)
  if self.buffers[index] then
    return self.buffers[index]
  end
  local capture, buffer = self.capture, self.capture.buffer[index]
  local declared, wanted = self:first_use(capture.pointer, "buffer", index)
  local name, stored = self:name(wanted, "buffer"), self:buffer_element(index, declared)
  local size = { buffer.bytes // stored.bytes }
  local fields = { name = syntax.quote(name), type = syntax.quote(stored.name), count = size[1] }
  fields.address = self.numbers:address(buffer)
  if self.data == "recorded" then
    local file = memory.file(capture, buffer, "before")
    fields.name = nil
    fields.data = ("tc.file(%s, { offset = %d })"):format(syntax.quote(file.path), file.room)
  elseif self.data == "saved" then
    if not memory.starts_as_zeros(capture, buffer) then
      fields.data = self.files:before(buffer, name, stored, size)
    end
    if self.changed[index] then
      fields.expect = self.files:after(buffer, name, stored, size, name)
      local output =
        { recorded = buffer, name = name, element = stored, size = size, fields = fields }
      local is_whole = memory.file(capture, buffer, "after").bytes == buffer.bytes
      self.outputs[#self.outputs + 1] = is_whole and output or nil
    elseif declared and not next(self.changed) then
      -- The launch wrote what was there already, so a replay must do the same.
      fields.expect = fields.data or "0"
    end
  end
  if buffer.host then
    local note = "%s is in host memory in the program and on the device here, so the times differ"
    table.insert(self.notes, note:format(name))
  end
  local variable = self:declare(name, function()
    return "tc.buffer " .. syntax.fields(BUFFER_FIELDS, fields)
  end)
  self.buffers[index] = { variable = variable, element = stored }
  return self.buffers[index]
end

---@param name string a texture's
---@param level integer from 1
---@return string
local function level_file(name, level)
  return level == 1 and name or ("%s.level%d"):format(name, level - 1)
end

---@param part texcost.CapturedLevel
---@return texcost.RecordedBytes
function Resources:level_bytes(part)
  local own = { offset = part.offset, bytes = stream.product(part.size) * part.element.bytes }
  return setmetatable(own, { __index = self.capture.array[part.array] })
end

---@param parts texcost.CapturedLevel[]
---@param name string
---@return string source
function Resources:array_data(parts, name)
  local levels = {}
  for level, part in ipairs(parts) do
    levels[level] =
      self.files:before(self:level_bytes(part), level_file(name, level), part.element, part.size)
  end
  return #levels == 1 and levels[1] or ("{ levels = %s }"):format(syntax.table(levels))
end

---@param object texcost.Fact a texture, or a surface whose array no texture covers
---@param name string
---@param handle integer?
---@return string variable
function Resources:texture(object, name, handle)
  local fields, levels = descriptor.describe(object, self.capture.array, name)
  fields.name, fields.handle = name, handle
  fields.pitch = object.pitch ~= 0 and object.pitch or nil
  fields.offset = object.offset ~= 0 and object.offset or nil
  for key, value in pairs(fields) do
    fields[key] = syntax.value(value)
  end
  fields.buffer = object.buffer > 0 and self:buffer(object.buffer).variable or nil
  fields.data = levels[1] and self.data ~= "none" and self:array_data(levels, name) or nil
  local variable = self:declare(name, "tc.texture " .. syntax.fields(texture.FIELDS, fields))
  local twin = levels[1] and self.arrays[levels[1].array]
  if twin then
    local note = "%s and %s share an array in the program and have one each here, "
      .. "so they may miss the cache more often"
    table.insert(self.notes, note:format(twin.variable, variable))
  end
  for level, part in ipairs(levels) do
    if part.is_whole and not self.arrays[part.array] then
      self.arrays[part.array] =
        { variable = variable, file = level_file(name, level), level = level - 1, part = part }
    end
  end
  return variable
end

---@param surface texcost.Fact
---@param name string
---@param handle integer?
---@return string variable
function Resources:surface(surface, name, handle)
  local array = surface.arrays[1]
  for index, other in ipairs(self.capture.object) do
    for _, level in ipairs(other.surface and {} or other.arrays) do
      if level == array then
        self:object(index)
      end
    end
  end
  if not self.arrays[array] then
    self:texture(surface, self:name(nil, "array"))
  end
  local over, fields = self.arrays[array], { handle = handle }
  local recorded = self:level_bytes(over.part)
  if self.data == "saved" and memory.is_changed(recorded) then
    fields.name = syntax.quote(name)
    fields.expect = self.files:after(recorded, name, over.part.element, over.part.size, over.file)
  end
  local arguments = { over.variable, (over.level > 0 or next(fields)) and over.level or nil }
  arguments[3] = next(fields) and syntax.fields(surface_fields, fields)
  return self:declare(name, ("tc.surface(%s)"):format(table.concat(arguments, ", ")))
end

---@param index integer
---@return string variable
function Resources:object(index)
  if not self.objects[index] then
    local object = self.capture.object[index]
    local kind = object.surface and "surface" or "texture"
    local _, wanted = self:first_use(self.capture.handle, "object", index)
    self.objects[index] =
      self[kind](self, object, self:name(wanted, kind), self.numbers:handle(index))
  end
  return self.objects[index]
end

---Whether a word that equals a live handle should be spelt as one. Otherwise it stays a number,
---which means the same, as the object then keeps its handle.
---@param handle texcost.Fact
---@return boolean
function Resources:is_handle(handle)
  local declared = self.holders[handle.holder].type
  local kind = values.field_at(declared, handle.at, "").kind
  return not handle.guessed
    or kind == "texture"
    or kind == "surface"
    or not self.numbers.handles[handle.object]
    or (self.capture.cubin[1] ~= nil and declared.size == 8)
end

---Declares all that a parameter or a global refers to.
---@param file string
---@return table<integer, string> sources by byte offset
function Resources:references(file)
  local sources = {}
  for _, handle in ipairs(self.capture.handle) do
    if handle.holder == file and self:is_handle(handle) then
      sources[handle.at] = self:object(handle.object)
      self.named[sources[handle.at]] = true
    end
  end
  for _, pointer in ipairs(self.capture.pointer) do
    if pointer.holder == file then
      local buffer = self:buffer(pointer.buffer)
      local index = pointer.offset // buffer.element.bytes
      sources[pointer.at] = buffer.variable .. (index > 0 and (":at(%d)"):format(index) or "")
      self.named[buffer.variable] = true
    end
  end
  return sources
end

---Declares all that the launch may find by its number, once the arguments have been spelt.
---@return string[] variables
function Resources:reached()
  local variables = {}
  local function add(variable)
    variables[#variables + 1] = not self.named[variable] and variable or nil
  end
  for index in ipairs(self.capture.object) do
    if self.numbers.handles[index] then
      add(self:object(index))
    end
  end
  for index in ipairs(self.numbers.keeps_addresses and self.capture.buffer or {}) do
    add(self:buffer(index).variable)
  end
  return variables
end

return resources
