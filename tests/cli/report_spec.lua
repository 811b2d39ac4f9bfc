local invented = require "lua.invented"
local scratch = require "support.scratch"
local shell = require "support.shell"
local store = require "texcost.result.store"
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

  it("suggests a command that can be pasted, wherever the profile is", function()
    local result = invented.profile()
    result.program.tuned = nil
    local folder = scratch.new {
      ["-it's here/result.json"] = store.encode(result),
      ["-it's here/case-1/experiment.lua"] = "the capture",
      ["moved.json"] = store.encode(result),
    }
    local args = { "report", "--html", "elsewhere/page.html", "--", "-it's here/result.json" }
    local word = texcost.run(args, { cwd = folder.root }).stdout:match("texcost tune ([^\n]*)")
    assert.equal(
      "the capture",
      shell.run({ "sh", "-c", "cat " .. word }, { cwd = folder.root }).stdout
    )
    local moved = texcost.run({ "report", "moved.json" }, { cwd = folder.root }).stdout
    assert.matches("in the profile's folder:\n  texcost tune case-1/", moved, 1, true)
  end)

  it("writes a new page from a result in a pipe", function()
    local folder = scratch.new { ["result.json"] = STORED }
    local pipeline = 'cat result.json | "$0" report /dev/stdin --html new.html'
    local run = shell.run({ "sh", "-c", pipeline, texcost.executable }, { cwd = folder.root })
    assert.equal(0, run.status, run.stderr)
    assert.matches("Textures cost 66%", folder:read("new.html"), 1, true)
  end)
end)
