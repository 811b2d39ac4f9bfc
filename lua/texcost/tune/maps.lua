-- Thread maps: the same threads in other lanes, so that those of a warp read near each other. A map
-- permutes the threads within each small group of blocks, and so is right for any grid.

local maps = {}

local WARP = 32
---Blocks past the last whole group keep their threads. So much of a grid must be in whole groups.
local LEAST_COVERED = 0.75

---@class texcost.StoredMap
---@field kernel string that it was found for; it reaches all instances of a template
---@field file string
---@field hash string?
---@field line integer of the kernel's definition
---@field block integer[] launches with other blocks keep their threads
---@field warp integer[] how far a warp reaches along x, y and z
---@field quad integer[] the same for four lanes, which the texture unit serves together

---@class texcost.MappedKernel one that can be given a map
---@field symbol string
---@field place { kernel: string, file: string, hash: string?, line: integer }
---@field grid integer[]
---@field block integer[]
---@field stays_in_block boolean

---@param a integer
---@param b integer
---@return integer
local function gcd(a, b)
  return b == 0 and a or gcd(b, a % b)
end

---@param shape integer[]
---@return integer
local function product(shape)
  return shape[1] * shape[2] * shape[3]
end

---@param launch texcost.TunedCase
---@param kernel texcost.KernelNeeds
---@return texcost.MappedKernel?
---@return string? cause why it can have no map: a kernel's `lanes`, or "no source"
function maps.kernel(launch, kernel)
  local lanes, place = kernel.lanes, launch.files:kernel_place(kernel)
  if lanes ~= "free" and lanes ~= "in block" then
    return nil, lanes
  elseif not place then
    return nil, "no source"
  end
  local written = launch.files:use_of_threads(kernel, launch.needs.files).lanes
  -- Shared memory that this PTX lacks is in code that was not compiled, and so was not followed.
  if written == "hidden" or written == "in block" and lanes == "free" then
    return nil, "hidden"
  end
  for _, each in ipairs(launch.plan.launches) do
    if each.kernel == kernel.symbol and not each.setup then
      return {
        symbol = kernel.symbol,
        place = place,
        grid = each.grid,
        block = each.block,
        stays_in_block = lanes == "in block",
      }
    end
  end
  return nil
end

---How many blocks trade threads, along each axis.
---@param map { block: integer[], warp: integer[] }
---@return integer[]
function maps.group(map)
  local group = {}
  for axis, reach in ipairs(map.warp) do
    group[axis] = reach // gcd(reach, map.block[axis])
  end
  return group
end

---@param map { block: integer[], warp: integer[] }
---@return boolean
function maps.crosses_blocks(map)
  return product(maps.group(map)) > 1
end

---A thread's number in its group is taken apart into these digits, the lowest first. Each is a step
---along one axis. Past the warp, the shortest axis grows first, so that a block stays compact.
---@param map texcost.StoredMap
---@return { axis: integer, radix: integer }[]
function maps.digits(map)
  local digits, reached, group = {}, { 1, 1, 1 }, maps.group(map)
  local function add(axis, radix)
    local last = digits[#digits]
    if last and last.axis == axis then
      last.radix = last.radix * radix
    elseif radix > 1 then
      digits[#digits + 1] = { axis = axis, radix = radix }
    end
    reached[axis] = reached[axis] * radix
  end
  for _, shape in ipairs { map.quad, map.warp } do
    for axis, reach in ipairs(shape) do
      add(axis, reach // reached[axis])
    end
  end
  -- Within a block, the order of the warps makes no difference.
  while product(reached) < product(map.block) and product(group) > 1 do
    local shortest
    for axis, reach in ipairs(reached) do
      local can_double = map.block[axis] * group[axis] % (2 * reach) == 0
      shortest = can_double and reach < (reached[shortest] or math.huge) and axis or shortest
    end
    if not shortest then
      break
    end
    add(shortest, 2)
  end
  for axis, blocks in ipairs(group) do
    add(axis, map.block[axis] * blocks // reached[axis])
  end
  return digits
end

---Whether a map leaves every thread where it is.
---@param map texcost.StoredMap
---@return boolean
local function changes_nothing(map)
  local last = 0
  for _, digit in ipairs(maps.digits(map)) do
    if digit.axis < last then
      return false
    end
    last = digit.axis
  end
  return not maps.crosses_blocks(map)
end

---@param kernel texcost.MappedKernel
---@param warp integer[]
---@param quad integer[]
---@return texcost.StoredMap? nil if it does not fit the launch, or changes nothing
local function new(kernel, warp, quad)
  local map = { block = kernel.block, warp = warp, quad = quad }
  local covered = 1.0
  for axis, blocks in ipairs(maps.group(map)) do
    covered = covered * (kernel.grid[axis] // blocks * blocks) / kernel.grid[axis]
  end
  for field, value in pairs(kernel.place) do
    map[field] = value
  end
  local fits = product(kernel.block) % WARP == 0
    and covered >= LEAST_COVERED
    and not (kernel.stays_in_block and maps.crosses_blocks(map))
  return fits and not changes_nothing(map) and map or nil
end

---All shapes whose sides are powers of two.
---@param size integer a power of two
---@return integer[][]
local function shapes_of(size)
  local shapes, most = {}, math.tointeger(math.log(size, 2))
  for x = most, 0, -1 do
    for y = most - x, 0, -1 do
      shapes[#shapes + 1] = { 1 << x, 1 << y, 1 << most - x - y }
    end
  end
  return shapes
end

---Every map that fits a kernel's launch.
---@param kernel texcost.MappedKernel
---@return texcost.StoredMap[]
local function all_of(kernel)
  local all = {}
  for _, warp in ipairs(shapes_of(WARP)) do
    for _, quad in ipairs(shapes_of(4)) do
      local is_inside = quad[1] <= warp[1] and quad[2] <= warp[2] and quad[3] <= warp[3]
      all[#all + 1] = is_inside and new(kernel, warp, quad) or nil
    end
  end
  return all
end

---Lower for a warp that is nearer a cube. An axis that the quad lacks counts `aside` times.
---@param map texcost.StoredMap
---@param aside number
---@return number
local function sprawl(map, aside)
  local sum = 0
  for axis, reach in ipairs(map.warp) do
    sum = sum + (reach - 1) * (map.quad[axis] > 1 and 1 or aside)
  end
  return sum
end

---The maps to start a search with. The quad matters most, so each gets the warp that keeps best to
---its axes, and one in a row also gets the most compact.
---@param kernel texcost.MappedKernel
---@return texcost.StoredMap[]
function maps.first(kernel)
  local all, first = all_of(kernel), {}
  for _, quad in ipairs(shapes_of(4)) do
    for _, aside in ipairs { WARP * WARP, math.max(table.unpack(quad)) == 4 and 1.5 or nil } do
      local best
      for _, map in ipairs(all) do
        local is_better = table.concat(map.quad) == table.concat(quad)
          and (not best or sprawl(map, aside) < sprawl(best, aside))
        best = is_better and map or best
      end
      first[#first + 1] = best
    end
  end
  return first
end

---The maps that differ from one only in its quad, or by one doubling of its warp.
---@param kernel texcost.MappedKernel
---@param map texcost.StoredMap
---@return texcost.StoredMap[]
function maps.near(kernel, map)
  local near = {}
  for _, other in ipairs(all_of(kernel)) do
    local factor = 1.0
    for axis, reach in ipairs(map.warp) do
      factor = factor * math.max(reach / other.warp[axis], other.warp[axis] / reach)
    end
    local has_same_quad = table.concat(other.quad) == table.concat(map.quad)
    near[#near + 1] = factor == (has_same_quad and 4 or 1) and other or nil
  end
  return near
end

---@param shape integer[]
---@param rank integer
---@return string
local function spell(shape, rank)
  return table.concat(shape, "x", 1, rank)
end

---@param map texcost.StoredMap
---@return string `warps 8x4 of 2x2`
function maps.name(map)
  local rank = (map.block[3] > 1 or map.warp[3] > 1) and 3 or 2
  return ("warps %s of %s"):format(spell(map.warp, rank), spell(map.quad, rank))
end

return maps
