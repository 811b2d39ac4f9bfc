-- Thread maps: their generated code, and what a kernel's text must show to get one.
local core = require "support.core"
local functions = require "texcost.cxx.functions"
local lanes = require "texcost.cxx.lanes"
local maps = require "texcost.tune.maps"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tokens = require "texcost.cxx.tokens"

local opening = core.require "texcost.tune.code.opening"

local function kernel_of(block, grid, stays_in_block)
  return {
    place = {},
    block = block,
    grid = grid or { 64, 64, 64 },
    stays_in_block = stays_in_block,
  }
end

local function names_of(list)
  local names = {}
  for place, map in ipairs(list) do
    names[place] = maps.name(map)
  end
  return names
end

describe("a thread map's code", function()
  local PROGRAM = [[
#include <cstdio>
#include <vector>
#define __device__
#define __forceinline__ inline
struct uint3 { unsigned x, y, z; };
uint3 threadIdx, blockIdx, blockDim, gridDim;
#define EACH(at, n) \
    for (at.z = 0; at.z < n.z; at.z++) for (at.y = 0; at.y < n.y; at.y++) \
    for (at.x = 0; at.x < n.x; at.x++)
unsigned flat(uint3 a, uint3 n)
{
    return a.x < n.x && a.y < n.y && a.z < n.z ? a.x + n.x * (a.y + n.y * a.z) : ~0u;
}
// Prints whether each thread runs once, in every launch, and how far the first warp reaches.
template <class F> void check(F place, uint3 own)
{
    bool is_once = true;
    for (uint3 block : {own, uint3{own.x, own.y + 1, own.z}})
        for (uint3 grid : {uint3{1, 1, 1}, uint3{5, 3, 2}, uint3{2, 9, 1}, uint3{1, 2, 17}}) {
            blockDim = block, gridDim = grid;
            std::vector<int> runs(block.x * block.y * block.z * grid.x * grid.y * grid.z);
            EACH(blockIdx, grid) EACH(threadIdx, block) {
                const unsigned t = flat(place().thread, block), b = flat(place().block, grid);
                is_once = is_once && t != ~0u && b != ~0u &&
                          !runs[b * block.x * block.y * block.z + t]++;
            }
        }
    blockDim = own, gridDim = {64, 64, 64}, blockIdx = {};
    threadIdx = {31 %% own.x, 31 / own.x %% own.y, 31 / own.x / own.y};
    const auto p = place();
    printf("%%d %%ux%%ux%%u\n", is_once, p.thread.x + p.block.x * own.x + 1,
           p.thread.y + p.block.y * own.y + 1, p.thread.z + p.block.z * own.z + 1);
}
%s
int main() { %s }
]]

  it("runs each thread of any launch once, and gives a warp the shape that it names", function()
    local spaces, calls, expected = {}, {}, {}
    for _, block in ipairs { { 8, 8, 8 }, { 32, 4, 1 }, { 96, 1, 1 }, { 12, 8, 3 } } do
      local kernel = kernel_of(block)
      local first = maps.first(kernel)
      for _, map in ipairs(table.move(first, 1, #first, 4, maps.near(kernel, first[#first]))) do
        local name = "map" .. #spaces
        spaces[#spaces + 1] = ("namespace %s {\n%s\n}"):format(name, opening.map_code(map))
        calls[#calls + 1] = ("check(%s::place, {%s});"):format(name, table.concat(block, ", "))
        expected[#expected + 1] = "1 " .. table.concat(map.warp, "x") .. "\n"
      end
    end
    local source = PROGRAM:format(table.concat(spaces, "\n"), table.concat(calls, "\n"))
    local folder = scratch.new { ["maps.cpp"] = source }
    local built = shell.run({ "c++", "-o", "maps", "maps.cpp" }, { cwd = folder.root })
    assert.equal(0, built.status, built.stderr)
    assert.is_true(#expected > 30)
    assert.equal(table.concat(expected), shell.run({ folder:path "maps" }).stdout)
  end)
end)

describe("the maps that are tried", function()
  it("start with each quad, in a warp along its axes and in a compact one", function()
    assert.same({
      "warps 32x1 of 4x1",
      "warps 8x4 of 4x1",
      "warps 8x4 of 2x2",
      "warps 1x32 of 1x4",
      "warps 4x8 of 1x4",
    }, names_of(maps.first(kernel_of({ 16, 16, 1 }, { 64, 64, 1 }))))
  end)

  it("keep threads in their block where the kernel needs that", function()
    local kernel = kernel_of({ 16, 4, 2 }, nil, true)
    local first = maps.first(kernel)
    assert.is_true(#first > 3)
    for _, map in ipairs(table.move(first, 1, #first, 9, maps.near(kernel, first[1]))) do
      assert.is_false(maps.crosses_blocks(map), maps.name(map))
    end
  end)

  it("are none for a launch along one axis, or for blocks of no whole warps", function()
    assert.same({}, maps.first(kernel_of({ 256, 1, 1 }, { 4096, 1, 1 })))
    assert.same({}, maps.first(kernel_of { 9, 9, 9 }))
  end)
end)

describe("a kernel's text", function()
  local function use_of(before, body)
    local code = tokens.read(
      ("%s\n__global__ void k(float *o) { o[threadIdx.z] = 0; %s }"):format(before, body)
    )
    return lanes.use(functions.named(code, "k")[1].body, { code })
  end

  it("allows a map if only its own body and its macros read the indices", function()
    assert.equal("free", use_of("#define X threadIdx.x\n#define Y (X + 1)", "o[Y] = 1;"))
    assert.equal("free", use_of("__device__ int lane() { return threadIdx.x; }", "/* lane() */"))
    assert.equal(
      "free",
      use_of("__global__ void __launch_bounds__(64) other() { f(threadIdx.x); }", "")
    )
    assert.equal(
      "free",
      use_of("struct S { __device__ int at(int i) { return i; } };", "S().at(1);")
    )
  end)

  it("allows one beside declarations, inline PTX and kernels that macros write", function()
    for _, before in ipairs {
      "int x();\nint x() { return threadIdx.x; }\nint y(int x);\nstruct S { int x; };",
      "#define KERNEL(name) __global__ void name() { f(threadIdx.x); }\nKERNEL(other)",
      "#define KERNEL(name) __global__ void name()\nKERNEL(other) { f(threadIdx.x); }",
    } do
      assert.equal("free", use_of(before, 'asm volatile("");'), before)
    end
  end)

  it("forbids one if code that it may run reads them, or relies on lanes", function()
    for _, case in ipairs {
      { "__device__ int x() { return threadIdx.x; }", "o[x()] = 1;" },
      {
        "#define X blockIdx.x\nnamespace n { int x() { return X; } int y() { return x(); } }",
        "n::y();",
      },
      { "int x() { return threadIdx.x; }\n#define X x()", "o[X] = 1;" },
      { "struct S { int x = threadIdx.x; };", "S s;" },
      { "struct S { int x, y; S() : x(0), y(0) { x = threadIdx.x; } };", "S s;" },
      { "struct S { int operator()() const { return threadIdx.x; } };", "S s; s();" },
      { "template <> int x<2>() { return threadIdx.x; }", "x<2>();" },
      { "", "o[::threadIdx.y] = 1;" },
      { "", 'asm("mov.u32 %0, %%tid.x;" : "=r"(i));' },
      { "", "\n#if __CUDA_ARCH__ < 700\n__shfl_down(o[0], 1);\n#endif\n" },
      { "", "cg::this_thread_block();" },
      { "#define X threadIdx.x\nauto x() -> int { return X; }", "x();" },
      { "int x() { return threadIdx.x; }\nauto y() -> int { return 2 * x(); }", "y();" },
      { "auto x() -> decltype(1) { return threadIdx.x; }", "x();" },
      { "int x() { return threadIdx.x; }\nstruct S { int i = x(); };", "S s;" },
      { "int x() { return threadIdx.x; }\nstruct S { int i; S() : i(x()) {} };", "S s;" },
      { "int x() { return threadIdx.x; }\nint y(int i = x());", "y();" },
      { "#define READER(a) int a() { return threadIdx.a; }\nREADER(x)", "x();" },
      { "#define FUNCTION(f) int f()\nFUNCTION(x) { return threadIdx.x; }", "x();" },
      { "", "if (SUMS) { volatile float *s = o; s[0] += s[1]; }" },
      { "", "if (SUMS) __threadfence_block();" },
    } do
      assert.equal("hidden", use_of(case[1], case[2]), case[1] .. case[2])
    end
  end)

  it("shows a barrier in a function that it calls", function()
    assert.equal("in block", use_of("void wait() { __syncthreads(); }", "wait();"))
    assert.equal("in block", use_of("struct S { void f() { __syncthreads(); } };", "S().f();"))
  end)
end)
