-- The fields of tc.texture that say how it is sampled: those of CUDA's texture descriptor.
-- Each is a row of FIELDS, which drives validation, the plan and the script that `capture` writes.

local core = require "texcost.core"
local element = require "texcost.data.element"
local packed = require "texcost.script.packed"

local sampling = {}

---@alias texcost.Sampling table<string, any> each field's value, as texcost.TexturePlan has it

---@alias texcost.ReadSampling
---| fun(spec: texcost.FieldReader, stored: texcost.Element, name: string, axes: integer): any

---`read` validates the script's value, and returns the plan's. `from_driver` takes a descriptor
---that `capture` recorded, and returns the value for a script, or nil for the default.
---@class texcost.SamplingField
---@field name string
---@field read texcost.ReadSampling
---@field from_driver fun(texture: texcost.Fact, shape: texcost.TextureShape, name: string): any
---@field affects_linear_memory boolean? the hardware ignores the others for linear memory

-- The numbers of cuda.h.
local DRIVER_ADDRESSES = { [0] = "wrap", "clamp", "mirror", "border" }
local DRIVER_LINEAR = 1
local DRIVER_READ_AS_INTEGER, DRIVER_NORMALIZED = 0x01, 0x02
local DRIVER_SRGB, DRIVER_EXACT_TRILINEAR, DRIVER_SEAMLESS = 0x10, 0x20, 0x40

local MOST_ANISOTROPY, LARGEST_HALF = 16, 65504
-- No texture has this many levels, so a bias or a clamp gains nothing from passing it.
local LEVEL_RANGE = 1000

local ADDRESSES = { "clamp", "wrap", "mirror", "border" }

---@param value number
---@return integer
local function bits_of(value)
  return (string.unpack("<I4", string.pack("<f", value)))
end

---@param bits integer
---@return number
local function float_of(bits)
  return (string.unpack("<f", string.pack("<I4", bits)))
end

---@param value number NaN counts as 0, as it does for the hardware
---@param low number
---@param high number
---@return number
local function limit(value, low, high)
  return value ~= value and 0.0 or math.max(low, math.min(value, high)) + 0.0
end

---@param spec texcost.FieldReader
---@param stored texcost.Element
---@return "element"|"normalized"
local function read_mode(spec, stored)
  local mode = spec:choice("read", { "element", "normalized" })
  if packed.named(spec.values.type) then
    return "element"
  elseif mode == "normalized" and (stored.kind == "float" or stored.bits > 16) then
    spec:fail(
      "read",
      'read = "normalized" takes 8 and 16-bit integers, not %s; use read = "element" '
        .. "(for coordinates from 0 to 1, set normalized = true)",
      stored.name
    )
  end
  return mode
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return "normalized"?
local function mode_from_driver(texture, shape)
  local scalable = shape.element.kind ~= "float" and shape.element.bits < 32
  local is_scaled = shape.reading == "normalized" or texture.flags & DRIVER_READ_AS_INTEGER == 0
  return scalable and is_scaled and "normalized" or nil
end

---@param spec texcost.FieldReader
---@param stored texcost.Element
---@param name string
---@return "point"|"linear"
local function read_filter(spec, stored, name)
  local filter, mode = spec:choice(name, { "point", "linear" }), read_mode(spec, stored)
  if filter == "linear" and stored.kind ~= "float" and mode == "element" then
    spec:fail(
      name,
      '%s = "linear" needs a fetch that returns floats, but %s is read as integers; '
        .. 'use %s, or %s = "point"',
      name,
      stored.name,
      stored.bits <= 16 and 'read = "normalized"' or 'type = "float"',
      name
    )
  end
  return filter
end

---@param texture texcost.Fact
---@param name string
---@return "linear"?
local function filter_from_driver(texture, _, name)
  return texture[name] == DRIVER_LINEAR and "linear" or nil
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@param name string
---@return "linear"?
local function level_filter_from_driver(texture, shape, name)
  return shape.levels and filter_from_driver(texture, shape, name)
end

---The last mode repeats over the texture's own axes only. The hardware filters a 1D texture as a 2D
---one at y = 0, so a border on y would make up half of each value.
---@param spec texcost.FieldReader
---@param axes integer
---@return string[] modes three
local function read_address(spec, _, _, axes)
  local given, modes = spec:list("address", "string", 3) or {}, {}
  for axis = 1, 3 do
    local mode = given[axis] or axis <= axes and given[#given] or "clamp"
    modes[axis] = spec:choice("address", ADDRESSES, mode)
  end
  return modes
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@param axis integer
---@return string mode the one that the hardware applies
local function effective_address(texture, shape, axis)
  local mode = DRIVER_ADDRESSES[texture.address[axis]]
  -- Wrap, which a zeroed descriptor has, and mirror act as clamp without this flag, even on mip
  -- levels. Only a cubemap does not need it.
  local normalized = texture.flags & DRIVER_NORMALIZED ~= 0 or shape.cubemap
  return (normalized or mode == "border") and mode or "clamp"
end

---The texture's own axes, and y too where a 1D texture has a border there.
---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return integer
local function addressed_axes(texture, shape)
  local plain_1d = #shape.size == 1 and not shape.layers
  return plain_1d and effective_address(texture, shape, 2) == "border" and 2 or #shape.size
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return (string|string[])? modes one for all axes, or one for each
local function address_from_driver(texture, shape)
  local modes, axes = {}, addressed_axes(texture, shape)
  local alike = axes == #shape.size
  for axis = 1, axes do
    modes[axis] = effective_address(texture, shape, axis)
    alike = alike and modes[axis] == modes[1]
  end
  return not alike and modes or modes[1] ~= "clamp" and modes[1] or nil
end

---The border is given as a fetch returns it, like CUDA's borderColor.
---@param spec texcost.FieldReader
---@param stored texcost.Element
---@return integer[] bits of four channels
local function read_border(spec, stored)
  local mode, given, bits = read_mode(spec, stored), spec:list("border", "number", 4) or {}, {}
  local integers = stored.kind ~= "float" and mode == "element"
  for channel = 1, 4 do
    local value = given[channel] or (type(spec.values.border) == "number" and given[1]) or 0
    if mode == "normalized" and not (value >= -1 and value <= 1) then
      spec:refuse("border", "a value as the fetch returns it, from -1 to 1", value)
    elseif mode == "element" and not core.pack_scalars(stored, { value }, 1) then
      spec:refuse("border", element.expectation(stored), value)
    end
    bits[channel] = integers and value & 0xffffffff or bits_of(value)
  end
  return bits
end

---A channel of a recorded border, brought into its texel's range as the hardware does it.
---@param bits integer
---@param stored texcost.Element
---@param is_scaled any whether it is read as normalized
---@return number
local function border_value(bits, stored, is_scaled)
  local value = float_of(bits)
  if is_scaled then
    return limit(value, -1, 1)
  elseif stored.kind ~= "float" then
    local format = ("<%s%d"):format(stored.kind == "signed" and "i" or "I", stored.bits // 8)
    return (string.unpack(format, string.pack("<I4", bits)))
  end
  local overflows = stored.bits == 16 and math.abs(value) > LARGEST_HALF and value * 0 == 0
  return overflows and limit(value, -LARGEST_HALF, LARGEST_HALF) or value
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return number[]? border nil if it is all zeros, or if no axis uses it
local function border_from_driver(texture, shape)
  local stored = shape.packing and shape.packing.returned or shape.element
  local border, used, any = {}, false, false
  for axis = 1, addressed_axes(texture, shape) do
    used = used or effective_address(texture, shape, axis) == "border"
  end
  for channel = 1, stored.channels do
    local bits = texture.border[channel]
    border[channel], any =
      border_value(bits, stored, mode_from_driver(texture, shape)), any or bits ~= 0
  end
  return used and any and border or nil
end

---@param spec texcost.FieldReader
---@return boolean
local function read_normalized(spec)
  local mipmapped, normalized = spec.values.levels ~= nil, spec:typed("normalized", "boolean")
  if mipmapped and normalized == false then
    spec:fail("normalized", "a texture with levels has coordinates from 0 to 1: normalized = true")
  end
  return normalized or mipmapped
end

---@param texture texcost.Fact
---@return true?
function sampling.is_normalized(texture)
  return texture.flags & DRIVER_NORMALIZED ~= 0 or nil
end

---@param spec texcost.FieldReader
---@param name string
---@return true?
local function read_flag(spec, _, name)
  return spec:typed(name, "boolean") or nil
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return true?
local function srgb_from_driver(texture, shape)
  local is_colour = shape.element.scalar == "uchar" and mode_from_driver(texture, shape)
  local is_srgb = shape.reading == "srgb" or texture.flags & DRIVER_SRGB ~= 0
  return (shape.packing or is_colour) and is_srgb or nil
end

---@param spec texcost.FieldReader
---@return integer?
local function read_anisotropy(spec)
  local ratio = spec:integer("anisotropy", 1)
  if ratio and ratio > MOST_ANISOTROPY then
    spec:refuse("anisotropy", ("a whole number from 1 to %d"):format(MOST_ANISOTROPY))
  end
  return ratio ~= 1 and ratio or nil
end

---@param texture texcost.Fact
---@return integer?
local function anisotropy_from_driver(texture)
  return texture.anisotropy > 1 and math.min(texture.anisotropy, MOST_ANISOTROPY) or nil
end

---Whether a level is worked out at all. With anisotropy it may decide how many samples are taken.
---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return boolean
local function has_detail_level(texture, shape)
  return (shape.levels or 1) > 1 or texture.anisotropy > 1
end

---@param spec texcost.FieldReader
---@return integer? bits
local function read_level_bias(spec)
  local bias = spec:typed("level_bias", "number") or 0
  if limit(bias, -LEVEL_RANGE, LEVEL_RANGE) ~= bias then
    spec:refuse("level_bias", ("a number within +-%d"):format(LEVEL_RANGE))
  end
  return bias ~= 0 and bits_of(bias) or nil
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return number?
local function level_bias_from_driver(texture, shape)
  local bias = limit(float_of(texture.bias), -LEVEL_RANGE, LEVEL_RANGE)
  return has_detail_level(texture, shape) and bias ~= 0 and bias or nil
end

---The lower may lie above the upper, as in a program that sets only that one.
---@param spec texcost.FieldReader
---@return integer[]? bits
local function read_level_clamp(spec)
  local given, bits = spec:list("level_clamp", "number", 2), {}
  for index, level in ipairs(given or {}) do
    if #given ~= 2 or limit(level, 0, LEVEL_RANGE) ~= level then
      spec:refuse("level_clamp", ("{ lowest, highest }, from 0 to %d"):format(LEVEL_RANGE), level)
    end
    bits[index] = bits_of(math.abs(level))
  end
  return given and bits
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return number[]?
local function level_clamp_from_driver(texture, shape)
  local last = (shape.levels or 1) - 1
  local low = limit(float_of(texture.min_level), 0, last)
  local high = limit(float_of(texture.max_level), 0, last)
  return (low > 0 or high < last) and { low, high } or nil
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return true?
local function exact_trilinear_from_driver(texture, shape)
  return has_detail_level(texture, shape) and texture.flags & DRIVER_EXACT_TRILINEAR ~= 0 or nil
end

---@param spec texcost.FieldReader
---@return true?
local function read_seamless(spec)
  local seamless = spec:typed("seamless", "boolean")
  if seamless and not spec.values.cubemap then
    spec:fail("seamless", "seamless needs cubemap = true")
  end
  return seamless or nil
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return true?
local function seamless_from_driver(texture, shape)
  return shape.cubemap and texture.flags & DRIVER_SEAMLESS ~= 0 or nil
end

---In the order in which `capture` writes them.
---@type texcost.SamplingField[]
sampling.FIELDS = {
  { name = "filter", read = read_filter, from_driver = filter_from_driver },
  { name = "mip_filter", read = read_filter, from_driver = level_filter_from_driver },
  { name = "address", read = read_address, from_driver = address_from_driver },
  { name = "border", read = read_border, from_driver = border_from_driver },
  { name = "normalized", read = read_normalized, from_driver = sampling.is_normalized },
  { name = "read", read = read_mode, from_driver = mode_from_driver, affects_linear_memory = true },
  { name = "srgb", read = read_flag, from_driver = srgb_from_driver, affects_linear_memory = true },
  { name = "anisotropy", read = read_anisotropy, from_driver = anisotropy_from_driver },
  { name = "level_bias", read = read_level_bias, from_driver = level_bias_from_driver },
  { name = "level_clamp", read = read_level_clamp, from_driver = level_clamp_from_driver },
  { name = "exact_trilinear", read = read_flag, from_driver = exact_trilinear_from_driver },
  { name = "seamless", read = read_seamless, from_driver = seamless_from_driver },
}

---@param spec texcost.FieldReader a tc.texture
---@param stored texcost.Element of a packed type, what a fetch returns
---@param axes integer how many extents its size has
---@return texcost.Sampling
function sampling.read(spec, stored, axes)
  local values = {}
  for _, field in ipairs(sampling.FIELDS) do
    values[field.name] = field.read(spec, stored, field.name, axes)
  end
  values.clamps_levels = values.level_clamp and true
  return values
end

---The fields of a recorded descriptor that differ from the defaults, and that affect its fetches.
---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return table<string, any> fields for tc.texture
function sampling.from_driver(texture, shape)
  local values = {}
  for _, field in ipairs(sampling.FIELDS) do
    if texture.memory ~= "linear" or field.affects_linear_memory then
      values[field.name] = field.from_driver(texture, shape, field.name)
    end
  end
  return values
end

return sampling
