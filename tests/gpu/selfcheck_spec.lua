local gpu = require "support.gpu"
local lfs = require "lfs"
local scratch = require "support.scratch"
local known_costs = require "texcost.report.known_costs"
local texcost = require "support.texcost"

describe("selfcheck", function()
  gpu.it("meets its bounds on costs from none to nearly all, where a literal misleads", function()
    local folder = scratch.new()
    local options = { cwd = folder.root, env = { TMPDIR = folder.root } }
    local result = texcost.json({ "selfcheck" }, options)
    assert.is_true(lfs.rmdir(folder.root))
    assert.equal("selfcheck", result.command)
    local unsteered = assert(known_costs.group_accuracy(result.cases, false))
    local steered = assert(known_costs.group_accuracy(result.cases, true))
    assert.same({ 18, 4 }, { unsteered.count, steered.count })
    assert.is_true(unsteered.worst <= 0.025, unsteered.worst_case.params.kernel)
    assert.is_true(steered.mean <= 0.05, steered.worst_case.params.kernel)
    assert.equal(steered.count, steered.held)
    assert.is_true(steered.median_width <= 0.15)
    local least, most, literal_error = 1, 0, 0
    for _, case in ipairs(result.cases) do
      local truth = case.truth.value
      least, most = math.min(least, truth), math.max(most, truth)
      literal_error = math.max(literal_error, case.literal.value - truth)
    end
    assert.is_true(least < 0.05 and most > 0.85, ("truths from %g to %g"):format(least, most))
    assert.is_true(literal_error > 0.5)
  end)
end)
