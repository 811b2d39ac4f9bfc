-- `texcost try` on the solvers of capture/solvers.cu and solver.py.
local captured = require "support.captured"
local gpu = require "support.gpu"
local json = require "dkjson"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local function solvers()
  return captured.program("solvers.cu", { "-arch=sm_NN", "-lineinfo" })
end

-- The largest difference between two files of floats, as a share of the first one's peak.
local function difference(one, other)
  assert.equal(#one, #other)
  local worst, peak = 0, 0
  for at = 1, #one, 4 do
    local a, b = string.unpack("f", one, at), string.unpack("f", other, at)
    assert(b == b, "a NaN")
    worst, peak = math.max(worst, math.abs(a - b)), math.max(peak, math.abs(a))
  end
  return worst / peak
end

-- Profiles a program, which gets the name of its output as a last argument.
local function profile(...)
  local folder, command = scratch.new(), { ... }
  table.insert(command, folder:path "output")
  local run =
    texcost.run { "profile", "--tune", "--out", folder:path "out", "--", table.unpack(command) }
  assert.equal(0, run.status, run.stderr)
  assert.is_true(folder:exists "out/best.cuh", run.stdout)
  return { folder = folder, command = command }
end

-- Runs it alone and under `try`. Gives the run, with `program` and the `error` of its output.
local function try(profiled, env, executable)
  local folder = profiled.folder
  local alone = shell.run(profiled.command, { env = env })
  assert.equal(0, alone.status, alone.stderr)
  local expected = folder:read "output"
  os.remove(folder:path "output")
  local run = shell.run({
    executable or texcost.executable,
    "try",
    folder:path "out",
    "--",
    table.unpack(profiled.command),
  }, { env = env })
  assert.equal(alone.stdout, run.stdout:sub(1, #alone.stdout), run.stderr)
  run.program = json.decode(folder:read "out/result.json").program
  run.tried = assert(run.program.tried, run.stderr)
  run.error = difference(expected, folder:read "output")
  return run
end

local function assert_right(run)
  assert.equal(0, run.status, run.stdout .. run.stderr)
  assert.is_true(run.error < 0.001, run.error)
  assert.is_true(run.tried.swapped > 0 and run.tried.checked > 1 and run.tried.mismatches == 0)
end

local function assert_gains(run)
  assert_right(run)
  assert.same({}, run.tried.kernels[1].left)
  assert.near(1, run.tried.ratio / run.program.tuned.ratio.value, 0.1, run.stdout)
end

describe("try on a GPU", function()
  local surface

  local function profile_of_surface()
    surface = surface or profile(solvers(), "surface")
    return surface
  end

  it("has solvers that compile", function()
    assert.is_true(path.isfile(solvers()))
  end)

  gpu.it("gains as predicted for a solver that writes its texture through a surface", function()
    assert_gains(try(profile_of_surface()))
  end)

  gpu.it("gains as predicted for one whose constants change at every launch", function()
    assert_gains(try(profile(solvers(), "constants")))
  end)

  gpu.it("gains as predicted for one with four threads and streams", function()
    assert_gains(try(profile(solvers(), "threads")))
  end)

  gpu.it("gains as predicted for a kernel with two textures, of which either changes", function()
    assert_gains(try(profile(solvers(), "pair")))
  end)

  gpu.it("gains as predicted for a CuPy script", function()
    if shell.run({ "python3", "-c", "import cupy" }).status ~= 0 then
      pending "no CuPy"
    end
    assert_gains(try(profile("python3", captured.SOURCES .. "solver.py")))
  end)

  gpu.it("follows copies to the texture, and constants that another stream sends ahead", function()
    assert_right(try(profile_of_surface(), { MODE = "copies" }))
    assert_right(try(profile_of_surface(), { MODE = "prefetch" }))
  end)

  gpu.it("counts a graph's launches as left alone, and follows what the graph writes", function()
    local run = try(profile_of_surface(), { MODE = "graph" })
    assert_right(run)
    local left = run.tried.kernels[1].left
    assert.same({ 1, "graph", 20 }, { #left, left[1].cause, left[1].launches })
  end)

  gpu.it("catches a copy that is left stale on purpose, and stops swapping", function()
    local blind, build = scratch.new(), path.dirname(texcost.executable)
    local library = build .. "/tests/gpu/try/libtexcost-capture.so"
    assert.equal(0, shell.run({ "cp", texcost.executable, library, blind.root }).status)
    local run = try(profile_of_surface(), { MODE = "copies" }, blind:path "texcost")
    assert.same({ 1, 1, 2 }, { run.status, run.tried.mismatches, run.tried.swapped })
    assert.is_true(run.error > 0.001)
    assert.matches("is in doubt", (run.stdout:gsub("%s+", " ")))
  end)
end)
