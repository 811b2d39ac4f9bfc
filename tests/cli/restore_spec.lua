-- What is put back between launches, on the fake GPU. A timed launch follows a warm-up, and
-- restoring much between the two would empty the cache.
local fake = require "fake"
local scratch = require "support.scratch"

local KIB = 1024
local BUFFER_BYTES = 4096 * KIB + 4 -- it ends within one of the tools' 16-byte words

local EXPERIMENT = ([[
local tc = require "texcost"
return tc.experiment { source = "lookup.cu", kernel = "lookup", variants = { "dummy" },
  launch = { grid = 1, block = 32, args = {
    tc.texture { type = "float", size = 32, memory = "linear" },
    tc.buffer { type = "float", count = %d } } } }
]]):format(BUFFER_BYTES // 4)

-- For each launch: the bytes restored before it, and the bytes that it still found changed.
local function launches(ranges, strays_after)
  local folder = scratch.new { ["lookup.cu"] = fake.KERNEL, ["lookup.lua"] = EXPERIMENT }
  local run = fake.run(folder, nil, {
    FAKE_GPU_WRITES = table.concat(ranges, " "),
    FAKE_GPU_STRAYS = strays_after,
    FAKE_GPU_WRITE_LOG = folder:path("log"),
  })
  assert.equal(0, run.status, run.stderr)
  assert.is_table(run.result.cases[1].cost)
  local all = {}
  for restored, changed in folder:read("log"):gmatch("(%d+) (%d+)") do
    all[#all + 1] = { restored = tonumber(restored), changed = tonumber(changed) }
  end
  return all
end

-- One launch runs on the output of the one before on purpose, to see if restoring is needed.
local function count_unrestored(all)
  local count = -1
  for _, launch in ipairs(all) do
    count = count + (launch.changed > 0 and 1 or 0)
  end
  return count
end

-- Passes over the launches for which nothing, or the whole buffer, was restored.
local function partial_restores(all)
  local sizes = {}
  for _, launch in ipairs(all) do
    if launch.restored > 0 and launch.restored < BUFFER_BYTES then
      sizes[#sizes + 1] = launch.restored
    end
  end
  return sizes
end

describe("a buffer that launches change in part", function()
  local scattered = {}
  for place = 0, 63 do
    table.move({ place * 64 * KIB + 100, 8 }, 1, 2, #scattered + 1, scattered)
  end

  for name, each in pairs {
    ["its start"] = { ranges = { 0, 64 * KIB }, most = 65 * KIB },
    ["both ends"] = { ranges = { 0, 1000, BUFFER_BYTES - 1000, 1000 }, most = 3 * KIB },
    ["scattered places"] = { ranges = scattered, most = 33 * KIB },
  } do
    it(("has only %s restored after a warm-up"):format(name), function()
      local all = launches(each.ranges)
      local sizes = partial_restores(all)
      assert.is_true(#sizes >= 3)
      assert.is_true(math.max(table.unpack(sizes)) <= each.most)
      assert.equal(0, count_unrestored(all))
    end)
  end

  it("is not searched between the samples that count", function()
    local all = launches { 0, KIB }
    for index = #all - 50, #all do
      assert.equal(KIB + 4, all[index].restored)
    end
  end)

  it("has those samples taken again if one of them changed another part", function()
    local steady = launches { 0, KIB }
    local all = launches({ 0, KIB }, #steady - 10)
    assert.is_true(#all > #steady + 50)
    for index = #steady + 1, #all do
      assert.equal(0, all[index].changed)
    end
  end)

  it("is restored whole once a launch in the race has changed another part", function()
    local steady, first_timed = launches { 0, KIB }, 1
    while steady[first_timed].restored == 0 or steady[first_timed].restored >= BUFFER_BYTES do
      first_timed = first_timed + 1
    end
    -- The first warm-up is the first to stray, so only the launch after it sees that.
    local all = launches({ 0, KIB }, first_timed - 2)
    assert.equal(1, #partial_restores(all))
    assert.equal(1, count_unrestored(all))
  end)
end)
