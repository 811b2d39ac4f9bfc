-- How the search mixes thread maps and both paths with layouts, and its advice where none helps.
local needs = require "support.needs"
local remedy = require "texcost.result.remedy"
local scratch = require "support.scratch"
local scripted = require "support.scripted_tune"
local tablex = require "pl.tablex"

local PITCHED, MAP = "pitched memory at 1 once", "warps 8x4 of 2x2 in k"

-- Gives the best change's name, the counts of screenings, and the changes.
local function search(script, kernel, more_code, noise)
  local text = ("__global__ void k(Texture t) { f(threadIdx.x); %s }\n"):format(more_code or "")
  local file = scratch.new():write("k.cu", text)
  local plan, found = needs.case(
    { { size = { 64, 64 } } },
    { { parameter = { kernel = "k", number = 1 } } }
  )
  plan.launches = { { kernel = "k", grid = { 64, 64, 1 }, block = { 16, 16, 1 } } }
  found.files, found.noise = { file }, noise or found.noise
  found.kernels = {
    tablex.update(
      { symbol = "k", name = "k", file = file, line = 1, lanes = "free", accumulations = {} },
      kernel or {}
    ),
  }
  local changes, _, _, counts = scripted.run(script, plan, found)
  local best = tablex.filter(changes, function(change)
    return change.best
  end)[1]
  return best and best.name, counts.screen, changes
end

describe("the search", function()
  it("tries a map with a layout, and takes both only if that gains 5% more", function()
    for together, expected in pairs {
      [0.66] = "pitched memory + warps 8x4 of 2x2",
      [0.68] = "pitched memory",
    } do
      local script =
        { [PITCHED] = { 0.7 }, [MAP] = { 0.9 }, [PITCHED .. "; " .. MAP] = { together } }
      assert.equal(expected, (search(script)))
    end
  end)

  it("prefers a map, which needs no update, to a layout that is a little faster", function()
    local name, _, changes = search { [PITCHED] = { 0.68 }, [MAP] = { 0.7 } }
    assert.equal("warps 8x4 of 2x2", name)
    assert.same({}, changes[2].assumes)
    assert.is_nil(changes[2].header:find("update(", 1, true))
  end)

  it("goes on from the best map to those beside it", function()
    assert.is_nil(select(2, search {})["warps 4x8 of 2x2 in k"])
    assert.equal(
      "warps 4x8 of 2x2",
      (search { [MAP] = { 0.8 }, ["warps 4x8 of 2x2 in k"] = { 0.7 } })
    )
  end)

  it("recommends no map that changes the outputs, however little", function()
    local off = scripted.measured(0.5, { error = { max = 1e-4, rms = 1e-5 } })
    local name, _, changes = search { [MAP] = { off } }
    assert.same({ nil, "wrong outputs" }, { name, changes[1].reason })
  end)

  it("recommends no map for a kernel whose own outputs are unsteady", function()
    local name, _, changes = search({ [MAP] = { 0.5 } }, nil, nil, { max = 0.1, rms = 0.01 })
    assert.is_nil(name)
    assert.matches("a thread map cannot be checked", changes[1].reason)
  end)

  it("adds atomically if that gains 5% more, and is right but for the last bits", function()
    local ATOMIC = "atomic add at line 1 of k"
    local function best(together, code, noise)
      local script =
        { [PITCHED] = { 0.7 }, [ATOMIC] = { 0.9 }, [PITCHED .. "; " .. ATOMIC] = { together } }
      return search(script, { accumulations = { 1, 1 } }, code or "out[i] += sum;", noise)
    end
    local name, _, changes = best(0.55)
    assert.equal("pitched memory + atomic adds", name)
    assert.matches("+ TEXCOST_ATOMIC(out[i]) += ...", changes[1].header, 1, true)
    assert.equal("pitched memory", (best(0.68)))
    assert.equal("pitched memory", (best(0.55, "out[i] = out[i] + sum;")))
    assert.equal("pitched memory", (best(0.55, nil, { max = 0.1, rms = 0.01 })))
    local off = scripted.measured(0.5, { error = { max = 1e-4, rms = 1e-5 } })
    assert.is_nil((search({ [ATOMIC] = { off } }, { accumulations = { 1 } }, "*p += sum;")))
  end)

  it("gives no map to a kernel that calls into a header of another folder", function()
    local folder =
      scratch.new { ["include/ids.h"] = "__device__ int lane() { return threadIdx.x; }" }
    local file = folder:write("src/k.cu", "#include <ids.h>\n__global__ void k() { lane(); }\n")
    local files = require("support.core").require("texcost.tune.source").new()
    local kernel = { name = "k", file = file, line = 2 }
    assert.equal("hidden", files:use_of_threads(kernel, { file }).lanes)
  end)

  it("splits the warps between two paths that gain nothing alone, and moves the share", function()
    local name = search {
      ["paired loads at 1 once"] = { 1.02 },
      ["paired loads in 4/8 warps at 1 once"] = { 0.8 },
      ["paired loads in 5/8 warps at 1 once"] = { 0.7 },
    }
    assert.equal("paired loads in 5/8 warps", name)
  end)

  it("gives warps that meet at a barrier no code of their own", function()
    local _, screened = search({ ["paired loads at 1 once"] = { 1.02 } }, { has_barrier = true })
    assert.is_nil(screened["paired loads in 4/8 warps at 1 once"])
    assert.equal(1, screened["paired loads in 4/8 warps at 1"])
    assert.equal(1, screened["paired loads in 4/8 blocks at 1 once"])
  end)

  it("counts a barrier that only another instance of the kernel has", function()
    local script = { ["paired loads at 1 once"] = { 1.02 } }
    local _, screened = search(script, {}, "if (TILED) __syncthreads();")
    assert.is_nil(screened["paired loads in 4/8 warps at 1 once"])
    assert.equal(1, screened["paired loads in 4/8 warps at 1"])
  end)
end)

describe("the variable of merged fetches", function()
  local merges = require "texcost.tune.merges"
  local source = require("support.core").require "texcost.tune.source"
  local targets = require "texcost.tune.targets"

  -- The line whose block gets it, for two fetches in an `if` that has this opening.
  local function line_of_block(opening)
    local text = "void k() {\n" .. opening .. "\n a = tex2D<T>(t, x, y) + tex2D<T>(t, x + 1, y);"
    local site = { parameter = { kernel = "k", number = 1 } }
    site.file, site.line =
      scratch.new():write("k.cu", text .. "\n}\n}\n"), select(2, text:gsub("\n", "")) + 1
    local launch = needs.launch({ { size = { 64, 64 } } }, { site })
    local executed = launch.needs.sites[1].executed
    for place = 1, 2 do
      executed[place] = tablex.update(tablex.copy(executed[1]), { order = place })
      executed[place].coordinates =
        { { unknown = "x", number = place }, { unknown = "y", number = 0 } }
    end
    launch.files = source.new()
    return merges.find(launch, targets.find(launch)[1]).scope.line
  end

  it("goes in the innermost block that every build has", function()
    assert.equal(2, line_of_block "if (a) {")
    assert.equal(1, line_of_block "#if A\nif (a) {\n#else\nif (b) {\n#endif")
  end)
end)

describe("a kernel that no change helps", function()
  local DEVICE = { arch = "sm_90", multiprocessors = 100 }

  local function finding(fields, fetches)
    local case = {
      cost = { low = 0.6, value = 0.62, high = 0.64 },
      verdict = { code = "costly" },
      variants = { texture = { time_us = { value = 100 } } },
      clock_mhz = 1000,
      sites = { { name = "a", fetches = fetches or 1e6 } },
      findings = {},
      checks = {},
      changes = { {} },
    }
    return remedy.finding(tablex.update(case, fields), DEVICE)
  end

  local function narrower(ratio)
    return {
      changes = { { narrower = true, screened = { rough_ratio = ratio, share_of_fetches = 1 } } },
    }
  end

  it("is told what limits it, and that the advice was not measured", function()
    for limit, found in pairs {
      bytes = finding(narrower(0.8)),
      count = finding(narrower(1)),
      rate = finding(narrower(1), 3.9e7),
      misses = finding { miss_cost = { low = 0.5, value = 0.5, high = 0.5 } },
      grid = finding { findings = { { code = "small-grid" } } },
      unknown = finding {},
    } do
      assert.equal(limit, found.facts.limit)
      assert.matches("Not measured: experts", found.message)
    end
  end)

  it(
    "gets no advice if its fetches cost little, a change helps, or the search was cut short",
    function()
      assert.is_nil(finding { cost = { low = 0.1, value = 0.2, high = 0.3 } })
      assert.is_nil(finding { changes = { { recommended = true } } })
      assert.is_nil(finding { changes = {} })
      assert.is_nil(finding { changes = { { untried = true } } })
    end
  )
end)
