-- What `best.patch` does to a source. Every patch is applied, by `git apply` unless told.
local core = require "support.core"
local needs = require "support.needs"
local nvcc = require "support.nvcc"
local patches = require "support.patches"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"

local PLAIN = [[
#include <cstdio>

__global__ void k(cudaTextureObject_t t, float *out)
{
    out[0] = tex2D<float>(t, 1, 2);
}
]]

local function asks(kernel, number, offset)
  local parameter = { kernel = kernel, number = number or 1, offset = offset }
  return { asks_once = true, parameters = { parameter } }
end

-- Gives the patched text of k.cu, the patch and the folder.
local function patched(files, wanted, tool)
  local folder = scratch.new(type(files) == "string" and { ["k.cu"] = files } or files)
  local record, measured = { edits = {} }, {}
  for place, each in ipairs(wanted) do
    record.edits[place], measured[place] = patches.edit(folder, each), each.file or "k.cu"
  end
  tablex.insertvalues(measured, wanted.measured or {})
  local made = patches.make(record, patches.sources(folder, measured))
  if made.text then
    patches.apply(made, tool)
  end
  return folder:read(measured[1]), made, folder
end

local function has(text, part)
  assert.matches(part, text, 1, true)
end

local function reasons(made)
  return table.concat(
    tablex.imap(function(left)
      return left.place .. ": " .. left.reason
    end, made.left),
    "\n"
  )
end

describe("a patch", function()
  local EXPECTED = [[
#include <cstdio>
#include "best.cuh"

__global__ void k(cudaTextureObject_t t, float *out)
{
    TEXCOST_ASK_ONCE(tuned_k::is_ready(t)) {
    out[0] = tuned_k::fetch<float>(t, 1, 2);
    };
}
]]
  local FORMS = {
    ["as it should be"] = function(text)
      return text
    end,
    ["with CRLF"] = function(text)
      return (text:gsub("\n", "\r\n"))
    end,
    ["with a byte-order mark"] = function(text)
      return "\239\187\191" .. text
    end,
    ["with no final newline"] = function(text)
      return text:sub(1, -2)
    end,
    ["in Latin-1, with CRLF and no final newline"] = function(text)
      return (("// caf\233\n" .. text:sub(1, -2)):gsub("\n", "\r\n"))
    end,
  }
  for _, tool in ipairs { "git", "patch" } do
    for name, form in pairs(FORMS) do
      it(("applies with %s to a file saved %s"):format(tool, name), function()
        local wanted = { { at = { "tex2D" }, fields = asks "k" } }
        assert.equal(form(EXPECTED), (patched(form(PLAIN), wanted, tool)))
      end)
    end

    for _, name in ipairs { "my kernels/é è.cu", 'a"b\\c/k.cu' } do
      it(("applies with %s to %s"):format(tool, name), function()
        local files = { [name] = PLAIN, ["other/k.cu"] = PLAIN .. "\n" }
        local wanted =
          { { file = name, at = { "tex2D" } }, { file = "other/k.cu", at = { "tex2D" } } }
        local text, made, folder = patched(files, wanted, tool)
        has(text, '#include "../best.cuh"\n')
        assert.equal(folder.root, made.folder)
        has(folder:read "best.cuh", "namespace tuned_k")
      end)
    end
  end

  it("applies in a folder inside a repository", function()
    local folder = scratch.new { ["src/k.cu"] = PLAIN }
    shell.run({ "git", "init" }, { cwd = folder.root })
    local record = { edits = { patches.edit(folder, { file = "src/k.cu", at = { "tex2D" } }) } }
    patches.apply(patches.make(record, patches.sources(folder, { "src/k.cu" })))
    has(folder:read "src/k.cu", "tuned_k::fetch")
  end)

  it("takes no file's name for its header", function()
    local text = patched({ ["k.cu"] = PLAIN, ["best.cuh"] = "mine" }, { { at = { "tex2D" } } })
    has(text, '#include "best-2.cuh"')
  end)

  it("names the host lines", function()
    local _, made = patched(PLAIN, { { at = { "tex2D" } } })
    has(made.text, "#   tuned_k::update(texture, stream);\n#   tuned_k::destroy(texture);\n")
  end)

  it("edits calls only, and not comments, strings or members", function()
    local line = '/* tex2D<a> */ f("tex2D<b>", s.tex2D<c>(t), own::tex2D<d>(t), ::%s<e>(t, 1, 2));'
    local text = patched("void k() {\n" .. line:format "tex2D" .. "\n}\n", { { at = { "tex2D" } } })
    has(text, line:format "tuned_k::fetch")
  end)
end)

describe("a patch's #include", function()
  local BODY = "float k(long t) { return tex2D<float>(t, 1, 2); }\n"
  for name, text in pairs {
    ["follows the first includes"] = "#include <a>\n#include <b>\n@int x;\n#include <c>\n",
    ["is under no other condition"] = "#include <a>\n@#ifdef A\n#include <b>\n#endif\n",
    ["follows a guard"] = "#ifndef K\n#define K\n@#define N 1\n",
    ["follows a licence"] = "/* Mine.\n\n */\n\n@// Of k.\n",
    ["does not enter a comment"] = "@/* Of k.\n\n */\n",
    ["follows a byte-order mark"] = "\239\187\191@",
  } do
    it(name, function()
      local result = patched(text:gsub("@", "") .. BODY, { { at = { "tex2D" } } })
      has(result, (text:gsub("@", '#include "best.cuh"\n')))
    end)
  end

  it("stays outside the namespace in which a file is included", function()
    local files = { ["k.inl"] = BODY, ["k.cu"] = 'namespace app {\n#include "k.inl"\n}\n' }
    local wanted = { { file = "k.inl", at = { "tex2D" } }, measured = { "k.cu" } }
    local text, _, folder = patched(files, wanted)
    assert.not_matches("include", text)
    has(folder:read "k.cu", '#include "best.cuh"\nnamespace app')
  end)
end)

describe("a patch to macros", function()
  local MACRO = "#define AT(t, x) \\\n  tex2D<float>(t, x, 1)\n"

  it("edits one that only the changed lines use", function()
    local text = patched(MACRO .. "void k() {\n a = AT(t, 1);\n}\n", { { at = { "a = AT" } } })
    has(text, "#define AT(t, x) \\\n  tuned_k::fetch<float>(t, x, 1)\nvoid k() {\n a = AT(t, 1);")
  end)

  it("copies one for each way in which it is used", function()
    local source = MACRO .. "void k() {\n a = AT(t, 1);\n b = AT(u, 2);\n c = AT(v, 3);\n}\n"
    local text = patched(source, { { at = { "a = AT" } }, { at = { "b = AT" }, size = 9 } })
    has(text, MACRO .. "#define AT_TUNED(t, x) \\\n  tuned_k::fetch<float>(t, x, 1)\n")
    has(text, "#define AT_TUNED_2(t, x) \\\n  tuned_k_texture2::fetch<float>(t, x, 1)\n")
    has(text, " a = AT_TUNED(t, 1);\n b = AT_TUNED_2(u, 2);\n c = AT(v, 3);")
  end)

  it("edits the fetches in arguments on later lines, and none after them", function()
    local source =
      "#define ID(x) x\nvoid k() {\n a = ID(1 +\n tex2D<A>(t, 1, 2)) +\n tex2D<B>(t, 1, 2);\n}\n"
    local text = patched(source, { { at = { "a = ID" } } })
    has(text, " tuned_k::fetch<A>(t, 1, 2)) +\n tex2D<B>(t, 1, 2);")
  end)

  it("compiles, with nested macros from a header, conditions and templates", function()
    local files = {
      ["include/app/at.h"] = table.concat({
        "#ifdef SLOW\n#define READ(t, x) 0.0f\n#else",
        "#define READ(t, x) TEX<float>(t, x, 1)\n#endif",
        "#define TEX tex2D\n#define TWICE(t) (READ(t, 1) + READ(t, 2))",
      }, "\n"),
      ["src/k.cu"] = [[
#include "app/at.h"
struct Job { int n; cudaTextureObject_t image; };
namespace app {
template <int N> __global__ void __launch_bounds__(64) k(float *out, const Job job) { // of {
    __shared__ float sums[64];
    if (threadIdx.x >= job.n) return;
    for (int i = 0; i < N; i++) sums[i] += TWICE(job.image);
    out[0] = sums[threadIdx.x] + READ(job.image, 3);
}
template __global__ void k<4>(float *, Job);
}
]],
    }
    local wanted = { file = "src/k.cu", at = { "TWICE" }, loop = { copies = 8 } }
    wanted.fields = asks("app::k<4>", 2, 8)
    local text, made, folder = patched(files, { wanted })
    assert.same({}, made.left)
    has(text, "// of {\n    TEXCOST_ASK_ONCE(tuned_k::is_ready(job.image)) {\n")
    has(
      text,
      "    #pragma unroll\n    for (int i = 0; i < N; i++) sums[i] += TWICE_TUNED(job.image)"
    )
    has(text, "+ READ(job.image, 3);")
    nvcc.run(folder, "-Iinclude", "-ptx", "src/k.cu")
    assert.matches("ld%.const[^\n]*\n", folder:read "k.ptx")
  end)
end)

describe("a patch to a kernel's body", function()
  local function opened(source, fields)
    return patched(source, { { at = { "tex2D" }, fields = fields } })
  end

  it("fits a body of one line", function()
    local text = opened("__global__ void k(long t) { a = tex2D<float>(t, 1, 2); }\n", asks "k")
    has(text, "{ TEXCOST_ASK_ONCE(tuned_k::is_ready(t)) { a = tuned_k::fetch<float>(t, 1, 2); }; }")
  end)

  it("finds the kernel in its namespace, past declarations and dead code", function()
    local source = [[
float at(long t) { return tex2D<float>(t, 1, 2); }
void k(long first);
#if 0
void k(long dead) { it's {
#endif
namespace a { void k(long other) {} }
namespace b { namespace { void k(Pair<int, 2> p, const long own = 0) {
#if A
  if (a) {
#else
  if (b) {
#endif
  }
} } }
]]
    local text = opened(source, asks("b::(anonymous namespace)::k", 2))
    has(text, "own = 0) {\n  TEXCOST_ASK_ONCE(tuned_k::is_ready(own)) {\n#if A")
    has(text, "  }\n  };\n} } }")
  end)

  it("takes a handle in a struct from the fetch", function()
    local source = "void k(Job job) {\n a = tex2D<float>(job.views[1], 1, 2);\n}\n"
    has(opened(source, asks("k", 1, 8)), "is_ready(job.views[1])")
  end)

  for name, case in pairs {
    ["a macro writes it"] = { "KERNEL(k, t) {\n a = tex2D<float>(t, 1, 2);\n}\n", "not found" },
    ["its handle is in doubt"] = {
      "struct J { cudaTextureObject_t a, b; };\nfloat f() { tex2D<A>(t); }\nvoid k(J j) {}\n",
      "name of its texture handle",
      8,
    },
    ["it has a namesake"] = {
      "float f() { tex2D<A>(t); }\nvoid k(long t) {}\nvoid k(long t, int n) {}\n",
      "several functions",
    },
    ["an #if hides its handle's number"] = {
      "void k(\n#ifdef DEBUG\n int level,\n#endif\n long t) {\n tex2D<A>(t);\n}\n",
      "name of its texture handle",
    },
    ["it starts in a branch"] = {
      "#if A\nvoid k(long t) {\n#else\nvoid k(int t) {\n#endif\n tex2D<A>(t);\n}\n",
      "an #if lies",
    },
  } do
    it("is named, and not made, if " .. name, function()
      local text, made = opened(case[1], asks("k", 1, case[3]))
      assert.not_matches("ASK_ONCE", text)
      has(reasons(made), case[2])
      has(made.text, "TEXCOST_ASK_ONCE(tuned_k::is_ready(")
    end)
  end
end)

describe("a patch unrolls", function()
  local function loops(body, loop)
    local source = "float at(long t) { return tex2D<float>(t, 1, 2); }\nvoid k() {\n"
      .. body
      .. "\n}\n"
    local text =
      patched(source, { { at = { body:find("tex2D") and "tex2D<A>" or "tex2D" }, loop = loop } })
    return (text:match("void k%(%) {\n(.*)\n}"):gsub("tuned_k::fetch", "tex2D"))
  end
  local NEST = "for (i;;) {\nfor (j;;)\n a += tex2D<A>(t) * tex2D<A>(t);\n}"

  it("a loop as often as the compiler had", function()
    assert.equal(
      NEST:gsub("for %(j", "#pragma unroll 4\n%0"),
      loops(NEST, { copies = 8, at = "(j" })
    )
  end)

  it("all of a loop that was gone, and not the one that was left around it", function()
    assert.equal(
      NEST:gsub("for %(j", "#pragma unroll\n%0"),
      loops(NEST, { copies = 12, at = "(i" })
    )
  end)

  it("a loop around one that was gone, if its count is known", function()
    assert.equal(
      "#pragma unroll 4\n" .. NEST:gsub("for %(j", "#pragma unroll\n%0"),
      loops(NEST, { copies = 24, times = 4, at = "(i" })
    )
  end)

  it("the loop that calls a fetch's function", function()
    local body = "if (n) do a += at(t) - at(u); while (a);"
    local text = loops(body, { copies = 8, at = "while" })
    assert.equal(body:gsub("do", '_Pragma("unroll 4") do'), text)
  end)

  it("nothing that was not unrolled, has a pragma, or is not known", function()
    assert.equal(NEST, loops(NEST, { copies = 2, at = "(j" }))
    assert.equal(NEST, loops(NEST, { copies = 7, at = "(j" }))
    assert.equal(NEST, loops(NEST, nil))
    local own = NEST:gsub("for %(j", "#pragma unroll 2\n%0")
    assert.equal(own, loops(own, { copies = 8, at = "(j" }))
  end)
end)

describe("a patch names, and does not edit,", function()
  it("a source that changed after it was measured", function()
    local folder = scratch.new { ["k.cu"] = PLAIN }
    local record = { edits = { patches.edit(folder, { at = { "tex2D" } }) } }
    local sources = patches.sources(folder, { "k.cu" })
    folder:write("k.cu", (PLAIN:gsub("1, 2", "1, 2.5f")))
    local made = patches.make(record, sources)
    assert.is_nil(made.text)
    assert.equal("k.cu:5: its source has changed since it was measured", reasons(made))
  end)

  it("a line that two edits want in different ways, or that other sites use", function()
    local _, made = patched(PLAIN, { { at = { "tex2D" } }, { at = { "tex2D" }, size = 9 } })
    has(reasons(made), "k.cu:5: the change reads two textures through this line")
    _, made = patched(PLAIN, { { at = { "tex2D" }, fields = { shares_lines = true } } })
    has(reasons(made), "k.cu:5: other sites fetch through these lines")
  end)

  it("a call in another form, beside those that it can edit", function()
    local source =
      "void k() {\n tex2D(&a, t, 1, 2);\n tex2D<A>(&b, t, 1, 2);\n c = tex2D<A>(t, 1, 2);\n}\n"
    local text, made = patched(source, { { at = { "&a", "&b", "c =" } } })
    has(text, " tex2D(&a, t, 1, 2);\n tex2D<A>(&b, t, 1, 2);\n c = tuned_k::fetch<A>(t, 1, 2);")
    has(made.text, "k.cu:2, k.cu:3: tex2D<T>(texture, ...) becomes")
  end)
end)

describe("the race of a patched source", function()
  local builds = core.require("texcost.patch.builds", { real_path = tostring })
  local race = core.require "texcost.patch.race"

  it("has a folder of its own, though each script seeds math.random alike", function()
    math.randomseed(1)
    local first = builds.new({}).folder
    math.randomseed(1)
    assert.not_equal(first, builds.new({}).folder)
  end)

  local function concluded(outcome, tables)
    local folder = scratch.new { ["k.cu"] = PLAIN }
    local record = { edits = { patches.edit(folder, { at = { "tex2D" } }) } }
    local plan, found = needs.case(
      { { size = { 8, 8 } } },
      { { file = folder:path "k.cu", line = 5 } }
    )
    local code = { ptx = "patched", tables = tables or { tuned_k_table = "symbol" } }
    local raced = race.run({ plan = plan, kernel = "k" }, found, function(requests)
      assert.same(
        { "patched", "symbol" },
        { requests[1].ptx, requests[1].parts[1].copies[1].table }
      )
      return { outcome }
    end, record, code)
    return race.conclude({ patch = { text = "edits" } }, raced)
  end
  local HALF = { value = 0.5, low = 0.5, high = 0.5 }

  it("gives the patch its gain", function()
    assert.same({ text = "edits", ratio = HALF }, concluded { ratio = HALF, error = { max = 0 } })
  end)

  it("gives no patch if its outputs are wrong", function()
    assert.is_nil(concluded { ratio = HALF, error = { max = 0.2 } })
  end)

  it("makes the copies that other instances read too, as `update` does", function()
    local folder = scratch.new { ["k.cu"] = PLAIN }
    local own = patches.edit(folder, { at = { "tex2D" } })
    local other = tablex.update(tablex.copy(own), { layout = "bricked loads", kernel = "k<2>" })
    other.lines, other.sites = { { file = "other.cu", line = 9 } }, { "other.cu:9" }
    local plan, found = needs.case(
      { { size = { 8, 8 } } },
      { { file = folder:path "k.cu", line = 5 } }
    )
    local code, tables = { tables = { tuned_k_table = "a", tuned_k_2_table = "b" } }, {}
    race.run({ plan = plan, kernel = "k" }, found, function(requests)
      assert.equal(1, #requests[1].parts)
      for place, copy in ipairs(requests[1].parts[1].copies) do
        tables[place] = copy.table
      end
      return { { ratio = HALF } }
    end, { edits = { other, own } }, code)
    assert.same({ "a", "b" }, tables)
  end)

  it("gives no gain for code that lacks the header's table", function()
    local made = concluded({ ratio = HALF, error = { max = 0 } }, {})
    assert.same({ "edits" }, { made.text, made.ratio })
    has(made.not_raced, "does not reach")
  end)
end)

describe("a patch for the other kinds of change", function()
  local SOURCE = [[
__global__ void k(cudaTextureObject_t t, cudaTextureObject_t u, float *out)
{
    const float x = threadIdx.x + 0.5f;
    if (x < 9) {
        out[0] = tex2D<float>(t, x, 1) - tex2D<float>(u, x, 1);
    }
}
]]

  -- Gives the patched text, which must compile, and the patch.
  local function compiled(fields, has_map)
    local folder = scratch.new { ["k.cu"] = SOURCE }
    local sources = patches.sources(folder, { "k.cu" })
    local record =
      { edits = { fields and patches.edit(folder, { at = { "tex2D" }, fields = fields }) } }
    local map = { kernel = "k", file = "k.cu", hash = sources[1].hash, line = 1 }
    map.block, map.warp, map.quad = { 32, 8, 1 }, { 8, 4, 1 }, { 2, 2, 1 }
    record.maps = has_map and { map } or nil
    local made = patches.make(record, sources)
    patches.apply(made)
    nvcc.run(folder, "-ptx", "k.cu")
    return folder:read "k.cu", made
  end

  it("maps threads with one line, and no host line", function()
    local text, made = compiled(nil, true)
    has(text, "{\n    TEXCOST_MAP_THREADS(tuned_k_threads);\n    const float x")
    assert.same({ {}, {} }, { made.host, made.left })
  end)

  it("gives each of two kernels with one name its own map", function()
    local folder = scratch.new { ["a.cu"] = SOURCE, ["b.cu"] = SOURCE .. "\n" }
    local sources, maps = patches.sources(folder, { "a.cu", "b.cu" }), {}
    for place, file in ipairs { "a.cu", "b.cu" } do
      maps[place] = { kernel = "k", file = file, hash = sources[place].hash, line = 1 }
      tablex.update(maps[place], { block = { 32, 8, 1 }, warp = { 8, 4, 1 }, quad = { 2, 2, 1 } })
    end
    patches.apply(patches.make({ edits = {}, maps = maps }, sources))
    has(folder:read "a.cu", "{\n    TEXCOST_MAP_THREADS(tuned_k_threads);\n    const")
    has(folder:read "b.cu", "{\n    TEXCOST_MAP_THREADS(tuned_k_threads_2);\n    const")
  end)

  it("maps threads before it asks for a path", function()
    local fields = asks "k"
    fields.layout, fields.conditions = "unchanged", {}
    fields.loads = { layout = "plain loads", conditions = {}, among = "warps", eighths = 3 }
    has(
      compiled(fields, true),
      "threads);\n    TEXCOST_ASK_ONCE(tuned_k::is_ready(t), tuned_k::takes_loads()) {\n"
    )
  end)

  it("declares the variable of merged fetches, and updates two textures together", function()
    local fields = asks "k"
    fields.layout, fields.conditions = "unchanged", {}
    fields.partner, fields.scope =
      { kernel = "k", number = 2 }, { file = "k.cu", line = 4, column = 16 }
    local text, made = compiled(fields)
    has(
      text,
      "9) {\n        tuned_k::Pair tuned_pair;\n        out[0] = tuned_pair.fetch<float>(t, "
    )
    assert.equal("tuned_k::update(first, second, stream);", made.host[1].update)
  end)
end)
