-- Textures that CUDA refuses obscurely, or reads as something else, are refused with the remedy.
local fake = require "fake"
local measured = require "support.measured"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SOURCE = [[
__global__ void line(cudaTextureObject_t t, float *out) { *out = tex1D<float>(t, 1); }
__global__ void flat(cudaTextureObject_t t, float *out) { *out = tex1Dfetch<float>(t, 1); }
__global__ void image(cudaTextureObject_t t, float *out) { *out = tex2D<float>(t, 1, 1); }
__global__ void bytes(cudaTextureObject_t t, float *out) { *out = tex2D<unsigned char>(t, 1, 1); }
__global__ void four(cudaTextureObject_t t, float *out) { *out = tex2Dgather<float4>(t, 1, 1).x; }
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

  it("in pitched memory gets a finding with a gather, and still runs", function()
    local run = dry_run("four", 'type = "float", size = { 4, 4 }, memory = "pitch"')
    assert.equal(0, run.status, run.stderr)
    assert.matches("texel%-mismatch.*gather%s+only", run.stdout)
    assert.not_matches("texel%-mismatch", dry_run("four", 'type = "float", size = { 4, 4 }').stdout)
  end)

  it("of a packed type is for fetches of floats", function()
    assert_refused("bytes", 'type = "bc4", size = { 4, 4 }', "it expects integers")
    assert_accepted("image", 'type = "bc4", size = { 4, 4 }')
  end)

  it("may be read by a fetch that does not suit it, if the script says so", function()
    assert_refused("image", 'type = "uint", size = { 4, 4 }', "it expects floats")
    assert_accepted("image", 'type = "uint", size = { 4, 4 }, any_fetch = true')
    assert_accepted("line", 'type = "float", size = 4, memory = "linear", any_fetch = true')
  end)

  it("has a finding for a setting that is ignored, or that hides levels", function()
    for fields, code in pairs {
      ["srgb = true"] = "ignored-setting",
      ["level_bias = 1"] = "ignored-setting",
      ["level_clamp = { 0, 1 }"] = "ignored-setting",
      ["levels = 4, level_clamp = { 0, 2 }"] = "unreachable-levels",
      ["levels = 4, level_clamp = { 1, 9 }"] = "unreachable-levels",
      ["levels = 4, level_clamp = { 0.9, 2.1 }, level_bias = 1"] = false,
    } do
      folder:write("e.lua", SCRIPT:format('type = "float", size = { 8, 8 }, ' .. fields, "image"))
      local findings = measured.new(folder:path "e.lua"):dry()[1].findings
      assert.equal(code or nil, (findings[1] or {}).code, fields)
    end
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

describe("on the fake GPU", function()
  local function measure(fetch, fields, more, env)
    local folder = scratch.new {
      ["k.cu"] = (
        "__global__ void k(cudaTextureObject_t t, float *out) {\n"
        .. "  const float x = *out;\n  *out = %s; // @site read\n}"
      ):format(fetch),
      ["lookup.lua"] = SCRIPT:format(fields, "k"):gsub("launch =", (more or "") .. " %0"),
    }
    local run = fake.run(folder, { "--variants", "dummy,gmem,cached" }, env)
    return run.result and run.result.cases[1], run
  end

  it("compressed levels get a cost, and a constant that their blocks can hold", function()
    local fields = 'type = "bc1", size = { 30, 10 }, layers = 3, levels = 5'
    local fetch = "tex2DLayeredLod<float4>(t, x, x, 0, x).y"
    local case = measure(fetch, fields, "sites = { read = { value = { 100, 100, 100, 200 } } },")
    assert.is_table(case.cost, measured.explain(case))
    assert.same({ 99, 101, 99, 255 }, case.sites[1].constant)
    assert.equal(4 + 3 * 8 * (8 * 3 + 4 * 2 + 2 + 1 + 1), case.footprint_bytes)
    assert.same({ 0, 0, 0, 0 }, measure(fetch, fields).sites[1].constant)
    local _, run = measure(fetch, fields, "sites = { read = { value = 256 } },")
    assert.matches("cannot hold it", run.stderr)
  end)

  it("a program's own texture gets a cost from a fetch that is not meant for it", function()
    local case =
      measure("tex2D<float>(t, x, x)", 'type = "uint", size = { 4, 4 }, any_fetch = true')
    assert.same(fake.usual_times(1).gmem, fake.times(case).gmem)
    assert.is_table(case.cost)
    assert.matches("it expects floats", fake.finding(case, "texel-mismatch").message)

    case =
      measure("texCubemap<float>(t, x, x, 1)", 'type = "float", size = { 4, 4 }, any_fetch = true')
    assert.is_table(case.cost)
    assert.matches("another shape", measured.finding(case, "unsupported-fetch", "gmem").message)
  end)

  it("a mismatch on gradients is put down to the model, and gets no time", function()
    local fetch, env =
      "tex2DGrad<float>(t, x, x, { x, 0 }, { 0, x })", { FAKE_GPU_FAULT = "shadow mismatch" }
    local case = measure(fetch, 'type = "float", size = { 8, 8 }, levels = 2', nil, env)
    assert.matches("does not document", fake.finding(case, "gmem-mismatch").message)
    assert.is_nil(fake.times(case).gmem)
  end)

  it("`cached` declines anisotropic gradients that no small level bounds", function()
    local fetch = "tex2DGrad<float>(t, x, x, { x, 0 }, { 0, x })"
    local fields = 'type = "float", size = { 128, 128 }, anisotropy = 4, levels = '
    assert.is_table(measured.finding(measure(fetch, fields .. 2), "unsupported-fetch", "cached"))
    measured.assert_timed(measure(fetch, fields .. 3), "cached")
  end)
end)
