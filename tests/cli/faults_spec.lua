-- Faults on the device and in the compilers. Every run also checks that no process is left.
local fake = require "fake"
local gpu = require "support.gpu"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local FAULTS = {
  { kind = "address", says = "illegal memory access" },
  { kind = "assert", says = "device%-side assert" },
  { kind = "endless", says = "did not finish within %d+ s" },
  { kind = "resources", says = "too many resources" },
  { kind = "killed", says = "ended %(Killed%)" },
}

local function assert_unharmed(case)
  assert.equal("ok", case.status, case.error)
  assert.same(fake.usual_times(case.params.n), fake.times(case))
  for _, finding in ipairs(case.findings) do
    assert.equal("small-grid", finding.code)
  end
end

local function assert_failed(case, pattern)
  assert.equal("failed", case.status)
  assert.matches(pattern, case.error)
  assert.is_nil(case.cost)
  assert.same({}, fake.times(case))
end

-- `lost` lists the variants that must have no time.
local function assert_lost(case, lost, pattern)
  local times = fake.usual_times(case.params.n)
  for _, name in ipairs(lost) do
    times[name] = nil
  end
  assert.equal("ok", case.status, case.error)
  assert.same(times, fake.times(case))
  assert.equal(times.dummy ~= nil, case.cost ~= nil)
  assert.matches(pattern, assert(fake.finding(case, "variant-failed")).message)
end

describe("a fault", function()
  local folder

  setup(function()
    folder = fake.project()
    assert.equal(0, fake.run(folder).status) -- so that no short --timeout meets a compiler
  end)

  -- Only the second of three cases goes wrong. Returns it.
  local function run_with(fault, status)
    local flags = fault:find("endless") and { "--timeout", 2 } or {}
    local run = fake.run(folder, flags, { FAKE_GPU_FAULT = fault })
    assert.equal(status, run.status, run.stderr)
    assert_unharmed(run.result.cases[1])
    assert_unharmed(run.result.cases[3])
    return run.result.cases[2], run
  end

  for _, fault in ipairs(FAULTS) do
    it(("(%s) in the user's kernel fails that case alone"):format(fault.kind), function()
      local case, run = run_with(("texture %s 2"):format(fault.kind), 1)
      assert_failed(case, fault.says)
      assert.matches("case 2: .*" .. fault.says, run.stderr)
    end)

    for _, variant in ipairs { "dummy", "gmem" } do
      it(("(%s) in %s loses that variant alone"):format(fault.kind, variant), function()
        local case = run_with(("%s %s 2"):format(variant, fault.kind), 0)
        assert_lost(case, { variant }, variant .. " failed: .*" .. fault.says)
      end)
    end
  end

  for _, name in ipairs { "data", "compile", "race", "repeat", "counters", "plan" } do
    it(("in a user's variant named %s is timed out, and loses it alone"):format(name), function()
      local project = fake.project(
        ('variants = { "dummy", tc.variant { name = %q, source = "mine.cu" } },'):format(name)
      )
      project:write("mine.cu", '#include "gmem.cu"\n')
      local flags = { "--set", "n=1", "--timeout", 2 }
      local run = fake.run(project, flags, { FAKE_GPU_FAULT = "gmem endless" })
      assert.equal(0, run.status, run.stderr)
      assert_lost(run.result.cases[1], { "gmem" }, name .. " failed: .*did not finish within %d+ s")
    end)
  end

  it("in the probe leaves the kernel's own time", function()
    assert_lost(run_with("probe address 2", 0), { "dummy", "gmem" }, "probe failed")
  end)

  it("in the check of gmem's values leaves it untimed", function()
    assert_lost(run_with("shadow address 2", 0), { "gmem" }, "gmem failed")
  end)

  it("that comes only in the race costs just the variant", function()
    assert_lost(run_with("gmem address 2 5", 0), { "gmem" }, "gmem failed")
  end)

  it("in one of the cases that are raced together spares the others", function()
    local together = fake.project("baseline = { n = 1 },")
    local run = fake.run(together, {}, { FAKE_GPU_FAULT = "texture address 2" })
    assert.equal(1, run.status, run.stderr)
    assert_failed(run.result.cases[2], "illegal memory access")
    assert.near(3, run.result.cases[3].ratio.value, 1e-6)
  end)

  it("that ends the worker between two cases costs neither", function()
    local project = fake.project([[
      defines = function(p)
        if p.n == 1 then -- the worker collects this once it has reported the case
          collectgarbage("stop")
          setmetatable({}, { __gc = function() os.exit(9) end })
        end
        return {}
      end,
    ]])
    local run = fake.run(project)
    assert.equal(0, run.status, run.stderr)
    for index = 1, 3 do
      assert_unharmed(run.result.cases[index])
    end
  end)

  it("that leaves the GPU unusable ends the run, and keeps what was finished", function()
    local project = fake.project()
    local env = { FAKE_GPU_FAULT = "texture endless 2", FAKE_GPU_STUCK = project:path("stuck") }
    env.FAKE_GPU_LOST_WITH = env.FAKE_GPU_STUCK
    local run = fake.run(project, { "--timeout", 2 }, env)
    assert.equal(3, run.status, run.stderr)
    assert_unharmed(run.result.cases[1])
    assert_failed(run.result.cases[2], "did not finish")
  end)

  it("of no device memory for the data fails that case alone", function()
    local flags = { "--set", "n=1", "--set", "count=32,4000000,64" }
    local run = fake.run(folder, flags, { FAKE_GPU_MIB = 8 })
    assert.equal(1, run.status, run.stderr)
    assert_unharmed(run.result.cases[1])
    assert_failed(run.result.cases[2], "out of memory")
    assert_unharmed(run.result.cases[3])
  end)

  it("of no device memory for a variant loses that variant alone", function()
    local run = fake.run(folder, {}, { FAKE_GPU_FAULT = "gmem memory" })
    assert.equal(0, run.status, run.stderr)
    assert_lost(run.result.cases[3], { "gmem" }, "out of memory")
  end)
end)

describe("a compiler", function()
  local SAYS = { crash = "crashed: Segmentation fault", hang = "did not finish within 10 s" }
  -- Only the PTX of the second case has this constant, and only a dummy's has this load.
  local IN_SECOND_CASE, IN_DUMMY = "0f42F60000", "[texcost_block+0]"
  local started = {}

  local function start(how, compiler, text)
    local folder = fake.project(([[
      compiler = %q,
      defines = function(p) return { SCALE = p.n == 2 and 123 or 5 } end,
    ]]):format(compiler == "nvcc" and "nvcc" or "auto"))
    folder:write("lookup.cu", (fake.KERNEL:gsub("= tex", "= SCALE * tex")))
    local flags = { "--set", text == IN_SECOND_CASE and "n=2,3" or "n=3" }
    if how == "hang" then
      table.insert(flags, "--timeout=1.25")
    end
    local env = { FAKE_COMPILER_FAULT = compiler .. " " .. how, FAKE_COMPILER_ON = text }
    return fake.start(folder, flags, env)
  end

  -- The hangs are waited out side by side.
  setup(function()
    for how in pairs(SAYS) do
      started[how] = {
        front = start(how, "nvcc"),
        own = start(how, "ptxas", IN_SECOND_CASE),
        variant = start(how, "ptxas", IN_DUMMY),
      }
    end
  end)

  for _, how in ipairs { "crash", "hang" } do
    it(("front end's %s fails the case"):format(how), function()
      local run = started[how].front:finish()
      assert.equal(1, run.status, run.stderr)
      assert_failed(run.result.cases[1], "nvcc " .. SAYS[how])
    end)

    it(("%s on the user's code fails that case alone"):format(how), function()
      local run = started[how].own:finish()
      assert.equal(1, run.status, run.stderr)
      assert_failed(run.result.cases[1], "ptxas " .. SAYS[how])
      assert_unharmed(run.result.cases[2])
    end)

    it(("%s on a variant loses that variant alone"):format(how), function()
      local run = started[how].variant:finish()
      assert.equal(0, run.status, run.stderr)
      assert_lost(run.result.cases[1], { "dummy" }, "ptxas " .. SAYS[how])
    end)
  end

  it("crash in NVRTC fails the case", function()
    local folder = fake.project('compiler = "nvrtc",')
    folder:write("lookup.cu", '#include "pipe.h"\n')
    shell.run { "mkfifo", folder:path("pipe.h") } -- NVRTC waits there to be crashed
    local process = fake.start(folder, { "--dry-run", "--set", "n=1" })
    fake.wait_until("the run ends", function()
      local family = process:family()
      for pid in family:gmatch("(%d+) [^\n]*%-%-as%-nvrtc") do
        shell.run { "kill", "-s", "ABRT", pid }
      end
      return family == ""
    end)
    local run = process:finish()
    assert.equal(1, run.status, run.stderr)
    assert_failed(run.result.cases[1], "NVRTC crashed: Aborted")
  end)

  it("crash is not remembered", function()
    local run = fake.run(started.crash.own.folder, { "--set", "n=2" })
    assert_unharmed(run.result.cases[1])
  end)
end)

describe("a machine", function()
  local function assert_refused(run, status, pattern)
    assert.equal(status, run.status, run.stderr)
    assert.matches(pattern, run.stderr)
    assert.not_matches("traceback", run.stderr)
    assert.equal("", run.stdout)
    assert.is_nil(run.result)
  end

  it("with no toolkit is told where it is looked for", function()
    local run = fake.run(fake.project(), {}, { CUDA_HOME = scratch.new().root })
    assert_refused(run, 1, "no CUDA Toolkit in CUDA_HOME.*Set CUDA_HOME")
  end)

  gpu.it_without("with no driver is told what works without one", function()
    local run = texcost.run({ "run", "lookup.lua" }, { cwd = fake.project().root })
    assert_refused(run, 3, "Install the driver, or use %-%-dry%-run")
  end)

  it("with a driver older than the toolkit is told to update it", function()
    local run = fake.run(fake.project(), {}, { FAKE_GPU_DRIVER = 11080 })
    assert_refused(run, 3, "CUDA 11%.8, which is older than the toolkit.*Update the driver")
  end)

  it("with a driver but no device is told where to look", function()
    assert_refused(fake.run(fake.project(), {}, { FAKE_GPU_COUNT = 0 }), 3, "nvidia%-smi")
  end)

  it("with too few devices says so", function()
    assert_refused(fake.run(fake.project(), { "--device", 1 }), 3, "there is no GPU 1")
  end)
end)
