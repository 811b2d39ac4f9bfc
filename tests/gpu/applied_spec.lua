-- A program with the patch of `profile --tune` applied writes what it wrote before, though the
-- launches that were measured are unlike its later ones.
local captured = require "support.captured"
local gpu = require "support.gpu"
local json = require "dkjson"
local nvcc = require "support.nvcc"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local KERNELS, FLOATS = { "project", "measure", "turn", "slide" }, 1 << 20

describe("a program's best.patch", function()
  local source = utils.readfile("tests/gpu/applied/program.cu")
  local folder = scratch.new { ["program.cu"] = source }

  local function build(name, ...)
    local arch = "-arch=sm_" .. captured.architecture()
    nvcc.run(folder, arch, "-lineinfo", name .. ".cu", "-o=" .. name, ...)
  end

  local function outputs_of(name)
    local run = shell.run({ folder:path(name), "outputs" }, { cwd = folder.root })
    assert.equal(0, run.status, run.stdout .. run.stderr)
    return folder:read "outputs"
  end

  local function host_calls(spaces)
    local lines = {
      '#include "best.cuh"',
      "#define UPDATE(kernel, texture) update_##kernel(texture)",
      "#define DESTROY(kernel, texture) destroy_##kernel(texture)",
    }
    for _, kernel in ipairs(KERNELS) do
      for _, call in ipairs { "update", "destroy" } do
        local is_tuned = table.concat(spaces, " "):find("tuned_" .. kernel)
        local form = is_tuned and "#define %s_%s tuned_%s::%s" or "#define %s_%s(texture)"
        lines[#lines + 1] = form:format(call, kernel, kernel, call)
      end
    end
    return table.concat(lines, "\n") .. "\n"
  end

  it("has a program that compiles", function()
    build("program")
    assert.is_true(folder:exists "program")
  end)

  gpu.it("is right on every launch, with -DTEXCOST_CHECK too", function()
    local args = { "profile", "--tune", "--once", "--out", "out", "--", "./program", "outputs" }
    local run = texcost.run(args, { cwd = folder.root })
    assert.equal(0, run.status, run.stderr)
    local tuned = json.decode(folder:read "out/result.json").program.tuned
    assert.same({}, tuned.patch.left)
    assert.near(tuned.ratio.value, tuned.patch.ratio.value, 0.15)
    assert.equal(
      0,
      shell.run({ "patch", "-p1", "-i", "out/best.patch" }, { cwd = folder.root }).status
    )
    local spaces = {}
    for place, host in ipairs(tuned.patch.host) do
      spaces[place] = host.update:match("^[%w_]+")
    end
    assert.is_true(#spaces >= 3, run.stdout)
    folder:write("edited.cu", host_calls(spaces) .. folder:read "program.cu")
    build("edited", "-DTEXCOST_CHECK")
    outputs_of "edited"
    build("edited")
    local before, after = outputs_of "program", outputs_of "edited"
    for place, kernel in ipairs(KERNELS) do
      for index = (place - 1) * FLOATS, place * FLOATS - 1, 7 do
        local wanted, found =
          string.unpack("f", before, 4 * index + 1), string.unpack("f", after, 4 * index + 1)
        if not (wanted == found or math.abs(wanted - found) <= 0.003 * wanted) then
          error(("%s wrote %g in place of %g"):format(kernel, found, wanted))
        end
      end
    end
  end)
end)
