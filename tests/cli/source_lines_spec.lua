-- Which lines of a source reach a result and its report.
local excerpt = require "texcost.result.excerpt"
local fake = require "fake"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local SECRET = 'const char *password%d = "hunter2";\n'

describe("a password in host code beside a kernel", function()
  it("reaches neither the result nor the report, even after --resume", function()
    local folder = fake.project()
    folder:write("lookup.cu", SECRET:format(1) .. fake.KERNEL .. SECRET:format(2))
    for _, args in ipairs { {}, { "--resume" } } do
      local run = fake.run(folder, args)
      assert.equal(0, run.status, run.stderr)
      assert.equal("\n" .. fake.KERNEL, run.result.sources[2].text)
      local page = folder:read "out/report.html"
      assert.matches("tex1Dfetch&lt;float&gt;(table", page, 1, true)
      assert.not_matches("hunter2", page .. folder:read "out/result.json")
    end
  end)
end)

describe("a file with sites in several cases", function()
  it("has the lines of them all", function()
    local kernel = "__global__ void %s(cudaTextureObject_t t, float *out)\n{\n"
      .. "    *out = tex1Dfetch<float>(t, 0);\n}\n"
    local first, second = kernel:format "first", kernel:format "second"
    local folder = scratch.new { ["k.cu"] = first .. SECRET:format(1) .. second }
    local result = texcost.json({ "stats", "k.cu" }, { cwd = folder.root })
    assert.equal(first .. "\n" .. second, result.sources[1].text)
  end)
end)

describe("an excerpt", function()
  -- The source marks the site with @, and each other line that should be kept with +.
  local function check(source)
    local expected, site = excerpt.lines(source), nil
    for number, line in ipairs(expected) do
      site, expected[number] = line:find "@" and number or site, line:find "[@+]" and line or ""
    end
    local kept = table.concat(expected, "\n"):gsub("\n*$", "\n", 1)
    assert.equal(kept, excerpt.add(nil, source, { site }))
  end

  it("has six lines on each side of a site", function()
    check("__device__ void f() {\n" .. ("+\n"):rep(6) .. "@\n" .. ("+\n"):rep(6) .. "far\n}\n")
  end)

  it("is not misled by comments, strings or directives", function()
    check(
      "// __device__ code\nsecret\n__device__ int f() { +\r\n\"{\" '{' /* { */ +\n@\n } +\nsecret\n"
    )
    check("#define D __device__\n#define SECRET\nD int f() {\n@\n}\n")
    check(
      "namespace n {\n__global__ void k() { +\n"
        .. "#if A +\n { +\n#else +\n { +\n#endif +\n@ }\n} +\nsecret\n}\n"
    )
  end)

  it("has only the line of a site in a macro, and only the lambda of one in host code", function()
    check("secret\n#define FETCH @\nsecret\n")
    check("int main() {\n secret;\n run([=] __device__ (int i) { +\n  @\n }); +\n secret;\n}\n")
  end)

  it("follows PTX's functions", function()
    check(".global .b8 secret[1] = {1};\n.visible .entry k( +\n) +\n{ +\n@\n} +\n.file\n")
  end)
end)
