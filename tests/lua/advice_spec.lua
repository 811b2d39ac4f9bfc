-- Users rewrite code on the verdict's word, so it claims only what was measured.
local invented = require "lua.invented"
local review = require "texcost.result.review"
local sentences = require "texcost.result.sentences"
local shell = require "support.shell"
local terminal = require "texcost.report.terminal"

local estimate = invented.estimate
local FEW_MISSES, MANY_MISSES = estimate(0.02, 0.01), estimate(0.55, 0.01)

local function reviewed(changes, gmem_ratio)
  local case = invented.case(changes, nil, nil, gmem_ratio)
  review.case(case, invented.result())
  return case
end

local function report(case)
  return (terminal.render(invented.judged(invented.result { case })):gsub("%s+", " "))
end

describe("advice on rewriting", function()
  it("points to tune wherever there is time to gain, unless the case was tuned", function()
    for _, row in ipairs {
      { {}, 2.2 },
      { {}, 0.5 },
      { { cost = false }, 0.5 },
      { { miss_cost = FEW_MISSES }, 2.2 },
      { { miss_cost = MANY_MISSES }, 2.2 },
      { { findings = { invented.finding("occupancy-changed", "dummy") } }, 2.2 },
    } do
      local message = reviewed(row[1], row[2]).verdict.message
      assert.matches("texcost tune", message)
      for _, untried in ipairs { "Keep", "narrower", "wider", "tiles", "try " } do
        assert.not_matches(untried, message)
      end
      row[1].changes = {}
      assert.not_matches("tune", reviewed(row[1], row[2]).verdict.message)
    end
    assert.not_matches("tune", reviewed({ cost = estimate(0.05) }).verdict.message)
  end)
end)

describe("a cost that is not cache misses", function()
  local function fetching(per_clock, call)
    local case = invented.case { miss_cost = FEW_MISSES, clock_mhz = 1000 }
    for _, site in ipairs(case.sites) do
      site.fetches, site["function"] = per_clock * 100 * 412 * 1000 / 2, call or site["function"]
    end
    review.case(case, invented.result())
    assert.equal("rate-limited", case.verdict.code)
    return report(case)
  end

  it("is put down to the units' rate only if they run near it", function()
    assert.matches("near their peak rate", fetching(3.8))
    assert.not_matches(" rate", fetching(1.5))
    assert.not_matches(" rate", fetching(3.8, "tex1Dfetch<float>"))
  end)
end)

describe("a small grid", function()
  local function launched(...)
    local launches = {}
    for place, shape in ipairs { ... } do
      launches[place] = { grid = { shape[1], 1, 1 }, block = { shape[2], 1, 1 } }
    end
    return reviewed { launches = launches, miss_cost = FEW_MISSES }
  end

  it("is named when most of 100 multiprocessors' schedulers have no warp", function()
    for _, shape in ipairs { { 1, 32 }, { 48, 32 }, { 48, 1024 }, { 100, 32 }, { 190, 32 } } do
      local case = launched(shape)
      assert.same({ "small-grid", "small-grid" }, { case.findings[1].code, case.verdict.code })
      assert.matches("most of the GPU idle", case.verdict.message)
    end
  end)

  it("is not a launch of one wave, nor a small launch beside a large one", function()
    for _, shape in ipairs { { 100, 128 }, { 64, 256 }, { 96, 1024 }, { 400, 32 }, { 800, 256 } } do
      assert.same({}, launched(shape).findings)
    end
    assert.same({}, launched({ 4096, 256 }, { 1, 32 }).findings)
  end)

  it("is named beside cache misses, and beside a faster gmem", function()
    local launches = { { grid = { 2, 2, 2 }, block = { 8, 8, 1 } } }
    for code, case in pairs {
      ["miss-limited"] = reviewed { launches = launches, miss_cost = MANY_MISSES },
      ["slower-than-gmem"] = reviewed({ launches = launches }, 0.5),
    } do
      assert.equal(code, case.verdict.code)
      assert.matches("most of the GPU idle", case.verdict.message)
    end
  end)
end)

describe("lanes that read different textures", function()
  local function verdict_code(fetches, cost)
    local findings = { { code = "divergent-textures", site = "transfer", message = "They do." } }
    local case = invented.case { findings = findings, miss_cost = FEW_MISSES }
    case.sites[2].fetches, case.sites[2].cost = fetches, estimate(cost)
    review.case(case, invented.result())
    return case.verdict.code
  end

  it("are the verdict only at sites that matter", function()
    assert.equal("divergent-textures", verdict_code(1e8, 0.1))
    assert.equal("divergent-textures", verdict_code(1e6, 0.5))
    assert.equal("rate-limited", verdict_code(1e6, 0.1))
  end)
end)

describe("a launch whose replay matches", function()
  local function replayed(outcome, finding, cost)
    local checks = { { name = "replay", outcome = outcome, detail = "out is bit-equal" } }
    return reviewed { checks = checks, findings = { finding }, cost = cost }
  end

  it("may fetch outside its textures", function()
    local outside = invented.finding "mostly-outside"
    assert.same({}, replayed("passed", outside).findings)
    assert.same(reviewed().verdict, replayed("passed", outside).verdict)
    assert.matches("check the launch", replayed("failed", outside).verdict.message)
  end)

  it("is never to be checked, enlarged or given other data", function()
    for code, facts in pairs {
      ["address-dependent"] = { steers = "fetches" },
      ["dead-site"] = { cause = "unexecuted" },
      ["no-fetch"] = { cause = "unexecuted" },
      ["texel-mismatch"] = { cause = "channels" },
      ["too-short"] = {},
    } do
      local advised = replayed("failed", { code = code, facts = facts }).findings[1].message
      local case = replayed("passed", { code = code, facts = facts })
      assert.is_true(#case.findings[1].message < #advised, code)
      for _, word in ipairs { "check", "enlarge", "describe" } do
        assert.not_matches(word, report(case):lower())
      end
    end
    assert.not_matches("enlarge", replayed("passed", nil, estimate(0, 0.3)).verdict.message)
  end)
end)

describe("the table of sentences", function()
  it("has words for each code and cause that the harness gives", function()
    local argv = { "sh", "-c", "cat harness/*/*.c | tr -s ' \\n' ' '" }
    local sources, known, seen = shell.run(argv).stdout, {}, 0
    for _, group in pairs(sentences) do
      for code, sentence in pairs(group) do
        known[code] = true
        for cause in pairs(sentence.cause or {}) do
          known[cause] = true
        end
      end
    end
    for _, pattern in ipairs { 'outcome_find%([^"]*"(.-)"', 'FACTS%(%.cause = "(.-)"' } do
      for word in sources:gmatch(pattern) do
        seen = seen + 1
        assert.is_true(known[word] or not word:find("^[%l_-]+$"), word)
      end
    end
    assert.is_true(seen > 27)
  end)
end)

describe("a difference within 1%", function()
  it("is a tie with gmem, in both directions", function()
    for _, ratio in ipairs { 0.992, 0.996, 1.004, 1.008 } do
      local case = invented.case()
      case.variants.gmem.ratio = estimate(ratio, 0.002)
      review.case(case, invented.result())
      assert.equal("costly", case.verdict.code)
      assert.matches("48 a tie; values match.*ties with the textures", report(case))
      local sweep = invented.sweep()
      sweep.cases[1].variants.gmem = case.variants.gmem
      assert.matches("\n +1 [^\n]* ~[%d.]+x\n", terminal.render(sweep))
    end
    assert.matches("1.02x slower", report(reviewed({}, 1.02)))
  end)

  it("is a tie with free fetches, in both directions", function()
    for _, cost in ipairs { -0.004, 0.004 } do
      local case = reviewed { cost = estimate(cost, 0.002) }
      assert.equal("no-difference", case.verdict.code)
      assert.matches("A tie with free fetches", report(case))
    end
  end)
end)

describe("a cached run in doubt", function()
  it("gives no figure for misses", function()
    for _, code in ipairs { "work-changed", "occupancy-changed" } do
      local changes = { miss_cost = MANY_MISSES, findings = { invented.finding(code, "cached") } }
      assert.is_nil(reviewed(changes).miss_cost)
      local stored = invented.case(changes)
      assert.matches("could not tell", report(stored))
      assert.not_matches("55%%", report(stored))
      local sweep = invented.sweep()
      sweep.cases[1] = stored
      assert.not_matches("55%.?0?%%", terminal.render(sweep):match "\n +1 [^\n]*")
    end
  end)
end)
