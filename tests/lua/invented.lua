-- Results for the tests of the reports. Every figure here is invented: none came from a GPU.

local invented = {}

local SOURCE = [[
// A ray marcher with a transfer function.
#include "camera.cuh"

__global__ void resample(cudaTextureObject_t volume, cudaTextureObject_t colours, float4 *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Ray ray = camera_ray(i);
  float4 sum = {};
  for (int step = 0; step < STEPS && sum.w < 0.95f; step++) {
    float3 p = ray.at(step);
    float v = tex3D<float>(volume, p.x, p.y, p.z);  // @site density
    float4 colour = tex1D<float4>(colours, v);      // @site transfer
    sum = blend(sum, colour);
  }
  out[i] = sum;
}
]]

function invented.estimate(value, margin)
  margin = margin or math.abs(value) * 0.005
  return { value = value, low = value - margin, high = value + margin }
end

local estimate = invented.estimate

local function site(name, line, call, texel, texture, cost)
  return {
    name = name,
    file = "march.cu",
    line = line,
    ["function"] = ("%s<%s>"):format(call, texel),
    texel = texel,
    instructions = 5,
    texture = texture,
    fetches = 14100000,
    outside = 0.0,
    constant = { 0.5 },
    cost = estimate(cost, 0.01),
    cost_basis = "data",
  }
end

---A case that went well, with `changes` laid over it. A change to false removes the field.
function invented.case(changes, time, cost, gmem_ratio)
  time, cost, gmem_ratio = time or 412.0, cost or 0.66, gmem_ratio or 2.2
  local case = {
    index = 1,
    params = {},
    kernel = "resample",
    compiler = "nvrtc",
    status = "ok",
    cache = "warm",
    launches = { { kernel = "resample", grid = { 4096, 1, 1 }, block = { 256, 1, 1 } } },
    texture_bytes = 4 << 20,
    footprint_bytes = 8 << 20,
    cost = { value = cost, low = cost - 0.01, high = cost + 0.02 },
    cost_basis = "data",
    noise = estimate(1.0, 0.002),
    rounds = 31,
    sites = {
      site("density", 10, "tex3D", "float", "uchar 32x32x32 linear", cost * 41 / 66),
      site("transfer", 11, "tex1D", "float4", "float4 9 linear", cost / 2),
    },
    variants = {
      texture = { time_us = estimate(time), registers = 32, samples_us = { time, time + 0.25 } },
      dummy = { time_us = estimate(time * (1 - cost)), ratio = estimate(1 - cost), registers = 30 },
      gmem = {
        time_us = estimate(time * gmem_ratio),
        ratio = estimate(gmem_ratio),
        registers = 48,
        matches = true,
      },
    },
    checks = {
      { name = "block-counts", outcome = "passed", detail = "Both builds ran the same blocks." },
      { name = "values", outcome = "passed", variant = "gmem", detail = "Every fetch matches." },
    },
    findings = {},
  }
  for key, value in pairs(changes or {}) do
    case[key] = value or nil
  end
  return case
end

function invented.result(cases, changes)
  cases = cases or { invented.case() }
  local result = {
    format = 1,
    command = "run",
    name = "march",
    created = "2026-01-02T03:04:05Z",
    versions = { texcost = "0.1.0", cuda = "13.0" },
    device = { name = "Invented GPU", arch = "sm_90", multiprocessors = 100, l2_bytes = 50 << 20 },
    arch = "sm_90",
    seed = 7,
    axes = {},
    total_cases = #cases,
    sources = {
      { path = "march.lua", hash = "aa" },
      { path = "march.cu", hash = "bb", text = SOURCE },
    },
    cases = cases,
  }
  for key, value in pairs(changes or {}) do
    result[key] = value or nil
  end
  return result
end

---Gives each case the verdict that a run would.
function invented.judged(result)
  for _, case in ipairs(result.cases) do
    case.verdict = require("texcost.result.verdict").of(case, result.device)
  end
  return result
end

function invented.finding(code, variant, message)
  return { code = code, variant = variant, message = message or "What " .. code .. " means." }
end

---Two filters by `sizes`.
function invented.sweep(sizes)
  sizes = sizes or { 32, 64, 128, 256, 512 }
  local filters, cases = { "point", "linear" }, {}
  for slowness, filter in ipairs(filters) do
    for _, size in ipairs(sizes) do
      local bytes, time = 4 * size * size * size, 30 + slowness * size ^ 1.2
      local changes = { index = #cases + 1, params = { filter = filter, size = size } }
      changes.footprint_bytes, changes.texture_bytes = bytes, bytes
      cases[#cases + 1] = invented.case(changes, time, 0.97 - 80 / (time + 10), slowness * 0.9)
    end
  end
  local axes = { { name = "filter", values = filters }, { name = "size", values = sizes } }
  return invented.result(cases, { axes = axes })
end

---One case with everything that a case can have.
function invented.full()
  local case = invented.case {
    cost_basis = "flat",
    work_difference = 0.04,
    miss_cost = estimate(0.5, 0.02),
    findings = {
      invented.finding("value-dependent", nil, "Fetched values change the control flow."),
      invented.finding("unsupported-fetch", "tiled", "tiled cannot replace tex1D."),
    },
  }
  case.variants.flat = { time_us = estimate(400.0), ratio = estimate(0.97), registers = 32 }
  case.variants.cached = { time_us = estimate(206.0), ratio = estimate(0.5), registers = 32 }
  case.variants.tiled = {}
  case.variants.texture.gb_per_s = estimate(1234.5)
  case.variants.texture.counters = { l1_hit_rate = 0.11, l2_hit_rate = 0.995, dram_bytes = 120000 }
  case.checks[3] = { name = "flat-output", outcome = "not-checkable", detail = "It uses atomics." }
  return invented.result { case }
end

function invented.stats()
  local build =
    { registers = 25, spill_bytes = 8, stack_bytes = 0, shared_bytes = 1024, constant_bytes = 560 }
  local cases = {}
  for index, kernel in ipairs { "resample", "clear" } do
    local case = { index = index, params = {}, kernel = kernel, status = "untimed" }
    case.variants, case.checks, case.findings = { texture = build }, {}, {}
    case.sites = index == 1 and invented.case().sites or {}
    for _, entry in ipairs(case.sites) do
      entry.cost, entry.fetches, entry.outside, entry.texture = nil, nil, nil, nil
    end
    cases[index] = case
  end
  return invented.result(cases, { command = "stats", name = "march.cu", device = false })
end

function invented.selfcheck()
  local cases = {}
  for index, row in ipairs {
    { "hidden", 0.02, 0.025, 0.95 },
    { "four-channels", 0.60, 0.59, 0.70 },
    { "single-warp", 0.90, 0.855, 0.93 },
  } do
    local changes = { index = index, params = { kernel = row[1] } }
    changes.truth, changes.literal = estimate(row[2]), estimate(row[4])
    cases[index] = invented.case(changes, 100.0, row[3])
  end
  return invented.result(cases, { command = "selfcheck", name = "selfcheck" })
end

---A tuned profile, with a kernel that has no cost and one that does not fetch.
function invented.profile()
  local case = invented.case {
    capture = "case-1/experiment.lua",
    stands_for = { launches = 9, time_us = 3700.0 },
    notes = { "the program sets a shared memory carveout" },
    changes = { { name = "layers", best = true, ratio = estimate(0.5), code = "case-1/best.cuh" } },
  }
  local program =
    { gpu_us = 5000.0, launches = 12, runs = 2, cost = estimate(0.5), unmeasured = 0.08 }
  program.kernels = {
    { name = "march", time_us = 4000.0, cost = estimate(0.6), saved_us = 2500.0, cases = { 1 } },
    { name = "tree", time_us = 100.0, launches = 1, reason = "it is launched cooperatively" },
    { name = "clear", time_us = 900.0, launches = 1, fetches = false },
  }
  program.kernels[1].unmeasured_us, program.kernels[1].unmeasured_reason = 300.0, "no room"
  program.lines = {
    { kernel = "march", site = "density", saved_us = 2000.0 },
    { kernel = "march", site = "colour", saved_us = 900.0, unsure = true },
  }
  program.tuned = { ratio = estimate(0.63), saved_us = 1850.0, prepare_us = 20.0 }
  return invented.result({ case }, { command = "profile", name = "render", program = program })
end

local MERGED = {}
for line = 1835, 1860, 5 do
  MERGED[#MERGED + 1] = "projectors_SF.cu:" .. line
end

-- Kernels and lines of ASTRA, NVIDIA's samples, TIGRE and LEAP. The last is at two sizes.
local REAL = {
  { "astraCUDA3d::cone_FP_t<astraCUDA3d::DIR_X, astraCUDA3d::SCALE_CUBE>", "cone_fp.cu:77" },
  { "astraCUDA3d::cone_FP_t<astraCUDA3d::DIR_Y, astraCUDA3d::SCALE_CUBE>", "cone_fp.cu:88" },
  { "astraCUDA3d::dev_cone_BP<(astraCUDA3d::Cuda3DProjectionKernel)0, 6u>", "cone_bp.cu:131" },
  { "convolutionRowsKernel", "convolutionTexture.cu:65" },
  { "convolutionColumnsKernel", "convolutionTexture.cu:73" },
  { "kernelPixelBackprojectionFDK", "voxel_backprojection.cu:257" },
  { "coneBeamBackprojectorKernel_SF", table.concat(MERGED, "+") },
  { "coneBeamBackprojectorKernel_SF", table.concat(MERGED, "+") },
}

---A tuned profile whose names are as long as real ones.
function invented.long_names()
  local result = invented.profile()
  local program = result.program
  program.kernels, program.lines, program.gpu_us = {}, {}, 32000.0
  for index, row in ipairs(REAL) do
    local case = invented.profile().cases[1]
    case.index, case.kernel, case.sites[1].name = index, row[1], row[2]
    case.params = { grid = index .. "x128x45", block = "32x8" }
    case.changes = { { name = "paired layers + plain loads", best = true, ratio = estimate(0.5) } }
    case.changes[1].error, case.checks[1].site = { max = 2e-4 }, row[2]
    result.cases[index] = case
    if index < #REAL then
      local kernel = { name = row[1], launches = 1536, time_us = 4000.0, cases = { index } }
      kernel.cost, kernel.saved_us, kernel.unsure = estimate(0.6), 2500.0, index == 3
      program.kernels[index] = kernel
      program.lines[index] = { kernel = row[1], site = row[2], saved_us = 2000.0 }
    end
  end
  table.insert(program.kernels[#REAL - 1].cases, #REAL)
  return result
end

return invented
