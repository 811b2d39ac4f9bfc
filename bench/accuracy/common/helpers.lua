-- What the launches of every set may use.
local tc = require "texcost"

local M = {
  SMALL = { 512, 512 },
  IMAGE = { 1024, 1024 },
  LARGE = { 2048, 2048 },
  VOLUME = { 128, 128, 128 },
}

---A launch with a thread for each point of `extent`, which must be a whole number of blocks.
---@param extent integer|integer[]
---@param block integer|integer[] with as many axes as `extent`
function M.over(extent, block, args, globals)
  if type(extent) == "number" then
    extent, block = { extent }, { block }
  end
  local grid = {}
  for axis, size in ipairs(extent) do
    assert(size % block[axis] == 0, "the extent is not a whole number of blocks")
    grid[axis] = size // block[axis]
  end
  return { grid = grid, block = block, args = args, globals = globals }
end

function M.zeros(type, count)
  return tc.buffer { type = type, count = count }
end

---@param range { min: number, max: number }?
function M.random(type, count, range)
  return tc.buffer { type = type, count = count, data = tc.random(range or {}) }
end

---A texture with linear filtering, which reads integers as floats.
---@param options table? more fields for tc.texture
function M.filtered(type, size, options)
  local texture = { type = type, size = size, filter = "linear" }
  if type:find "char" or type:find "short" then
    texture.read = "normalized"
  end
  for key, value in pairs(options or {}) do
    texture[key] = value
  end
  return tc.texture(texture)
end

---The values of `element` at 0 to count - 1.
function M.list(count, element)
  local list = {}
  for n = 1, count do
    list[n] = element(n - 1)
  end
  return list
end

return M
