-- Which sites `tune` can rewrite, and how it groups them.
local layouts = require "texcost.tune.layouts"
local needs = require "support.needs"
local scripted = require "support.scripted_tune"
local tablex = require "pl.tablex"
local targets = require "texcost.tune.targets"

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

  it("get bricks only if the texture has more than one row", function()
    local bricks = layouts.named(layouts.ALL, "bricked loads")
    local function suits(size)
      return bricks.applies(targets.find(needs.launch({ { size = size } }, { {} }))[1])
    end
    assert.same(
      { false, false, true, true },
      tablex.imap(suits, { { 9 }, { 9, 1 }, { 9, 2 }, { 9, 1, 2 } })
    )
  end)

  it("get no bricks for layers of one row", function()
    local launch = needs.launch({ { size = { 9 }, layers = 4 } }, { {} })
    assert.is_false(layouts.named(layouts.ALL, "bricked loads").applies(targets.find(launch)[1]))
  end)

  it("leave out a texture that the launch writes, and the result says so", function()
    local plan, found = scripted.two_textures()
    found.textures[1].written = true
    local changes, _, findings =
      scripted.run({ ["plain loads at 1"] = { 0.5 }, ["plain loads at 2"] = { 0.8 } }, plan, found)
    assert.same({ "plain loads at b: 0.8" }, scripted.recommended(changes))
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
      local plan, found = scripted.two_textures()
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
