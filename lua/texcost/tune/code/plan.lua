-- The function `plan`, which tests a texture's format and size, and says what copy it needs.

local conditions = require "texcost.tune.conditions"
local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"

local plan = {}

local PITCH_ALIGNMENT = 512

local KINDS = { signed = "SIGNED_TEXELS", unsigned = "UNSIGNED_TEXELS", float = "FLOAT_TEXELS" }
local MODES = { wrap = "WRAPS", clamp = "CLAMPS", mirror = "MIRRORS", border = "HAS_BORDER" }
local MEMORIES = {
  array = "IN_ARRAY",
  linear = "IN_LINEAR_MEMORY",
  pitch = "IN_PITCHED_MEMORY",
  buffer = "IN_BUFFER",
  original = "IN_PLACE",
}

local PLAN = [[
// Whether the change suits a texture and, if so, what copy it needs.
TEXCOST_PLANNER bool plan(const tc_description &t, tc_description &copy)
{
    const tc_description measured = $measured;
    if ($unsuited)
        return false;
    copy = $copy;
    copy.row_bytes = $row_bytes;
    return true;
}]]

local DESCRIPTION = [[
{$kind, $bits, $channels, $memory, $layered,
    $size, 0,
    $filters, $reads_normalized, $normalized, {$address}, {$border}}]]

---@param texture texcost.Descriptor
---@param size string[] three
---@param memory string
---@return string
local function description(texture, size, memory)
  local address, border = {}, {}
  for slot = 1, 3 do
    address[slot] = MODES[memory ~= "linear" and texture.address[slot] or "clamp"]
  end
  for channel, bits in ipairs(texture.border) do
    border[channel] = bits == 0 and "0" or ("0x%08x"):format(bits)
  end
  return cuda.fill(DESCRIPTION, {
    kind = KINDS[texture.kind],
    bits = texture.bits,
    channels = texture.channels,
    memory = MEMORIES[memory],
    layered = tostring(texture.layered),
    size = table.concat(size, ", "),
    filters = tostring(texture.filter == "linear"),
    reads_normalized = tostring(texture.read == "normalized"),
    normalized = tostring(texture.normalized),
    address = table.concat(address, ", "),
    border = table.concat(border, ", "),
  })
end

---How many texels the copy has along each of its own three axes.
---@param made texcost.Design
---@param prefix string before the name of each size
---@param absent string for an axis that it lacks
---@return string[]
function plan.extent(made, prefix, absent)
  local extent = { absent, absent, absent }
  for place, axis in ipairs(design.stored_order(made)) do
    local padding = axis == made.special and made.padding > 0 and " + " .. made.padding or ""
    extent[axis.name == "layer" and 3 or place] = prefix .. axis.size_name .. padding
  end
  return extent
end

---@param made texcost.Design
---@return string[] three
local function allocated_size(made)
  local extent = plan.extent(made, "t.", "0")
  if made.layout.reads == "indexed" then
    return { cuda.each(made.axes, "t.$size_name", " * "), "0", "0" }
  end
  for slot = 1, made.layout.is_bricked and made.texture.dimensions or 0 do
    extent[slot] = ("(%s + 3) / 4 * 4"):format(extent[slot])
  end
  return extent
end

---Code that loads texels, or reads them by index, converts the stored codes itself.
---@param made texcost.Design
---@return texcost.Descriptor
local function descriptor_of_copy(made)
  local texture, texel, by_hardware = made.texture, made.texel, made.layout.reads == "texture"
  local address, border = {}, {}
  for _, axis in ipairs(by_hardware and design.stored_order(made) or {}) do
    address[#address + 1] = axis ~= made.special and axis.mode or nil
  end
  for channel = 1, by_hardware and texture.border[1] and texel.channels or 0 do
    border[channel] = made.narrowing and 0 or texture.border[(channel - 1) % texture.channels + 1]
  end
  local is_scaled = texel.kind ~= "float" and descriptor.gives_floats(texture)
  return {
    kind = not by_hardware and texel.bits == 16 and texel.kind == "float" and "unsigned"
      or texel.kind,
    bits = texel.bits,
    channels = texel.channels,
    memory = texture.memory,
    dimensions = #address,
    layered = by_hardware and (texture.layered or made.special ~= nil),
    filter = by_hardware and not made.layout.is_point and texture.filter or "point",
    read = by_hardware and is_scaled and "normalized" or "element",
    normalized = by_hardware and texture.normalized,
    address = address,
    border = border,
  }
end

---@param made texcost.Design
---@return string an expression for the conditions on sizes, which is true if one fails
local function unsuited(made)
  local faults = { "!samples_as(t, measured)" }
  for _, condition in ipairs(made.conditions) do
    if condition.test == "size" then
      local bound = condition.least and " < " .. condition.least or " > " .. condition.most
      faults[#faults + 1] = "t." .. descriptor.SIZE_NAMES[condition.axis] .. bound
    elseif condition == conditions.find(made.conditions, "count") then
      local spare = condition.spare > 0 and " + " .. condition.spare or ""
      local factor = "u64(t.$size_name" .. spare .. ")"
      faults[#faults + 1] = ("%s > %d"):format(cuda.each(made.axes, factor, " * "), condition.most)
    end
  end
  if made.memory == "original" and made.texture.memory == "pitch" then
    faults[#faults + 1] = "u64(t.row_bytes) * t.height * 8 / (t.bits * t.channels) >> 31"
  end
  return table.concat(faults, " ||\n    ")
end

---@param made texcost.Design
---@return string
function plan.code(made)
  local has_axis = { "0", "0", "0" }
  for _, axis in ipairs(made.axes) do
    has_axis[axis.slot] = "1"
  end
  local row_bytes = ("copy.width * %d"):format(made.texel.bits // 8 * made.texel.channels)
  if made.memory == "pitch" then
    row_bytes = ("(%s + %d) & ~%du"):format(row_bytes, PITCH_ALIGNMENT - 1, PITCH_ALIGNMENT - 1)
  end
  return cuda.fill(PLAN, {
    measured = description(made.texture, has_axis, made.texture.memory),
    unsuited = unsuited(made),
    copy = description(descriptor_of_copy(made), allocated_size(made), made.memory),
    row_bytes = made.memory == "original" and "t.row_bytes" or row_bytes,
  })
end

return plan
