local html = require("support.core").require "texcost.report.html"
local invented = require "lua.invented"
local scratch = require "support.scratch"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"
local verdict = require "texcost.result.verdict"

local function save_and_load(result)
  return store.load(scratch.new():write("result.json", store.encode(result)))
end

local function terminal_doubts(result)
  return terminal.render(result):gsub("%s+", " "):find("not conclusive") ~= nil
end

local function page_doubts(result)
  return html.render(result):find('class="answer">[^<]*not conclusive') ~= nil
end

local SITE_FAULTS = {
  { findings = { { code = "occupancy-changed", variant = "dummy", message = "It spills." } } },
  { findings = { { code = "occupancy-changed", variant = "flat", message = "Fewer warps." } } },
  { findings = { { code = "work-changed", variant = "dummy", message = "It is slower." } } },
  { checks = { { name = "flat-output", outcome = "failed", variant = "dummy" } } },
  { checks = { { name = "occupancy", outcome = "failed", variant = "dummy" } } },
}
for _, fault in ipairs(SITE_FAULTS) do
  (fault.findings or fault.checks)[1].site = "transfer"
end

describe("a fault in one site's dummy", function()
  it("puts only that site in doubt", function()
    for _, fault in ipairs(SITE_FAULTS) do
      local case = invented.case(fault)
      assert.same(verdict.of(invented.case()), verdict.of(case))
      local result = invented.result { case }
      assert.is_false(terminal_doubts(result) or page_doubts(result))
      local report, page = terminal.render(result), html.render(result)
      assert.matches("\ntransfer [^\n]* unsure\n", report)
      assert.not_matches("\ndensity [^\n]*unsure", report)
      assert.matches(">transfer<[^\n]*unsure", page)
      assert.matches("transfer <b>33% (unsure)</b>", page, 1, true)
      assert.not_matches("density[^\n]*unsure", page)
    end
  end)

  it("is marked in a sweep's table of sites", function()
    local result = invented.sweep()
    result.cases[2].findings = SITE_FAULTS[1].findings
    local report = terminal.render(result)
    assert.equal(1, select(2, report:gsub("unsure", "")))
    assert.matches("%% %(unsure%)\n", report)
  end)
end)

describe("a doubt about the whole cost", function()
  it("extends to a site that has the whole cost", function()
    local case = invented.case { findings = { invented.finding("work-changed", "dummy") } }
    case.sites[1].cost, case.sites[2] = case.cost, nil
    assert.matches(
      "\ndensity [^\n]* unsure\n",
      terminal.render(invented.judged(invented.result { case }))
    )
  end)

  it("is counted in a sweep's headline", function()
    local result = invented.sweep()
    result.cases[2].findings = { invented.finding "too-short" }
    assert.matches(
      'class="answer">[^<]*1 of them is not conclusive',
      html.render(invented.judged(result))
    )
  end)

  it("stays when it was stored for a reason that is unknown here", function()
    local stored = { code = "inconclusive", message = "For a new reason." }
    local result = save_and_load(invented.result { invented.case { verdict = stored } })
    assert.same(stored, result.cases[1].verdict)
    assert.is_true(terminal_doubts(result))
  end)

  local function pick(choices)
    return choices[math.random(#choices)] or nil
  end

  local ENDS = { -3, -0.05, 0, 0.02, 0.1, 0.11, 0.6, 1 }
  local CODES = {
    "too-short",
    "noisy",
    "work-changed",
    "occupancy-changed",
    "value-dependent",
    "address-dependent",
    "witness-differs",
    "mostly-outside",
  }
  local CHECKS = { "flat-output", "occupancy", "trace", "machine-code", "block-counts" }

  local function with_subject(item)
    item.site = pick { false, false, "density", "transfer" }
    item.variant = pick { false, "dummy", "flat", "gmem", "cached" }
    return item
  end

  local function random_case()
    local one, other = pick(ENDS), pick(ENDS)
    local case = invented.case({
      cost = { value = (one + other) / 2, low = math.min(one, other), high = math.max(one, other) },
      cost_basis = pick { "data", "flat" },
      work_difference = pick { false, 0.01, 0.5 },
      checks = {},
    }, nil, nil, pick { 0.5, 0.99, 1.0, 2.2 })
    for place = 1, math.random(0, 3) do
      case.findings[place] = with_subject(invented.finding(pick(CODES)))
      local outcome = pick { "passed", "failed", "not-checkable" }
      case.checks[place] = with_subject { name = pick(CHECKS), outcome = outcome }
    end
    return case
  end

  it("is in the headline exactly when it is in the verdict", function()
    local seed, trials, doubted = 1, 500, 0
    math.randomseed(seed)
    finally(function()
      math.randomseed()
    end)
    for trial = 1, trials do
      local case = random_case()
      local result = invented.result { case }
      case.verdict = verdict.of(case, result.device)
      local text = store.encode(result)
      local context = ("seed %d, trial %d: %s"):format(seed, trial, text)
      local is_in_doubt = text:find('"code": "inconclusive"', 1, true) ~= nil
      assert.equal(is_in_doubt, terminal_doubts(result), context)
      assert.equal(is_in_doubt, page_doubts(result), context)
      assert.matches("412 us", html.render(result):match 'class="answer">[^<]*', 1, true)
      assert(not case.verdict.message:find "idle" or text:find '"noisy"', context)
      doubted = doubted + (is_in_doubt and 1 or 0)
    end
    assert.is_true(doubted > trials / 5 and doubted < trials * 4 / 5)
  end)
end)
