-- What `report` writes of a result that holds whole source files.
local json = require "dkjson"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SECRET = "// The password is hunter2.\n"
local KERNEL = "__global__ void k(cudaTextureObject_t t, float *out)\n{\n%s"
  .. "    *out = tex1Dfetch<float>(t, 0);\n}\n"

describe("report", function()
  -- Gives the source's text in the result that `stats` writes, and in what `report` makes of it.
  local function report(source, stored_text)
    local folder = scratch.new { ["k.cu"] = source }
    local result = texcost.json({ "stats", "k.cu" }, { cwd = folder.root })
    local excerpt = result.sources[1].text
    result.sources[1].text = stored_text or excerpt
    folder:write("old.json", json.encode(result))
    local args = { "report", "old.json", "--html", "page.html" }
    local again = texcost.json(args, { cwd = folder.root })
    assert.not_matches("hunter2", folder:read "page.html")
    assert.equal(json.encode(result), folder:read "old.json")
    return excerpt, again.sources[1].text
  end

  it("leaves out the host code beside a kernel", function()
    local source = SECRET .. KERNEL:format "" .. SECRET
    assert.equal(report(source, source))
  end)

  it("does so for a text that storing has changed", function()
    local source = SECRET .. KERNEL:format(("    out[1]++;\n"):rep(9)) .. SECRET
    assert.equal(report("// \xe9\n" .. source, "// ?\n" .. source))
  end)

  it("keeps an excerpt whole, though that lacks the start of its kernel", function()
    local excerpt, again = report(KERNEL:format(("    out[1]++;\n"):rep(9)))
    assert.not_matches("__global__", excerpt)
    assert.equal(excerpt, again)
  end)
end)
