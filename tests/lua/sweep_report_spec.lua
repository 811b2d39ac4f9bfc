-- What a report says of many cases at once, and how it fits them in a terminal.
local invented = require "lua.invented"
local remarks = require "texcost.report.remarks"
local schema = require "texcost.result.schema"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"
local text = require "texcost.report.text"
local wording = require "texcost.report.wording"

describe("a remark on several cases", function()
  local function findings(form, ...)
    local result, messages = invented.sweep(), {}
    for index, filling in ipairs { ... } do
      result.cases[index].findings = { invented.finding("noisy", nil, form:format(filling)) }
    end
    for place, remark in ipairs(remarks.findings(result)) do
      messages[place] = remarks.scope(result, remark) .. ": " .. remark.message
    end
    return messages
  end

  it("shows the worst of their figures", function()
    assert.same({ "cases 1-3: Off by up to 9." }, findings("Off by up to %s.", 2, 9, 9))
    assert.same({ "cases 1-3: At 900 to 1200 MHz" }, findings("At %s MHz", 1000, 1200, 900))
    assert.same({ "cases 1-2: tex2D: -3 to 1e-05%" }, findings("tex2D: %s%%", "1e-05", -3))
  end)

  it("shows no figure where they have no order", function()
    assert.same({ "cases 1-2: float (varies)" }, findings("float %s", "8x8", "16x4"))
  end)

  it("does not speak for a case that says something else", function()
    local expected = { "cases 1, 3: out is equal", "case 2: out is near" }
    assert.same(expected, findings("out is %s", "equal", "near", "equal"))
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
