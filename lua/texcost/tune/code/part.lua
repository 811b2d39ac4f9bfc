-- A design as the harness takes it. It races the very `fetch` and `convert` that the header has.

local convert = require "texcost.tune.code.convert"
local cuda = require "texcost.tune.code.cuda"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local sampling = require "texcost.tune.code.sampling"
local values = require "texcost.tune.code.values"

local part = {}

local ADAPTER = [[
namespace tuned {
$fetch
}

TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    tuned::Storage s = {};
    $place
    $sizes
    $row_bytes
    const auto value = tuned::fetch(s, $arguments);
    return {{$bits}};
}]]

---@param made texcost.Design
---@return string
local function adapter(made)
  local sizes, arguments, bits = {}, {}, {}
  for place, axis in ipairs(made.axes) do
    sizes[place] = ("s.%s = f.texture.%s;"):format(axis.size_name, axis.size_name)
    arguments[place] = "f." .. axis.name
  end
  for channel = 1, made.channels do
    local form = made.gives_floats and "__float_as_uint(%s)" or "tc::u32(%s)"
    bits[channel] = form:format(cuda.channel("value", made.channels, channel))
  end
  local row = made.copy == "none" and "pitch" or "width"
  return cuda.fill(ADAPTER, {
    fetch = fetch.code(made),
    place = made.memory and "s.texture = (cudaTextureObject_t)f.texture.storage;"
      or "s.data = (tuned::Texel *)f.texture.storage;",
    sizes = table.concat(sizes, "\n"),
    row_bytes = not made.memory
      and fetch.has_rows(made)
      and ("s.row_bytes = f.texture.%s * sizeof(tuned::Texel);"):format(row),
    arguments = table.concat(arguments, ", "),
    bits = table.concat(bits, ", "),
  })
end

---@param made texcost.Design
---@param row_bytes integer
---@return table
local function converter(made, row_bytes)
  local extent, block = design.extent(made), convert.block(made)
  return {
    source = cuda.join(
      "\n\n",
      values.declarations(made),
      fetch.bricks(made),
      convert.code(made, 'extern "C" __global__ void texcost_convert')
    ),
    block = block,
    grid = { (extent[1] - 1) // block[1] + 1, (extent[2] - 1) // block[2] + 1, extent[3] },
    extent = extent,
    row_bytes = row_bytes,
  }
end

---@param made texcost.Design
---@return texcost.ChangePart without its sites
function part.of(made)
  local bytes, row_bytes = design.measure(made)
  return {
    code = adapter(made),
    copy = made.copy,
    format = made.memory and sampling.format(made),
    bytes = bytes,
    converter = made.is_converted and converter(made, row_bytes) or nil,
  }
end

return part
