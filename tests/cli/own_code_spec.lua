-- People's own code, through `init` and `run --dry-run`.
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SCENE = [[
#include <cuda_fp16.h>
enum Mode { PLAIN, SHADED = 5 };
struct Empty {};
struct Image { cudaTextureObject_t texels; int2 size; };
struct Scene : Image {
  float rotation[2][2]; __half gain; Mode mode; unsigned flag : 1; float *end;
};
namespace light { __constant__ float3 direction; }
static __constant__ float weights[64];
__constant__ cudaTextureObject_t volume;

template <class T, int N>
__global__ void __launch_bounds__(128) shade(Scene scene, Empty, T *out, unsigned char steps) {
  extern __shared__ float tile[];
  float x = threadIdx.x * scene.rotation[1][0] + light::direction.x;
  tile[threadIdx.x] = tex2D<uchar4>(scene.texels, x, N).x * weights[threadIdx.x % 64];
  __syncthreads();
  out[threadIdx.x] = tile[steps] + tex3D<float>(volume, x, x, x) + *scene.end;
}
__global__ void fill(cudaSurfaceObject_t target) { surf2Dwrite(1.0f, target, 4 * threadIdx.x, 0); }
]]

local SCENE_SCRIPT = [[
local tc = require "texcost"
local image = tc.texture { data = tc.file "image.ppm" }
local out = tc.buffer { name = "out", type = "float", size = { 100, 2 } }
return tc.experiment {
  source = "k.cu", kernel = "shade<float, 4>",
  launch = {
    { kernel = "fill", setup = true, grid = 1, block = 1, args = { tc.surface(image) } },
    { grid = 2, block = 128, shared = 512,
      args = { { texels = image, size = { 1, 1 }, mode = "SHADED" }, {}, out:at(5), 3 },
      globals = { direction = { 0, 0, 1 }, weights = tc.random(),
                  volume = tc.texture { type = "float", size = { 4, 4, 4 } } } },
  },
}
]]

local function dry_run(folder, options)
  return texcost.json({ "run", folder:path "e.lua", "--dry-run" }, options).cases[1]
end

-- Saves what init prints in another folder, and checks it there.
local function init(name, source, ...)
  local printed = texcost.run(
    { "init", name, ... },
    { cwd = scratch.new({ [name] = source }).root }
  )
  assert.equal(0, printed.status, printed.stderr)
  local case = dry_run(scratch.new { ["e.lua"] = printed.stdout })
  assert.equal("untimed", case.status)
  return printed.stdout, case
end

local function scene(script)
  return scratch.new { ["k.cu"] = SCENE, ["e.lua"] = script, ["image.ppm"] = "P6 1 1 255 rgb" }
end

describe("a dry run", function()
  it("takes templates, structs, constants, surfaces and setup launches", function()
    local case = dry_run(scene(SCENE_SCRIPT))
    assert.equal("untimed", case.status)
    assert.equal(2, #case.sites)
  end)

  for _, mistake in ipairs {
    { "size = { 1, 1 }", "sise = 1", "e.lua:9: .*did you mean 'size'" },
    { ", 3 }", ", 300 }", "e.lua:9: .*steps.*from 0 to 255, found 300" },
    { "SHADED", "SHADE", "e.lua:9: .*did you mean 'SHADED'" },
    { "block = 128", "block = 256", "e.lua:8: .*allow 128 threads" },
    { "direction =", "directon =", "e.lua:10: .*light::direction" },
    { "{ 4, 4, 4 }", "{ 4, 4, 4 }, data = function() end", "e.lua:11: .*found nothing" },
  } do
    it("names the line of " .. mistake[2], function()
      local script = SCENE_SCRIPT:gsub(mistake[1], mistake[2])
      local run = texcost.run { "run", scene(script):path "e.lua", "--dry-run" }
      assert.equal(2, run.status)
      assert.matches(mistake[3], run.stderr)
      assert.not_matches("traceback", run.stderr)
    end)
  end
end)

describe("init", function()
  it("names every parameter, field and global, with textures that fit", function()
    local script = init("k.cu", SCENE, "--kernel", "shade<float, 4>")
    for _, word in ipairs {
      "rotation =",
      "flag =",
      '"PLAIN"',
      "steps",
      "light::direction",
      "weights",
    } do
      assert.matches(word, script, 1, true)
    end
    assert.matches('texels = tc.texture { type = "uchar4", size = { 1024, 1024 }', script, 1, true)
    assert.matches(
      'volume = tc.texture { type = "float", size = { 128, 128, 128 }',
      script,
      1,
      true
    )
  end)

  it("takes the first kernel that fetches from a whole program with a legacy reference", function()
    local script, case = init(
      "k.cu",
      [[
#include <cstdio>
texture<float, 2> image;
__global__ void clear(float *out) { *out = 0; }
__global__ void copy(float *out) { out[threadIdx.x] = SCALE * tex2D(image, threadIdx.x, 0.5f); }
int main() { copy<<<1, 1>>>(nullptr); std::puts("done"); }
]],
      "-D",
      "SCALE=2.0f"
    )
    assert.equal("copy", case.kernel)
    assert.matches("--kernel 'clear'", script, 1, true)
    assert.matches("image = image", script, 1, true)
  end)

  it("compiles host code that uses what CUDA 13 removed", function()
    local _, case = init(
      "k.cu",
      [[
#include <cstdio>
__constant__ cudaTextureObject_t texture;
__global__ void copy(float *out) { *out = tex2D<float>(texture, 0, 0); }
int main() {
  struct cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::printf("%s %d %d", device.name, device.clockRate, device.computeMode);
  return cudaThreadSynchronize();
}
]]
    )
    assert.equal(1, #case.sites)
  end)

  it("takes references that are passed around, and the old names of intrinsics", function()
    local script = init(
      "k.cu",
      [[
template <class T> void bind(texture<T, 3> *reference, cudaArray *array) {
  cudaBindTextureToArray(*reference, array);
}
template <class T, cudaTextureReadMode mode>
__device__ float probe(texture<T, 3, mode> from, float x) { return tex3D(from, x, x, x); }
texture<short, 3, cudaReadModeNormalizedFloat> volume;
__global__ void copy(int *out) { *out = float_as_int(saturate(probe(volume, umul24(*out, 3)))); }
]]
    )
    assert.matches('volume = tc.texture { type = "short", [^\n]*read = "normalized"', script)
  end)

  it("fits each geometry, even of fetches that share a line", function()
    local script, case = init(
      "k.cu",
      [[
typedef cudaTextureObject_t T;
__global__ void all(T a, T b, T c, T d, T e, T f, const T *many, float *out, float x) {
  *out = tex1Dfetch<int2>(a, 1).y + tex2DLayered<float>(b, x, x, 1) + texCubemap<float>(c, x, 1, 2)
       + tex2DLod<float>(d, x, x, 1) + tex2Dgather<float4>(e, x, x).y + tex1D<float>(f, x)
       + tex3D<short>(many[blockIdx.y], x, x, x);
}
]]
    )
    assert.equal(3, #case.sites)
    assert.equal(
      "tex1Dfetch<int2>, tex2DLayered<float>, texCubemap<float>",
      case.sites[1]["function"]
    )
    assert.matches(
      'b = tc.texture { type = "float", size = { 512, 512 }, layers = 4',
      script,
      1,
      true
    )
  end)

  it("describes PTX, with a handle inside a struct", function()
    local script = init(
      "k.ptx",
      [[
.version 7.0
.target sm_75
.address_size 64
.visible .entry copy(.param .align 8 .b8 job[16], .param .u64 out)
{
  .reg .b64 %rd<3>;
  .reg .f32 %f<5>;
  ld.param.u64 %rd1, [job+8];
  ld.param.u64 %rd2, [out];
  ld.param.f32 %f0, [job];
  tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f0, %f0}];
  st.global.f32 [%rd2], %f1;
  ret;
}
]]
    )
    assert.matches("tc.bytes%(.*%[8%] = ", script)
  end)
end)

describe("a template kernel in a namespace", function()
  it("needs its whole name, and the message says so", function()
    local folder = scratch.new {
      ["k.cu"] = "namespace image { template <class T> __global__ void blur(T *) {} }",
    }
    local function stats(kernel)
      return texcost.run { "stats", folder:path "k.cu", "--kernel", kernel }
    end
    assert.matches("needs its arguments: 'blur<...>'", stats("blur").stderr, 1, true)
    assert.matches("needs all its namespaces", stats("blur<float>").stderr)
    assert.equal(0, stats("image::blur<float>").status)
  end)
end)
