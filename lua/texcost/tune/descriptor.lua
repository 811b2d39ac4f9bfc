-- A texture as a change expects it: its format and modes, whatever its size and contents.

local descriptor = {}

local AXIS_NAMES = { "x", "y", "z" }
descriptor.SIZE_NAMES = { "width", "height", "depth" }

---@class texcost.Descriptor with only the modes that take effect
---@field kind "unsigned"|"signed"|"float"
---@field bits integer
---@field channels integer
---@field memory "array"|"linear"|"pitch"
---@field dimensions integer without layers
---@field layered boolean
---@field filter "point"|"linear"
---@field read "element"|"normalized"
---@field normalized boolean
---@field address ("wrap"|"clamp"|"mirror"|"border")[] for each dimension
---@field border integer[] the bits of a float for each channel; empty if no axis has a border

---@class texcost.TextureAxis
---@field slot integer its place in a cudaExtent, where layers are third
---@field name "x"|"y"|"z"|"layer"|"index" as the fetch's argument
---@field size_name "width"|"height"|"depth"
---@field is_integer boolean a layer, or an index into linear memory
---@field normalized boolean
---@field mode "wrap"|"clamp"|"mirror"|"border"
---@field filters boolean the hardware blends along it

---@param texture texcost.TexturePlan|texcost.Descriptor
---@return boolean whether it has integers that are read as floats
function descriptor.is_scaled(texture)
  return texture.kind ~= "float" and texture.read == "normalized" and texture.bits < 32
end

---@param texture texcost.TexturePlan|texcost.Descriptor
---@return boolean
function descriptor.gives_floats(texture)
  return texture.kind == "float" or descriptor.is_scaled(texture)
end

---@param texture texcost.TexturePlan
---@return texcost.Descriptor
function descriptor.of(texture)
  local has_modes, address, border = texture.memory ~= "linear", {}, {}
  local normalized = has_modes and texture.normalized == true
  for place in ipairs(texture.size) do
    local mode = has_modes and texture.address[place] or "border"
    address[place] = (mode == "wrap" or mode == "mirror") and not normalized and "clamp" or mode
    for channel = 1, mode == "border" and texture.channels or 0 do
      border[channel] = has_modes and texture.border[channel] or 0
    end
  end
  return {
    kind = texture.kind,
    bits = texture.bits,
    channels = texture.channels,
    memory = texture.memory,
    dimensions = #texture.size,
    layered = texture.layers > 0,
    filter = has_modes and texture.filter or "point",
    read = descriptor.is_scaled(texture) and "normalized" or "element",
    normalized = normalized,
    address = address,
    border = border,
  }
end

---@param texture texcost.TexturePlan
---@return integer[] by an axis's slot; 1 where there is none
function descriptor.size_of(texture)
  return { texture.size[1], texture.size[2] or 1, texture.size[3] or math.max(texture.layers, 1) }
end

---In the order of a fetch's arguments.
---@param texture texcost.Descriptor
---@return texcost.TextureAxis[]
function descriptor.axes(texture)
  local axes = {}
  local function add(slot, name, mode)
    local is_integer = name ~= AXIS_NAMES[slot]
    axes[#axes + 1] = {
      slot = slot,
      name = name,
      size_name = descriptor.SIZE_NAMES[slot],
      is_integer = is_integer,
      normalized = texture.normalized and not is_integer,
      mode = mode,
      filters = not is_integer and texture.filter == "linear" and descriptor.gives_floats(texture),
    }
  end
  for slot, mode in ipairs(texture.address) do
    add(slot, texture.memory == "linear" and "index" or AXIS_NAMES[slot], mode)
  end
  if texture.layered then
    add(3, "layer", "clamp")
  end
  return axes
end

---@param texture texcost.Descriptor
---@return string the CUDA function that reads it
function descriptor.function_name(texture)
  if texture.memory == "linear" then
    return "tex1Dfetch"
  end
  return ("tex%dD%s"):format(texture.dimensions, texture.layered and "Layered" or "")
end

---@param texel { kind: string, bits: integer }
---@return integer the code that a normalised read turns into 1
function descriptor.full_scale(texel)
  return (1 << texel.bits - (texel.kind == "signed" and 1 or 0)) - 1
end

---The hardware rounds a border colour to a half toward zero.
---@param value number finite
---@return number
local function truncate_to_half(value)
  local magnitude, step = math.min(math.abs(value), 65504), 2.0 ^ -24
  while magnitude >= step * 2048 do
    step = step * 2
  end
  return (value < 0 and -1 or 1) * (magnitude // step * step)
end

---A channel of the border colour as a texel holds it: a float's value, or an integer's code. This
---is `border_texel` of variants/sampler/texel.cuh.
---@param texture texcost.Descriptor
---@param channel integer
---@return number
function descriptor.border_texel(texture, channel)
  local bytes = string.pack("<I4", texture.border[channel] or 0)
  local value = string.unpack("<f", bytes)
  if texture.kind == "float" then
    return texture.bits == 16 and value - value == 0 and truncate_to_half(value) or value
  elseif not descriptor.is_scaled(texture) then
    return (string.unpack((texture.kind == "signed" and "<i" or "<I") .. texture.bits // 8, bytes))
  end
  local sign = value < 0 and texture.kind == "signed" and -1 or 1
  local kept = texture.bits + (texture.kind == "signed" and 3 or 4)
  local fixed = sign * value > 0 and math.floor(math.min(sign * value, 1) * (1 << kept)) or 0
  return sign * ((fixed * descriptor.full_scale(texture) + (1 << kept - 1) - 1) >> kept)
end

return descriptor
