local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

describe("report", function()
  local STORED = assert(utils.readfile("tests/lua/format_1.json"))

  it("does not write over the result that it reads", function()
    local folder = scratch.new { ["result.json"] = STORED }
    local args = { "report", "result.json", "--csv", "./result.json" }
    assert.equal(2, texcost.run(args, { cwd = folder.root }).status)
    assert.equal(STORED, folder:read("result.json"))
  end)

  it("writes a new page from a result in a pipe", function()
    local folder = scratch.new { ["result.json"] = STORED }
    local pipeline = 'cat result.json | "$0" report /dev/stdin --html new.html'
    local run = shell.run({ "sh", "-c", pipeline, texcost.executable }, { cwd = folder.root })
    assert.equal(0, run.status, run.stderr)
    assert.matches("Textures cost 66%", folder:read("new.html"), 1, true)
  end)
end)
