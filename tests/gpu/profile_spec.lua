-- `texcost profile` on real programs. bench/profile/ has its targets for accuracy and time.
local captured = require "support.captured"
local gpu = require "support.gpu"
local measured = require "support.measured"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local function sample(...)
  return captured.program(
    "../../../samples/program/pyramid.cu",
    { "-arch=sm_NN", "-lineinfo", ... }
  )
end

-- Gives the result, the run, and the budget's kernels by name.
local function profile(command, status, ...)
  local args = { "profile", "--out", scratch.new().root, "--json", "-", ... }
  table.insert(args, "--")
  table.move(command, 1, #command, #args + 1, args)
  local run = texcost.run(args)
  assert.equal(status, run.status, run.stderr)
  local result, kernels = require("dkjson").decode(run.stdout), {}
  for _, kernel in ipairs(result.program.kernels) do
    kernels[kernel.name] = kernel
  end
  return result, run, kernels
end

describe("profile on a GPU", function()
  it("has programs that compile", function()
    assert.is_true(path.isfile(sample()) and path.isfile(sample "-DFREE_FETCHES"))
    assert.is_true(path.isfile(captured.program "../../../bench/profile/launches.cu"))
    assert.is_true(path.isfile(captured.program "reload.cu"))
  end)

  gpu.it("times every launch of the sample, and measures those that fetch", function()
    local result, run, kernels = profile({ sample() }, 0)
    assert.truthy(run.stderr:find(shell.run({ sample() }).stdout, 1, true))
    assert.same(
      { 200, 50, 50 },
      { kernels.warp.launches, kernels.smooth.launches, kernels.blend.launches }
    )
    assert.is_false(kernels.blend.fetches)
    assert.is_true(#kernels.warp.cases >= 2 and result.program.unmeasured < 0.1)
    assert.same({}, result.program.notes)
    for _, case in ipairs(result.cases) do
      assert.equal("passed", measured.outcome(case, "replay"), measured.explain(case))
    end
  end)

  gpu.it("finds no fetch in the build that has none", function()
    local result = profile({ sample "-DFREE_FETCHES" }, 2)
    assert.equal(300, result.program.launches)
    assert.equal(0, result.program.cost.high)
  end)

  gpu.it("tunes the sample's window", function()
    assert.is_true(profile({ sample() }, 0, "--tune").program.tuned.ratio.high < 1)
  end)

  gpu.it("counts each node of a graph once, though it launches the graph in stages", function()
    for _, mode in ipairs { "stream", "built", "destroyed" } do
      local _, _, kernels = profile({ captured.program "graphs.cu", mode }, 0, "--once")
      assert.equal(3, kernels.sample.launches)
    end
  end)

  gpu.it("gives each kernel its own launches, though others were unloaded before it", function()
    for _, mode in ipairs { "stream", "extended", "cooperative", "reset" } do
      local result, _, kernels = profile({ captured.program "reload.cu", mode }, 2, "--once")
      assert.same({}, result.program.notes)
      for number = 1, 12 do
        local name = (mode == "reset" and "kernel<%d>" or "kernel_%d"):format(number)
        assert.equal(number, kernels[name].launches)
      end
    end
  end)

  gpu.it("gives no unloaded kernel the launches of a later graph", function()
    local result, _, kernels = profile({ captured.program "reload.cu", "graph" }, 2, "--once")
    for name, kernel in pairs(kernels) do
      assert.equal(tonumber(name:match "%d+"), kernel.launches)
    end
    assert.equal(#result.program.kernels < 12, #result.program.notes > 0)
  end)
end)
