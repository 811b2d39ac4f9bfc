-- `texcost try` on the fake GPU, with tests/fake/programs/solver.c. Its kernel takes 1,000 us, and
-- 600 with its change. A conversion takes 6 us.
local fake = require "fake"
local json = require "dkjson"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local SOLVER = fake.program "solver"

describe("try", function()
  local profile

  lazy_setup(function()
    profile = profiled.run({ SOLVER }, { flags = { "--tune" } })
    assert.equal(0, profile.status, profile.stderr)
  end)

  -- Runs it in a copy of the profile's folder. Fails unless the program prints what it does alone.
  local function try(env, command, flags, other_profile)
    local out = scratch.new()
    shell.run { "cp", "-rT", (other_profile or profile).out.root, out.root }
    env, command = fake.environment(env), command or { SOLVER }
    local args = { "try", out.root, table.unpack(flags or {}) }
    table.insert(args, "--")
    local run = texcost.run(table.move(command, 1, #command, #args + 1, args), { env = env })
    local alone = shell.run(command, { env = env }).stdout
    assert.matches("steps 3%d", alone)
    assert.truthy(
      (flags and run.stderr or run.stdout):find(alone, 1, true),
      run.stdout .. run.stderr
    )
    run.out, run.text = out, run.stdout:gsub("%s+", " ")
    run.tried = assert(json.decode(out:read "result.json").program.tried, run.stderr)
    run.left = {}
    for _, left in ipairs(run.tried.kernels[1].left) do
      run.left[left.cause] = left.launches
    end
    return run
  end

  local function counts(run)
    return { run.status, run.tried.swapped, run.tried.checked, run.tried.mismatches, run.left }
  end

  it("is suggested by the profile, with the program's arguments as they were", function()
    local run = profiled.run({ SOLVER, "-n", "a b" }, { flags = { "--tune" } })
    assert.matches("texcost try %S+ %-%- %S+solver %-n 'a b'\n", run.stderr)
  end)

  it("swaps and checks, keeps constants and globals in step, and gives the gain", function()
    local run = try()
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.near(30 * 600 + run.tried.prepare_us, run.tried.gpu_us, 0.01)
    assert.near(8, run.tried.prepare_us, 0.01)
    assert.near(profile.result.program.tuned.ratio.value, run.tried.ratio, 0.001)
    assert.matches("ran 1.67x faster: 30.0 ms became 18.0 ms, conversions included", run.text)
    assert.matches("scaled .* 30 30.0 18.0 4 match", run.text)
    assert.matches("Tried in the program.*30.0 ms became 18.0 ms", run.out:read "report.html")
    assert.matches("1.67x faster: ", texcost.run({ "report", run.out:path "result.json" }).stdout)
  end)

  it("converts again after a write through a surface, and for a new texture", function()
    assert.near(26, try({ MODE = "surface" }).tried.prepare_us, 0.01)
    assert.near(26, try({ MODE = "new-texture" }).tried.prepare_us, 0.01)
  end)

  it("keeps each stream's constants in step, with one copy of the texels", function()
    local run = try { MODE = "streams" }
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.near(8, run.tried.prepare_us, 0.01)
  end)

  it("compares how long the GPU was busy, if kernels ran side by side in the profile", function()
    local overlapped = profiled.run(
      { SOLVER },
      { flags = { "--tune" }, env = { MODE = "overlapped" } }
    )
    assert.near(70500, overlapped.result.program.gpu_us, 1000)
    assert.near(0.6, overlapped.result.program.tuned.ratio.value, 0.001)
    local run = try(nil, nil, nil, overlapped)
    assert.near(0.6, run.tried.ratio, 0.01)
    assert.matches("how long the GPU was busy", run.text)
  end)

  it("claims no gain for another command line, and writes JSON in place of the table", function()
    local run = try(nil, { SOLVER, "other" }, { "--json", "-" })
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.is_nil(json.decode(run.stdout).program.tried.ratio)
    assert.matches("command line", run.tried.reason)
  end)

  it("stops swapping after a failed check, and says that the output is in doubt", function()
    local run = try { FAKE_GPU_FAULT = "in-program mismatch 0 2" }
    assert.same({ 1, 6, 3, 1, { mismatch = 21 } }, counts(run))
    assert.matches("output of this run is in doubt", run.text)
    assert.is_nil(run.tried.ratio)
  end)

  it("ends with the program's own status", function()
    assert.equal(7, try({ MODE = "fails" }).status)
  end)

  it("leaves a graph's launches alone, and those beside its capture", function()
    assert.same({ 0, 26, 4, 0, { graph = 1, capture = 1 } }, counts(try { MODE = "graph" }))
  end)

  it("gives its copies up when the program needs the memory", function()
    local run = try { MODE = "full", FAKE_GPU_MIB = 300 }
    assert.same({ 0, 12, 3, 0, { memory = 15 } }, counts(run))
  end)

  it("runs the program's own kernel if the driver refuses the changed one", function()
    local run = try { FAKE_GPU_FAULT = "converted resources" }
    assert.same({ 2, 0, 1, 0 }, { table.unpack(counts(run), 1, 4) })
    assert.equal(28, run.left.refused)
  end)

  for cause, env in pairs {
    build = { MODE = "rebuilt" },
    unsuited = { MODE = "srgb" },
    block = { MODE = "large-blocks" },
  } do
    it("swaps nothing, with status 2, for the cause " .. cause, function()
      local run = try(env)
      assert.same({ 2, 0, 0, 0, { [cause] = 30 } }, counts(run))
      assert.matches("No launch was swapped.* 30 launches of scaled not swapped: ", run.text)
    end)
  end

  it("swaps nothing if the driver ignores the swap", function()
    assert.same({ 2, 0, 0, 0, { unchecked = 26 } }, counts(try { FAKE_GPU_UNSWAPPED = 1 }))
  end)

  it("refuses a folder with no tuned profile before it runs the program", function()
    local empty = scratch.new()
    local run = texcost.run { "try", empty.root, "--", "touch", empty:path "ran" }
    assert.same({ 2, false }, { run.status, empty:exists "ran" })
    assert.matches("has no result.json", run.stderr)
  end)
end)
