-- Mip levels, box-filtered from the first as it streams by.

local core = require "texcost.core"
local stream = require "texcost.data.stream"

local mipmap = {}

---@param size integer[]
---@param level integer from 0
---@return integer[]
function mipmap.size(size, level)
  local extents = {}
  for axis, extent in ipairs(size) do
    extents[axis] = math.max(1, extent >> level)
  end
  return extents
end

---@param size integer[]
---@return integer
function mipmap.most_levels(size)
  local levels, largest = 0, math.max(table.unpack(size))
  while largest >> levels > 0 do
    levels = levels + 1
  end
  return levels
end

---Passes a level through, and appends the next one to `halved`.
---@param source texcost.Stream
---@param stored texcost.Element
---@param size integer[]
---@param images integer
---@param halved string[]
---@return texcost.Stream
local function pass_and_halve(source, stored, size, images, halved)
  local take, slices = stream.reader(source), size[#size]
  local slice_bytes = stream.product(size) // slices * stored.bytes
  local step = 2 * math.max(1, stream.PIECE_BYTES // (2 * slice_bytes))
  local done = 0
  return function()
    if done == images * slices then
      return nil
    end
    -- A slab has an even number of slices, unless it ends an image.
    local left = slices - done % slices
    local slab = { size[1], size[2] or 1, 1 }
    slab[#size] = left <= step + 1 and left or step
    done = done + slab[#size]
    local texels = take(slab[#size] * slice_bytes)
    halved[#halved + 1] = core.halve_texels(stored, stored.channels, texels, table.unpack(slab))
    return texels
  end
end

---@param base texcost.Stream
---@param stored texcost.Element
---@param size integer[]
---@param images integer layers times faces
---@param levels integer
---@return texcost.Stream
function mipmap.stream(base, stored, size, images, levels)
  local halved = {}
  return stream.chain(levels, function(index)
    local pieces, source = halved, base
    halved = {}
    if index > 1 then
      source = function()
        return table.remove(pieces, 1)
      end
    end
    if index == levels then
      return source
    end
    return pass_and_halve(source, stored, mipmap.size(size, index - 1), images, halved)
  end)
end

return mipmap
