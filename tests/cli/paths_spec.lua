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
