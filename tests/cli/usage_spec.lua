-- What measuring takes of the GPU, in launches and in memory, as the fake driver counts them.
local fake = require "fake"
local scratch = require "support.scratch"

local MIB = 1 << 20

local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment { source = "lookup.cu", kernel = "lookup",
  launch = { grid = %d, block = 32, args = {
    tc.texture { type = "float", %s }, tc.buffer { type = "float", count = %d } } } }
]]

-- Gives the case, and the amounts of each kind in FAKE_GPU_USAGE.
local function measure(given)
  local folder = scratch.new {
    ["lookup.cu"] = fake.KERNEL:gsub("tex1Dfetch.-;", (given.fetch or "%0") .. ";"),
    ["lookup.lua"] = EXPERIMENT:format(
      given.blocks or 1,
      given.texture or 'size = 32, memory = "linear"',
      given.count or 32
    ),
  }
  local run = fake.run(folder, nil, {
    FAKE_GPU_USAGE = folder:path "log",
    FAKE_GPU_FIRST_MS = given.first_ms,
    FAKE_GPU_WRITES = given.writes,
  })
  assert.equal(0, run.status, run.stderr)
  assert.same(fake.usual_times(given.blocks or 1), fake.times(run.result.cases[1]))
  local usage = { launch = {}, memory = {}, gather = {}, flat = {} }
  for what, amount in folder:read("log"):gmatch("(%a+) (%S+)") do
    table.insert(usage[what], tonumber(amount))
  end
  return run.result.cases[1], usage
end

-- The sum, and the most that it came to on the way.
local function add_up(amounts)
  local sum, most = 0, 0
  for _, amount in ipairs(amounts) do
    sum = sum + amount
    most = math.max(most, sum)
  end
  return sum, most
end

describe("the launches of a kernel", function()
  -- The kernel, four dummies, the witness and gmem once each, two probes and the shadow.
  local CHECKS = 10
  -- The kernel races itself for three rounds. Two dummies and gmem have their checks as the first.
  local SHORT_RACE = 3 * 2 + 2 * 3

  it("of 0.2 s are the checks, and a short race", function()
    local case, usage = measure { blocks = 2000 }
    assert.same({ 3, CHECKS + SHORT_RACE }, { case.rounds, #usage.launch })
  end)

  it("that only seemed long to the host get the whole pilot, and its warm-ups", function()
    local usual, usual_usage = measure {}
    local case, usage = measure { first_ms = 200 }
    assert.same({ usual.rounds, #usual_usage.launch }, { case.rounds, #usage.launch })
  end)

  describe("of 20 ms with three sites", function()
    local KERNEL = [[
      __global__ void lookup(cudaTextureObject_t table, float *out)
      {
          float sum = tex1Dfetch<float>(table, threadIdx.x);
          sum += tex1Dfetch<float>(table, threadIdx.x + 1);
          out[threadIdx.x] = sum + %s(tex1Dfetch<float>(table, threadIdx.x + 2));
      }
    ]]

    local function measure_sites(applied, env)
      local folder = fake.project()
      folder:write("lookup.cu", KERNEL:format(applied))
      env.FAKE_GPU_USAGE = folder:path "log"
      local run = fake.run(folder, { "--set", "n=200", "--seed", 1 }, env)
      assert.equal(0, run.status, run.stderr)
      return run.result.cases[1], select(2, folder:read("log"):gsub("launch", ""))
    end

    it("are three more for each: a flat run and two dummies, with every check", function()
      local case, launches = measure_sites("", { FAKE_GPU_WRITES = "0 4" })
      assert.equal(CHECKS + SHORT_RACE + 3 * 3, launches)
      for _, site in ipairs(case.sites) do
        assert.near(0.25, site.cost.value, 1e-6)
        assert.is_true(site.cost.low < 0.24 and 0.26 < site.cost.high)
        local outcomes = {}
        for _, check in ipairs(case.checks) do
          outcomes[check.name] = check.site == site.name and check.outcome or outcomes[check.name]
        end
        assert.same({
          ["block-counts"] = "passed",
          addresses = "passed",
          ["flat-output"] = "passed",
          occupancy = "passed",
        }, outcomes)
      end
    end)

    it("include a probe for a site whose values might steer", function()
      local _, launches = measure_sites("sqrtf", { FAKE_GPU_WRITES = "0 4" })
      -- That overwrites the output of the probe for all the sites, which must run again.
      assert.equal(CHECKS + SHORT_RACE + 3 * 3 + 2, launches)
    end)

    it("are a whole race, for the sites too, if times wander", function()
      local case = measure_sites("", { FAKE_GPU_JITTER = 5 })
      assert.is_true(case.rounds >= 6)
      for _, site in ipairs(case.sites) do
        assert.is_true(site.cost.low < 0.25 and 0.25 < site.cost.high)
      end
    end)
  end)
end)

-- All the data is too large to be kept between cases.
describe("device memory", function()
  local SPARE_BYTES = 17 * MIB

  for name, given in pairs {
    ["a volume"] = { texture = "size = { 500, 170, 203 }", fetch = "tex3D<float>(table, 1, 2, 3)" },
    ["an image"] = { texture = "size = { 4001, 4300 }", fetch = "tex2D<float>(table, 1, 2)" },
    ["large layers"] = {
      texture = "size = { 2100, 2101 }, layers = 4",
      fetch = "tex2DLayered<float>(table, 1, 2, 1)",
    },
    ["mip levels"] = {
      texture = "size = { 4001, 3300 }, levels = 3",
      fetch = "tex2DLod<float>(table, 0.1f, 0.2f, 1)",
    },
  } do
    it(
      ("is three times the size of %s, whose flat copy is filled throughout"):format(name),
      function()
        local case, usage = measure(given)
        local _, most = add_up(usage.memory)
        assert.is_true(most <= 3 * case.texture_bytes + SPARE_BYTES)
        assert.equal(case.texture_bytes, (add_up(usage.flat)))
      end
    )
  end

  it("is three times the size of linear memory, and of a buffer that is written", function()
    local count = 17 * MIB
    local texture = ('size = %d, memory = "linear"'):format(count)
    local _, usage = measure { texture = texture, count = count, writes = "0 4" }
    assert.near(3 * 2 * 4 * count, select(2, add_up(usage.memory)), MIB)
  end)
end)

describe("the flag for gathers", function()
  local function flagged(fetch, texture)
    return select(2, measure { fetch = fetch, texture = texture }).gather
  end

  it("is on an array that is gathered from and on its flat copy, where CUDA allows it", function()
    local gather, image = "tex2Dgather<float4>(table, 1, 2).x", "size = { 8, 4 }"
    assert.same({ 128, 128 }, flagged(gather, image))
    assert.same({}, flagged("tex2D<float>(table, 1, 2)", image))
    assert.same({}, flagged(gather, image .. ", levels = 2"))
  end)
end)
