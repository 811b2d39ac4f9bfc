-- The device code of a change: the type `Storage`, and the function `fetch` that reads it.

local axes = require "texcost.tune.code.axes"
local cuda = require "texcost.tune.code.cuda"
local design = require "texcost.tune.design"
local values = require "texcost.tune.code.values"

local fetch = {}

---Half of what an int holds, which leaves room for the padding of rows.
local MOST_SHORT_INDEX = 1 << 30

local STORAGE = [[
// A kernel takes this by value.
struct Storage {
    $texture
    $data
    int $sizes;
    $row_bytes
    $original
    $array
};]]

local BRICKS_2D = [[
// Texels lie in tiles of 4x4, so that neighbours share cache lines.
__device__ inline unsigned place(unsigned width, unsigned height, unsigned i, unsigned j$layer)
{
    const unsigned row = (width + 3) / 4 * 16;
    return (i / 4 * 16 + i % 4) + (j / 4 * row + j % 4 * 4)$plane;
}]]

local BRICKS_3D = [[
// Texels lie in bricks of 4x4x4, each of eight cubes, so that neighbours share cache lines.
__device__ inline unsigned place(unsigned width, unsigned height, unsigned i, unsigned j,
                                 unsigned k)
{
    const unsigned row = (width + 3) / 4 * 64, slab = (height + 3) / 4 * row;
    return (i / 4 * 64 + (i & 2) * 4 + (i & 1)) + (j / 4 * row + (j & 2) * 8 + (j & 1) * 2) +
           (k / 4 * slab + (k & 2) * 16 + (k & 1) * 4);
}]]

---@param made texcost.Design
---@return boolean whether the storage has `row_bytes`
function fetch.has_rows(made)
  return #made.axes > 1
    and (made.layout.reads == "loads" and not made.layout.is_bricked or made.memory == "pitch")
    and made.copy ~= "view"
end

---Whether loads from rows find their texel by one 32-bit index, which takes fewer instructions.
---@param made texcost.Design
---@return boolean
function fetch.has_short_index(made)
  return made.layout.reads == "loads"
    and fetch.has_rows(made)
    and design.measure(made) < MOST_SHORT_INDEX * (made.form.bits // 8 * made.stored_channels)
end

---The function `place`, for a bricked layout.
---@param made texcost.Design
---@return string?
function fetch.bricks(made)
  local layered = made.target.texture.layers > 0
  return made.layout.is_bricked
      and cuda.fill(#made.target.texture.size == 3 and BRICKS_3D or BRICKS_2D, {
        layer = layered and ", unsigned k",
        plane = layered and " + k * ((height + 3) / 4 * row)",
      })
    or nil
end

---@param made texcost.Design
---@return string
local function storage(made)
  local sizes = {}
  for place, axis in ipairs(made.axes) do
    sizes[place] = axis.size_name
  end
  local has_array = made.is_converted and made.memory == "array"
  return cuda.fill(STORAGE, {
    texture = made.memory and "cudaTextureObject_t texture;",
    data = made.copy ~= "view" and not has_array and "Texel *data;",
    sizes = table.concat(sizes, ", "),
    row_bytes = fetch.has_rows(made) and "int row_bytes;",
    original = made.is_converted and "cudaTextureObject_t original;",
    array = has_array and "struct cudaArray *array;\ncudaSurfaceObject_t surface;",
  })
end

---The CUDA function that reads the original.
---@param texture texcost.TexturePlan
---@return string
function fetch.function_name(texture)
  if texture.memory == "linear" then
    return "tex1Dfetch"
  end
  return ("tex%dD%s"):format(#texture.size, texture.layers > 0 and "Layered" or "")
end

---Programs read a 2D texture of one row with tex1D too.
---@param texture texcost.TexturePlan
---@return boolean
function fetch.is_one_row(texture)
  return #texture.size == 2 and texture.size[2] == 1 and texture.layers == 0
end

---How `texel` reads two neighbours in a row: blended from one "pair", or with a "step" from one
---address, which the compiler then shares. Nil where each has an index of its own.
---@param made texcost.Design
---@param codes texcost.AxisCode[]
---@return "pair"|"step"|nil
local function neighbours(made, codes)
  local is_in_rows = made.layout.reads == "loads" and not made.layout.is_bricked
  return made.layout.is_paired and "pair" or is_in_rows and codes[1].is_adjacent and "step" or nil
end

---@param made texcost.Design
---@param right string to add to a load's address
---@return string? setup
---@return string read
local function read_texel(made, right)
  local rank = #made.axes
  local row = rank == 3 and ("(k * s.%s + j)"):format(made.axes[2].size_name) or "j"
  if made.layout.is_bricked then
    local form = "__ldg(s.data + place(s.width, s.height, %s))"
    return nil, form:format(table.concat(axes.indices(rank), ", "))
  elseif made.layout.reads == "indexed" then
    local form = "tex1Dfetch<Texel>(s.texture, %si)"
    return nil, form:format(rank > 1 and row .. " * s.width + " or "")
  elseif rank == 1 then
    return nil, ("__ldg(s.data + i%s)"):format(right)
  elseif fetch.has_short_index(made) then
    local stride = made.copy == "none" and "int(s.row_bytes / sizeof(Texel))" or "s.width"
    return nil, ("__ldg(s.data + (%s * %s + i)%s)"):format(row, stride, right)
  end
  local form =
    "const Texel *row = (const Texel *)((const char *)s.data + (long long)%s * s.row_bytes);"
  return form:format(row), ("__ldg(row + i%s)"):format(right)
end

---The function `texel`, which gives one texel's code, or the border's.
---@param made texcost.Design
---@param codes texcost.AxisCode[]
---@return string
local function texel_function(made, codes)
  local parameters, tests = {}, {}
  for place, index in ipairs(axes.indices(#made.axes)) do
    parameters[place] = "int " .. index
    tests[#tests + 1] = codes[place].checked
        and ("unsigned(%s) < unsigned(s.%s)"):format(index, made.axes[place].size_name)
      or nil
  end
  local result, widens = values.result_type(made), values.widener(made)
  local way = neighbours(made, codes)
  local function stored(channel)
    return (widens and "widen(%s)" or "%s"):format(cuda.channel("t", made.stored_channels, channel))
  end
  local function channel_of(channel)
    local code = stored(channel)
    if way == "pair" then
      code = ("fmaf(weight, %s - %s, %s)"):format(stored(channel + made.channels), code, code)
    end
    local border = tests[1] and values.as_loaded(made, made.border[channel])
    return border
        and tonumber((border:gsub("f$", ""))) ~= 0
        and ("inside ? %s : %s"):format(code, border)
      or code
  end
  local is_as_it_is = not (tests[1] or widens or way == "pair")
    and values.stored_type(made) == result
  local setup, read = read_texel(made, way == "step" and " + right" or "")
  parameters[#parameters + 1] = way and (way == "step" and "int right = 0" or "float weight")
  local body = cuda.join(
    "\n",
    setup,
    tests[1]
      and ("const bool inside = %s;"):format(table.concat(tests, " &&\n                    ")),
    (tests[1] and "const Texel t = inside ? %s : Texel{};" or "const Texel t = %s;"):format(read),
    ("return %s;"):format(is_as_it_is and "t" or cuda.vector(result, made.channels, channel_of))
  )
  local signature = ("texel(const Storage &s, %s)"):format(table.concat(parameters, ", "))
  return cuda.device_function(result, signature, body)
end

---@param channels integer
---@return string
local function mix_function(channels)
  local result = cuda.type("float", 32, channels)
  local mixed = cuda.vector(result, channels, function(channel)
    local a, b = cuda.channel("a", channels, channel), cuda.channel("b", channels, channel)
    return ("fmaf(weight, %s - %s, %s)"):format(b, a, a)
  end)
  local signature = ("mix(%s a, %s b, float weight)"):format(result, result)
  return cuda.device_function(result, signature, ("return %s;"):format(mixed))
end

---Blends along the first `count` axes, with the indices of the others fixed.
---@param codes texcost.AxisCode[]
---@param count integer
---@param fixed string
---@param way "pair"|"step"|nil
---@return string
local function blend(codes, count, fixed, way)
  local code = codes[count]
  if not code then
    return ("texel(s%s)"):format(fixed)
  elseif count == 1 and way == "pair" then
    return ("texel(s, %s%s, %s)"):format(code.low, fixed, code.weight)
  end
  local low = blend(codes, count - 1, ", " .. code.low .. fixed, way)
  if not code.high then
    return low
  end
  local high = count == 1 and way == "step" and ("texel(s, %s%s, 1)"):format(code.low, fixed)
    or blend(codes, count - 1, ", " .. code.high .. fixed, way)
  local separator = low:find("^mix") and ",\n" or ", "
  return (("mix(%s%s%s, %s)"):format(low, separator, high, code.weight):gsub("\n", "\n    "))
end

---@param made texcost.Design
---@param channel_of fun(channel: integer): string from the variable `t`
---@return string
local function return_line(made, channel_of)
  local is_as_it_is = (made.stored_channels == made.channels or made.layout.reads == "loads")
    and channel_of(1) == cuda.channel("t", made.channels, 1)
    and (made.gives_floats or made.form.bits == made.target.texture.bits)
  local value = cuda.vector(values.result_type(made), made.channels, channel_of)
  return ("return %s;"):format(is_as_it_is and "t" or value)
end

---@param made texcost.Design
---@return string helpers
---@return string body
local function by_loads(made)
  local codes, lines = {}, {}
  for place, axis in ipairs(made.axes) do
    codes[place] = axes.code(axis, place)
    lines[place] = codes[place].lines
  end
  local blended = blend(codes, #codes, "", neighbours(made, codes))
  local gap = blended:find("\n") and "\n    " or " "
  blended = gap .. blended:gsub("\n", "\n    ")
  lines[#lines + 1] = ("const %s t =%s;"):format(values.result_type(made), blended)
  lines[#lines + 1] = return_line(made, function(channel)
    return values.from_loaded(made, cuda.channel("t", made.channels, channel))
  end)
  local helpers = cuda.join(
    "\n\n",
    fetch.bricks(made),
    values.widener(made),
    texel_function(made, codes),
    blended:find("mix(", 1, true) and mix_function(made.channels)
  )
  return helpers, cuda.join("\n", table.unpack(lines))
end

---@param made texcost.Design
---@return texcost.AxisCode?
local function layer_code(made)
  local place = made.layout.layer_axis
  if made.extra_layer then
    return axes.bordered_pairs(made.axes[place])
  end
  return place and axes.code(made.axes[place], place)
end

---@param made texcost.Design
---@return string? helpers
---@return string body
local function by_texture(made)
  local layer, arguments = layer_code(made), {}
  for position, place in ipairs(design.stored_order(made)) do
    local is_layer = place == made.layout.layer_axis
    arguments[position] = is_layer and layer and layer.low or made.axes[place].name
  end
  local fetched = made.gives_floats and values.result_type(made, made.stored_channels)
    or values.stored_type(made)
  local name = layer and "tex2DLayered" or fetch.function_name(made.target.texture)
  local call = ("%s<%s>(s.texture, %s)"):format(name, fetched, table.concat(arguments, ", "))
  local inside = layer
    and layer.checked
    and ("unsigned(%s) < unsigned(s.%s)"):format(
      layer.low,
      made.axes[made.layout.layer_axis].size_name
    )
  local ending = return_line(made, function(channel)
    local value = cuda.channel("t", made.stored_channels, channel)
    if layer and layer.weight then
      local next_slice = cuda.channel("t", made.stored_channels, channel + made.channels)
      value = ("mix(%s, %s, %s)"):format(value, next_slice, layer.weight)
    end
    value = values.from_fetched(made, value)
    local border = inside and made.border[channel]
    return border
        and ("inside ? %s : %s"):format(value, made.gives_floats and cuda.float(border) or border)
      or value
  end)
  local body = cuda.join(
    "\n",
    layer and layer.lines,
    inside and ("const bool inside = %s;"):format(inside),
    ("const %s t = %s;"):format(fetched, call),
    ending
  )
  return made.layout.is_paired and mix_function(1) or nil, body
end

---@param made texcost.Design
---@return string
function fetch.code(made)
  local helpers, body = (made.layout.reads == "texture" and by_texture or by_loads)(made)
  local parameters = {}
  for place, axis in ipairs(made.axes) do
    parameters[place] = (axis.is_integer and "int " or "float ") .. axis.name
  end
  if fetch.is_one_row(made.target.texture) then
    parameters[2] = parameters[2] .. " = 0"
  end
  local signature = ("fetch(const Storage &s, %s)"):format(table.concat(parameters, ", "))
  local comment = ("// In place of %s<%s>.\n"):format(
    fetch.function_name(made.target.texture),
    values.result_type(made)
  )
  return cuda.join(
    "\n\n",
    values.declarations(made),
    storage(made),
    axes.helper(body),
    helpers,
    comment .. cuda.device_function(values.result_type(made), signature, body)
  )
end

return fetch
