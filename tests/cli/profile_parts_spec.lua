-- What a profile counts: parts of a program, its kernels, its GPUs and ranks, and its conversions.
-- tests/fake/programs/habits.c has the programs.
local fake = require "fake"
local json = require "dkjson"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local HABITS, PIPELINE = fake.program "habits", fake.program "pipeline"

local function habit(mode, ...)
  return profiled.run({ HABITS, mode }, { flags = { ... } })
end

describe("profile of a part", function()
  local it_with_nvtx = shell.run({ HABITS, "parts" }).stdout:find("no NVTX") and pending or it

  it_with_nvtx("counts the launches inside an NVTX range, however it is marked", function()
    local run = habit("parts", "--range", "solve")
    assert.same({ 12, 1 }, { run.result.program.launches, #run.result.program.kernels })
    assert.matches("Only launches inside the NVTX range 'solve' are counted", run.text)
    assert.matches(
      "no kernel that could be timed inside the NVTX range 'x'",
      habit("parts", "--range", "x").stderr
    )
  end)

  it_with_nvtx("counts those between the calls of the profiler API, if it is asked to", function()
    assert.equal(4, habit("parts", "--profiler-api").result.program.launches)
    assert.equal(15, habit("parts").result.program.launches)
  end)

  it("counts none before the delay", function()
    assert.matches(
      "no kernel that could be timed after the first 1000 s",
      habit("forks", "--delay", "1000").stderr
    )
    local run = profiled.run(
      { "sh", "-c", 'sleep 0.2; "$0" many', PIPELINE },
      { flags = { "--delay", "0.1" } }
    )
    assert.equal(1001, run.result.program.launches)
  end)

  it("measures only the kernels that --kernel matches, and counts no other as free", function()
    local run = profiled.run({ PIPELINE }, { flags = { "--kernel", "_(other|none)$" } })
    assert.equal(1, #run.result.cases)
    assert.near(11100 / 14500, run.result.program.unmeasured, 0.001)
    assert.matches("--kernel '(': ", habit("forks", "--kernel", "(").stderr, 1, true)
  end)
end)

describe("profile", function()
  it("tells apart two kernels of one name", function()
    local run = habit "namesakes"
    assert.same({ 30, 10 }, {
      profiled.kernel(run, "accumulate").launches,
      profiled.kernel(run, "accumulate #2").launches,
    })
    assert.near(0.75 * 0.75, run.result.program.cost.value, 0.005)
  end)

  it("measures both of two launches that alternate, in one run", function()
    local run = habit "alternating"
    assert.same({ 0, 2 }, { run.result.program.unmeasured, #run.result.cases })
    assert.same(
      { 20, 20 },
      { run.result.cases[1].stands_for.launches, run.result.cases[2].stands_for.launches }
    )
  end)

  it("gives the kernels past --top one line", function()
    local run = habit("kernels", "--top", "2")
    assert.matches("28 other kernels 28 .* No cost for 28 other kernels", run.text)
    assert.is_true(select(2, run.stdout:gsub("\n", "")) < 25)
    assert.equal(30, #run.result.program.kernels)
  end)

  it("refuses a launch into another context's stream, or a green one, with the cause", function()
    for way, cause in pairs { foreign = "stream of another context", green = "green context" } do
      local run = profiled.run({ PIPELINE, "many" }, { env = { FAKE_GPU_STREAMS = way } })
      assert.matches(cause, profiled.kernel(run, "accumulate").reason)
    end
  end)

  it("replays on the program's own GPU, and gives each model its budget", function()
    local log = scratch.new():path "contexts"
    local line = 'FAKE_GPU_ID=17 "$0" many; FAKE_GPU_ID=18 FAKE_GPU_MODEL=Other "$0" mostly-plain'
    local run = profiled.run(
      { "sh", "-c", line, PIPELINE },
      { env = { FAKE_GPU_CONTEXT_LOG = log } }
    )
    assert.matches(
      "^opened GPU%-11000000%-0000%-0000%-0000%-0+\nopened GPU%-12",
      io.open(log):read "a"
    )
    local parts = run.result.program.parts
    assert.near(0.75, parts[1].cost.value, 0.005)
    assert.near(75 / 10500, parts[2].cost.value, 0.001)
    assert.matches("^Other", parts[2].name)
  end)
end)

describe("profile --tune", function()
  -- On the fake GPU a conversion takes 6 us, and the best change saves 1.25 us of a launch.
  it("counts a conversion for each change of the texels", function()
    local tuned = habit("solve", "--tune").result.program.tuned
    assert.near(6, tuned.prepare_us, 0.01)
    assert.near(20 * 1.25 - 6, tuned.saved_us, 0.1)
    assert.near(12, habit("solve-copies", "--tune").result.program.tuned.prepare_us, 0.01)
  end)

  it("recommends no change that loses to its conversions", function()
    local run = habit("solve-surface", "--tune")
    assert.same({ 1, false }, { run.result.program.tuned.ratio.value, run.out:exists "best.cuh" })
    assert.matches("changes its texels so often", run.text)
  end)

  it("gives the reason if tuning fails before any change is tried", function()
    local options = { flags = { "--tune" }, env = { FAKE_GPU_FAULT = "usage address" } }
    assert.matches(
      "Nothing could be tried.* not%-tuned: .*illegal",
      profiled.run({ PIPELINE, "many" }, options).text
    )
  end)

  it("recommends only exact changes if a recorded launch could not be replayed", function()
    local options = { flags = { "--tune", "--tolerance", "0.001", "--top", "1" } }
    assert.matches("no change that needs %-%-tolerance", profiled.run({ PIPELINE }, options).text)
  end)

  it("checks every recorded launch where there is a tolerance", function()
    local run = profiled.run({ PIPELINE, "many" }, { flags = { "--tune", "--tolerance", "0.001" } })
    assert.equal(2, #run.result.cases)
    assert.is_true(run.result.cases[1].launch_index > 500)
    assert.equal(0, run.result.cases[2].launch_index)
    assert.is_true(run.result.cases[2].changes[1].best)
  end)
end)

describe("the ranks of a job", function()
  it("on one GPU get a folder each, and a joined budget with the cost of one alone", function()
    local folder, processes = scratch.new(), {}
    local gpu = tostring(os.time()) .. folder.root:gsub("%D", ""):sub(-3)
    for rank = 0, 1 do
      local env = { FAKE_GPU_ID = gpu, PMI_RANK = rank, PMI_SIZE = 2 }
      env.TMPDIR = scratch.new().root -- a scheduler may give each rank its own
      local out = rank == 0 and "job" or "job/rank-%q{PMI_RANK}"
      processes[rank] = profiled.start(folder, { "--out", out }, { HABITS, "rank" }, env)
    end
    assert.matches("shared, in time slices", processes[0]:finish().stdout)
    assert.equal(0, processes[1]:finish().status)
    local paths = { folder:path "job/rank-0/result.json", folder:path "job/rank-1/result.json" }
    local program = texcost.json({ "report", table.unpack(paths) }).program
    assert.near(2 * 26100, program.gpu_us, 10)
    assert.near(0.75, program.cost.value, 0.005)
    assert.is_true(program.cost.high - program.cost.low < 0.03)
    assert.same({ 40, 0 }, { program.kernels[1].launches, program.unmeasured })
    assert.near(
      json.decode(folder:read "job/rank-1/result.json").program.gpu_us,
      program.parts[2].gpu_us,
      0.01
    )
    local shown = texcost.run { "report", paths[1], paths[2], "--html", folder:path "job.html" }
    assert.matches("\nrank%-1 +81 ", shown.stdout)
    assert.matches("rank-1", folder:read "job.html", 1, true)
  end)

  it("get a folder each where the name is the job's, and one launcher starts another", function()
    local folder = scratch.new()
    local env = { JOB = 7, PMI_RANK = 0, PMI_SIZE = 2, RANK = 3, WORLD_SIZE = 8 }
    profiled.start(folder, { "--out", "j%q{JOB}" }, { PIPELINE, "many" }, env):finish()
    assert.is_true(folder:exists "j7/rank-3/result.json")
    local part = habit("namesakes", "--duration", "100").out:path "result.json"
    assert.matches(
      "count different parts",
      texcost.run({ "report", folder:path "j7/rank-3/result.json", part }).stderr
    )
  end)

  it("need the variable that --out names", function()
    local run = texcost.run { "profile", "--out", "r%q{NO_SUCH_RANK}", "--", "true" }
    assert.same(
      { 2, "texcost: --out names the variable NO_SUCH_RANK, which is not set\n" },
      { run.status, run.stderr }
    )
  end)
end)
