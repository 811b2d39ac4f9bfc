-- Which one change a whole program gets, with a script in place of the GPU.
local choice = require "texcost.profile.choice"
local gain = require "texcost.profile.gain"
local tablex = require "pl.tablex"

local function edit(layout, line, kernel)
  return {
    kernel = kernel or "k",
    sites = { "k.cu:" .. line },
    lines = { { file = "k.cu", line = line } },
    layout = layout,
    texture = {},
    conditions = {},
    asks_once = true,
    parameters = { { kernel = kernel or "k", number = 1 } },
  }
end

local function change(edits, ratio, fields)
  return tablex.update({
    sites = edits[1].sites,
    record = { edits = edits },
    ratio = { low = ratio - 0.002, value = ratio, high = ratio + 0.002 },
    precise = true,
    recommended = ratio < 0.97,
  }, fields or {})
end

-- A case that stands for `us` of the program, fetches on these lines, and found these changes.
local function replay(us, lines, changes, kernel)
  local sites = tablex.imap(function(line)
    return { name = "k.cu:" .. line, fetches = 1 }
  end, lines)
  if changes then
    changes[1].best = true
  end
  local case = { kernel = kernel or "k", sites = sites, changes = changes }
  case.stands_for = { launches = us / 100, time_us = us }
  local made = { case = case, time_us = 100, bands = { { each_us = 100, total_us = us } } }
  made.cost = { low = 0.5, value = 0.5, high = 0.5 }
  made.class = { fresh = { any = 0 }, launches = us / 100, replays = { made } }
  made.class.kernel = { plain_name = case.kernel, classes = { made.class } }
  return made
end

-- `script` gives, for a replay, the ratio or the fields of each list of layouts that it races.
-- Returns the program's edits as `layout at line`, the stored change, and the number of runs.
local function choose(replays, script)
  local runs = 0
  local stored = choice.make(replays, function(raced, records)
    runs = runs + 1
    return tablex.imap(function(record)
      local names, edits = {}, {}
      for place, each in ipairs(record.edits) do
        names[place], edits[place] =
          each.layout, edit(each.layout, each.lines[1].line, raced.case.kernel)
      end
      table.sort(names)
      local outcome = assert(script[raced][table.concat(names, " ")], names[1])
      return type(outcome) == "number" and change(edits, outcome) or change(edits, 0.5, outcome)
    end, records)
  end)
  local names = tablex.imap(function(each)
    return each.layout .. " at " .. each.lines[1].line
  end, stored and stored.edits or {})
  return table.concat(names, ", "), stored, runs
end

local function best_ratio(each)
  for _, found in ipairs(each.case.changes or {}) do
    if found.best then
      return found.ratio.value
    end
  end
end

describe("a program's change", function()
  it("joins the best of kernels that share no line, with no more runs", function()
    local chosen, _, runs = choose {
      replay(900, { 1 }, { change({ edit("a", 1) }, 0.5) }),
      replay(100, { 2 }, { change({ edit("b", 2) }, 0.7) }),
    }
    assert.same({ "a at 1, b at 2", 0 }, { chosen, runs })
  end)

  it("gives a line the one that saves most over all its sizes", function()
    local large = replay(600, { 1 }, { change({ edit("a", 1) }, 0.5) })
    local small = replay(400, { 1 }, { change({ edit("b", 1) }, 0.4) })
    assert.equal(
      "b at 1",
      (choose({ large, small }, { [large] = { b = 0.6 }, [small] = { a = 0.9 } }))
    )
    assert.same({ 0.6, 0.4 }, { best_ratio(large), best_ratio(small) })
  end)

  for what, outcome in pairs { slower = 1.02, imprecise = { precise = false } } do
    it(("is not %s at a size that was measured and not tuned"):format(what), function()
      local large = replay(
        990,
        { 1 },
        { change({ edit("a", 1) }, 0.5), change({ edit("b", 1) }, 0.8) }
      )
      local small = replay(10, { 1 })
      assert.equal("b at 1", (choose({ large, small }, { [small] = { a = outcome, b = 1 } })))
      assert.same({ 0.8, 1 }, { best_ratio(large), best_ratio(small) })
    end)
  end

  it("is none if a size cannot be raced, and no case then has a best", function()
    local large, small = replay(990, { 1 }, { change({ edit("a", 1) }, 0.5) }), replay(10, { 1 })
    assert.is_nil(choice.make({ large, small }, function()
      return {}
    end))
    assert.is_nil(best_ratio(large))
  end)

  it("races a second line together with the first, and names each kernel that asks once", function()
    local first = replay(900, { 1 }, { change({ edit("a", 1) }, 0.5) })
    local both = replay(
      100,
      { 1, 2 },
      { change({ edit("b", 1, "other"), edit("c", 2, "other") }, 0.5) },
      "other"
    )
    local chosen, stored = choose(
      { first, both },
      { [first] = { b = 0.9 }, [both] = { a = 0.9, ["a c"] = 0.6 } }
    )
    assert.same({ "a at 1, c at 2", 0.6 }, { chosen, best_ratio(both) })
    assert.same(
      { { kernel = "k", number = 1 }, { kernel = "other", number = 1 } },
      stored.edits[1].parameters
    )
  end)
end)

describe("a program's change with a thread map", function()
  local MAP = { kernel = "k<1>", file = "k.cu", line = 1, block = {}, warp = {}, quad = {} }

  -- The second case is another instance of the template, on which the map has this ratio.
  local function chosen(ratio)
    local mapped = change({ edit("layers", 5, "k<1>") }, 0.5)
    mapped.record.maps = { MAP }
    local first, second = replay(1000, { 5 }, { mapped }, "k<1>"), replay(1000, { 9 }, nil, "k<2>")
    return choice.make({ first, second }, function(raced, records)
      return tablex.imap(function(record)
        local found = change({ edit("layers", 5, "k<1>") }, raced == first and 0.7 or ratio)
        return tablex.update(
          found,
          { record = record, sites = raced == first and found.sites or {} }
        )
      end, records)
    end)
  end

  it("lacks it if the case's best does, though it adds a little", function()
    local layers = edit("layers", 5, "k<1>")
    local mapped = change({ layers }, 0.69)
    mapped.record.maps = { MAP }
    local only = replay(1000, { 5 }, { change({ layers }, 0.7), mapped }, "k<1>")
    assert.is_nil(choice.make({ only }, error).maps)
  end)

  it("has it only if it slows no instance of the kernel by over 1%", function()
    assert.same({ MAP }, chosen(1).maps)
    local without = chosen(1.02)
    assert.same({ nil, "layers" }, { without.maps, without.edits[1].layout })
  end)
end)

describe("the conversions of two merged textures", function()
  local function conversions_us(fresh)
    local merged = tablex.update(edit("layers", 5), { partner = { kernel = "k", number = 2 } })
    local only = replay(1000, { 5 })
    only.class.fresh = fresh
    return gain.conversions_us(only, change({ merged }, 0.5, { prepare_us = 7 }))
  end

  it("count each launch for which either has changed, once", function()
    assert.equal(70, conversions_us { any = 10, ["1+0"] = 5, ["2+0"] = 5 })
    assert.equal(35, conversions_us { any = 5, ["1+0"] = 5, ["2+0"] = 5 })
  end)
end)
