local json = require "dkjson"
local scratch = require "support.scratch"
local shell = require "support.shell"

describe("the tally of ./dev test", function()
  local function tally(program, specs, spec_status)
    specs = ("%s# a_spec.lua: status %d, after 1 s\n"):format(specs, spec_status)
    local folder = scratch.new { units = json.encode(program) .. "\n", specs = specs }
    return shell.run { "lua5.4", "tools/tally.lua", folder:path "units", folder:path "specs" }
  end

  it("counts single tests, with skips as cmocka and busted write them", function()
    local program = { returncode = 0, stdout = "1..2\nok 1 - a\nnot ok 2 # SKIP b\n# ok - group\n" }
    local run = tally(program, "ok 1 - c\nok 2 - # SKIP d (no GPU)\n1..2\n", 0)
    assert.equal("2 passed, 0 failed, 2 skipped\n", run.stdout)
    assert.equal(0, run.status)
  end)

  it("counts a failed test once", function()
    local run = tally({ returncode = 1, stdout = "not ok 1 - a\n" }, "not ok 1 - b\n", 1)
    assert.equal("0 passed, 2 failed, 0 skipped\n", run.stdout)
    assert.equal(1, run.status)
  end)

  it("fails a program that leaks or crashes after its tests have passed", function()
    local run = tally({ returncode = 99, stdout = "ok 1 - a\n" }, "", 139)
    assert.equal("1 passed, 2 failed, 0 skipped\n", run.stdout)
    assert.equal(1, run.status)
  end)
end)
