local figures = require "texcost.report.figures"
local findings = require "texcost.result.findings"
local invented = require "lua.invented"
local terminal = require "texcost.report.terminal"
local text = require "texcost.report.text"

---Line breaks and padding do not matter here.
local function assert_says(result, ...)
  local report = terminal.render(result):gsub("%s+", " ")
  for _, words in ipairs { ... } do
    assert.matches(words, report, 1, true)
  end
  return report
end

local function one(changes)
  return invented.judged(invented.result { invented.case(changes) })
end

describe("figures", function()
  it("have three significant digits", function()
    local expected = { [412.4] = "412", [9.996] = "10.0", [0.012345] = "0.0123", [12345] = "12300" }
    for value, digits in pairs(expected) do
      assert.equal(digits, figures.number(value))
    end
    assert.same({ "14.1M", "1.00M" }, { figures.count(14100000), figures.count(999999) })
    assert.same({ "1.50 KiB", "1.23 ms" }, { figures.bytes(1536), figures.time(1234) })
  end)

  it("round an interval outward, and never to all or nothing", function()
    local cost = figures.cost_with_interval
    assert.equal("66% [64, 68]", cost { value = 0.66, low = 0.648, high = 0.671 })
    assert.equal("0.0% [-0.2, 0.2]", cost { value = -0.0001, low = -0.0011, high = 0.0011 })
    assert.same({ "<1%", ">99%" }, { figures.percent(0.001), figures.percent(0.999) })
  end)
end)

describe("the terminal report", function()
  it("gives the answer, then the tables, then the verdict", function()
    local expected = [[
resample   Invented GPU, warm cache, 4096 x 256 threads
Textures cost 66% [65, 68] of 412 us: the time that free fetches would save.

variant   time us   registers
texture       412          32
dummy         140          30
gmem          906          48   2.20x slower; values match

site       texture                 fetches   outside   cost   interval
density    uchar 32x32x32 linear     14.1M        0%    41%   [40, 42]
transfer   float4 9 linear           14.1M        0%    33%   [32, 34]
Site costs overlap, so they need not add up.

Textures and buffers take 8 MiB, which fits the 50 MiB L2 cache.

Sampling in software at every site (gmem) is slower here; simpler loads were not
tried. To see how much of the cost is cache misses, add --variants
dummy,gmem,cached. To race rewrites of the fetches, run texcost tune on the
experiment.
Report: out/report.html
]]
    assert.equal(expected, terminal.render(one(), { html_path = "out/report.html" }))
  end)

  it("shows the miss split, flat data, counters, variants without a time and checks", function()
    local report = assert_says(
      invented.full(),
      "The kernel takes 412 us. Textures cost 66% [65, 68] of 400 us on flat data",
      "Cache misses take 50% [48, 52]",
      "texture 412 1230 32",
      "texture 11% >99% 117 KiB",
      "no time: unsupported-fetch",
      "Could not check flat-output: It uses atomics."
    )
    assert.not_matches("block-counts", report, 1, true)
  end)

  it("leaves machine-code and trace to their findings", function()
    local function report(name, outcome)
      return terminal.render(one { checks = { { name = name, outcome = outcome } } })
    end
    assert.not_matches("machine-code", report("machine-code", "failed"), 1, true)
    assert.not_matches("machine-code", report("machine-code", "not-checkable"), 1, true)
    assert.not_matches("trace", report("trace", "not-checkable") .. report("trace", "failed"))
  end)

  it("names the cache mode, and the size against L2", function()
    local result = one { cache = "cold", footprint_bytes = 512 << 20 }
    assert_says(result, "cold cache", "512 MiB, which exceeds the 50 MiB L2")
  end)

  it("does not pass off noise, a doubt or nothing as a cost", function()
    assert_says(one { cost = invented.estimate(0.001, 0.01) }, "No measurable difference: tex")
    assert_says(one { cost = invented.estimate(-0.2) }, "ran slower with free fetches")
    assert_says(one { findings = { invented.finding "work-changed" } }, "not conclusive")
    local bare = one { cost = false, sites = {}, findings = { invented.finding "no-fetch" } }
    assert.not_matches("%%", assert_says(bare, "The kernel takes 412 us"))
  end)

  it("shows failed and untimed cases", function()
    local failed = invented.result { { status = "failed", error = "k.cu(3): error\n  x\n  ^" } }
    assert.matches("  k.cu(3): error\n    x\n    ^\n", terminal.render(failed), 1, true)
    local dry = invented.result({ invented.stats().cases[1] }, { device = false })
    assert_says(dry, "Not timed", "density march.cu:10 tex3D<float>")
  end)

  it("gives a sweep a row for each case, and each finding once", function()
    local result = invented.sweep()
    for _, index in ipairs { 1, 2, 3, 7 } do
      result.cases[index].findings =
        { findings.new("noisy", { cause = "spread", percent = index }) }
    end
    result.baseline, result.cases[6].ratio = { filter = "point" }, invented.estimate(1.5)
    result.cases[10] = { index = 10, params = { size = 512 }, status = "failed", error = "Hung." }
    local report = assert_says(
      result,
      "1 of 10 cases failed",
      "6 linear 32 128 KiB 158 1.50x 49% [48, 52] 1.80x",
      "The baseline is filter=point.",
      "Failed, case 10: Hung.",
      "noisy, cases 1-3, 7: The timing is unsteady: the kernel's own time varies by 1 to 7%"
    )
    assert.equal(1, select(2, report:gsub("unsteady", "")))
  end)

  it("says what is recorded, merged or missing", function()
    local result = invented.sweep()
    result.total_cases, result.shards = 20, 2
    assert_says(result, "Only 10 of 20 cases", "Merged from 2 shards")
    local recorded = terminal.render(result, { recorded = true })
    assert.matches("recorded on Invented GPU on 2026-01-02", recorded, 1, true)
  end)

  it("lists each kernel's sites and resources for stats", function()
    assert_says(
      invented.stats(),
      "2 texture sites in 1 of 2 kernels.",
      "25 registers, 8 B spill, 0 B stack, 1024 B shared, 560 B constant",
      "transfer march.cu:11 tex1D<float4> float4 5"
    )
  end)

  it("sets the truth beside both methods for selfcheck", function()
    assert_says(
      invented.selfcheck(),
      "mean error is 2.0 points and the worst 4.5 (single-warp)",
      "hidden 2.0% 2.5% [1.5, 4.5] +0.5 95.0% +93.0",
      "2 of 3 intervals",
      "mean error is 35.3 points and the worst 93.0"
    )
  end)

  it("fits 80 columns, whatever the names, and loses no column", function()
    local result = invented.sweep()
    for _, case in ipairs(result.cases) do
      case.kernel = ("名前"):rep(60)
      for axis = 1, 9 do
        case.params["parameter_" .. axis] = ("é"):rep(axis * 7)
      end
    end
    for _, line in ipairs(text.lines(terminal.render(result))) do
      assert.is_true(text.width(line) <= 80, line)
    end
    assert_says(result, "parameter_9", "[93, 97]")
  end)

  it("has no escape sequence but its own colours", function()
    local result = one { kernel = "a\27[2Jb\194\155c\u{202E}d\xFF" }
    assert.matches("a\u{FFFD}[2Jb\u{FFFD}c\u{FFFD}d\u{FFFD}", terminal.render(result), 1, true)
    local coloured, count = terminal.render(result, { colour = true }):gsub("\27%[%d+m", "")
    assert.equal(terminal.render(result), coloured)
    assert.is_true(count > 0)
  end)
end)
