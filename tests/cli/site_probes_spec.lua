-- Which sites of a long kernel get a probe of their own.
local fake = require "fake"

local KERNEL = [[
__global__ void lookup(cudaTextureObject_t table, volatile float *out)
{
    out[threadIdx.x] = tex1Dfetch<float>(table, threadIdx.x);
    out[threadIdx.x + 32] = tex1Dfetch<float>(table, threadIdx.x + 1);
    out[%s] = 1;
}
]]

local function count_launches(index)
  local folder = fake.project()
  folder:write("lookup.cu", KERNEL:format(index))
  local flags = { "--set", "n=200", "--set", "count=128", "--seed", 1 }
  local run = fake.run(folder, flags, { FAKE_GPU_USAGE = folder:path "log" })
  assert.equal(0, run.status, run.stderr)
  return select(2, folder:read("log"):gsub("launch", ""))
end

describe("a site of a kernel of 20 ms", function()
  it("gets a probe if its values might steer by way of global memory", function()
    local plain, steered = count_launches "64", count_launches "64 + (out[0] == out[32])"
    assert.is_true(steered >= plain + 2, steered .. " launches against " .. plain)
  end)
end)
