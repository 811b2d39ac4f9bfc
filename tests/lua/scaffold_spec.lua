local bench = require "lua.script.bench"
local scaffold = require "texcost.codegen.scaffold"

local types = bench.types

local function fetch(geometry, texel, origin, integer_coordinates)
  return {
    geometry = geometry,
    texel = texel,
    result = ({ uchar2 = "unsigned", int = "signed" })[texel] or "float",
    level_mode = "base",
    integer_coordinates = integer_coordinates,
    origin = origin,
  }
end

describe("a scaffold", function()
  local pair = { kind = "array", name = "T[2]", size = 16, count = 2, element = types.texture }
  local holder = {
    kind = "struct",
    name = "Holder",
    size = 40,
    fields = {
      { name = "images", offset = 0, type = pair },
      { name = "end", offset = 16, type = types.pointer },
      { name = "whole", offset = 24, type = types.int },
      { name = "real", offset = 24, type = types.float },
      { name = "target", offset = 32, type = types.surface },
    },
  }
  local raw = { kind = "opaque", name = ".b8[16]", size = 16, ptx = true }
  local kernel = bench.kernel("ns::k", holder, raw, types.size_t)
  kernel.globals, kernel.dynamic_shared = { "w", "ref" }, true
  local weights =
    { kind = "array", name = "float[64]", size = 256, count = 64, element = types.float }
  local info = {
    kernels = { bench.kernel("idle"), kernel },
    globals = {
      { symbol = "w", name = "ns::weights", space = "constant", type = weights },
      { symbol = "ref", name = "ref", space = "reference", type = types.texture },
      { symbol = "unused", name = "unused", space = "device", type = types.int },
    },
  }
  local fetches = {
    fetch("3d", "float4", { kernel = kernel.symbol, offset = 0 }),
    fetch("cube", "uchar2", { kernel = kernel.symbol, offset = 8 }),
    fetch("1d", "int", { kernel = kernel.symbol, offset = 48 }, true),
    fetch("layered2", nil, { global = "ref", offset = 0 }),
  }
  local program = {
    info = function()
      return info
    end,
    survey = function(_, symbol)
      return { fetches = symbol == kernel.symbol and fetches or {} }
    end,
  }

  it("makes a plan as printed, with a fitting texture for each fetch", function()
    local defines = { "N=4", 'TEXT="a b"', "EMPTY=nil" }
    local request = { source = "k.cu", kernels = {}, defines = defines, include = {}, options = {} }
    local script = scaffold.write(program, request)
    local made = bench.plan(script, info)
    local labels = {}
    for index, texture in ipairs(made.textures) do
      labels[index] = texture.label
    end
    assert.same({
      "float4 128x128x128 linear",
      "uchar2 256x256 cubemap point",
      "float 1024x1024 point",
      "int 1048576 point",
      "float 512x512 4 layers linear",
    }, labels)
    assert.same({ "EMPTY=nil", "N=4", 'TEXT="a b"' }, made.program.request.defines)
    assert.equal(2, #made.launches[1].globals)
    assert.matches("--kernel 'idle'", script, 1, true)
  end)

  it("lists the kernels when asked for one that is not there", function()
    bench.refuses("idle, ns::k", scaffold.write, program, { kernels = { "other" } })
  end)
end)
