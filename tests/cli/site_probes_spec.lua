-- Which sites of a long kernel get a probe of their own.
local fake = require "fake"

local KERNEL = [[
__global__ void lookup(cudaTextureObject_t table, volatile float *out, volatile float *other)
{
    out[threadIdx.x] = tex1Dfetch<float>(table, threadIdx.x);
    out[threadIdx.x + 32] = tex1Dfetch<float>(table, threadIdx.x + 1);
    %s
}
]]

local OWN_BUFFER = 'tc.buffer { type = "float", count = p.count }'
local READS_OTHER = "out[64 + (other[0] == other[32])] = 1;"

-- `other` is the Lua for the kernel's last argument.
local function count_launches(ending, other)
  local folder = fake.project()
  folder:write("lookup.cu", KERNEL:format(ending))
  local args = ("{ table, out, %s }"):format(other or OWN_BUFFER)
  folder:write("lookup.lua", (fake.experiment():gsub("{ table, out }", args)))
  local flags = { "--set", "n=200", "--set", "count=128", "--seed", 1 }
  local run = fake.run(folder, flags, { FAKE_GPU_USAGE = folder:path "log" })
  assert.equal(0, run.status, run.stderr)
  return select(2, folder:read("log"):gsub("launch", ""))
end

describe("a site of a kernel of 20 ms", function()
  local function assert_probed(ending, other)
    local plain, steered = count_launches("out[64] = 1;", other), count_launches(ending, other)
    assert.is_true(steered >= plain + 2, steered .. " launches against " .. plain)
  end

  it("gets a probe if its values might steer by way of global memory", function()
    assert_probed "out[64 + (out[0] == out[32])] = 1;"
  end)

  it("gets none if what steers is a buffer that the launch does not write", function()
    assert.equal(count_launches "out[64] = 1;", count_launches(READS_OTHER))
  end)

  it("gets one if two arguments are the same buffer", function()
    assert_probed(READS_OTHER, "out")
  end)

  it("gets one if a store may go to either buffer", function()
    assert_probed("(threadIdx.x & 1 ? out : other)[96] = out[0];" .. READS_OTHER)
  end)

  it("gets one if a store's pointer comes from memory", function()
    assert_probed(READS_OTHER .. "**(float *volatile *)(other + 2) = out[0];")
  end)
end)
