-- Runs that share an --out, one after another or at once, lose none of each other's measurements.
local dir = require "pl.dir"
local fake = require "fake"
local json = require "dkjson"
local lfs = require "lfs"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local FULL_GPU = { FAKE_GPU_FAULT = "texture memory" }

local function run(folder, status, flags, env)
  local done = fake.run(folder, flags, env)
  assert.equal(status, done.status, done.stderr)
  return done
end

-- The indices of the measured cases in a folder, whose report must be that of its result.
local function measured(folder, name)
  local args = { "report", folder:path(name .. "/result.json"), "--html", "-" }
  assert.equal(texcost.run(args).stdout, folder:read(name .. "/report.html"))
  local indices = {}
  for _, case in ipairs(json.decode(folder:read(name .. "/result.json")).cases) do
    indices[#indices + 1] = case.status == "ok" and case.index or nil
  end
  return indices
end

-- Starts a run, and waits until it hangs in case 3 with the cases before that saved.
local function start_stuck(folder)
  local env = { FAKE_GPU_FAULT = "texture endless 3", FAKE_GPU_STUCK = folder:path("stuck") }
  local process = fake.start(folder, {}, env)
  fake.wait_until("it hangs in case 3", function()
    local found, page = pcall(folder.read, folder, "out/report.html")
    return folder:exists("stuck") and found and page:find("Only 2 of 3")
  end)
  return process
end

describe("a rerun", function()
  local folder, before

  before_each(function()
    folder = fake.project()
    run(folder, 0, { "--json", "copy.json" })
    before = folder:read("out/result.json")
  end)

  it("that repeats every measurement replaces the result, and leaves nothing else", function()
    assert.equal(7, run(folder, 0, { "--seed", "7" }).result.seed)
    assert.same({ 1, 2, 3 }, measured(folder, "out"))
    assert.equal(2, #dir.getallfiles(folder:path("out")))
  end)

  it("on a full GPU leaves the result as it is", function()
    local full = run(folder, 1, { "--json", "copy.json" }, FULL_GPU)
    assert.matches("nothing was measured, so the result in out is left", full.stderr)
    run(folder, 1, { "--json", "out/result.json" }, FULL_GPU)
    assert.equal(before, folder:read("out/result.json"))
    assert.equal(before, folder:read("copy.json"))
    assert.same({ 1, 2, 3 }, measured(folder, "out"))
  end)

  it("that measures less keeps the earlier result, however often", function()
    local partial = run(folder, 1, {}, { FAKE_GPU_FAULT = "texture address 2" })
    assert.matches("kept in out/earlier-1", partial.stderr, 1, true)
    assert.same({ 1, 3 }, measured(folder, "out"))
    run(folder, 0, { "--set", "n=1" })
    run(folder, 0, { "--set", "n=1", "--variants", "texture" })
    assert.equal(before, folder:read("out/earlier-1/result.json"))
    assert.same({ 1, 3 }, measured(folder, "out/earlier-2"))
    assert.same({ 1 }, measured(folder, "out/earlier-3"))
  end)

  it("that is interrupted keeps the earlier result, and can be resumed", function()
    local process = start_stuck(folder)
    process:signal("KILL")
    process:finish()
    assert.same({ 1, 2 }, measured(folder, "out"))
    assert.equal(before, folder:read("out/earlier-1/result.json"))
    run(folder, 0, { "--resume" }, { FAKE_GPU_FAULT = "texture address 1" })
    assert.same({ 1, 2, 3 }, measured(folder, "out"))
  end)

  it("of another kernel under the same path keeps the earlier result", function()
    folder:write("lookup.cu", (fake.KERNEL:gsub("lookup", "other")))
    folder:write("lookup.lua", (fake.experiment():gsub('"lookup"', '"other"')))
    run(folder, 0)
    assert.equal(before, folder:read("out/earlier-1/result.json"))
  end)

  it("keeps a result that it cannot read", function()
    local newer = before:gsub('"format": 1', '"format": 99')
    folder:write("out/result.json", newer)
    run(folder, 0)
    assert.equal(newer, folder:read("out/earlier-1/result.json"))
  end)

  it("goes to a subfolder while another run has the folder", function()
    local process = start_stuck(folder)
    local second, resumed = fake.run(folder), fake.run(folder, { "--resume" })
    process:signal("KILL")
    process:finish()
    assert.matches("results go to out/run-2", second.stderr, 1, true)
    assert.equal(2, resumed.status)
    assert.same({ 1, 2, 3 }, measured(folder, "out/run-2"))
    assert.same({ 1, 2 }, measured(folder, "out"))
  end)
end)

describe("shards with one --out", function()
  local FIRST_CASE_FAILS = { FAKE_GPU_FAULT = "texture address 1" }

  it("are both kept, and each can be resumed or run again", function()
    local folder = fake.project()
    run(folder, 1, { "--shard", "1/2" }, { FAKE_GPU_FAULT = "texture address 3" })
    run(folder, 0, { "--shard", "2/2" })
    assert.same({ 1, 2 }, measured(folder, "out"))
    run(folder, 0, { "--shard", "1/2", "--resume" }, FIRST_CASE_FAILS)
    run(folder, 0, { "--shard", "1/2" })
    run(folder, 1, { "--shard", "2/2" }, FULL_GPU)
    assert.same({ 1, 2, 3 }, measured(folder, "out"))
    assert.equal(6, #dir.getallfiles(folder:path("out")))
  end)

  it("are all kept when they run at once", function()
    local folder, processes = fake.project(), {}
    for index = 1, 4 do
      processes[index] = fake.start(folder, { "--shard", index .. "/4", "--resume" })
    end
    for _, process in ipairs(processes) do
      local done = process:finish()
      assert.equal(0, done.status, done.stderr)
    end
    assert.same({ 1, 2, 3 }, measured(folder, "out"))
  end)

  it("are kept apart if they cannot be merged", function()
    local folder = fake.project()
    run(folder, 0, { "--shard", "1/2" })
    local cold = run(folder, 0, { "--shard", "2/2", "--cache", "cold" })
    assert.matches("leaves out out/shard-1-of-2", cold.stderr, 1, true)
    assert.same({ 1, 3 }, measured(folder, "out/shard-1-of-2"))
    assert.same({ 2 }, measured(folder, "out"))
  end)

  it("keep the result of a whole sweep that was there", function()
    local folder = fake.project()
    run(folder, 0)
    run(folder, 0, { "--shard", "2/2" })
    assert.same({ 1, 2, 3 }, measured(folder, "out/earlier-1"))
  end)
end)

describe("two experiments of one name", function()
  local function measure(folder, version, ...)
    folder:write(version .. "/lookup.cu", fake.KERNEL)
    folder:write(version .. "/lookup.lua", fake.experiment())
    local args = { "run", version .. "/lookup.lua", "--set", "n=1", ... }
    return texcost.json(args, { cwd = folder.root, env = fake.environment() }).seed
  end

  local function seed_in(folder, name)
    return json.decode(folder:read(name .. "/result.json")).seed
  end

  it("each keep a default folder of their own", function()
    local folder = scratch.new()
    measure(folder, "v1", "--seed", "1")
    measure(folder, "v2", "--seed", "2")
    assert.same({ 1, 2 }, { seed_in(folder, "out/lookup"), seed_in(folder, "out/lookup-2") })
    measure(folder, "v2", "--seed", "3")
    assert.same({ 1, 3 }, { seed_in(folder, "out/lookup"), seed_in(folder, "out/lookup-2") })
    assert.equal(4, #dir.getallfiles(folder:path "out"))
  end)

  it("keep their shards apart, and each resumes its own", function()
    local folder = scratch.new()
    measure(folder, "v1", "--seed", "1", "--shard", "1/2")
    measure(folder, "v2", "--seed", "2", "--shard", "1/2")
    measure(folder, "v2", "--shard", "2/2")
    assert.is_true(folder:exists "out/lookup-2/shard-2-of-2/result.json")
    assert.equal(1, measure(folder, "v1", "--shard", "1/2", "--resume"))
    assert.equal(2, measure(folder, "v2", "--shard", "1/2", "--resume"))
  end)

  it("leave alone the default folder of a profile of that name", function()
    local folder = scratch.new()
    local args = { "profile", "--out", "out/lookup", "--", fake.program "pipeline", "early" }
    texcost.run(args, { cwd = folder.root, env = fake.environment() })
    local profile = folder:read "out/lookup/result.json"
    measure(folder, "v1", "--seed", "1")
    assert.equal(profile, folder:read "out/lookup/result.json")
    assert.equal(1, seed_in(folder, "out/lookup-2"))
  end)

  it("do not replace each other in one --out", function()
    local folder = scratch.new()
    measure(folder, "v1", "--seed", "1", "--out", "o")
    measure(folder, "v2", "--seed", "2", "--out", "o")
    assert.same({ 1, 2 }, { seed_in(folder, "o/earlier-1"), seed_in(folder, "o") })
  end)
end)

describe("the permissions of outputs", function()
  local SAVING, BUFFER = { "--set", "n=1", "--save-buffers" }, "out/case-1/texture/out.npy"

  local function readers(folder, name)
    return lfs.attributes(folder:path(name), "permissions"):sub(4)
  end

  it("are no wider than those of the source, in reports of the result too", function()
    local folder = fake.project()
    shell.run { "chmod", "600", folder:path "lookup.cu" }
    run(folder, 0, { "--set", "n=1", "--json", "copy.json" })
    texcost.run({ "report", "copy.json", "--html", "copy.html" }, { cwd = folder.root })
    for _, name in ipairs { "out/result.json", "out/report.html", "copy.json", "copy.html" } do
      assert.equal("------", readers(folder, name), name)
    end
  end)

  it("are no wider than those of the data, in saved buffers", function()
    local folder = fake.project()
    local script = fake.experiment():gsub("size = 32,", "%0 data = tc.file 'scan.raw',")
    folder:write("lookup.lua", script)
    shell.run { "chmod", "600", folder:write("scan.raw", ("\0"):rep(128)) }
    run(folder, 0, SAVING)
    assert.equal("------", readers(folder, BUFFER))
  end)

  it("stay as the user has narrowed them", function()
    local folder, names = fake.project(), { "out/result.json", "out/report.html", BUFFER }
    run(folder, 0, SAVING)
    for _, name in ipairs(names) do
      assert.equal(readers(folder, "lookup.cu"), readers(folder, name), name)
      shell.run { "chmod", "600", folder:path(name) }
    end
    run(folder, 0, SAVING)
    for _, name in ipairs(names) do
      assert.equal("------", readers(folder, name), name)
    end
  end)
end)

describe("--resume", function()
  local RESUME = { "--set", "n=1", "--resume" }

  it("refuses a header that is new", function()
    local folder = fake.project()
    local optional = '#if __has_include("new.h")\n#include "new.h"\n#endif\n'
    folder:write("lookup.cu", optional .. fake.KERNEL)
    run(folder, 0, RESUME)
    folder:write("new.h", "#define threadIdx blockIdx\n")
    assert.matches("the launch of case 1 has changed", run(folder, 2, RESUME).stderr)
  end)

  it("refuses a file that the script reads for itself, once that has changed", function()
    local folder = fake.project()
    local script = fake.experiment():gsub("size = 32,", "%0 data = io.open('value'):read 'n',")
    folder:write("lookup.lua", script)
    folder:write("value", "1")
    run(folder, 0, RESUME)
    run(folder, 0, RESUME)
    folder:write("value", "2")
    assert.matches("value has changed", run(folder, 2, RESUME).stderr)
  end)

  it("refuses another launch, whatever the script took it from", function()
    local folder = fake.project()
    folder:write("lookup.lua", (fake.experiment():gsub("block = 32", "block = os.getenv 'B' + 0")))
    run(folder, 0, RESUME, { B = "32" })
    assert.matches("launch of case 1 has changed", run(folder, 2, RESUME, { B = "16" }).stderr)
  end)

  it("refuses data that the script computes from a variable, once that has changed", function()
    local folder = fake.project()
    local data = "size = 32, data = function() return os.getenv 'V' + 0 end,"
    folder:write("lookup.lua", (fake.experiment():gsub("size = 32,", data)))
    run(folder, 0, RESUME, { V = "1" })
    run(folder, 0, RESUME, { V = "1", UNREAD = "2" })
    assert.matches("variable V has changed", run(folder, 2, RESUME, { V = "2" }).stderr)
  end)

  it("refuses another kernel of the same file", function()
    local folder = fake.project()
    folder:write("lookup.cu", fake.KERNEL .. fake.KERNEL:gsub("lookup", "other"))
    folder:write("lookup.lua", (fake.experiment():gsub('"lookup"', "os.getenv 'K'")))
    run(folder, 0, RESUME, { K = "lookup" })
    assert.matches("launch of case 1 has changed", run(folder, 2, RESUME, { K = "other" }).stderr)
  end)

  it("refuses another data file, though the first is still there", function()
    local folder = fake.project()
    local script = fake.experiment():gsub("size = 32,", "%0 data = tc.file(os.getenv 'D'),")
    folder:write("lookup.lua", script)
    local first, second = folder:write("a/x.raw", ("a"):rep(128)), ("b"):rep(128)
    run(folder, 0, RESUME, { D = first })
    run(folder, 0, RESUME, { D = first })
    local refused = run(folder, 2, RESUME, { D = folder:write("b/x.raw", second) })
    assert.matches("launch of case 1 has changed", refused.stderr)
  end)

  it("takes a script that reads /proc, whose files change by themselves", function()
    local folder = fake.project()
    folder:write("lookup.lua", "io.open('/proc/self/stat'):close()\n" .. fake.experiment())
    run(folder, 0, RESUME)
    run(folder, 0, RESUME, FULL_GPU)
    assert.same({ 1 }, measured(folder, "out"))
  end)

  it("takes a result that has no fingerprints, if its files have not changed", function()
    local folder = fake.project()
    run(folder, 0, RESUME)
    local text, count = folder:read("out/result.json"):gsub('"fingerprint": "%x+",', "")
    assert.equal(1, count)
    folder:write("out/result.json", text)
    run(folder, 0, RESUME, FULL_GPU)
  end)

  it("takes a project that has moved with a variant beside the script's folder", function()
    local fields = 'variants = { tc.variant { name = "mine", source = "../mine.cu" } },'
    local place = scratch.new {
      ["old/run/lookup.cu"] = "namespace {\n" .. fake.KERNEL .. "}\n",
      ["old/run/lookup.lua"] = fake.experiment(fields),
      ["old/mine.cu"] = '#include "gmem.cu"\n',
    }
    local function resume(name, env)
      local options = { cwd = place:path(name), env = fake.environment(env) }
      return texcost.json({ "run", "run/lookup.lua", table.unpack(RESUME) }, options).seed
    end
    local seed = resume "old"
    assert(os.rename(place:path "old", place:path "new"))
    assert.equal(seed, resume("new", FULL_GPU))
  end)

  it("takes a project that has moved", function()
    local folder, moved = fake.project(), scratch.new()
    run(folder, 0, RESUME)
    shell.run { "cp", "-r", folder.root .. "/.", moved.root }
    run(moved, 0, RESUME, FULL_GPU)
    assert.is_false(moved:exists "out/earlier-1")
  end)

  it("refuses a changed header of a user's variant, until it is put back", function()
    local folder = fake.project 'variants = { tc.variant { name = "mine", source = "v/mine.cu" } },'
    folder:write("v/mine.cu", '#include "outer.h"\n#include "gmem.cu"\n')
    folder:write("v/outer.h", "#include <inner.h>\n")
    folder:write("v/inner.h", "// 1\n")
    local flags = { "--set", "n=1", "--resume" }
    run(folder, 0, flags)
    folder:write("v/inner.h", "// 2\n")
    assert.matches("v/inner.h has changed", run(folder, 2, flags).stderr, 1, true)
    folder:write("v/inner.h", "// 1\n")
    run(folder, 0, flags)
  end)
end)
