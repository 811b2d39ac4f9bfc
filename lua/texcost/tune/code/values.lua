-- The code that turns a texture's values into a copy's texels, and back.

local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"

local values = {}

---@param texel { kind: string, bits: integer }
---@return boolean
local function is_half(texel)
  return texel.kind == "float" and texel.bits == 16
end

---The type that the user's fetch gives.
---@param made texcost.Design
---@param channels integer?
---@return string
function values.result_type(made, channels)
  local texture = made.texture
  if descriptor.gives_floats(texture) then
    return cuda.type("float", 32, channels or texture.channels)
  end
  return cuda.type(texture.kind, texture.bits, channels or texture.channels)
end

---The type in which the reader gives the original's texels: halves as floats, integers as such.
---@param made texcost.Design
---@return string
function values.raw_type(made)
  local texture = made.texture
  return cuda.type(texture.kind, texture.kind == "float" and 32 or texture.bits, texture.channels)
end

---@param made texcost.Design
---@param channels integer?
---@return string
function values.stored_type(made, channels)
  return cuda.type(made.texel.kind, made.texel.bits, channels or made.texel.channels)
end

---The border colour as the copy holds it.
---@param made texcost.Design
---@param channels integer
---@return string
function values.stored_border(made, channels)
  local texture = made.texture
  return cuda.vector(values.stored_type(made, channels), channels, function(channel)
    local value = descriptor.border_texel(texture, (channel - 1) % texture.channels + 1)
    if made.texel.kind ~= "float" then
      return ("%s(%d)"):format(made.texel.kind == "signed" and "int" or "u32", value)
    end
    return (is_half(made.texel) and "float_to_half(%s)" or "%s"):format(cuda.float(value))
  end)
end

---A code of the original, or a blend of its codes, as a normalised read gives it.
---@param texture texcost.Descriptor
---@param code string a float
---@param is_exact boolean
---@return string
local function scaled(texture, code, is_exact)
  local steps = descriptor.full_scale(texture)
  local value = ("%s * (1.0f / %d)"):format(code, steps)
  if is_exact then
    -- Point sampling divides exactly, as a reciprocal in two parts does.
    local low = cuda.float(1 / steps - string.unpack("f", string.pack("f", 1 / steps)))
    value = ("fmaf(%s, 1.0f / %d, %s * %s)"):format(code, steps, code, low)
  end
  return texture.kind == "signed" and ("fmaxf(%s, -1.0f)"):format(value) or value
end

---The value of a channel that the reader gave.
---@param made texcost.Design
---@param raw string
---@return string
function values.from_raw(made, raw)
  return descriptor.is_scaled(made.texture)
      and scaled(made.texture, ("float(%s)"):format(raw), false)
    or raw
end

---What is stored for a channel that the reader gave. It may use `low` and `span`.
---@param made texcost.Design
---@param raw string
---@return string
function values.encoded(made, raw)
  if not made.narrowing then
    return (is_half(made.texel) and "float_to_half(%s)" or "%s"):format(raw)
  elseif is_half(made.texel) then
    return ("float_to_half(%s / span)"):format(raw)
  end
  local form = "u32(saturated((%s - low) / span) * %d + 0.5f)"
  return form:format(values.from_raw(made, raw), descriptor.full_scale(made.texel))
end

---The entry's `scale`. Loads give a code as it is, and the texture unit as a share of the largest.
---@param made texcost.Design one with narrower texels
---@return string
function values.scale(made)
  local is_share = is_half(made.texel) or made.layout.reads == "texture"
  return is_share and "span" or "span / " .. descriptor.full_scale(made.texel)
end

---The most that narrowing can move a value, from the entry `e`.
---@param made texcost.Design one with narrower texels
---@return string
function values.step(made)
  if is_half(made.texel) then
    return "e.scale * 32"
  end
  local steps = descriptor.full_scale(made.texel)
  return made.layout.reads == "texture" and "e.scale * 2 / " .. steps or "e.scale * 2"
end

---A loaded channel as a number that can be blended.
---@param made texcost.Design
---@param code string
---@return string
function values.widened(made, code)
  if is_half(made.texel) then
    return ("half_to_float(%s)"):format(code)
  end
  local is_code = made.texel.kind ~= "float" and descriptor.gives_floats(made.texture)
  return (is_code and "code_to_float(%s)" or "%s"):format(code)
end

---The bits that a fetch returns for a channel, from what was read, and perhaps blended.
---@param made texcost.Design
---@param read string
---@return string
function values.returned_bits(made, read)
  local texture = made.texture
  if made.narrowing then
    read = (is_half(made.texel) and "%s * e.scale" or "fmaf(%s, e.scale, e.low)"):format(read)
  elseif descriptor.is_scaled(texture) and made.layout.reads ~= "texture" then
    read = scaled(texture, read, texture.filter == "point")
  end
  return (descriptor.gives_floats(texture) and "as_bits(%s)" or "u32(%s)"):format(read)
end

return values
