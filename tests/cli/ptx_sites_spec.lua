-- The sites of PTX that nvcc made without texcost's prelude, with lines and without.
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SOURCE = [[
struct Maps { float gain; cudaTextureObject_t rough; };
__constant__ cudaTextureObject_t sky;
__global__ void mix(cudaTextureObject_t colour, Maps maps, float *out)
{
    float x = threadIdx.x, total = 1;
#pragma unroll
    for (int step = 0; step < 4; step++) {
        total += tex2D<float>(colour, x, step);
        total *= tex2D<float>(maps.rough, x, step);
        total -= tex2D<float>(THIRD, step, x);
    }
    *out = total;
}
]]

local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment {
  source = "mix.ptx",
  kernel = "mix",
  sites = { %s },
  launch = function()
    local image = tc.texture { type = "float", size = { 4, 4 } }
    local maps = tc.bytes(("\0"):rep(16), { [8] = image })
    local out = tc.buffer { type = "float", count = 1 }
    return { grid = 1, block = 1, args = { image, maps, out }, globals = { sky = image } }
  end,
}
]]

local function built(...)
  local folder = scratch.new { ["mix.cu"] = SOURCE }
  nvcc.run(folder, "-ptx", "mix.cu", ...)
  return folder
end

-- Each site's number of instructions, the names of those that are kept, and the findings' text.
local function sites_of(folder, settings)
  folder:write("e.lua", EXPERIMENT:format(settings or ""))
  local case = texcost.json({ "run", "e.lua", "--dry-run" }, { cwd = folder.root }).cases[1]
  local counts, kept, messages = {}, {}, {}
  for _, site in ipairs(case.sites) do
    counts[site.name] = site.instructions
    kept[#kept + 1] = site.kept and site.name or nil
  end
  for index, finding in ipairs(case.findings) do
    messages[index] = finding.code .. ": " .. finding.message
  end
  return counts, kept, table.concat(messages, "\n")
end

describe("PTX without lines", function()
  it("has a site for each texture", function()
    assert.same({ arg1 = 4, ["arg2@8"] = 4, sky = 4 }, (sites_of(built "-DTHIRD=sky")))
  end)

  it("gives an instruction a site of its own where the experiment names it", function()
    local folder = built "-DTHIRD=sky"
    local _, breaks = folder:read("mix.ptx"):match("^.-tex%.2d"):gsub("\n", "")
    local name = "mix.ptx:" .. breaks + 1
    local counts, kept =
      sites_of(folder, ("[%q] = { keep = true }, sky = { keep = true }"):format(name))
    assert.same({ [name] = 1, arg1 = 3, ["arg2@8"] = 4, sky = 4 }, counts)
    assert.same({ name, "sky" }, kept)
  end)
end)

describe("PTX with an unrolled loop", function()
  it("has its lines told apart by their textures, and says so", function()
    local counts, _, findings = sites_of(built("-DTHIRD=sky", "-lineinfo"))
    assert.same({ ["mix.cu:8"] = 4, ["mix.cu:9"] = 4, ["mix.cu:10"] = 4 }, counts)
    assert.matches("^ambiguous%-site: [^\n]*reads its texture[^\n]*%-%-source[^\n]*$", findings)
  end)

  it("merges lines that read one texture, and blames no wrapper", function()
    local counts, _, findings = sites_of(built("-DTHIRD=colour", "-lineinfo"))
    assert.same({ ["mix.cu:10+mix.cu:8"] = 8, ["mix.cu:9"] = 4 }, counts)
    assert.matches("measured as one site[^\n]*%-%-source", findings)
    assert.not_matches("wrapper", findings)
  end)

  it("keeps a merged site that the experiment names", function()
    local folder = built("-DTHIRD=colour", "-lineinfo")
    local name = "mix.cu:10+mix.cu:8"
    local counts, kept = sites_of(folder, ("[%q] = { keep = true }"):format(name))
    assert.same({ 8, { name } }, { counts[name], kept })
  end)
end)
