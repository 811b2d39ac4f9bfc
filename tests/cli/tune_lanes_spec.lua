-- Thread maps, both paths, merged fetches and atomic adds on the fake GPU: found and built.
local fake = require "fake"
local json = require "dkjson"
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

describe("tune", function()
  local folder = scratch.new()
  local cases = {}

  setup(function()
    for _, name in ipairs { "kernels.cu", "experiment.lua" } do
      folder:write(name, utils.readfile("tests/gpu/lanes/" .. name))
    end
    local args = { "tune", "experiment.lua", "--out", "out", "--set", "address=clamp" }
    table.move(
      { "--set", "name=helped_unseen,rows,parts,adds,adds_otherwise" },
      1,
      2,
      #args + 1,
      args
    )
    local run = texcost.run(args, { cwd = folder.root, env = fake.environment() })
    assert.equal(0, run.status, run.stderr)
    for _, case in ipairs(json.decode(folder:read "out/result.json").cases) do
      cases[case.params.name] = case
    end
  end)

  local function changes_of(kernel, pattern)
    local found = {}
    for _, change in ipairs(cases[kernel].changes) do
      assert.is_truthy(change.ratio or change.screened, change.reason)
      found[#found + 1] = change.name:find(pattern) and change or nil
    end
    return found
  end

  it("builds maps for a kernel whose own body reads its indices, and for no other", function()
    assert.equal(5, #changes_of("rows", "^warps"))
    assert.same({}, changes_of("helped_unseen", "warps %d"))
    assert.matches(
      "a function that it calls reads threadIdx",
      json.encode(cases.helped_unseen.findings)
    )
  end)

  it("merges the rows of an unrolled loop, and two textures at one place", function()
    assert.equal(1, #changes_of("rows", "^merged along y$"))
    assert.equal(1, #changes_of("parts", "^merged textures$"))
  end)

  it("makes an atomic add of a plain +=, and of no other sum", function()
    assert.equal(1, #changes_of("adds", "^atomic adds$"))
    assert.same({}, changes_of("adds_otherwise", "atomic"))
  end)
end)
