-- Work that large inputs must be spared. bench/speed/sizes.py has the times.
local cache = require "support.cache"
local fake = require "fake"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local entries_with = cache.entries_with

local function stats(folder, flags, env)
  env = fake.environment(env)
  env.TEXCOST_CACHE_DIR = folder:path "cache"
  return texcost.json(
    { "stats", "k.cu", table.unpack(flags or {}) },
    { cwd = folder.root, env = env }
  )
end

describe("stats", function()
  it("makes the debug build only for a mark that has no fetch", function()
    local folder = scratch.new { ["k.cu"] = fake.KERNEL }
    assert.same({}, stats(folder).cases[1].findings)
    assert.equal(0, #entries_with(".debug_info", folder))
    folder:write("k.cu", (fake.KERNEL:gsub("out%[threadIdx.x%] =", "float unused =")))
    assert.is_not_nil(fake.finding(stats(folder).cases[1], "dead-site"))
    assert.equal(1, #entries_with(".debug_info", folder))
  end)

  it("assembles only the kernel that is named", function()
    local folder = scratch.new { ["k.cu"] = fake.KERNEL .. fake.KERNEL:gsub("lookup", "other") }
    local alone = stats(folder, { "--kernel", "other" }).cases[1]
    assert.equal(0, #entries_with("entry function '_Z6lookup", folder))
    local all = stats(folder).cases
    assert.equal(1, #entries_with("entry function '_Z6lookup", folder))
    assert.same(all[2].variants, alone.variants)
  end)

  it("keeps nvcc's build though a macro names a header, until that is edited", function()
    local folder = scratch.new {
      ["k.cu"] = '#include <stdio.h>\n#define PLUGIN "count.h"\n#include PLUGIN\n'
        .. fake.KERNEL:gsub("= tex", "= EXTRA tex"),
      ["count.h"] = "#define EXTRA\n",
    }
    local function instructions_and_compilers()
      local case = stats(folder, {}, { FAKE_COMPILER_LOG = folder:write("log", "") }).cases[1]
      return { case.sites[1].instructions, folder:read "log" }
    end
    -- The first nvcc of each run only preprocesses.
    assert.same({ 1, "nvcc\nnvcc\nptxas\n" }, instructions_and_compilers())
    assert.same({ 1, "nvcc\n" }, instructions_and_compilers())
    folder:write("count.h", "#define EXTRA tex1Dfetch<float>(table, 99) +\n")
    assert.same({ 2, "nvcc\nnvcc\nptxas\n" }, instructions_and_compilers())
  end)
end)

describe("a compiler that hangs", function()
  it("is waited for once, though a fork compiles ahead, and the wait is reported", function()
    local folder = fake.project()
    local started = os.time()
    local run = fake.run(folder, { "--set", "n=1", "--timeout=1.5" }, {
      FAKE_COMPILER_FAULT = "ptxas hang",
      TEXCOST_CACHE_DIR = folder:path "cache",
    })
    assert.matches("ptxas did not finish within 12 s", run.result.cases[1].error)
    assert.is_true(os.time() - started < 24)
    assert.matches("case 1 has taken 1%d s so far, and is at the step 'plan'", run.stderr)
  end)

  it("is reported in a dry run too, and no other is tried", function()
    local folder = fake.project()
    folder:write("lookup.cu", '#include "pipe.h"\n')
    require("support.shell").run { "mkfifo", folder:path "pipe.h" }
    local flags = { "--dry-run", "--set", "n=1", "--timeout=1.5" }
    local run = fake.run(folder, flags, { FAKE_COMPILER_LOG = folder:write("log", "") })
    assert.matches("NVRTC has taken 1%d s so far.*NVRTC did not finish", run.stderr)
    assert.equal("", folder:read "log")
  end)
end)

describe("the probe and the shadow", function()
  local function untimed_builds(fetches)
    local folder = fake.project()
    local loop = ("#pragma unroll\nfor (int i = 0; i < %d; i++) out[i] ="):format(fetches)
    local kernel = fake.KERNEL:gsub("out%[threadIdx.x%] =", loop)
    folder:write("lookup.cu", (kernel:gsub("threadIdx.x", "threadIdx.x + i")))
    local run = fake.run(folder, { "--set", "n=1" }, { TEXCOST_CACHE_DIR = folder:path "cache" })
    assert.same(fake.usual_times(1), fake.times(run.result.cases[1]), run.stderr)
    local builds = entries_with("// kind: probe", folder)
    builds[#builds + 1] = entries_with("// kind: shadow", folder)[1]
    return builds, folder
  end

  it("are pasted in a kernel of ordinary size", function()
    local builds, folder = untimed_builds(8)
    assert.same({ 2, 0 }, { #builds, #entries_with("texcost_fetch0", folder) })
  end)

  it("are called in a large one, each instruction with its own part of the block", function()
    local builds, folder = untimed_builds(161)
    assert.same({ 2, 2 }, { #builds, #entries_with("texcost_fetch0", folder) })
    for _, entry in ipairs(builds) do
      local ptx, offsets = entry:match(".*(%.version.*)"), {} -- the fake toolkit appends it
      for offset in ptx:gmatch("mov.u64 %%tc_own, (%d+);") do
        offsets[#offsets + 1] = tonumber(offset)
      end
      assert.equal(161, #offsets)
      assert.is_true(offsets[2] > offsets[1])
      assert.equal(offsets[1] + 160 * (offsets[2] - offsets[1]), offsets[161])
      assert.equal(1, select(2, ptx:gsub(" tex%.1d", "")))
    end
  end)
end)
