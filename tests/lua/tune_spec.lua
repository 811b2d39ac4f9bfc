-- Which changes `tune` tries and lists, with a script in place of the GPU.
local needs = require "support.needs"
local scratch = require "support.scratch"
local tablex = require "pl.tablex"
local targets = require "texcost.tune.targets"
local tune = require("support.core").require "texcost.tune"

local LOADS_A, LOADS_B = "plain loads at 1", "plain loads at 2"
local PITCHED_B = "pitched memory at 2"
local BOTH = LOADS_A .. "; " .. PITCHED_B

local function two_textures()
  return needs.case(
    { { size = { 64, 64 } }, { size = { 32, 32 } } },
    { { name = "a" }, { name = "b", texture = 2 } }
  )
end

local function measured(ratio, fields)
  return tablex.update({
    ratio = { low = ratio - 0.002, value = ratio, high = ratio + 0.002 },
    matches = true,
    error = { max = 0, rms = 0 },
    bytes = 0,
  }, fields or {})
end

-- `script` gives, by a request's name, the outcome or the ratio of each race; the last one repeats.
-- All other changes are a little slower than the kernel.
-- Returns the changes, how often each request was raced, and the findings.
local function run(script, plan, found, request)
  if not plan then
    plan, found = two_textures()
  end
  local races = {}
  local function race(each)
    races[each.name] = (races[each.name] or 0) + 1
    local outcomes = script[each.name] or { 1.1 }
    local outcome = outcomes[math.min(races[each.name], #outcomes)]
    return type(outcome) == "number" and measured(outcome) or outcome
  end
  request = tablex.update({ plan = plan, kernel = "k", folder = "" }, request or {})
  local changes, findings = tune.case(request, found, function(requests)
    return tablex.imap(race, requests)
  end)
  return changes, races, findings
end

-- The recommended changes in their order, as `name at sites: ratio`.
local function recommended(changes)
  local lines = {}
  for _, change in ipairs(changes) do
    if change.recommended then
      local sites = table.concat(change.sites, " ")
      lines[#lines + 1] = ("%s at %s: %g"):format(change.name, sites, change.ratio.value)
    end
  end
  return lines
end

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
    assert.equal(1, races[BOTH])
    assert.same({ "plain loads at a: 0.7", "pitched memory at b: 0.8" }, recommended(changes))
  end)

  it("prefers the simpler change within 2% of the fastest, and races that again", function()
    for together, best in pairs { [0.69] = 2, [0.68] = 1 } do
      local changes, races =
        run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 0.8 }, [BOTH] = { together } }
      assert.same({ true, "best.cuh" }, { changes[best].best, changes[best].code })
      assert.is_nil(changes[3 - best].best)
      assert.same({ best, 3 - best }, { races[LOADS_A], races[BOTH] })
    end
  end)

  it("adds a change to the best that gained nothing alone", function()
    local changes = run { [LOADS_A] = { 0.7 }, [PITCHED_B] = { 1 }, [BOTH] = { 0.5 } }
    assert.equal("plain loads + pitched memory at a b: 0.5", recommended(changes)[1])
  end)

  it("builds on an imprecise change only where the tolerance admits it", function()
    local rough = measured(0.8, { matches = false, error = { max = 0.01, rms = 0.001 } })
    local script = { [LOADS_A] = { 0.7 }, [PITCHED_B] = { rough } }
    local plan, found = two_textures()
    assert.is_nil(select(2, run(script))[BOTH])
    assert.equal(1, select(2, run(script, plan, found, { tolerance = 0.01 }))[BOTH])
  end)

  it("narrows the texels of a layout that gains, but not of one that is much slower", function()
    local _, races = run { [LOADS_A] = { 0.7 }, [LOADS_B] = { 3 } }
    assert.equal(1, races["plain loads, half at 1"])
    assert.is_nil(races["plain loads, half at 2"])
  end)

  it("races only the winner again, and the second figure stands", function()
    for _, second in ipairs { 0.4, 0.6 } do
      local changes, races = run { [LOADS_A] = { 0.5, second }, [PITCHED_B] = { 0.8 } }
      assert.equal("plain loads at a: " .. second, recommended(changes)[1])
      for name, count in pairs(races) do
        assert.equal(name == LOADS_A and 2 or 1, count, name)
      end
    end
  end)

  it("races the next one again if that then leads", function()
    local changes = run { [LOADS_A] = { 0.5, 0.9 }, [PITCHED_B] = { 0.7, 0.75 } }
    assert.same({ "pitched memory at b: 0.75", "plain loads at a: 0.9" }, recommended(changes))
    assert.equal("best.cuh", changes[1].code)
  end)

  it("recommends nothing if the only gain was luck", function()
    local changes = run { [LOADS_A] = { 0.9, 1 } }
    assert.same({}, recommended(changes))
    assert.same({ "gains under 3%" }, { changes[1].reason, changes[1].code, changes[1].header })
  end)

  for when, outcomes in pairs {
    ["at once"] = { { failure = "out of memory" } },
    ["in its second race"] = { 0.5, { failure = "out of memory" } },
  } do
    it("loses only the change that fails " .. when, function()
      local changes, races = run { [LOADS_A] = outcomes, [PITCHED_B] = { 0.8 } }
      assert.same({ "pitched memory at b: 0.8" }, recommended(changes))
      assert.same({ "best.cuh", 2 }, { changes[1].code, races[PITCHED_B] })
      local last = changes[#changes]
      assert.same({ "plain loads", "failed: out of memory" }, { last.name, last.reason, last.code })
    end)
  end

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
      local _, races = run({}, case[1], case[2], { compiler = "nvrtc" })
      assert.same({ 1 }, { races[LAYERS], races[PROVEN], races[ASKED] })
    end)
  end

  it("keep layers within their limit, with one more for a border", function()
    for address, most in pairs { clamp = 2048, border = 2047 } do
      assert.equal(
        1,
        select(2, run({}, volume { size = { 2, 2, most }, address = address }))[ASKED]
      )
      assert.is_nil(
        select(2, run({}, volume { size = { 2, 2, most + 1 }, address = address }))[ASKED]
      )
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

describe("the targets", function()
  local function site_names(wholes)
    return tablex.imap(function(target)
      return tablex.imap(function(site)
        return site.name
      end, target.sites)
    end, wholes)
  end

  it("are the sites of each texture, the busiest first", function()
    local wholes = targets.find(needs.launch({ { size = { 64 } }, { size = { 64 } } }, {
      { name = "a", fetches = 30 },
      { name = "b", fetches = 20, texture = 2 },
      { name = "c", fetches = 20, texture = 2 },
    }))
    assert.same({ { "b", "c" }, { "a" } }, site_names(wholes))
  end)

  it("leave out a texture that the launch writes, and the result says so", function()
    local plan, found = two_textures()
    found.textures[1].written = true
    local changes, _, findings = run({ [LOADS_A] = { 0.5 }, [LOADS_B] = { 0.8 } }, plan, found)
    assert.same({ "plain loads at b: 0.8" }, recommended(changes))
    for _, change in ipairs(changes) do
      assert.same({ "b" }, change.sites)
    end
    assert.same({ 1, "not-tuned", "a" }, { #findings, findings[1].code, findings[1].site })
    assert.matches("the launch writes its texture", findings[1].message)
  end)

  for reason, spoil in pairs {
    ["mipmapped"] = function(plan)
      plan.textures[1].levels = 3
    end,
    ["compressed"] = function(plan)
      plan.textures[1].packing = "bc1"
    end,
    ["sRGB"] = function(plan)
      plan.textures[1].srgb = true
    end,
    ["anisotropic"] = function(plan)
      plan.textures[1].anisotropy = 2
    end,
    ["different formats or sizes"] = function(_, fetch)
      fetch.textures = { 1, 2 }
    end,
    ["border colour is not finite"] = function(plan)
      plan.textures[1].address[1], plan.textures[1].border[1] = "border", 0x7f800000
    end,
    ["a gather"] = function(_, fetch)
      fetch.is_plain = false
    end,
    ["another type"] = function(_, fetch)
      fetch.gives_floats = false
    end,
  } do
    it("leave out a site that no change suits: " .. reason, function()
      local plan, found = two_textures()
      spoil(plan, found.sites[1].executed[1])
      local wholes, left_out = targets.find { plan = plan, needs = found }
      assert.same({ { "b" } }, site_names(wholes))
      assert.same({ 1, "a" }, { #left_out, left_out[1].site })
      assert.matches(reason, left_out[1].reason)
    end)
  end

  it("pass over a site that is kept or never runs, and a kept one needs the original", function()
    local plan, found = needs.case(
      { { size = { 64 } } },
      { { name = "a" }, { name = "kept", kept = true }, { name = "idle", executed = {} } }
    )
    local wholes, left_out = targets.find { plan = plan, needs = found }
    assert.same({ { { "a" } }, {}, false }, { site_names(wholes), left_out, wholes[1].is_whole })
  end)
end)
