-- Captures of programs that have no PTX for the GPU, from real fat binaries on the fake GPU.
local cubins = require "support.cubins"
local fake = require "fake"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"

-- The kernels that tests/fake/programs/launches.c launches.
local SOURCE = [[
__constant__ unsigned gain = 3;
#define KERNEL(name, value) \
    extern "C" __global__ void name(cudaTextureObject_t image, const unsigned *in, unsigned *out, \
                                    unsigned count) { \
        if (threadIdx.x < count) \
            out[threadIdx.x] = gain * out[threadIdx.x] + in[threadIdx.x] + value; \
    }
KERNEL(accumulate_plain, 1)
KERNEL(accumulate, tex2D<unsigned>(image, threadIdx.x, 0))
KERNEL(accumulate_other, tex2D<unsigned>(image, 0, threadIdx.x))
]]

local function capture(build, flags)
  local folder = scratch.new { ["k.cu"] = SOURCE }
  local code = folder:path "code"
  local built = shell.run { nvcc.PATH, "-o", code, folder:path "k.cu", table.unpack(build) }
  assert.equal(0, built.status, built.stderr)
  return fake.capture({ fake.program "launches", "code", code }, flags, { PATH = cubins.PATH })
end

local function assert_replays(run, out)
  assert.equal(0, run.status, run.stderr)
  assert.matches("%s1  accumulate_other\n.*captured accumulate,", run.stderr)
  assert.matches("add -gencode arch=compute_90,code=compute_90", run.stderr, 1, true)
  assert.matches('source = "kernel.cubin".*gain = ', out:read "experiment.lua")
  assert.equal("passed", (fake.replay(out)))
end

describe("capture of machine code", function()
  it("takes a cubin that the program loads", function()
    local run, out = capture { "-cubin", "-arch=sm_90" }
    assert_replays(run, out)
    assert.matches("has no PTX for this kernel", run.stderr)
  end)

  it("takes this GPU's cubin from a fat binary, and says that its PTX is too new", function()
    if not cubins.has "cuobjdump" then
      return pending("no cuobjdump")
    end
    local run, out = capture {
      "-fatbin",
      "--no-compress",
      "-gencode=arch=compute_80,code=[sm_80,sm_86]",
      "-gencode=arch=compute_90,code=sm_90",
      "-gencode=arch=compute_120,code=[sm_120,compute_120]",
    }
    assert_replays(run, out)
    assert.matches("is for compute_120, which is newer than this GPU", run.stderr)
  end)

  it("prefers PTX that suits the GPU", function()
    if not cubins.has "cuobjdump" then
      return pending("no cuobjdump")
    end
    local run, out = capture { "-fatbin", "--no-compress", "-arch=sm_90" }
    assert.equal(0, run.status, run.stderr)
    assert.same({ true, false }, { out:exists "kernel.ptx", out:exists "kernel.cubin" })
  end)

  it("does not stand in for a --source that lacks the kernel", function()
    local other = scratch.new { ["other.cu"] = "__global__ void other() {}" }
    local run = capture({ "-cubin", "-arch=sm_90" }, { "--source", other:path "other.cu" })
    assert.equal(2, run.status)
    assert.matches("does not define", run.stderr)
  end)
end)
