-- When PTX for another GPU may stand in for the program's machine code, with invented runs.
local evidence = require "texcost.result.evidence"
local invented = require "lua.invented"
local stand_in = require "texcost.capture.stand_in"

local newer_ptx = require("support.core").require("texcost.profile.newer_ptx", {
  file_type = function()
    return "file"
  end,
})

local function replayed(case, outcome)
  case.checks = { { name = "replay", outcome = outcome } }
  case.findings = { outcome == "failed" and { code = "replay-mismatch" } or nil }
  return case
end

-- The machine code takes 100 us and costs 50%. Gives the case.
local function measure(ptx_us, ptx_outcome, own_outcome)
  local own = replayed(invented.case({ sites = {} }, 100, 0.5), own_outcome or "passed")
  table.insert(own.findings, { code = "no-ptx" })
  local other = replayed(invented.case({}, ptx_us, 0.4), ptx_outcome or "passed")
  return newer_ptx.measure("", function(script)
    return { case = script == stand_in.SCRIPT and other or own }
  end, {}).case
end

local function tune(case, ratio)
  local change = { ratio = invented.estimate(ratio), recommended = true, best = true }
  return newer_ptx.tune(case, function()
    return { changes = { change } }
  end).changes[1]
end

describe("PTX for a newer GPU", function()
  it("shares the machine code's cost among its lines", function()
    local case = measure(103)
    assert.same({ 0.5, 100 }, { case.cost.value, case.variants.texture.time_us.value })
    assert.near(0.25, case.sites[2].cost.value, 1e-9)
    assert.is_true(case.sites[2].cost.low < 0.2)
    assert.equal(stand_in.SCRIPT, newer_ptx.script(case))
  end)

  for reason, run in pairs {
    ["takes 1.20 times as long"] = { 120 },
    ["takes 0.80 times as long"] = { 80 },
    ["writes something else"] = { 100, "failed" },
    ["cannot be checked"] = { 100, "not-checkable" },
  } do
    it("is not used if it " .. reason, function()
      local case = measure(table.unpack(run))
      assert.same({ {}, "experiment.lua" }, { case.sites, newer_ptx.script(case) })
      assert.matches(reason, evidence.finding(case, "other-ptx").message, 1, true)
      assert.is_table(evidence.finding(case, "no-ptx"))
    end)
  end

  it("does not hide that the machine code's replay differs", function()
    assert.is_table(evidence.finding(measure(100, "passed", "failed"), "replay-mismatch"))
  end)

  it("gives gains over the machine code", function()
    local change = tune(measure(108), 0.5)
    assert.near(0.54, change.ratio.value, 1e-9)
    assert.is_true(change.best)
  end)

  it("recommends no change that gains only against the slower of the two", function()
    for ptx_us, ratio in pairs { [108] = 0.93, [94] = 0.99 } do
      local change = tune(measure(ptx_us), ratio)
      assert.same({ false, nil }, { change.recommended, change.best })
    end
  end)

  it("takes a float where the machine code does, and has all of its globals", function()
    local ptx = ".entry k(.param .b32 n, .param .b32 x, .param .b64 y) { .param .b32 p }"
    local params = {}
    for index, kind in ipairs { "unsigned", "float", "float" } do
      params[index] = { type = { kind = kind } }
    end
    local used = { symbol = "used", space = "device", type = { size = 4 } }
    local machine =
      { globals = { used, { symbol = "c", space = "constant", type = { size = 8 } } } }
    assert.equal(
      ".entry k(.param .b32 n, .param .f32 x, .param .f64 y) { .param .b32 p }\n.const .b8 c[8];\n",
      stand_in.fit(ptx, { globals = { used } }, machine, { symbol = "k", params = params })
    )
  end)
end)
