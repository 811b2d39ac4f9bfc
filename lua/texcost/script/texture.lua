-- tc.texture: a texture's shape, memory and contents.

local buffer = require "texcost.script.buffer"
local contents = require "texcost.script.contents"
local field_reader = require "texcost.script.field_reader"
local file_shape = require "texcost.script.file_shape"
local mipmap = require "texcost.data.mipmap"
local object = require "texcost.script.object"
local packed = require "texcost.script.packed"
local placement = require "texcost.script.placement"
local sampling = require "texcost.script.sampling"
local storage = require "texcost.script.storage"

local texture = {}

---The fields of tc.texture, in the order in which `capture` writes them.
---@type string[]
texture.FIELDS =
  { "name", "type", "size", "memory", "layers", "cubemap", "levels", "buffer", "offset", "pitch" }
for _, field in ipairs(sampling.FIELDS) do
  table.insert(texture.FIELDS, field.name)
end
table.insert(texture.FIELDS, "handle")
table.insert(texture.FIELDS, "data")
table.insert(texture.FIELDS, "any_fetch")

---@class texcost.Texture
---@field type string
---@field size integer[] x first
---@field memory "array"|"linear"|"pitch"
---@field layers integer
---@field cubemap boolean
---@field levels integer
---@field buffer texcost.Buffer? the memory behind a linear or pitched texture
---@field offset integer?
---@field pitch integer? bytes
---@field name string?
---@field any_fetch boolean?
---@field handle integer? that it must have
---@field made texcost.Place where the script created it
---@field element texcost.Element what is stored: a texel, or a compressed block
---@field packing texcost.Packing?
---@field sampling texcost.Sampling
---@field contents texcost.Contents? if the memory is an array

---@param self texcost.Texture
---@return integer? images layers times faces; nil for a plain texture
local function images_of(self)
  if self.layers > 0 or self.cubemap then
    return math.max(1, self.layers) * (self.cubemap and 6 or 1)
  end
end

---In stored elements: x first, and layers and faces last.
---@param self texcost.Texture
---@param level integer
---@return integer[]
function texture.level_extents(self, level)
  local extents = packed.stored_size(self.packing, mipmap.size(self.size, level))
  extents[#extents + 1] = images_of(self)
  return extents
end

---@param data any
---@return any[]? levels nil unless the script gives data for each mip level
local function explicit_levels(data)
  return object.kind(data) == "table" and data.levels or nil
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
local function find_viewed(spec, self)
  local viewed, offset = spec.values.buffer, spec:integer("offset", 0)
  if object.kind(viewed) == "pointer" then
    self.buffer, self.offset = viewed.buffer, viewed.offset + (offset or 0)
  elseif viewed ~= nil then
    self.buffer, self.offset = spec:typed("buffer", "buffer"), offset or 0
  elseif offset then
    spec:fail("offset", "offset is for a view: give the buffer too")
  end
  if self.buffer and spec.values.data ~= nil then
    spec:fail("data", "a view has its buffer's contents: give data to the buffer")
  end
end

---The default size of a texture over a buffer: all of the buffer from the offset on.
---@param spec texcost.FieldReader
---@param self texcost.Texture
---@param stored texcost.Element
---@return integer[]
local function remaining_size(spec, self, stored)
  local viewed = assert(self.buffer)
  local bytes = viewed.bytes - self.offset
  if #viewed.size == 1 or spec.values.memory == "linear" then
    return { math.max(1, bytes // stored.bytes) }
  end
  local width = viewed.size[1] * viewed.element.bytes // stored.bytes
  return { math.max(1, width), math.max(1, bytes // viewed.pitch) }
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
local function read_shape(spec, self)
  local stored = self.packing and self.packing.stored or storage.element(spec, packed.NAMES)
  local size, data = spec:extents("size"), spec.values.data
  data = object.kind(explicit_levels(data)) == "table" and data.levels[1] or data
  if self.cubemap and size and #size == 1 then
    size[2] = size[1]
  end
  if packed.has_blocks(self.packing) then
    if self.buffer or (spec.values.memory or "array") ~= "array" then
      spec:fail("type", '%s needs memory = "array"', self.packing.name)
    elseif size and #size == 1 then
      spec:fail("size", "size: %s has blocks of 4x4, so two or three extents", self.packing.name)
    end
  elseif self.buffer then
    stored = stored or self.buffer.element
    size = size or remaining_size(spec, self, stored)
  elseif object.kind(data) == "file" then
    local images = images_of(self)
    local rank = spec.values.memory == "linear" and 1
      or (images or spec.values.memory == "pitch") and 2
      or 3
    local wanted = { element = stored, size = size, images = images, texture = true, rank = rank }
    stored, size = file_shape.infer(data, wanted)
  end
  if not (stored and size) then
    return spec:require(stored and "size" or "type")
  elseif stored.channels == 3 then
    spec:fail("type", "a texel has 1, 2 or 4 channels, not 3; use %s4", stored.scalar)
  elseif stored.bits == 64 then
    spec:fail("type", "a texel's channels have up to 32 bits; store %s as int2", stored.scalar)
  end
  storage.check_bytes(spec, stored.bytes * math.max(1.0, self.layers), size)
  self.element, self.type, self.size = stored, (self.packing or stored).name, size
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
local function check_array(spec, self)
  local size, shape = self.size, table.concat(self.size, "x")
  if self.buffer then
    spec:fail("memory", 'a view of a buffer is "linear" or "pitch" memory, not an array')
  elseif spec.values.pitch then
    spec:fail("pitch", 'an array has no pitch; use memory = "pitch"')
  elseif self.cubemap and (#size ~= 2 or size[1] ~= size[2]) then
    spec:fail("size", "size: a cubemap's faces are square, found %s", shape)
  elseif self.layers > 0 and #size == 3 then
    spec:fail("layers", "size: a layer has one or two extents, found %s", shape)
  elseif self.levels > mipmap.most_levels(size) then
    local most = mipmap.most_levels(size)
    spec:fail("levels", "levels: %s has at most %d, found %d", shape, most, self.levels)
  end
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
---@param level integer
---@param data any
---@return texcost.Contents
local function level_contents(spec, self, level, data)
  local extents = texture.level_extents(self, level)
  if data == nil then
    data = object.new("random", { at = spec.at })
  end
  return contents.of_field(spec, "data", data, self.element, extents)
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
local function fill_array(spec, self)
  local data = spec.values.data
  local levels, given = math.max(1, self.levels), explicit_levels(data)
  if given and object.list_length(given) ~= levels then
    spec:fail("data", "data: expected %d level(s), found %s", levels, object.describe(given))
  elseif not given and self.packing and levels > 1 then
    -- Packed texels cannot be averaged, so each level is made as the first is.
    if data and object.kind(data) ~= "random" and object.kind(data) ~= "number" then
      spec:fail("data", "data: %s cannot be filtered; give data = { levels = { ... } }", self.type)
    end
  elseif not given then
    local base = level_contents(spec, self, 0, data)
    local images = images_of(self) or 1
    local name = ("%d levels of %d %s"):format(levels, images, table.concat(self.size, "x"))
    self.contents = levels == 1 and base
      or contents.derive(base, name, function(source)
        return mipmap.stream(source, self.element, self.size, images, levels)
      end)
    return
  end
  local parts = {}
  for index = 1, levels do
    parts[index] = level_contents(spec, self, index - 1, given and given[index] or data)
  end
  self.contents = contents.chain(parts)
end

---@param spec texcost.FieldReader
---@param self texcost.Texture
local function check_view(spec, self)
  local rank = self.memory == "linear" and 1 or 2
  for _, key in ipairs { "layers", "cubemap", "levels" } do
    if spec.values[key] then
      spec:fail(key, '%s needs memory = "array", not "%s"', key, self.memory)
    end
  end
  if #self.size ~= rank then
    local found = table.concat(self.size, "x")
    spec:fail("size", 'size: "%s" memory has %d extent(s), found %s', self.memory, rank, found)
  elseif rank == 1 and spec.values.pitch then
    spec:fail("pitch", "linear memory has no pitch; give a size of two extents")
  end
end

---A linear or pitched texture reads from a buffer. One is created if the script gives none.
---@param spec texcost.FieldReader
---@param self texcost.Texture
local function make_view(spec, self)
  check_view(spec, self)
  local row_bytes, pitch = self.size[1] * self.element.bytes, spec:integer("pitch", 1)
  if not self.buffer then
    self.buffer, self.offset = buffer.blank(spec, self.element, self.size, pitch), 0
    self.buffer.contents = level_contents(spec, self, 0, spec.values.data)
  end
  if self.memory == "pitch" then
    self.pitch = pitch or (#self.buffer.size > 1 and self.buffer.pitch or row_bytes)
    if self.pitch < row_bytes then
      spec:fail("pitch", "a row takes %d bytes, but the pitch is %d", row_bytes, self.pitch)
    end
  end
  local last = 1.0 * self.offset + row_bytes + (self.pitch or 0.0) * ((self.size[2] or 1) - 1.0)
  if last > self.buffer.bytes then
    spec:fail("size", "the view ends at byte %.0f, but its buffer has %d", last, self.buffer.bytes)
  end
end

---@param at texcost.Place
---@param values any
---@return texcost.Texture
function texture.new(at, values)
  local spec = field_reader.new(at, "tc.texture", values, texture.FIELDS)
  local self = object.new("texture", {
    made = at,
    name = spec:typed("name", "string"),
    handle = placement.handle(spec),
    any_fetch = spec:typed("any_fetch", "boolean"),
    packing = packed.named(values.type),
    layers = spec:integer("layers", 1) or 0,
    cubemap = spec:typed("cubemap", "boolean") or false,
    levels = spec:integer("levels", 1) or 0,
  }) --[[@as texcost.Texture]]
  find_viewed(spec, self)
  read_shape(spec, self)
  self.sampling =
    sampling.read(spec, self.packing and self.packing.returned or self.element, #self.size)
  local viewing = self.buffer and (#self.size == 1 and "linear" or "pitch")
  self.memory = spec:choice("memory", { "array", "linear", "pitch" }, values.memory or viewing)
  if self.memory == "array" then
    check_array(spec, self)
    fill_array(spec, self)
  else
    make_view(spec, self)
  end
  return self
end

---@param self texcost.Texture
---@return string label such as `uchar 32x32x32 linear`
function texture.label(self)
  local words = { self.type, table.concat(self.size, "x") }
  words[#words + 1] = self.cubemap and "cubemap" or nil
  words[#words + 1] = self.layers > 0 and ("%d layers"):format(self.layers) or nil
  words[#words + 1] = self.levels > 1 and ("%d levels"):format(self.levels) or nil
  words[#words + 1] = self.memory == "linear" and "point" or self.sampling.filter
  words[#words + 1] = self.sampling.srgb and "sRGB"
  words[#words + 1] = self.sampling.anisotropy and self.sampling.anisotropy .. "x anisotropic"
  words[#words + 1] = self.sampling.seamless and "seamless"
  return table.concat(words, " ")
end

return texture
