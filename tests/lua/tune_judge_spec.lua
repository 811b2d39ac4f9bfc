-- Whether a change that was tried is recommended.
local judge = require "texcost.tune.judge"
local tablex = require "pl.tablex"

local function between(low, high)
  return { low = low, value = (low + high) / 2, high = high }
end

local function off_by(max)
  return { max = max, rms = max / 10 }
end

-- Twice as fast and exact, but for these fields.
local function outcome(fields)
  return tablex.update({ ratio = between(0.49, 0.51), matches = true, error = off_by(0) }, fields)
end

local function candidate(tried, edit)
  return { outcome = tried, record = { edits = { edit or {} } } }
end

local function objection(fields, standards, edit)
  return judge.objection(
    candidate(outcome(fields), edit),
    tablex.update({ noise = off_by(0) }, standards or {})
  )
end

describe("a change's gain", function()
  it("must be 3% across its whole interval", function()
    assert.is_nil(objection { ratio = between(0.95, 0.97) })
    assert.equal("gains under 3%", objection { ratio = between(0.90, 0.971) })
  end)

  it("is a loss only if the whole interval is", function()
    assert.equal("gains under 3%", objection { ratio = between(0.99, 1.2) })
    assert.equal("slower", objection { ratio = between(1.01, 1.2) })
  end)

  it("cannot be more than hidden fetches cost", function()
    local hidden = { cost = between(0.04, 0.08) }
    assert.matches("exceeds the fetches", objection({ ratio = between(0.85, 0.90) }, hidden))
    assert.is_nil(objection({ ratio = between(0.85, 0.93) }, hidden))
  end)

  it("can be more than the cost of fetches that are not hidden", function()
    assert.matches("exceeds the fetches", objection({}, { cost = between(0.04, 0.10) }))
    assert.is_nil(objection({}, { cost = between(0.04, 0.11) }))
  end)
end)

describe("a change's precision", function()
  it("is held to the hardware's filter without a tolerance", function()
    assert.is_nil(objection { error = off_by(0.01) })
    assert.equal("needs --tolerance 0.003", objection { matches = false, error = off_by(0.0021) })
  end)

  it("allows no error over 0.01 without a tolerance, though every fetch matches", function()
    assert.equal("needs --tolerance 0.02", objection { error = off_by(0.011) })
    assert.equal("wrong outputs", objection { error = off_by(1) })
  end)

  it("needs a tolerance for narrower texels and for a variant, even with no error", function()
    for _, edit in ipairs { { texel = "8-bit" }, { variant = {} } } do
      assert.equal("needs --tolerance 0", objection({}, {}, edit))
      assert.equal("needs --tolerance", objection({}, { noise = off_by(1) }, edit))
      assert.is_nil(objection({}, { tolerance = 0 }, edit))
    end
  end)

  it("is held to a tolerance alone, be that looser or stricter than the filter", function()
    local allowed = { tolerance = 0.002 }
    assert.is_nil(objection({ matches = false, error = off_by(0.002) }, allowed))
    assert.equal("needs --tolerance 0.003", objection({ error = off_by(0.0021) }, allowed))
  end)

  it("must be exact at a tolerance of 0", function()
    assert.is_nil(objection({}, { tolerance = 0 }))
    assert.equal(
      "needs --tolerance 2e-07",
      objection({ error = off_by(1.2e-7) }, { tolerance = 0 })
    )
  end)

  it("does not depend on its speed", function()
    assert.is_true(judge.is_precise(candidate(outcome { ratio = between(2, 3) }), {}))
    assert.is_false(judge.is_precise(candidate(outcome { matches = false }), {}))
  end)

  it("is shown by outputs that vary only by rounding", function()
    local tried = outcome { error = off_by(0.01) }
    assert.same(off_by(0.01), judge.error(tried, { noise = off_by(1e-3) }))
  end)

  for name, case in pairs {
    ["differ from run to run"] = { noise = off_by(0.002), error = off_by(0.9) },
    ["do not exist"] = {},
  } do
    it("falls back on the filter's where the outputs " .. name, function()
      local standards, tried = { tolerance = 0.5, noise = case.noise }, outcome {}
      tried.error = case.error
      assert.is_nil(judge.error(tried, standards))
      assert.is_nil(judge.objection(candidate(tried), standards))
      tried.matches = false
      assert.matches("outputs cannot show", judge.objection(candidate(tried), standards))
    end)
  end

  it("is shown by the outputs of a launch that only wrote what they held", function()
    assert.equal("wrong outputs", judge.objection(candidate(outcome { error = off_by(1) }), {}))
  end)
end)

describe("a change that failed", function()
  it("is neither recommended nor precise", function()
    assert.equal(
      "failed: out of memory",
      judge.objection(candidate({ failure = "out of memory" }), {})
    )
    assert.is_false(judge.is_precise(candidate({ failure = "out of memory" }), { tolerance = 0.5 }))
  end)
end)

describe("the tolerance that a change needs", function()
  it("is its error rounded up to one figure", function()
    local rounded = { [0.0021] = 0.003, [0.002] = 0.002, [0.0091] = 0.01, [0.1] = 0.1 }
    for error, needed in pairs(rounded) do
      assert.equal(needed, judge.tolerance_for(error))
    end
  end)

  it("is not named if --tolerance would refuse it", function()
    assert.equal("needs --tolerance 0.9", objection { matches = false, error = off_by(0.85) })
    assert.equal("wrong outputs", objection { matches = false, error = off_by(0.91) })
  end)

  it("admits the change when it is typed as it was printed", function()
    for exponent = -12, -2 do
      for digit = 1, 9 do
        for _, nudge in ipairs { 1 - 2 ^ -52, 1, 1 + 2 ^ -52, 1.05 } do
          local error = tonumber(digit .. "e" .. exponent) * nudge
          local tried = { matches = false, error = off_by(error) }
          local typed = tonumber(objection(tried):match("%-%-tolerance (%S+)"))
          assert.is_nil(objection(tried, { tolerance = typed }))
          assert.is_true(typed <= tonumber((digit + 1) .. "e" .. exponent), error)
        end
      end
    end
  end)
end)
