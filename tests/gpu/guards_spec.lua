local gpu = require "support.gpu"
local measured = require "support.measured"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local EXPERIMENT = "tests/gpu/guards/experiment.lua"

local ORDINARY = {
  "ordinary",
  "float_atomics",
  "in_place",
  "adds_sparse",
  "only_once",
  "hidden",
  "two_sites",
  "gradient",
  "calling",
  "same_every_round",
  "constant_table",
  "tiling",
}
local OTHERS = {
  "many_registers",
  "never_stored",
  "never_reached",
  "outside",
  "one_fetch",
}
local FAULTY = { "wild_store", "asserting", "greedy", "too_large", "endless" }

local function arguments(kernels, ...)
  local out = scratch.new().root
  return { "run", EXPERIMENT, "--out", out, "--set", "kernel=" .. table.concat(kernels, ","), ... }
end

local function by_kernel(result)
  local cases = {}
  for _, case in ipairs(result.cases) do
    cases[case.params.kernel] = case
  end
  return cases
end

local function codes(case)
  local found = {}
  for _, finding in ipairs(case.findings) do
    found[#found + 1] = finding.code ~= "noisy" and finding.code or nil
  end
  table.sort(found)
  return found
end

local outcome = measured.outcome

describe("the guards' kernels", function()
  it("compile", function()
    for _, kernels in ipairs({ ORDINARY, OTHERS, FAULTY }) do
      assert.equal(#kernels, #texcost.json(arguments(kernels, "--dry-run")).cases)
    end
  end)
end)

describe("ordinary kernels", function()
  local cases
  local function case(name)
    cases = cases
      or by_kernel(
        texcost.json(arguments(ORDINARY, "--counters", "--variants", "dummy,gmem,cached"))
      )
    return cases[name]
  end

  gpu.it("get a cost and no finding", function()
    for _, name in ipairs(ORDINARY) do
      assert.same({}, codes(case(name)), name)
      assert.equal("data", case(name).cost_basis, name)
      assert.is_true(case(name).variants.gmem.matches, name)
      for _, check in ipairs({ "block-counts", "addresses", "occupancy", "arithmetic" }) do
        assert.equal("passed", outcome(case(name), check), name .. " " .. check)
      end
    end
  end)

  gpu.it("have their output checked, unless atomics make that impossible", function()
    assert.equal("passed", outcome(case("ordinary"), "flat-output"))
    assert.equal("passed", outcome(case("constant_table"), "flat-output"))
    assert.is_not.equal("failed", outcome(case("float_atomics"), "flat-output"))
  end)

  gpu.it("have their output checked if they add texels to it that are mostly 0", function()
    assert.equal("passed", outcome(case("adds_sparse"), "flat-output"))
    assert.same({ 3 }, case("adds_sparse").sites[1].constant)
  end)

  gpu.it("start from the same buffers every time", function()
    local ratio = case("only_once").variants.texture.time_us.value
      / case("in_place").variants.texture.time_us.value
    assert.near(1, ratio, 0.2)
  end)

  gpu.it("get a cost for each site, and one for the misses", function()
    local far, near = table.unpack(case("two_sites").sites)
    assert.same(
      { "far", 32 << 20, "near", 4 << 20 },
      { far.name, far.fetches, near.name, near.fetches }
    )
    assert.is_true(far.cost.low > near.cost.high)
    assert.is_true(case("two_sites").miss_cost.low > 0)
  end)

  gpu.it("agree with their own machine code, with its fetches overwritten", function()
    for _, name in ipairs({ "ordinary", "in_place", "hidden", "two_sites", "tiling" }) do
      assert.equal("passed", outcome(case(name), "machine-code"), name)
    end
  end)

  gpu.it("show no difference against themselves", function()
    assert.equal("passed", outcome(case("ordinary"), "self-race"))
  end)

  gpu.it("read low where arithmetic hides the fetch, and a literal would read high", function()
    local hidden, literal =
      table.unpack(texcost.json(arguments({ "hidden" }, "--set", "literal=false,true")).cases)
    assert.is_true(hidden.cost.high < 0.1)
    assert.is_true(1 - literal.ratio.value > 0.9)
  end)
end)

describe("findings", function()
  local cases
  local function case(name)
    cases = cases or by_kernel(texcost.json(arguments(OTHERS)))
    return cases[name]
  end

  for name, expected in pairs({
    many_registers = {},
    never_stored = { "dead-site", "no-fetch" },
    never_reached = { "no-fetch" },
    outside = { "mostly-outside" },
    one_fetch = { "too-short" },
  }) do
    gpu.it(("are right for %s"):format(name), function()
      assert.same(expected, codes(case(name)))
    end)
  end

  gpu.it("give a time and no percentage where nothing is fetched", function()
    assert.is_nil(case("never_stored").cost)
    assert.is_true(case("never_stored").variants.texture.time_us.value > 0)
  end)

  gpu.it("keep the dummy at the occupancy of a kernel with many registers", function()
    local variants = case("many_registers").variants
    assert.is_true(variants.texture.occupancy < 1)
    assert.equal(variants.texture.occupancy, variants.dummy.occupancy)
  end)
end)

describe("a fetched index", function()
  local function measure(body, indices, ...)
    local folder = scratch.new {
      ["k.cu"] = ([[
        __global__ void k(cudaTextureObject_t indices, cudaSurfaceObject_t image, int *out)
        {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            %s
        }]]):format(body),
      ["e.lua"] = ([[
        local tc = require "texcost"
        local data = tc.random { min = 1, max = 1023 }
        return tc.experiment { source = "k.cu", kernel = "k", launch = {
          grid = 4096, block = 256, args = {
            tc.texture { type = "int", size = %d, memory = "linear", data = data },
            tc.surface(tc.texture { type = "int", size = { 1024, 1024 } }),
            tc.buffer { name = "out", type = "int", count = 1 << 20 } } } }]]):format(indices),
    }
    return texcost.json({ "run", "e.lua", ... }, { cwd = folder.root }).cases[1], folder
  end

  gpu.it("is seen to steer writes to a surface", function()
    local case =
      measure("surf2Dwrite(i, image, i % 1024 * 4, tex1Dfetch<int>(indices, i));", 1 << 20)
    assert.same({ "address-dependent" }, codes(case))
    assert.equal("passed", outcome(case, "trace"))
  end)

  gpu.it("is the dummy's in the cached variant, however short the texture", function()
    local _, folder = measure(
      "out[i] = tex1Dfetch<int>(indices, i % 6);",
      6,
      "--variants",
      "dummy,cached",
      "--save-buffers"
    )
    local dummy = folder:read("out/e/case-1/dummy/out.npy")
    assert.is_true(dummy == folder:read("out/e/case-1/cached/out.npy"))
  end)
end)

describe("faults", function()
  gpu.it("fail their own case, and the sweep goes on", function()
    local cases = by_kernel(texcost.json(arguments(FAULTY, "--timeout", "2"), { status = 1 }))
    for name, cause in pairs({
      wild_store = "ADDRESS",
      asserting = "ASSERT",
      greedy = "too many resources",
      too_large = "out of memory",
      endless = "did not finish",
    }) do
      assert.equal("failed", cases[name].status)
      assert.matches(cause, cases[name].error)
    end
  end)
end)

describe("the cache mode", function()
  gpu.it("matters to data that fits in L2, and not to data that does not", function()
    local folder = scratch.new {
      ["k.cu"] = [[
        __global__ void copy(cudaTextureObject_t in, float4 *out)
        {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            out[i] = tex1Dfetch<float4>(in, i);
        }]],
      ["e.lua"] = [[
        local tc = require "texcost"
        return tc.experiment {
          source = "k.cu", kernel = "copy", variants = { "texture" }, sweep = { mib = { 4, 512 } },
          launch = function(p)
            local n = p.mib << 16
            local data = tc.texture { type = "float4", size = { n }, memory = "linear" }
            local out = tc.buffer { type = "float4", count = n }
            return { grid = n // 256, block = 256, args = { data, out } }
          end,
        }]],
    }
    local warm = texcost.json({ "run", "e.lua" }, { cwd = folder.root })
    local cold = texcost.json({ "run", "e.lua", "--cache", "cold" }, { cwd = folder.root })
    local function slowdown(index)
      return cold.cases[index].variants.texture.time_us.value
        / warm.cases[index].variants.texture.time_us.value
    end
    assert.is_true(slowdown(1) > 1.1, slowdown(1))
    assert.near(1, slowdown(2), 0.05)
    local report = texcost.run({ "report", "out/e/result.json" }, { cwd = folder.root }).stdout
    assert.matches("cold cache", report)
    assert.matches("L2", report)
  end)
end)

describe("the sample", function()
  gpu.it("prints its cost with an interval, and three times", function()
    local run =
      texcost.run { "run", "samples/trilinear/experiment.lua", "--out", scratch.new().root }
    assert.equal(0, run.status, run.stderr)
    assert.matches("Textures cost [%d.]+%% %[[%d.]+, [%d.]+%] of", run.stdout)
    for _, variant in ipairs({ "texture", "dummy", "gmem" }) do
      assert.matches("\n" .. variant .. " +%d", run.stdout)
    end
  end)
end)
