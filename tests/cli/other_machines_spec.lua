-- A GPU that drives a display, and one under Windows, on the fake driver.
local fake = require "fake"
local scratch = require "support.scratch"

local WINDOWS = { WSL_DISTRO_NAME = "Debian" }

local function under_windows(env)
  return require("pl.tablex").union(env, WINDOWS)
end

describe("a GPU with a watchdog", function()
  -- Gives the case, and its longest launch. The fake's probe and shadow take ten times the kernel.
  local function measure(kernel_s, env)
    local folder = fake.project()
    env.FAKE_GPU_USAGE = folder:path "log"
    local run = fake.run(folder, { "--set", ("n=%.0f"):format(kernel_s * 1e4) }, env)
    local longest_us = 0
    for us in folder:read("log"):gmatch("launch (%S+)") do
      longest_us = math.max(longest_us, tonumber(us))
    end
    return run.result.cases[1], longest_us / 1e6
  end

  it("times a long kernel, and says why it cannot be probed", function()
    local case, longest_s = measure(1.5, { FAKE_GPU_WATCHDOG = 1 })
    assert.same({ 1.5, 1.5e6 }, { longest_s, case.variants.texture.time_us.value })
    assert.is_nil(case.cost)
    local message = fake.finding(case, "variant-failed").message
    assert.matches("watchdog ends a launch after about 5 s.*shorter than 1000 ms", message)
  end)

  it("gives a shorter one its cost, and leaves out only the slowest check", function()
    local case = measure(0.19, under_windows { FAKE_GPU_WATCHDOG = 1 })
    assert.near(0.75, case.cost.value, 1e-6)
    local finding = fake.finding(case, "variant-failed")
    assert.equal("gmem", finding.variant)
    assert.matches("after about 2 s", finding.message)
  end)

  it("is the only kind that has such a limit", function()
    assert.same(fake.usual_times(15000), fake.times((measure(1.5, {}))))
  end)
end)

describe("under Windows", function()
  local function error_of(count, env)
    local folder = scratch.new {
      ["lookup.cu"] = fake.KERNEL:gsub("tex1Dfetch", "tex1D"),
      ["lookup.lua"] = ([[
        local tc = require "texcost"
        return tc.experiment { source = "lookup.cu", kernel = "lookup", variants = { "dummy" },
          launch = { grid = 1, block = 32, args = {
            tc.texture { type = "float", size = 32 }, tc.buffer { type = "float", count = %d } } } }
      ]]):format(count),
    }
    return fake.run(folder, nil, env).result.cases[1].error
  end

  it("data that the GPU has no room for is refused, though the driver would take it", function()
    local SPILLING = { FAKE_GPU_MIB = 4, FAKE_GPU_SPILLS = 1 }
    assert.is_nil(error_of(1 << 21, SPILLING))
    assert.matches("out of memory: 8.0 MiB", error_of(1 << 21, under_windows(SPILLING)))
    assert.is_nil(error_of(32, under_windows(SPILLING)))
  end)

  it("the way to allow counters is that of Windows", function()
    local flags = { "--set", "n=1", "--counters" }
    local run = fake.run(fake.project(), flags, under_windows { FAKE_GPU_REFUSES = 1 })
    assert.matches("NVIDIA%s+Control%s+Panel", run.stdout)
    assert.not_matches("NVreg", run.stdout)
  end)
end)
