-- `texcost tune` on the GPU: what it tries, and what its checks find. bench/tune has its gains.
local gpu = require "support.gpu"
local measured = require "support.measured"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SCRIPT = "tests/gpu/tune/experiment.lua"

describe("tune", function()
  local cases

  local function case_of(name)
    cases = cases or texcost.json({ "tune", SCRIPT, "--out", scratch.new().root }).cases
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
    assert.equal(8, #result.cases)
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

  gpu.it("leaves out only what the launch does not need", function()
    local slices, wrapped = changes_of "slices", changes_of "wrapped"
    assert.matches("centre in y%.", slices["layers along y"].assumes[1])
    assert.is_nil(slices["layers"] or slices["point sampling"] or wrapped["lean loads"])
    assert.is_truthy(wrapped["paired layers"])
    assert.matches(
      "past the texture's edge in x and y",
      changes_of("stack")["lean loads"].assumes[1]
    )
  end)

  gpu.it("finds the loss in narrower texels, and none in small integers", function()
    local rounded, exact =
      changes_of("stack")["8-bit texels"], changes_of("indexed")["8-bit texels"]
    assert.is_false(rounded.matches or rounded.recommended)
    assert.near(0.5 / 255, rounded.error.max, 2e-4)
    assert.same({ true, 0 }, { exact.matches, exact.error.max })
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
