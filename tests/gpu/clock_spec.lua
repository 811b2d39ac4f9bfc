-- The race's clock against CUDA events with CUPTI off, on kernels that a biased one reads worst.
local gpu = require "support.gpu"
local known = require "texcost.result.known"
local known_costs = require "texcost.report.known_costs"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

describe("a kernel of many short blocks", function()
  gpu.it("has the time and the cost that events give", function()
    local script = "bench/accuracy/short_blocks/experiment.lua"
    local result = texcost.json { "run", script, "--out", scratch.new().root }
    for _, case in ipairs(result.cases) do
      local events_us = case.events_us.value
      assert.near(events_us, case.variants.texture.time_us.value, 1 + 0.01 * events_us)
    end
    local cases = known.reduce(result).cases
    assert.equal(20, #cases)
    for _, case in ipairs(cases) do
      assert.near(case.truth.value, case.cost.value, 0.03, case.params.kernel)
      assert.is_true(known_costs.holds_truth(case), case.params.kernel)
    end
  end)
end)
