-- Warm means warm: restoring a buffer after the warm-up must not empty the cache.
local gpu = require "support.gpu"
local measured = require "support.measured"

describe("output in a small part of a large buffer", function()
  local run = measured.new "tests/gpu/restore/experiment.lua"

  local function time_us(place)
    local case = run:case { place = place }
    -- There is no cost unless the dummy's output is the flat run's, so both started alike.
    assert.is_table(case.cost, measured.explain(case))
    return case.variants.texture.time_us.value
  end

  it("passes a dry run", function()
    assert.equal(3, #run:dry())
  end)

  -- With the cache emptied, it takes 1.6 times as long on an H100.
  gpu.it("takes as long at the start as in a buffer of its own", function()
    assert.near(1, time_us "start" / time_us "own", 0.03)
  end)

  gpu.it("takes little longer when it is scattered", function()
    assert.near(1, time_us "scattered" / time_us "own", 0.35)
  end)
end)
