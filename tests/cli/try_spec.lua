-- `texcost try` on the fake GPU, with tests/fake/programs/solver.c. Its kernel takes 1,000 us, and
-- 600 with its change. A conversion takes 6 us.
local fake = require "fake"
local json = require "dkjson"
local nvcc = require "support.nvcc"
local profiled = require "support.profiled"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local SOLVER = fake.program "solver"

describe("try", function()
  local profile

  lazy_setup(function()
    profile = profiled.run({ SOLVER }, { flags = { "--tune" } })
    assert.equal(0, profile.status, profile.stderr)
  end)

  -- Runs it in a copy of the profile's folder. Fails unless the program prints what it does alone.
  local function try(env, command, flags, other_profile)
    local out = scratch.new()
    shell.run { "cp", "-rT", (other_profile or profile).out.root, out.root }
    env, command = fake.environment(env), command or { SOLVER }
    local args = { "try", out.root, table.unpack(flags or {}) }
    table.insert(args, "--")
    local run = texcost.run(table.move(command, 1, #command, #args + 1, args), { env = env })
    local alone = shell.run(command, { env = env }).stdout
    assert.matches("steps 3%d", alone)
    assert.truthy(
      (flags and run.stderr or run.stdout):find(alone, 1, true),
      run.stdout .. run.stderr
    )
    run.out, run.text = out, run.stdout:gsub("%s+", " ")
    run.tried = assert(json.decode(out:read "result.json").program.tried, run.stderr)
    run.left = {}
    for _, left in ipairs(run.tried.kernels[1].left) do
      run.left[left.cause] = left.launches
    end
    return run
  end

  local function counts(run)
    return { run.status, run.tried.swapped, run.tried.checked, run.tried.mismatches, run.left }
  end

  it("is suggested by the profile, with the program's arguments as they were", function()
    local run = profiled.run({ SOLVER, "-n", "a b" }, { flags = { "--tune" } })
    assert.matches("texcost try %S+ %-%- %S+solver %-n 'a b'\n", run.stderr)
  end)

  it("swaps and checks, keeps constants and globals in step, and gives the gain", function()
    local run = try()
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.near(30 * 600 + run.tried.prepare_us, run.tried.gpu_us, 0.01)
    assert.near(8, run.tried.prepare_us, 0.01)
    assert.near(profile.result.program.tuned.ratio.value, run.tried.ratio, 0.001)
    assert.matches("ran 1.67x faster: 30.0 ms became 18.0 ms, conversions included", run.text)
    assert.matches("scaled .* 30 30.0 18.0 4 match", run.text)
    assert.matches("Tried in the program.*30.0 ms became 18.0 ms", run.out:read "report.html")
    assert.matches("1.67x faster: ", texcost.run({ "report", run.out:path "result.json" }).stdout)
  end)

  it("converts again after a write through a surface, and for a new texture", function()
    assert.near(26, try({ MODE = "surface" }).tried.prepare_us, 0.01)
    assert.near(26, try({ MODE = "new-texture" }).tried.prepare_us, 0.01)
  end)

  it("keeps each stream's constants in step, with one copy of the texels", function()
    local run = try { MODE = "streams" }
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.near(8, run.tried.prepare_us, 0.01)
  end)

  it("keeps constants in step in a program that destroys the texture 0", function()
    assert.same({ 0, 26, 4, 0, {} }, counts(try { MODE = "destroys-none" }))
  end)

  -- The program alone never waits for the device.
  local function count_waits(env, expected)
    local log = scratch.new()
    env.FAKE_GPU_USAGE, env.FAKE_GPU_LOGS_WAITS = log:path "usage", 1
    assert.same(expected or { 0, 26, 4, 0, {} }, counts(try(env)))
    return select(2, log:read("usage"):gsub("wait 1", ""))
  end

  it("waits for writes that were queued before a texture was made", function()
    assert.equal(count_waits {} + 3, count_waits { MODE = "more-textures" })
  end)

  it("waits for other streams' launches before it gives narrower texels a new scale", function()
    local usual = count_waits { MODE = "streams-surface" }
    assert.equal(usual + 3, count_waits { MODE = "streams-surface", FAKE_GPU_COPY_BITS = 8 })
  end)

  for mode, cause in pairs {
    srgb = "unsuited",
    ["new-srgb"] = "unsuited",
    overlong = "unsuited",
    ["large-blocks"] = "block",
  } do
    it("does not wait at each launch that it cannot check, in the mode " .. mode, function()
      local waits = count_waits({ MODE = mode }, { 2, 0, 0, 0, { [cause] = 30 } })
      assert.is_true(waits < count_waits {}, waits)
    end)
  end

  it("converts again after a kernel is given a later part of the texels' allocation", function()
    local command = { fake.program "pool" }
    local pool = profiled.run(command, { flags = { "--tune" } })
    assert.near(26, try({ MODE = "kernel" }, command, nil, pool).tried.prepare_us, 0.01)
    -- Unlike a kernel, a copy cannot write before its address.
    assert.near(8, try({ MODE = "copy" }, command, nil, pool).tried.prepare_us, 0.01)
  end)

  it("converts a texture over a buffer, unless it reaches past all memory", function()
    assert.same({ 0, 26, 4, 0, {} }, counts(try { MODE = "linear" }))
    assert.same({ 2, 0, 0, 0, { unsuited = 30 } }, counts(try { MODE = "overlong" }))
  end)

  it("refuses a capture whose code was edited, before it runs the program", function()
    local out = scratch.new()
    shell.run { "cp", "-rT", profile.out.root, out.root }
    for _, case in ipairs(profile.result.cases) do
      local name = ("case-%d/kernel.ptx"):format(case.index)
      out:write(name, (out:read(name):gsub("%%r3, 3,", "%%r3, 4,")))
    end
    local args = { "try", out.root, "--", "touch", out:path "ran" }
    local run = texcost.run(args, { env = fake.environment() })
    assert.same({ 2, false }, { run.status, out:exists "ran" })
    assert.matches("has been edited", run.stderr)
  end)

  it("compares how long the GPU was busy, if kernels ran side by side in the profile", function()
    local overlapped = profiled.run(
      { SOLVER },
      { flags = { "--tune" }, env = { MODE = "overlapped" } }
    )
    assert.near(70500, overlapped.result.program.gpu_us, 1000)
    assert.near(0.6, overlapped.result.program.tuned.ratio.value, 0.001)
    local run = try(nil, nil, nil, overlapped)
    assert.near(0.6, run.tried.ratio, 0.01)
    assert.matches("how long the GPU was busy", run.text)
  end)

  it("claims no gain for another command line, and writes JSON in place of the table", function()
    local run = try(nil, { SOLVER, "other" }, { "--json", "-" })
    assert.same({ 0, 26, 4, 0, {} }, counts(run))
    assert.is_nil(json.decode(run.stdout).program.tried.ratio)
    assert.matches("command line", run.tried.reason)
  end)

  it("stops swapping after a failed check, and says that the output is in doubt", function()
    local run = try { FAKE_GPU_FAULT = "in-program mismatch 0 2" }
    assert.same({ 1, 6, 3, 1, { mismatch = 21 } }, counts(run))
    assert.matches("output of this run is in doubt", run.text)
    assert.is_nil(run.tried.ratio)
  end)

  it("ends with the program's own status", function()
    assert.equal(7, try({ MODE = "fails" }).status)
  end)

  it("leaves a graph's launches alone, and those beside its capture", function()
    assert.same({ 0, 26, 4, 0, { graph = 1, capture = 1 } }, counts(try { MODE = "graph" }))
  end)

  it("gives its copies up when the program needs the memory", function()
    local run = try { MODE = "full", FAKE_GPU_MIB = 300 }
    assert.same({ 0, 12, 3, 0, { memory = 15 } }, counts(run))
  end)

  it("runs the program's own kernel if the driver refuses the changed one", function()
    local run = try { FAKE_GPU_FAULT = "converted resources" }
    assert.same({ 2, 0, 1, 0 }, { table.unpack(counts(run), 1, 4) })
    assert.equal(28, run.left.refused)
  end)

  for cause, env in pairs {
    build = { MODE = "rebuilt" },
    unsuited = { MODE = "srgb" },
    block = { MODE = "large-blocks" },
  } do
    it("swaps nothing, with status 2, for the cause " .. cause, function()
      local run = try(env)
      assert.same({ 2, 0, 0, 0, { [cause] = 30 } }, counts(run))
      assert.matches("No launch was swapped.* 30 launches of scaled not swapped: ", run.text)
    end)
  end

  it("swaps nothing if the driver ignores the swap", function()
    assert.same({ 2, 0, 0, 0, { unchecked = 26 } }, counts(try { FAKE_GPU_UNSWAPPED = 1 }))
  end)

  -- The fake GPU never finds these the best, so they are made from a change that it recommends.
  describe("of two volumes", function()
    local command, volumes

    lazy_setup(function()
      local folder = scratch.new()
      local source = texcost.root .. "/tests/gpu/lanes/kernels.cu"
      nvcc.run(folder, "-ptx", "-lineinfo", "-o", "kernels.ptx", source)
      command = { fake.program "two_volumes", folder:path "kernels.ptx" }
      volumes = profiled.run(command, { flags = { "--tune" } })
      assert.equal(0, volumes.status, volumes.stderr)
    end)

    -- Its thread map stays. `alter` gets the one edit, which has layers for both volumes.
    local function try_with(alter)
      local result, best, edits = json.decode(json.encode(volumes.result)), nil, nil
      for _, change in ipairs(result.cases[1].changes) do
        best = change.best and change or best
        edits = change.record and change.record.edits[2] and change.record.edits or edits
      end
      local edit = edits[1]
      for _, field in ipairs { "sites", "lines", "parameters" } do
        edit[field][2] = edits[2][field][1]
      end
      best.record.edits = { edit }
      alter(edit, best.record)
      volumes.out:write("result.json", json.encode(result))
      local run = try(nil, command, nil, volumes)
      assert.same({ 0, 26, 4, 0, {} }, counts(run))
      return run.tried.prepare_us
    end

    -- A plan takes 2 us, and so does each step of a filling. The program writes three times.
    it("fills a copy of each, for a kernel with a map", function()
      local us = try_with(function(_, record)
        assert.equal(1, #record.maps)
      end)
      assert.near(2 + (2 + 3) * 6, us, 0.01)
    end)

    it("fills one copy of both in four steps, whichever is written", function()
      local us = try_with(function(edit)
        local line = edit.lines[1]
        edit.partner = table.remove(edit.parameters)
        edit.scope = { file = line.file, hash = line.hash, line = line.line - 2, column = 1 }
      end)
      assert.near(2 + (1 + 3) * 8, us, 0.01)
    end)

    for _, among in ipairs { "warps", "blocks" } do
      it("fills two copies of each, for both paths among " .. among, function()
        local us = try_with(function(edit)
          edit.loads = { layout = "plain loads", conditions = {}, among = among, eighths = 3 }
          edit.asks_once = among == "warps"
        end)
        assert.near(2 * (2 + (2 + 3) * 6), us, 0.01)
      end)
    end
  end)

  it("refuses a folder with no tuned profile before it runs the program", function()
    local empty = scratch.new()
    local run = texcost.run { "try", empty.root, "--", "touch", empty:path "ran" }
    assert.same({ 2, false }, { run.status, empty:exists "ran" })
    assert.matches("has no result.json", run.stderr)
  end)
end)
