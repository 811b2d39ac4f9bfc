local csv = require "texcost.report.csv"
local failure = require "texcost.failure"
local html = require("support.core").require "texcost.report.html"
local invented = require "lua.invented"
local json = require "texcost.result.json"
local merge_shards = require("texcost.result.merge").shards
local scratch = require "support.scratch"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"

local function load_text(text)
  return store.load(scratch.new():write("ré sult.json", text))
end

local function assert_refused(words, action, ...)
  local ok, thrown = failure.try(action, ...)
  assert.is_false(ok)
  assert.equal("input", thrown.kind, thrown.message)
  assert.matches(words, thrown.message, 1, true)
end

describe("result.json", function()
  it("loads as it was saved", function()
    for _, make in ipairs { "full", "sweep", "stats", "selfcheck" } do
      local result = invented[make]()
      local text = store.encode(result)
      local loaded = load_text(text)
      assert.equal(json.encode(result), json.encode(loaded))
      assert.equal(text, store.encode(loaded))
    end
    assert.same({}, load_text(store.encode(invented.result {})).cases)
  end)

  it("opens format 1 for ever", function()
    -- Never regenerate this file: it stands for the results that users have kept.
    local result = store.load("tests/lua/format_1.json")
    assert.matches("Textures cost 66% [65, 68]", terminal.render(result), 1, true)
    assert.matches("density <b>41%</b>", html.render(result), 1, true)
    assert.matches("gmem,906.4", csv.render(result), 1, true)
  end)

  it("needs little more than its format and cases", function()
    local result = load_text('{"format": 1, "cases": [{"kernel": "k", "status": "untimed"}]}')
    assert.same({ "run", 1, 1 }, { result.command, result.total_cases, result.cases[1].index })
  end)

  it("spells out what was not measured, and what is empty", function()
    local case = invented.case { cost = false, noise = { value = 1, low = 0 / 0, high = 1 } }
    local text = store.encode(invented.result { case })
    for _, field in ipairs { "cost", "noise", "error", "ratio" } do
      assert.matches(('\n      "%s": null,'):format(field), text, 1, true)
    end
    assert.matches('"params": {},', text, 1, true)
    assert.matches('"findings": []', text, 1, true)
  end)

  it("has facts and a fingerprint only where they were given", function()
    local text = store.encode(invented.full())
    assert.is_nil(text:find('"facts"') or text:find('"fingerprint"'))
    local result, facts = invented.full(), { share = 0.5, name = "out", is_flat = false }
    local case = result.cases[1]
    case.fingerprint, case.findings[1].facts, case.checks[1].facts = "ab", facts, facts
    text = store.encode(result)
    assert.same(case, load_text(text).cases[1])
    assert_refused(
      "facts.share should be a number",
      load_text,
      (text:gsub('"share": 0.5', '"share": []'))
    )
  end)

  it("encodes a case once, and a replacement afresh", function()
    local result = invented.result()
    local first = store.encode(result)
    result.cases[1].kernel = "changed"
    assert.equal(first, store.encode(result))
    result.cases[1] = invented.case { kernel = "replaced" }
    assert.matches('"kernel": "replaced"', store.encode(result), 1, true)
  end)

  it("takes a byte-order mark and CRLF", function()
    local text = store.encode(invented.full())
    assert.equal(text, store.encode(load_text("\239\187\191" .. text:gsub("\n", "\r\n"))))
  end)

  it("keeps fields that it does not know", function()
    local extra = '"extra": {"a":[1,null],"b":{},"c":null}'
    local text = '{"format": 1, %s, "cases": [{"status": "ok", %s}]}'
    local saved = store.encode(load_text(text:format(extra, extra)))
    assert.matches("\n  " .. extra, saved, 1, true)
    assert.matches("\n      " .. extra, saved, 1, true)
  end)

  it("names the cause when it cannot load a file", function()
    local good = store.encode(invented.result())
    for _, row in ipairs {
      { "", "is empty" },
      { "return 1", "not a texcost result" },
      { '{"name": "package"}', "not a texcost result" },
      { "\255\254{\0", "UTF-16" },
      { good:sub(1, 500), "is damaged" },
      { good .. good, "more text after the end" },
      { '{"format": 2}', "update texcost" },
      { '{"format": 1}', "cases is missing" },
      { '{"format": 1, "cases": {}}', "cases should be a list" },
      { '{"format": 1, "cases": [], 5}', "not JSON" },
      { good:gsub('"ok"', '"fine"'), "cases[0].status should be one of" },
      { good:gsub('"registers": 48', '"registers": 4.5'), "gmem.registers should be a whole" },
      { good:gsub('"value": 0.66', '"value": 1e999'), "cost.value should be a number" },
      { '{"x": ' .. ("["):rep(100) .. ("]"):rep(100) .. "}", "nested too deeply" },
      { '{"x": ' .. ("["):rep(1000000), "nested too deeply" },
    } do
      assert_refused(row[2], load_text, row[1])
    end
    local folder = scratch.new()
    assert_refused("No such file", store.load, folder:path "absent.json")
    assert_refused("Is a directory", store.load, folder.root)
  end)

  it("refuses a file past the limit", function()
    local path = scratch.new():write("huge.json", "{")
    local file = assert(io.open(path, "r+b"))
    file:seek("set", store.MAX_BYTES)
    file:write("}")
    file:close()
    assert_refused("larger than 512 MiB", store.load, path)
  end)
end)

describe("merging", function()
  local function shard(parity)
    local result, kept = invented.sweep(), {}
    for _, case in ipairs(result.cases) do
      kept[#kept + 1] = case.index % 2 == parity and case or nil
    end
    result.cases = kept
    return result
  end

  local function merge(...)
    return merge_shards({ ... }, { "a.json", "b.json", "c.json" })
  end

  it("restores the order of the sweep, whatever is doubled", function()
    local merged = merge(shard(0), shard(1), shard(0))
    assert.same(invented.sweep().cases, merged.cases)
    assert.equal(2, merged.shards)
  end)

  it("prefers a measured case to a failed one", function()
    local failed = shard(1)
    failed.cases[1].status = "failed"
    assert.equal("ok", merge(failed, shard(1)).cases[1].status)
    assert.equal("ok", merge(shard(1), failed).cases[1].status)
  end)

  it("takes an empty shard, other headers and other seeds", function()
    local empty, other = shard(2), shard(0)
    empty.device, other.seed, other.sources[3] = nil, 8, { path = "extra.cuh", hash = "cc" }
    local merged = merge(empty, shard(1), other)
    assert.equal("Invented GPU", merged.device.name)
    assert.equal("extra.cuh", merged.sources[3].path)
    assert.same({ 7, 8 }, { merged.seed, merged.cases[2].seed })
  end)

  it("joins the lines that shards hold of one source", function()
    local first, second = shard(1), shard(0)
    first.sources[2].text, second.sources[2].text = "\nb\n", "a\n\n\nd\n"
    assert.equal("a\nb\n\nd\n", merge(first, second).sources[2].text)
  end)

  it("refuses shards that do not belong together, with the cause", function()
    for _, row in ipairs {
      { "the experiment:\n  a.json: march\n  b.json: other", {}, "name", "other" },
      { "the sweep", { "axes", 2, "values" }, 1, 33 },
      { "the contents of the script", { "sources", 1 }, "hash", "00" },
      { "the contents of march.cu", { "sources", 2 }, "hash", "00" },
      { "the card", { "device" }, "name", "Another GPU" },
      { "the card", { "device" }, "multiprocessors", 16 },
      { "the CUDA toolkit", { "versions" }, "cuda", "12.4" },
      { "the cache mode", { "cases", 1 }, "cache", "cold" },
      { "the parameters of case 1", { "cases", 1 }, "index", 1 },
    } do
      local other = shard(0)
      local owner = other
      for _, key in ipairs(row[2]) do
        owner = owner[key]
      end
      owner[row[3]] = row[4]
      assert_refused(row[1], merge, shard(1), other)
    end
  end)
end)
