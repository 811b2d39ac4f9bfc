-- `texcost capture` on running programs: what it records must replay to the same output.
local captured = require "support.captured"
local gpu = require "support.gpu"
local shell = require "support.shell"

local SOURCES = captured.SOURCES
local capture, replay_outcome, assert_replays =
  captured.run, captured.replay, captured.assert_replays

local BUILDS = {
  plain = { "-arch=sm_NN" },
  bare = { "-gencode=arch=compute_NN,code=sm_NN" },
  linked = { "-arch=sm_NN", "-rdc=true", "-DELSEWHERE", SOURCES .. "elsewhere.cu" },
}

local function program(build)
  return captured.program("program.cu", BUILDS[build])
end

local function assert_refused(cause, build, mode, ...)
  local args = { ... }
  table.move({ "--", program(build), mode, "1024" }, 1, 4, #args + 1, args)
  local run, out = capture(table.unpack(args))
  assert.equal(2, run.status, run.stderr)
  assert.matches(cause, run.stderr)
  assert.equal(shell.run({ program(build), mode, "1024" }).stdout, run.stdout)
  assert.is_false(out:exists "experiment.lua")
end

describe("capture", function()
  gpu.it("replays a handle and an offset pointer inside a struct, and notices an edit", function()
    local script, run, out = assert_replays("--", program "plain", "shade", "256")
    assert.matches("[8] = texture1, [16] = buffer1:at(64)", script, 1, true)
    assert.matches("captured shade, which was launched 3 times", run.stderr)
    assert.matches("%s2  choose\n", run.stderr)
    out:write("experiment.lua", (script:gsub("buffer1:at%(8%)", "buffer1:at(9)")))
    assert.equal("failed", (replay_outcome(out)))
  end)

  gpu.it("leaves the program's output and status as they are", function()
    local alone = shell.run { program "plain", "shade", "16", "7" }
    local run, out = capture("--", program "plain", "shade", "16", "7")
    assert.same({ 7, alone.stdout }, { run.status, run.stdout })
    assert.is_true(out:exists "experiment.lua")
  end)

  gpu.it("replays handles that are chosen by index, from a buffer and a struct", function()
    assert_replays("--kernel", "choose", "--", program "plain", "shade")
  end)

  gpu.it("replays mipmaps, volumes, views and a surface, launched on a thread's stream", function()
    assert_replays("--", program "plain", "kinds")
  end)

  gpu.it("replays managed and host memory, and warns of the latter", function()
    assert.matches("is in host memory", (assert_replays("--", program "plain", "mapped")))
  end)

  gpu.it("takes the cubin or the source where there is no PTX, and skips launches", function()
    local run, out = capture("--", program "bare", "shade")
    assert.matches("has no PTX for this kernel.*%-%-source", run.stderr)
    assert.equal("passed", (replay_outcome(out)))
    local source = SOURCES .. "program.cu"
    local script = assert_replays("--source", source, "--skip", "2", "--", program "bare", "shade")
    assert.matches("out = out:at%(64%).*0%.25,%s*7", script)
  end)

  gpu.it("replays relocatable code, also where the kernel needs another object", function()
    assert_replays("--", program "linked", "shade")
    assert_replays("--", program "linked", "linked")
  end)

  gpu.it("refuses what it cannot record", function()
    assert_refused("past the limit of 2 MiB", "plain", "shade", "--max-size", "2")
  end)

  gpu.it("replays a CuPy script, with its array inside a pool's block", function()
    if shell.run({ "python3", "-c", "import cupy" }).status ~= 0 then
      return pending("no CuPy")
    end
    assert.matches("buffer1:at%(", (assert_replays("--", "python3", SOURCES .. "script.py")))
  end)
end)
