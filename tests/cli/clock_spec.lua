-- The clocks, on the fake GPU. Its serial records add to each launch, its concurrent ones to each
-- block, and its events to each batch. None of that may reach a time.
local fake = require "fake"

local BIASED = { FAKE_GPU_BLOCK_NS = 20000 }

local function cases_of(folder, flags, env)
  local run = fake.run(folder, flags, env)
  assert.equal(0, run.status, run.stderr)
  return run.result.cases
end

describe("the clock", function()
  it("of a race has nothing added to a launch or to a block", function()
    local case = cases_of(fake.project(), { "--set", "n=3" }, BIASED)[1]
    assert.same(fake.usual_times(3), fake.times(case))
    assert.is_nil(case.recorded_us or case.events_us)
  end)

  it("of a race takes off no offset that other work has made too large", function()
    local case = cases_of(fake.project(), { "--set", "n=1" }, { FAKE_GPU_STAMP_NS = 50000 })[1]
    assert.equal(101.5, case.variants.texture.time_us.value)
  end)

  it("of a race follows more launches where brief ones nearly fill the cache", function()
    local counts = {}
    for place, count in ipairs { 32, 8192, 65536 } do -- floats, in a cache of 64 KiB
      local folder = fake.project 'variants = { "texture" },'
      local env = { FAKE_GPU_USAGE = folder:path "usage" }
      local case = cases_of(folder, { "--set", "n=1", "--set", "count=" .. count }, env)[1]
      counts[place] = select(2, folder:read("usage"):gsub("launch ", "")) / case.rounds
    end
    assert.is_true(counts[2] > 2 * math.max(counts[1], counts[3]), table.concat(counts, " "))
  end)

  it("of events has not either, and gives ratios of its own", function()
    local folder = fake.project 'events = true, baseline = { n = 1 }, variants = { "texture" },'
    local cases = cases_of(folder, {}, BIASED)
    for blocks, case in ipairs(cases) do
      assert.near(100 * blocks, case.events_us.value, 1e-3)
    end
    assert.is_nil(cases[1].events_ratio)
    assert.near(3, cases[3].events_ratio.value, 1e-5)
  end)

  it("of a profile is read too, for a plan with record_bias", function()
    local folder = fake.project()
    -- Only `profile` has that setting.
    folder:write("lookup.lua", [[
      local plan = require "texcost.plan"
      local make = plan.make
      function plan.make(...)
        local made, extras = make(...)
        made.record_bias = true
        return made, extras
      end
    ]] .. fake.experiment())
    local cases = cases_of(folder, { "--set", "n=3,60" }, BIASED)
    assert.same({ 360, 7200 }, { cases[1].recorded_us, cases[2].recorded_us })
    assert.same(fake.usual_times(60), fake.times(cases[2]))
    local overheads = cases[1].overheads
    assert.same({ 2, 0, -20 }, { overheads.launch_us, overheads.block_us, overheads.gap_us })
    assert.near(20 / 1024, overheads.thread_bias_us, 1e-4)
  end)
end)

describe("a record that ends when it starts", function()
  it("is dropped, and its sample is taken again", function()
    local cases = cases_of(fake.project(), { "--set", "n=1,60" }, { FAKE_GPU_NO_END = 37 })
    for _, case in ipairs(cases) do
      local blocks = case.params.n
      assert.same(fake.usual_times(blocks), fake.times(case))
      assert.equal(100 * blocks, math.min(table.unpack(case.variants.texture.samples_us)))
    end
  end)

  it("costs `tune` neither a change nor the time to convert its texels", function()
    local flags = { "--set", "n=30,600", "--variants", "texture", "--tolerance", "0.001" }
    for _, period in ipairs { 7, 11 } do
      local env = { FAKE_GPU_WRITES = "0 4", FAKE_GPU_NO_END = period }
      for _, case in ipairs(fake.tune(fake.project(), flags, env).result.cases) do
        assert.is_true(case.changes[1].recommended)
        for _, change in ipairs(case.changes) do
          assert.is_truthy(change.screened or change.prepare_us == 6, change.reason)
        end
      end
    end
  end)

  it("gives no time if all are like that", function()
    local run = fake.run(fake.project(), { "--set", "n=1" }, { FAKE_GPU_NO_END = 1 })
    assert.matches("gives no timestamps", run.result.cases[1].error)
  end)
end)
