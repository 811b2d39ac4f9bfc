-- Captures of kernels that find pointers and handles in memory, or work in a pool. The real
-- injected library records tests/fake/programs/references.c on the fake GPU.
local fake = require "fake"
local recorded = require "support.recorded"
local shell = require "support.shell"

local PROGRAM = fake.program "references"

local function capture(mode, flags)
  local run, out = fake.capture({ PROGRAM, mode }, flags)
  assert.equal(0, run.status, run.stderr)
  return out:read("experiment.lua"):gsub("%s+", " "), out, run
end

local function edit(out, from, to)
  local script, count = out:read("experiment.lua"):gsub(from, to)
  assert.equal(1, count)
  out:write("experiment.lua", script)
end

local function numbers_of(script, field)
  local found = {}
  for number in script:gmatch(field .. " = (%d%w*)") do
    found[#found + 1] = tonumber(number)
  end
  table.sort(found)
  return found
end

describe("capture keeps the program's numbers", function()
  it("for a table of a handle, a pointer, and a field that only looks like a handle", function()
    local script, out, run = capture "table"
    assert.equal(shell.run({ PROGRAM, "table" }).stdout, run.stdout)
    assert.same({ 2, 5 }, numbers_of(script, "handle"))
    assert.same({ 0x300000000000, 0x300040000000, 0x300080000000 }, numbers_of(script, "address"))
    assert.matches("reaches = { texture1, texture2, buffer3 }", script, 1, true)
    assert.equal(5072, fake.first_words(out)["buffer2.after"])
    local outcome, case = fake.replay(out)
    assert.same({ "passed", "table" }, { outcome, type(case.cost) })
  end)

  it("and a replay without what the table points at fails", function()
    local _, out = capture "table"
    edit(out, "address = 0x300040000000", "address = 0x300050000000")
    assert.equal("failed", select(2, fake.replay(out)).status)
  end)

  it("for a handle in a texel, and leaves the addresses free", function()
    local script, out = capture "atlas"
    -- The texels of the other textures are all 1.
    assert.same(
      { { 1, 4, 7 }, {} },
      { numbers_of(script, "handle"), numbers_of(script, "address") }
    )
    assert.is_table(select(2, fake.replay(out)).cost)
  end)

  it("only where it must", function()
    local script = capture "racy"
    assert.same({ {}, {} }, { numbers_of(script, "handle"), numbers_of(script, "address") })
  end)
end)

describe("capture of a pool", function()
  it("stores only what the launch touches, and counts only that against the limit", function()
    local script, out = capture("pool", { "--max-size", 16 })
    -- The input lies across the end of a chunk.
    assert.same({ 0x300040800000, 0x3000427f0000, 0x300046400000 }, numbers_of(script, "address"))
    assert.same({ 16384, 49152, 131072 }, numbers_of(script, "count"))
    assert.matches("offset = 512, pitch = 4096", script)
    assert.matches("only the parts that this launch touches", script)
    assert.is_true(out:bytes() < 1 << 20)
    assert.equal("passed", (fake.replay(out)))
  end)

  it("stores all of it if the marks miss a write", function()
    local script, out = capture "blind"
    assert.same(
      { { 32 << 20 }, {} },
      { numbers_of(script, "count"), numbers_of(script, "address") }
    )
    assert.equal("passed", (fake.replay(out)))
    local run = fake.capture({ PROGRAM, "blind" }, { "--max-size", 100 })
    assert.matches("past the limit of 100 MiB", run.stderr)
    run = fake.capture({ PROGRAM, "blind" }, { "--max-size", 16 })
    assert.matches("only the parts near its pointers .* cannot follow", run.stderr)
  end)

  it("stores all of it, and says why, if the marked replay faults", function()
    local env = { FAKE_GPU_FAULT = "texture address" }
    local program = { "env", "-u", "FAKE_GPU_FAULT", PROGRAM, "pool" }
    local run, out = fake.capture(program, {}, env)
    assert.equal(0, run.status, run.stderr)
    assert.matches("kept whole, as that failed: .*illegal memory access", run.stderr)
    assert.is_true(out:bytes() > 128 << 20)
  end)

  it("does not look for the parts with --whole", function()
    local run = fake.capture({ PROGRAM, "pool" }, { "--whole", "--max-size", 16 })
    assert.matches("past the limit of 16 MiB", run.stderr)
    assert.not_matches("finding what", run.stderr)
  end)
end)

describe("a replay", function()
  it("of an output that differs from run to run is not checkable", function()
    local _, out = capture "racy"
    local outcome, case = fake.replay(out)
    assert.equal("not-checkable", outcome)
    assert.is_nil(fake.finding(case, "replay-mismatch"))
  end)

  it("is held to what the launch wrote to a surface", function()
    local before = recorded.read "kinds/array-1"
    local changed = { "change[^\n]*\n", "change\tfile=array-1\toffset=0\tbytes=128\n" }
    local run, out = recorded.capture(
      "kinds",
      { launch = changed, ["array-1.after"] = "\1" .. before:sub(2):reverse() }
    )
    assert.equal(0, run.status, run.stderr)
    local outcome, case = fake.replay(out)
    assert.equal("failed", outcome) -- the fake writes nothing
    assert.matches("surface1 differs", fake.finding(case, "replay-mismatch").message)
    edit(out, "surface1%.after%.npy", "array1.npy")
    assert.equal("passed", (fake.replay(out)))
  end)

  it("is refused if the kernel is handed memory that CUDA does not know", function()
    local run = fake.capture { PROGRAM, "host" }
    assert.same({ 2, "out 1 1\n" }, { run.status, run.stdout })
    assert.matches("did not allocate (in argument 2)", run.stderr, 1, true)
    assert.matches("4194304", (capture "offset"))
  end)
end)
