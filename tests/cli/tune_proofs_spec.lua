-- What `tune` reads from real PTX: a line's proof, and integers in floats. On the fake GPU every
-- fetch seems to lie at a centre, and a change that reads a texture gains.
local fake = require "fake"
local scratch = require "support.scratch"

local SOURCE = [[
__device__ float read(cudaTextureObject_t views, float x, float view)
{
    return tex3D<float>(views, x, x, view);
}

__global__ void lookup(float *out, cudaTextureObject_t views, int count)
{
    __shared__ float kept[32];
    float view = count + 0.5f, sum = 0;
    for (int i = 0; i < count; i++, view += 1)
        sum += USE(read(views, out[i], view));
    kept[threadIdx.x] = sum;
    __syncthreads();
    out[threadIdx.x] = kept[31 - threadIdx.x];
}
]]

local OTHER = [[
__global__ void other(float *out, cudaTextureObject_t views)
{
    *out = read(views, 0, VIEW);
}
]]

local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment {
  source = "lookup.cu",
  kernel = "lookup",
  variants = { "texture" },
  launch = function()
    local views = tc.texture { type = "float", size = { 4, 4, 4 }, filter = "linear" }
    return { grid = 1, block = 32, args = { tc.buffer { type = "float", count = 32 }, views, 4 } }
  end,
}
]]

local function changes_of(source)
  local run = fake.tune(scratch.new { ["lookup.cu"] = source, ["lookup.lua"] = EXPERIMENT })
  assert.equal(0, run.status, run.stderr)
  local by_name = {}
  for _, change in ipairs(run.result.cases[1].changes) do
    assert.is_truthy(change.ratio or change.screened, change.reason)
    by_name[change.name] = change
  end
  return by_name
end

-- Only the best change is made plainer, so this is one that is not.
local function edit_of(view)
  local source = "#define USE(value) value\n" .. SOURCE .. OTHER:gsub("VIEW", view)
  local change = changes_of(source)["linear memory"]
  assert.is_nil(change.best)
  return change.record.edits[1]
end

describe("a line's proof", function()
  it("holds through a loop and a helper, if it does in every kernel", function()
    local edit = edit_of "threadIdx.x + 0.5f"
    assert.same({ "fetch", "proof" }, { edit.conditions[1].by, edit.conditions[3].by })
    assert.same(
      { 4, "return tex3D<float>(views, x, x, view);" },
      { edit.lines[1].line, edit.lines[1].text }
    )
    assert.same({ { kernel = "lookup", number = 2, name = "views" } }, edit.parameters)
  end)

  it("fails for another kernel that calls the helper, though that was not launched", function()
    assert.equal("fetch", edit_of("*out").conditions[3].by)
  end)
end)

describe("narrower texels", function()
  it("are not tried where the kernel takes a float's bits for an integer", function()
    assert.is_table(changes_of("#define USE(value) value\n" .. SOURCE)["half texels"])
    local changes = changes_of("#define USE(value) (__float_as_int(value) & 3)\n" .. SOURCE)
    assert.same({ true }, { changes["layers"] ~= nil, changes["half texels"] })
  end)
end)
