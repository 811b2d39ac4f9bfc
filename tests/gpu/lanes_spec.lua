-- Thread maps, both paths, merged fetches and atomic adds on the GPU, raced and patched in.
local gpu = require "support.gpu"
local nvcc = require "support.nvcc"
local patches = require "support.patches"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local SCRIPT = "tests/gpu/lanes/experiment.lua"

describe("tune, with every change raced,", function()
  local cases

  -- The changes of a kernel's cases whose names have a pattern, and its finding about maps.
  local function tried(kernel, pattern)
    local options = { env = { TEXCOST_RACE_ALL = "1" } }
    cases = cases or texcost.json({ "tune", SCRIPT, "--out", scratch.new().root }, options).cases
    local found, cause = {}, nil
    for _, case in ipairs(cases) do
      assert.equal("ok", case.status, case.error)
      for _, change in ipairs(case.params.name == kernel and case.changes or {}) do
        found[#found + 1] = change.name:find(pattern) and change or nil
      end
      for _, finding in ipairs(case.params.name == kernel and case.findings or {}) do
        cause = finding.code == "not-mapped" and finding.facts.cause or cause
      end
    end
    return found, cause
  end

  local function assert_right(changes, least_count, most_error)
    assert.is_true(#changes >= least_count, #changes)
    for _, change in ipairs(changes) do
      assert.is_true(change.matches, change.name .. ": " .. tostring(change.reason))
      assert.is_true(change.error.max <= most_error, change.name)
    end
  end

  it("passes a dry run", function()
    local result = texcost.json { "tune", SCRIPT, "--dry-run", "--out", scratch.new().root }
    assert.equal(20, #result.cases)
  end)

  gpu.it("keeps every bit of the output under each map, with a barrier too", function()
    assert_right(tried("plain", "^warps"), 5, 0)
    assert_right(tried("tiled", "^warps"), 5, 0)
  end)

  gpu.it("maps no kernel that relies on its lanes, and says why", function()
    for kernel, expected in pairs {
      shuffles = "cooperate",
      votes = "cooperate",
      unguarded = "share data",
      half_guarded = "share data",
      through_global = "share data",
      helped = "hidden",
      helped_unseen = "hidden",
    } do
      assert.same({ {}, expected }, { tried(kernel, "warps %d") }, kernel)
    end
  end)

  gpu.it("is right on both paths, split by warps or by blocks", function()
    assert_right(tried("plain", "/8 warps"), 1, 0.01)
    assert_right(tried("plain", "/8 blocks"), 1, 0.01)
    assert_right(tried("tiled", "/8 "), 2, 0.01)
  end)

  gpu.it("keeps every bit with merged fetches, past the edges too", function()
    assert_right(tried("rows", "^merged along y$"), 2, 0)
    assert_right(tried("columns", "^merged along x$"), 2, 0)
    assert_right(tried("slices", "merged along z$"), 4, 0)
    assert_right(tried("parts", "^merged textures$"), 2, 0)
    assert.same({}, (tried("apart", "merged")))
  end)

  gpu.it("keeps all but the last bit with atomic adds", function()
    assert_right(tried("adds", "^atomic adds$"), 1, 2e-7)
    assert.same({}, (tried("adds_otherwise", "atomic")))
  end)
end)

describe("a patch with a map, both paths, merged fetches and an atomic add", function()
  local folder, text = scratch.new(), utils.readfile "tests/gpu/lanes/kernels.cu"
  local ARCH = gpu.present and "-arch=native" or "-arch=sm_90"

  local function edit(kernel, at, fields)
    local made = patches.edit(folder, { file = "kernels.cu", kernel = kernel, at = at })
    local parameters = { { kernel = kernel, number = kernel == "parts" and 2 or 1 } }
    local scope = tablex.copy(made.lines[1])
    local head = text:match(" " .. kernel .. "%b()%s*")
    scope.line, scope.column = patches.line_of(text, head) + select(2, head:gsub("\n", "")), 1
    made.loads = fields.among
      and tablex.update({ layout = made.layout, conditions = made.conditions }, fields)
    made.parameters, made.asks_once, made.scope = parameters, true, not made.loads and scope or nil
    return tablex.update(tablex.update(made, { layout = "unchanged", conditions = {} }), fields)
  end

  setup(function()
    folder:write("kernels.cu", text)
    folder:write("main.cu", utils.readfile "tests/gpu/lanes/main.cu")
    if gpu.present then
      nvcc.run(folder, ARCH, "main.cu", "-o", "before")
    end
    local parts = edit(
      "parts",
      { "(real, x", "(imaginary, x" },
      { partner = { kernel = "parts", number = 1 } }
    )
    parts.texture = tablex.update(
      tablex.copy(parts.texture),
      { dimensions = 3, address = tablex.new(3, "clamp") }
    )
    local edits = {
      edit("plain", { "step * 0.7f" }, { among = "warps", eighths = 3 }),
      edit("rows", { "(row + 1)" }, { merged_axis = 2 }),
      parts,
    }
    local map = tablex.update(
      tablex.copy(edits[1].lines[1]),
      { kernel = "plain", line = patches.line_of(text, " plain(") }
    )
    tablex.update(map, { block = { 16, 16, 1 }, warp = { 1, 32, 1 }, quad = { 1, 4, 1 } })
    local atomic = tablex.update(
      tablex.copy(edits[1].lines[1]),
      { kernel = "adds", line = patches.line_of(text, "+= 0.3f * value"), target = "out[...]" }
    )
    local record = { edits = edits, maps = { map }, atomics = { atomic } }
    local made = patches.make(record, patches.sources(folder, { "kernels.cu" }))
    assert.same({}, made.left)
    patches.apply(made)
  end)

  it("has a line for each, and builds with no warning", function()
    local patched = folder:read "kernels.cu"
    for _, line in ipairs {
      "TEXCOST_MAP_THREADS(tuned_plain_threads);",
      "TEXCOST_ASK_ONCE(tuned_plain::is_ready(image), tuned_plain::takes_loads()) {",
      "tuned_rows::Pair tuned_pair;",
      "tuned_pair_2.fetch<float>(imaginary, x, y, z)",
      "TEXCOST_ATOMIC(out[(ROW + view * HEIGHT) * WIDTH + COLUMN]) += 0.3f * value;",
    } do
      assert.matches(line, patched, 1, true)
    end
    nvcc.run(folder, ARCH, "-DTUNED", "-Werror=all-warnings", "main.cu", "-o", "after")
  end)

  gpu.it("gives the same images at other sizes and blocks, and passes -DTEXCOST_CHECK", function()
    nvcc.run(folder, ARCH, "-DTUNED", "-DTEXCOST_CHECK", "main.cu", "-o", "checked")
    local before, pixels = shell.run({ folder:path "before" }).stdout, 200 * 136
    assert.equal(4 * 28 * pixels, #before)
    for _, name in ipairs { "after", "checked" } do
      local run, worst = shell.run { folder:path(name) }, { 0, 0, 0, 0 }
      assert.same({ 0, #before }, { run.status, #run.stdout }, run.stderr)
      for at = 1, #before, 4 do
        local kernel = math.min(at // 4 // pixels % 7 + 1, 4)
        local error = math.abs(string.unpack("f", before, at) - string.unpack("f", run.stdout, at))
        worst[kernel] = math.max(worst[kernel], error)
      end
      -- Only the loads blend in their own way.
      assert.is_true(
        worst[1] > 0 and worst[1] < 0.05 and worst[2] + worst[3] + worst[4] < 1e-6,
        name
      )
    end
  end)
end)
