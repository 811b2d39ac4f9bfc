-- A refusal is a code with facts, worded once for `capture` and once for a profile's report.
local reasons = require "texcost.capture.reasons"
local shell = require "support.shell"

local function refusal(...)
  return (select(2, pcall(reasons.refuse, ...)))
end

describe("a refusal", function()
  it("offers another kernel only to `capture`", function()
    local why = "it is launched cooperatively, which an experiment cannot do"
    assert.same({
      kind = "input",
      code = "cooperative",
      message = "cannot capture ns::k: " .. why .. ". Choose another kernel with --kernel",
      reason = "it cannot be captured, as " .. why,
      later_launch_helps = false,
    }, refusal("cooperative", {}, "ns::k"))
  end)

  it("tells a profile whose flags it names, and that a later launch may help", function()
    local refused = refusal("no-texture", {}, "k")
    assert.matches("%-%-skip.*`texcost init`$", refused.message)
    assert.matches("%-%-skip.* %(flags of `texcost capture`%)$", refused.reason)
    assert.is_true(refused.later_launch_helps)
  end)

  it("leaves its facts as they are, whatever they say", function()
    local refused = refusal("system", { detail = "cannot write --skip/{flags}%1" }, "k")
    assert.equal("it cannot be captured, as cannot write --skip/{flags}%1", refused.reason)
    assert.same({ "system", false }, { refused.kind, refused.later_launch_helps })
  end)

  it("has words for each cause that the library's calls name", function()
    local calls = '(record_refuse|graph_obstruct)\\([^,]*, "[a-z-]+"|\\.(cause|special) = "[a-z-]+"'
    local found, count = shell.run { "grep", "-rhoE", calls, "harness/capture" }, 0
    for code in found.stdout:gmatch('"(.-)"') do
      assert.is_string(reasons.word(code, {}))
      count = count + 1
    end
    assert.is_true(count > 20)
  end)
end)
