-- Turns the driver's description of a texture into the fields of tc.texture. A resource view
-- becomes the texture that it shows.

local element = require "texcost.data.element"
local mipmap = require "texcost.data.mipmap"
local packed = require "texcost.script.packed"
local reasons = require "texcost.capture.reasons"
local sampling = require "texcost.script.sampling"
local stream = require "texcost.data.stream"

local descriptor = {}

---@class texcost.TextureShape
---@field element texcost.Element what is stored
---@field packing texcost.Packing?
---@field reading string "normalized" or "srgb", if it is read so whatever the descriptor says
---@field size integer[] in texels, x first
---@field layers integer?
---@field cubemap boolean?
---@field images integer? layers times faces
---@field first_image integer? of the array's, from 0
---@field levels integer? nil unless it is mipmapped

---The part of a recorded array that is one level of a texture.
---@class texcost.CapturedLevel
---@field array integer
---@field offset integer bytes
---@field element texcost.Element
---@field size integer[] in those elements, with layers and faces last
---@field is_whole boolean a surface over this level is one over the array

---@param name string
---@param setting string
---@return any never
local function refuse(name, setting)
  return reasons.refuse("descriptor", { texture = name, detail = setting }, "the launch")
end

---@param shape table
---@param texel string a type of tc.texture
---@param reading string
---@return texcost.TextureShape
local function with_type(shape, texel, reading)
  shape.reading, shape.packing = reading, packed.named(texel)
  shape.element = shape.packing and shape.packing.stored or assert(element.named(texel))
  return shape
end

---@param fact texcost.Fact an array, or a texture that views a buffer
---@param name string
---@return texcost.TextureShape
function descriptor.shape(fact, name)
  if fact.type == "" then
    refuse(name, ("a video format, or an unknown one (0x%x)"):format(fact.format))
  end
  local shape = with_type({}, fact.type, fact.reading)
  if fact.memory == "linear" then
    shape.size = { fact.bytes // shape.element.bytes }
    return shape
  end
  shape.size = { fact.width, fact.height > 0 and fact.height or nil }
  if fact.memory == "pitch" then
    return shape
  elseif fact.layered or fact.cubemap then
    shape.images, shape.cubemap = fact.depth, fact.cubemap
    shape.layers = fact.layered and fact.depth // (shape.cubemap and 6 or 1) or nil
  elseif fact.depth > 0 then
    shape.size[3] = fact.depth
  end
  return shape
end

---@param shape texcost.TextureShape
---@param view texcost.Fact
---@param name string
local function narrow_layers(shape, view, name)
  local first, count = view.first_layer, view.last_layer - view.first_layer + 1
  if not shape.layers or first == 0 and (count == shape.layers or count == shape.images) then
    return
  elseif shape.cubemap then
    -- The driver's manual does not say whether the range counts cubemaps or faces.
    refuse(name, "a view of some layers of a layered cubemap")
  elseif count < 1 or first + count > shape.layers then
    refuse(name, "a view of layers that its array lacks")
  end
  shape.first_image, shape.layers, shape.images = first, count, count
end

---Makes the shape of an array's first level into that of a view of the array.
---@param shape texcost.TextureShape
---@param view texcost.Fact
---@param name string
local function apply_view(shape, view, name)
  if view.view_type ~= "" then
    with_type(shape, view.view_type, "")
  elseif view.view_format ~= 0 then
    refuse(name, ("a view of an unknown format (0x%x)"):format(view.view_format))
  end
  for axis, extent in ipairs { view.view_width, shape.size[2] and view.view_height } do
    shape.size[axis] = extent > 0 and extent or shape.size[axis]
  end
  shape.size = mipmap.size(shape.size, view.first_level)
  narrow_layers(shape, view, name)
end

---@param shape texcost.TextureShape the texture's
---@param level integer from 0
---@param array texcost.TextureShape
---@param name string
---@return texcost.CapturedLevel level without its `array`
local function find_level(shape, level, array, name)
  local size = packed.stored_size(shape.packing, mipmap.size(shape.size, level))
  local held = packed.stored_size(array.packing, array.size)
  if
    table.concat(size, "x") ~= table.concat(held, "x")
    or shape.element.bytes ~= array.element.bytes
  then
    local format = "a level of %s %s over an array of %s %s"
    local needed, found = table.concat(size, "x"), table.concat(held, "x")
    refuse(name, format:format(needed, shape.element.name, found, array.element.name))
  end
  local offset = (shape.first_image or 0) * stream.product(size) * shape.element.bytes
  size[#size + 1] = shape.images
  return {
    array = 0,
    offset = offset,
    element = shape.element,
    size = size,
    is_whole = shape.images == array.images and not packed.has_blocks(shape.packing),
  }
end

---@param object texcost.Fact one over arrays
---@param arrays texcost.Fact[] all that were recorded
---@param name string
---@return texcost.TextureShape
---@return texcost.CapturedLevel[]
local function read_arrays(object, arrays, name)
  local shape = descriptor.shape(arrays[object.arrays[1]], name)
  local first, last, levels = 1, #object.arrays, {}
  if object.view then
    apply_view(shape, object, name)
    first, last = object.first_level + 1, math.min(last, object.last_level + 1)
  end
  if first > last then
    refuse(name, "a view of levels that its array lacks")
  elseif packed.has_blocks(shape.packing) and #shape.size == 1 then
    refuse(name, "compressed blocks in one dimension")
  end
  for level, index in ipairs(table.move(object.arrays, first, last, 1, {})) do
    levels[level] = find_level(shape, level - 1, descriptor.shape(arrays[index], name), name)
    levels[level].array = index
  end
  -- Only several levels make the hardware normalise coordinates unasked, as `levels` does.
  local is_mipmapped = #levels > 1 or object.memory == "mipmaps" and sampling.is_normalized(object)
  shape.levels = is_mipmapped and #levels or nil
  return shape, levels
end

---The settings that differ from tc.texture's defaults, and that the hardware heeds.
---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@param name string
---@return table<string, any>
local function read_sampling(texture, shape, name)
  local fields = sampling.from_driver(texture, shape)
  local floats = shape.packing or shape.element.kind == "float" or fields.read
  if fields.filter == "linear" and not floats then
    refuse(name, "linear filtering of texels that are read as integers")
  end
  fields.mip_filter = floats and fields.mip_filter or nil
  return fields
end

---@param object texcost.Fact a texture, or a surface whose array no texture covers
---@param arrays texcost.Fact[] all that were recorded
---@param name string
---@return table<string, any> fields of tc.texture, for its type, shape and sampling
---@return texcost.CapturedLevel[] levels none for a texture over a buffer
function descriptor.describe(object, arrays, name)
  local shape, levels
  if object.arrays[1] then
    shape, levels = read_arrays(object, arrays, name)
  else
    shape, levels = descriptor.shape(object, name), {}
  end
  local fields = not object.surface and read_sampling(object, shape, name) or {}
  fields.type, fields.size = (shape.packing or shape.element).name, shape.size
  fields.layers, fields.cubemap, fields.levels = shape.layers, shape.cubemap or nil, shape.levels
  -- The hardware answers any fetch, so the program may have one that a script would be refused.
  fields.any_fetch = not object.surface or nil
  return fields, levels
end

return descriptor
