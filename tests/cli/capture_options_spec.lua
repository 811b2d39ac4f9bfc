-- A capture keeps the options with which the program was built.
local cache = require "support.cache"
local cubins = require "support.cubins"
local fake = require "fake"
local nvcc = require "support.nvcc"
local recorded = require "support.recorded"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local function built_with(line)
  return { launch = { "\toptions=", "%0" .. line } }
end

-- The program's machine code and PTX, and the options that its fat binary records for ptxas.
local function build(...)
  local folder = scratch.new()
  local log = nvcc.run(folder, "-fatbin", "--keep", "-v", recorded.SOURCE, ...).stderr
  return cubins.sections(folder:read "program.sm_90.cubin")[".text._Z5shade3Jobfi"],
    folder:read "program.ptx",
    log:match(' %-%-cmdline="(.-)"')
end

-- Whether ptxas made this code in a dry run of the capture. The cache has all that it made.
local function is_replayed(out, code)
  local folder = scratch.new()
  local args = { "run", out:path "experiment.lua", "--dry-run", "--out", scratch.new().root }
  texcost.json(args, { env = { TEXCOST_CACHE_DIR = folder:path "cache" } })
  return #cache.entries_with(code, folder) > 0
end

describe("a capture's machine code", function()
  local plain

  setup(function()
    plain = build()
  end)

  for _, flags in ipairs {
    { "-Xptxas", "--def-load-cache=cg" },
    { "-Xptxas", "--opt-level,1,-v,-fscm,wt", "-lineinfo" },
    { "-Xptxas", "--register-usage-level=0", "-maxrregcount=24", "-fmad=false" },
    { "-Xptxas", "-maxntid=32\\,32\\,1,-minnctapersm=2,-no-bb-merge,-O1,-warn-spills" },
  } do
    it("is the program's after " .. table.concat(flags, " "), function()
      local code, ptx, line = build(table.unpack(flags))
      assert.is_false(code == plain)
      local changes = built_with(line)
      changes["kernel.ptx"] = ptx
      local run, out = recorded.capture("shade", changes)
      assert.equal(0, run.status, run.stderr)
      assert.not_matches("gave ptxas", run.stderr)
      assert.is_true(is_replayed(out, code))
      out:write("experiment.lua", (out:read("experiment.lua"):gsub("options = %b{},", "")))
      assert.is_false(is_replayed(out, code))
    end)
  end
end)

describe("capture", function()
  it("names each option for ptxas that it cannot keep", function()
    local line = "-O1 --from-the-future 3 -optf=flags.txt -v --compile-only -dlcm ca"
    local script = recorded.written("shade", built_with(line))
    assert.matches('options = { "-Xptxas=-O1", "-Xptxas=-dlcm=ca" }', script, 1, true)
    local lost = "gave ptxas --from-the-future=3 -optf=flags.txt --compile-only,"
    assert.matches(lost, script:gsub(" %-%- ", " "), 1, true)
  end)

  it("puts --option after the program's own, and leaves the program its arguments", function()
    local flags = { "--option", "-maxrregcount=24" }
    local script, _, case = recorded.written("shade", built_with "-maxrregcount=99", flags)
    assert.matches('{ "-Xptxas=-maxrregcount=99", "-maxrregcount=24" }', script, 1, true)
    assert.is_true(case.variants.texture.registers <= 24)
    local args = { "capture", "--out", scratch.new().root, "--", "echo", "--option", "-x" }
    assert.equal("--option -x\n", texcost.run(args).stdout)
  end)

  it("refuses an --option that needs --source before it starts the program", function()
    local run = recorded.capture("shade", nil, { "--option", "--use_fast_math" })
    assert.same({ 2, "" }, { run.status, run.stdout })
    assert.matches("does nothing to PTX.*%-%-source", run.stderr)
  end)

  it("compiles --source with --option, and suggests it where registers differ", function()
    local changes = { launch = { "from_source=0(.*)registers=%d+", "from_source=1%1registers=99" } }
    local flags = { "--source", recorded.SOURCE, "--option", "-ftz=true" }
    local script = recorded.written("shade", changes, flags):gsub(" %-%- ", " ")
    assert.matches('options = { "-ftz=true" }', script, 1, true)
    assert.matches("takes 99 registers.*%-%-option %-%-use_fast_math", script)
  end)
end)

describe("capture with --source", function()
  -- What capture says if the program and the source were built with these flags.
  local function said(program_flag, source_flag)
    local folder = scratch.new()
    nvcc.run(folder, "-ptx", recorded.SOURCE, "-o", "program.ptx", program_flag)
    nvcc.run(folder, "-ptx", recorded.SOURCE, "-o", "kernel.ptx", source_flag)
    local changes = {
      launch = { "from_source=0", "from_source=1" },
      ["kernel.ptx"] = folder:read "kernel.ptx",
      ["program.ptx"] = folder:read "program.ptx",
    }
    local run = recorded.capture("shade", changes, { "--source", recorded.SOURCE })
    assert.equal(0, run.status, run.stderr)
    return run.stderr:match("the program has [^\n]*")
  end

  it("sees from the program's PTX that it was built with other arithmetic", function()
    assert.matches("add.ftz.f32 .* has add.f32.*option %-%-use_fast_math$", said "--use_fast_math")
    assert.matches("option %-fmad=false$", said "-fmad=false")
    assert.matches("and no others$", said("-lineinfo", "--use_fast_math"))
    assert.is_nil(said("--use_fast_math", "--use_fast_math"))
    assert.is_nil(said "-lineinfo")
  end)

  it("keeps the program's options for ptxas", function()
    local changes =
      { launch = { "from_source=0\toptions=", "from_source=1\toptions=-maxrregcount=24" } }
    local _, _, case = recorded.written("shade", changes, { "--source", recorded.SOURCE })
    assert.is_true(case.variants.texture.registers <= 24)
  end)
end)

describe("on the fake GPU", function()
  it("capture gets the program's PTX to compare with --source", function()
    local launches = fake.program "launches"
    local kernel = select(2, fake.capture { launches }):read "kernel.ptx"
    local source = kernel:gsub("ret;", ".reg .f32 f; add.f32 f, f, f; ret;")
    local entry, program = source:match "%.visible.*", source:gsub("add%.f32", "add.ftz.f32")
    for _, name in ipairs { "accumulate_other", "accumulate_plain" } do
      program = program .. entry:gsub("accumulate", name)
    end
    local folder = scratch.new { ["source.ptx"] = source, ["program.ptx"] = program }
    local flags = { "--kernel", "accumulate", "--source", folder:path "source.ptx" }
    local run = fake.capture({ launches, "code", folder:path "program.ptx" }, flags)
    assert.equal(0, run.status, run.stderr)
    assert.matches("has add.ftz.f32 where --source has add.f32", run.stderr, 1, true)
  end)

  it("a replay that differs suggests --option, if it is built from source", function()
    local folder = fake.project()
    local script = fake.experiment():gsub("count = p.count", "%0, expect = function() return 7 end")
    nvcc.run(folder, "-ptx", "lookup.cu")
    for source, suggests in pairs { ["lookup.cu"] = true, ["lookup.ptx"] = false } do
      folder:write("lookup.lua", (script:gsub("lookup%.cu", source)))
      local case = fake.run(folder, { "--set", "n=1" }).result.cases[1]
      local message = fake.finding(case, "replay-mismatch").message
      assert.equal(suggests, message:find("--option --use_fast_math", 1, true) ~= nil, message)
    end
  end)
end)

describe("PTX for sm_90a", function()
  local SPECIFIC = { "%.target sm_90", "%0a" }

  it("is replayed on sm_90, and refused elsewhere with the cause", function()
    local _, out = recorded.written("shade", { ["kernel.ptx"] = SPECIFIC })
    for _, arch in ipairs { "sm_89", "sm_100" } do
      local args = { "run", "experiment.lua", "--dry-run", "--arch", arch }
      local run = texcost.run(args, { cwd = out.root })
      assert.equal(2, run.status)
      assert.matches("is for sm_90%s+alone", run.stderr)
    end
  end)

  it("is not taken for the code that ran on another GPU", function()
    local changes = { ["kernel.ptx"] = SPECIFIC, launch = { "arch=sm_90", "arch=sm_100" } }
    local run, out = recorded.capture("shade", changes)
    assert.equal(2, run.status)
    assert.matches("is for sm_90%s+alone.*%-%-source", run.stderr)
    assert.is_false(out:exists "experiment.lua")
  end)
end)
