-- What texcost compiles, seen in its cache.
local cache = require "support.cache"
local cubins = require "support.cubins"
local fake = require "fake"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

-- The compilers' outputs that hold `text`, after a dry run of the folder's e.lua.
local function outputs_with(text, folder, env)
  texcost.json({ "run", "e.lua", "--dry-run", "--arch", "sm_90" }, {
    cwd = folder.root,
    env = tablex.update({ TEXCOST_CACHE_DIR = folder:path "cache" }, env or {}),
  })
  return cache.entries_with(text, folder)
end

local function only_code(found)
  local code = {}
  for name, contents in pairs(found) do
    code[name] = name:find("^%.text%.") and contents or nil
  end
  return code
end

-- How many of a dry run's cubins have this code in that section.
local function count_builds(code, section, folder, env)
  local count = 0
  for _, bytes in ipairs(outputs_with("\x7fELF", folder, env)) do
    local found = cubins.sections(bytes:sub((bytes:find("\x7fELF", 1, true))))
    count = count + (found[section] == code and 1 or 0)
  end
  return count
end

describe("the measured kernel", function()
  local SOURCE = texcost.root .. "/tests/cli/fetches.cu"
  local SCRIPT = [[
local tc = require "texcost"
return tc.experiment { source = %q, kernel = "every_fetch<%s>", compiler = %q,
  launch = { grid = 1, block = 1, args = { tc.null, tc.null, {}, {} } } }
]]

  for _, build in ipairs { { "nvrtc", "float4" }, { "nvcc", "uchar4" } } do
    local compiler, texel = table.unpack(build)
    it(("has the machine code of nvcc -cubin, through %s"):format(compiler), function()
      local folder = scratch.new { ["e.lua"] = SCRIPT:format(SOURCE, texel, compiler) }
      nvcc.run(folder, "-cubin", "-DTEXEL=" .. texel, SOURCE, "-o", "plain.cubin")
      local measured = {}
      for _, bytes in ipairs(outputs_with("\x7fELF", folder)) do
        local found = cubins.sections(bytes:sub((bytes:find("\x7fELF", 1, true))))
        measured[#measured + 1] = not found[".debug_info"] and only_code(found) or nil
      end
      assert.equal(1, #measured)
      local name, expected = next(only_code(cubins.sections(folder:read "plain.cubin")))
      assert.is_true(measured[1][name] == expected, name .. " differs")
    end)
  end
end)

describe("a kernel with cooperative groups", function()
  it("has the machine code of nvcc -cubin, through NVRTC", function()
    local folder = scratch.new {
      ["k.cu"] = [[
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
extern "C" __global__ void sum(cudaTextureObject_t table, float *out)
{
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    *out = cg::reduce(warp, tex1Dfetch<float>(table, warp.thread_rank()), cg::plus<float>());
}
]],
      ["e.lua"] = [[
local tc = require "texcost"
return tc.experiment { source = "k.cu", kernel = "sum", compiler = "nvrtc",
  launch = { grid = 1, block = 32, args = { tc.null, tc.null } } }
]],
    }
    nvcc.run(folder, "-cubin", "k.cu")
    assert.equal(
      1,
      count_builds(cubins.sections(folder:read "k.cubin")[".text.sum"], ".text.sum", folder)
    )
  end)
end)

describe("an option for ptxas", function()
  local KERNEL = [[
extern "C" __global__ void wide(cudaTextureObject_t image, float *out)
{
    float v[40];
#pragma unroll
    for (int i = 0; i < 40; i++)
        v[i] = tex2D<float>(image, threadIdx.x, out[i]);
#pragma unroll
    for (int i = 0; i < 40; i++)
        out[i] = v[i] * v[39 - i] + 1;
}
]]
  local SCRIPT = [[
local tc = require "texcost"
return tc.experiment { source = "k.cu", kernel = "wide", options = { %s },
  launch = { grid = 1, block = 1, args = { tc.null, tc.null } } }
]]

  local function by_nvcc(folder, env, option)
    local argv = { nvcc.PATH, "-cubin", "-arch=sm_90", "k.cu", option }
    assert.equal(0, shell.run(argv, { cwd = folder.root, env = env }).status)
    return cubins.sections(folder:read "k.cubin")[".text.wide"]
  end

  for name, given in pairs {
    ["in NVCC_APPEND_FLAGS"] = { env = { NVCC_APPEND_FLAGS = "-maxrregcount=32" } },
    ["in NVCC_PREPEND_FLAGS"] = { env = { NVCC_PREPEND_FLAGS = '-Xptxas "-O1" -fmad false' } },
    ["in an options file"] = { option = "--options-file=FOLDER/flags" },
    ["that the environment overrides"] = {
      option = "-maxrregcount=40",
      env = { NVCC_APPEND_FLAGS = "-maxrregcount 32" },
    },
    ["such as -Ofc=max"] = { option = "-Ofc=max" },
  } do
    it(name .. " gives nvcc's machine code", function()
      local folder = scratch.new { ["k.cu"] = KERNEL, flags = "-O2\n-maxrregcount 32\n" }
      local option = given.option and given.option:gsub("FOLDER", folder.root)
      folder:write("e.lua", SCRIPT:format(option and ("%q"):format(option) or ""))
      local expected = by_nvcc(folder, given.env, option)
      assert.is_true(expected ~= by_nvcc(folder))
      assert.equal(1, count_builds(expected, ".text.wide", folder, given.env))
    end)
  end
end)

describe("every dummy", function()
  local FMUL, OPCODE_BITS, INSTRUCTION_BYTES = 0x20, 0x1ff, 16

  local function count_multiplies(cubin)
    local _, code = next(only_code(cubins.sections(cubin)))
    local count = 0
    for at = 1, #code, INSTRUCTION_BYTES do
      count = count + (string.unpack("<I2", code, at) & OPCODE_BITS == FMUL and 1 or 0)
    end
    return count
  end

  for size, fetch in pairs {
    ["{ 64 }"] = "tex1D<float>(t, (x + i) * q)",
    ["{ 64, 64 }"] = "tex2D<float>(t, x, (x + i) * q)",
    ["{ 8, 8, 8 }"] = "tex3D<float>(t, (x + i) * q, x, x + q)",
  } do
    it("keeps the multiplies of " .. fetch, function()
      local folder = scratch.new {
        ["lookup.cu"] = ([[
__global__ void lookup(cudaTextureObject_t t, float *out, float q) {
  float x = threadIdx.x, sum = 0;
#pragma unroll
  for (int i = 0; i < 8; i++)
    sum += %s;
  out[threadIdx.x] = sum;
}
]]):format(fetch),
        ["lookup.lua"] = ([[
local tc = require "texcost"
return tc.experiment { source = "lookup.cu", kernel = "lookup", variants = { "dummy" },
  launch = { grid = 1, block = 32, args = { tc.texture { type = "float", size = %s },
    tc.buffer { type = "float", count = 32 }, -0.5 } } }
]]):format(size),
      }
      local run = fake.run(folder, {}, { TEXCOST_CACHE_DIR = folder:path "cache" })
      assert.equal(0, run.status, run.stderr)
      local dummies = 0
      for _, bytes in ipairs(cache.entries_with("%tc_zero", folder)) do
        local start = bytes:find("\x7fELF", 1, true)
        if start then
          dummies = dummies + 1
          assert.equal(8, count_multiplies(bytes:sub(start)))
        end
      end
      assert.is_true(dummies >= 2)
    end)
  end
end)

describe("gmem", function()
  -- A dry run compiles only users' variants, so this one borrows gmem's file.
  it("makes one 8-byte load for a tex1Dfetch of float2", function()
    local folder = scratch.new {
      ["mine.cu"] = '#include "gmem.cu"\n',
      ["k.cu"] = [[
__global__ void copy(cudaTextureObject_t t, float2 *out) {
  out[threadIdx.x] = tex1Dfetch<float2>(t, threadIdx.x);
}
]],
      ["e.lua"] = [[
local tc = require "texcost"
return tc.experiment {
  source = "k.cu", kernel = "copy", variants = { tc.variant { name = "mine", source = "mine.cu" } },
  launch = { grid = 1, block = 256, args = {
    tc.texture { type = "float2", size = 256, memory = "linear" },
    tc.buffer { type = "float2", count = 256 } } },
}
]],
    }
    local bodies, loads = outputs_with(".entry texcost_body", folder), {}
    assert.equal(1, #bodies)
    for opcode in bodies[1]:gmatch("%f[%w]ld%.%l[%w.]+") do
      loads[#loads + 1] = not opcode:find("^ld%.param") and opcode or nil
    end
    assert.equal(1, #loads, table.concat(loads, " "))
    assert.matches("^ld%.global%.nc%.v2%.%a32$", loads[1])
  end)
end)
