-- How large data gets from a program to its captures: what takes room, what is shared, and what is
-- refused. The real injected library records tests/fake/programs/large.c on the fake GPU.
local fake = require "fake"
local lfs = require "lfs"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local PROGRAM = fake.program "large"
local MIB = 1 << 20

local function capture(mode, flags, env)
  local run, out = fake.capture({ PROGRAM, mode }, flags, env)
  assert.equal(shell.run({ PROGRAM, mode }).stdout, run.stdout)
  return run, out
end

local function captured(...)
  local run, out = capture(...)
  assert.equal(0, run.status, run.stderr)
  return out, run
end

local function profile(flags, env, mode)
  local options = { flags = { "--once", table.unpack(flags) }, env = env }
  local run = profiled.run({ PROGRAM, mode or "steps" }, options)
  assert.equal(0, run.status, run.stderr)
  return run.out, run.result
end

local function mib_on_disk(out)
  return tonumber(shell.run({ "du", "-sk", out.root }).stdout:match "%d+") / 1024
end

local function inode(out, name)
  return assert(lfs.attributes(out:path(name), "ino"))
end

local function replace(out, name, bytes)
  assert(os.remove(out:path(name)))
  out:write(name, bytes)
end

describe("a capture of large data", function()
  it("has every texel, in a file that says its shape", function()
    local file = captured("steps"):read "texture1.npy"
    local header, start = string.unpack("<s2", file, 9)
    assert.matches("'<u4'.*%(50, 110, 250%).*\n$", header)
    local words = {}
    for index = 1, 250 * 110 * 50 do
      words[index] = string.pack("<I4", index)
    end
    assert.is_true(file:sub(start) == table.concat(words))
  end)

  it(
    "is left by a profile with a sample of a large output, which still shows a wrong replay",
    function()
      local out, result = profile { "--max-size", "16" }
      local case = {
        path = function(_, name)
          return out:path("case-1/" .. name)
        end,
      }
      assert.is_false(
        out:exists "case-1/buffer2.changed.npy" or out:exists "case-1/buffer2.after.npy"
      )
      for _, source in ipairs(result.sources) do
        assert.is_true(out:exists(source.path), source.path)
      end
      assert.equal("passed", (fake.replay(case)))
      local script = out:read "case-1/experiment.lua"
      local file, offset =
        out:read "case-1/buffer2.sample.npy", out:read("case-1/buffer2.sample.txt"):match "%d+"
      local at = select(2, string.unpack("<s2", file, 9)) + offset
      out:write(
        "case-1/buffer2.sample.npy",
        file:sub(1, at - 1) .. string.char(file:byte(at) ~ 1) .. file:sub(at + 1)
      )
      local outcome, replayed = fake.replay(case)
      assert.equal("failed", outcome)
      assert.matches(
        "a sample of buffer2 differs in 1 ",
        fake.finding(replayed, "replay-mismatch").message
      )
      out:write(
        "case-1/experiment.lua",
        (script:gsub('tc.file%("buffer2.npy"', '%0, { ranges = "buffer2.sample.txt" }'))
      )
      local run =
        texcost.run { "run", "--dry-run", "--out", scratch.new().root, case:path "experiment.lua" }
      assert.matches("only for `expect`", run.stderr)
    end
  )

  it("is left by a bulky profile with only what a replay needs of an output's start", function()
    for mode, name in pairs { adds = "buffer2", shifts = "buffer1" } do
      local out, result = profile({ "--max-size", "32" }, nil, mode)
      local bytes = 512 * lfs.attributes(out:path("case-1/" .. name .. ".npy"), "blocks")
      assert.equal(mode == "adds", bytes < MIB, mode)
      assert.equal(mode == "adds", out:read("case-1/experiment.lua"):find "save room" ~= nil)
      assert.is_false(out:exists("case-1/" .. name .. ".npy.whole"))
      local script = out:path "case-1/experiment.lua"
      local args = { "run", script, "--variants", "texture", "--out", scratch.new().root }
      local again, hashes = texcost.json(args, { env = fake.environment() }), {}
      assert.is_nil(fake.finding(again.cases[1], "replay-mismatch"))
      for _, source in ipairs(result.sources) do
        hashes[source.path:match "[^/]*$"] = source.hash
      end
      for _, source in ipairs(again.sources) do
        local file = source.path:match "[^/]*$"
        assert.equal(not file:find "sample" and source.hash or nil, hashes[file], file)
      end
    end
  end)

  it("is sampled all over the slices of a volume", function()
    local places, count = {}, 0
    for offset in profile({}, nil, "plain"):read("case-1/buffer2.sample.txt"):gmatch "(%d+) " do
      count = count + (places[offset % MIB] and 0 or 1)
      places[offset % MIB] = true
    end
    assert.equal(16, count) -- each 64 KiB of a slice of 512 by 512 floats
  end)

  it("is compared with a sample whose ranges end inside a vector", function()
    local out = captured "twins"
    local count = MIB // 12
    out:write("vectors.raw", out:read("buffer2.after.npy"):sub(-MIB):sub(1, 12 * count))
    out:write("start.raw", out:read("buffer2.npy"):sub(-MIB):sub(1, 12 * count))
    local fields = 'name = "buffer2", type = "uint3", data = tc.file("start.raw"), '
      .. 'expect = tc.file("vectors.raw", { ranges = "ranges.txt" })'
    local script = out:read("experiment.lua"):gsub('name = "buffer2",[^}]*', fields)
    out:write("experiment.lua", (script:gsub("262144 }", 3 * count .. " }")))
    out:write("ranges.txt", "65536 65536\n")
    assert.equal("passed", (fake.replay(out)))

    out:write("ranges.txt", "")
    local args = { "run", "--dry-run", "--out", scratch.new().root, out:path "experiment.lua" }
    assert.matches("expected lines of an offset and a length", texcost.run(args).stderr)
  end)

  it("stores only what changed of an output, and still checks all of it", function()
    local out = captured "steps"
    assert.is_true(lfs.attributes(out:path "buffer2.changed.npy", "blocks") * 512 < MIB // 8)
    assert.equal("passed", (fake.replay(out)))
    local script, before = out:read "experiment.lua", out:read "buffer2.npy"
    -- The replay starts from another last word than the one that is expected to stay.
    out:write("other.npy", before:sub(1, -2) .. "\1")
    out:write(
      "experiment.lua",
      (script:gsub('data = tc.file%("buffer2.npy"%)', 'data = tc.file("other.npy")'))
    )
    local outcome, case = fake.replay(out)
    assert.equal("failed", outcome)
    assert.matches("differs in 1 of 786433 ", fake.finding(case, "replay-mismatch").message)
    out:write("experiment.lua", script)
    replace(out, "buffer2.changed.txt", "")
    assert.equal("failed", (fake.replay(out)))
  end)

  it("takes no room for zeros, and leaves no memory pinned", function()
    local log = scratch.new { usage = "" }
    local out = captured("zeros", {}, { FAKE_GPU_USAGE = log:path "usage" })
    assert.equal("pinned 1\npinned -1\n", log:read("usage"):match "pinned.-\npinned.-\n")
    assert.equal("pinned -1", log:read("usage"):match ".*(pinned [^\n]*)")
    assert.is_true(out:exists "buffer2.after.npy" and not out:exists "buffer2.npy")
    assert.is_true(mib_on_disk(out) < 6)
    assert.equal("passed", (fake.replay(out)))
  end)

  it("is recorded and replayed where memory cannot be pinned", function()
    local env = { FAKE_GPU_UNPINNED = 1 }
    assert.equal("passed", (fake.replay(captured("zeros", {}, env), env)))
  end)

  it("gives each of two equal buffers its own type", function()
    local out = captured "twins"
    assert.matches("'|u1'", out:read("buffer1.npy"):sub(1, 128))
    assert.matches("'<u4'", out:read("buffer2.npy"):sub(1, 128))
    assert.equal("passed", (fake.replay(out)))
  end)

  it("is not replayed to be trimmed if that cannot pay", function()
    local out, run = captured "plain"
    assert.not_matches("finding what", run.stderr)
    assert.equal("passed", (fake.replay(out)))
  end)
end)

describe("the captures of a profile", function()
  it("share their files, count them once against --max-size, and each stand alone", function()
    -- Each launch reaches over 10 MiB, of which 3 are new.
    local out, result = profile { "--max-size", 15 }
    assert.equal(3, #result.cases)
    assert.is_true(mib_on_disk(out) < 18)
    for _, name in ipairs { "texture1.npy", "buffer1.npy" } do
      assert.equal(inode(out, "case-1/" .. name), inode(out, "case-3/" .. name))
      assert.equal("r--------", lfs.attributes(out:path("case-3/" .. name), "permissions"))
    end
    assert.are_not.equal(inode(out, "case-1/buffer2.npy"), inode(out, "case-3/buffer2.npy"))
    local moved = scratch.new()
    assert(os.rename(out:path "case-2", moved.root))
    shell.run { "rm", "-rf", out.root }
    assert.equal("passed", (fake.replay(moved)))
  end)
end)

describe("on a nearly full disk", function()
  it("a capture is refused before it takes a quarter of the room", function()
    local run, out = capture("steps", {}, { FAKE_DISK_MIB = 36 })
    assert.equal(2, run.status)
    assert.matches("no room for %d+ bytes .* three quarters", run.stderr)
    assert.equal(0, out:bytes())
    captured("zeros", {}, { FAKE_DISK_MIB = 36 })
  end)

  it("a profile's recordings take that quarter together", function()
    local _, result = profile({}, { FAKE_DISK_MIB = 42 })
    assert.equal(1, #result.cases)
  end)
end)

describe("a pool that is too large to record", function()
  it("gives a small capture of what the launch touches", function()
    local out, run = captured("pool", { "--max-size", 16 })
    assert.matches("--whole and a --max-size above", run.stderr, 1, true)
    assert.is_true(out:bytes() < 9 * MIB)
    local outcome, case = fake.replay(out)
    assert.same({ "passed", "table" }, { outcome, type(case.cost) })
  end)

  for mode, cause in pairs { near = "it touches other parts too", far = "its replay .* failed" } do
    it("is refused if the launch reaches " .. mode .. " past what was saved", function()
      local run, out = capture(mode, { "--max-size", 16 })
      assert.same({ 2, 0 }, { run.status, out:bytes() })
      assert.matches("allocation of 65536 MiB.*" .. cause .. ".*Raise %-%-max%-size", run.stderr)
    end)
  end

  it("is captured with a higher limit, as the refusal says", function()
    assert.equal("passed", (fake.replay(captured("far", { "--max-size", 256 }), nil)))
  end)
end)
