-- The manual's examples, run as they are written. What needs a GPU gets the fake one.
local dir = require "pl.dir"
local fake = require "fake"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local function blocks(page, language)
  local found = {}
  for body in assert(utils.readfile(page)):gmatch("\n```" .. language .. "\n(.-\n)```") do
    found[#found + 1] = body
  end
  return found
end

local function run_in_shell(folder, script, settings)
  local env = fake.environment(settings)
  env.PATH = path.dirname(texcost.executable) .. ":" .. os.getenv("PATH")
  local run = shell.run({ "bash", "-ec", script }, { cwd = folder.root, env = env })
  assert.equal(0, run.status, script .. run.stderr)
  return run
end

describe("the manual", function()
  it("leads from a kernel to a report", function()
    local page = "docs/getting-started.md"
    local folder =
      scratch.new { ["blur.cu"] = blocks(page, "cuda")[1], ["blur.lua"] = blocks(page, "lua")[1] }
    for _, block in ipairs(blocks(page, "console")) do
      run_in_shell(folder, (block:gsub("%$ ", "")))
    end
    assert.matches("blur,.*gmem", folder:read("blur.csv"))
  end)

  it("opens its reference with an experiment that fits the sample", function()
    local folder = scratch.new {
      ["trilinear.cu"] = utils.readfile("samples/trilinear/trilinear.cu"),
      ["e.lua"] = blocks("docs/experiments.md", "lua")[1],
    }
    assert.equal(6, #texcost.json({ "run", "e.lua", "--dry-run" }, { cwd = folder.root }).cases)
  end)

  it("runs shards under Slurm and GNU parallel, and merges them", function()
    local folder = scratch.new { ["lookup.cu"] = fake.KERNEL, ["sweep.lua"] = fake.experiment() }
    local slurm, parallel, merge = table.unpack(blocks("docs/commands.md", "sh"))
    run_in_shell(folder, slurm, { SLURM_ARRAY_TASK_ID = "2" })
    assert.is_true(folder:exists("out/sweep/shard-2-of-8/result.json"))
    run_in_shell(folder, parallel, { HOME = folder.root })
    assert.matches("in 3 cases", run_in_shell(folder, merge).stdout)
  end)

  it("links only to files that exist", function()
    local pages = dir.getfiles("docs", "*.md")
    table.insert(pages, "README.md")
    table.insert(pages, "samples/README.md")
    for _, page in ipairs(pages) do
      for target in assert(utils.readfile(page)):gmatch("%]%(([^)#]+)") do
        local file = path.join(path.dirname(page), target)
        assert.is_truthy(path.exists(file), page .. " links to " .. target)
      end
    end
  end)
end)
