-- `texcost profile` on the fake GPU, where free fetches save 75% of a kernel that fetches.
-- tests/fake/programs/pipeline.c lists what the program launches.
local dir = require "pl.dir"
local fake = require "fake"
local json = require "dkjson"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local kernel_named = profiled.kernel

-- Options: those of profiled.run, and command.
local function profile(mode, options)
  return profiled.run(options and options.command or { fake.program "pipeline", mode }, options)
end

local function alone(mode)
  return shell.run({ fake.program "pipeline", mode }).stdout
end

local function assert_holds(truth, estimate)
  local holds = estimate.low <= truth + 1e-6 and truth <= estimate.high + 1e-6
  assert(holds, ("[%g, %g] misses %g"):format(estimate.low, estimate.high, truth))
end

describe("profile of a pyramid, a graph and a kernel without fetches", function()
  local run
  lazy_setup(function()
    run = profile "usual"
    assert.equal(0, run.status, run.stderr)
  end)

  it("runs the program once, and leaves its output as it is", function()
    assert.equal(1, run.result.program.runs)
    assert.equal(alone "usual", run.stdout:match "^[^\n]*\n")
    assert.matches("measuring 1 of 5: accumulate,", run.stderr)
  end)

  it("weights each launch's cost by the time that it stands for", function()
    local program = run.result.program
    assert.near(14500, program.gpu_us, 1)
    assert.equal(25, program.launches)
    assert.near(0.75 * 13500 / 14500, program.cost.value, 0.005)
    assert.is_true(program.cost.high - program.cost.low < 0.03)
    assert.equal(0, program.unmeasured)
    assert.matches("25 launches, 14.5 ms in kernels Textures cost 69.8%% .- save 10.1 ms", run.text)
    assert.matches("[Bb]y the clock", run.text)
    assert.is_true(program.wall_us > 0)
    assert.matches("1 kernel without fetches takes 1.00 ms", run.text)
  end)

  it("ranks kernels and lines by what free fetches would save", function()
    local program = run.result.program
    local names = tablex.imap(function(kernel)
      return kernel.name
    end, program.kernels)
    assert.same(
      { "accumulate", "accumulate_other", "accumulate_counted", "accumulate_plain" },
      names
    )
    assert.near(0.75 * 10500, program.kernels[1].saved_us, 50)
    assert.equal(15, program.kernels[1].launches)
    assert.equal("it does not fetch", program.kernels[4].reason)
    assert.equal("accumulate", program.lines[1].kernel)
    assert.near(0.75 * 10500, program.lines[1].saved_us, 50)
  end)

  it("measures each size, and leaves an ordinary capture of it", function()
    local grids = {}
    for place, index in ipairs(kernel_named(run, "accumulate").cases) do
      local case = run.result.cases[index]
      grids[place] = case.params.grid
      assert.equal(5, case.stands_for.launches)
      assert.is_true(run.out:exists(case.capture))
    end
    assert.same({ "16", "4", "1" }, grids)
    assert.equal("passed", (fake.replay({
      path = function(_, name)
        return run.out:path("case-2/" .. name)
      end,
    })))
    assert.matches("texcost tune .*/case%-1/experiment.lua", run.stdout)
  end)

  it("links each kernel of the HTML's budget to its source", function()
    local page = run.out:read "report.html"
    assert.matches('<a href="#kernel%-2">accumulate_other</a>', page)
    assert.matches('<section id="kernel%-2"><h2>accumulate_other</h2>.-<tr class="site">', page)
  end)

  it("is shown again, and compared, but not joined with itself", function()
    local path = run.out:path "result.json"
    local shown = texcost.run { "report", path }
    assert.matches("Textures cost 69.8%%", shown.stdout)
    assert.matches("recorded on", shown.stdout)
    local csv = texcost.run { "report", path, "--site-csv", "-" }
    assert.equal(6, select(2, csv.stdout:gsub("\n", "")))
    assert.equal(0, texcost.run({ "compare", path, path }).status)
    assert.matches("given twice", texcost.run({ "report", path, path }).stderr)
  end)
end)

describe("profile", function()
  it("advises no tuning where a costly kernel is a small part of the program", function()
    local run = profile "mostly-plain"
    assert.near(0.75, kernel_named(run, "accumulate").cost.value, 0.005)
    assert.matches("cost this program little", run.text)
    assert.not_matches("texcost tune", run.text)
  end)

  it("names a kernel in its progress as its tables do", function()
    local run = profile("template", { flags = { "--tune" } })
    assert.matches("measuring 1 of 1: cone, .*tuning 1 of 1: cone, ", run.stderr)
    assert.equal("app::cone<app::Axis>", run.result.cases[1].kernel)
  end)

  it("does not take a kernel for one that was unloaded before it", function()
    local run = profile("reload", { flags = { "--once" } })
    for _, name in ipairs { "accumulate", "accumulate_other" } do
      assert.near(0.75, kernel_named(run, name).cost.value, 0.005)
    end
    assert.equal(3, kernel_named(run, "accumulate").launches)
    assert.same({}, run.result.program.notes)
  end)

  it("leaves out a graph's launches that bear an unloaded kernel's name, and says so", function()
    local run = profile("reload-graph", { flags = { "--once" } })
    assert.equal(3, kernel_named(run, "accumulate").launches)
    assert.equal(1, kernel_named(run, "accumulate_other").launches)
    assert.equal(3, kernel_named(run, "accumulate_counted").launches)
    assert.matches("under the name of an unloaded kernel, and are left out", run.text)
  end)

  it("leaves them out too if that name is in use again", function()
    local run = profile("exchange", { flags = { "--once" } })
    assert.equal(2, kernel_named(run, "accumulate_counted").launches)
    assert.matches("under the name of an unloaded kernel, and are left out", run.text)
    assert.is_true(run.result.program.partial)
  end)

  it("records several nodes of a graph that is launched once, and runs each once", function()
    local run = profile "one-graph"
    assert.equal(alone "one-graph", run.stdout:match "^[^\n]*\n")
    for _, name in ipairs { "accumulate_other", "accumulate_counted" } do
      assert.equal(1, kernel_named(run, name).launches)
      assert.near(0.75, kernel_named(run, name).cost.value, 0.005)
    end
  end)

  it("keeps what it cannot capture inside the interval, with the reason", function()
    local run = profile "cooperative"
    local program = run.result.program
    assert.equal(0, run.status, run.stderr)
    assert.near(4000 / 14900, program.unmeasured, 0.001)
    assert_holds(0.75 * 10500 / 14900, program.cost)
    assert_holds((0.75 * 10500 + 4000) / 14900, program.cost)
    assert.matches("cooperatively", kernel_named(run, "accumulate_other").reason)
    assert.matches("between 5%d%% and 8%d%% of that: 27%% of the time could not be", run.text)
    assert.matches("No cost for accumulate_other: it cannot be captured", run.text)
  end)

  it("loses only the kernel whose replay faults", function()
    local run =
      profile("usual", { flags = { "--top", "2" }, env = { FAKE_GPU_FAULT = "dummy address 8" } })
    assert.equal(0, run.status, run.stderr)
    assert.near(0.75, kernel_named(run, "accumulate").cost.value, 0.005)
    assert.is_nil(kernel_named(run, "accumulate_other").cost)
    assert.matches("Raise %-%-top", kernel_named(run, "accumulate_counted").reason)
    assert.near(3000 / 14500, run.result.program.unmeasured, 0.001)
  end)

  it("measures the launches after a warm-up, in one run", function()
    local run = profile "warm-up"
    assert.equal(1, run.result.program.runs)
    assert.is_true(run.result.program.unmeasured < 0.02)
    assert.equal(10, run.result.cases[1].stands_for.launches)
  end)

  it("is not misled by a first launch that is as slow as the others, with less work", function()
    local run = profile "slow-start"
    assert.is_true(run.result.cases[1].launch_index > 0)
    assert.near(0.75, kernel_named(run, "accumulate_counted").cost.value, 0.005)
  end)

  it("runs the program again for a launch that it missed, if --twice allows", function()
    local run = profile("spike", { flags = { "--twice" } })
    assert.equal(2, run.result.program.runs)
    assert.matches("running the program a second time", run.stderr)
    assert.equal(1, select(2, run.stdout:gsub("out %d+", "")))
    assert.equal(0, run.result.program.unmeasured)
    assert.same(
      { 7, 1 },
      { run.result.cases[2].params.skip, run.result.cases[2].stands_for.launches }
    )
    assert.is_nil(fake.finding(run.result.cases[1], "replay-time"))
    assert.matches("happens%s+twice", texcost.run({ "profile", "--help" }).stdout)
  end)

  it("charges nothing to launches that came before any texture", function()
    local kernel = kernel_named(profile "early", "accumulate")
    assert.equal(10, kernel.launches)
    assert.near(0.075, kernel.cost.high, 0.001)
  end)

  it("claims nothing for a launch that it missed", function()
    local run = profile("spike", { flags = { "--once" } })
    assert.equal(1, run.result.program.runs)
    assert.near(3200 / 4400, run.result.program.unmeasured, 0.001)
    assert.is_true(run.result.program.cost.low < 0.14)
    assert.matches("--twice would run the program again", run.text, 1, true)
  end)

  it("does not run a program twice on input that it may have used up", function()
    local out = scratch.new()
    local line = 'echo data | "$0" profile --twice --out "$1" -- "$2" spike'
    local run = shell.run(
      { "sh", "-c", line, texcost.executable, out.root, fake.program "pipeline" },
      { env = fake.environment() }
    )
    assert.equal(1, json.decode(out:read "result.json").program.runs, run.stderr)
  end)

  it("takes a cold cache where that explains the program's time", function()
    local run = profile("slower", { env = { FAKE_GPU_COLD = 50 } })
    local case = run.result.cases[1]
    assert.equal("cold", case.cache)
    assert.is_nil(fake.finding(case, "replay-time"))
    assert.near(1 - 25 / 150, kernel_named(run, "accumulate").cost.value, 0.005)
    assert_holds(0.75, kernel_named(run, "accumulate").cost)
    assert.matches("experiment.lua %-%-cache cold", run.text)
    local paths = { profile("many").out:path "result.json", run.out:path "result.json" }
    local pairs = texcost.json({ "compare", table.unpack(paths) }).pairs
    assert.same({ 1, "same" }, { #pairs, pairs[1].outcome })
  end)

  it("says so, and widens the interval, where it does not", function()
    local run = profile("slower", { flags = { "--fail-on", "replay-time" } })
    assert.equal(1, run.status)
    assert.equal("warm", run.result.cases[1].cache)
    assert.equal(1, run.result.program.runs)
    assert.matches("replay%-time: The replay takes 100 us and the program's launches 150", run.text)
    assert_holds(75 / 150, kernel_named(run, "accumulate").cost)
    assert_holds(125 / 150, kernel_named(run, "accumulate").cost)
  end)

  it("counts launches over many of CUPTI's buffers, and in several processes", function()
    local twice = { "sh", "-c", '"$0" many && "$0" many', fake.program "pipeline" }
    local run = profile(nil, { command = twice })
    assert.equal(2000, kernel_named(run, "accumulate").launches)
    assert.equal(1, #run.result.cases)
    assert.same({}, run.result.program.notes)
  end)

  it("keeps the times of a process that does not exit normally", function()
    assert.equal(1000, kernel_named(profile "killed", "accumulate").launches)
    assert.equal(322, profile("lost").result.program.launches)
    assert.equal(25, profile("reset", { flags = { "--top", "1" } }).result.program.launches)
  end)

  it("stops recording at its limit, and gets what matters from a second run", function()
    local once = kernel_named(profile("sizes", { flags = { "--once" } }), "accumulate")
    assert.matches("recording had stopped at its limit", once.unmeasured_reason)
    assert.is_true(once.unsure)
    assert.is_true(profile("sizes", { flags = { "--twice" } }).result.program.unmeasured < 0.03)
  end)

  it("gives the gain of the best changes for the whole program", function()
    local run = profile("usual", { flags = { "--tune", "--top", "1" } })
    assert.equal(0, run.status, run.stderr)
    local saved_us = 0
    for _, case in ipairs(run.result.cases) do
      for _, change in ipairs(case.changes or {}) do
        if change.best then
          saved_us = saved_us
            + case.stands_for.time_us * (1 - change.ratio.value)
            - case.stands_for.prepare_us
        end
        assert.is_nil(change.code or change.header)
      end
    end
    assert.is_true(saved_us > 0)
    assert.near(1 - saved_us / 14500, run.result.program.tuned.ratio.value, 1e-6)
    assert.matches("With these changes the program's kernels are 1%.%d+x faster", run.text)
    local tuned = run.result.program.tuned
    assert.same({ "best.cuh", tuned.header }, { tuned.code, run.out:read "best.cuh" })
    assert.same({ run.out:path "best.cuh" }, dir.getallfiles(run.out.root, "*.cuh"))
    assert.matches("Code: %S*/best.cuh", run.text)
    assert.matches("::update(texture, stream);", run.out:read "report.html", 1, true)
  end)

  it("gives the program's status, and keeps its output out of the JSON", function()
    local run = profile("fails", { flags = { "--json", "-", "--top", "1" } })
    assert.equal(7, run.status)
    assert.equal("profile", json.decode(run.stdout).command)
    assert.truthy(run.stderr:find(alone "fails", 1, true))
  end)

  it("says when nothing fetches, or nothing is launched", function()
    local run = profile "plain"
    assert.equal(2, run.status)
    assert.equal(0, run.result.program.cost.high)
    assert.matches("No kernel fetches", run.text)
    assert.matches("launched no kernel", profile("idle").stderr)
    assert.matches("never started CUDA", profile(nil, { command = { "true" } }).stderr)
  end)

  it("leaves alone the user's own files, and those that the program writes", function()
    local out = scratch.new { ["case-1/scan.raw"] = "mine" }
    assert.equal("case-2/experiment.lua", profile("many", { out = out }).result.cases[1].capture)
    profile("many", { out = out })
    assert.equal("mine", out:read "case-1/scan.raw")

    out = scratch.new()
    local line = 'echo "[1]" >"$1/result.json"; "$0" many'
    local run =
      profile(nil, { out = out, command = { "sh", "-c", line, fake.program "pipeline", out.root } })
    assert.same({ 0, "[1]\n" }, { run.status, out:read "result.json" })
    assert.is_true(out:exists "profile-1/result.json" and out:exists "profile-1/case-1")
  end)

  it("leaves alone a --json file that the program writes, and still saves its result", function()
    local file = scratch.new():path "x.json"
    local command = { "sh", "-c", 'echo "[1]" >"$1"; "$0" many', fake.program "pipeline", file }
    local run = profile(nil, { flags = { "--json", file }, command = command })
    assert.same({ 2, "[1]\n" }, { run.status, io.open(file):read "a" })
    assert.matches("--json would overwrite", run.stderr, 1, true)
    assert.is_table(run.result.program.cost)
  end)

  it("refuses a --json that cannot be written, before it runs the program", function()
    local run = profile("many", { flags = { "--json", "/proc/self/x.json" } })
    assert.same({ 2, "" }, { run.status, run.stdout })
    assert.matches("read-only", run.stderr, 1, true)
  end)

  it("measures and tunes all its launches in one worker", function()
    local log = scratch.new():path "contexts"
    local run = profile("usual", { flags = { "--tune" }, env = { FAKE_GPU_CONTEXT_LOG = log } })
    assert.is_true(#run.result.cases > 1)
    assert.matches("^opened GPU%S+\n$", io.open(log):read "a")
  end)

  it("keeps an earlier profile's captures, and refuses to replace another file", function()
    local out = profile("many").out
    out:write("case-1/experiment.lua", "-- edited")
    assert.equal(2, profile("idle", { out = out }).status)
    assert.equal("-- edited", out:read "case-1/experiment.lua")
    assert.matches("earlier%-1", profile("many", { out = out }).stderr)
    assert.equal("-- edited", out:read "earlier-1/case-1/experiment.lua")
    assert.is_true(out:exists "earlier-1/result.json")

    local run = profile("many", { out = scratch.new { ["report.html"] = "mine" } })
    assert.equal(2, run.status)
    assert.equal("", run.stdout)
    assert.equal("mine", run.out:read "report.html")
  end)
end)
