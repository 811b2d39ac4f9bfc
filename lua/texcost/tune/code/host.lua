-- The host code of a change: `create`, `update` and `destroy`, on the CUDA runtime.

local convert = require "texcost.tune.code.convert"
local cuda = require "texcost.tune.code.cuda"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local sampling = require "texcost.tune.code.sampling"

local host = {}

local UPDATE = [[
// Converts the texels again. Call it whenever the original's have changed.
inline cudaError_t update(const Storage &s, cudaStream_t stream = 0)
{
    const int3 size = make_int3($size);
    const dim3 block($block), grid((size.x - 1) / block.x + 1, (size.y - 1) / block.y + 1, size.z);
    convert<<<grid, block, 0, stream>>>(s.original, $arguments);
    return cudaGetLastError();
}]]

local CREATE = [[
// $lifetime
inline cudaError_t create(cudaTextureObject_t original, Storage &s$stream)
{
    s = Storage{};
    cudaResourceDesc from;
    $describe
    if (from.resType != cudaResourceType$resource)
        return cudaErrorInvalidTexture;
    $sizes
    $limits
    $allocate
    $texture
    $finish
}]]

local DESTROY = [[
inline void destroy(Storage &s)
{
    $texture
    $memory
    s = Storage{};
}]]

local RESOURCES = { array = "Array", pitch = "Pitch2D", linear = "Linear" }
local KINDS = { unsigned = "Unsigned", signed = "Signed", float = "Float" }

---@param call string
---@return string
local function try(call)
  return ("if (cudaError_t error = %s)\n    return error;"):format(call)
end

---@param made texcost.Design
---@return string
local function read_sizes(made)
  local texture = made.target.texture
  if texture.memory == "linear" then
    local texel_bytes = texture.bits // 8 * texture.channels
    return ("s.width = from.res.linear.sizeInBytes / %d;"):format(texel_bytes)
  elseif texture.memory == "pitch" then
    return "s.width = from.res.pitch2D.width, s.height = from.res.pitch2D.height;"
  end
  local sizes = {}
  for place, axis in ipairs(made.axes) do
    local field = axis.size_name == "layers" and "depth" or axis.size_name
    sizes[place] = ("s.%s = extent.%s"):format(axis.size_name, field)
  end
  return cuda.join(
    "\n",
    "cudaExtent extent;",
    try("cudaArrayGetInfo(nullptr, &extent, nullptr, from.res.array.array)"),
    table.concat(sizes, ", ") .. ";"
  )
end

---The sizes along the original's axes, as the storage has them.
---@param made texcost.Design
---@return string[] three
local function stored_sizes(made)
  local sizes = { "1", "1", "1" }
  for place, axis in ipairs(made.axes) do
    sizes[place] = "s." .. axis.size_name
  end
  sizes[3] = made.extra_layer and sizes[3] .. " + 1" or sizes[3]
  return sizes
end

---@param made texcost.Design
---@return string
local function count_texels(made)
  local factors = {}
  for place, axis in ipairs(made.axes) do
    local is_padded = made.layout.is_bricked and not axis.is_integer
    factors[place] = (is_padded and "((s.%s + 3) / 4 * 4)" or "s.%s"):format(axis.size_name)
  end
  return "size_t("
    .. factors[1]
    .. ")"
    .. (factors[2] and " * " or "")
    .. table.concat(factors, " * ", 2)
end

---Sizes for which `fetch` would be wrong, and which no CUDA call refuses.
---@param made texcost.Design
---@return string?
local function check_sizes(made)
  local faults = {}
  for place, axis in ipairs(made.axes) do
    local is_in_code = made.layout.reads ~= "texture" or place == made.layout.layer_axis
    if axis.is_absent then
      faults[#faults + 1] = ("s.%s != 1"):format(axis.size_name)
    elseif is_in_code and axis.blends and axis.mode ~= "border" then
      faults[#faults + 1] = ("s.%s < 2"):format(axis.size_name)
    end
  end
  faults[#faults + 1] = made.layout.is_bricked and "texels >> 32" or nil
  if fetch.has_short_index(made) then
    local pitched = "from.res.pitch2D.pitchInBytes / sizeof(Texel) * s.height"
    faults[#faults + 1] = (made.copy == "none" and pitched or "texels") .. " >> 31"
  end
  return faults[1]
    and ("if (%s)\n    return cudaErrorInvalidValue;"):format(table.concat(faults, " || "))
end

---@param format texcost.TexturePlan
---@return string
local function channel_format(format)
  local bits = { 0, 0, 0, 0 }
  for channel = 1, format.channels do
    bits[channel] = format.bits
  end
  local form = "const auto format = cudaCreateChannelDesc(%s, cudaChannelFormatKind%s);"
  return form:format(table.concat(bits, ", "), KINDS[format.kind])
end

---@param made texcost.Design
---@param format texcost.TexturePlan
---@return string
local function allocate_array(made, format)
  local sizes, extent = stored_sizes(made), { "0", "0", "0" }
  for position, place in ipairs(design.stored_order(made)) do
    local is_layers = format.layers > 0 and position > #format.size
    extent[is_layers and 3 or position] = sizes[place]
  end
  local flags = "cudaArraySurfaceLoadStore" .. (format.layers > 0 and " | cudaArrayLayered" or "")
  return cuda.join(
    "\n",
    ("const cudaExtent shape = make_cudaExtent(%s);"):format(table.concat(extent, ", ")),
    ("const unsigned flags = %s;"):format(flags),
    try("cudaMalloc3DArray(&s.array, &format, shape, flags)"),
    "cudaResourceDesc to = {cudaResourceTypeArray};",
    "to.res.array.array = s.array;",
    try("cudaCreateSurfaceObject(&s.surface, &to)")
  )
end

---@param made texcost.Design
---@return string?
local function allocate(made)
  if made.copy == "view" then
    return nil
  elseif made.copy == "none" then
    local resource = made.target.texture.memory == "pitch" and "pitch2D" or "linear"
    return ("s.data = (Texel *)from.res.%s.devPtr;"):format(resource)
      .. (fetch.has_rows(made) and "\ns.row_bytes = from.res.pitch2D.pitchInBytes;" or "")
  end
  local buffer = try("cudaMalloc(&s.data, texels * sizeof(Texel))")
  if made.copy == "buffer" then
    return cuda.join(
      "\n",
      fetch.has_rows(made) and "s.row_bytes = s.width * sizeof(Texel);",
      buffer
    )
  end
  local format = sampling.format(made)
  local lines = made.memory == "array" and { allocate_array(made, format) }
    or made.memory == "linear" and {
      buffer,
      "cudaResourceDesc to = {cudaResourceTypeLinear};",
      "to.res.linear = {s.data, format, texels * sizeof(Texel)};",
    }
    or {
      "size_t pitch;",
      try("cudaMallocPitch(&s.data, &pitch, s.width * sizeof(Texel), s.height)"),
      "s.row_bytes = pitch;",
      "cudaResourceDesc to = {cudaResourceTypePitch2D};",
      "to.res.pitch2D = {s.data, format, size_t(s.width), size_t(s.height), pitch};",
    }
  return cuda.join("\n", channel_format(format), table.unpack(lines))
end

---@param made texcost.Design
---@return string
local function create_texture(made)
  local format, lines = sampling.format(made), { "cudaTextureDesc modes = {};" }
  local function add(condition, form, ...)
    lines[#lines + 1] = condition and form:format(...) or nil
  end
  for place = 1, format.memory == "linear" and 0 or #format.size do
    local mode = format.address[place]:gsub("^%l", string.upper)
    add(true, "modes.addressMode[%d] = cudaAddressMode%s;", place - 1, mode)
  end
  add(format.filter == "linear", "modes.filterMode = cudaFilterModeLinear;")
  add(format.read == "normalized", "modes.readMode = cudaReadModeNormalizedFloat;")
  add(format.normalized, "modes.normalizedCoords = 1;")
  for channel, bits in ipairs(format.border) do
    local colour = string.unpack("f", string.pack("I4", bits))
    if made.gives_floats and colour == colour and math.abs(colour) < math.huge then
      add(bits ~= 0, "modes.borderColor[%d] = %s;", channel - 1, cuda.float(colour))
    else
      add(bits ~= 0, "((unsigned *)modes.borderColor)[%d] = 0x%x;", channel - 1, bits)
    end
  end
  local resource = made.copy == "view" and "from" or "to"
  add(
    true,
    "%s",
    try(("cudaCreateTextureObject(&s.texture, &%s, &modes, nullptr)"):format(resource))
  )
  return table.concat(lines, "\n")
end

---@param made texcost.Design
---@return string
local function update(made)
  return cuda.fill(UPDATE, {
    size = table.concat(stored_sizes(made), ", "),
    block = table.concat(convert.block(made), ", "),
    arguments = (made.memory == "array" and "s.surface" or "s.data")
      .. ", size"
      .. (fetch.has_rows(made) and ", s.row_bytes" or ""),
  })
end

---@param made texcost.Design
---@return string
function host.code(made)
  local converts = made.is_converted
  local counts = made.copy == "buffer" or converts and made.memory == "linear"
  local create = cuda.fill(CREATE, {
    lifetime = converts and "Makes the storage from a texture, which `update` reads again."
      or "Nothing is copied: the storage reads the texture's own memory.",
    stream = converts and ", cudaStream_t stream = 0",
    describe = try("cudaGetTextureObjectResourceDesc(&from, original)"),
    resource = RESOURCES[made.target.texture.memory],
    sizes = cuda.join(
      "\n",
      read_sizes(made),
      counts and ("const size_t texels = %s;"):format(count_texels(made))
    ),
    limits = check_sizes(made),
    allocate = allocate(made),
    texture = made.memory and create_texture(made),
    finish = converts and "s.original = original;\nreturn update(s, stream);"
      or "return cudaSuccess;",
  })
  local destroy = cuda.fill(DESTROY, {
    texture = made.memory and "cudaDestroyTextureObject(s.texture);",
    memory = converts
      and (
        made.memory == "array" and "cudaDestroySurfaceObject(s.surface);\ncudaFreeArray(s.array);"
        or "cudaFree(s.data);"
      ),
  })
  return cuda.join(
    "\n\n",
    converts and convert.code(made, "static __global__ void convert"),
    converts and update(made),
    create,
    destroy
  )
end

return host
