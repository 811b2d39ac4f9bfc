-- The headers that `tune` hands over: users' text in their comments, and their files.
local core = require "support.core"
local dir = require "pl.dir"
local layouts = require "texcost.tune.layouts"
local lfs = require "lfs"
local needs = require "support.needs"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local targets = require "texcost.tune.targets"
local utils = require "pl.utils"

local change, generator =
  core.require "texcost.tune.change", core.require "texcost.tune.code.header"
local source = core.require "texcost.tune.source"

local function edit_for(kernel, sites, size, layout)
  local launch = needs.launch({ { size = size or { 64 } } }, sites)
  launch.kernel, launch.files = kernel, source.new()
  return change.edit(launch, { layout = layouts.ALL[layout or 1] }, targets.find(launch)[1]).stored
end

local function header_for(kernel, site, size)
  return generator.write { edits = { edit_for(kernel, { site }, size) } }
end

-- What a compiler sees of a header, less its names. C11, like C++14, has trigraphs.
local function code_of(header)
  local folder = scratch.new { ["best.cuh"] = header }
  local argv =
    { "cc", "-E", "-P", "-std=c11", "-x", "c", "-D__CUDACC__", "-D__CUDACC_RTC__", "best.cuh" }
  local run = shell.run(argv, { cwd = folder.root })
  assert.equal(0, run.status, run.stderr)
  assert.is_nil(run.stderr:find("multi-line comment", 1, true))
  return (run.stdout:gsub("tuned[%w_]*", ""):gsub("texcost_%x+", ""))
end

describe("a header's comments", function()
  local usual

  setup(function()
    usual = code_of(header_for("k", {}))
    assert.matches("^%s*namespace +{%s*struct .*fetch%(", usual)
  end)

  for name, text in pairs {
    ["a newline"] = "first\nint second;",
    ["a carriage return"] = "first\rint second;",
    ["the ends of a block comment"] = "first */ int second; /*",
    ["a backslash at the end"] = "first second\\",
    ["a backslash and a space at the end"] = "first second\\ ",
    ["the trigraph of a backslash at the end"] = "first second??/",
    ["the marks of Lua's and the templates' patterns"] = "first %1 %s $body second",
  } do
    it("keep text with " .. name .. " as text", function()
      local file =
        scratch.new():write("k.cu", "v = tex1D<float>(t, x); // " .. text:gsub("[\r\n]", " "))
      for _, header in ipairs {
        header_for(text, {}),
        header_for("k", { name = text }),
        header_for("k", { file = "/missing/" .. text:gsub("/", ""), line = 1 }),
        header_for("k", { file = file, line = 1 }),
      } do
        assert.matches("//[^\n]*first.*second", header)
        assert.equal(usual, code_of(header))
      end
    end)
  end

  it("show the user's line before and after the edit", function()
    local file = scratch.new():write("k.cu", "{\n    sum += tex1D<float>(table, x * 2);\n}\n")
    local header = header_for("k", { file = file, line = 2 })
    assert.matches("k.cu:2\n", header, 1, true)
    assert.matches("- sum += tex1D<float>(table, x * 2);\n", header, 1, true)
    assert.matches("+ sum += tuned_k::fetch<float>(table, x * 2);\n", header, 1, true)
  end)
end)

describe("a header", function()
  local file = scratch.new():write(
    "k.cu",
    ("\239\187\191" .. ("a += tex2D<float>(t, x, y) - tex2D <float>(t, y, x);\r\n"):rep(30))
  )

  local function lines(first, last)
    local all = {}
    for line = first, last do
      all[#all + 1] = { file = file, line = line, centres = {} }
    end
    return all
  end

  it("shows every edit of a site that has many lines, and each fetch on a line", function()
    local header = header_for("k", { lines = lines(1, 30) }, { 8, 8 })
    local edited = "+ a += tuned_k::fetch<float>(t, x, y) - tuned_k::fetch<float>(t, y, x);\n"
    assert.equal(30, select(2, header:gsub(edited:gsub("%p", "%%%0"), "")))
  end)

  it("has one update for kernels that share a copy, and for the instances of a template", function()
    local header = generator.write {
      edits = {
        edit_for("rows", { { lines = lines(1, 1) } }, { 8, 8 }),
        edit_for("columns", { { lines = lines(2, 2) } }, { 8, 8 }),
        edit_for("rows<2>", { { lines = lines(5, 5) } }, { 8, 8 }, 4),
        edit_for("tiles", { { lines = lines(3, 3) } }, { 8, 8 }, 3),
        edit_for("other", { { lines = lines(4, 4) } }, { 9, 8 }),
      },
    }
    local calls = {}
    for call in header:gmatch("//     %+ [^\n]-(tuned_[%w_:]+)") do
      calls[#calls + 1] = call
    end
    assert.equal(
      "tuned_rows::update tuned_rows::destroy tuned_rows::fetch tuned_rows::fetch "
        .. "tuned_rows::fetch_2 "
        .. "tuned_tiles::update tuned_tiles::destroy tuned_tiles::fetch "
        .. "tuned_other::update tuned_other::destroy tuned_other::fetch",
      table.concat(calls, " ")
    )
  end)

  it("has a namespace of its own, beside another for a kernel of the same name", function()
    local function own_name(layout)
      return generator
        .write({ edits = { edit_for("k", { {} }, { 8, 8 }, layout) } })
        :match("\nnamespace (texcost_%x+) {")
    end
    assert.is_true(own_name(1) ~= own_name(3) and own_name(1) == own_name(1))
  end)

  it("says so where other sites are written on the same line", function()
    local launch = needs.launch(
      { { size = { 8 } }, { size = { 9 } } },
      { { name = "a", line = 1 }, { name = "b", line = 1, texture = 2 } }
    )
    local edit = change.edit(launch, { layout = layouts.ALL[1] }, targets.find(launch)[1])
    assert.matches(
      "Other sites fetch through these lines",
      generator.write { edits = { edit.stored } }
    )
  end)
end)

describe("writing headers", function()
  local headers

  -- Outside the executable, these stand for the harness's two functions.
  setup(function()
    headers = core.require("texcost.output.headers", {
      file_type = function(file)
        return lfs.attributes(file, "mode")
      end,
      write_file = function(file, text)
        assert(dir.makepath(path.dirname(file)))
        assert(utils.writefile(file, text, true))
      end,
    })
  end)

  -- Returns the name that the result then has for it.
  local function write(root, code, text, placed)
    local listed = { code = code, header = text }
    headers.write({ cases = { {}, { changes = { {}, listed } } } }, root, placed or {})
    return listed.code
  end

  it("makes no second file for the same text", function()
    local folder = scratch.new()
    for _ = 1, 2 do
      assert.equal("best.cuh", write(folder.root, "best.cuh", "code\n"))
    end
    assert.equal("code\n", folder:read("best.cuh"))
    assert.equal(1, #dir.getallfiles(folder.root))
  end)

  for name, present in pairs {
    edited = "CODE\n",
    ["added to"] = "code\nmore\n",
    ["cut short"] = "code",
    emptied = "",
  } do
    it("never replaces a file that was " .. name, function()
      local folder = scratch.new { ["best.cuh"] = present }
      assert.equal("best-2.cuh", write(folder.root, "best.cuh", "code\n"))
      assert.same({ present, "code\n" }, { folder:read("best.cuh"), folder:read("best-2.cuh") })
    end)
  end

  it("takes the first number that is free or has the same text", function()
    local folder = scratch.new { ["case-1/best.cuh/inside"] = "", ["case-1/best-2.cuh"] = "mine" }
    for _ = 1, 2 do
      assert.equal("case-1/best-3.cuh", write(folder.root, "case-1/best.cuh", "code\n"))
    end
    assert.equal("mine", folder:read("case-1/best-2.cuh"))
    assert.equal(3, #dir.getallfiles(folder.root))
  end)

  it("gives a header and its patch one number, and replaces neither", function()
    local folder = scratch.new { ["best.patch"] = "mine" }
    local listed = { code = "best.cuh", header = "code\n", patch = { text = "edits\n" } }
    headers.write({ cases = { { changes = { listed } } } }, folder.root, {})
    assert.same({ "best-2.cuh", "best-2.patch" }, { listed.code, listed.patch.code })
    assert.same({ "mine", "edits\n" }, { folder:read("best.patch"), folder:read("best-2.patch") })
  end)

  it("leaves alone a header that is edited between two saves of one run", function()
    local folder, placed = scratch.new(), {}
    write(folder.root, "best.cuh", "code\n", placed)
    folder:write("best.cuh", "mine")
    assert.equal("best.cuh", write(folder.root, "best.cuh", "code\n", placed))
    assert.same({ "mine", 1 }, { folder:read("best.cuh"), #dir.getallfiles(folder.root) })
  end)

  it("writes under no name that `tune` would not give", function()
    local folder = scratch.new()
    for _, code in ipairs { "../best.cuh", "case-1/../../best.cuh", ".best.cuh", "kernel.cu" } do
      write(folder:path("out"), code, "code\n")
    end
    assert.same({}, dir.getallfiles(folder.root))
  end)
end)

describe("a header for a 2D texture of one row", function()
  it("takes the place of tex1D too", function()
    local file = scratch.new():write("k.cu", "v = tex1D<float>(t, x);")
    local header = header_for("k", { file = file, line = 1 }, { 64, 1 })
    assert.matches("+ v = tuned_k::fetch<float>(t, x);", header, 1, true)
    assert.matches("float x, float y = 0)", header, 1, true)
  end)
end)
