-- Buffers at fixed addresses, and objects with fixed handles, on the fake GPU.
local fake = require "fake"
local scratch = require "support.scratch"

local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment {
  source = "lookup.cu",
  kernel = "lookup",
  sweep = { n = { 1, 2, 3 } },
  variants = { "texture", "dummy" },
  --FIELDS
  launch = function(p)
    local table = tc.texture { type = "float", size = 32, memory = "linear", handle = 9 }
    local spare = tc.texture { type = "float", size = 32, handle = 4 }
    local board = tc.surface(spare, 0, { handle = 6 })
    local out = tc.buffer { type = "float", count = 32, address = 0x300002000400 }
    local near = tc.buffer { type = "float", count = 32, address = 0x300002000480, data = 3 }
    local far = tc.buffer {
      name = "far", type = "float", count = 1 << 20, address = 0x300101fffff0, data = 5, expect = 5,
    }
    return { grid = p.n, block = 32, args = { table, out }, reaches = { board, near, far } }
  end,
}
]]

-- Runs the experiment with one piece of its text replaced. `taken` processes get no addresses.
local function run(from, to, env, taken)
  local script, count = EXPERIMENT:gsub(from or "^", to or "")
  assert.equal(1, count)
  local folder = scratch.new {
    ["lookup.cu"] = fake.KERNEL,
    ["lookup.lua"] = script,
    taken = ("x"):rep(taken or 0),
    arguments = "",
  }
  env = env or {}
  env.FAKE_GPU_TAKEN, env.FAKE_GPU_ARGUMENTS = folder:path "taken", folder:path "arguments"
  return fake.run(folder, {}, env), folder
end

local function assert_placed(ran, folder)
  assert.equal(0, ran.status, ran.stderr)
  assert.equal(3, #ran.result.cases)
  for _, case in ipairs(ran.result.cases) do
    assert.is_table(case.cost)
    assert.is_nil(fake.finding(case, "replay-mismatch"))
  end
  assert.matches("^9 0x300002000400\n", folder:read "arguments")
  assert.equal("", (folder:read("arguments"):gsub("9 0x300002000400\n", "")))
end

describe("fixed addresses and handles", function()
  it("reach the kernel in every case of a sweep", function()
    assert_placed(run())
  end)

  it(
    "include the lowest handle, which the driver would keep once it has filled an array",
    function()
      assert_placed(run("handle = 4", "handle = 1"))
    end
  )

  it("are sought in new processes while they are taken", function()
    local ran, folder = run(nil, nil, nil, 3)
    assert_placed(ran, folder)
    assert.equal("", folder:read "taken")
  end)

  it("fail only the case that six processes could not place", function()
    local cases = run(nil, nil, nil, 6).result.cases
    assert.matches("would not give the addresses from 0x300002000000 .* 6 proc", cases[1].error)
    assert.same({ "ok", "ok" }, { cases[2].status, cases[3].status })
  end)

  it("are never swapped for other handles", function()
    local ran, folder = run("{ 1, 2, 3 }", "{ 1 }", { FAKE_GPU_HELD = 6 })
    assert.matches("would not give the handle 6,", ran.result.cases[1].error)
    assert.equal("", folder:read "arguments")
  end)

  for message, change in pairs {
    ["overlap those of the buffer at .*lookup.lua:12"] = { "2000480", "2000470" },
    ["the texture at .*lookup.lua:9 has the handle 9 too"] = { "handle = 4", "handle = 9" },
    ["a multiple of 16"] = { "2000480", "2000488" },
    ["handle: at most 1048575"] = { "handle = 4", "handle = 1 << 20" },
    ["reaches: expected a list of buffers with an address"] = { "address = 0x%x+480, ", "" },
    ["Remove `baseline`"] = { "%-%-FIELDS", "baseline = { n = 1 }," },
  } do
    it("are refused: " .. message, function()
      local ran = run(change[1], change[2])
      assert.equal(2, ran.status)
      assert.matches(message, (ran.stdout .. ran.stderr):gsub("%s+", " "))
    end)
  end
end)
