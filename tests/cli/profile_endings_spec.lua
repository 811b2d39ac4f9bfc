-- `texcost profile` leaves a program unharmed, however it or the profile ends.
-- tests/fake/programs/habits.c has the programs.
local fake = require "fake"
local lfs = require "lfs"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"

local HABITS = fake.program "habits"

local function start_viewer(mode, flags)
  local folder = scratch.new()
  local process = profiled.start(
    folder,
    { "--out", "out", table.unpack(flags or {}) },
    { HABITS, mode }
  )
  fake.wait_until("it draws", function()
    return folder:exists "drawing"
  end)
  return process, folder
end

local function files_in(folder)
  local names = {}
  for name in lfs.dir(folder.root) do
    names[#names + 1] = not name:find("^%.%.?$") and name or nil
  end
  table.sort(names)
  return names
end

describe("profile of a program that", function()
  it("is ended by Ctrl-C has a budget for its frames", function()
    local process, folder = start_viewer "viewer"
    process:signal("INT")
    local run = process:finish()
    assert.equal(130, run.status, run.stderr)
    assert.is_true(run.result.program.launches >= 20)
    assert.near(0.75, run.result.program.cost.value, 0.005)
    assert.is_false(run.result.program.partial)
    assert.same({ "drawing", "out" }, files_in(folder))
  end)

  it("catches Ctrl-C runs once, and keeps its status", function()
    local process = start_viewer "server"
    process:signal("INT")
    local run = process:finish()
    assert.same({ 0, 1 }, { run.status, run.result.program.runs })
  end)

  it("is killed through texcost ends too, and its times are saved", function()
    local process, folder = start_viewer "viewer"
    shell.run { "kill", process.pid }
    local run = process:finish()
    assert.equal(143, run.status, run.stderr)
    assert.equal("texcost was interrupted", run.result.program.kernels[1].reason)
    assert.same({ "drawing", "out" }, files_in(folder))
  end)

  it("is sent a signal gets it once, whether it goes to texcost or to the group", function()
    for _, prefix in ipairs { "", "-" } do
      local process = start_viewer "patient"
      shell.run { "kill", "-s", "USR1", "--", prefix .. process.pid }
      assert.matches("^1 signals", process:finish().stdout)
    end
  end)

  it("is done with CUDA is ended by --duration too", function()
    local command = { "sh", "-c", '"$0" many; sleep 1000', fake.program "pipeline" }
    local run =
      profiled.start(scratch.new(), { "--out", "out", "--duration", "2" }, command):finish()
    assert.equal(0, run.status, run.stderr)
  end)

  it("never ends is ended by --duration, with its children", function()
    local command = { "sh", "-c", '"$0" viewer | cat', HABITS }
    local run =
      profiled.start(scratch.new(), { "--out", "out", "--duration", "1" }, command):finish()
    assert.equal(0, run.status, run.stderr)
    assert.near(0.75, run.result.program.cost.value, 0.005)
    assert.is_true(run.result.program.wall_us >= 1e6)
  end)

  it("forks workers, which end with _exit, has all their launches", function()
    local program = profiled.run({ HABITS, "forks" }).result.program
    assert.same({ 100, false }, { program.launches, program.partial })
  end)

  it("appends to a file does so once, even where a second run would tell more", function()
    local log = scratch.new():path "log"
    local command = { "sh", "-c", 'echo ran >>"$1"; "$0" sizes', fake.program "pipeline", log }
    local run = profiled.run(command, { flags = { "--time-limit", "0.001" } })
    assert.equal("ran\n", io.open(log):read "a")
    assert.equal(1, run.result.program.runs)
  end)

  it("makes and empties out/ can do so, and is profiled", function()
    local folder = scratch.new()
    local line = 'mkdir out && "$0" many && rm -r out && mkdir out && echo 1 >out/image'
    local run = profiled.start(folder, {}, { "sh", "-c", line, fake.program "pipeline" }):finish()
    assert.equal(0, run.status, run.stderr)
    local absolute = scratch.new()
    run = profiled
      .start(
        absolute,
        { "--out", absolute:path "out/own" },
        { "sh", "-c", line, fake.program "pipeline" }
      )
      :finish()
    assert.equal(0, run.status, run.stderr)
    assert.is_true(folder:exists "out/image" and folder:exists "out/sh/case-1/experiment.lua")
  end)

  it("has a kernel that waits for the host goes on, without that recording", function()
    local run = profiled.run { HABITS, "polling" }
    assert.matches("the host went on", run.stdout)
    assert.matches("as when a kernel waits for the host", profiled.kernel(run, "poll").reason)
    assert.near(0.75, profiled.kernel(run, "accumulate").cost.value, 0.005)
  end)

  it("takes CUPTI's records for itself says how many launches have no time", function()
    local run = profiled.run { HABITS, "own-profiler" }
    assert.is_true(run.result.program.partial)
    assert.matches(
      "only a part of the program.* 99 of 100 launches have no time. Another tool",
      run.text
    )
  end)

  it("makes CUPTI give up has the reason in its budget", function()
    assert.matches("CUPTI gave up: out of memory", profiled.run({ HABITS, "fatal" }).text)
  end)
end)

describe("a profile", function()
  it("that is interrupted as it measures keeps what is finished", function()
    local folder = scratch.new()
    local env = { FAKE_GPU_FAULT = "dummy endless 4", FAKE_GPU_STUCK = folder:path "stuck" }
    local process = profiled.start(folder, { "--out", "out" }, { fake.program "pipeline" }, env)
    fake.wait_until("a replay hangs", function()
      return folder:exists "stuck"
    end)
    process:signal("INT")
    local run = process:finish()
    assert.equal(130, run.status, run.stderr)
    assert.near(0.75, profiled.kernel(run, "accumulate_other").cost.value, 0.005)
    assert.equal("texcost was interrupted", profiled.kernel(run, "accumulate_counted").reason)
    assert.same({ "out", "stuck" }, files_in(folder))
    assert.is_false(folder:exists "out/case-3")
  end)

  it("that is interrupted as it tunes has printed and saved its budget", function()
    local folder = scratch.new()
    local env = { FAKE_GPU_FAULT = "usage endless", FAKE_GPU_STUCK = folder:path "stuck" }
    local process = profiled.start(
      folder,
      { "--out", "out", "--tune" },
      { fake.program "pipeline", "many" },
      env
    )
    fake.wait_until("tuning hangs", function()
      return folder:exists "stuck"
    end)
    assert.matches("Textures cost 7", process.output:read "stdout")
    assert.is_true(folder:exists "out/result.json")
    process:signal("INT")
    local run = process:finish()
    assert.same({ 130, false }, { run.status, folder:exists "out/best.cuh" })
    assert.matches("Tuning was interrupted", run.stdout)
  end)

  it("measures what matters most first, until --time-limit", function()
    local run = profiled.run({ fake.program "pipeline" }, { flags = { "--time-limit", "0.001" } })
    assert.equal(1, #run.result.cases)
    assert.equal("16", run.result.cases[1].params.grid)
    assert.matches("No cost for accumulate_other: %-%-time%-limit was reached", run.text)
  end)

  it("beside another in one folder loses nothing", function()
    local folder = scratch.new()
    local first = profiled.start(
      folder,
      { "--out", "out" },
      { "sh", "-c", 'touch begun; "$0" late', HABITS }
    )
    fake.wait_until("the first has begun", function()
      return folder:exists "begun"
    end)
    local second = profiled
      .start(folder, { "--out", "out" }, { fake.program "pipeline", "many" })
      :finish()
    folder:write("go", "")
    assert.same({ 0, 0 }, { second.status, first:finish().status })
    assert.is_true(folder:exists "out/earlier-1/case-1" and folder:exists "out/case-2")
  end)
end)
