-- `profile` and `capture` of code that was built in other ways than as one file for this GPU. The
-- fat binaries are real. On the fake GPU, free fetches save 75%, and overwritten ones 73%.
local cubins = require "support.cubins"
local fake = require "fake"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local utils = require "pl.utils"

local PATH = cubins.PATH

if not (cubins.has "cuobjdump" and cubins.has "nvdisasm") then
  return pending("other builds (no cuobjdump or nvdisasm)")
end

local SOURCES = {
  ["kernel.cu"] = [[
__device__ unsigned sample(cudaTextureObject_t image, unsigned x);
#ifdef __CUDACC_RDC__
extern __constant__ unsigned gain;
extern __device__ unsigned (*samplers[2])(cudaTextureObject_t, unsigned);
#endif
extern "C" __global__ void accumulate(cudaTextureObject_t image, const unsigned *in, unsigned *out,
                                      unsigned count)
{
    unsigned value = CALL(image, threadIdx.x);
    out[threadIdx.x] = gain * out[threadIdx.x] + in[threadIdx.x] + (STEERED ? in[value] : value);
}
]],
  ["sampler.cu"] = [[
__constant__ unsigned gain = 3;
__device__ unsigned sample(cudaTextureObject_t image, unsigned x)
{
    return FETCHES ? tex2D<unsigned>(image, x, 0) : x;
}
__device__ unsigned one(cudaTextureObject_t, unsigned) { return 1; }
__device__ unsigned (*samplers[2])(cudaTextureObject_t, unsigned) = {sample, one};
]],
  ["weak.cu"] = [[
inline __noinline__ __device__ unsigned sample(cudaTextureObject_t, unsigned x) { return x + 1; }
extern "C" __global__ void accumulate(cudaTextureObject_t image, void *, unsigned *out, unsigned)
{
    *out = sample(image, *out);
}
]],
  ["parent.cu"] = [[
__global__ void child(cudaTextureObject_t image, unsigned *out)
{
    *out = tex2D<unsigned>(image, 0, 0);
}
extern "C" __global__ void accumulate(cudaTextureObject_t image, const unsigned *, unsigned *out,
                                      unsigned)
{
    child<<<1, 1>>>(image, out);
}
]],
  ["pair.cu"] = [[
__device__ unsigned same(cudaTextureObject_t, unsigned x) { return x; }
__device__ unsigned (*chosen)(cudaTextureObject_t, unsigned) = same;
#define KERNEL(name) \
    extern "C" __global__ void name(cudaTextureObject_t image, void *, unsigned *out, unsigned) \
    { *out = chosen(image, 0); }
KERNEL(accumulate)
KERNEL(accumulate_first)
]],
  ["both.cu"] = '#include "sampler.cu"\n#include "kernel.cu"\n',
  ["whole.cu"] = [[
__constant__ unsigned gain = 3, of_another_kernel[4];
extern "C" __global__ void accumulate(cudaTextureObject_t image, const unsigned *in, unsigned *out,
                                      unsigned count)
{
    unsigned value = tex2D<unsigned>(image, threadIdx.x, 0);
#ifdef PRINTS
    if (count > 32)
        printf("too many");
#endif
#if __CUDA_ARCH__ >= 1000 && defined(NEW_INSTRUCTION)
    asm volatile("tcgen05.fence::before_thread_sync;");
#endif
    out[threadIdx.x] = gain * out[threadIdx.x] + in[threadIdx.x] + (STEERED ? in[value] : value);
}
]],
}

local folder = scratch.new(SOURCES)
local MACHINE_CODE = "-gencode=arch=compute_90,code=sm_90"
local NEWER_PTX = "-gencode=arch=compute_120,code=compute_120"
local built, count = {}, 0

-- Runs nvcc once for these arguments, and gives the fat binary's path.
local function fatbin(...)
  local key = table.concat({ ... }, " ")
  if not built[key] then
    count = count + 1
    local argv = { nvcc.PATH, "-fatbin", "--no-compress", "-lineinfo", "-o", count .. ".fatbin" }
    local run = shell.run(tablex.insertvalues(argv, { ... }), { cwd = folder.root })
    assert.equal(0, run.status, run.stderr)
    built[key] = folder:path(count .. ".fatbin")
  end
  return built[key]
end

-- The linked code and its objects. Options: call, steered, plain, and the flags of the `sampler`.
local function separable(options)
  local objects = {
    fatbin(
      "-rdc=true",
      "kernel.cu",
      "-DCALL=" .. (options.call or "sample"),
      "-DSTEERED=" .. (options.steered and 1 or 0),
      "-arch=sm_90"
    ),
    fatbin(
      "-rdc=true",
      "sampler.cu",
      "-DFETCHES=" .. (options.plain and 0 or 1),
      table.unpack(options.sampler or { "-arch=sm_90" })
    ),
  }
  return { fatbin("-dlink", MACHINE_CODE, table.unpack(objects)), table.unpack(objects) }
end

local function newer(steered)
  return { fatbin("whole.cu", "-DSTEERED=" .. (steered and 1 or 0), MACHINE_CODE, NEWER_PTX) }
end

local function command(how, files)
  local argv = { fake.program "wrapped" }
  for word in how:gmatch("%S+") do
    argv[#argv + 1] = word
  end
  return tablex.insertvalues(argv, files)
end

-- Gives the result, the run and its folder.
local function profile(how, files, ...)
  local run = profiled.run(command(how, files), { flags = { ... }, env = { PATH = PATH } })
  assert.is_table(run.result, run.stderr)
  return run.result, run, run.out
end

local function assert_line(result, site)
  assert.same(
    { site },
    tablex.imap(function(line)
      return line.site
    end, result.program.lines)
  )
end

describe("separately compiled code", function()
  it("gets its cost, and the line in the object that fetches", function()
    local result, _, out = profile("runtime linked", separable {})
    assert.near(0.75, result.program.cost.value, 0.01)
    assert_line(result, "sampler.cu:4")
    assert.matches("gain = ", out:read "case-1/experiment.lua")
  end)

  it("keeps the calling convention that the program's build had to use", function()
    local run, out = fake.capture(command("runtime linked", separable {}), {}, { PATH = PATH })
    assert.equal(0, run.status, run.stderr)
    local listing = shell.run({
      "sh",
      "-c",
      '"$0" -arch=sm_90 kernel.ptx -o k.cubin && nvdisasm -c k.cubin',
      path.dirname(nvcc.PATH) .. "/ptxas",
    }, { cwd = out.root, env = { PATH = PATH } })
    -- The handle comes in a register of each lane, and not straight from the kernel's parameter.
    assert.matches("R2UR", listing.stdout)
  end)

  it("is followed through a table of functions, which the replay does not overwrite", function()
    local result, _, out = profile("runtime linked", separable { call = "samplers[count&1]" })
    assert.near(0.75, result.program.cost.value, 0.01)
    assert.not_matches("samplers", out:read "case-1/experiment.lua")
  end)

  it("has the cost of the code that -dlto made, and the line from the objects' PTX", function()
    local flags = { "-arch=sm_90", "-DCALL=sample", "-DSTEERED=0", "-DFETCHES=1" }
    local result, _, out = profile("runtime linked", {
      fatbin("both.cu", MACHINE_CODE, table.unpack(flags, 2)), -- not every toolkit can link so
      fatbin("-dlto", "-rdc=true", "kernel.cu", table.unpack(flags)),
      fatbin("-dlto", "-rdc=true", "sampler.cu", table.unpack(flags)),
    })
    assert.near(0.73, result.program.cost.value, 0.005)
    assert_line(result, "sampler.cu:4")
    assert.not_matches("texcost_linked", out:read "case-1/kernel.ptx")
  end)

  it("is plain if no object fetches", function()
    local result = profile("runtime linked", separable { plain = true })
    assert.is_false(result.program.kernels[1].fetches)
  end)

  it(
    "gets only a least cost from machine code with loops over handles, and names the flag",
    function()
      local result, run =
        profile("runtime linked", separable { sampler = { MACHINE_CODE } }, "--tune")
      assert.matches("Nothing could be tried.*code=compute_90", run.stdout)
      assert.is_nil(result.program.cost or result.cases[1].cost)
      assert.equal(1, result.program.unmeasured)
      assert.matches("at least 71%%", result.program.kernels[1].reason)
      assert.matches("no PTX for 'sample'", table.concat(result.cases[1].notes))
      assert.equal(90, fake.finding(result.cases[1], "no-ptx").facts.arch)
    end
  )

  it(
    "gets the cost of a newer GPU's PTX, as the machine code's keeps loops over handles",
    function()
      local both = { NEWER_PTX, MACHINE_CODE }
      local result = profile("runtime linked", separable { sampler = both })
      assert.equal("cost", fake.finding(result.cases[1], "other-ptx").facts.cause)
      assert_line(result, "sampler.cu:4")
    end
  )

  it("follows fetched values out of a linked function, and gives no cost if they steer", function()
    local result =
      profile("runtime linked", separable { sampler = { MACHINE_CODE }, steered = true })
    assert.is_nil(result.program.cost)
    assert.matches("may decide an address .* in accumulate", result.program.kernels[1].reason)
  end)

  it("fetches if an object with no PTX replaces a weak function, and says why", function()
    local kernel = fatbin("-rdc=true", "weak.cu", "-arch=sm_90")
    local sampler = separable({ sampler = { MACHINE_CODE } })[3]
    local files = { fatbin("-dlink", MACHINE_CODE, kernel, sampler), kernel, sampler }
    local run = fake.capture(command("runtime linked", files), {}, { PATH = PATH })
    assert.matches("no PTX, and may replace a function", run.stderr)
  end)

  it("may fetch, in each of its kernels, if an object's PTX is not understood", function()
    local kernels, sampler = fatbin("-rdc=true", "pair.cu", "-arch=sm_90"), separable({})[3]
    local odd = utils.readfile(sampler, true):gsub("%.target", ".tarrot")
    local files = { fatbin("-dlink", MACHINE_CODE, kernels, sampler), kernels }
    files[3] = scratch.new({ odd = odd }):path "odd"
    local env = { PATH = PATH, FIRST_KERNEL = "accumulate_first" }
    local rows =
      profiled.run(command("runtime linked", files), { env = env }).result.program.kernels
    assert.matches("may fetch", rows[1].reason)
    assert.matches("may fetch", rows[2].reason)
  end)

  it("may fetch if a pointer may lead to an object that has no PTX", function()
    local files = separable { sampler = { MACHINE_CODE }, call = "samplers[count&1]" }
    local program = profile("runtime linked", files).program
    assert.same({ true, 1 }, { program.kernels[1].fetches, program.unmeasured })
  end)
end)

describe("a kernel that calls code that cannot be read", function()
  local PTX = ".version 8.0\n.target sm_90\n.address_size 64\n.extern .func %s();\n"
    .. ".visible .entry accumulate(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 d)\n"
    .. "{ .reg .b64 %%rd; ld.param.u64 %%rd, [a];\n%s\nret; }\n"
  local function row(name, call)
    local file = scratch.new({ ptx = PTX:format(name, call) }):path "ptx"
    return profile("runtime apart", { file }).program.kernels[1]
  end

  it("may fetch, whether it calls by name or through a pointer", function()
    assert.matches("may fetch.*cannot see 'secret'", row("secret", "call secret;").reason)
    local call = "p: .callprototype _ (); call %rd, (), p;"
    assert.matches("may fetch.*through a pointer", row("secret", call).reason)
  end)

  it("does not if that is the driver's, or is only declared", function()
    assert.is_false(row("free", "call free;").fetches)
    assert.is_false(row("secret", "").fetches)
  end)

  it("may fetch if its machine code launches other kernels", function()
    local object = fatbin("-rdc=true", "parent.cu", MACHINE_CODE)
    local files = { fatbin("-dlink", MACHINE_CODE, object, "-lcudadevrt"), object }
    assert.matches("may fetch", profile("runtime linked", files).program.kernels[1].reason)
  end)
end)

describe("a build whose PTX is for a newer GPU", function()
  it("has the machine code's cost, and the PTX's lines and changes", function()
    local result, _, out = profile("runtime apart", newer(false), "--tune")
    local case = result.cases[1]
    assert.near(0.73, result.program.cost.value, 0.005)
    assert_line(result, "whole.cu:5")
    assert.same({ "machine-code", "case-1/with-ptx.lua" }, { case.cost_basis, case.capture })
    assert.equal("lines", fake.finding(case, "other-ptx").facts.cause)
    assert.is_nil(fake.finding(case, "no-ptx"))
    assert.is_true(case.cost.high < 0.9)
    assert.is_table(case.changes[1])
    assert.matches("%.target sm_90", out:read "case-1/kernel.ptx")
  end)

  it("falls back on the PTX's cost, with a wide interval, if the machine code has none", function()
    local result, run = profile("runtime apart", newer(true))
    local cost = result.program.cost
    assert.is_true(cost.low < 0.6 and cost.high > 0.9 and math.abs(cost.value - 0.75) < 0.01)
    assert.matches("machine%s+code%s+gives%s+no%s+cost", run.stdout)
    assert.matches("texcost tune %S*with%-ptx.lua", run.stdout)
  end)

  it(
    "takes the PTX's word that fetched values steer nothing, where it cannot follow them",
    function()
      local flags = { "whole.cu", "-DSTEERED=0", "-DPRINTS", "-include=cstdio", MACHINE_CODE }
      local files = { fatbin(NEWER_PTX, table.unpack(flags)) }
      local case = profile("runtime apart", files).cases[1]
      assert.same(
        { "machine-code", "lines" },
        { case.cost_basis, fake.finding(case, "other-ptx").facts.cause }
      )
      local alone = profile("runtime apart", { fatbin(table.unpack(flags)) }).cases[1]
      assert.is_table(fake.finding(alone, "no-cost"))
    end
  )

  it("leaves out PTX that does not assemble for this GPU", function()
    local flags = { "-DNEW_INSTRUCTION", "-gencode=arch=compute_100f,code=compute_100f" }
    local files = { fatbin("whole.cu", "-DSTEERED=0", MACHINE_CODE, table.unpack(flags)) }
    local result, _, out = profile("runtime apart", files)
    assert.near(0.73, result.program.cost.value, 0.005)
    assert.matches(
      "does not assemble .*tcgen05.*code=compute_90",
      table.concat(result.cases[1].notes)
    )
    assert.is_table(fake.finding(result.cases[1], "no-ptx"))
    assert.same(
      { false, false },
      { out:exists "case-1/with-ptx.lua", out:exists "case-1/kernel.ptx" }
    )
  end)
end)

describe("PTX for several GPUs", function()
  for arch, target in pairs { [90] = "sm_90a", [103] = "sm_100f", [120] = "sm_90" } do
    it(("gives %s on sm_%d"):format(target, arch), function()
      local file = fatbin(
        "whole.cu",
        "-DSTEERED=0",
        "-gencode=arch=compute_90,code=compute_90",
        "-gencode=arch=compute_90a,code=compute_90a",
        "-gencode=arch=compute_100f,code=compute_100f"
      )
      local env = { PATH = PATH, FAKE_GPU_ARCH = tostring(arch) }
      local run, out = fake.capture(command("runtime apart", { file }), {}, env)
      assert.equal(0, run.status, run.stderr)
      assert.equal(target, out:read("kernel.ptx"):match("%.target (%S+)"))
    end)
  end
end)

describe("code that is loaded with no callback, as by CUDA 11's runtime", function()
  it("is found in the program's file, linked or not", function()
    assert_line(profile("private apart", newer(false)), "whole.cu:5")
    assert_line(profile("private linked", separable {}), "sampler.cu:4")
  end)

  it("is not guessed at if two kernels have the name", function()
    local program = profile("private apart", { newer(false)[1], newer(true)[1] }).program
    assert.matches("may fetch.*several kernels of its name", program.kernels[1].reason)
  end)
end)
