-- Input past a stated limit is refused, and input below it is taken, within a cap on memory and
-- processor time. Work that grew with the square of the input would run far past it.
local dir = require "pl.dir"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local CAP_MIB, CAP_S = 768, 10

local function capped(folder, args)
  local argv = { "prlimit", "--cpu=" .. CAP_S, "--core=0" }
  local env = { TEXCOST_CACHE_DIR = folder:path("cache") }
  -- ASan needs more address space than any cap leaves, so it enforces one of its own.
  if os.getenv("ASAN_OPTIONS") then
    env.ASAN_OPTIONS = os.getenv("ASAN_OPTIONS") .. ":hard_rss_limit_mb=" .. 2 * CAP_MIB
  else
    table.insert(argv, "--as=" .. (CAP_MIB << 20))
  end
  table.insert(argv, texcost.executable)
  return shell.run(table.move(args, 1, #args, #argv + 1, argv), { cwd = folder.root, env = env })
end

local function assert_refused(folder, args, pattern)
  local run = capped(folder, args)
  assert.equal(2, run.status, run.stderr)
  assert.matches(pattern, run.stderr)
end

local function repeated(count, piece)
  local pieces = {}
  for number = 1, count do
    pieces[number] = piece:gsub("#", number)
  end
  return table.concat(pieces)
end

local function ptx_of(body)
  return table.concat {
    ".version 8.0\n.target sm_75\n.address_size 64\n.entry k(.param .u64 t)\n{\n",
    ".reg .b64 h; .reg .f32 x, y, z, w, sum;\nld.param.u64 h, [t];\n",
    body,
    'st.global.f32 [h], sum;\n}\n.file 1 "k.cu"\n',
  }
end

local FETCH = "tex.1d.v4.f32.s32 {x, y, z, w}, [h, {#}];\nadd.f32 sum, sum, x;\n"
-- From a texture of its own, and so a site even without lines.
local OWN_FETCH = ".reg .b64 h#; ld.global.u64 h#, [h]; " .. FETCH:gsub("%[h,", "[h#,")

describe("a limit", function()
  it("on the size of files is met before they are read", function()
    local folder = scratch.new { ["k.cu"] = '#include "huge.h"\n', ["huge.json"] = "{" }
    local names = { "huge.cu", "huge.ptx", "huge.h", "huge.lua", "huge.json" }
    shell.run({ "truncate", "--size=8G", table.unpack(names) }, { cwd = folder.root })
    assert_refused(folder, { "stats", "huge.cu" }, "limit of 64 MiB")
    assert_refused(folder, { "stats", "huge.ptx" }, "limit of 64 MiB")
    assert_refused(folder, { "stats", "k.cu" }, "huge%.h.*limit of 64 MiB")
    assert_refused(folder, { "run", "huge.lua", "--dry-run" }, "64 MiB")
    assert_refused(folder, { "report", "huge.json" }, "512 MiB")
  end)

  it("is met by a file that never ends", function()
    for _, command in ipairs { "stats", "report" } do
      assert_refused(scratch.new(), { command, "/dev/zero" }, "/dev/zero")
    end
    assert_refused(scratch.new(), { "run", "/dev/zero", "--dry-run" }, "zero")
  end)

  it("on nesting is met in a result, a script and PTX", function()
    local folder = scratch.new {
      ["deep.json"] = '{"cases":' .. ("["):rep(1000000),
      ["deep.lua"] = "return " .. ("{"):rep(1000000),
      ["deep.ptx"] = ptx_of(("{"):rep(1000000)),
    }
    assert_refused(folder, { "report", "deep.json" }, "nested too deeply")
    assert_refused(folder, { "run", "deep.lua", "--dry-run" }, "deep%.lua")
    assert_refused(folder, { "stats", "deep.ptx" }, "the text ends inside a function")
  end)

  it("on a sweep's points is met before any is made", function()
    local folder = scratch.new {
      ["k.cu"] = "",
      ["wide.lua"] = [[
        local values = {}
        for n = 1, 10000 do values[n] = n end
        local sweep = { a = values, b = values, c = values, d = values, e = values }
        local tc = require "texcost"
        return tc.experiment { source = "k.cu", kernel = "k", sweep = sweep, launch = print }
      ]],
    }
    assert_refused(folder, { "run", "wide.lua", "--dry-run" }, "the limit is 100000")
  end)

  it("on fetch instructions is met, five times over", function()
    local folder = scratch.new { ["k.ptx"] = ptx_of(".loc 1 1 1\n" .. repeated(100000, FETCH)) }
    assert_refused(folder, { "stats", "k.ptx" }, "100000 fetch instructions; the limit is 20000")
  end)

  it("on sites is met, with lines or without", function()
    local folder = scratch.new {
      ["bare.ptx"] = ptx_of(repeated(20000, OWN_FETCH)),
      ["lines.ptx"] = ptx_of(repeated(20000, ".loc 1 # 1\n" .. FETCH)),
    }
    assert_refused(folder, { "stats", "bare.ptx" }, "20000 sites; the limit is 2000")
    assert_refused(folder, { "stats", "lines.ptx" }, "20000 sites; the limit is 2000")
  end)

  it("on sites is met by run before the slow build for types", function()
    local folder = scratch.new {
      ["taps.inc"] = repeated(2001, "sum += TAP(#);\n"),
      ["k.cu"] = [[
        #define TAP(n) tex1Dfetch<float>(t, threadIdx.x + n)
        __global__ void k(cudaTextureObject_t t, float *out) {
          float sum = 0;
          #include "taps.inc"
          *out = sum;
        }
      ]],
      ["e.lua"] = [[
        local tc = require "texcost"
        local launch = { grid = 1, block = 1, args = { tc.null, tc.null } }
        return tc.experiment { source = "k.cu", kernel = "k", launch = launch }
      ]],
    }
    assert_refused(folder, { "stats", "k.cu" }, "2001 sites; the limit is 2000")
    local builds = dir.getfiles(folder:path "cache")
    assert_refused(folder, { "run", "e.lua", "--dry-run" }, "2001 sites; the limit is 2000")
    assert.equal(#builds, #dir.getfiles(folder:path "cache"))
  end)

  it("on sites is not met at the limit itself", function()
    local run =
      capped(scratch.new { ["k.ptx"] = ptx_of(repeated(2000, OWN_FETCH)) }, { "stats", "k.ptx" })
    assert.equal(0, run.status, run.stderr)
    assert.matches("k.ptx:4006", run.stdout, 1, true)
  end)
end)
