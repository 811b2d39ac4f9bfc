-- `texcost capture` with no GPU, on the launches of tests/support/recorded.lua.
local dir = require "pl.dir"
local gpu = require "support.gpu"
local lfs = require "lfs"
local measured = require "support.measured"
local recorded = require "support.recorded"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"

local RECORDED, SOURCE = recorded.FOLDER, recorded.SOURCE
local read, capture, written = recorded.read, recorded.capture, recorded.written

local function assert_has(text, part)
  assert.matches(part, text, 1, true)
end

local function assert_refused(status, message, ...)
  local run, out = capture(...)
  assert_has(run.stderr, message)
  assert.same({ status, "--its own\n" }, { run.status, run.stdout })
  assert.same({}, dir.getallfiles(out.root))
end

describe("capture", function()
  it("keeps a file that the program writes in --out under one of its names", function()
    local out = scratch.new()
    local program = 'cp "$0"/* "$TEXCOST_CAPTURE_FOLDER"; echo mine >buffer1.npy'
    local args = { "capture", "--out", ".", "--", "sh", "-c", program, RECORDED .. "shade" }
    local run = texcost.run(args, { cwd = out.root })
    assert_has(run.stderr, "texcost run ./capture-1/experiment.lua")
    assert.equal("mine\n", out:read("buffer1.npy"))
    assert.is_true(out:exists("capture-1/buffer1.npy"))
  end)

  it("keeps aliasing, interior pointers, and handles inside structs and constants", function()
    local script, out = written "shade"
    assert_has(script, "{ [8] = texture1, [16] = buffer1:at(64) } ), 0.25, 5,")
    assert_has(script, "{ [0] = texture2, [8] = buffer1:at(8) }")
    assert_has(script, 'address = "mirror", normalized = true, read = "normalized"')
    for file, raw in pairs {
      ["texture1.npy"] = "array-1",
      ["buffer1.npy"] = "buffer-1.before",
      ["buffer1.after.npy"] = "buffer-1.after",
      ["offsets.npy"] = "global-5",
    } do
      local _, start = string.unpack("<s2", out:read(file), 9)
      assert.equal(read("shade/" .. raw), out:read(file):sub(start))
    end
    assert.is_false(out:exists "recording")
  end)

  it("names fields and sites after the source, when it is given", function()
    local changes = { launch = { "from_source=0", "from_source=1" } }
    local script, _, case = written("shade", changes, { "--source", SOURCE, "-DUNUSED=2" })
    assert_has(script, "{ side_steps = 1, image = image, out = out:at(64), side = 16, gain = 0.3")
    assert_has(script, "shading = { ramp = ramp, weights = out:at(8), bias = 0.125 }")
    assert_has(script, 'defines = { UNUSED = "2" }')
    assert.equal("image", case.sites[1].name)
  end)

  it("describes mipmaps, borders, views and surfaces", function()
    local script = written "kinds"
    assert_has(script, 'size = { 16, 8 }, levels = 3, filter = "linear", mip_filter = "linear"')
    assert_has(script, 'address = "border", border = { 0.0, 1.0, 0.0, 0.0 }')
    assert_has(script, "size = { 20, 5 }, buffer = buffer1, offset = 512, pitch = 128")
    assert_has(script, "tc.surface(array1)")
  end)

  it("keeps a border that is infinite or not a number", function()
    for bits, source in pairs {
      [0x7f800000] = "1 / 0",
      [0xff800000] = "-1 / 0",
      [0x7fc00000] = '(string.unpack("<f", string.pack("<I4", 0x7fc00000)))',
    } do
      local change = { "address=1,1,1(.-)border=0", "address=3,3,3%1border=" .. bits }
      assert_has(written("shade", { launch = change }), ("border = { %s }"):format(source))
    end
  end)

  it("still checks a launch that wrote what was there already", function()
    local script = written("shade", { launch = { "change[^\n]*\n", "" } })
    assert_has(script, 'expect = tc.file("buffer1.npy")')
  end)

  it("keeps the program's options to ptxas, and warns of other machine code", function()
    local change = { "options=(.*)registers=%d+", "options=-maxrregcount=24 -v%1registers=99" }
    local script, _, case = written("shade", { launch = change })
    assert.is_true(case.variants.texture.registers <= 24)
    assert_has(script, "takes 99")
  end)

  it("lists the other kernels that fetch, and leaves output and status to the program", function()
    local run, out = capture("shade", nil, nil, 7)
    assert.same({ 7, "--its own\n" }, { run.status, run.stdout })
    assert.matches("kernel\n +2  choose\ntexcost: captured shade, .* 3 times", run.stderr)
    assert.is_true(out:exists "experiment.lua")
    assert.equal(7, capture("shade", { launch = false }, nil, 7).status)
  end)

  it("suggests a command that a shell takes", function()
    local run, out = capture "shade"
    assert_has(run.stderr, ("texcost run '%s/experiment.lua'\n"):format(out.root))
  end)

  it("lets only the user read the code and the data that it stores", function()
    local source = scratch.new():write("secret.cu", read "../../gpu/capture/program.cu")
    os.execute("chmod 600 " .. source)
    local changes = { launch = { "from_source=0", "from_source=1" } }
    local _, out = capture("shade", changes, { "--source", source })
    assert.is_true(out:exists "source/secret.cu")
    for _, file in ipairs(dir.getallfiles(out.root)) do
      assert.equal("rw-------", lfs.attributes(file, "permissions"), file)
    end
  end)

  it("hides the recording while the program runs, and leaves the program its umask", function()
    local line = 'stat -c %a "$TEXCOST_CAPTURE_FOLDER"; umask'
    local run = texcost.run { "capture", "--out", scratch.new().root, "--", "sh", "-c", line }
    assert.equal("700\n" .. shell.run({ "sh", "-c", "umask" }).stdout, run.stdout)
  end)

  it("runs what an earlier release wrote", function()
    assert.equal(2, #measured.new(RECORDED .. "released/experiment.lua"):dry()[1].sites)
  end)
end)

describe("capture refuses", function()
  for cause, message in pairs {
    relocatable = "relocatable device code that needs '5242880' from another object",
    allocations = "more than 5242880 allocations",
    disk = "no room for 5242880 bytes",
    ["global-address"] = "cannot point at a global",
    ["other-source"] = "the same -D and -I",
    reference = "Use a texture object",
    debug = "Build without -G",
    cluster = "launched in clusters",
    cooperative = "launched cooperatively",
  } do
    it("a launch for the cause " .. cause, function()
      local refusal = ("refusal\tcause=%s\tdetail=5242880\tbytes=5242880"):format(cause)
      assert_refused(2, message, "shade", { launch = { "complete[^\n]*", refusal } })
    end)
  end

  it("more data than --max-size", function()
    for _, ending in ipairs {
      "refusal\tcause=size\tdetail=\tbytes=5242880",
      "complete\tbytes=5242880\thides_pointers=0\thides_handles=0",
    } do
      local message = "5 MiB or more, past the limit of 4 MiB. Raise --max-size"
      assert_refused(
        2,
        message,
        "shade",
        { launch = { "complete[^\n]*", ending } },
        { "--max-size", 4 }
      )
    end
  end)

  it("a launch that did not finish, or whose handles were not found", function()
    assert_refused(1, "ended during the launch", "shade", { launch = { "complete[^\n]*\n", "" } })
    assert_refused(
      2,
      "no texture's handle",
      "shade",
      { launch = { "\nobject.-\nhandle[^\n]*", "" } }
    )
  end)

  local function assert_unlaunched(status, message, change, flags)
    assert_refused(status, message, "shade", { launch = false, ["process-1"] = change }, flags)
  end

  it("what a library of another version recorded", function()
    for _, heading in ipairs { "", "texcost recording 999\n" } do
      local change = { "^texcost recording %d+\n", heading }
      local changes = { launch = change, ["process-1"] = change }
      assert_refused(1, "from another version of texcost", "shade", changes)
    end
  end)

  it("a recording in which a field is missing, or is not of its type", function()
    for _, field in ipairs { "", "\tregisters=many" } do
      local changes = { launch = { "\tregisters=%d+", field } }
      assert_refused(1, "cannot write the recording", "shade", changes)
    end
  end)

  it("a program with no code that can be read, and names the remedy", function()
    local fetching = "ptx=fetches\twanted=1\tproblem="
    local absent = { fetching, "ptx=absent\twanted=0\tproblem=" }
    assert_unlaunched(2, "neither PTX nor a cubin for shade, choose", absent)
    assert_unlaunched(2, "does not define shade", absent, { "--source", SOURCE })
    assert_unlaunched(1, "cuda-cuobjdump", { fetching, absent[2] .. "no-cuobjdump" })
  end)

  it("a kernel whose graph was not seen to run it", function()
    local change = { "\tlaunches=(%d+)\tgraph_launches=%d+", "\tlaunches=0\tgraph_launches=%1" }
    assert_unlaunched(2, "put into a graph, but was not seen to run", change)
  end)

  it("a launch that never came", function()
    assert_unlaunched(2, "the program made 5 such launches", nil, { "--skip", "5" })
    local message = "no kernel named 'shad'; it launched fill, shade, choose"
    assert_unlaunched(2, message, { "wanted=1", "wanted=0" }, { "--kernel", "shad" })
    assert_unlaunched(1, "cannot watch the program: busy", { "\nprocess\tproblem=", "%0busy" })
  end)

  it("wrong usage before it starts anything", function()
    local folder = scratch.new { ["old/experiment.lua"] = "edited" }
    for message, args in pairs {
      ["is not empty"] = { "--out", "old", "--", "touch", "ran" },
      ["are for compiling --source"] = { "--out", "new", "-DA", "--", "touch", "ran" },
      ["missing.cu"] = { "--out", "new", "--source", "missing.cu", "--", "touch", "ran" },
      ["cannot start ./missing: No such file"] = { "--out", "new", "--", "./missing" },
    } do
      local run = texcost.run({ "capture", table.unpack(args) }, { cwd = folder.root })
      assert.equal(2, run.status, run.stderr)
      assert_has(run.stderr, message)
    end
    assert.same({ folder:path "old/experiment.lua" }, dir.getallfiles(folder.root))
    assert.equal("edited", folder:read "old/experiment.lua")
  end)

  gpu.it_without("to go without a GPU", function()
    assert.equal(3, texcost.run({ "capture", "--out", scratch.new().root, "--", "true" }).status)
  end)
end)
