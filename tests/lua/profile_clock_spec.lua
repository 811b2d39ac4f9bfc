local clock = require "texcost.profile.clock"

local SHAPE = { blocks = 1000, threads = 512 }

local function replay(raced_us, recorded_us)
  return {
    recorded_us = recorded_us,
    launches = { { grid = { 100, 10, 1 }, block = { 512, 1, 1 } } },
    variants = { texture = { time_us = { value = raced_us, low = raced_us, high = raced_us } } },
  }
end

describe("a time that a profile recorded", function()
  it("loses what the records added to the replay", function()
    assert.near(22, clock.true_us(31, SHAPE, replay(22, 31)), 1e-9)
  end)

  it("loses no more if the launch is slower, unless it has more blocks", function()
    assert.near(53, clock.true_us(62, SHAPE, replay(22, 31)), 1e-9)
    assert.near(44, clock.true_us(62, { blocks = 2000, threads = 512 }, replay(22, 31)), 1e-9)
  end)

  it("loses only the same share if the launch is far quicker", function()
    assert.near(2.2, clock.true_us(3.1, SHAPE, replay(22, 31)), 1e-9)
  end)

  it("gains the gap between launches where the records added nothing", function()
    assert.near(5.9, clock.true_us(5, SHAPE, replay(5.9, 5)), 1e-9)
  end)

  it("stays as it is without a replay that was timed both ways", function()
    assert.equal(31, clock.true_us(31, SHAPE, nil))
    assert.equal(31, clock.true_us(31, SHAPE, replay(22, nil)))
    assert.equal(31, clock.true_us(31, SHAPE, { variants = {} }))
  end)
end)
