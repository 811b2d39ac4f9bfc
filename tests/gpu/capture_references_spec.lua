-- `texcost capture` on kernels that find their memory in awkward ways.
local captured = require "support.captured"
local gpu = require "support.gpu"
local measured = require "support.measured"
local path = require "pl.path"
local shell = require "support.shell"

local function program()
  return captured.program "references.cu"
end

local function assert_replays(mode)
  local script, run, out = captured.assert_replays("--", program(), mode)
  assert.equal(shell.run({ program(), mode }).stdout, run.stdout)
  return script, out
end

local function assert_small(out)
  assert.is_true(out:bytes() < 100 << 20, out:bytes())
end

describe("capture of references", function()
  it("has a program that compiles", function()
    assert.is_true(path.isfile(program()))
  end)

  gpu.it("replays a table of handles and pointers, twenty times in a row", function()
    local script, out = assert_replays "table"
    assert.matches("address = 0x", script)
    for _ = 2, 20 do
      assert.equal("passed", (captured.replay(out)))
    end
  end)

  gpu.it("gives every case of a sweep its addresses and handles", function()
    local script, out = assert_replays "table"
    out:write("experiment.lua", (script:gsub("  launch =", "  sweep = { n = { 1, 2, 3 } },\n%0")))
    local cases = measured.new(out:path "experiment.lua"):cases()
    assert.equal(3, #cases)
    for _, case in ipairs(cases) do
      assert.is_table(case.cost, measured.explain(case))
      assert.is_nil(measured.finding(case, "replay-mismatch"))
    end
  end)

  gpu.it("replays handles that lie in texels", function()
    assert.matches("handle = ", (assert_replays "atlas"))
  end)

  gpu.it("stores only what a launch touches of 6 GiB", function()
    assert_small(select(2, assert_replays "pool"))
  end)

  gpu.it("does so for a CuPy kernel on PyTorch's tensors", function()
    if shell.run({ "python3", "-c", "import cupy, torch" }).status ~= 0 then
      return pending("no CuPy, or no PyTorch")
    end
    assert_small(
      select(3, captured.assert_replays("--", "python3", captured.SOURCES .. "tensors.py"))
    )
  end)

  gpu.it("does so for an array in JAX's pool, which is too large to record", function()
    if shell.run({ "python3", "-c", "import cupy, jax" }).status ~= 0 then
      return pending("no CuPy, or no JAX")
    end
    local script = captured.SOURCES .. "jax_array.py"
    assert_small(select(3, captured.assert_replays("--", "python3", script)))
  end)

  gpu.it("checks a kernel that writes only a surface", function()
    assert.matches("tc.surface%(.*expect = ", (assert_replays "paint"))
  end)

  for _, mode in ipairs { "append", "in-place" } do
    gpu.it("measures an output that depends on the order of threads: " .. mode, function()
      local outcome, case = captured.replay(select(2, captured.run("--", program(), mode)))
      assert.equal("not-checkable", outcome, measured.explain(case))
      measured.assert_timed(case, "gmem")
    end)
  end
end)
