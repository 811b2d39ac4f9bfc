-- The device code that a kernel calls: the table of a change's textures, and `fetch`.

local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"
local values = require "texcost.tune.code.values"

local fetch = {}

local TABLE = [[
TEXCOST_PER_MODULE {
__constant__ tc_entry $symbol[TABLE_SLOTS];
}

static __device__ __forceinline__ bool has_copy(cudaTextureObject_t texture)
{
    return $symbol[slot_of(texture)].key == ~texture;
}]]

local FETCH = [[
// In place of $cuda_function.
template <class T = $result>
static __device__ __forceinline__ T $name(cudaTextureObject_t texture, $parameters)
{
    const tc_entry &e = $entry;
    $axes
    $note
    if ($is_slow)
        return $cuda_function<T>(texture, $arguments);
    $body
    const Words words = {{$bits}};
    $check
    return value_of<T>(words);
}]]

local PAIR = [[
// Out of line, since a fetch that is only predicated off still takes some of the unit's time.
template <class T>
static __device__ __noinline__ T fetch_alone(cudaTextureObject_t texture, $parameters)
{
    return $cuda_function<T>(texture, $arguments);
}

// Fetches take turns. The first of two reads a texel of twice the channels, and holds one half.
// The second gets that if it asks for $what.
struct $name {
    u32 is_second = 0, is_held = 0;
    cudaTextureObject_t held_for = 0;
    $members
    Words held = {};

    // In place of $cuda_function.
    template <class T = $result>
    __device__ __forceinline__ T fetch(cudaTextureObject_t texture, $parameters)
    {
        const bool was_second = is_second;
        is_second = !is_second;
        if (was_second) {
            if (!is_held || texture != held_for || $is_elsewhere)
                return fetch_alone<T>(texture, $arguments);
            $check_held
            return value_of<T>(held);
        }
        is_held = 0;
        const tc_entry &e = $entry;
        $axes
        $note
        if ($is_slow)
            return $cuda_function<T>(texture, $arguments);
        $body
        const Words words = {{$bits}};
        held = {{$held_bits}};
        $holds
        $remembers
        $check
        return value_of<T>(words);
    }
};]]

local BOTH_PATHS = [[
static __device__ __forceinline__ bool takes_loads$suffix()
{
    return $takes_loads;
}

// In place of $cuda_function.
template <class T = $result>
static __device__ __forceinline__ T fetch$suffix(cudaTextureObject_t texture, $parameters)
{
    return takes_loads$suffix() ? $by_loads<T>(texture, $arguments)
                         : $by_texture<T>(texture, $arguments);
}]]

local CHECK = [[
#ifdef TEXCOST_CHECK
static __device__ __noinline__ void check(Words ours, cudaTextureObject_t texture, $parameters)
{
    const tc_entry &e = $entry;
    const Axis axes[3] = {$axes};
    const float at[3] = {$at};
    const auto hardware = [=](float u, float v, float w) {
        const $wide t = $cuda_function<$wide>(texture, $arguments);
        return Words{{$bits}};
    };
    if (!agrees(ours, hardware, axes, at, {$rank, $relative, $absolute}))
        stop_for_difference("$title", texture, at);
}
#endif]]

---@param axis texcost.TextureAxis
---@return string
local function axis_of(axis)
  return ("{e.%s, Address::%s, %s, 21}"):format(axis.size_name, axis.mode, axis.normalized)
end

---The line that turns a coordinate into one texel along its axis, or into two and a weight.
---@param axis texcost.DesignAxis
---@return string
local function tap_line(axis)
  local name, size = axis.tap, "e." .. axis.size_name
  if axis.is_absent then
    return ("const Tap %s = only_tap(0);"):format(name)
  elseif axis.name == "layer" then
    return ("const Tap k = only_tap(smaller(u32(layer), %s - 1));"):format(size)
  elseif axis.is_integer then
    return ("const Tap i = {u32(index), 0, u32(index) < %s};"):format(size)
  elseif not axis.blends then
    return ("const Tap %s = nearest_tap(along_%s, %s);"):format(name, axis.name, axis.name)
  end
  return cuda.join(
    "\n",
    axis.has_two and ("__builtin_assume(%s > 1);"):format(size),
    ("const Span %s = linear_span(along_%s, %s);"):format(name, axis.name, axis.name)
  )
end

---Where a texel lies in a copy that is read by loads or by index. `fill` uses it too.
---@param made texcost.Design
---@param indices string[] by slot
---@return string? a texel's number; nil if the copy has rows
function fetch.number_of_texel(made, indices)
  local i, j, k = indices[1], indices[2] or "0", indices[3] or "0"
  if made.layout.is_bricked then
    local shape = made.texture.dimensions == 3 and "bricks" or "tiles"
    return ("place_in_%s(e, %s, %s, %s)"):format(shape, i, j, k)
  end
  return made.layout.reads == "indexed" and ("(%s * e.height + %s) * e.width + %s"):format(k, j, i)
    or nil
end

---@param made texcost.Design
---@return string setup
---@return string read
local function read_texel(made)
  local indices = {}
  for _, axis in ipairs(made.axes) do
    indices[axis.slot] = ("index_of(%s)"):format(axis.tap)
  end
  local number = fetch.number_of_texel(made, indices)
  if number then
    local read = made.layout.is_bricked
        and "__ldg(reinterpret_cast<const Texel *>(e.place) + number)"
      or "tex1Dfetch<Texel>(e.place, int(number))"
    return ("const u32 number = %s;"):format(number), read
  end
  -- The row is added last, in one instruction. Fetches along a column share the work before it.
  local slice = indices[3] and indices[3] .. " * (e.height * (e.row_bytes / u32(sizeof(Texel))))"
  local setup = "const Texel *top = reinterpret_cast<const Texel *>(e.place) +\n    int(%s);"
  local texel = indices[2] and ("rows_below(top, %s, e.row_bytes)"):format(indices[2]) or "top"
  return setup:format(cuda.join(" + ", slice, "i.anchor")), ("__ldg(%s + i.step)"):format(texel)
end

---The function `texel`, which gives one texel or the border; or a pair's blend along x.
---@param made texcost.Design
---@return string
local function texel_function(made)
  local parameters = cuda.each(made.axes, "Tap $tap")
    .. (made.layout.is_paired and ", float weight" or "")
  local is_inside = cuda.each(made.axes, function(axis)
    return axis.mode == "border" and axis.tap .. ".inside"
  end, " && ")
  local channels, setup, read = made.texture.channels, read_texel(made)
  if is_inside ~= "" then
    local border = values.stored_border(made, made.texel.channels)
    read = ("%s\n    ? %s\n    : %s"):format(is_inside, read, border)
  end
  local result = values.result_type(made)
  local function stored(channel)
    return values.widened(made, cuda.channel("t", made.texel.channels, channel))
  end
  local value = cuda.vector(result, channels, function(channel)
    return made.layout.is_paired
        and ("blend(%s, %s, weight)"):format(stored(channel), stored(channel + channels))
      or stored(channel)
  end)
  local body = ("%s\nconst Texel t = %s;\nreturn %s;"):format(setup, read, value)
  return cuda.device_function(result, ("texel(const tc_entry &e, %s)"):format(parameters), body)
end

---@param channels integer
---@return string
local function blend_function(channels)
  local result = cuda.type("float", 32, channels)
  local mixed = cuda.vector(result, channels, function(channel)
    local a, b = cuda.channel("a", channels, channel), cuda.channel("b", channels, channel)
    return ("blend(%s, %s, weight)"):format(a, b)
  end)
  local signature = ("blend_texels(%s a, %s b, float weight)"):format(result, result)
  return cuda.device_function(result, signature, ("return %s;"):format(mixed))
end

---Blends along the first `count` axes, with the taps of the others fixed.
---@param made texcost.Design
---@param count integer
---@param fixed string
---@return string
local function blended(made, count, fixed)
  local axis = made.axes[count]
  if not axis then
    return ("texel(e%s)"):format(fixed)
  end
  local tap = axis.tap
  if axis == made.special then
    return ("texel(e, %s%s, i.weight)"):format(made.padding > 0 and "pair" or "i.low", fixed)
  elseif not axis.blends then
    return blended(made, count - 1, ", " .. tap .. fixed)
  end
  local low = blended(made, count - 1, (", %s.low%s"):format(tap, fixed))
  local high = blended(made, count - 1, (", %s.high%s"):format(tap, fixed))
  local separator = low:find("^blend") and ",\n" or ", "
  local call = ("blend_texels(%s%s%s, %s.weight)"):format(low, separator, high, tap)
  return (call:gsub("\n", "\n    "))
end

---@param made texcost.Design
---@return string helpers
---@return string body that leaves the value in `t`
local function by_loads(made)
  local value = blended(made, #made.axes, "")
  local blend = value:find("^blend") and blend_function(made.texture.channels)
  local body = cuda.join(
    "\n",
    cuda.each(made.axes, tap_line, "\n"),
    made.padding > 0
      and "const Tap pair = {i.low.anchor + 1, 0, i.low.anchor + 1 <= e.width}; // -1 comes first",
    ("const %s t = %s;"):format(values.result_type(made), value)
  )
  return cuda.join("\n\n", texel_function(made), blend), body
end

---A layer that is negative or too large reads the last one, which then holds the border colour.
---@param made texcost.Design
---@return string? helpers
---@return string body that leaves the value in `t`
local function by_texture(made)
  local special, arguments = made.special, {}
  for place, axis in ipairs(design.stored_order(made)) do
    arguments[place] = axis.name
  end
  if special then
    local index = not special.blends and ".anchor" or made.padding > 0 and ".low.anchor + 1"
    arguments[3] = ("int(%s%s)"):format(special.tap, index or ".low.anchor")
  end
  local fetched = values.result_type(made, made.texel.channels)
  local name = special and "tex2DLayered" or descriptor.function_name(made.texture)
  local form = "const %s t = %s<%s>(e.place, %s);"
  local call = form:format(fetched, name, fetched, table.concat(arguments, ", "))
  return nil, cuda.join("\n", special and tap_line(special), call)
end

---A channel of `t`. The texture unit gives both slices of a pair, which are still to be blended.
---@param made texcost.Design
---@param channel integer
---@return string
local function channel_of(made, channel)
  local channels = made.texture.channels
  if made.layout.reads == "texture" and made.layout.is_paired then
    local next_slice = cuda.channel("t", 2 * channels, channel + channels)
    return ("blend(%s, %s, k.weight)"):format(cuda.channel("t", 2 * channels, channel), next_slice)
  end
  return cuda.channel("t", made.merges and 2 * channels or channels, channel)
end

---@param axis texcost.TextureAxis
---@return string
local function parameter_of(axis)
  return (axis.is_integer and "int " or "float ") .. axis.name
end

---The hardware rounds a blend to a float, to a half or to 16 bits. Two results may each be rounded.
---@param made texcost.Design
---@return number relative
---@return string absolute
local function rounding_of(made)
  local texture = made.texture
  if not descriptor.gives_floats(texture) then
    return 0, "0.0f"
  end
  local filters, is_half =
    texture.filter == "linear", texture.kind == "float" and texture.bits == 16
  local absolute = cuda.float(filters and descriptor.is_scaled(texture) and 7 / 32767 or 1e-37)
  return (filters or made.narrowing) and (is_half and 2.5e-3 or 4e-6) or 0,
    absolute .. (made.narrowing and " + " .. values.step(made) or "")
end

---@param made texcost.Design
---@param fields table<string, string> those that it shares with FETCH
---@return string
local function check_function(made, fields)
  local is_float, relative, absolute = descriptor.gives_floats(made.texture), rounding_of(made)
  local bits = is_float and "as_bits(t.%s)" or "t.%s"
  return cuda.fill(
    CHECK,
    setmetatable({
      parameters = cuda.each(made.axes, parameter_of),
      axes = cuda.each(made.axes, axis_of),
      at = cuda.each(made.axes, "float($name)"),
      wide = is_float and "float4" or "uint4",
      arguments = cuda.each(made.axes, function(axis)
        return axis.is_integer and axis.name or ("uvw"):sub(axis.slot, axis.slot)
      end),
      bits = (bits .. ", "):rep(4):sub(1, -3):format("x", "y", "z", "w"),
      rank = made.axes[1].filters and made.texture.dimensions or 0,
      relative = cuda.float(relative),
      absolute = absolute,
    }, { __index = fields })
  )
end

---Programs read a 2D texture of one row with tex1D too, which is tex2D at y = 0.
---@param made texcost.Design
---@return string
local function parameters_of(made)
  local is_2d = descriptor.function_name(made.texture) == "tex2D"
  return cuda.each(made.axes, parameter_of) .. (is_2d and " = 0" or "")
end

---@param made texcost.Design
---@param first integer the channel of `t` before them
---@return string the bits that a fetch returns
local function returned_words(made, first)
  local bits = {}
  for channel = 1, made.texture.channels do
    bits[channel] = values.returned_bits(made, channel_of(made, first + channel))
  end
  return table.concat(bits, #table.concat(bits) > 64 and ",\n                      " or ", ")
end

---A value is held only from the first texel's centre on. Before that, the first fetch is clamped or
---meets the border, where the second would not. The second's coordinate is then at least 1.5, so
---subtracting 1 from it is exact.
---@param made texcost.Design one that merges
---@return table<string, string> the fields that only PAIR has
local function pair_fields(made)
  local merged = made.merged
  local is_held = merged and merged.name .. (merged.is_integer and " >= 0" or " >= 0.5f")
  return {
    what = merged and "the next texel along " .. merged.name
      or "the same place in the other texture",
    members = cuda.each(made.axes, function(axis)
      return ("%s held_%s = 0;"):format(axis.is_integer and "int" or "float", axis.name)
    end, "\n"),
    is_elsewhere = cuda.each(made.axes, function(axis)
      local form = axis.is_integer and (axis == merged and "u32(#) - 1 != u32(@)" or "# != @")
        or axis == merged and "# - 1.0f != @"
        or "as_bits(#) != as_bits(@)"
      return (form:gsub("[#@]", { ["#"] = axis.name, ["@"] = "held_" .. axis.name }))
    end, " ||\n    "),
    held_bits = returned_words(made, made.texture.channels),
    holds = ("is_held = %s, held_for = %s;"):format(
      is_held or "e.partner != 0",
      merged and "texture" or "e.partner"
    ),
    remembers = cuda.each(made.axes, "held_$name = $name") .. ";",
  }
end

---@class texcost.CodeNames
---@field symbol string the start of the names of the table and the kernels
---@field fetch string or, for merged fetches, the name of their struct
---@field entry_of string? a function of that name, for finding a texture's entry in another way
---@field title string? for messages; without one, there is no code for -DTEXCOST_CHECK

---@param made texcost.Design
---@param names texcost.CodeNames
---@return string
function fetch.code(made, names)
  local helpers, body = (made.layout.reads == "texture" and by_texture or by_loads)(made)
  local arguments = cuda.each(made.axes, "$name")
  local fields = {
    cuda_function = descriptor.function_name(made.texture),
    entry = names.entry_of and "entry_of(texture)" or names.symbol .. "_table[slot_of(texture)]",
    title = names.title,
  }
  local checked = names.title and "#ifdef TEXCOST_CHECK\n%s\n#endif"
  local guards = cuda.each(made.axes, function(axis)
    return axis.is_guarded and (" || !is_centre(along_%s, %s)"):format(axis.name, axis.name)
  end, "")
  local own = {
    result = values.result_type(made),
    name = names.fetch,
    parameters = parameters_of(made),
    axes = cuda.each(made.axes, function(axis)
      local name = "along_" .. axis.name
      return (body .. guards):find(name) and ("const Axis %s = %s;"):format(name, axis_of(axis))
    end, "\n"),
    note = checked and checked:format(
      ('if (!has_copy(texture))\n    note_no_copy("%s", texture);'):format(names.title)
    ),
    is_slow = "!has_copy(texture)" .. guards,
    arguments = arguments,
    body = body,
    bits = returned_words(made, 0),
    check = checked and checked:format(("check(words, texture, %s);"):format(arguments)),
    check_held = checked and checked:format(("check(held, texture, %s);"):format(arguments)),
  }
  for field, text in pairs(made.merges and pair_fields(made) or {}) do
    own[field] = text
  end
  return cuda.join(
    "\n\n",
    cuda.fill(TABLE, { symbol = names.symbol .. "_table" }),
    names.entry_of,
    helpers,
    names.title and check_function(made, fields),
    cuda.fill(made.merges and PAIR or FETCH, setmetatable(own, { __index = fields }))
  )
end

---@class texcost.PathNames
---@field suffix string of `fetch` and `takes_loads`
---@field takes_loads string an expression
---@field by_loads string a function
---@field by_texture string? nil for CUDA's own

---The `fetch` that chooses between two others.
---@param made texcost.Design of either path
---@param names texcost.PathNames
---@return string
function fetch.both_paths(made, names)
  local cuda_function = descriptor.function_name(made.texture)
  local fields = {
    cuda_function = cuda_function,
    by_texture = names.by_texture or cuda_function,
    result = values.result_type(made),
    parameters = parameters_of(made),
    arguments = cuda.each(made.axes, "$name"),
  }
  return cuda.fill(BOTH_PATHS, setmetatable(fields, { __index = names }))
end

return fetch
