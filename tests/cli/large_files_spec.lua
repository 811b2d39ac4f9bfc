-- A data file is read once for all the cases that use it, and each still gets the right values.
local fake = require "fake"
local scratch = require "support.scratch"
local shell = require "support.shell"

local MIB = 1 << 20
-- More than texcost keeps on the GPU without a use for it.
local LARGE = 80 * MIB

local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment {
  source = "lookup.cu",
  kernel = "lookup",
  variants = { "texture" },
  sweep = { n = { 1, 2, 3, 4 } },
  launch = function(p)
    local volume = tc.texture { type = "float", size = 32 }
    local out = tc.buffer { type = "float", count = 32 }
    local setup
    BODY
    local timed = { grid = 1, block = 32, args = { volume, out } }
    return setup and { { setup = true, grid = 1, block = 32, args = timed.args }, timed } or timed
  end,
}
]]

local KERNEL = [[
__global__ void lookup(cudaTextureObject_t volume, float *out)
{
    out[threadIdx.x] = FETCH;
}
]]

describe("a data file that several cases use", function()
  local folder

  lazy_setup(function()
    folder = scratch.new {
      ["a.raw"] = ("a"):rep(LARGE),
      ["b.raw"] = ("b"):rep(LARGE),
      ["small.raw"] = ("abcd"):rep(33),
      ["other.raw"] = ("wxyz"):rep(32),
      ["zeros.raw"] = ("\0"):rep(128),
      ["changing.raw"] = ("1"):rep(128),
    }
    -- The times of a file that has only just changed are not trusted.
    shell.run { "sleep", 3 }
  end)

  -- Returns the run, and the MiB that it uploaded.
  local function run(body, flags, env, fetch)
    folder:write("lookup.lua", (EXPERIMENT:gsub("BODY", { BODY = body })))
    folder:write("lookup.cu", (KERNEL:gsub("FETCH", fetch or "tex1D<float>(volume, 0.5f)")))
    env = env or {}
    env.FAKE_GPU_UPLOAD_LOG = folder:write("uploads", "")
    local done, bytes = fake.run(folder, flags, env), 0
    for size in folder:read("uploads"):gmatch("%d+") do
      bytes = bytes + tonumber(size)
    end
    return done, bytes // MIB
  end

  local function uploaded(...)
    local done, mib = run(...)
    assert.equal(0, done.status, done.stderr)
    return mib
  end

  local function saved(case)
    return folder:read(("out/case-%d/texture/out.npy"):format(case)):sub(-128)
  end

  -- The fake's arrays and the cache's flush take no room, and texcost's own buffers take little.
  local function room_for(copies)
    return { FAKE_GPU_MIB = copies * LARGE // MIB + 40 }
  end

  it("is uploaded once to a buffer, with no further copy on the GPU", function()
    assert.equal(
      80,
      uploaded("out = tc.buffer { type = 'float', data = tc.file 'a.raw' }", {}, room_for(2))
    )
  end)

  it("is uploaded once to an array, with its mip levels", function()
    local body =
      "volume = tc.texture { type = 'uint', size = { 5120, 4096 }, data = tc.file 'a.raw', %s }"
    local fetch = "tex2D<unsigned>(volume, 0.5f, 0.5f)"
    assert.equal(80, uploaded(body:format "", {}, room_for(1), fetch))
    assert.equal(100, uploaded(body:format "levels = 2", {}, {}, fetch))
  end)

  it("is uploaded once if it is read-only, under any name that a new link gives it", function()
    shell.run({ "sh", "-c", "chmod 400 b.raw && ln b.raw link.raw" }, { cwd = folder.root })
    local body = "out = tc.buffer { data = tc.file(p.n < 3 and 'b.raw' or 'link.raw') }"
    assert.equal(80, uploaded(body))
  end)

  it("has the hash that earlier results gave it", function()
    local hashes = {}
    for _, source in ipairs(run("out = tc.buffer { data = tc.file 'a.raw' }").result.sources) do
      hashes[source.path] = source.hash
    end
    assert.equal("305b57b634d8a0daf0ccc58291ed2d1a", hashes["a.raw"])
  end)

  it("makes room for the next one", function()
    local body =
      "out = tc.buffer { type = 'float', data = tc.file(p.n < 3 and 'a.raw' or 'b.raw') }"
    assert.equal(160, uploaded(body, {}, room_for(2)))
  end)

  it("is uploaded again where keeping it would take a further copy", function()
    local body = "setup, out = true, tc.buffer { type = 'float', data = tc.file 'a.raw' }"
    assert.equal(320, uploaded(body, {}, room_for(2)))
  end)

  it("is read from the disk once for its hash, and once for its values", function()
    local body = [[
      out = tc.buffer { type = 'float', data = tc.file 'a.raw' }
      local read = io.open("/proc/self/io"):read("a"):match("rchar: (%d+)")
      assert(tonumber(read) < 3 * 80 << 20, "it was read again")
    ]]
    uploaded(body)
    uploaded(body, { "--dry-run" })
  end)

  it("gives each case the values that it asks for", function()
    uploaded(
      [[
      local data = p.n == 2 and tc.file "other.raw"
        or tc.file("small.raw", { offset = 4, endian = p.n == 3 and "big" or "little" })
      out = tc.buffer { name = "out", type = "int", data = data }
    ]],
      { "--save-buffers" }
    )
    for case, word in ipairs { "abcd", "wxyz", "dcba", "abcd" } do
      assert.equal(word:rep(32), saved(case))
    end
  end)

  it("does not pass on what an earlier case wrote", function()
    local body = "setup, out = p.n == 2, tc.buffer { name = 'out', data = tc.file 'zeros.raw' }"
    uploaded(body, { "--save-buffers" }, { FAKE_GPU_WRITES = "0 4" })
    for case, launches in ipairs { "\1", "\2", "\1", "\1" } do
      assert.equal(launches:rep(4) .. ("\0"):rep(124), saved(case))
    end
  end)

  it("fails the cases after it changes", function()
    -- Only the process that has the GPU changes it, and not those that compile ahead.
    local done = run [[
      if p.n == 3 and io.open("/proc/self/maps"):read("a"):find("libfake_cuda") then
        io.open("changing.raw", "r+"):write("2"):close()
      end
      out = tc.buffer { data = tc.file "changing.raw" }
    ]]
    for case, status in ipairs { "ok", "ok", "failed", "failed" } do
      assert.equal(status, done.result.cases[case].status)
    end
  end)
end)
