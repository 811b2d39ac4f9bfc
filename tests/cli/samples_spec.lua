local dir = require "pl.dir"
local gpu = require "support.gpu"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local MOST_CASES, MOST_TEXTURE_BYTES = 20, 512 << 20

describe("samples", function()
  local scripts = dir.getallfiles("samples", "*.lua")
  table.sort(scripts)

  it("are found", function()
    assert.is_true(#scripts >= 12)
  end)

  for _, script in ipairs(scripts) do
    if not script:find("^samples/selfcheck/") then
      it(script .. " passes a dry run, is small, and marks its sites", function()
        local result = texcost.json { "run", script, "--dry-run", "--out", scratch.new().root }
        assert.is_true(#result.cases <= MOST_CASES)
        for _, case in ipairs(result.cases) do
          assert.equal("untimed", case.status)
          assert.equal("nvrtc", case.compiler)
          assert.is_true((case.texture_bytes or 0) <= MOST_TEXTURE_BYTES)
          assert.equal(case.params.through == "loads", #case.sites == 0)
          for _, site in ipairs(case.sites) do
            assert.matches("^%a+$", site.name)
          end
        end
      end)
    end
  end

  it("are recorded beside their scripts, even after one fails", function()
    local folder = scratch.new {
      texcost = '#!/bin/sh\ncase $2 in *bad.lua) exit 2 ;; esac\necho "$2" >"$4/result.json"\n',
    }
    shell.run { "chmod", "+x", folder:path "texcost" }
    local run = shell.run(
      { texcost.root .. "/samples/record", "experiment.lua", "bad.lua", "my sizes.lua" },
      { cwd = folder.root, env = { TEXCOST = folder:path "texcost" } }
    )
    assert.equal(1, run.status)
    assert.matches("failed: bad.lua\n", run.stderr)
    assert.equal("experiment.lua\n", folder:read "result.json")
    assert.equal("my sizes.lua\n", folder:read "my sizes.json")
    assert.is_false(folder:exists "bad.json")
  end)

  gpu.it_without("are not recorded without a GPU", function()
    local folder = scratch.new { ["result.json"] = "earlier" }
    for _, name in ipairs { "experiment.lua", "trilinear.cu" } do
      assert(dir.copyfile(path.join("samples/trilinear", name), folder:path(name)))
    end
    local run = shell.run(
      { "samples/record", folder:path "experiment.lua" },
      { env = { TEXCOST = texcost.executable } }
    )
    assert.equal(3, run.status)
    assert.equal("earlier", folder:read "result.json")
  end)
end)
