-- `texcost run` from end to end, on the fake GPU: its invented times must come out as they went in.
local fake = require "fake"
local json = require "dkjson"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

describe("run", function()
  local folder

  setup(function()
    folder = fake.project()
  end)

  local function one_case(flags, env, project)
    local run = fake.run(project or folder, { "--set", "n=1", table.unpack(flags) }, env)
    assert.equal(0, run.status, run.stderr)
    return run.result.cases[1], run
  end

  it("gives the cost, every variant's time and the reports", function()
    local case, run = one_case {}
    assert.matches("Fake GPU", run.result.device.name)
    assert.same(fake.usual_times(1), fake.times(case))
    assert.near(0.75, case.cost.value, 1e-6)
    assert.is_true(case.cost.low < 0.75 and 0.75 < case.cost.high)
    assert.same({ "read", 32 }, { case.sites[1].name, case.sites[1].fetches })
    assert.is_true(case.variants.gmem.matches)
    assert.matches("Textures cost 75%.0%%", run.stdout)
    assert.matches("Fake GPU", folder:read("out/report.html"))
  end)

  it("runs only the --variants asked for, and splits the cost with cached", function()
    local case = one_case { "--variants", "dummy,cached", "--cache", "cold" }
    assert.same({ texture = 100, dummy = 25, cached = 50 }, fake.times(case))
    assert.near(0.5, case.miss_cost.value, 1e-6)
    assert.equal("cold", case.cache)
  end)

  it("prints only JSON with --json -, and keeps the --seed", function()
    local _, run = one_case { "--json", "-", "--seed", 77 }
    assert.equal(folder:read("out/result.json"), run.stdout)
    assert.equal(77, run.result.seed)
  end)

  it("saves each variant's buffers", function()
    one_case { "--save-buffers" }
    for name in pairs(fake.usual_times(1)) do
      assert.matches("'shape': (32,)", folder:read("out/case-1/" .. name .. "/out.npy"), 1, true)
    end
  end)

  it("gives each site a cost", function()
    local project = fake.project()
    local second = "out[32] = tex1Dfetch<float>(table, threadIdx.x + 7); // @site again\n}"
    project:write("lookup.cu", (fake.KERNEL:gsub("}", second)))
    local case = one_case({}, {}, project)
    assert.near(0.375, case.sites[1].cost.value, 1e-6)
    assert.near(0.375, case.sites[2].cost.value, 1e-6)
  end)

  it("gives a gmem that differs from the hardware no time", function()
    local case = one_case({}, { FAKE_GPU_FAULT = "shadow mismatch" })
    assert.same({ texture = 100, dummy = 25 }, fake.times(case))
    assert.is_false(case.variants.gmem.matches)
    assert.truthy(fake.finding(case, "gmem-mismatch"))
  end)

  it("measures on flat textures where values steer the work", function()
    local case = one_case({}, { FAKE_GPU_FAULT = "probe steered" })
    assert.equal("flat", case.cost_basis)
    assert.truthy(fake.finding(case, "value-dependent"))
  end)

  it("gives a result, with noisy, on a GPU that throttles all the time", function()
    local case = one_case({}, { FAKE_GPU_MHZ = 400 })
    assert.near(0.75, case.cost.value, 1e-6)
    assert.matches("400 of its 1000 MHz", fake.finding(case, "noisy").message)
  end)

  it("gives noisy, and an interval that holds the truth, when times wander", function()
    local case = one_case({ "--seed", 1 }, { FAKE_GPU_JITTER = 40 })
    assert.matches("from round to round", fake.finding(case, "noisy").message)
    assert.is_true(case.cost.low < 0.75 and 0.75 < case.cost.high)
  end)

  it("reads --counters apart from the timing", function()
    local case = one_case { "--counters" }
    assert.equal(0.5, case.variants.texture.counters.l1_hit_rate)
    assert.same(fake.usual_times(1), fake.times(case))
  end)

  it("gives the timings, and how to allow counters, where they are refused", function()
    local case, run = one_case({ "--counters" }, { FAKE_GPU_REFUSES = 1 })
    assert.same(fake.usual_times(1), fake.times(case))
    assert.is_nil(case.variants.texture.counters)
    assert.equal(1, select(2, run.stdout:gsub("NVreg_RestrictProfilingToAdminUsers", "")))
  end)

  it("gives each case its ratio to the baseline", function()
    local run = fake.run(fake.project("baseline = { n = 2 },"))
    for index, ratio in ipairs { 0.5, 1, 1.5 } do
      assert.near(ratio, run.result.cases[index].ratio.value, 1e-6)
    end
  end)

  it("runs shards under GNU parallel, and report merges them", function()
    local options = { cwd = folder.root, env = fake.environment { FAKE_GPU_COUNT = 2 } }
    options.env.PARALLEL_HOME = scratch.new().root
    local job = shell.quote(texcost.executable)
      .. " run lookup.lua --set n=1,2,3,4,5 --shard {}/3 --device $(({%} - 1))"
    local run = shell.run({ "parallel", "-j", 2, job, ":::", 1, 2, 3 }, options)
    assert.equal(0, run.status, run.stderr)

    local args = { "report" }
    for _, shard in ipairs { 3, 1, 2 } do
      table.insert(args, ("out/lookup/shard-%d-of-3/result.json"):format(shard))
    end
    assert.equal(2, #json.decode(folder:read(args[3])).cases)
    local merged = texcost.json(args, options)
    assert.equal(5, #merged.cases)
    for index, case in ipairs(merged.cases) do
      assert.same(fake.usual_times(index), fake.times(case))
    end
  end)

  for _, wrong in ipairs {
    { "--shard", "3/2", says = "I from 1 to N" },
    { "--timeout", "0", says = "seconds above 0" },
    { "--device", "x", says = "whole number" },
    { "--cache", "tepid", says = "warm" },
    { "--set", "m=1", says = "no sweep axis is named 'm'" },
    { "--set", "n=many", says = "expected a number" },
    { "--variants", "dumy", says = "dummy" },
    { "--arch", "sm_75", says = "not this GPU's" },
    { "--fast", says = "unknown option" },
  } do
    it("exits with 2 on " .. table.concat(wrong, " "), function()
      local run = fake.run(fake.project(), { table.unpack(wrong) })
      assert.same({ 2, "" }, { run.status, run.stdout })
      assert.matches(wrong.says, run.stderr)
      assert.is_nil(run.result)
    end)
  end
end)

describe("files as users save them", function()
  local AWKWARD = "my café; $(touch x) `touch x` 'a' & <b>,*"

  local function windows(text)
    return "\u{FEFF}" .. text:gsub("\n", "\r\n")
  end

  for _, compiler in ipairs { "auto", "nvcc" } do
    it("give the same result, with compiler = " .. compiler, function()
      local outer = scratch.new()
      local folder = setmetatable({ root = outer:path(AWKWARD) }, getmetatable(outer))
      local fields = ("compiler = %q, include = { %q }, defines = { NOTE = %q },"):format(
        compiler,
        AWKWARD,
        '"$(touch x), `touch x`"'
      )
      folder:write("lookup.lua", windows(fake.experiment(fields)))
      folder:write(
        "lookup.cu",
        windows("#include <body.h>\nstatic_assert(sizeof NOTE == 22, NOTE);\n")
      )
      folder:write(AWKWARD .. "/body.h", windows(fake.KERNEL))

      local run = fake.run(folder, { "--set", "n=1" })
      assert.equal(0, run.status, run.stderr)
      local case = run.result.cases[1]
      local site = case.sites[1]
      assert.same(fake.usual_times(1), fake.times(case))
      assert.same({ "read", AWKWARD .. "/body.h", 3 }, { site.name, site.file, site.line })
      assert.not_matches("<b>,", folder:read("out/report.html"), 1, true)
      assert.equal("", shell.run({ "find", scratch.root(), "-name", "x" }).stdout)
    end)
  end

  it("may have CRLF and a byte-order mark under NVRTC too, and the cache any path", function()
    local folder = scratch.new { [AWKWARD .. ".cu"] = windows(fake.KERNEL) }
    local env = { TEXCOST_CACHE_DIR = folder:path(AWKWARD) }
    local case = texcost.json({ "stats", folder:path(AWKWARD .. ".cu") }, { env = env }).cases[1]
    assert.same({ "nvrtc", "read", 3 }, { case.compiler, case.sites[1].name, case.sites[1].line })
  end)

  it("are refused, with the cause, in UTF-16", function()
    local folder = scratch.new { ["wide.cu"] = "\255\254" .. fake.KERNEL:gsub(".", "%0\0") }
    local run = texcost.run { "stats", folder:path("wide.cu") }
    assert.equal(2, run.status)
    assert.matches("UTF-16", run.stderr, 1, true)
  end)
end)
