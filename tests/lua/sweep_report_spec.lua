-- What a report says of many cases at once, and how it fits them in a terminal.
local findings = require "texcost.result.findings"
local invented = require "lua.invented"
local remarks = require "texcost.report.remarks"
local schema = require "texcost.result.schema"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"
local text = require "texcost.report.text"
local wording = require "texcost.report.wording"

describe("a remark on several cases", function()
  -- Each argument after the code is one case's facts, or the message of a finding that has none.
  local function gathered(code, ...)
    local result, messages = invented.sweep(), {}
    for index, facts in ipairs { ... } do
      local stored = type(facts) == "string" and invented.finding(code, nil, facts)
      result.cases[index].findings = { stored or findings.new(code, facts, "read") }
    end
    for place, remark in ipairs(remarks.findings(result)) do
      messages[place] = remarks.scope(result, remark) .. ": " .. remark.message
    end
    return table.concat(messages, "\n")
  end

  local function throttled(mhz)
    return { cause = "throttled", mhz = mhz, nominal = 2000 }
  end

  it("shows the worst of their figures", function()
    local all = gathered("noisy", throttled(1000), throttled(1200), throttled(900))
    assert.matches("^cases 1%-3: [^\n]* ran at 900 to 1200 of its 2000 MHz[^\n]*$", all)
    local few, more = { reached = 4 }, { reached = 16 }
    assert.matches("^cases 1%-2: [^\n]* at most 16 of", gathered("small-grid", few, more))
  end)

  it("shows no figure where they have no order", function()
    local small, large =
      { cause = "misfit", texture = "8x8" }, { cause = "misfit", texture = "16x4" }
    assert.matches(
      "^cases 1%-2: [^\n]*texture %(varies%)",
      gathered("texel-mismatch", small, large)
    )
  end)

  it("does not speak for a case that says something else", function()
    local all = gathered("noisy", throttled(900), { cause = "spread", percent = 9 }, throttled(900))
    assert.matches("^cases 1, 3: [^\n]*900 of[^\n]*\ncase 2: [^\n]*varies by 9%%", all)
    assert.equal("cases 1, 3: By 1.\ncase 2: By 2.", gathered("noisy", "By 1.", "By 2.", "By 1."))
  end)

  it("is shown whatever an edit has made of their facts", function()
    local result = invented.sweep()
    for index = 1, 2 do
      result.cases[index].findings =
        { { code = "noisy", message = "By " .. index, facts = throttled(true) } }
    end
    assert.same({ 1, 2 }, remarks.findings(result)[1].indices)
  end)

  it("names the site of a dummy that failed", function()
    local facts = { cause = "dummy", reason = "it hung" }
    local function message(site)
      return findings.message {
        { code = "variant-failed", variant = "dummy", site = site, facts = facts },
      }
    end
    assert.matches("^dummy for site read failed: it hung", message "read")
    assert.matches("^dummy failed: it hung", message(nil))
  end)

  it("keeps users' text as text", function()
    local reason = "{site} <<50%>> %1"
    assert.matches(reason, gathered("counters-unavailable", { reason = reason }), 1, true)
  end)
end)

describe("the headline of a baseline sweep with no costs", function()
  ---Each argument is one size's ratios, for the layouts a, b and c.
  local function headline(...)
    local cases = {}
    for size, ratios in ipairs { ... } do
      for place, ratio in ipairs(ratios) do
        cases[#cases + 1] = invented.case {
          index = #cases + 1,
          params = { size = size, layout = ("abc"):sub(place, place) },
          cost = false,
          ratio = invented.estimate(ratio, place == 1 and 0 or 0.001),
        }
      end
    end
    return wording.headline(
      schema.complete(invented.result(cases, { baseline = { layout = "a" } }))
    )
  end

  it("names the fastest case", function()
    local expected = "The fastest is case 3 (layout=c): 2.00x faster than the baseline."
    assert.equal(expected, headline { 1, 0.8, 0.5 })
    assert.equal("The fastest is case 1 (layout=a): the baseline.", headline { 1, 1.2, 1.5 })
  end)

  it("names a tie", function()
    assert.equal("The fastest is a tie between cases 2-3.", headline { 1, 0.502, 0.5 })
    assert.equal("The fastest is a tie between cases 1, 3.", headline { 1, 1.2, 0.995 })
  end)

  it("compares only the cases that were raced together", function()
    local a, b, tie = { 1, 2 }, { 1, 0.5 }, { 1, 1.004 }
    assert.equal("The fastest is layout=b in all 2 comparisons.", headline(b, b))
    assert.equal("The fastest in each of 2 comparisons: cases 1, 4.", headline(a, b))
    assert.equal("The fastest is a tie in all 2 comparisons.", headline(tie, tie))
    local expected = "The fastest in 1 of 2 comparisons: case 4 (layout=b). The other is a tie."
    assert.equal(expected, headline(tie, b))
  end)
end)

describe("a table that is too wide", function()
  it("keeps a cost, its interval and its mark together", function()
    assert.matches(" cost +interval\n", terminal.render(store.load "samples/copy/result.json"))
    for length = 1, 60 do
      local result = invented.sweep { 32 }
      result.cases[1].findings = { invented.finding "work-changed" }
      invented.judged(result)
      for _, case in ipairs(result.cases) do
        case.params[("p"):rep(length // 2 + 1)], case.params[("q"):rep((length + 1) // 2)] = 1, 2
      end
      local report = terminal.render(result)
      assert.matches("%d%% +%[%d+, %d+%][^\n]*%s+unsure\n", report)
      for _, line in ipairs(text.lines(report)) do
        assert.is_true(text.width(line) <= 80, line)
      end
    end
  end)

  it("shows a texture whole", function()
    local case = invented.stats().cases[1]
    case.sites[1].file = "kernels/cone_beam/backproject.cu"
    case.sites[1].texture = "16 x float4 16384x16384 2048 layers linear"
    assert.matches(case.sites[1].texture, terminal.render(invented.result { case }), 1, true)
  end)

  it("never clips inside a number", function()
    local whole = { ["512x512x360"] = true, ["0.125"] = true, ["1024"] = true }
    for width = 5, 40 do
      local clipped = text.clip("float 512x512x360 at 0.125 in kernel:1024", width)
      assert.is_true(#clipped <= width)
      for number in clipped:gsub("%.%.", " "):gmatch("%d[%dx.]*") do
        assert.is_true(whole[number], clipped)
      end
    end
  end)
end)
