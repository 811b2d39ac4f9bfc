-- People's own code gets the arguments that the script describes: its outputs show it.
local gpu = require "support.gpu"
local measured = require "support.measured"

local SIDE = 64

local function assert_measured(run, params, expected)
  local case = run:case(params)
  run:assert_values(case, "texture", "out", expected)
  measured.assert_matches(case, "gmem")
  run:assert_values(case, "gmem", "out", expected)
  assert.is_table(case.cost, measured.explain(case))
end

describe("a whole program", function()
  local run = measured.new "tests/gpu/own_code/program.lua"

  it("passes a dry run", function()
    assert.equal(5, #run:dry())
  end)

  gpu.it("reads through legacy texture references", function()
    assert_measured(run, { name = "references" }, function(i)
      return (i % 2 == 0 and i or 0) - 2 * (i % SIDE)
    end)
  end)

  gpu.it("writes through a legacy surface reference", function()
    assert_measured(run, { name = "painted" }, function(i)
      return (i % 2 == 0 and 3 * i or 0) - 2 * (i % SIDE)
    end)
  end)

  gpu.it("takes nested structs with a handle, an enumerator and an offset pointer", function()
    assert_measured(run, { name = "structs" }, function(place)
      local i = place - 7
      return i < 0 and 0 or -2 * (i % SIDE + 3 + 100 * (i // SIDE + 5)) + 0.25
    end)
  end)

  gpu.it("has its globals set before each launch, from their first values", function()
    assert_measured(run, { name = "globals" }, function(i)
      return 2 * (i % SIDE) * i + 1000 + 30
    end)
  end)

  gpu.it("runs a setup launch once, and gets dynamic shared memory", function()
    assert_measured(run, { name = "shared" }, function(i)
      return i - i % SIDE + SIDE - 1 - i % SIDE
    end)
  end)
end)

describe("a PTX source", function()
  local run = measured.new "tests/gpu/own_code/scale.lua"

  it("passes a dry run", function()
    assert.equal(1, #run:dry()[1].sites)
  end)

  gpu.it("takes a struct as bytes, with a handle inside", function()
    assert_measured(run, {}, function(i)
      return i / 2
    end)
  end)
end)
