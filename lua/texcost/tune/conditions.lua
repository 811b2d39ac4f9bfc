-- What must hold for a change's fast code to be right, as predicates. None is assumed: each
-- is proven from the PTX, or tested as the program runs. Where one fails, the real fetch runs.

local descriptor = require "texcost.tune.descriptor"

local conditions = {}

local MOST_LAYERS, MOST_LINEAR_TEXELS, MOST_LOADED_TEXELS = 2048, 1 << 28, 1 << 31
---Up to these sizes, the hardware keeps 21 fraction bits of a normalised coordinate.
local MOST_WITH_21_BITS = { 8192, 8192, 2048 }
---The hardware skips a texel whose weight rounds to 0. That shows beside an infinity, or beside a
---marker such as 1e30, so textures that have any are left to it.
local MAGNITUDE_LIMIT = 1e18

---@class texcost.Condition
---@field test "centre"|"size"|"count"|"border"|"magnitude"|"sign"
---@field by "proof"|"fetch"|"update" what makes sure of it
---@field axis integer? a slot
---@field least number?
---@field most number?
---@field spare integer? for `count`: texels to add along each axis

---@param target texcost.Target
---@param layout texcost.Layout
---@param add fun(condition: table)
---@return boolean blends whether the code blends otherwise than the texture's own filter does
local function add_for_axes(target, layout, add)
  local blends, needs_exact_position = false, false
  for _, axis in ipairs(target.axes) do
    local is_in_code = layout.reads ~= "texture"
      or layout.layer_axis == axis.slot
      or layout.is_point
    local is_centred = axis.filters
      and not axis.off_centre
      and (layout.uses_centres == true or layout.uses_centres == axis.slot)
    if layout.reads ~= "texture" and axis.size == 1 and axis.mode ~= "border" then
      add { test = "size", axis = axis.slot, most = 1 }
    elseif is_centred then
      add { test = "centre", axis = axis.slot, by = axis.is_proven and "proof" or "fetch" }
      needs_exact_position = true
    elseif axis.filters then
      blends = blends or is_in_code or layout.layer_axis ~= nil
      if is_in_code and (axis.mode == "clamp" or axis.mode == "mirror") then
        add { test = "size", axis = axis.slot, least = 2 }
      end
    else
      needs_exact_position = needs_exact_position or is_in_code == true
    end
  end
  for _, axis in ipairs(needs_exact_position and target.axes or {}) do
    if axis.normalized then
      add { test = "size", axis = axis.slot, most = MOST_WITH_21_BITS[axis.slot] }
    end
  end
  return blends
end

---@param target texcost.Target
---@param layout texcost.Layout
---@param narrowing texcost.Narrowing?
---@return texcost.Condition[]
function conditions.of(target, layout, narrowing)
  local all, texture = {}, target.texture
  local function add(condition)
    if condition then
      all[#all + 1], condition.by = condition, condition.by or "update"
    end
  end
  local blends = add_for_axes(target, layout, add)
  if layout.layer_axis then
    local has_border = target.axes[layout.layer_axis].mode == "border"
    local for_border = has_border and (layout.is_paired and 2 or 1) or 0
    add { test = "size", axis = layout.layer_axis, most = MOST_LAYERS - for_border }
  end
  if layout.reads == "indexed" or texture.memory == "linear" then
    local fit_in_a_row = 0xFFFFFFFF // (texture.bits // 8 * texture.channels)
    add { test = "count", most = math.min(MOST_LINEAR_TEXELS, fit_in_a_row), spare = 0 }
  end
  -- Loads find a texel by one int, which takes fewer instructions. Bricks and pairs add padding.
  add(
    layout.reads == "loads"
      and texture.memory ~= "linear"
      and { test = "count", most = MOST_LOADED_TEXELS, spare = 3 }
  )
  add(texture.border[1] and texture.memory ~= "linear" and { test = "border" })
  add(
    texture.kind == "float"
      and (blends or narrowing)
      and { test = "magnitude", most = MAGNITUDE_LIMIT }
  )
  -- The border is the code 0, so the range starts at its colour.
  add(narrowing and narrowing.kind == "unsigned" and texture.border[1] and { test = "sign" })
  return all
end

---@param all texcost.Condition[]
---@param test string
---@param slot integer?
---@return texcost.Condition?
function conditions.find(all, test, slot)
  for _, condition in ipairs(all) do
    if condition.test == test and condition.axis == slot then
      return condition
    end
  end
  return nil
end

---@param condition texcost.Condition
---@param target texcost.Target
---@return boolean
local function holds(condition, target)
  local values, number = target.values, target.size[condition.axis] or 1
  if condition.test == "magnitude" then
    return values.finite and math.max(-values.low, values.high) < condition.most
  elseif condition.test == "sign" then
    return values.low >= 0
  end
  for _, axis in ipairs(condition.test == "count" and target.axes or {}) do
    number = number * (axis.size + condition.spare)
  end
  return number >= (condition.least or 1) and number <= (condition.most or number)
end

---Whether the measured launch would take the fast path. If not, a change is not worth trying.
---@param all texcost.Condition[]
---@param target texcost.Target
---@return boolean
function conditions.hold(all, target)
  for _, condition in ipairs(all) do
    if not holds(condition, target) then
      return false
    end
  end
  return true
end

---@param condition texcost.Condition
---@param texture texcost.Descriptor
---@return string a clause
function conditions.describe(condition, texture)
  local along
  for _, axis in ipairs(descriptor.axes(texture)) do
    along = axis.slot == condition.axis and axis or along
  end
  if condition.test == "centre" then
    local how = condition.by == "proof" and "which is proven for these lines as they were compiled"
      or "which each fetch tests"
    return ("%s is at a texel's centre, %s"):format(along.name, how)
  elseif condition.test == "size" then
    local bound = condition.least and "least " .. condition.least or "most " .. condition.most
    return ("its %s is at %s"):format(along.size_name, bound)
  elseif condition.test == "count" then
    return ("it has at most %d texels"):format(condition.most)
  elseif condition.test == "magnitude" then
    return ("its texels are finite, and under %g in magnitude"):format(condition.most)
  end
  return condition.test == "sign" and "no texel is negative" or "it has the same border colour"
end

return conditions
