-- What follows from one edit of a stored change: all that its code is written from.

local conditions = require "texcost.tune.conditions"
local descriptor = require "texcost.tune.descriptor"
local layouts = require "texcost.tune.layouts"

local design = {}

---@class texcost.DesignAxis: texcost.TextureAxis
---@field tap "i"|"j"|"k" the name, in the code, of a texel's index along it
---@field blends boolean two texels along it are read
---@field is_guarded boolean each fetch tests that it lies at a centre
---@field is_absent boolean it has one texel, which every fetch reads
---@field has_two boolean it has at least two

---@class texcost.Design
---@field texture texcost.Descriptor
---@field conditions texcost.Condition[]
---@field layout texcost.Layout
---@field narrowing texcost.Narrowing?
---@field texel { kind: "unsigned"|"signed"|"float", bits: integer, channels: integer } as stored
---@field axes texcost.DesignAxis[]
---@field special texcost.DesignAxis? that of the layers, or of the pairs
---@field merged texcost.DesignAxis? a texel also holds the next along it, for the next fetch
---@field merges boolean along an axis, or with a second texture
---@field padding integer texels after the last along that axis, which hold the border colour
---@field memory "array"|"pitch"|"linear"|"buffer"|"original" where the fast path reads

---@param axis texcost.TextureAxis
---@param all texcost.Condition[]
---@return texcost.DesignAxis
local function resolve(axis, all)
  ---@cast axis texcost.DesignAxis
  local centre, size =
    conditions.find(all, "centre", axis.slot), conditions.find(all, "size", axis.slot)
  axis.tap = ("ijk"):sub(axis.slot, axis.slot)
  axis.is_absent = size ~= nil and size.most == 1
  axis.has_two = size ~= nil and size.least ~= nil
  axis.is_guarded = centre ~= nil and centre.by == "fetch"
  axis.blends = axis.filters and not centre and not axis.is_absent
  return axis
end

---@param edit texcost.StoredEdit one with a layout
---@return texcost.Design
function design.of(edit)
  local texture, axes = edit.texture, {}
  local layout = layouts.named(layouts.ALL, edit.layout) or layouts.UNCHANGED
  local narrowing = layouts.named(layouts.NARROWINGS, edit.texel)
  for place, axis in ipairs(descriptor.axes(texture)) do
    axes[place] = resolve(axis, edit.conditions)
  end
  local special = axes[layout.layer_axis or layout.is_paired and 1]
  local padding = 0
  if special and special.mode == "border" then
    padding = (layout.layer_axis and 1 or 0) + (layout.is_paired and 1 or 0)
  end
  local merged
  for _, axis in ipairs(axes) do
    merged = axis.slot == edit.merged_axis and axis or merged
  end
  local merges = merged ~= nil or edit.partner ~= nil
  local keeps_texels = not (narrowing or layout.is_bricked or layout.is_paired)
  local loaded_from = keeps_texels and texture.memory ~= "array" and "original" or "buffer"
  return {
    texture = texture,
    conditions = edit.conditions,
    layout = layout,
    narrowing = narrowing,
    texel = {
      kind = (narrowing or texture).kind,
      bits = (narrowing or texture).bits,
      channels = texture.channels * ((layout.is_paired or merges) and 2 or 1),
    },
    axes = axes,
    special = special,
    merged = merged,
    merges = merges,
    padding = padding,
    memory = layout.reads == "loads" and loaded_from or layout.memory or texture.memory,
  }
end

---The copies of an edit. One that takes both paths has none for the first if it is as before.
---@param edit texcost.StoredEdit one with a layout
---@return texcost.Design? first
---@return texcost.Design? by_loads
function design.paths(edit)
  local loads = edit.loads
  if not loads then
    return design.of(edit)
  end
  local second = { texture = edit.texture, layout = loads.layout, conditions = loads.conditions }
  return edit.layout ~= "unchanged" and design.of(edit) or nil, design.of(second --[[@as any]])
end

---The axes in the order of the copy's, where layers come last.
---@param made texcost.Design
---@return texcost.DesignAxis[]
function design.stored_order(made)
  local order, last = {}, made.layout.layer_axis and made.special
  for _, axis in ipairs(made.axes) do
    order[#order + 1] = axis ~= last and axis or nil
  end
  order[#order + 1] = last
  return order
end

return design
