-- `best.patch` from whole commands, on the fake GPU, where a change that still fetches takes 60%.
local fake = require "fake"
local json = require "dkjson"
local nvcc = require "support.nvcc"
local patches = require "support.patches"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local KERNEL = [[
#include "step.h"
extern "C" __global__ void march(cudaTextureObject_t volume, float *out, int steps)
{
    float sum = 0;
    for (int i = 0; i < steps; i++)
        sum += tex3D<float>(volume, threadIdx.x, STEP * i, SLICE);
    out[threadIdx.x] = sum;
}
]]

local WRONG_PATCH =
  { FAKE_GPU_FAULT = "texture patch;gmem patch;converted patch", FAKE_GPU_WRITES = "0 4" }

local function built()
  local folder = scratch.new { ["src/march.cu"] = KERNEL, ["include/step.h"] = "#define STEP 2\n" }
  nvcc.run(folder, "-lineinfo", "-DSLICE=0.5f", "-Iinclude", "-ptx", "src/march.cu")
  return folder
end

-- Gives the run, with the program's patch.
local function profile(folder, option, env)
  local args = { "profile", "--tune", "--out", "out", option }
  table.move({ "--", fake.program "volume", "march.ptx", "march", "0" }, 1, 5, #args + 1, args)
  local run = texcost.run(args, { cwd = folder.root, env = fake.environment(env) })
  assert.equal(0, run.status, run.stderr)
  run.tuned = json.decode(folder:read "out/result.json").program.tuned
  run.patch, run.text = run.tuned.patch, run.stdout:gsub("%s+", " ")
  return run
end

describe("the patch of a profile", function()
  local folder, run

  setup(function()
    folder = built()
    -- As after a checkout: the text is the same, which compiling it shows.
    shell.run({ "touch", "-d", "tomorrow", "src/march.cu" }, { cwd = folder.root })
    run = profile(folder, "--option=-DSLICE=0.5f")
  end)

  it("is raced from its source, with the header that it finds", function()
    assert.near(run.tuned.ratio.value, run.patch.ratio.value, 1e-6)
    assert.matches("Patch: out/best.patch Apply it in " .. folder.root, run.text, 1, true)
    assert.matches("Compiled from the patched source, the gain is 1%.6%dx", run.text)
  end)

  it("names the lines that made the texture and changed its texels", function()
    local program, places =
      utils.readfile "tests/fake/programs/volume.c", run.patch.host[1].changed_at
    assert.equal(2, #places)
    for place, comment in ipairs { "makes the texture", "writes the texels" } do
      assert.matches("/volume%.c:" .. patches.line_of(program, comment) .. "%f[%D]", places[place])
    end
  end)

  it("is in the HTML report, as text", function()
    local row = '<span class="added">+        sum += tuned_march::fetch&lt;float&gt;(volume, '
    assert.matches(row, folder:read "out/report.html", 1, true)
  end)

  it("applies in the current folder, and compiles", function()
    local applied = shell.run({ "git", "apply", "out/best.patch" }, { cwd = folder.root })
    assert.equal(0, applied.status, applied.stderr)
    assert.equal(folder:read "out/best.cuh", folder:read "src/best.cuh")
    assert.matches("    #pragma unroll 4\n    for", folder:read "src/march.cu", 1, true)
    nvcc.run(folder, "-DSLICE=0.5f", "-Iinclude", "-ptx", "src/march.cu")
  end)
end)

describe("a profile", function()
  it("edits no source whose header was changed after the program was built", function()
    local folder = built()
    folder:write("include/step.h", "#define STEP 2.5f\n")
    local run = profile(folder, "--option=-DSLICE=0.5f")
    assert.same({ true, false }, { folder:exists "out/best.cuh", folder:exists "out/best.patch" })
    assert.matches(
      "No patch could be written: march.cu:6: .* step.h is newer than the program",
      run.text
    )
  end)

  it("writes a patch that it could not race, and says why", function()
    local folder = built()
    local run = profile(folder)
    assert.same({ run.patch.text }, { folder:read "out/best.patch", run.patch.ratio })
    assert.matches("was not raced, as march.cu does not compile alone .*SLICE", run.text)
  end)

  it("keeps the unrolling of a loop around another", function()
    local folder = built()
    local nest = KERNEL:gsub("sum %+= (.-)SLICE", "for (int k = 0; k < 3; k++)\n sum += %1k")
    folder:write("src/march.cu", nest)
    nvcc.run(folder, "-lineinfo", "-Iinclude", "-ptx", "src/march.cu")
    assert.matches("%+ +#pragma unroll 4\n +for %(int i", profile(folder, "--once").patch.text)
  end)

  it("finds a header in angle brackets that lies beside the source", function()
    local source = KERNEL:gsub('"step.h"', "<step.h>")
    local beside = scratch.new { ["app/march.cu"] = source, ["app/step.h"] = "#define STEP 2\n" }
    nvcc.run(beside, "-lineinfo", "-DSLICE=0.5f", "-Iapp", "-ptx", "app/march.cu")
    local patch = profile(beside, "--option=-DSLICE=0.5f").patch
    assert.is_table(patch.ratio, patch.not_raced)
  end)

  it("withdraws its changes if the patched source gives other outputs", function()
    local folder = built()
    local run = profile(folder, "--option=-DSLICE=0.5f", WRONG_PATCH)
    assert.equal(1, run.tuned.ratio.value)
    assert.is_nil(run.tuned.header or run.patch)
    assert.same({ false, false }, { folder:exists "out/best.cuh", folder:exists "out/best.patch" })
    assert.matches("No change is recommended%..* every change is withdrawn", run.text)
    local tried = texcost.run({ "try", "out", "--", "true" }, { cwd = folder.root })
    assert.equal(2, tried.status, tried.stderr)
  end)

  it("withholds a patch after which the source does not compile", function()
    local folder = scratch.new { ["src/march.cu"] = KERNEL }
    folder:write("src/step.h", "#define STEP 2\n#define SLICE 0.5f\n#define tc_entry 1\n")
    nvcc.run(folder, "-lineinfo", "-ptx", "src/march.cu")
    assert.matches("the patched source does not compile: .*error", profile(folder).text)
    assert.is_false(folder:exists "out/best.patch")
  end)
end)

describe("tune", function()
  it("withdraws its changes if the patched source gives other outputs", function()
    local folder = scratch.new { ["march.cu"] = KERNEL }
    folder:write("step.h", "#define STEP 2\n#define SLICE 0.5f\n")
    folder:write(
      "march.lua",
      [[
local tc = require "texcost"
return tc.experiment {
  source = "march.cu",
  kernel = "march",
  launch = function()
    local volume = tc.texture { type = "float", size = { 4, 4, 4 }, filter = "linear" }
    return { grid = 1, block = 32, args = { volume, tc.buffer { type = "float", count = 32 }, 4 } }
  end,
}
]]
    )
    local options = { cwd = folder.root, env = fake.environment(WRONG_PATCH) }
    local run = texcost.run({ "tune", "march.lua", "--out", "out" }, options)
    for _, change in ipairs(json.decode(folder:read "out/result.json").cases[1].changes) do
      assert.is_falsy(change.recommended or change.header or change.patch)
    end
    assert.is_false(folder:exists "out/best.cuh")
    assert.matches("every change is withdrawn", (run.stdout:gsub("%s+", " ")))
  end)
end)
