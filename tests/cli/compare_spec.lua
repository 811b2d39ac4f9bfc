-- What a project's CI needs: `compare`, `--fail-on`, and racing two versions of a file.
local fake = require "fake"
local invented = require "lua.invented"
local json = require "dkjson"
local scratch = require "support.scratch"
local store = require "texcost.result.store"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local function compare(old, new, ...)
  local folder =
    scratch.new { ["old é.json"] = store.encode(old), ["new.json"] = store.encode(new) }
  return texcost.run({ "compare", "old é.json", "new.json", ... }, { cwd = folder.root }), folder
end

local function outcomes(old, new)
  local run, found = compare(old, new, "--json", "-"), {}
  for place, pair in ipairs(assert(json.decode(run.stdout), run.stderr).pairs) do
    found[place] = pair.outcome
  end
  return { run.status, table.unpack(found) }
end

local function timed(time, changes)
  return invented.result { invented.case(changes, time) }
end

describe("compare", function()
  it("fails a case that is 10% slower, and shows it with its sites", function()
    local run = compare(timed(400), invented.result { invented.case(nil, 440, 0.7) })
    assert.equal(1, run.status, run.stderr)
    assert.matches("^Slower by more than 3%%: 1 of 1 case", run.stdout)
    assert.matches("resample +400 +440 +%+10.0%% +%[%+8, %+12%] +66%% +70%% +slower", run.stdout)
    assert.matches("resample +density +%d+%% %[%d+, %d+%] +%d+%%", run.stdout)
  end)

  it("passes what is within the threshold, or within its interval of it", function()
    assert.same({ 0, "same" }, outcomes(timed(400), timed(400)))
    assert.same({ 0, "same" }, outcomes(timed(400), timed(414)))
    assert.same({ 0, "faster" }, outcomes(timed(400), timed(300)))
    assert.equal(0, compare(timed(400), timed(440), "--threshold", "12").status)
    assert.equal(1, compare(timed(400), timed(414), "--threshold", "1%").status)
  end)

  it("pairs cases by kernel and point, in any order", function()
    local old, new = invented.sweep { 32, 64 }, invented.sweep { 64, 128 }
    local expected = { 1, "same", "added", "same", "added", "removed", "removed" }
    assert.same(expected, outcomes(old, new))
  end)

  it("fails a case that no longer runs, even if it failed before it had a kernel", function()
    local failed =
      { status = "failed", error = "it does not compile", kernel = false, cost = false }
    assert.same({ 1, "failed" }, outcomes(timed(400), timed(400, failed)))
    assert.matches("resample: it does not compile", compare(timed(400), timed(400, failed)).stdout)
  end)

  it("does not pass when there was nothing to compare", function()
    for _, new in ipairs { timed(400, { kernel = "other" }), invented.stats() } do
      local run = compare(timed(400), new)
      assert.equal(2, run.status)
      assert.matches("nothing was compared", run.stderr)
    end
  end)

  it("fails a run that was killed, or left a case untimed, unless that is allowed", function()
    local killed, untimed = invented.sweep { 32 }, invented.sweep { 32 }
    killed.cases[2], untimed.cases[2].status = nil, "untimed"
    for outcome, new in pairs { removed = killed, untimed = untimed } do
      local run = compare(invented.sweep { 32 }, new)
      assert.equal(1, run.status)
      assert.matches(" " .. outcome .. "\n", run.stdout)
      assert.matches("--allow-missing", run.stderr, 1, true)
      assert.equal(0, compare(invented.sweep { 32 }, new, "--allow-missing").status)
      assert.equal(0, compare(new, invented.sweep { 32 }).status)
    end
  end)

  it("refuses another model of GPU, unless that is allowed", function()
    for field, value in pairs { name = "Another GPU", multiprocessors = 16 } do
      local new = timed(400)
      new.device[field] = value
      local refused, allowed = compare(timed(400), new), compare(timed(400), new, "--any-gpu")
      assert.same({ 2, 0 }, { refused.status, allowed.status })
      assert.matches("Invented GPU .*, then .*" .. value .. ".*%-%-any%-gpu", refused.stderr)
      assert.matches("The GPU differs too", allowed.stdout)
    end
  end)

  local function profile(gpu_us, kernel, is_partial)
    local result = invented.profile()
    result.program.gpu_us, result.program.partial = gpu_us, is_partial
    result.cases[1].kernel = kernel or "resample"
    return result
  end

  it("holds the totals of two profiles to the threshold", function()
    local run = compare(profile(1e3), profile(1e5))
    assert.equal(1, run.status)
    assert.matches("from 1.00 ms to 100 ms (+9900.0%)", run.stdout, 1, true)
    assert.equal(0, compare(profile(1000), profile(1020)).status)
    for new_us, status in pairs { [1e5] = 1, [500] = 0 } do
      run = compare(profile(1e3), profile(new_us, "other"), "--allow-missing", "--json", "-")
      assert.equal(status, run.status)
      assert.equal(new_us / 1e3, json.decode(run.stdout).total.ratio.value)
    end
  end)

  it("does not pass a profile on the total of a part of its launches", function()
    local run = compare(profile(1000), profile(500, nil, true))
    assert.equal(1, run.status)
    assert.matches("The totals cannot be compared", run.stdout)
    assert.equal(0, compare(profile(1000), profile(500, nil, true), "--allow-missing").status)
    assert.equal(1, compare(profile(1000), profile(2000, nil, true), "--allow-missing").status)
    assert.matches("total is too low", compare(profile(500, nil, true), profile(1000)).stdout)
  end)

  it("shows every figure beside long C++ names", function()
    local report = compare(invented.long_names(), invented.long_names()).stdout
    assert.matches("\ncone_FP_t<DIR_Y>[^\n]* 412 +412 +%+0%.0%% +%[%-1, %+2%]\n", report)
    assert.not_matches("..", report, 1, true)
  end)

  it("replaces only its own output", function()
    local run, folder = compare(timed(400), timed(400), "--json", "changes.json")
    assert.equal(0, run.status, run.stderr)
    folder:write("third.json", folder:read "new.json")
    for output, status in pairs { ["changes.json"] = 0, ["new.json"] = 2, ["third.json"] = 2 } do
      local args = { "compare", "old é.json", "new.json", "--json", output }
      assert.equal(status, texcost.run(args, { cwd = folder.root }).status, output)
    end
  end)
end)

describe("--fail-on", function()
  it("exits with 1 on a finding that it names, and still saves the result", function()
    local folder = fake.project()
    local run = fake.run(folder, { "--fail-on", "noisy,small-grid", "--fail-on", "too-short" })
    assert.same({ 1, 3 }, { run.status, #run.result.cases })
    assert.matches("--fail-on small-grid: found in cases 1-3", run.stderr, 1, true)
    assert.equal(0, fake.run(folder, { "--fail-on", "replay-mismatch" }).status)
  end)

  it("refuses a code that does not exist", function()
    local run = fake.run(fake.project(), { "--fail-on", "replay-mismach" })
    assert.equal(2, run.status)
    assert.matches("did you mean 'replay-mismatch'", run.stderr, 1, true)
  end)

  it("knows the findings of the manual", function()
    local codes = {}
    local section = utils.readfile("docs/reference/findings.md"):match("\n## Findings(.-)\n## ")
    for cell in section:gmatch("\n|(.-)|") do
      for code in cell:gmatch("`(.-)`") do
        codes[#codes + 1] = code
      end
    end
    table.sort(codes)
    assert.same(codes, require("texcost.result.findings").CODES)
  end)
end)

describe("a source that is a function of the point", function()
  local function project()
    local script = fake.experiment("baseline = { n = 1 },")
    local folder = fake.project()
    local source = 'function(p) return ({ "lookup.cu", "new.cu", "gone.cu" })[p.n] end'
    folder:write("lookup.lua", (script:gsub('"lookup.cu"', source)))
    folder:write("new.cu", (fake.KERNEL:gsub("@site read", "@site changed")))
    return folder
  end

  it("races the files, and fails only the case whose file is missing", function()
    local cases = fake.run(project()).result.cases
    assert.same({ "read", "changed" }, { cases[1].sites[1].name, cases[2].sites[1].name })
    assert.is_table(cases[2].ratio)
    assert.matches("source: .*gone.cu does not exist", cases[3].error)
  end)

  it("keeps each of them from being overwritten", function()
    local folder = project()
    folder:write("new.cu", "")
    assert.matches("which is an input", fake.run(folder, { "--json", "new.cu" }).stderr)
  end)
end)
