local gpu = require "support.gpu"
local json = require "dkjson"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

-- Each with its findings.
local TRACED = {
  marcher = "value-dependent",
  branch = "value-dependent",
  two_branches = "value-dependent",
  differences = "value-dependent",
  until_bright = "value-dependent",
  calling = "value-dependent",
  two_passes = "value-dependent",
  gather_load = "address-dependent",
  wild_with_constant = "value-dependent",
}

local function arguments(kernels, ...)
  local set = "kernel=" .. table.concat(kernels, ",")
  local script = "tests/gpu/steering/experiment.lua"
  return { "run", script, "--out", scratch.new().root, "--set", set, ... }
end

local function all_kernels()
  local kernels = { "gather_fetch", "work_queue" }
  for name in pairs(TRACED) do
    table.insert(kernels, name)
  end
  table.sort(kernels)
  return kernels
end

local function find(list, field, name, site)
  for _, item in ipairs(list) do
    if item[field] == name and item.site == site then
      return item
    end
  end
  return {}
end

describe("steered kernels", function()
  local cases
  local function case(name)
    if not cases then
      cases = {}
      local flags = arguments(all_kernels(), "--variants", "dummy,gmem,cached", "--counters")
      for _, each in ipairs(texcost.json(flags).cases) do
        cases[each.params.kernel] = each
      end
    end
    return cases[name]
  end

  it("compile", function()
    assert.equal(#all_kernels(), #texcost.json(arguments(all_kernels(), "--dry-run")).cases)
  end)

  for name, code in pairs(TRACED) do
    gpu.it(("are traced, and write their real output: %s"):format(name), function()
      local checks = case(name).checks
      assert.matches("writes the real output, bit for bit", find(checks, "name", "trace").detail)
      for _, check in ipairs { "trace", "block-counts", "addresses", "arithmetic" } do
        assert.equal("passed", find(checks, "name", check).outcome, check)
      end
      assert.is_not.equal("failed", find(checks, "name", "flat-output").outcome)
      assert.equal("data", case(name).cost_basis)
      assert.matches("follows a trace", find(case(name).findings, "code", code).message)
      assert.truthy(case(name).variants.cached.time_us)
    end)
  end

  gpu.it("cost little where the work behind a branch hides the fetch", function()
    assert.is_true(case("branch").cost.high < 0.3)
  end)

  gpu.it("need a trace only for the site that gives a replaced fetch its coordinates", function()
    local checks = case("gather_fetch").checks
    assert.is_nil(find(checks, "name", "trace").outcome)
    assert.equal("passed", find(checks, "name", "trace", "index").outcome)
    assert.equal("data", case("gather_fetch").sites[1].cost_basis)
  end)

  gpu.it("fall back on flat textures, and say why, where two runs differ", function()
    local queue = case("work_queue")
    assert.equal("flat", queue.cost_basis)
    assert.matches("same decisions", find(queue.findings, "code", "value-dependent").message)
  end)

  gpu.it("fail the trace check if one word of the tape is corrupted", function()
    local folder = path.dirname(texcost.executable) .. "/tests/gpu/corrupt_tape"
    local kernels = { "marcher", "branch", "gather_load" }
    local run = shell.run(
      { folder .. "/texcost-corrupt-tape", table.unpack(arguments(kernels, "--json", "-")) },
      { env = { TEXCOST_CACHE_DIR = scratch.shared() .. "/cache" } }
    )
    assert.equal(0, run.status, run.stderr)
    for _, each in ipairs(json.decode(run.stdout).cases) do
      assert.equal("failed", find(each.checks, "name", "trace").outcome, each.params.kernel)
      assert.equal("flat", each.cost_basis)
    end
  end)
end)
