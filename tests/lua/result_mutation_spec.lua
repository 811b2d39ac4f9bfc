-- A damaged result is refused with a message, or else every report can show it.
local csv = require "texcost.report.csv"
local failure = require "texcost.failure"
local html = require("support.core").require "texcost.report.html"
local invented = require "lua.invented"
local json = require "texcost.result.json"
local merge_shards = require("texcost.result.merge").shards
local scratch = require "support.scratch"
local store = require "texcost.result.store"
local terminal = require "texcost.report.terminal"
local text = require "texcost.report.text"

local ROUNDS = tonumber(os.getenv("TEXCOST_MUTATIONS")) or 300

local NUMBERS =
  { 0, -1, 1, 0.5, -0.0, 1e308, -1e308, 5e-324, 1e-12, 1e12, math.maxinteger, math.mininteger }
local STRINGS =
  { "", " ", "%s{}", "\0\27\n", ("名"):rep(99), "failed", "untimed", "stats", "flat" }
local OTHERS = { json.null, json.null, json.null, true, false, {}, { {} }, { x = 1 }, "run", 2 }

local function pick(list)
  return list[math.random(#list)]
end

local function find_slots(value, slots)
  for _, key in ipairs(json.sorted_keys(value)) do
    slots[#slots + 1] = { value, key }
    if type(value[key]) == "table" then
      find_slots(value[key], slots)
    end
  end
  return slots
end

-- Mostly a value of the same type, since those get past the loader.
local function mutate_values(original)
  local tree = json.decode(original)
  local slots = find_slots(tree, {})
  for _ = 1, math.random(12) do
    local owner, key = table.unpack(pick(slots))
    local like = type(owner[key]) == "number" and NUMBERS
      or type(owner[key]) == "string" and STRINGS
    owner[key] = pick(math.random(10) > 1 and like or OTHERS)
  end
  return (json.encode(tree):gsub('"params":%[%]', '"params":{}'):gsub('"tiled":%[%]', '"tiled":{}'))
end

local function mutate_bytes(original)
  local at = math.random(#original)
  local inserted = pick { "", '"', "{", "]", ",", ":", "\\u", "\xFF", "-", "e9", "null" }
  return original:sub(1, at - 1) .. inserted .. original:sub(at + math.random(0, 3))
end

local function show(result, folder)
  local report = terminal.render(result)
  assert(utf8.len(report) and not report:find("[\0-\9\11-\31]"), "control characters")
  for _, line in ipairs(text.lines(report)) do
    assert(text.width(line) <= 80, line)
  end
  assert(utf8.len(html.render(result)) and utf8.len(csv.render(result)), "invalid UTF-8")
  store.load(folder:write("again.json", store.encode(result)))
end

describe("a mutated result", function()
  it("is refused or shown, and never crashes", function()
    local folder, originals, shown = scratch.new(), {}, 0
    for place, result in ipairs {
      invented.full(),
      invented.sweep { 32, 512 },
      invented.stats(),
      invented.selfcheck(),
      invented.profile(),
    } do
      originals[place] = json.encode(json.parse(store.encode(result)))
    end
    for seed = 1, ROUNDS do
      math.randomseed(seed)
      local mutate = seed % 5 == 0 and mutate_bytes or mutate_values
      local loaded, result =
        failure.try(store.load, folder:write("mutant.json", mutate(pick(originals))))
      if loaded then
        local ok, thrown = failure.try(show, result, folder)
        assert(ok, ("seed %d: %s"):format(seed, thrown and thrown.message))
        local merged, refusal = failure.try(merge_shards, { result, result }, { "a", "b" })
        assert(merged or refusal.kind == "input", ("seed %d: %s"):format(seed, refusal.message))
        shown = shown + 1
      else
        assert(result.kind == "input", ("seed %d: %s"):format(seed, result.message))
      end
    end
    assert.is_true(shown > ROUNDS / 10 and shown < ROUNDS, shown .. " were shown")
  end)
end)
