-- `texcost tune` on the fake GPU, where narrower texels take 60% of the time and loads twice it.
local core = require "support.core"
local dir = require "pl.dir"
local fake = require "fake"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local ONE_CASE = { "--set", "n=1" }
local TOLERANT = { "--tolerance", "0.001" }
local NARROWER, LOADS = { "half texels", "16-bit texels", "8-bit texels" }, { "plain loads" }
local SPLITS = 4 -- two shares of the warps for loads, and two of the blocks
local CHART = '<svg class="chart"[^>]*aria%-label="Speed%-up against .-</svg>'

-- The kernel writes, so that there are outputs to compare. Narrower texels need a tolerance.
local function tune(folder, flags, fault, tolerance)
  flags = tablex.insertvalues(tablex.copy(flags or {}), tolerance or TOLERANT)
  local run = fake.tune(folder, flags, { FAKE_GPU_WRITES = "0 4", FAKE_GPU_FAULT = fault })
  assert.equal(0, run.status, run.stderr)
  return run
end

local function named(case, name)
  for _, change in ipairs(case.changes) do
    if change.name == name then
      return change
    end
  end
  error("no change is called " .. name, 2)
end

-- Every recommended change has its file, and no other has one. Returns the one in `best`.
local function check_headers(folder, case, best)
  local by_file = {}
  for _, change in ipairs(case.changes) do
    assert.equal(change.recommended, change.code ~= nil, change.name)
    if change.code then
      assert.equal(change.header, folder:read("out/" .. change.code))
      by_file[change.code] = change
    end
  end
  return assert(by_file[best], "no change is in " .. best)
end

describe("tune, on one case,", function()
  local folder, run, case

  setup(function()
    folder = fake.project()
    run = tune(folder, ONE_CASE)
    case = run.result.cases[1]
  end)

  it("measures what `run` does, and recommends the changes that gain", function()
    assert.same(fake.usual_times(1), fake.times(case))
    for _, name in ipairs(NARROWER) do
      local change = named(case, name)
      assert.near(0.6, change.ratio.value, 1e-6)
      assert.same({ true, true, 0 }, { change.recommended, change.matches, change.error.max })
      assert.same({ 60, 6, { "read" } }, { change.time_us.value, change.prepare_us, change.sites })
    end
    for _, name in ipairs(LOADS) do
      local change = named(case, name)
      assert.same(
        { false, "not raced: seems slower", 2 },
        { change.recommended, change.reason, change.screened.rough_ratio, change.ratio }
      )
    end
  end)

  it("counts the memory of a copy, and stores the record of each recommended change", function()
    local narrow = named(case, "8-bit texels")
    assert.same({ 64, "8-bit" }, { narrow.extra_bytes, narrow.record.edits[1].texel })
    assert.is_nil(named(case, "plain loads").record)
    assert.equal(
      narrow.header,
      core
        .require("texcost.tune.code.header", {
          hash = function()
            return narrow.header:match("namespace texcost_(%x+)")
          end,
        })
        .write(narrow.record)
    )
  end)

  it("writes best.cuh, with the edit to the user's line", function()
    local best = check_headers(folder, case, "best.cuh")
    assert.matches("+ out[threadIdx.x] = tuned_lookup::fetch<float>(table, ", best.header, 1, true)
    assert.matches("out/best.cuh", run.stdout, 1, true)
  end)

  it("writes best.patch for the experiment's source, and races that", function()
    local patch = check_headers(folder, case, "best.cuh").patch
    assert.same({ folder.root, patch.text }, { patch.folder, folder:read "out/best.patch" })
    assert.matches("\n+    out[threadIdx.x] = tuned_lookup::fetch<float>(", patch.text, 1, true)
    assert.near(0.6, patch.ratio.value, 1e-6)
  end)

  it("writes a page with a point for each change, and the code", function()
    local page = folder:read("out/report.html")
    local chart = assert(page:match(CHART), "the page has no chart")
    assert.equal(#case.changes, select(2, chart:gsub("<circle", "")))
    assert.matches("tuned_lookup::update(texture, stream);", page, 1, true)
    assert.matches("~0.5x", page, 1, true)
  end)

  it("is shown again by `report`, which writes no headers", function()
    local elsewhere = fake.project()
    local args = { "report", folder:path("out/result.json"), "--html", "again.html" }
    local again = texcost.json(args, { cwd = elsewhere.root })
    assert.same(case.changes, again.cases[1].changes)
    assert.equal(
      folder:read("out/report.html"):match(CHART),
      elsewhere:read("again.html"):match(CHART)
    )
    local shown = texcost.run(
      { "report", folder:path("out/result.json") },
      { cwd = elsewhere.root }
    )
    assert.equal(0, shown.status, shown.stderr)
    assert.matches("1.67x", shown.stdout, 1, true)
    assert.same({}, dir.getallfiles(elsewhere.root, "*.cuh"))
  end)
end)

describe("tune", function()
  it("keeps a best.cuh that the user edited, and names the new one", function()
    local folder = fake.project()
    folder:write("out/best.cuh", "// Mine.\n")
    local run = tune(folder, ONE_CASE)
    assert.equal("// Mine.\n", folder:read("out/best.cuh"))
    check_headers(folder, run.result.cases[1], "best-2.cuh")
    assert.matches("out/best-2.cuh", run.stdout, 1, true)
  end)

  it("races every change under TEXCOST_RACE_ALL, and loads in place convert nothing", function()
    local run = fake.tune(fake.project(), ONE_CASE, { TEXCOST_RACE_ALL = "1" })
    local loads = named(run.result.cases[1], "plain loads")
    assert.same({ "slower", true, 0 }, { loads.reason, loads.matches, loads.prepare_us })
  end)

  it("gives each case of a sweep its own changes and folder", function()
    local folder = fake.project()
    local cases = tune(folder).result.cases
    assert.equal(3, #cases)
    for n, case in ipairs(cases) do
      local best = check_headers(folder, case, ("case-%d/best.cuh"):format(n))
      assert.same({ 60 * n, #NARROWER + #LOADS + SPLITS }, { best.time_us.value, #case.changes })
    end
    assert.is_false(folder:exists("out/best.cuh"))
    assert.equal(3, select(2, folder:read("out/report.html"):gsub(CHART, "")))
  end)
end)

describe("tune, on a launch of many blocks,", function()
  -- A sample has 16 runs of 4 blocks, which take 6.4 ms.
  local BLOCKS, SAMPLED_BLOCKS = 2560, 64

  local function tune_long(fault)
    local folder = fake.project()
    folder:write("lookup.lua", (fake.experiment():gsub("block = 32", "block = 1024")))
    local flags = { "--set", "n=" .. BLOCKS, "--variants", "texture" }
    return tune(folder, flags, fault).result.cases[1]
  end

  it("screens a sample of them, and races and checks them all", function()
    local case = tune_long(("shadow mismatch %d"):format(BLOCKS))
    local loads, narrow = named(case, "plain loads"), named(case, "half texels")
    assert.same(
      { 2, 0.025 },
      { loads.screened.rough_ratio, loads.screened.share_of_blocks, loads.error }
    )
    assert.same({ 60 * BLOCKS, false }, { narrow.time_us.value, narrow.matches })
  end)

  for kind, what in pairs { slow = "takes more than its share", address = "faults" } do
    it("screens them all if the sample " .. what, function()
      local case = tune_long(("texture %s %d"):format(kind, SAMPLED_BLOCKS))
      assert.equal(1, named(case, "plain loads").screened.share_of_blocks)
      assert.is_true(named(case, "half texels").recommended)
    end)
  end
end)

describe("tune --tolerance", function()
  it("refuses what is not a share below 1, before it writes anything", function()
    local folder = fake.project()
    for _, text in ipairs { "1", "-0.1", "1%", "nan", "tight" } do
      local run = fake.tune(folder, { "--tolerance=" .. text })
      assert.equal(2, run.status, run.stderr)
      assert.matches(("'%s'"):format(text), run.stderr, 1, true)
      assert.matches("expected a share", run.stderr)
      assert.is_false(folder:exists("out"))
    end
  end)

  it("is needed for narrower texels, however exact they look", function()
    local folder = fake.project()
    local narrow = named(tune(folder, ONE_CASE, nil, {}).result.cases[1], "8-bit texels")
    assert.same({ 0, "needs --tolerance 0" }, { narrow.error.max, narrow.reason })
    assert.same({}, dir.getallfiles(folder.root, "*.cuh"))
  end)

  it("admits changes whose fetches differ from the hardware's", function()
    local strict, loose = fake.project(), fake.project()
    local refused = tune(strict, ONE_CASE, "shadow mismatch", {}).result.cases[1]
    assert.matches("needs --tolerance", named(refused, "half texels").reason, 1, true)
    assert.same({}, dir.getallfiles(strict.root, "*.cuh"))

    local result = tune(loose, ONE_CASE, "shadow mismatch").result
    assert.equal(0.001, result.flags.tolerance)
    assert.is_false(check_headers(loose, result.cases[1], "best.cuh").matches)
  end)
end)

describe("a fault under tune", function()
  for kind, words in pairs {
    address = "illegal memory access",
    memory = "out of memory",
    killed = "Killed",
  } do
    it("costs only the changes that have it: " .. kind, function()
      local folder = fake.project()
      local case = tune(folder, ONE_CASE, "gmem " .. kind).result.cases[1]
      for _, name in ipairs(LOADS) do
        assert.matches("^failed: .*" .. words, named(case, name).reason)
      end
      for _, name in ipairs(NARROWER) do
        assert.is_true(named(case, name).recommended, name)
      end
      check_headers(folder, case, "best.cuh")
    end)
  end

  it("in one case leaves that case's measurements, and the next case's changes", function()
    local folder = fake.project()
    local cases = tune(folder, { "--set", "n=1,2" }, "converted address 1").result.cases
    assert.same(fake.usual_times(1), fake.times(cases[1]))
    assert.matches("^failed: ", named(cases[1], "half texels").reason)
    assert.equal("not raced: seems slower", named(cases[1], "plain loads").reason)
    assert.is_false(folder:exists("out/case-1"))
    check_headers(folder, cases[2], "case-2/best.cuh")
  end)

  it("is known for a hang long before --timeout", function()
    local flags = { "--set", "n=1", "--variants", "texture", "--timeout", "200" }
    local case = tune(fake.project(), flags, "gmem endless").result.cases[1]
    assert.matches("^failed: it did not finish within %d s", named(case, "plain loads").reason)
  end)

  it("in the survey of the launch leaves the measurements", function()
    local case = tune(fake.project(), ONE_CASE, "usage address").result.cases[1]
    assert.same(fake.usual_times(1), fake.times(case))
    assert.same({}, case.changes or {})
    local messages = tablex.imap(function(finding)
      return finding.message
    end, case.findings)
    assert.matches("illegal memory access", table.concat(messages, "\n"))
  end)
end)

describe("tune --resume", function()
  local TWO_CASES = { "--set", "n=1,2" }
  local RESUME = { "--set", "n=1,2", "--resume" }

  it("keeps the tuned cases and their headers, and tunes the rest", function()
    local folder = fake.project()
    local env = { FAKE_GPU_WRITES = "0 4", FAKE_GPU_FAULT = "texture address 2" }
    local stopped =
      fake.tune(folder, tablex.insertvalues(tablex.copy(TWO_CASES), TOLERANT), env).result.cases
    assert.is_nil(stopped[2].changes)

    -- The first case would fail if it were run again.
    local cases = tune(folder, RESUME, "texture address 1").result.cases
    assert.same(stopped[1], cases[1])
    check_headers(folder, cases[1], "case-1/best.cuh")
    check_headers(folder, cases[2], "case-2/best.cuh")
    assert.equal(2 * #NARROWER, #dir.getallfiles(folder.root, "*.cuh"))
  end)

  it("refuses a result that was not tuned, or was tuned to another tolerance", function()
    local tolerant = { "--set", "n=1,2", "--tolerance", "0.1" }
    for command, flags in pairs { run = TWO_CASES, tune = tolerant } do
      local folder = fake.project()
      assert.equal(0, fake[command](folder, flags).status)
      local before = folder:read("out/result.json")
      local run = fake.tune(folder, RESUME)
      assert.equal(2, run.status, command)
      assert.matches("resume", run.stderr)
      assert.equal(before, folder:read("out/result.json"))
    end
  end)
end)

describe("a tuned result", function()
  local folder

  setup(function()
    folder = fake.project()
    tune(folder, { "--shard", "1/3", "--json", "tuned.json" })
    tune(folder, { "--shard", "2/3", "--json", "tolerant.json" }, nil, { "--tolerance", "0.1" })
    fake.run(folder, { "--shard", "3/3", "--json", "plain.json" })
  end)

  it("is not merged with a plain one, or with one of another tolerance", function()
    local causes = { ["plain.json"] = "the command", ["tolerant.json"] = "the tolerance" }
    for other, cause in pairs(causes) do
      local run = texcost.run({ "report", "tuned.json", other }, { cwd = folder.root })
      assert.equal(2, run.status)
      assert.matches(cause, run.stderr)
    end
  end)

  it("is not replaced by the --json of a plain run", function()
    local before = folder:read "tuned.json"
    assert.matches("by `texcost tune`", fake.run(folder, { "--json", "tuned.json" }).stderr)
    assert.equal(before, folder:read "tuned.json")
  end)
end)
