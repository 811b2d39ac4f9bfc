-- The manual's examples, run as they are written. What needs a GPU gets the fake one.
local dir = require "pl.dir"
local fake = require "fake"
local json = require "dkjson"
local lfs = require "lfs"
local manual = require "support.manual"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local blocks = manual.blocks

local SRUN = [[
for rank in 0 1; do SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2 "$@" || exit; done
]]

-- CUDA's runtime cannot start on the fake driver. So each program that the guide names is a script
-- that launches the sample's kernel through tests/fake/programs/volume.c.
local function new_folder()
  local folder =
    scratch.new { ["reconstruct.cu"] = utils.readfile("samples/reconstruct/reconstruct.cu") }
  nvcc.run(folder, "-lineinfo", "-ptx", "reconstruct.cu")
  local symbol = folder:read("reconstruct.ptx"):match("%.entry ([%w_]+)")
  local program = ("exec %s reconstruct.ptx %s 0\n"):format(
    shell.quote(fake.program "volume"),
    symbol
  )
  for _, name in ipairs {
    "reconstruct",
    "stand-in/reconstruct",
    "pyramid",
    "astra",
    "python",
    "srun",
  } do
    shell.run {
      "chmod",
      "+x",
      folder:write(name, "#!/bin/sh\n" .. (name == "srun" and SRUN or program)),
    }
  end
  assert(lfs.link(texcost.root .. "/samples", folder:path "samples", true))
  return folder
end

local function run(folder, script, settings)
  return manual.run(folder, script, fake.environment(settings))
end

local function follow(page, folder)
  manual.follow(page, folder, function(command)
    run(folder, command)
  end)
end

local function result(folder, name)
  return json.decode(folder:read(name .. "/result.json"))
end

-- For each page of the guide that has commands, what following it must lead to.
local GUIDE = {}

GUIDE["README.md"] = function(page, folder)
  follow(page, folder)
  assert.matches("tuned_backproject::fetch", folder:read "reconstruct.cu")
end

GUIDE[manual.WALK] = function(page, folder)
  -- nvcc builds the real ./reconstruct here, so the stand-in runs from another folder.
  manual.follow(page, folder, function(command)
    run(folder, (command:gsub("%./reconstruct$", "stand-in/reconstruct")))
  end)
  assert.is_true(result(folder, "out/reconstruct").program.tried.swapped > 0)
  assert.matches("::fetch<.*::update%(views%).*::destroy%(views%)", folder:read "reconstruct.cu")
end

GUIDE["docs/profile.md"] = function(page, folder)
  follow(page, folder)
  assert.is_true(folder:exists "out/pyramid/report.html")
  assert.is_true(folder:exists "out/pyramid/case-1/experiment.lua")
end

GUIDE["docs/tune.md"] = function(page, folder)
  follow(page, folder)
  assert.equal(0.001, result(folder, "out/reconstruct").flags.tolerance)
end

GUIDE["docs/try.md"] = function(page, folder)
  follow(page, folder)
  assert.is_true(result(folder, "recon").program.tried.ratio < 1)
end

GUIDE["docs/one-kernel.md"] = function(page, folder)
  folder:write("blur.cu", blocks(page, "cuda")[1])
  folder:write("blur.lua", blocks(page, "lua")[1])
  follow(page, folder)
  assert.matches("blur,.*gmem", folder:read "blur.csv")
  assert.is_table(result(folder, "out/blur").cases[1].changes)
end

GUIDE["docs/python.md"] = function(page, folder)
  follow(page, folder)
  assert.is_table(result(folder, "out/denoise").program.tried)
end

GUIDE["docs/clusters.md"] = function(page, folder)
  follow(page, folder)
  assert.is_true(folder:exists "job/rank-1/result.json" and folder:exists "job.html")

  folder:write("lookup.cu", fake.KERNEL)
  folder:write("sweep.lua", fake.experiment())
  local slurm, parallel, merge = table.unpack(blocks(page, "sh"))
  run(folder, slurm, { SLURM_ARRAY_TASK_ID = "2" })
  assert.is_true(folder:exists "out/sweep/shard-2-of-8/result.json")
  run(folder, parallel, { HOME = folder.root })
  assert.matches("in 3 cases", run(folder, merge).stdout)
end

GUIDE["docs/regressions.md"] = function(page, folder)
  follow(page, folder)
  assert.is_true(folder:exists "old.json" and folder:exists "new.json")
end

-- The fake's times are invented, so selfcheck must fail on it. tests/gpu runs it.
GUIDE["docs/unsure.md"] = function(page, folder)
  manual.follow(page, folder, function(command)
    assert.equal("texcost selfcheck", command)
    run(folder, command .. " --help")
  end)
end

local function pages()
  local found = dir.getallfiles("docs", "*.md")
  for _, page in ipairs { "README.md", "CHANGELOG.md", "samples/README.md" } do
    found[#found + 1] = page
  end
  table.sort(found)
  return found
end

local function prose_of(page)
  return (("\n" .. assert(utils.readfile(page))):gsub("\n```.-\n```", ""))
end

-- As GitHub makes them from headings.
local function anchors_of(page)
  local anchors = {}
  for heading in prose_of(page):gmatch("\n#+ ([^\n]*)") do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

local function broken_links(page)
  local broken = {}
  for link in prose_of(page):gmatch("%]%(([^)]+)%)") do
    local target, anchor = link:match("^([^#]*)#?(.*)$")
    local file = target == "" and page or path.join(path.dirname(page), target)
    local resolves = path.exists(file) and (anchor == "" or anchors_of(file)[anchor])
    broken[#broken + 1] = not resolves and link or nil
  end
  return broken
end

describe("the manual", function()
  for _, page in ipairs(pages()) do
    if GUIDE[page] or blocks(page, "console")[1] then
      it("can be followed in " .. page, function()
        assert(GUIDE[page], "GUIDE has no test for this page")(page, new_folder())
      end)
    end

    it("has only links that resolve in " .. page, function()
      assert.same({}, broken_links(page))
    end)
  end

  it("would be caught linking to a missing page or heading", function()
    local page = "# A `--b` c\n[1](#a---b-c) [2](#a) [3](a.md#a---b-c) [4](b.md)\n"
    assert.same({ "#a", "b.md" }, broken_links(scratch.new():write("a.md", page)))
  end)

  it("names only commands that ./dev has", function()
    local help = shell.run({ "./dev", "help" }).stdout
    for _, page in ipairs(pages()) do
      for command in assert(utils.readfile(page)):gmatch("%./dev (%a+)") do
        assert.matches("\n  " .. command .. " ", help)
      end
    end
  end)

  it("has every option of every command in its reference", function()
    local reference = assert(utils.readfile("docs/reference/commands.md"))
    local listing = texcost.run({ "--help" }).stdout:match("\nCommands:(.*)")
    assert.matches("\n   profile ", listing)
    for command in listing:gmatch("\n   (%l+) ") do
      for option in texcost.run({ command, "--help" }).stdout:gmatch("\n   (%-%-[%l-]+)") do
        assert.truthy(reference:find("`" .. option, 1, true), command .. " " .. option)
      end
    end
  end)

  it("opens its reference for scripts with an experiment that fits the sample", function()
    local folder = scratch.new {
      ["trilinear.cu"] = utils.readfile("samples/trilinear/trilinear.cu"),
      ["e.lua"] = blocks("docs/reference/experiments.md", "lua")[1],
    }
    assert.equal(6, #texcost.json({ "run", "e.lua", "--dry-run" }, { cwd = folder.root }).cases)
  end)
end)
