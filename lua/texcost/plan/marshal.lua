-- Converts a script's values for arguments and globals to bytes, in the compiler's layout.

local contents = require "texcost.script.contents"
local element = require "texcost.data.element"
local object = require "texcost.script.object"
local scalar = require "texcost.plan.scalar"
local spelling = require "texcost.spelling"

local marshal = {}

---Builds one texcost.Blob. A `path` names a value in messages: `argument 2 (p).origin[1]`.
---@class texcost.Writer
---@field resources texcost.CaseResources
---@field spec texcost.FieldReader the launch
---@field key string the field of the launch that is being written
---@field spans { offset: integer, bytes: string, path: string }[]
---@field packed table<integer, { offset: integer, bytes: string, path: string }> bit-fields' bytes
---@field patches texcost.BytePatch[]
local Writer = {}
Writer.__index = Writer

-- What each kind of handle or address takes, besides tc.null.
local TAKES =
  { pointer = "a buffer, buffer:at(n)", texture = "a texture", surface = "a tc.surface" }

---@param resources texcost.CaseResources
---@param spec texcost.FieldReader
---@param key string
---@return texcost.Writer
function marshal.writer(resources, spec, key)
  local self =
    { resources = resources, spec = spec, key = key, spans = {}, packed = {}, patches = {} }
  return setmetatable(self, Writer)
end

---@param path string
---@param declared texcost.Type
---@param format string
---@param ... any
---@return any never
function Writer:fail(path, declared, format, ...)
  return self.spec:fail(self.key, "%s is %s: %s", path, declared.name, format:format(...))
end

---@param path string
---@param declared texcost.Type
---@param expected string
---@param found any
function Writer:refuse(path, declared, expected, found)
  self:fail(path, declared, "expected %s, found %s", expected, object.describe(found))
end

---@param offset integer
---@param bytes string
---@param path string
function Writer:put(offset, bytes, path)
  self.spans[#self.spans + 1] = { offset = offset, bytes = bytes, path = path }
end

---Whether a plain integer can carry a handle or an address, as in PTX and in CuPy's kernels.
---@param declared texcost.Type
---@return boolean
local function carries_reference(declared)
  local counts = declared.name == "size_t" or declared.name == "ptrdiff_t"
  local integer = declared.kind == "unsigned" or declared.kind == "signed"
  return declared.size == 8
    and ((integer and not counts) or declared.kind == "opaque" or declared.ptx == true)
    and declared.kind ~= "float"
end

---@param declared texcost.Type
---@param value any
---@param offset integer
---@param path string
function Writer:reference(declared, value, offset, path)
  local kind, takes = object.kind(value), TAKES[declared.kind]
  if takes and object.reference_kind(value) ~= declared.kind and kind ~= "null" then
    self:refuse(path, declared, takes .. " or tc.null", value)
  end
  self:put(offset, ("\0"):rep(8), path)
  if kind ~= "null" then
    self.resources:patches({ [0] = value }, offset, self.patches)
  end
end

---@param field texcost.Field
---@param value any
---@param offset integer
---@param path string
function Writer:bit_field(field, value, offset, path)
  local whole, problem = scalar.integer(field.type, value, field.bit_size)
  if not whole then
    self:fail(path, field.type, "%s", problem)
  end
  for bit = 0, field.bit_size - 1 do
    local position = (field.bit_offset or 0) + bit
    local at = offset + position // 8
    if not self.packed[at] then
      self:put(at, "\0", path)
      self.packed[at] = self.spans[#self.spans]
    end
    local span = self.packed[at]
    span.bytes = string.char(span.bytes:byte() | (whole >> bit & 1) << position % 8)
  end
end

---@param declared texcost.Type
---@param value table
---@param offset integer
---@param path string
function Writer:struct(declared, value, offset, path)
  local fields, names = {}, {}
  for index, field in ipairs(declared.fields or {}) do
    -- A derived class's field comes after the base's that it hides.
    fields[index], fields[field.name], names[index] = field, field, field.name
  end
  for _, key in ipairs(object.sorted_keys(value)) do
    local field = fields[key]
    if not field and type(key) == "number" then
      self:refuse(path, declared, ("up to %d values"):format(#names), math.max(#value, #names + 1))
    elseif not field then
      self:fail(path, declared, "unknown field '%s'; %s", key, spelling.suggest(key, names))
    elseif field.bit_size then
      self:bit_field(field, value[key], offset + field.offset, path .. "." .. field.name)
    else
      self:write(field.type, value[key], offset + field.offset, path .. "." .. field.name)
    end
  end
end

---The innermost element type of an array: `float` for both `float[3][4]` and `float4[3]`.
---@param declared texcost.Type
---@return texcost.Type
local function leaf_of(declared)
  while declared.kind == "array" do
    declared = declared.element --[[@as texcost.Type]]
  end
  local vector = declared.kind == "struct" and element.named(declared.name)
  return vector and vector.bytes == declared.size and declared.fields[1].type or declared
end

---@param declared texcost.Type
---@param value table
---@param offset integer
---@param path string
function Writer:array(declared, value, offset, path)
  local item = assert(declared.element)
  local first = object.kind(value[1])
  -- As in C, a flat list may fill `float m[3][4]` or `float4 m[3]`.
  if first ~= "table" and first ~= "bytes" and first ~= "file" and first ~= "nil" then
    item = leaf_of(declared)
  end
  local count = declared.size // math.max(1, item.size)
  for _, key in ipairs(object.sorted_keys(value)) do
    if math.type(key) ~= "integer" or key < 1 then
      self:fail(path, declared, "expected a list from 1, found the key %s", object.describe(key))
    elseif key > count then
      self:fail(path, declared, "expected up to %d values, found %d", count, math.max(key, #value))
    end
    self:write(item, value[key], offset + (key - 1) * item.size, ("%s[%d]"):format(path, key))
  end
end

---Fills an array as `data` fills a buffer; a raw file can fill anything.
---@param declared texcost.Type
---@param data any
---@param offset integer
---@param path string
function Writer:data(declared, data, offset, path)
  local leaf, extents, inner = leaf_of(declared), {}, declared
  while inner.kind == "array" do
    table.insert(extents, 1, inner.count)
    inner = inner.element --[[@as texcost.Type]]
  end
  local stored = element.of(leaf.kind, 8 * leaf.size, inner.size // math.max(1, leaf.size))
  local is_file, is_array = object.kind(data) == "file", #extents > 0 and #extents <= 3
  local can_be_bytes = is_file and (data.header.is_raw or data.may_be_raw)
  if is_file and not stored or can_be_bytes and not is_array then
    stored, extents = element.named("uchar"), { declared.size }
  elseif not (stored and is_array) then
    self:fail(path, declared, "only an array of numbers takes %s", object.describe(data))
  end
  local made = contents.new(data, {
    element = assert(stored),
    extents = extents,
    at = self.spec.at,
    fail = function(...)
      self:fail(path, declared, ...)
    end,
  })
  for piece in assert(self.resources:keyed(made))() do
    self:put(offset, piece, path)
    offset = offset + #piece
  end
end

---@param declared texcost.Type
---@param value any
---@param offset integer
---@param path string
function Writer:write(declared, value, offset, path)
  local kind = object.kind(value)
  if kind == "bytes" then
    if #value.bytes ~= declared.size then
      self:fail(path, declared, "expected %d bytes, found %d", declared.size, #value.bytes)
    end
    self:put(offset, value.bytes, path)
    self.resources:patches(value.references, offset, self.patches)
  elseif
    TAKES[declared.kind]
    or ((object.reference_kind(value) or kind == "null") and carries_reference(declared))
  then
    self:reference(declared, value, offset, path)
  elseif kind == "file" or kind == "random" or kind == "function" then
    self:data(declared, value, offset, path)
  elseif declared.kind == "struct" or declared.kind == "array" then
    if kind ~= "table" then
      local expected = declared.kind == "array" and "a list" or "a table of its fields"
      self:refuse(path, declared, expected, value)
    end
    self[declared.kind](self, declared, value, offset, path)
  elseif declared.kind == "opaque" then
    if kind ~= "table" or next(value) then
      local expected = ("tc.bytes of %d, since only its size is known"):format(declared.size)
      self:refuse(path, declared, expected, value)
    end
  else
    local bytes, problem = scalar.pack(declared, value)
    self:put(offset, bytes or self:fail(path, declared, "%s", problem), path)
  end
end

---Joins the written values into one blob. Bytes that were not written are zero.
---@param size integer
---@return texcost.Blob
function Writer:finish(size)
  table.sort(self.spans, function(a, b)
    return a.offset < b.offset or (a.offset == b.offset and a.path < b.path)
  end)
  local parts, written = {}, 0
  for index, span in ipairs(self.spans) do
    if span.offset < written then
      local other = self.spans[index - 1].path
      self.spec:fail(self.key, "%s and %s share their bytes: give one of them", other, span.path)
    end
    parts[index] = ("\0"):rep(span.offset - written) .. span.bytes
    written = span.offset + #span.bytes
  end
  assert(written <= size, "a field lies past the end of its type")
  return { bytes = table.concat(parts) .. ("\0"):rep(size - written), patches = self.patches }
end

return marshal
