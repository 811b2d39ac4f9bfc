-- `texcost capture` with its real injected library, on programs that run on the fake GPU.
local fake = require "fake"
local shell = require "support.shell"
local texcost = require "support.texcost"

local LAUNCHES = fake.program "launches"

describe("capture on the fake GPU", function()
  it("records a launch that replays to the same output, and notices an edit", function()
    local run, out = fake.capture { LAUNCHES }
    assert.equal(0, run.status, run.stderr)
    assert.matches("%s1  accumulate_other\n.*captured accumulate, which was launched 3", run.stderr)
    assert.same({ buffer1 = 131, buffer2 = 100, ["buffer2.after"] = 432 }, fake.first_words(out))
    assert.equal(("\1\0\0\0"):rep(32 * 32), out:read("texture1.npy"):sub(-4 * 32 * 32))
    assert.equal("passed", (fake.replay(out)))
    out:write("buffer1.npy", out:read("buffer1.npy"):sub(1, -2) .. "\1")
    assert.equal("failed", (fake.replay(out)))
  end)

  it("does without the newest calls under an older CUPTI, but not without the others", function()
    local run = fake.capture({ LAUNCHES }, {}, { FAKE_CUPTI_CALLS = 776 })
    assert.equal(0, run.status, run.stderr)
    assert.are_not.equal(0, fake.capture({ LAUNCHES }, {}, { FAKE_CUPTI_CALLS = 100 }).status)
  end)

  it("needs only the C library, so it cannot clash with the program's libraries", function()
    local library = texcost.executable:gsub("[^/]*$", "libtexcost-capture.so")
    local needed = shell.run({ "readelf", "--dynamic", library }).stdout
    assert.matches("[libc.so.6]", needed, 1, true)
    local allowed = " c m dl pthread asan ubsan "
    for name in needed:gmatch("Shared library: %[lib(.-)%.so") do
      assert.matches(" " .. name .. " ", allowed, 1, true)
    end
  end)

  it("lets launches pass, and leaves the program's output and status as they are", function()
    local run, out = fake.capture({ LAUNCHES, "status", 7 }, { "--skip", 1 })
    assert.same({ 7, shell.run({ LAUNCHES }).stdout }, { run.status, run.stdout })
    assert.equal(432, fake.first_words(out).buffer2)
  end)
end)
