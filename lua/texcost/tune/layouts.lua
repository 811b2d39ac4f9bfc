-- The ways in which a change can store and read a texture, and the narrower texels, as tables.

local layouts = {}

---@class texcost.Layout
---@field name string
---@field reads "texture"|"loads"|"indexed" by the fetch's own kind, by loads, or by tex1Dfetch
---@field memory ("array"|"pitch"|"linear")? of a new texture; nil for that of the original
---@field is_bricked boolean?
---@field layer_axis integer? the axis of a 3D texture that becomes the layers
---@field is_paired boolean? each texel holds the next too: along the layers, or for loads along x
---@field is_point boolean? the filter is turned off
---@field uses_centres (boolean|integer)? it skips needless blending: on any axis, or this one
---@field suits_one_site boolean? it is tried at each site too, and not only for each texture
---@field applies fun(target: texcost.Target): boolean whether it is worth trying

---@param axis texcost.TargetAxis
---@return boolean
local function must_blend(axis)
  return axis.filters and axis.off_centre
end

---@param target texcost.Target
---@param test fun(axis: texcost.TargetAxis): boolean?
---@return boolean
local function any_axis(target, test)
  for _, axis in ipairs(target.axes) do
    if test(axis) then
      return true
    end
  end
  return false
end

local function always()
  return true
end

---@param slot integer
---@param name string
---@return texcost.Layout
local function layers_along(slot, name)
  return {
    name = name,
    reads = "texture",
    layer_axis = slot,
    uses_centres = slot,
    applies = function(target)
      -- With no blending at all, the other axes would only repeat what z shows.
      return target.texture.dimensions == 3
        and not must_blend(target.axes[slot])
        and (slot == 3 or any_axis(target, must_blend))
    end,
  }
end

---Only narrower texels make a change of this one.
---@type texcost.Layout
layouts.UNCHANGED = { name = "unchanged", reads = "texture", applies = always }

---@type texcost.Layout[]
layouts.ALL = {
  { name = "plain loads", reads = "loads", suits_one_site = true, applies = always },
  {
    name = "lean loads",
    reads = "loads",
    uses_centres = true,
    suits_one_site = true,
    applies = function(target)
      return any_axis(target, function(axis)
        return axis.filters and not axis.off_centre and axis.size > 1
      end)
    end,
  },
  {
    name = "bricked loads",
    reads = "loads",
    is_bricked = true,
    uses_centres = true,
    suits_one_site = true,
    applies = function(target)
      -- Tiles of a single row are only that row, with more arithmetic.
      return any_axis(target, function(axis)
        return axis.slot > 1 and axis.slot <= target.texture.dimensions and axis.size > 1
      end)
    end,
  },
  {
    name = "paired loads",
    reads = "loads",
    is_paired = true,
    uses_centres = true,
    suits_one_site = true,
    applies = function(target)
      return must_blend(target.axes[1]) and target.axes[1].size > 1 and target.texture.channels <= 2
    end,
  },
  {
    name = "array",
    reads = "texture",
    memory = "array",
    applies = function(target)
      return target.texture.memory == "pitch"
    end,
  },
  {
    name = "pitched memory",
    reads = "texture",
    memory = "pitch",
    applies = function(target)
      local texture = target.texture
      return texture.memory == "array" and texture.dimensions == 2 and not texture.layered
    end,
  },
  {
    name = "linear memory",
    reads = "indexed",
    memory = "linear",
    uses_centres = true,
    applies = function(target)
      return target.texture.memory ~= "linear" and not any_axis(target, must_blend)
    end,
  },
  layers_along(3, "layers"),
  layers_along(2, "layers along y"),
  layers_along(1, "layers along x"),
  {
    name = "paired layers",
    reads = "texture",
    layer_axis = 3,
    is_paired = true,
    applies = function(target)
      -- The hardware limits a blend of signed codes to -1 only at the end, not in each slice.
      local texture = target.texture
      return texture.dimensions == 3
        and must_blend(target.axes[3])
        and texture.channels <= 2
        and texture.kind ~= "signed"
    end,
  },
  {
    name = "point sampling",
    reads = "texture",
    is_point = true,
    uses_centres = true,
    applies = function(target)
      return target.axes[1].filters and not any_axis(target, must_blend)
    end,
  },
}

---@class texcost.Narrowing texels that are scaled to their range, which each `update` finds
---@field name string
---@field kind "unsigned"|"float"
---@field bits integer

---@type texcost.Narrowing[]
layouts.NARROWINGS = {
  { name = "half", kind = "float", bits = 16 },
  { name = "16-bit", kind = "unsigned", bits = 16 },
  { name = "8-bit", kind = "unsigned", bits = 8 },
}

---@generic T: { name: string }
---@param rows T[]
---@param name string?
---@return T?
function layouts.named(rows, name)
  for _, row in ipairs(rows) do
    if row.name == name then
      return row
    end
  end
  return nil
end

return layouts
