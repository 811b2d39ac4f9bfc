-- `texcost capture` of a program that was built with options of its own.
local captured = require "support.captured"
local gpu = require "support.gpu"
local measured = require "support.measured"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local TEXT = assert(utils.readfile("tests/gpu/capture/built.cu"))

-- A folder with built.cu and the program `built`.
local function build(...)
  local folder = scratch.new { ["built.cu"] = TEXT }
  nvcc.run(folder, "-arch=sm_" .. captured.architecture(), "built.cu", "-o", "built", ...)
  return folder
end

-- Captures the program, and moves the capture away from it. Gives the messages and the folder.
local function capture(folder, ...)
  local args = { "capture", "--out", "out", ... }
  local run =
    texcost.run(table.move({ "--", "./built" }, 1, 2, #args + 1, args), { cwd = folder.root })
  assert.equal(0, run.status, run.stderr)
  local out = scratch.new()
  assert(os.rename(folder:path "out", out.root))
  return run.stderr, out
end

local function replay(out)
  local case = measured.new(out:path "experiment.lua"):case {}
  local sites = {}
  for _, site in ipairs(case.sites) do
    sites[site.name] = site.instructions
  end
  return measured.finding(case, "replay-mismatch"), sites
end

describe("capture of a program's build", function()
  it("has a program that compiles", function()
    assert.is_true(build("--use_fast_math"):exists "built")
  end)

  gpu.it("keeps the options for ptxas, and groups fetches that have no lines", function()
    local said, out =
      capture(build("-Xptxas=--def-load-cache=cg,--opt-level,1", "-maxrregcount=24"))
    assert.matches("load%-cache=cg.*opt%-level=1.*maxrregcount=24", out:read "experiment.lua")
    assert.not_matches("registers", said)
    assert.same({ nil, { arg1 = 4, arg2 = 4 } }, { replay(out) })
  end)

  gpu.it("replays --source with --option once the source is gone, and differs without", function()
    local folder = build "--use_fast_math"
    local warned, without = capture(folder, "--source", "built.cu")
    local said, with = capture(folder, "--source", "built.cu", "--option", "--use_fast_math")
    os.remove(folder:path "built.cu")
    assert.same({ nil, { phase = 4, gain = 4 } }, { replay(with) })
    assert.matches("probably %-%-option %-%-use_fast_math", warned)
    assert.not_matches("note:", said)
    assert.matches("%-%-option", replay(without).message)
  end)

  gpu.it("keeps the lines and marks of a build with -lineinfo", function()
    local folder = build "-lineinfo"
    local _, out = capture(folder)
    folder:write("built.cu", "\n" .. TEXT)
    assert.same({ nil, { phase = 4, gain = 4 } }, { replay(out) })
  end)
end)
