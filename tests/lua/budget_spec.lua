-- From the times of a program's launches and the costs of a few to the whole program's budget.
local budget = require "texcost.profile.budget"
local launches = require "texcost.profile.launches"
local likeness = require "texcost.profile.likeness"
local replays = require "texcost.profile.replays"
local selection = require "texcost.profile.selection"

local function exactly(value)
  return { value = value, low = value, high = value }
end

local function case_of(time_us, cost, finding)
  return {
    index = 1,
    status = "ok",
    cost = exactly(cost),
    variants = { texture = { time_us = exactly(time_us) } },
    findings = { finding and { code = finding, message = "" } },
    checks = {},
    sites = {},
  }
end

-- Each kernel is { name, code = what its code showed, early = true, { launches, us }, ... }.
local function read(...)
  local facts = { kernel = {}, class = {}, band = {}, timing = {}, passed = {}, fresh = {} }
  facts.process, facts.unwritten, facts.fatal, facts.graphs, facts.tool = {}, {}, {}, {}, {}
  facts.graphs[1] = select(1, ...).graphs
  for _, kernel in ipairs { ... } do
    local name, first = kernel[1], 0
    local class = { id = name, symbol = name, name = name, model = "GPU", seen = 0, code = "1" }
    class.early, class.grid, class.block = kernel.early or false, { 1, 1, 1 }, { 32, 1, 1 }
    table.insert(facts.class, class)
    for ptx in (kernel.code or "fetches"):gmatch("%a+") do
      local code = kernel.code == "fetches plain" and ptx or "1"
      table.insert(
        facts.kernel,
        { symbol = name, name = name, code = code, ptx = ptx, wanted = true, problem = "" }
      )
    end
    for place = 2, #kernel do
      local count, us = table.unpack(kernel[place])
      local band = { id = name, example = first + 1, launches = count, ns = count * us * 1000 }
      band.blocks, band.others = count, kernel.others or 0
      band.step, first = math.log(us, 2) * 8 // 1, first + count
      table.insert(facts.band, band)
    end
  end
  return launches.read(facts)
end

local function add_replay(timed, time_us, cost, fields)
  local replay = fields or {}
  replay.case, replay.time_us, replay.cost = case_of(time_us, cost), time_us, exactly(cost)
  table.insert(timed.kernels[1].classes[1].replays, replay)
end

describe("a program's budget", function()
  it("holds the truth, whichever part of their work makes launches differ", function()
    for seed = 1, 300 do
      math.randomseed(seed)
      local fetch_us, rest_us = math.random(200), math.random(200)
      local kernel, saved_us, total_us, way = { "k" }, 0, 0, seed % 3
      for place = 2, 7 do
        local scale, count = 2 ^ (3 * math.random() - 1.5), math.random(20)
        local fetches, rest =
          fetch_us * (way ~= 0 and scale or 1), rest_us * (way ~= 1 and scale or 1)
        kernel[place] = { count, fetches + rest }
        saved_us, total_us = saved_us + count * fetches, total_us + count * (fetches + rest)
      end
      local timed = read(kernel, { "plain", code = "plain", { 1, 500 } })
      if timed.kernels[1].name == "k" then
        add_replay(timed, fetch_us + rest_us, fetch_us / (fetch_us + rest_us))
        local cost, truth =
          budget.of(timed).cost or { low = 0, high = 1 }, saved_us / (total_us + 500)
        assert(cost.low - 1e-9 <= truth and truth <= cost.high + 1e-9, "seed " .. seed)
      end
    end
  end)

  it(
    "takes what the records add off a kernel with no replay, and allows for none or all",
    function()
      local timed = read({ "k", { 1, 100 } }, { "plain", code = "plain", { 1, 64 } })
      add_replay(timed, 100, 0.5)
      timed.kernels[1].classes[1].replays[1].case.overheads =
        { launch_us = 0, block_us = 0, gap_us = 1, thread_bias_us = 0.625 }
      timed.kernels[1].classes[1].replays[1].case.recorded_us = 100
      local program = budget.of(timed)
      assert.equal(53, program.kernels[2].time_us)
      assert.same({ value = 50 / 153, low = 50 / 165, high = 50 / 145 }, program.cost)
    end
  )

  it("adds no width for launches that take the replay's time", function()
    assert.same(exactly(0.5), likeness.carry_over(exactly(0.5), 100, 100))
  end)

  it("does not take a kernel for one without fetches unless that is known", function()
    local program = budget.of(
      read(
        { "hidden", code = "", { 1, 40 } },
        { "unreadable", code = "absent", { 1, 30 } },
        { "twice", code = "fetches plain", { 1, 20 } },
        { "before_textures", code = "", early = true, { 1, 10 } }
      )
    )
    assert.is_nil(program.cost)
    assert.near(0.9, program.unmeasured, 1e-9)
    for place, reason in ipairs {
      "was not seen",
      "could not be read",
      "several kernels of this name",
      "not fetch",
    } do
      assert.matches(reason, program.kernels[place].reason)
    end
  end)

  it("takes no figure from a replay that did other work", function()
    for _, code in ipairs { "replay-mismatch", "work-changed", "occupancy-changed", "no-fetch" } do
      assert.is_string((replays.objection(case_of(100, 0.5, code))))
    end
    assert.is_nil((replays.objection(case_of(100, 0.5, "noisy"))))
  end)

  it("leaves out the kernels with which the driver copies", function()
    assert.equal(1, #read({ "k", { 1, 5 } }, { "memcpy32_post", code = "", { 1, 5 } }).kernels)
  end)

  it("leaves out other processes' turns only where there is evidence of them", function()
    local function gpu_us(others, fields, long)
      local timed = read { "k", others = others, { 10, 2000 }, long or { 10, 8000 } }
      add_replay(timed, 2000, 0.5, fields)
      return budget.of(timed).gpu_us
    end
    assert.near(40000, gpu_us(3), 100)
    assert.near(100000, gpu_us(1), 100)
    assert.near(6520000, gpu_us(1, nil, { 1000, 6500 }), 5000)
    assert.near(40000, gpu_us(0, { has_display = true, own_us = 8100 }), 100)
    assert.near(100000, gpu_us(0, { has_display = true, own_us = 2000 }), 100)
    assert.near(100000, gpu_us(0, { own_us = 8100 }), 100)
  end)

  it("says that it lacks the graphs that kernels launch", function()
    local program = budget.of(read { "k", graphs = { device_launches = true }, { 1, 5 } })
    assert.is_true(program.partial)
    assert.matches("graphs that kernels may launch", program.notes[1])
  end)

  it("asks for a second run only where that could tell much more", function()
    local function picks_for(...)
      local timed = read { "k", ... }
      local tried = selection.classes(timed, 1)
      add_replay(timed, 100, 0.5)
      return selection.second_run(timed, tried)
    end
    assert.same({}, (picks_for({ 50, 100 }, { 50, 110 }, { 1, 300 })))
    local picks = picks_for({ 5, 100 }, { 10, 300 }, { 2, 310 }, { 10, 30 })
    assert.same({ "k-6", "k-18" }, { picks[1].name, picks[2].name })
  end)
end)
