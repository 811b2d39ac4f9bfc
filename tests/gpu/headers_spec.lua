-- The headers of `texcost tune`, of every kind: plain nvcc builds them, and they fetch what the
-- texture does.
local gpu = require "support.gpu"
local layouts = require "texcost.tune.layouts"
local nvcc = require "support.nvcc"
local program = require "gpu.headers.program"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

describe("tune's headers", function()
  local files, cases = program.write()
  local folder = scratch.new(files)

  it("are tried in every layout, as they are and with narrower texels", function()
    local seen = {}
    for _, case in ipairs(cases) do
      local layout = case.edit.recipe.layout
      seen[layout] = (seen[layout] or 0) | (case.edit.recipe.narrowing and 2 or 1)
    end
    for _, layout in ipairs(layouts.ALL) do
      assert.equal(3, seen[layout], layout.name)
    end
  end)

  it("are short", function()
    for name, text in pairs(files) do
      assert.is_true(name == "main.cu" or select(2, text:gsub("\n", "")) <= 160, name)
    end
  end)

  it("build with nvcc, with no warning", function()
    local built = nvcc.run(
      folder,
      gpu.present and "-arch=native" or "-arch=sm_90",
      "-I" .. texcost.root .. "/tests/gpu/headers",
      "main.cu",
      gpu.present and "-o=check" or "-c"
    )
    assert.equal("", built.stderr)
  end)

  gpu.it("fetch the texture's values, inside and outside it", function()
    local run, wrong, count = shell.run { folder:path "check" }, {}, 0
    for number, found in run.stdout:gmatch("(%d+) (%S+)\n") do
      local case = cases[tonumber(number)]
      count = count + 1
      if not (tonumber(found) and tonumber(found) <= case.bound) then
        wrong[#wrong + 1] = ("%s: %s, past %g"):format(case.label, found, case.bound)
      end
    end
    assert.equal("", table.concat(wrong, "\n"))
    assert.equal(#cases, count)
  end)
end)
