local gpu = require "support.gpu"
local lfs = require "lfs"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

-- A warp's registers are allotted in steps of 8, and 32 or fewer never limit occupancy.
local function blocks_resident(case)
  local registers = math.max(32, (case.variants.texture.registers + 7) // 8 * 8)
  return 65536 // (registers * case.launches[1].block[1] * case.launches[1].block[2])
end

-- The steered set keeps its site `transfer` in every version.
local function sites_replaced(case)
  local count = 0
  for _, site in ipairs(case.sites) do
    count = count + (site.name == "transfer" and 0 or 1)
  end
  return count
end

describe("selfcheck", function()
  -- Of the benchmarks' sets, a sample shows that they still load and compile.
  for script, shard in pairs {
    ["samples/selfcheck/experiment.lua"] = { "1/1", least = 22 },
    ["bench/accuracy/short_blocks/experiment.lua"] = { "1/5", least = 4 },
    ["bench/accuracy/tuning/experiment.lua"] = { "1/10", least = 10 },
    ["bench/accuracy/blind/experiment.lua"] = { "1/6", least = 4 },
    ["bench/accuracy/steered/experiment.lua"] = { "3/6", least = 5 },
  } do
    it(script .. " has reference kernels without fetches, at their kernels' occupancy", function()
      local out = scratch.new().root
      local cases =
        texcost.json({ "run", script, "--dry-run", "--shard", shard[1], "--out", out }).cases
      assert.is_true(#cases >= 3 * shard.least)
      for first = 1, #cases, 3 do
        local fetch, reference, literal = table.unpack(cases, first, first + 2)
        local name = fetch.params.kernel
        assert.same({ kernel = name, version = "reference" }, reference.params)
        assert.is_true(#fetch.sites > 0, name)
        assert.same({}, fetch.findings, name)
        assert.same({ 0, 0 }, { sites_replaced(reference), sites_replaced(literal) }, name)
        assert.equal(blocks_resident(fetch), blocks_resident(reference), name)
        assert.equal(0, fetch.variants.texture.spill_bytes + reference.variants.texture.spill_bytes)
      end
    end)
  end

  gpu.it_without("says that it needs a GPU, and leaves no files", function()
    local folder = scratch.new()
    local run = texcost.run({ "selfcheck" }, { env = { TMPDIR = folder.root } })
    assert.equal(3, run.status, run.stderr)
    assert.equal("", run.stdout)
    assert.is_true(lfs.rmdir(folder.root))
  end)
end)
