-- Which changes `tune` tries and lists, with a script in place of the GPU.
local needs = require "support.needs"
local scratch = require "support.scratch"
local scripted = require "support.scripted_tune"
local tablex = require "pl.tablex"

local LOADS_A, LOADS_B = "plain loads at 1", "plain loads at 2"
local PITCHED_B = "pitched memory at 2"
local BOTH = LOADS_A .. "; " .. PITCHED_B

local two_textures = scripted.two_textures
local measured = scripted.measured
local run = scripted.run
local screens = scripted.screens
local find = scripted.find
local recommended = scripted.recommended

describe("the search", function()
  it("races two changes together, and does not multiply their gains", function()
    local changes = run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 0.8 }, [BOTH] = { 0.65 } }
    assert.same({
      "plain loads + pitched memory at a b: 0.65",
      "plain loads at a: 0.7",
      "pitched memory at b: 0.8",
    }, recommended(changes))
    assert.equal("best.cuh", changes[1].code)
    assert.matches("namespace tuned_k_a {.*namespace tuned_k_b {", changes[1].header)
  end)

  it("keeps the single change where two together are slower", function()
    local changes, races = run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 0.8 }, [BOTH] = { 1.3 } }
    assert.is_nil(races[BOTH])
    assert.equal(
      "not raced: seems slower",
      find(changes, "plain loads + pitched memory", "a b").reason
    )
    assert.same({ "plain loads at a: 0.7", "pitched memory at b: 0.8" }, recommended(changes))
  end)

  it("prefers the simpler change unless the other gains 5% more", function()
    for together, best in pairs { [0.67] = 2, [0.66] = 1 } do
      local changes = run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 0.8 }, [BOTH] = { together } }
      assert.same({ true, "best.cuh" }, { changes[best].best, changes[best].code })
      assert.is_nil(changes[3 - best].best)
    end
  end)

  it("tries no site alone whose share of the cost is under 3%", function()
    local plan, found = require("support.needs").case(
      { { size = { 64, 64 } } },
      { { fetches = 9000 }, {} }
    )
    local screened = screens({}, plan, found, { cost = { low = 0.1, value = 0.15, high = 0.2 } })
    assert.same({ 1, nil }, { screened["plain loads at 1"], screened["plain loads at 2"] })
  end)

  it("adds a change to the best that gained nothing alone", function()
    local changes = run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 1 }, [BOTH] = { 0.5 } }
    assert.equal("plain loads + pitched memory at a b: 0.5", recommended(changes)[1])
  end)

  it("builds on an imprecise change only where the tolerance admits it", function()
    local rough = measured(0.8, { matches = false, error = { max = 0.02, rms = 0.001 } })
    local script = { [LOADS_A] = { 0.7 }, [PITCHED_B] = { rough } }
    local plan, found = two_textures()
    assert.is_nil(screens(script)[BOTH])
    assert.equal(1, screens(script, plan, found, { tolerance = 0.02 })[BOTH])
  end)

  it("narrows the texels of a layout that gains, but not of one that is much slower", function()
    local screened = screens { [LOADS_A] = { 0.7 }, [LOADS_B] = { 3 } }
    assert.equal(1, screened["plain loads, half at 1"])
    assert.is_nil(screened["plain loads, half at 2"])
  end)

  it("narrows those of a layout that is a little slower only if there is a tolerance", function()
    local plan, found = two_textures()
    local script = { [LOADS_A] = { 1.05 } }
    assert.is_nil(screens(script)["plain loads, half at 1"])
    assert.equal(1, screens(script, plan, found, { tolerance = 0.1 })["plain loads, half at 1"])
  end)

  it("races and checks only what gains, and the race's figure stands", function()
    for _, raced in ipairs { 0.4, 0.6 } do
      local changes, races, _, counts =
        run { [LOADS_A] = { raced, screened = 0.5 }, [PITCHED_B] = { 0.8 } }
      assert.same(
        { "plain loads at a: " .. raced, "pitched memory at b: 0.8" },
        recommended(changes)
      )
      assert.same({ [LOADS_A] = 1, [PITCHED_B] = 1 }, races)
      assert.same(races, counts.check)
    end
  end)

  it("races a runner-up again if that then leads, and the second figure stands", function()
    local changes = run { [LOADS_A] = { 0.9, screened = 0.5 }, [PITCHED_B] = { 0.7, 0.75 } }
    assert.same({ "pitched memory at b: 0.75", "plain loads at a: 0.9" }, recommended(changes))
    assert.equal("best.cuh", changes[1].code)
  end)

  it("recommends nothing if the only gain was luck", function()
    local changes = run { [LOADS_A] = { 1, screened = 0.9 } }
    assert.same({}, recommended(changes))
    assert.same({ "gains under 3%" }, { changes[1].reason, changes[1].code, changes[1].header })
  end)

  it("races a change that screening finds just short of a gain", function()
    local changes = run { [LOADS_A] = { 0.96, screened = 0.985 } }
    assert.same({ "plain loads at a: 0.96" }, recommended(changes))
  end)

  it("does not recommend the fastest if its fetches differ, and races the next", function()
    local plan, found = two_textures()
    found.kernel_us = 50000
    local wrong = { 0.5, checked = { matches = false } }
    local changes = run({ [LOADS_A] = wrong, [PITCHED_B] = { 0.9 } }, plan, found)
    assert.same({ "pitched memory at b: 0.9" }, recommended(changes))
    assert.same({ false, "needs --tolerance 0" }, { changes[1].precise, changes[1].reason })
  end)

  it("comes to an exact change after any number whose fetches differ", function()
    local plan, found = two_textures()
    found.kernel_us = 50000
    local wrong = { 0.5, checked = { matches = false } }
    local script = setmetatable({ [PITCHED_B] = { 0.9 }, share_of_blocks = 1 }, {
      __index = function()
        return wrong
      end,
    })
    assert.same({ "pitched memory at b: 0.9" }, recommended(run(script, plan, found)))
  end)

  it("spares a long kernel the race of a distant runner-up", function()
    for ratio, count in pairs { [0.6] = 1, [0.9] = 0 } do
      local plan, found = two_textures()
      found.kernel_us = 50000
      local _, races = run({ [LOADS_A] = { 0.5 }, [PITCHED_B] = { ratio } }, plan, found)
      assert.equal(count, races[PITCHED_B] or 0)
    end
  end)

  for when, outcomes in pairs {
    ["at once"] = { { failure = "out of memory" } },
    ["in its check"] = { 0.5, checked = { failure = "out of memory" } },
  } do
    it("loses only the change that fails " .. when, function()
      local changes, races = run { [LOADS_A] = outcomes, [PITCHED_B] = { 0.8 } }
      assert.same({ "pitched memory at b: 0.8" }, recommended(changes))
      assert.equal("best.cuh", changes[1].code)
      assert.is_true(races[PITCHED_B] > 0)
      local last = changes[#changes]
      assert.same({ "plain loads", "failed: out of memory" }, { last.name, last.reason, last.code })
    end)
  end

  it("races and checks every change if it is told to", function()
    local plan, found = two_textures()
    local changes, _, _, counts = run({ [LOADS_A] = { 0.7 } }, plan, found, { races_all = true })
    assert.same({ {}, 2 }, { counts.screen, counts.race[LOADS_A] })
    for _, change in ipairs(changes) do
      assert.is_true(change.ratio ~= nil and change.matches, change.name)
    end
  end)

  it("gives changes of one name a header each, in the case's folder", function()
    local plan, found = two_textures()
    local script = { [PITCHED_B] = { 0.5 }, [LOADS_A] = { 0.7 }, [LOADS_B] = { 0.8 } }
    local changes = run(script, plan, found, { folder = "case-2/" })
    assert.same(
      { "case-2/best.cuh", "case-2/other1.cuh", "case-2/other2.cuh" },
      { changes[1].code, changes[2].code, changes[3].code }
    )
  end)
end)

describe("a change that is screened out", function()
  it("has a ratio of two digits, no interval and no check", function()
    local slow = find(run { [LOADS_A] = { 1.2345 } }, "plain loads", "a")
    assert.same({ rough_ratio = 1.2, share_of_blocks = 1, share_of_fetches = 1 }, slow.screened)
    assert.same({ false, false }, { slow.recommended, slow.precise, slow.ratio, slow.matches })
  end)

  it("shows a gain above zero, however slow it is", function()
    local slow = find(run { [LOADS_A] = { 30 } }, "plain loads", "a")
    assert.equal("~0.03x", require("texcost.report.changes").gain(slow))
  end)

  it("has no error if only a sample of the blocks ran, and may need more tolerance", function()
    local lossy = { measured(0.5, { error = { max = 0.002, rms = 0 } }) }
    for share, expected in pairs {
      [1] = { "needs --tolerance 0.002", { max = 0.002, rms = 0 } },
      [0.1] = { "needs --tolerance 0.002 or more" },
    } do
      local narrow = run({ ["half texels at 1"] = lossy, share_of_blocks = share })[1]
      assert.same(expected, { narrow.reason, narrow.error })
    end
  end)

  describe("for a part of its many instructions", function()
    local function loads(outcomes, others)
      local plan, found = two_textures()
      found.sites[1].executed = tablex.new(256, found.sites[1].executed[1])
      local script = tablex.update({ [LOADS_A] = outcomes }, others or {})
      return find(run(script, plan, found), "plain loads", "a")
    end

    it("says so, and gives that part's ratio", function()
      local change = loads { 3, in_part = { [16] = 1, [48] = 1.02 } }
      assert.same(
        { rough_ratio = 1, share_of_blocks = 1, share_of_fetches = 0.19 },
        change.screened
      )
      assert.same(
        { "not raced: a few of its fetches showed too little gain" },
        { change.reason, change.error }
      )
    end)

    it("is not one whose fetches each gain, though the part as a whole is slower", function()
      assert.is_true(loads({ 0.5, in_part = { [16] = 1.2, [48] = 1.15 } }).recommended)
    end)

    it("is one that cannot beat the best so far", function()
      local outcomes = { 0.9, in_part = { [16] = 0.99, [48] = 0.98 } }
      assert.is_true(loads(outcomes).recommended)
      assert.equal(0.19, loads(outcomes, { [PITCHED_B] = { 0.5 } }).screened.share_of_fetches)
    end)

    it("is not raced if it would save its program under 3%", function()
      for share, is_raced in pairs { [0.2] = false, [0.4] = true } do
        local plan, found = two_textures()
        found.sites[2].executed = tablex.new(256, found.sites[2].executed[1])
        local changes, races = run({ [PITCHED_B] = { 0.9 } }, plan, found, { share = share })
        assert.same({ is_raced, is_raced }, { races[PITCHED_B] ~= nil, changes[1].recommended })
      end
    end)

    it("may lack its fallback, which a race and a check never do", function()
      for instructions, omits in pairs { [1] = false, [256] = true } do
        local plan, found = two_textures()
        found.sites[2].executed = tablex.new(instructions, found.sites[2].executed[1])
        local changes, _, _, counts = run({ [PITCHED_B] = { 0.5 } }, plan, found)
        assert.is_true(changes[1].recommended)
        assert.same({ screen = omits }, counts.without_fallback)
      end
    end)

    it("is not one whose part hardly runs", function()
      local outcomes = { 0.5, in_part = { [16] = 1, [48] = 1.02 }, instructions = 4000 }
      assert.is_true(loads(outcomes).recommended)
    end)
  end)
end)

describe("a deadline", function()
  local function run_until(deadline, records)
    local plan, found = two_textures()
    local script = { [LOADS_A] = { 0.7 }, [LOADS_B] = { 0.8 }, [PITCHED_B] = { 0.5 } }
    return run(script, plan, found, { deadline = deadline, records = records })
  end

  it("leaves changes untried and says so, but the best so far is raced and checked", function()
    local changes, races, findings, counts = run_until(2)
    assert.same({ "plain loads at a: 0.7" }, recommended(changes))
    assert.same({ { [LOADS_A] = 1 }, { [LOADS_A] = 1 } }, { races, counts.check })
    local missed = find(changes, "pitched memory", "b")
    assert.same(
      { true, "not tried: the time limit was reached" },
      { missed.untried, missed.reason }
    )
    assert.matches(("with %d of its changes untried"):format(#changes - 2), findings[1].message)
  end)

  it("says so too if it keeps a screened change from its race", function()
    local script = { [LOADS_A] = { 1, screened = 0.5 }, [LOADS_B] = { 0.8 } }
    local plan, found = two_textures()
    local deadline = 0
    for _, count in pairs(screens(script)) do
      deadline = deadline + count
    end
    local changes, _, findings = run(script, plan, found, { deadline = deadline })
    local missed = find(changes, "plain loads", "b")
    assert.same(
      { "not raced: the time limit was reached", 0.8 },
      { missed.reason, missed.screened.rough_ratio, missed.untried }
    )
    assert.same({ "late", 1 }, { findings[1].facts.cause, findings[1].facts.count })
  end)

  it("that has passed starts nothing, not even a given change", function()
    local changes, races, findings = run_until(0, { run_until(nil)[1].record })
    assert.same({ {}, true, false }, { races, changes[1].untried, changes[1].precise })
    assert.equal("late", findings[1].facts.cause)
  end)
end)

describe("a change's conditions", function()
  local HANDLE = { kernel = "k", number = 1 }
  local LAYERS = "layers at 1"
  local PROVEN, ASKED = LAYERS .. " proven", LAYERS .. " proven once"
  local file =
    scratch.new():write("k.cu", "__global__ void k(Texture views) { tex3D<float>(views); }")

  local function volume(texture, site)
    texture = tablex.update({ size = { 8, 8, 8 } }, texture or {})
    local usual = { centred = "z", proven = "z", file = file, line = 1, parameter = HANDLE }
    return needs.case({ texture }, { tablex.update(usual, site or {}) })
  end

  local function best_edit(script, plan, found)
    return run(script, plan, found)[1].record.edits[1]
  end

  it("keep a guard that is free, even with a proof", function()
    local edit =
      best_edit({ [ASKED] = { 0.5 }, [PROVEN] = { 0.5 }, [LAYERS] = { 0.504 } }, volume())
    assert.same({ false, "fetch" }, { edit.asks_once, edit.conditions[1].by })
  end)

  it("keep no guard whose own fetches differ", function()
    local guarded = { 0.5, checked = { matches = false } }
    local edit = best_edit({ [ASKED] = { 0.5 }, [PROVEN] = { 0.5 }, [LAYERS] = guarded }, volume())
    assert.equal("proof", edit.conditions[1].by)
  end)

  it("rest on the proof, and ask once, only where that gains", function()
    local edit =
      best_edit({ [ASKED] = { 0.5 }, [PROVEN] = { 0.502 }, [LAYERS] = { 0.6 } }, volume())
    assert.same({ false, "proof" }, { edit.asks_once, edit.conditions[1].by })
    local best = run({ [ASKED] = { 0.5 }, [PROVEN] = { 0.6 }, [LAYERS] = { 0.6 } }, volume())[1]
    assert.matches("TEXCOST_ASK_ONCE(tuned_k::is_ready(views)) {", best.header, 1, true)
    assert.same(
      { "Call update once a texture has its data, and whenever that changes." },
      best.assumes
    )
  end)

  for what, case in pairs {
    ["is centred in this launch alone"] = { volume({}, { proven = "" }) },
    ["is normalised"] = { volume { normalized = true } },
    ["has no line"] = { volume({}, { lines = {} }) },
    ["is in a header"] = { volume({}, { file = scratch.new():write("k.cuh", "tex3D<float>(t)") }) },
    ["is in a macro"] = { volume({}, { file = scratch.new():write("k.cu", "FETCH(t)") }) },
    ["is beside a kernel template, under NVRTC"] = {
      volume({}, {
        file = scratch
          .new()
          :write("k.cu", "template <int n> __global__ void k() { tex3D<float>(t); }"),
      }),
    },
    ["may be NaN, at a border"] = {
      volume(
        { address = "border" },
        { lines = { { file = file, line = 1, centres = { "", "", "or nan" } } } }
      ),
    },
  } do
    it("guard a coordinate that " .. what, function()
      local tried = screens({}, case[1], case[2], { compiler = "nvrtc" })
      assert.same({ 1 }, { tried[LAYERS], tried[PROVEN], tried[ASKED] })
    end)
  end

  it("keep layers within their limit, with one more for a border", function()
    for address, most in pairs { clamp = 2048, border = 2047 } do
      assert.equal(1, screens({}, volume { size = { 2, 2, most }, address = address })[ASKED])
      assert.is_nil(screens({}, volume { size = { 2, 2, most + 1 }, address = address })[ASKED])
    end
  end)

  it("leave infinite texels to the hardware, and the result says so", function()
    local changes, _, findings = run({}, volume({ values = { finite = false } }, { centred = "" }))
    assert.same({}, changes)
    assert.matches("infinite", findings[1].message)
  end)

  for what, case in pairs {
    ["are all the same"] = { volume { values = { low = 1, high = 1 } } },
    ["are integers"] = { volume { kind = "signed", filter = "point" } },
    ["have a border colour"] = { volume { address = "border", border = 2 } },
    ["the kernel takes for integers"] = {
      volume({}, {
        executed = {
          {
            is_plain = true,
            gives_floats = true,
            gives_bits = true,
            integer_coordinates = false,
            textures = { 1 },
          },
        },
      }),
    },
  } do
    it("do not narrow texels that " .. what, function()
      local changes = run({}, case[1], case[2], { tolerance = 0.1 })
      assert.is_true(#changes > 0)
      for _, change in ipairs(changes) do
        assert.is_nil(change.name:find("half") or change.name:find("%-bit"), change.name)
      end
    end)
  end

  describe("in another launch", function()
    local stored = run({ [ASKED] = { 0.5 } }, volume())[1].record

    local function adopted(plan, found)
      return run({ [ASKED] = { 0.6 } }, plan, found, { records = { stored } })[1]
    end

    it("are raced as they are, at any size", function()
      local change = adopted(volume { size = { 9, 9, 3000 } })
      assert.same({ 0.6, true, stored }, { change.ratio.value, change.precise, change.record })
    end)

    it("are checked though they gain nothing, and the cost from before still counts", function()
      local plan, found = volume()
      local request = { records = { stored }, cost = { low = 0, value = 0.01, high = 0.02 } }
      local function given(outcomes)
        return run({ [ASKED] = outcomes }, plan, found, request)[1]
      end
      assert.is_true(given({ 1 }).precise)
      assert.is_true(given({ 1.5 }).precise)
      assert.is_false(given({ 1, checked = { matches = false } }).precise)
      assert.matches("exceeds the fetches' whole cost", given({ 0.6 }).reason)
    end)

    it("fail where the proof does not hold, or the launch writes the texture", function()
      assert.matches("proof does not hold", adopted(volume({}, { proven = "" })).reason)
      local change = adopted(volume { values = { written = true } })
      assert.same({ false }, { change.precise, change.ratio })
    end)

    it("touch no other line", function()
      assert.same({}, adopted(volume({}, { line = 2 })).sites)
    end)
  end)
end)
