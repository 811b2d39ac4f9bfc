-- Building CUDA programs, capturing them on a real GPU, and replaying the captures.
local assert = require "luassert"
local gpu = require "support.gpu"
local measured = require "support.measured"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local captured = {}

captured.SOURCES = texcost.root .. "/tests/gpu/capture/"

local programs = {}

-- This GPU's, such as "90". With -arch=native a program would have no PTX to capture.
function captured.architecture()
  local query = { "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader" }
  return gpu.present and shell.run(query).stdout:match("[%d.]+"):gsub("%.", "") or "90"
end

-- Builds a file of tests/gpu/capture/, once. In the flags, NN stands for this GPU's architecture.
function captured.program(source, flags)
  flags = flags or { "-arch=sm_NN" }
  local key = source .. table.concat(flags)
  if not programs[key] then
    local file = scratch.new():path "a program"
    local target = flags[1]:gsub("NN", captured.architecture())
    local built = shell.run {
      nvcc.PATH,
      target,
      "-o",
      file,
      captured.SOURCES .. source,
      table.unpack(flags, 2),
    }
    assert.equal(0, built.status, built.stderr)
    programs[key] = file
  end
  return programs[key]
end

-- Takes the arguments of `texcost capture`. Gives its run, and the capture's folder.
function captured.run(...)
  local out = scratch.new()
  return texcost.run { "capture", "--out", out.root, ... }, out
end

-- Measures a capture. Gives the outcome of the check `replay`, and the case.
function captured.replay(out)
  local case = measured.new(out:path "experiment.lua"):cases()[1]
  assert.equal("ok", case.status, measured.explain(case))
  return measured.outcome(case, "replay"), case
end

-- Captures, and fails unless the replay matches and has a cost. Gives its script, run and folder.
function captured.assert_replays(...)
  local run, out = captured.run(...)
  assert.equal(0, run.status, run.stderr)
  local outcome, case = captured.replay(out)
  assert.equal("passed", outcome, measured.explain(case))
  assert.is_table(case.cost, measured.explain(case))
  return out:read "experiment.lua", run, out
end

return captured
