local fake = require "fake"
local scratch = require "support.scratch"

describe("a source in a folder beside the script's", function()
  it("is stored by a relative path, which --resume follows", function()
    local project = scratch.new {
      ["kernels/lookup.cu"] = fake.KERNEL,
      ["scripts/lookup.lua"] = fake.experiment():gsub("lookup.cu", "../kernels/lookup.cu"),
    }
    local scripts = setmetatable({ root = project:path("scripts") }, getmetatable(project))
    local result = fake.run(scripts).result
    assert.equal("../kernels/lookup.cu", result.cases[1].sites[1].file)
    assert.equal(fake.KERNEL, result.sources[2].text)
    assert.equal(0, fake.run(scripts, { "--resume" }).status)
    project:write("kernels/lookup.cu", fake.KERNEL .. "\n")
    assert.equal(2, fake.run(scripts, { "--resume" }).status)
  end)
end)

describe("a folder whose name is not UTF-8", function()
  it("reaches the worker as it is", function()
    local project = scratch.new {
      ["caf\xE9/lookup.cu"] = fake.KERNEL,
      ["caf\xE9/lookup.lua"] = fake.experiment(),
    }
    project.root = project:path("caf\xE9")
    local run = fake.run(project, { "--set", "n=1" })
    assert.equal(0, run.status, run.stderr)
    assert.equal("lookup.cu", run.result.cases[1].sites[1].file)
    assert.equal(fake.KERNEL, run.result.sources[2].text)
  end)
end)
