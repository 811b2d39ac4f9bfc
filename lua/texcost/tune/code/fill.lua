-- The kernel `fill`, which tests a texture's border and texels, and converts them into its copy.

local conditions = require "texcost.tune.conditions"
local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local plan = require "texcost.tune.code.plan"
local values = require "texcost.tune.code.values"

local fill = {}

local KERNELS = [[
TEXCOST_PER_MODULE {
#ifdef __CUDACC_RTC__
// `copy` keeps its 0 channels if the change does not suit the texture.
__global__ void $plan(const tc_description *original, tc_description *copy)
{
    plan(*original, *copy);
}
#endif

// `reader` gives the original's texels as they are stored. A test that fails clears the key.
__global__ void $fill(int step, tc_work *work, cudaTextureObject_t original,
    cudaTextureObject_t reader, u64 place, u64 target, u32 width, u32 height, u32 depth,
    u32 row_bytes)
{
    const tc_entry e = {
        ~original, place, width, larger(height, 1), larger(depth, 1), {$row_bytes}, 0, 0};
    if (step == 0 && is_first_thread()) {
        *work = {e, 3e38f, -3e38f};
        $border
    }
    $partner
    $read
    $range
    $convert
}
}]]

local PARTNER = [[
if (step == FILL_STEPS && is_first_thread()) {
    work->entry.partner = original >> 32 ? 0 : u32(original);
    $border
}]]

local READ = [[
const auto read = [=](u32 i, u32 j, u32 k) {
    const $raw t = $call;
    $tests
    return t;
};]]

local RANGE = [[
if (step == 1) {
    float least = 3e38f, most = -3e38f;
    for_each_texel(e.width, e.height, e.depth, [&](u32 i, u32 j, u32 k) {
        const $raw t = read(i, j, k);
        $widen
    });
    widen_range(work, least, most);
}
if (step < 2)
    return;
const float low = $low, span = $span;
if (is_first_thread())
    work->entry.low = low, work->entry.scale = $scale;]]

local CONVERT = [[
const auto stored = [=](u32 i, u32 j, u32 k) -> $single {
    $outside
    const $raw t = read(i, j, k);
    return $encoded;
};
for_each_texel($extent, [=](u32 u, u32 v, u32 w) {
    $texel
    $write
});]]

---@param made texcost.Design
---@param for_each fun(channel: string): string
---@param separator string
---@return string
local function over_channels(made, for_each, separator)
  local texts = {}
  for channel = 1, made.texture.channels do
    texts[channel] = for_each(cuda.channel("t", made.texture.channels, channel))
  end
  return table.concat(texts, separator)
end

---@param test string
---@return string
local function unless(test)
  return ("if (!(%s))\n    work->entry.key = 0;"):format(test)
end

---CUDA does not say what a texture's border colour is, so it is fetched.
---@param made texcost.Design
---@return string?
local function test_border(made)
  if not conditions.find(made.conditions, "border") then
    return nil
  end
  local texture, tests = made.texture, {}
  for channel = 1, texture.channels do
    local found, value =
      cuda.channel("t", texture.channels, channel), descriptor.border_texel(texture, channel)
    tests[channel] = descriptor.is_scaled(texture)
        and ("fabsf(%s * %d - %d) < 0.4f"):format(found, descriptor.full_scale(texture), value)
      or ("%s == %s"):format(found, texture.kind == "float" and cuda.float(value) or value)
  end
  local outside = cuda.each(made.axes, function(axis)
    return axis.is_integer and "0" or "-2.0f"
  end)
  local result, name = values.result_type(made), descriptor.function_name(texture)
  local form = "const %s t = %s<%s>(original, %s); // the border colour\n%s"
  return form:format(result, name, result, outside, unless(table.concat(tests, " && ")))
end

---@param made texcost.Design
---@return string
local function read_function(made)
  local arguments = cuda.each(made.axes, function(axis)
    return (axis.is_integer and "int(%s)" or "float(%s) + 0.5f"):format(axis.tap)
  end)
  local magnitude, sign =
    conditions.find(made.conditions, "magnitude"), conditions.find(made.conditions, "sign")
  local tests = over_channels(made, function(channel)
    return cuda.join(
      " && ",
      magnitude and ("is_below(%s, %s)"):format(channel, cuda.float(magnitude.most)),
      sign and made.texture.kind ~= "unsigned" and channel .. " >= 0"
    )
  end, " &&\n      ")
  local raw, name = values.raw_type(made), descriptor.function_name(made.texture)
  return cuda.fill(READ, {
    raw = raw,
    call = ("%s<%s>(reader, %s)"):format(name, raw, arguments),
    tests = tests:find("%w") and unless(tests),
  })
end

---@param made texcost.Design one with narrower texels
---@return string
local function find_range(made)
  local is_half, from_zero = made.texel.kind == "float", conditions.find(made.conditions, "sign")
  return cuda.fill(RANGE, {
    raw = values.raw_type(made),
    widen = over_channels(made, function(channel)
      local value = values.from_raw(made, channel)
      return ("least = fminf(least, %s), most = fmaxf(most, %s);"):format(value, value)
    end, "\n"),
    low = (is_half or from_zero) and "0" or "work->least",
    span = is_half and "scale_for_halves(*work)" or "work->most - low",
    scale = values.scale(made),
  })
end

---@param made texcost.Design
---@param moved texcost.DesignAxis? the axis along which to take another index
---@param own string? that index, with # for the usual one and @ for the size
---@return string a call of `stored` for the copy's texel at u, v, w
local function stored_at(made, moved, own)
  local indices, result = { "0", "0", "0" }, "stored(%s)"
  for place, axis in ipairs(design.stored_order(made)) do
    local position = axis.name == "layer" and 3 or place
    local words = { ["#"] = ("uvw"):sub(position, position), ["@"] = "e." .. axis.size_name }
    indices[axis.slot] = (axis == moved and own or "#"):gsub("[#@]", words)
    if axis == moved and axis == made.merged and axis.mode == "border" then
      local border = values.stored_border(made, made.texture.channels)
      result = ("# + 1 < @ ? stored(%s) : "):gsub("[#@]", words) .. border
    end
  end
  return result:format(table.concat(indices, ", "))
end

---Reads or writes the copy's texel at u, v, w, through the variable `texel`.
---@param made texcost.Design
---@param verb "read"|"write"
---@param texel string
---@return string
local function access(made, verb, texel)
  if made.memory == "array" then
    local is_layered = made.special ~= nil or made.texture.layered
    local rank = made.special and 2 or made.texture.dimensions
    local others = (rank > 1 and ", v" or "") .. ((is_layered or rank > 2) and ", w" or "")
    local form = "surf%dD%s%s(%s, target, u * sizeof(Texel)%s);"
    local operand = (verb == "read" and "&" or "") .. texel
    return form:format(rank, is_layered and "Layered" or "", verb, operand, others)
  end
  local number = fetch.number_of_texel(made, { "u", "v", "w" })
  local place = number and ("reinterpret_cast<Texel *>(target)[%s]"):format(number)
    or "reinterpret_cast<Texel *>(target + (u64(w) * e.height + v) * row_bytes)[u]"
  return verb == "read" and ("%s = %s;"):format(texel, place) or ("%s = %s;"):format(place, texel)
end

---The copy's texel at u, v, w. With a border, a paired layout holds a texel and the one before it.
---The last step for a second texture keeps the first one's half.
---@param made texcost.Design
---@return string
local function gather_texel(made)
  if not (made.layout.is_paired or made.merges) then
    return ("const Texel t = %s;"):format(stored_at(made))
  end
  local along, channels =
    made.merged or made.layout.is_paired and made.special, made.texture.channels
  local first, second =
    nil, along and along.mode == "wrap" and "(# + 1) % @" or "smaller(# + 1, @ - 1)"
  if made.layout.is_paired and made.padding > 0 then
    first, second = "# - 1", "#"
  end
  local pair = cuda.vector(values.stored_type(made), 2 * channels, function(channel)
    local own =
      cuda.channel(channel > channels and "b" or "a", channels, (channel - 1) % channels + 1)
    local keeps = not along and channel <= channels
    return keeps and ("step < FILL_STEPS ? %s : %s"):format(own, cuda.channel("old", 2, channel))
      or own
  end)
  return cuda.join(
    "\n",
    ("const %s a = %s, b = %s;"):format(
      values.stored_type(made, channels),
      stored_at(made, first and along or nil, first),
      along and stored_at(made, along, second) or "a"
    ),
    not along and "Texel old = {};\nif (step == FILL_STEPS)\n    " .. access(made, "read", "old"),
    ("const Texel t = %s;"):format(pair)
  )
end

---@param made texcost.Design
---@return string
local function convert(made)
  local special, channels = made.special, made.texture.channels
  local single = values.stored_type(made, channels)
  return cuda.fill(CONVERT, {
    single = single,
    outside = special and made.padding > 0 and ("if (%s >= e.%s)\n    return %s;"):format(
      special.tap,
      special.size_name,
      values.stored_border(made, channels)
    ),
    raw = values.raw_type(made),
    encoded = cuda.vector(single, channels, function(channel)
      return values.encoded(made, cuda.channel("t", channels, channel))
    end),
    extent = table.concat(plan.extent(made, "e.", "1"), ", "),
    texel = gather_texel(made),
    write = access(made, "write", "t"),
  })
end

---False for a change that loads from the original's own memory, whatever that holds.
---@param made texcost.Design
---@return boolean
function fill.reads_texels(made)
  return made.memory ~= "original" or conditions.find(made.conditions, "magnitude") ~= nil
end

---@param made texcost.Design
---@param symbol string the start of the kernels' names
---@return string
function fill.code(made, symbol)
  local is_copied, is_read = made.memory ~= "original", fill.reads_texels(made)
  return cuda.fill(KERNELS, {
    plan = symbol .. "_plan",
    fill = symbol .. "_fill",
    row_bytes = made.merges and "0" or "row_bytes",
    border = test_border(made),
    partner = made.merges
      and not made.merged
      and cuda.fill(PARTNER, { border = test_border(made) }),
    read = is_read and read_function(made),
    range = made.narrowing and find_range(made) or is_read and "if (step < 2)\n    return;",
    convert = is_copied and convert(made)
      or is_read and "for_each_texel(e.width, e.height, e.depth, read);",
  })
end

return fill
