-- The times here are invented.
local invented = require "lua.invented"
local known = require "texcost.result.known"
local list_shortfalls = require("texcost.report.shortfalls").list
local scratch = require "support.scratch"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"

local function estimate(value, margin)
  margin = margin or 0.005
  return { value = value, low = value - margin, high = value + margin }
end

-- Each row is a kernel's name, its measured cost, and the ratios of its other two versions.
local function races(rows)
  local cases = {}
  for _, row in ipairs(rows) do
    for place, version in ipairs { "fetch", "reference", "literal" } do
      cases[#cases + 1] = invented.case {
        index = #cases + 1,
        params = { kernel = row[1], version = version },
        cost = place == 1 and estimate(row[2], row.margin) or false,
        ratio = estimate(1), -- by the timer under test, which must have no part in the truth
        events_ratio = place > 1 and estimate(row[place + 1]) or nil,
        variants = { texture = { occupancy = 1 } },
        checks = row.traced and { { name = "trace", outcome = "passed" } } or {},
        cost_basis = row.basis,
      }
    end
  end
  return invented.result(cases, { baseline = { version = "fetch" } })
end

local function shortfalls(result)
  return table.concat(list_shortfalls(known.reduce(result)), "\n")
end

describe("known answers", function()
  it("makes a case for each kernel, whose truth is what the reference kernel saves", function()
    local result = known.reduce(races { { "b", 0.6, 0.4, 0.1 }, { "a", 0.0, 1.0, 0.05 } })
    assert.equal("selfcheck", result.command)
    assert.same({ { name = "kernel", values = { "b", "a" } } }, result.axes)
    assert.same({ 2, 2, 2 }, { #result.cases, result.total_cases, result.cases[2].index })
    assert.is_nil(result.baseline)
    local case = result.cases[1]
    assert.same({ kernel = "b" }, case.params)
    assert.is_nil(case.ratio)
    assert.near(0.595, case.truth.low, 1e-9)
    assert.near(0.6, case.truth.value, 1e-9)
    assert.near(0.605, case.truth.high, 1e-9)
    assert.near(0.9, case.literal.value, 1e-9)
    assert.same({}, list_shortfalls(result))
  end)

  it("can be stored, read back and shown", function()
    local result = known.reduce(races { { "march", 0.61, 0.4, 0.1 } })
    local path = scratch.new():write("result.json", store.encode(result))
    local text = terminal.render(store.load(path), {})
    assert.matches("march +60.0%% +61.0%%[^\n]*90.0%%", text)
  end)

  it("holds the worst error to 2.5 points, however wide the interval", function()
    local exact = { { "a", 0.5, 0.5, 0 }, { "b", 0.5, 0.5, 0 }, { "c", 0.524, 0.5, 0, margin = 1 } }
    assert.equal("", shortfalls(races(exact)))
    exact[3][2] = 0.474
    assert.matches("^c: the error is 2.60 points[^\n]*$", shortfalls(races(exact)))
  end)

  it("holds the mean error to a point", function()
    local rows = { { "a", 0.512, 0.5, 0 }, { "b", 0.488, 0.5, 0 } }
    assert.matches("^the unsteered kernels' mean error is 1.20 points", shortfalls(races(rows)))
  end)

  it("wants the truth within a point of the interval", function()
    local rows = { { "a", 0.518, 0.5, 0 }, { "b", 0.5, 0.5, 0 } }
    assert.matches("^a: the interval[^\n]*$", shortfalls(races(rows)))
  end)

  it("wants a cost, and the dummy's arithmetic unchanged", function()
    local result = races { { "a", 0.5, 0.5, 0 }, { "b", 0.5, 0.5, 0 } }
    result.cases[1].cost = nil
    result.cases[4].checks = { { name = "arithmetic", outcome = "failed", detail = "3% fewer" } }
    assert.matches("^a: it has no cost.*\nb: 3%% fewer$", shortfalls(result))
  end)

  it("gives no truth where the reference kernel failed or has another occupancy", function()
    local result = races { { "a", 0.5, 0.5, 0 }, { "b", 0.5, 0.5, 0 } }
    result.cases[2].events_ratio, result.cases[2].error = nil, "it crashed"
    result.cases[5].variants.texture.occupancy = 0.5
    assert.matches(
      "^a: .*it crashed\nb: .*occupancy.*\nno kernel was measured$",
      shortfalls(result)
    )
    for _, case in ipairs(result.cases) do
      assert.equal("failed", case.status)
      assert.is_nil(case.truth)
    end
  end)
end)

describe("known answers of steered kernels", function()
  -- Traced kernels whose truth is 50%, with these errors in points.
  local function traced(errors, margin)
    local rows = {}
    for index, points in ipairs(errors) do
      rows[index] = { "k" .. index, 0.5 + points / 100, 0.5, 0, margin = margin, traced = true }
    end
    return rows
  end

  it("are told by a trace check or a flat baseline", function()
    local row = { "a", 0.54, 0.5, 0, margin = 0.03 }
    assert.matches("^a: the error is 4.00 points", shortfalls(races { row }))
    row.basis = "flat"
    assert.equal("", shortfalls(races { row }))
    row.basis, row.traced = nil, true
    assert.equal("", shortfalls(races { row }))
  end)

  it("hold the mean error to 5 points", function()
    assert.equal("", shortfalls(races(traced({ 8, -1.8 }, 0.07))))
    assert.equal(
      "the steered kernels' mean error is 5.10 points, past the bound of 5",
      shortfalls(races(traced({ 8, -2.2 }, 0.07)))
    )
  end)

  it("want nine in ten intervals within 2 points of the truth", function()
    local errors = { 20, 2.4, -2.4, 0, 0, 0, 0, 0, 0, 0 }
    assert.equal("", shortfalls(races(traced(errors))))
    errors[2] = 2.6
    assert.matches("^8 of 10 steered kernels' intervals[^\n]*$", shortfalls(races(traced(errors))))
  end)

  it("hold the median width of the intervals to 15 points", function()
    local rows = traced({ 0, 0, 0 }, 0.07)
    rows[1].margin = 0.5
    assert.equal("", shortfalls(races(rows)))
    rows[3].margin = 0.08
    assert.matches("^[^\n]*median interval width is 16.00 points[^\n]*$", shortfalls(races(rows)))
  end)

  it("must each have a cost", function()
    local result = races(traced { 0, 0 })
    result.cases[1].cost = nil
    assert.matches("^k1: it has no cost[^\n]*$", shortfalls(result))
  end)

  it("are judged and summarised apart from the others", function()
    local rows = traced({ 0, 1, 0, -7 }, 0.02)
    rows[1].margin, rows[2].margin = 0.03, 0.05
    table.insert(rows, { "plain", 0.512, 0.5, 0 })
    local result = races(rows)
    assert.matches("^the unsteered kernels' mean error is 1.20[^\n]*\n3 of 4 ", shortfalls(result))
    local text = terminal.render(result, {}):gsub("%s+", " ")
    for _, summary in ipairs {
      "1 unsteered kernel: mean error 1.2 points, worst 1.2; 1 of 1 intervals, widened by 1,",
      "4 steered kernels: mean error 2.0 points, worst 7.0; 3 of 4 intervals, widened by 2,",
      "hold the truth; their median width is 5.0.",
    } do
      assert.is_truthy(text:find(summary, 1, true), text)
    end
  end)
end)
