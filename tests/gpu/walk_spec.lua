-- The manual's walk from samples/reconstruct to its patch, exactly as it is written.
local captured = require "support.captured"
local gpu = require "support.gpu"
local json = require "dkjson"
local manual = require "support.manual"
local scratch = require "support.scratch"
local utils = require "pl.utils"

describe("the manual's walk", function()
  gpu.it("leads to a program that is faster, and prints the same voxel", function()
    local folder =
      scratch.new { ["reconstruct.cu"] = utils.readfile("samples/reconstruct/reconstruct.cu") }
    local env = { TEXCOST_CACHE_DIR = scratch.shared() .. "/cache" }
    local arch, runs = "sm_" .. captured.architecture(), {}
    manual.follow(manual.WALK, folder, function(command)
      local printed = manual.run(folder, (command:gsub("sm_90", arch)), env).stdout
      local voxel, ms = printed:match("a voxel is ([%d.]+); a back%-projection takes ([%d.]+) ms")
      runs[#runs + 1] = voxel and { voxel = tonumber(voxel), ms = tonumber(ms), printed = printed }
    end)

    assert.equal(4, #runs)
    local profiled, _, checked, patched = table.unpack(runs)
    for _, run in ipairs(runs) do
      assert.near(profiled.voxel, run.voxel, 0.001)
    end
    assert.is_nil(checked.printed:find("is fetched as before"), checked.printed)

    local program = json.decode(folder:read "out/reconstruct/result.json").program
    assert.same({}, program.tuned.patch.left)
    assert.is_true(program.tried.swapped > 0 and program.tried.checked > 0)
    -- The profiled run's own figure may include a pause for recording, so it is not used.
    local ratio = patched.ms / (program.gpu_us / program.launches / 1000)
    assert.is_true(ratio < 0.9, ratio)
    assert.near(program.tuned.patch.ratio.value, ratio, 0.1)
    assert.near(program.tried.ratio, ratio, 0.1)
  end)
end)
