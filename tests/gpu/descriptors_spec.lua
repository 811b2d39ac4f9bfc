-- Every setting of a descriptor and every packed type, in scripts and in a captured program.
local fake = require "fake"
local gpu = require "support.gpu"
local measured = require "support.measured"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local FOLDER = texcost.root .. "/tests/gpu/descriptors/"
local SETTINGS = dofile(FOLDER .. "settings.lua")

local run = measured.new(FOLDER .. "experiment.lua")

local function assert_costed(case)
  assert.is_table(case.cost, measured.explain(case))
  assert.equal("passed", measured.outcome(case, "flat-output"), measured.explain(case))
end

local function fetched(name)
  return run:values(run:case { name = name }, "texture", "out")
end

local function range_of(values)
  local low, high = math.huge, -math.huge
  for _, value in ipairs(values) do
    low, high = math.min(low, value), math.max(high, value)
  end
  return { low, high }
end

describe("a script's descriptor", function()
  it("builds on the fake GPU, where gmem declines only what it has no form for", function()
    local args = { "run", run.script, "--variants", "gmem", "--out", scratch.new().root }
    local cases = texcost.json(args, { env = fake.environment() }).cases
    assert.equal(tablex.size(SETTINGS), #cases)
    for _, case in ipairs(cases) do
      if SETTINGS[case.params.name].gmem == false then
        assert.is_table(measured.finding(case, "unsupported-fetch", "gmem"), measured.explain(case))
      else
        measured.assert_timed(case, "gmem")
      end
      assert.is_nil(measured.finding(case, "ignored-setting"), measured.explain(case))
    end
  end)

  for name, setting in tablex.sort(SETTINGS) do
    gpu.it("gets a cost, and gmem matches or declines: " .. name, function()
      local case = run:case { name = name }
      assert_costed(case)
      measured.assert_timed(case, "cached")
      if setting.gmem ~= false then
        measured.assert_matches(case, "gmem")
      end
    end)

    if setting.value then
      gpu.it("reads the dummy's constant back from a flat texture of " .. name, function()
        local out = scratch.new()
        local args = { "run", run.script, "--out", out.root, "--save-buffers" }
        local case = texcost.json(args, { env = { DESCRIPTOR_WITH_VALUE = name } }).cases[1]
        assert_costed(case)
        local values = run.values({ out = out }, case, "dummy", "out")
        for channel, value in ipairs(setting.value) do
          assert.near(value, values[channel] * setting.scale, 0.01)
        end
      end)
    end
  end

  gpu.it("takes effect", function()
    assert.same({ 2.5, 2.5 }, range_of(fetched "bias"))
    assert.same({ 1.25, 2.5 }, range_of(fetched "clamp"))
    assert.near(0.216, fetched("srgb_grey")[1], 0.002)
    assert.near(128 / 255, fetched("srgb_grey")[4], 0.001)
    assert.is_false(tablex.deepcompare(fetched "gradient", fetched "anisotropic"))
    assert.is_false(tablex.deepcompare(fetched "cube", fetched "seamless"))
  end)

  gpu.it("takes the dummy's constant from the decoded blocks", function()
    assert.same({ 255, 0, 0, 255 }, run:case({ name = "bc1_red" }).sites[1].constant)
  end)
end)

describe("a program's descriptor", function()
  local program = scratch.new():path "program"

  setup(function()
    nvcc.run(scratch.new(), "-arch=compute_75", "-o", program, FOLDER .. "program.cu")
  end)

  gpu.it_without("is in a program that compiles", function()
    assert.matches("cudaMallocMipmappedArray", shell.run({ program }).stdout)
  end)

  for mode, expected in
    tablex.sort {
      anisotropic = { "srgb = true, anisotropy = 8" },
      levels = {
        "level_bias = 0.75, level_clamp = { 0.5, 6.0 }, exact_trilinear = true",
        gmem = true,
      },
      unreachable = { "level_clamp = { 0.0, 0.0 }", finding = "unreachable-levels", gmem = true },
      seamless = { "seamless = true" },
      zeroed_cube = { 'address = "wrap"', gmem = true },
      bc1 = { 'type = "bc1", size = { 64, 64 }, levels = 7' },
      bc6 = { 'type = "bc6", size = { 64, 64 }, levels = 7' },
      bc3_view = { 'type = "bc3", size = { 256, 256 }, levels = 7' },
      range_view = { 'type = "ushort2", size = { 32, 32 }, layers = 2, levels = 3', gmem = true },
      unorm = { 'type = "uchar4"', gmem = true },
      rgb10a2 = { 'type = "rgb10a2"' },
      bits = { 'type = "uint4"', finding = "texel-mismatch", gmem = true },
    }
  do
    gpu.it("is captured, replays and gets a cost: " .. mode, function()
      local out = scratch.new()
      local captured = texcost.run { "capture", "--out", out.root, "--", program, mode }
      assert.equal(0, captured.status, captured.stdout .. captured.stderr)
      assert.matches(expected[1], (out:read("experiment.lua"):gsub("%s+", " ")), 1, true)
      local case = measured.new(out:path "experiment.lua"):case {}
      assert.equal("passed", measured.outcome(case, "replay"), measured.explain(case))
      assert_costed(case)
      if expected.finding then
        assert.is_table(measured.finding(case, expected.finding), measured.explain(case))
      end
      if expected.gmem then
        measured.assert_matches(case, "gmem")
      end
    end)
  end
end)
