-- `texcost profile` on the programs of capture/habits.cu.
local captured = require "support.captured"
local gpu = require "support.gpu"
local json = require "dkjson"
local path = require "pl.path"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local function program()
  return captured.program("habits.cu", { "-arch=sm_NN", "-lineinfo" })
end

-- Gives the budget.
local function profile(flags, ...)
  local args = { "profile", "--out", scratch.new().root, "--json", "-", table.unpack(flags) }
  for _, word in ipairs { "--", program(), ... } do
    table.insert(args, word)
  end
  local run = texcost.run(args)
  assert.equal(0, run.status, run.stderr)
  return json.decode(run.stdout).program
end

describe("profile on a GPU, of a program that", function()
  it("compiles", function()
    assert.is_true(path.isfile(program()))
  end)

  gpu.it("begins with a fiftieth of its usual work measures the usual, in one run", function()
    local budget = profile({}, "warm-up")
    assert.same({ 1, 50 }, { budget.runs, budget.launches })
    assert.is_true(budget.unmeasured < 0.1)
  end)

  gpu.it("never ends has its frames after --duration", function()
    local budget = profile({ "--duration", "3" }, "viewer")
    assert.is_true(budget.launches > 1 and budget.cost.low > 0)
    assert.is_false(budget.partial)
  end)

  gpu.it("forks two workers on one GPU has their launches, and the cost of one alone", function()
    local alone, shared = profile({}, "steady", "20"), profile({}, "forks", "400")
    assert.equal(800, shared.launches)
    assert.near(alone.cost.value, shared.cost.value, 0.03)
    assert.is_true(shared.unmeasured < 0.1)
  end)

  gpu.it("marks parts counts only those", function()
    assert.equal(5, profile({ "--range", "solve" }, "parts").launches)
    assert.equal(7, profile({ "--profiler-api" }, "parts").launches)
  end)

  gpu.it("has a kernel that waits for the host goes on", function()
    local budget = profile({}, "polling")
    assert.equal(11, budget.launches)
    assert.matches("waits for the host", budget.kernels[2].reason)
  end)

  gpu.it("rewrites its texture at every step gets no change that loses", function()
    local static, solver =
      profile({ "--tune" }, "static").tuned, profile({ "--tune" }, "solver").tuned
    assert.is_true(static.ratio.high < 1)
    assert.is_true(solver.ratio.value <= 1)
    assert.is_true(not solver.code or solver.prepare_us > 20 * static.prepare_us)
  end)
end)
