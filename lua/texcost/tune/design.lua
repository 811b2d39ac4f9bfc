-- One layout and one form of texel, worked out for one target: all that its code is written from.

local targets = require "texcost.tune.targets"
local texels = require "texcost.tune.texels"

local design = {}

local PITCH_ALIGNMENT, BRICK_SIDE = 512, 4
local ROUNDED = "Texels are rounded, and the precision was checked on this data only."

design.KEPT_UP_TO_DATE = "The copy is converted again whenever the texels change."

---@class texcost.DesignAxis: texcost.TargetAxis
---@field blends boolean the code blends two texels along it
---@field is_inside boolean it needs no clamp
---@field is_absent boolean it has one texel, which every fetch reads

---@class texcost.Design
---@field target texcost.Target
---@field layout texcost.Layout
---@field form texcost.TexelForm
---@field axes texcost.DesignAxis[]
---@field blends boolean along any axis
---@field gives_floats boolean
---@field channels integer of a fetch
---@field stored_channels integer
---@field border number[]?
---@field copy "none"|"view"|"buffer"|"texture" as in harness/variant/change.h
---@field is_converted boolean the texels are copied into storage of its own
---@field memory "array"|"pitch"|"linear"|nil of the new texture
---@field extra_layer boolean paired layers start with the border and the first slice
---@field assumes string[]

---@param axis texcost.TargetAxis
---@param place integer
---@param layout texcost.Layout
---@return texcost.DesignAxis
local function resolve(axis, place, layout)
  local resolved = {}
  for key, value in pairs(axis) do
    resolved[key] = value
  end
  local trusts_centres = layout.trusts_centres == true or layout.trusts_centres == place
  resolved.blends = axis.filters and (axis.off_centre or not trusts_centres)
  resolved.is_inside = layout.trusts_range == true
    and not axis[resolved.blends and "at_edge" or "past_edge"]
  resolved.is_absent = layout.reads ~= "texture"
    and axis.size == 1
    and (resolved.is_inside or axis.mode ~= "border")
  resolved.blends = resolved.blends and not resolved.is_absent
  return resolved
end

---@param axes texcost.DesignAxis[]
---@param form string with a place for the names of the axes that pass the test
---@param test fun(axis: texcost.DesignAxis): boolean
---@return string?
local function sentence(axes, form, test)
  local names = {}
  for _, axis in ipairs(axes) do
    names[#names + 1] = test(axis) and (axis.is_integer and "the " or "") .. axis.name or nil
  end
  local last = table.remove(names)
  return last and form:format(names[1] and table.concat(names, ", ") .. " and " .. last or last)
end

---@param made texcost.Design
---@return string[]
local function assumptions(made)
  local assumes = {}
  local function add(text)
    assumes[#assumes + 1] = text
  end
  add(sentence(made.axes, "Every fetch lies at a texel's centre in %s.", function(axis)
    return axis.filters and not axis.blends and not axis.is_absent
  end))
  local outside = "No fetch reaches past the texture's edge in %s; one that did would read other "
    .. "memory."
  add(sentence(made.axes, outside, function(axis)
    return axis.is_inside and not axis.is_absent
  end))
  add(sentence(made.axes, "The texture has one texel in %s, and fetches read it.", function(axis)
    return axis.is_absent
  end))
  add(made.form.assumes)
  add(made.form.rounds and ROUNDED or nil)
  add(made.is_converted and design.KEPT_UP_TO_DATE or nil)
  return assumes
end

---@param target texcost.Target
---@param layout texcost.Layout
---@param is_narrowed boolean
---@return "none"|"view"|"buffer"|"texture"
local function copy_for(target, layout, is_narrowed)
  if layout.reads ~= "loads" then
    return layout.is_point and not is_narrowed and "view" or "texture"
  end
  local is_rearranged = layout.is_bricked or layout.is_paired
  local is_there = target.texture.memory ~= "array" and not is_narrowed and not is_rearranged
  return is_there and "none" or "buffer"
end

---Nil where the texels cannot be narrowed so.
---@param target texcost.Target
---@param layout texcost.Layout
---@param narrowing texcost.Narrowing?
---@return texcost.Design?
function design.new(target, layout, narrowing)
  local form = texels.original(target) ---@type texcost.TexelForm?
  if narrowing then
    form = texels.narrowed(target, narrowing)
  end
  if not form then
    return nil
  end
  local texture, axes, blends = target.texture, {}, false
  for place, axis in ipairs(target.axes) do
    axes[place] = resolve(axis, place, layout)
    blends = blends or axes[place].blends
  end
  local made = {
    target = target,
    layout = layout,
    form = form,
    axes = axes,
    blends = blends,
    gives_floats = targets.gives_floats(texture),
    channels = texture.channels,
    stored_channels = texture.channels * (layout.is_paired and 2 or 1),
    border = texels.border(target),
    copy = copy_for(target, layout, narrowing ~= nil),
    memory = layout.reads ~= "loads" and (layout.memory or texture.memory) or nil,
    extra_layer = layout.is_paired == true
      and layout.layer_axis ~= nil
      and axes[3].mode == "border",
  }
  made.is_converted = made.copy == "buffer" or made.copy == "texture"
  made.assumes = assumptions(made)
  return made
end

---The axes in the order of the new storage, where layers come last.
---@param made texcost.Design
---@return integer[] places in `made.axes`
function design.stored_order(made)
  local order, last = {}, made.layout.layer_axis
  for place in ipairs(made.axes) do
    order[#order + 1] = place ~= last and place or nil
  end
  order[#order + 1] = last
  return order
end

---How many texels are stored along each of the original's axes.
---@param made texcost.Design
---@return integer[] three
function design.extent(made)
  local extent = { 1, 1, 1 }
  for place, axis in ipairs(made.axes) do
    extent[place] = axis.size
  end
  extent[3] = extent[3] + (made.extra_layer and 1 or 0)
  return extent
end

local function round_up(number, step)
  return number + -number % step
end

---@param made texcost.Design
---@return integer bytes of one copy
---@return integer row_bytes
function design.measure(made)
  local extent, texel = design.extent(made), made.form.bits // 8 * made.stored_channels
  for place, axis in ipairs(made.layout.is_bricked and made.axes or {}) do
    extent[place] = round_up(axis.size, axis.is_integer and 1 or BRICK_SIDE)
  end
  local row_bytes = round_up(extent[1] * texel, made.memory == "pitch" and PITCH_ALIGNMENT or 1)
  return row_bytes * extent[2] * extent[3], row_bytes
end

---The border colour of the new texture, for each stored channel.
---@param made texcost.Design
---@return number[]
function design.stored_border(made)
  local form, colour = made.form, { 0, 0, 0, 0 }
  for channel = 1, made.border and made.stored_channels or 0 do
    local value = made.border[(channel - 1) % made.channels + 1]
    colour[channel] = form.low and (value - form.low) / (form.high - form.low) or value
  end
  return colour
end

return design
