-- `texcost tune` on the GPU: what it tries, and what its checks find. bench/tune has its gains.
local gpu = require "support.gpu"
local measured = require "support.measured"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SCRIPT = "tests/gpu/tune/experiment.lua"

describe("screening a long launch", function()
  local LONG = "tests/gpu/tune/long.lua"

  it("passes a dry run", function()
    assert.equal(1, #texcost.json({ "tune", LONG, "--dry-run", "--out", scratch.new().root }).cases)
  end)

  gpu.it("runs a sample of the real grid's blocks, and races no wrong variant", function()
    local case, screened = texcost.json({ "tune", LONG, "--out", scratch.new().root }).cases[1], {}
    for _, change in ipairs(case.changes) do
      assert.is_truthy(change.ratio or change.screened.share_of_blocks < 1, change.name)
      screened[change.name] = change.screened and change
    end
    assert.is_false(screened["variant shifted"].recommended)
  end)
end)

describe("tune", function()
  local cases

  local function case_of(name)
    local options = { env = { TEXCOST_RACE_ALL = "1" } }
    cases = cases or texcost.json({ "tune", SCRIPT, "--out", scratch.new().root }, options).cases
    for _, case in ipairs(cases) do
      if case.params.name == name then
        assert.equal("ok", case.status, case.error)
        return case
      end
    end
  end

  local function changes_of(name)
    local by_name = {}
    for _, change in ipairs(case_of(name).changes) do
      by_name[change.name] = change
    end
    return by_name
  end

  it("passes a dry run", function()
    local result = texcost.json { "tune", SCRIPT, "--dry-run", "--out", scratch.new().root }
    assert.equal(13, #result.cases)
  end)

  for _, name in ipairs { "wrapped", "slices", "strips", "indexed", "stack", "beside" } do
    gpu.it("gives the hardware's values, or nearly with narrower texels: " .. name, function()
      local changes = changes_of(name)
      assert.is_true(changes["plain loads"].matches)
      changes["variant shifted"] = nil
      for label, change in pairs(changes) do
        assert.is_truthy(change.ratio, label .. ": " .. tostring(change.reason))
        assert.is_true(
          change.matches or label:find("half") ~= nil or label:find("%-bit") ~= nil,
          label
        )
        assert.is_true(change.error.max < 0.02, label .. ": " .. change.error.max)
        assert.is_true(change.error.rms <= change.error.max, label)
      end
    end)
  end

  gpu.it("never recommends a variant that is wrong, whatever that allows itself", function()
    for _, name in ipairs { "wrapped", "slices", "indexed", "stack" } do
      local wrong = changes_of(name)["variant shifted"]
      assert.same({ false, false }, { wrong.matches, wrong.recommended })
      assert.is_true(wrong.error.max > 0.1)
    end
  end)

  gpu.it("leaves out blending only where the launch has none", function()
    local slices, wrapped = changes_of "slices", changes_of "wrapped"
    assert.is_truthy(slices["layers along y"] and wrapped["paired layers"])
    assert.is_nil(slices["layers"] or slices["point sampling"] or wrapped["lean loads"])
    assert.same(
      { true, 0 },
      { changes_of("proven")["lean loads"].matches, changes_of("proven")["lean loads"].error.max }
    )
  end)

  gpu.it("finds the loss in narrower texels, and narrows no integers", function()
    local rounded = changes_of("stack")["8-bit texels"]
    assert.is_false(rounded.matches or rounded.recommended)
    assert.near(0.5 / 255, rounded.error.max, 2e-4)
    assert.is_nil(changes_of("indexed")["8-bit texels"] or changes_of("bits")["half texels"])
  end)

  gpu.it("counts the outputs that a threshold flips, and calls that imprecise", function()
    local loads = changes_of("threshold")["plain loads"]
    assert.same({ true, false, 1 }, { loads.matches, loads.precise, loads.error.max })
    assert.is_true(loads.error.differing > 0 and loads.error.differing < 1000)
  end)

  gpu.it("does not let a marker hide an error", function()
    assert.is_true(changes_of("marked")["8-bit texels"].error.max > 0.001)
  end)

  gpu.it("knows a hang within seconds", function()
    assert.matches("did not finish within %d s", changes_of("waiting")["variant shifted"].reason)
  end)

  gpu.it("sees an error in the low byte of a packed pixel", function()
    assert.is_true(changes_of("packed")["variant shifted"].error.max > 0.1)
  end)

  gpu.it("does not convert a texture that the launch writes", function()
    local case = case_of "written"
    assert.same({}, case.changes)
    assert.is_table(measured.finding(case, "not-tuned"))
  end)
end)
