local clock = require "texcost.profile.clock"

local SHAPE = { blocks = 1000, threads = 512 }

local function replay(raced_us, recorded_us)
  return {
    recorded_us = recorded_us,
    launches = { { grid = { 100, 10, 1 }, block = { 512, 1, 1 } } },
    variants = { texture = { time_us = { value = raced_us, low = raced_us, high = raced_us } } },
  }
end

local function true_us(...)
  local us = clock.true_us(...)
  assert.same({ us.value, us.value }, { us.low, us.high })
  return us.value
end

describe("a time that a profile recorded", function()
  it("loses what the records added to the replay", function()
    assert.near(22, true_us(31, SHAPE, replay(22, 31)), 1e-9)
  end)

  it("loses no more if the launch is slower, unless it has more blocks", function()
    assert.near(53, true_us(62, SHAPE, replay(22, 31)), 1e-9)
    assert.near(44, true_us(62, { blocks = 2000, threads = 512 }, replay(22, 31)), 1e-9)
  end)

  it("loses only the same share if the launch is far quicker", function()
    assert.near(2.2, true_us(3.1, SHAPE, replay(22, 31)), 1e-9)
  end)

  it("gains the gap between launches where the records added nothing", function()
    assert.near(5.9, true_us(5, SHAPE, replay(5.9, 5)), 1e-9)
  end)

  it("stays as it is if nothing was timed both ways", function()
    assert.equal(31, true_us(31, SHAPE, nil))
    assert.equal(31, true_us(31, SHAPE, replay(22, nil)))
    assert.equal(31, true_us(31, SHAPE, { variants = {} }))
  end)
end)

describe("the recorded time of a kernel that was not replayed", function()
  local H200 = {
    launch_us = 1.39,
    block_us = 6.06e-4,
    gap_us = 0.84,
    thread_bias_us = 5.61e-7,
  }

  -- From an H200: blocks, threads, the time by events with CUPTI off, and by concurrent records.
  for name, row in pairs {
    ["stores a value in large blocks"] = { 4096, 1024, 6.8, 8.1 },
    ["stores a value"] = { 32768, 512, 22.6, 29.2 },
    ["waits for its blocks to start"] = { 65536, 256, 41.9, 40.4 },
    ["streams memory"] = { 16384, 1024, 72.4, 76.4 },
    ["computes a little"] = { 32768, 512, 55.4, 62.0 },
    ["computes much"] = { 65536, 256, 353.3, 357.2 },
    ["is brief"] = { 1, 1024, 1.39, 0.54 },
  } do
    it("comes near the true one if it " .. name, function()
      local blocks, threads, events_us, recorded_us = table.unpack(row)
      local us = clock.true_us(recorded_us, { blocks = blocks, threads = threads }, nil, H200)
      assert.near(events_us, us.value, 0.12 * events_us)
      assert.is_true(us.low <= 1.02 * events_us and 0.98 * events_us <= us.high)
    end)
  end
end)
