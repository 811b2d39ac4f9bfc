-- tc.buffer, and pointers into one.

local contents = require "texcost.script.contents"
local core = require "texcost.core"
local element = require "texcost.data.element"
local field_reader = require "texcost.script.field_reader"
local file_shape = require "texcost.script.file_shape"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local placement = require "texcost.script.placement"
local storage = require "texcost.script.storage"
local stream = require "texcost.data.stream"

local buffer = {}

local FIELDS = { "type", "count", "size", "data", "name", "expect", "address" }

-- A multiple of every device's alignment, for pitches and for the start of a view.
local ROW_ALIGNMENT = 512

-- The types whose elements are handles or addresses.
local REFERENCES = { texture = true, surface = true, pointer = true }

---@class texcost.Buffer
---@field type string
---@field count integer elements, without padding
---@field size integer[] x first
---@field pitch integer bytes from one row to the next
---@field bytes integer with padding
---@field name string?
---@field address integer? where it must lie
---@field made texcost.Place where the script created it
---@field element texcost.Element
---@field contents texcost.Contents? without row padding
---@field expect texcost.Contents?
---@field references table<integer, table> textures, surfaces and pointers, by byte offset
local Buffer = {}

---@class texcost.Pointer
---@field buffer texcost.Buffer
---@field offset integer bytes

---Points at element `index`, from 0. In a buffer with padded rows, x runs fastest.
---@param index integer
---@return texcost.Pointer
function Buffer:at(index)
  local at = assert(place.innermost())
  if object.kind(self) ~= "buffer" then
    place.fail(at, "write buffer:at(n), with a colon")
  end
  local whole = object.integer(index) or -1
  if whole < 0 or whole > self.count then
    place.refuse(at, "at", ("an element from 0 to %d"):format(self.count), index)
  end
  local width = self.size[1]
  local offset = whole // width * self.pitch + whole % width * self.element.bytes
  return object.new("pointer", { buffer = self, offset = offset })
end
Buffer.at = core.keep_caller(Buffer.at)

---@param spec texcost.FieldReader
---@return integer[]?
local function given_size(spec)
  local count, size = spec:integer("count", 1), spec:extents("size")
  if count and size then
    spec:fail("size", "give count, or size for padded rows, but not both")
  end
  return count and { count } or size
end

---@param spec texcost.FieldReader
---@return texcost.Element
---@return integer[] size
local function read_shape(spec)
  local data, kind = spec.values.data, object.kind(spec.values.data)
  local stored, size = storage.element(spec), given_size(spec)
  if kind == "file" then
    local given = size
    stored, size = file_shape.infer(data, { element = stored, size = size, rank = 3 })
    -- Rows are padded only where the script asks for it.
    size = given or { stream.product(assert(size)) }
  elseif kind == "bytes" then
    stored = stored or element.named("uchar") --[[@as texcost.Element]]
    size = size or { math.max(1, #data.bytes // stored.bytes) }
  elseif kind == "table" and stored and #data > 0 then
    size = size or { math.max(1, #data // stored.channels) }
  end
  if not stored then
    spec:require("type")
  elseif not size then
    spec:require("count")
  end
  return assert(stored), assert(size)
end

---A buffer of zeros.
---@param spec texcost.FieldReader
---@param stored texcost.Element
---@param size integer[]
---@param pitch integer? bytes; if absent, rows are padded to the alignment of any device
---@return texcost.Buffer
function buffer.blank(spec, stored, size, pitch)
  storage.check_bytes(spec, stored.bytes, size)
  local row_bytes = size[1] * stored.bytes
  pitch = pitch or (#size > 1 and row_bytes + -row_bytes % ROW_ALIGNMENT or row_bytes)
  storage.check_bytes(spec, pitch, { stream.product(size, 2) })
  return object.new("buffer", {
    made = spec.at,
    type = stored.name,
    element = stored,
    size = size,
    count = stream.product(size),
    pitch = pitch,
    bytes = pitch * stream.product(size, 2),
    references = {},
  }, Buffer)
end

---@param spec texcost.FieldReader
---@return texcost.Buffer
local function of_references(spec)
  local kind, list = spec.values.type, spec.values.data or {}
  local length = object.list_length(list) or spec:refuse("data", ("a list of %ss"):format(kind))
  local size = given_size(spec) or { length }
  if #size > 1 or size[1] == 0 or (spec.values.data and size[1] ~= length) then
    local count = size[1] > 0 and size[1] or "one or more"
    spec:fail("data", "data: expected a list of %s %ss, found %d", count, kind, length)
  end
  local self = buffer.blank(spec, assert(element.named("ulonglong")), size)
  self.type = kind
  for index, item in ipairs(list) do
    if object.reference_kind(item) == kind then
      self.references[8 * (index - 1)] = item
    elseif object.kind(item) ~= "null" then
      spec:refuse("data", ("a %s as item %d"):format(kind, index), item)
    end
  end
  return self
end

---@param spec texcost.FieldReader
---@return texcost.Buffer
local function of_numbers(spec)
  local self, data = buffer.blank(spec, read_shape(spec)), spec.values.data
  if data ~= nil then
    self.contents = contents.of_field(spec, "data", data, self.element, self.size)
  end
  if data and object.kind(data) == "bytes" and next(data.references) then
    if #self.size > 1 then
      spec:fail("size", "handles and pointers cannot lie in padded rows; give count")
    end
    self.references = data.references
  end
  return self
end

---@param at texcost.Place
---@param values any
---@return texcost.Buffer
function buffer.new(at, values)
  local spec = field_reader.new(at, "tc.buffer", values, FIELDS)
  local self = REFERENCES[values.type or false] and of_references(spec) or of_numbers(spec)
  self.name, self.address = spec:name("name"), placement.address(spec)
  self.expect = contents.expected(spec, self.element, self.size)
  return self
end

return buffer
