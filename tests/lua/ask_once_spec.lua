-- What the compiler makes of TEXCOST_ASK_ONCE. Without it, every fetch keeps a branch.
local nvcc = require "support.nvcc"
local patches = require "support.patches"
local scratch = require "support.scratch"

local SOURCE = [[
__global__ void k(cudaTextureObject_t t, float *out)
{
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < blockDim.y; i++)
        sum += tex2D<float>(t, threadIdx.x, i) * tex2D<float>(t, i, threadIdx.x);
    out[threadIdx.x] = sum;
}
]]

local function count_loads(fields, arch)
  local folder = scratch.new { ["k.cu"] = SOURCE }
  local record = { edits = { patches.edit(folder, { at = { "tex2D" }, fields = fields }) } }
  patches.apply(patches.make(record, patches.sources(folder, { "k.cu" })))
  nvcc.run(folder, "-arch=" .. arch, "-ptx", "k.cu")
  local kernel = assert(folder:read("k.ptx"):match "%.entry _Z1kyPf.-\n}")
  return select(2, kernel:gsub("ld%.global", ""))
end

describe("a kernel that takes both paths", function()
  -- The two architectures have different optimisers. Half of the blocks is a test of a sign.
  for _, arch in ipairs { "sm_90", "sm_100" } do
    it("has no loads left on its texture path, for " .. arch, function()
      local fields = {
        layout = "unchanged",
        conditions = {},
        loads = { layout = "plain loads", conditions = {}, among = "blocks", eighths = 4 },
        parameters = { { kernel = "k", number = 1 } },
      }
      local once = count_loads(fields, arch)
      assert.is_true(once > 0)
      fields.asks_once = true
      assert.equal(once, count_loads(fields, arch))
    end)
  end
end)
