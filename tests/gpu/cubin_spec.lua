-- A kernel's machine code alone gives the cost that its source does, or none.
local cubins = require "support.cubins"
local gpu = require "support.gpu"
local measured = require "support.measured"
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local PROJECTOR = assert(utils.readfile("samples/backproject/backproject.cu"))

-- The same, but each voxel stops once it is dense enough.
local STEERED = PROJECTOR:gsub("view < VIEWS;", "view < VIEWS && sum < 8;")

local SCRIPT = [[
local tc = require "texcost"
local VIEWS, SIDE, directions = 64, 128, {}
for view = 1, VIEWS do
  local angle = 2 * math.pi * view / VIEWS
  directions[view] = string.pack("<ff", math.cos(angle), math.sin(angle))
end
return tc.experiment {
  source = "SOURCE",
  kernel = "backproject",
  sweep = { detector = { 256, 1024 } },
  variants = { "texture", "dummy" },
  launch = function(p)
    local size = { p.detector, p.detector }
    local views = tc.texture { type = "float", size = size, layers = VIEWS, filter = "linear" }
    local volume = tc.buffer { name = "volume", type = "float", count = SIDE * SIDE * SIDE }
    return {
      grid = { SIDE // 16, SIDE // 16, SIDE },
      block = { 16, 16 },
      args = { views, volume, SIDE, p.detector },
      globals = { directions = tc.bytes(table.concat(directions)) },
    }
  end,
}
]]

local function project(name, contents)
  return scratch.new { [name] = contents, ["e.lua"] = SCRIPT:gsub("SOURCE", name) }
end

-- Gives the result, and the folder, whose out/ has the buffers.
local function run(name, contents, flag)
  local folder = project(name, contents)
  local options = { cwd = folder.root, env = { PATH = cubins.PATH } }
  return texcost.json({ "run", "e.lua", "--out", "out", flag or "--save-buffers" }, options), folder
end

describe("a CT projector's cubin", function()
  cubins.it("is seen in a dry run to be steered or not", function()
    for source, is_steered in pairs { [PROJECTOR] = false, [STEERED] = true } do
      local case = run("k.cubin", cubins.build(source), "--dry-run").cases[1]
      assert.equal(is_steered, measured.finding(case, "no-cost") ~= nil, measured.explain(case))
    end
    assert.equal(2, #run("k.cu", PROJECTOR, "--dry-run").cases)
  end)

  local from_source, source_folder
  local function reference()
    if not from_source then
      from_source, source_folder = run("k.cu", PROJECTOR)
    end
    return from_source
  end

  local function assert_near_reference(arch)
    local result, folder = run("k.cubin", cubins.build(PROJECTOR, { "-arch=" .. arch }))
    for index, case in ipairs(result.cases) do
      local wanted = reference().cases[index].cost
      assert.equal("machine-code", case.cost_basis, measured.explain(case))
      local figures = ("%g against %g to %g"):format(case.cost.value, wanted.low, wanted.high)
      assert.is_true(case.cost.value >= wanted.low - 0.05, figures)
      assert.is_true(case.cost.value <= wanted.high + 0.05, figures)
    end
    return folder
  end

  gpu.it("writes what its source does, and gets a cost within 5 points of its interval", function()
    local folder, file = assert_near_reference(reference().arch), "out/case-1/texture/volume.npy"
    assert.is_true(folder:read(file) == source_folder:read(file))
    -- These run the code that -arch=all-major has for an older GPU.
    if reference().arch:find("^sm_8[69]$") then
      assert_near_reference "sm_80"
    end
  end)

  gpu.it("gets a time and no cost if it is steered", function()
    local case = run("k.cubin", cubins.build(STEERED, { "-arch=" .. reference().arch })).cases[1]
    measured.assert_timed(case, "texture")
    assert.is_nil(case.cost)
    assert.matches("may decide a branch", measured.finding(case, "no-cost").message)
  end)

  gpu.it("is refused if it is for another GPU", function()
    local other = reference().arch == "sm_90" and "sm_80" or "sm_90"
    local cubin = cubins.build(PROJECTOR, { "-arch=" .. other })
    local refused = texcost.run({ "run", "e.lua" }, { cwd = project("k.cubin", cubin).root })
    assert.equal(2, refused.status)
    assert.matches("cannot run", refused.stderr)
  end)
end)
