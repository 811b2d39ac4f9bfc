-- Turns the driver's description of a texture into the fields of tc.texture. The numbers are those
-- of cuda.h.

local element = require "texcost.data.element"
local failure = require "texcost.failure"

local descriptor = {}

local SCALARS = {
  [0x01] = "uchar",
  [0x02] = "ushort",
  [0x03] = "uint",
  [0x08] = "char",
  [0x09] = "short",
  [0x0a] = "int",
  [0x10] = "half",
  [0x20] = "float",
}
local ADDRESSES = { [0] = "wrap", "clamp", "mirror", "border" }
local LINEAR = 1
local LAYERED, CUBEMAP = 0x01, 0x04
local READ_AS_INTEGER, NORMALIZED, SRGB, EXACT_TRILINEAR, SEAMLESS = 0x01, 0x02, 0x10, 0x20, 0x40

---@class texcost.TextureShape
---@field element texcost.Element
---@field size integer[] x first
---@field layers integer?
---@field cubemap boolean?
---@field images integer? layers times faces

---@param name string
---@param setting string
---@return any never
local function refuse(name, setting)
  return failure.input(
    "cannot capture: %s has %s, which an experiment cannot describe. "
      .. "Create the texture without it, or choose another kernel with --kernel",
    name,
    setting
  )
end

---@param bits integer
---@return number
local function float_of(bits)
  return (string.unpack("<f", string.pack("<I4", bits)))
end

---@param fact texcost.Fact an array, or a texture that views a buffer
---@param name string
---@return texcost.TextureShape
function descriptor.shape(fact, name)
  local scalar = SCALARS[fact.format]
    or refuse(name, ("a block-compressed, packed or video format (0x%x)"):format(fact.format))
  local stored = assert(element.named(scalar .. fact.channels))
  if fact.memory == "linear" then
    return { element = stored, size = { fact.bytes // stored.bytes } }
  elseif fact.memory == "pitch" then
    return { element = stored, size = { fact.width, fact.height } }
  end
  local shape = { element = stored, size = { fact.width, fact.height > 0 and fact.height or nil } }
  if fact.flags & (LAYERED | CUBEMAP) ~= 0 then
    shape.images, shape.cubemap = fact.depth, fact.flags & CUBEMAP ~= 0
    shape.layers = fact.flags & LAYERED ~= 0 and fact.depth // (shape.cubemap and 6 or 1) or nil
  elseif fact.depth > 0 then
    shape.size[3] = fact.depth
  end
  return shape
end

---The arrays that a texture can read: a clamp may leave out the smallest mip levels.
---@param texture texcost.Fact
---@return integer[]
function descriptor.arrays(texture)
  local last = math.max(0, math.min(float_of(texture.max_level), #texture.arrays - 1))
  return table.move(texture.arrays, 1, math.ceil(last) + 1, 1, {})
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@param name string
local function check_settings(texture, shape, name)
  local last_level = texture.arrays and #descriptor.arrays(texture) - 1 or 0
  if texture.view == 1 then
    refuse(name, "a resource view")
  elseif texture.flags & SRGB ~= 0 then
    refuse(name, "sRGB conversion")
  elseif texture.anisotropy > 1 then
    refuse(name, ("anisotropic filtering (%d)"):format(texture.anisotropy))
  elseif shape.cubemap and texture.flags & SEAMLESS ~= 0 then
    refuse(name, "seamless cubemap filtering")
  elseif last_level == 0 then
    return
  elseif float_of(texture.bias) ~= 0 then
    refuse(name, "a mip level bias")
  elseif float_of(texture.min_level) > 0 or float_of(texture.max_level) < last_level then
    refuse(name, "a lower or fractional clamp on its mip levels")
  elseif texture.mip_filter == LINEAR and texture.flags & EXACT_TRILINEAR ~= 0 then
    refuse(name, "the trilinear optimisation turned off")
  end
end

---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@return string[] modes one for all axes, or one for each
local function address_modes(texture, shape)
  local modes, alike = {}, true
  for axis = 1, #shape.size do
    modes[axis] = ADDRESSES[texture.address[axis]]
    -- A zeroed descriptor says wrap, which the hardware takes for clamp.
    if
      texture.flags & NORMALIZED == 0
      and texture.memory ~= "mipmaps"
      and modes[axis] ~= "border"
    then
      modes[axis] = "clamp"
    end
    alike = alike and modes[axis] == modes[1]
  end
  return alike and { modes[1] } or modes
end

---@param texture texcost.Fact
---@param stored texcost.Element
---@param as_floats boolean
---@return number[]? border nil if it is all zeros
local function border_of(texture, stored, as_floats)
  local border, any = {}, false
  for channel = 1, stored.channels do
    local bits = texture.border[channel]
    local signed = stored.kind == "signed" and string.unpack("<i4", string.pack("<I4", bits))
    border[channel], any = as_floats and float_of(bits) or signed or bits, any or bits ~= 0
  end
  return any and border or nil
end

---The settings that differ from tc.texture's defaults, and that the hardware heeds.
---@param texture texcost.Fact
---@param shape texcost.TextureShape
---@param name string
---@return table<string, any>
function descriptor.sampling(texture, shape, name)
  check_settings(texture, shape, name)
  local stored = shape.element
  local scaled = stored.kind ~= "float"
    and stored.bits < 32
    and texture.flags & READ_AS_INTEGER == 0
  local fields = { read = scaled and "normalized" or nil }
  if texture.memory == "linear" then
    return fields
  end
  local as_floats, modes = scaled or stored.kind == "float", address_modes(texture, shape)
  if texture.filter == LINEAR and not as_floats then
    refuse(name, "linear filtering of texels that are read as integers")
  end
  fields.filter = texture.filter == LINEAR and "linear" or nil
  fields.mip_filter = texture.memory == "mipmaps" and texture.mip_filter == LINEAR and "linear"
    or nil
  fields.normalized = texture.flags & NORMALIZED ~= 0 or nil
  fields.address = #modes > 1 and modes or modes[1] ~= "clamp" and modes[1] or nil
  if table.concat(modes):find("border") then
    fields.border = border_of(texture, stored, as_floats)
  end
  return fields
end

return descriptor
