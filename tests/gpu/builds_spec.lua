-- `texcost profile` of one program, built in each of the ways that projects build theirs.
local captured = require "support.captured"
local cubins = require "support.cubins"
local gpu = require "support.gpu"
local measured = require "support.measured"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local BLUR, TRAIL =
  texcost.root .. "/tests/gpu/builds/blur.cu", texcost.root .. "/tests/gpu/builds/trail.cu"
local ARCH = captured.architecture()
local WITH_PTX = "-arch=sm_" .. ARCH
local MACHINE_CODE = ("-gencode=arch=compute_%s,code=sm_%s"):format(ARCH, ARCH)
local NEWEST_PTX = "-gencode=arch=compute_120,code=compute_120"

-- Gives the program's path, or nil and nvcc's message.
local function try_build(...)
  local program = scratch.new():path "blur"
  local run = shell.run { nvcc.PATH, "-lineinfo", "-o", program, BLUR, ... }
  if run.status ~= 0 then
    return nil, run.stderr
  end
  return program
end

-- Gives the program's budget, and its one case.
local function profile(program, ...)
  local args = { "profile", "--out", scratch.new().root, "--json", "-", ... }
  table.move({ "--", program }, 1, 2, #args + 1, args)
  local run = texcost.run(args, { env = { PATH = cubins.PATH } })
  assert.equal(0, run.status, run.stderr)
  local result = require("dkjson").decode(run.stdout)
  local case = result.cases[1]
  assert.equal("passed", measured.outcome(case, "replay"), measured.explain(case))
  assert.is_nil(measured.finding(case, "replay-time"), measured.explain(case))
  assert.is_true(result.program.cost.high > 0.7, measured.explain(case))
  return result.program, case
end

local function assert_line(budget)
  assert.equal("trail", budget.lines[1].site)
  assert.is_true(budget.cost.low > 0.6)
end

describe("profile of other builds", function()
  it("has a program that compiles", function()
    assert(try_build(WITH_PTX, "-rdc=true", TRAIL))
  end)

  gpu.it("finds the line in a static device library, and tries changes there", function()
    local folder = scratch.new()
    nvcc.run(folder, WITH_PTX, "-lineinfo", "-rdc=true", "-lib", TRAIL, "-o", "libtrail.a")
    local program = assert(try_build(WITH_PTX, "-rdc=true", folder:path "libtrail.a"))
    local budget, case = profile(program, "--tune")
    assert_line(budget)
    assert.is_table(case.changes[1].ratio or case.changes[1].screened, measured.explain(case))
  end)

  gpu.it("gives linked machine code a cost that holds, or only a bound", function()
    local program = assert(try_build(MACHINE_CODE, "-rdc=true", TRAIL))
    if tonumber(ARCH) < 90 then
      return assert.equal("machine-code", select(2, profile(program)).cost_basis)
    end
    local args = { "profile", "--out", scratch.new().root, "--json", "-", "--", program }
    local run = texcost.run(args, { env = { PATH = cubins.PATH } })
    local result = require("dkjson").decode(run.stdout)
    assert.is_nil(result.program.cost)
    assert.equal("handle_loop", measured.finding(result.cases[1], "no-cost").facts.cause)
  end)

  gpu.it("measures what -dlto made", function()
    local program = try_build(WITH_PTX, "-rdc=true", "-dlto", TRAIL)
    if not program then
      return pending("this toolkit cannot link with -dlto")
    end
    local budget, case = profile(program)
    assert.equal("machine-code", case.cost_basis)
    assert_line(budget)
  end)

  gpu.it("takes lines and changes from PTX for a newer GPU", function()
    if tonumber(ARCH) >= 120 then
      return pending("no GPU is newer")
    end
    local program = assert(try_build("-DONE_FILE", MACHINE_CODE, NEWEST_PTX))
    local budget, case = profile(program, "--tune")
    assert.equal("lines", measured.finding(case, "other-ptx").facts.cause, measured.explain(case))
    assert_line(budget)
    assert.is_table(case.changes[1].ratio or case.changes[1].screened, measured.explain(case))
  end)

  gpu.it("finds the code that CUDA 11's runtime loads", function()
    local runtime = os.getenv("TEXCOST_TEST_CUDART11")
    if not runtime then
      return pending("TEXCOST_TEST_CUDART11 does not name a libcudart.so.11.0")
    end
    -- A newer nvcc's stubs name functions that it lacks. The program never calls those.
    local linker = "-Xlinker=--unresolved-symbols=ignore-all,-z,lazy,-no-pie,-rpath,%s,%s"
    linker = linker:format(runtime:match("(.*)/"), runtime)
    assert_line(profile(assert(try_build("-DONE_FILE", WITH_PTX, "-cudart=none", linker))))
  end)
end)
