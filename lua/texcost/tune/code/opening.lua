-- The code at the top of a kernel, for the header and for the race: a thread map, and the choice of
-- a path.

local cuda = require "texcost.tune.code.cuda"
local library = require "texcost.tune.code.library"
local maps = require "texcost.tune.maps"

local opening = {}

local AXES = { "x", "y", "z" }

---It hides the built-in variables for the rest of the kernel's body.
opening.MACRO = [[
#ifndef TEXCOST_MAP_THREADS
#define TEXCOST_MAP_THREADS(space)                                                                 \
    const uint3 threadIdx = space::place().thread, blockIdx = space::place().block;                \
    (void)threadIdx, (void)blockIdx
#endif]]

local PLACE = [[
struct Place {
    uint3 thread, block;
};

// The thread that this lane stands for. $what
static __device__ __forceinline__ Place place()
{
    if ($is_other)
        return {threadIdx, blockIdx};
    const unsigned n = $number;
    $positions
    return {{$thread}, $block};
}]]

local BODY = [[
$library
$place
extern "C" __global__ void texcost_body()
{
    $indices
    $path
}]]

local INDICES = [[
const Place p = place();
asm volatile("mov.b32 %%tc_index0, %0; mov.b32 %%tc_index1, %1; mov.b32 %%tc_index2, %2;"
             "mov.b32 %%tc_index3, %3; mov.b32 %%tc_index4, %4; mov.b32 %%tc_index5, %5;"
             :: "r"(p.thread.x), "r"(p.thread.y), "r"(p.thread.z),
                "r"(p.block.x), "r"(p.block.y), "r"(p.block.z));]]

local PATH = [[asm volatile("mov.b32 %%tc_takes_loads, %0;" :: "r"(u32($takes_loads)));]]

---@param value string
---@param weight integer
---@return string
local function times(value, weight)
  return weight > 1 and ("%s * %d"):format(value, weight) or value
end

---The thread's number among those of its group of blocks.
---@param map texcost.StoredMap
---@return string
local function number_in_group(map)
  local terms, weight = {}, 1
  local levels = { { "threadIdx.%s", map.block }, { "blockIdx.%s %% %d", maps.group(map) } }
  for _, level in ipairs(levels) do
    for axis, size in ipairs(level[2]) do
      terms[#terms + 1] = size > 1 and times(level[1]:format(AXES[axis], size), weight) or nil
      weight = weight * size
    end
  end
  return table.concat(terms, " + ")
end

---@param map texcost.StoredMap
---@return string lines that give x, y and z within the group
local function positions_in_group(map)
  local terms, weights, below, digits = { {}, {}, {} }, { 1, 1, 1 }, 1, maps.digits(map)
  for place, digit in ipairs(digits) do
    local value = (below > 1 and "n / " .. below or "n")
      .. (place < #digits and " % " .. digit.radix or "")
    table.insert(terms[digit.axis], times(value, weights[digit.axis]))
    weights[digit.axis], below = weights[digit.axis] * digit.radix, below * digit.radix
  end
  local lines = {}
  for axis, name in ipairs(AXES) do
    local sum = terms[axis][1] and table.concat(terms[axis], " + ") or "0"
    lines[axis] = ("const unsigned %s = %s;"):format(name, sum)
  end
  return table.concat(lines, "\n")
end

---@param map texcost.StoredMap
---@return string the function `place`
function opening.map_code(map)
  local others, edges, thread, block = {}, {}, {}, {}
  for axis, blocks in ipairs(maps.group(map)) do
    local name, size = AXES[axis], map.block[axis]
    local first = ("blockIdx.%s / %d * %d"):format(name, blocks, blocks)
    others[axis] = ("blockDim.%s != %d"):format(name, size)
    edges[#edges + 1] = blocks > 1 and ("%s + %d > gridDim.%s"):format(first, blocks, name) or nil
    thread[axis] = blocks > 1 and ("%s %% %d"):format(name, size) or name
    block[axis] = blocks > 1 and ("%s + %s / %d"):format(first, name, size) or "blockIdx." .. name
  end
  local form =
    "A warp covers %s threads, in quads of %s.\n// Blocks of another shape%s keep theirs."
  return cuda.fill(PLACE, {
    what = form:format(
      table.concat(map.warp, "x"),
      table.concat(map.quad, "x"),
      edges[1] and ", and those past the last whole group," or ""
    ),
    is_other = cuda.join(" ||\n    ", table.concat(others, " || "), table.unpack(edges)),
    number = number_in_group(map),
    positions = positions_in_group(map),
    thread = table.concat(thread, ", "),
    block = edges[1] and ("{%s}"):format(table.concat(block, ", ")) or "blockIdx",
  })
end

---@param loads texcost.SecondPath
---@return string an expression, the same only for the same threads
function opening.takes_loads(loads)
  return ("is_among_%s(%d)"):format(loads.among, loads.eighths)
end

---@param symbol string the kernel's
---@param map texcost.StoredMap?
---@param loads texcost.SecondPath?
---@return texcost.ChangeOpening
function opening.of(symbol, map, loads)
  local path = loads and cuda.fill(PATH, { takes_loads = opening.takes_loads(loads) })
  local source = cuda.fill(BODY, {
    library = path and "using u32 = unsigned;\n" .. library.used_by(path),
    place = map and opening.map_code(map),
    indices = map and INDICES,
    path = path,
  })
  return { kernel = symbol, source = source, maps_threads = map ~= nil, splits = loads ~= nil }
end

return opening
