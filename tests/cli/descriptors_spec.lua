-- Textures that CUDA refuses obscurely, or reads as something else, are refused with the remedy.
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SOURCE = [[
__global__ void line(cudaTextureObject_t t, float *out) { *out = tex1D<float>(t, 1); }
__global__ void flat(cudaTextureObject_t t, float *out) { *out = tex1Dfetch<float>(t, 1); }
__global__ void image(cudaTextureObject_t t, float *out) { *out = tex2D<float>(t, 1, 1); }
__global__ void bytes(cudaTextureObject_t t, float *out) { *out = tex2D<unsigned char>(t, 1, 1); }
]]

local SCRIPT = [[
local tc = require "texcost"
local texture = tc.texture { %s }
return tc.experiment { source = "k.cu", kernel = %q,
  launch = { grid = 1, block = 1, args = { texture, tc.buffer { type = "float", count = 1 } } } }
]]

describe("a texture", function()
  local folder

  setup(function()
    folder = scratch.new { ["k.cu"] = SOURCE }
  end)

  local function dry_run(kernel, fields)
    folder:write("e.lua", SCRIPT:format(fields, kernel))
    return texcost.run({ "run", "e.lua", "--dry-run" }, { cwd = folder.root })
  end

  local function assert_accepted(kernel, fields)
    local run = dry_run(kernel, fields)
    assert.equal(0, run.status, run.stderr)
  end

  local function assert_refused(kernel, fields, ...)
    local run = dry_run(kernel, fields)
    assert.equal(2, run.status, run.stderr)
    for _, phrase in ipairs { "e.lua:2: ", ... } do
      assert.matches(phrase, run.stderr, 1, true)
    end
  end

  it("in linear memory is not for tex1D", function()
    local fields = 'type = "float", size = 4, memory = "linear"'
    assert_refused("line", fields, "linear memory is read with tex1Dfetch")
    assert_accepted("flat", fields)
  end)

  it("read as normalised is not for a fetch of integers", function()
    local fields = 'type = "uchar", size = { 4, 1 }'
    assert_refused("bytes", fields .. ', read = "normalized"', 'use read = "element"')
    assert_accepted("bytes", fields)
  end)

  it("of integers cannot be filtered, and the error names both ways out", function()
    local fields = 'type = "uchar", size = { 4, 1 }, filter = "linear"'
    assert_refused("bytes", fields, 'read = "normalized"', 'filter = "point"')
  end)

  it("needs an aligned pitch, which padded rows have", function()
    local view = 'size = { 15, 4 }, pitch = 60, buffer = tc.buffer { type = "float", count = 60 }'
    assert_refused("image", view, "alignment, 32", "the next valid pitch is 64")
    assert_accepted("image", 'buffer = tc.buffer { type = "float", size = { 15, 4 } }')
    assert_accepted("image", 'type = "float", size = { 15, 4 }, memory = "pitch"')
  end)

  it("in linear memory may reach the device's limit, and not pass it", function()
    local fields = 'type = "float", memory = "linear", size = %d'
    assert_refused("flat", fields:format((1 << 28) + 1), "is 268435456, found 268435457")
    assert_accepted("flat", fields:format(1 << 28))
  end)
end)
