-- The compile cache, seen through how often ptxas is started.
local dir = require "pl.dir"
local fake = require "fake"
local path = require "pl.path"
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local SOURCE = [[
#include "outer.h"
__global__ void k(cudaTextureObject_t t, float *out)
{
    for (int i = 0; i < COUNT * MORE; i++)
        out[i] = tex1Dfetch<float>(t, i);
}
]]

describe("the compile cache", function()
  local folder

  local function environment(more)
    local env = fake.environment(more)
    env.TEXCOST_CACHE_DIR, env.FAKE_COMPILER_LOG = folder:path("cache"), folder:path("log")
    return env
  end

  local function compilations()
    return select(2, folder:read("log"):gsub("\n", ""))
  end

  -- Gives the number of fetch instructions, and of compilations.
  local function stats(flags, env)
    folder:write("log", "")
    local args = { "stats", "k.cu", "-I", "include", table.unpack(flags or { "-DMORE=1" }) }
    local result = texcost.json(args, { cwd = folder.root, env = environment(env) })
    return result.cases[1].sites[1].instructions, compilations()
  end

  local function entries()
    return dir.getfiles(folder:path("cache"), "*.entry")
  end

  before_each(function()
    folder = scratch.new {
      ["k.cu"] = SOURCE,
      ["include/outer.h"] = '#include "inner.h"\n',
      ["include/inner.h"] = "#define COUNT 2\n",
    }
    local instructions, compiled = stats()
    assert.equal(2, instructions)
    assert.is_true(compiled > 0)
  end)

  it("spares a second run all compiling", function()
    assert.same({ 2, 0 }, { stats() })
  end)

  it("does not build a file with host code again, even if that tells the time", function()
    local host = "#include <stdio.h>\nint main() { puts(__TIME__); }\n"
    folder:write("k.cu", host .. SOURCE)
    stats()
    local count = #entries()
    os.execute("sleep 1")
    assert.same({ 2, 1 }, { stats() }) -- the preprocessor
    assert.equal(count, #entries())
  end)

  it("lets only the user read its entries", function()
    assert.is_string(entries()[1])
    for _, entry in ipairs(entries()) do
      assert.equal("rw-------", require("lfs").attributes(entry, "permissions"))
    end
  end)

  it("misses when a header's header is edited, even with its size and time kept", function()
    local header = folder:path("include/inner.h")
    local modified = path.getmtime(header)
    folder:write("include/inner.h", "#define COUNT 3\n")
    require("lfs").touch(header, modified)
    assert.equal(3, (stats()))
  end)

  it("misses when a new header hides the old one", function()
    folder:write("outer.h", "#define COUNT 4\n")
    assert.equal(4, (stats()))
  end)

  it("misses when a header that a macro names is edited", function()
    folder:write("include/outer.h", '#define INNER "inner.h"\n#include INNER\n')
    assert.equal(2, (stats()))
    folder:write("include/inner.h", "#define COUNT 3\n")
    assert.equal(3, (stats()))
  end)

  for _, test in ipairs { '__has_include("extra.h")', "0 || __has_include ( <extra.h> )" } do
    it("misses when a header appears for " .. test, function()
      local header = "#if %s\n#define COUNT 3\n#else\n#define COUNT 2\n#endif\n"
      local fallback = "#ifndef __has_include\n#define __has_include(x) 0\n#endif\n"
      folder:write("include/inner.h", fallback .. header:format(test))
      assert.equal(2, (stats()))
      local count = #entries()
      folder:write("include/extra.h", "")
      assert.equal(3, (stats()))
      assert.is_true(#entries() > count)
      os.remove(folder:path("include/extra.h"))
      assert.equal(2, (stats()))
    end)
  end

  it("does not grow with each run when a macro names a header", function()
    local project = fake.project 'variants = { tc.variant { name = "mine", source = "mine.cu" } },'
    local by_macro = '#define HEADER "empty.h"\n#include HEADER\n'
    project:write("empty.h", "")
    project:write("lookup.cu", by_macro .. fake.KERNEL)
    project:write("mine.cu", by_macro .. '#include "gmem.cu"\n')
    local function entries_after_run()
      assert.equal(0, fake.run(project, { "--dry-run", "--set", "n=1" }, environment()).status)
      return #entries()
    end
    assert.equal(entries_after_run(), entries_after_run())
    local needs_nvcc = "#include <stdio.h>\nnamespace { __device__ int hidden; }\n"
    project:write(
      "lookup.cu",
      by_macro .. needs_nvcc .. fake.KERNEL:gsub("= tex", "= hidden++ + tex")
    )
    assert.equal(entries_after_run(), entries_after_run())
  end)

  it("misses when a header of a user's variant is edited", function()
    local project =
      fake.project 'variants = { tc.variant { name = "mine", source = "v/mine.cu" } },'
    project:write("v/mine.cu", "#include <inner.h>\n")
    project:write("v/inner.h", '#include "gmem.cu"\n')
    local function dry_run()
      local args = { "run", "lookup.lua", "--dry-run", "--set", "n=1" }
      return texcost.run(args, { cwd = project.root, env = environment() })
    end
    assert.equal(0, dry_run().status)
    project:write("v/inner.h", "#error edited\n")
    local run = dry_run()
    assert.matches("edited", run.stdout .. run.stderr)
  end)

  it("misses when a macro or the architecture changes", function()
    assert.equal(4, (stats { "-DMORE=2" }))
    assert.is_true(select(2, stats { "-DMORE=1", "--arch", "sm_75" }) > 0)
  end)

  it("rebuilds entries that are empty, cut short, altered or another's", function()
    for _, damage in ipairs {
      function()
        return ""
      end,
      function(bytes)
        return bytes:sub(1, #bytes // 2)
      end,
      function(bytes)
        return bytes:sub(1, -2) .. "\1"
      end,
      function(_, anothers)
        return anothers
      end,
    } do
      local files, contents = entries(), {}
      for place, entry in ipairs(files) do
        contents[place] = utils.readfile(entry, true)
      end
      for place, entry in ipairs(files) do
        utils.writefile(entry, damage(contents[place], contents[place % #files + 1]), true)
      end
      local instructions, compiled = stats()
      assert.equal(2, instructions)
      assert.is_true(compiled > 0)
    end
    assert.same({ 2, 0 }, { stats() })
  end)

  it("keeps within TEXCOST_CACHE_MIB by dropping the oldest, and only its own files", function()
    local bytes = 0
    for _, entry in ipairs(entries()) do
      bytes = bytes + path.getsize(entry)
      require("lfs").touch(entry, os.time() - 3600)
    end
    folder:write("cache/notes.txt", ("x"):rep(bytes))
    local limit = bytes * 1.25
    stats({ "-DMORE=2" }, { TEXCOST_CACHE_MIB = ("%.6f"):format(limit / (1 << 20)) })
    for _, entry in ipairs(entries()) do
      limit = limit - path.getsize(entry)
    end
    assert.is_true(limit >= 0)
    assert.same({ 4, 0 }, { stats { "-DMORE=2" } })
    assert.is_true(folder:exists("cache/notes.txt"))
  end)

  it("names the remedy when it cannot be made", function()
    local env = { TEXCOST_CACHE_DIR = folder:path("k.cu/cache") }
    local run = texcost.run({ "stats", "k.cu" }, { cwd = folder.root, env = env })
    assert.equal(1, run.status)
    assert.matches("Set TEXCOST_CACHE_DIR", run.stderr)
  end)

  it("lets concurrent runs share the work, and misses when an option changes", function()
    local project, flags = fake.project(), { "--dry-run", "--set", "n=1" }
    local function compiled_by(runs)
      folder:write("log", "")
      local processes = {}
      for number = 1, runs do
        processes[number] = fake.start(project, flags, environment())
      end
      for _, process in ipairs(processes) do
        local run = process:finish()
        assert.equal(0, run.status, run.stderr)
      end
      return compilations()
    end
    local alone = compiled_by(1)
    project:write("lookup.lua", fake.experiment('options = { "-maxrregcount=40" },'))
    assert.equal(alone, compiled_by(4))
    assert.same(entries(), dir.getallfiles(folder:path("cache")))
  end)
end)
