-- The headers of `texcost tune` under the real compilers, and on the GPU. tests/headers has the
-- properties, which it also tries on the host.
local core = require "support.core"
local gpu = require "support.gpu"
local layouts = require "texcost.tune.layouts"
local manual = require "support.manual"
local needs = require "support.needs"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local targets = require "texcost.tune.targets"
local texcost = require "support.texcost"

local change, header = core.require "texcost.tune.change", core.require "texcost.tune.code.header"

local ARCH = gpu.present and "-arch=native" or "-arch=sm_90"
local HERE = texcost.root .. "/tests/gpu/headers/"

local function succeed(argv, folder)
  local run = shell.run(argv, { cwd = folder.root })
  assert.equal(0, run.status, run.stderr)
  return run
end

describe("every kind of generated fetch", function()
  local folder = scratch.new()

  -- Gives what the compilers said.
  local function compile(sources, ...)
    local argv = {
      "xargs",
      "-a",
      folder:write("sources", table.concat(sources, "\0")),
      "-0",
      "-n1",
      "-P16",
      nvcc.PATH,
      ARCH,
      "-c",
      ...,
    }
    for _, include in ipairs { "tests/headers", "tests/sampler", "variants" } do
      argv[#argv + 1] = ("-I%s/%s"):format(texcost.root, include)
    end
    return succeed(argv, folder).stderr
  end

  local subjects = {}

  setup(function()
    local cases = path.dirname(texcost.executable) .. "/tests/headers/cases.lua"
    succeed(
      { "lua5.4", texcost.root .. "/tests/headers/write.lua", texcost.root, cases, ".", "gpu" },
      folder
    )
    while folder:exists(("subjects%d.cu"):format(#subjects + 1)) do
      subjects[#subjects + 1] = ("subjects%d.cu"):format(#subjects + 1)
    end
  end)

  local function run_properties()
    succeed({ "sh", "-c", '"$0" "$1" *.o -o properties', nvcc.PATH, ARCH }, folder)
    local printed = succeed({ folder:path "properties" }, folder).stdout
    assert.is_nil(printed:find("FAILS"), printed)
    assert.is_true(select(2, printed:gsub("holds ", "")) > 10, printed)
  end

  it("builds with nvcc, with no warning", function()
    assert.equal("", compile(subjects, "-Xcompiler=-Wall,-Wextra"))
  end)

  gpu.it("has the properties on the GPU", function()
    local tests = texcost.root .. "/tests/"
    compile({
      HERE .. "main.cu",
      tests .. "headers/properties.cpp",
      tests .. "headers/trial.cpp",
      tests .. "sampler/host.cpp",
      tests .. "sampler/matrix.cpp",
    })
    run_properties()
  end)

  it("builds as C++14 with -DTEXCOST_CHECK", function()
    assert.equal(
      "",
      compile(
        gpu.present and subjects or { subjects[1] },
        "-std=c++14",
        "-DTEXCOST_CHECK",
        "--use_fast_math"
      )
    )
  end)

  gpu.it("raises no false alarm with -DTEXCOST_CHECK, even with fast math", run_properties)
end)

describe("headers in a program", function()
  local folder = scratch.new()

  -- `more` has further fields of the recipe.
  local function write_header(name, layout, narrowing, more)
    local launch = needs.launch(
      { { size = { 16, 16, 16 } } },
      { { centred = name == "layers" and "z" } }
    )
    local recipe = {
      layout = layouts.named(layouts.ALL, layout),
      narrowing = layouts.named(layouts.NARROWINGS, narrowing),
    }
    local edit = change.edit(launch, tablex.update(recipe, more or {}), targets.find(launch)[1])
    if recipe.merge then
      edit.stored.parameters = { { kernel = "k", number = 1 } }
      edit.stored.partner = { kernel = "k", number = 2 }
    end
    return folder:write(name .. ".cuh", header.write { edits = { edit.stored } })
  end

  -- With no -O, so that nothing is inlined on the host.
  local function build(program, ...)
    local kernel = HERE .. "kernel.cu"
    nvcc.run(
      folder,
      ARCH,
      "-I.",
      '-DHEADER="layers.cuh"',
      "-DNAME=fetch_layers",
      "-c",
      kernel,
      "-o=layers.o",
      ...
    )
    nvcc.run(
      folder,
      ARCH,
      "-I.",
      '-DHEADER="loads.cuh"',
      "-DNAME=fetch_loads",
      "-DUPDATE=update_loads",
      "-c",
      kernel,
      "-o=loads.o",
      ...
    )
    nvcc.run(folder, ARCH, "-I.", "-x", "c++", "-c", HERE .. "uses.cu", "-o=uses.o")
    nvcc.run(folder, ARCH, "layers.o", "loads.o", "uses.o", "-o=" .. program)
  end

  it("build beside each other, and in plain C++", function()
    write_header("layers", "layers")
    write_header("loads", "plain loads")
    build("plain")
    build("checked", "-DTEXCOST_CHECK", "-DNDEBUG", "-rdc=true")
    assert.is_true(folder:exists "plain" and folder:exists "checked")
  end)

  local RIGHT = [[
both: 0 wrong, 4096 ready, cudaSuccess
mipmapped: 0 wrong, 0 ready, cudaSuccess
stream: 0 wrong, 2048 ready, cudaSuccess
graph: 0 wrong, 4096 ready, cudaSuccess
reset: 0 wrong, 4096 ready, cudaSuccess
]]

  gpu.it("work together, in a stream, in a graph and after a reset", function()
    local printed = succeed({ folder:path "plain" }, folder).stdout
    assert.equal(RIGHT, printed:match("^(.-)forgotten: [1-9]") or printed)
  end)

  gpu.it("stop at a forgotten update with -DTEXCOST_CHECK, and say why", function()
    local printed = succeed({ folder:path "checked" }, folder).stdout
    assert.equal(RIGHT, (printed:gsub("tuned_k[^\n]*\n", ""):match("^(.-)forgotten")))
    assert.matches("is fetched as before", printed)
    assert.matches("a fetch differs from texture %d+ at .*Call update.*cudaErrorAssert", printed)
  end)

  it("compile under NVRTC", function()
    folder:write(
      "uses_it.cu",
      [[
#include "layers.cuh"
__global__ void k(cudaTextureObject_t t, float *out) { *out = tuned_k::fetch(t, 1, 2, *out); }
]]
    )
    local result = texcost.json(
      { "stats", "uses_it.cu", "--kernel", "k", "-DTEXCOST_CHECK" },
      { cwd = folder.root }
    )
    assert.equal("nvrtc", result.cases[1].compiler)
  end)

  gpu.it("work from CuPy, with the manual's update", function()
    folder:write("manual.py", manual.blocks("docs/python.md", "python")[1])
    local headers = {
      folder:path "layers.cuh",
      folder:path "loads.cuh",
      write_header("halves", "paired layers", "half"),
      write_header("both", "paired layers", nil, {
        loads = layouts.named(layouts.ALL, "plain loads"),
        among = "warps",
        eighths = 3,
      }),
      write_header("merged", nil, nil, {
        layout = layouts.UNCHANGED,
        merge = { scope = { file = "k.cu", line = 1 } },
      }),
    }
    local run = succeed(
      { "env", "PYTHONPATH=.", "python3", HERE .. "script.py", table.unpack(headers) },
      folder
    )
    assert.equal(
      "layers 0 4096\nloads 0 4096\nhalves 0 4096\nboth 0 4096\nmerged 0 4096\n",
      run.stdout
    )
  end)
end)
