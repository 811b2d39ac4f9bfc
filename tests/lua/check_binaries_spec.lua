-- packaging/check-binaries, on small libraries that are wrong on purpose.
local scratch = require "support.scratch"
local shell = require "support.shell"

local LIBRARY = "lib/texcost/libplain.so"
local INJECTED = "lib/texcost/libtexcost-capture.so"

describe("check-binaries", function()
  local tree

  -- getrandom came with glibc 2.25.
  before_each(function()
    tree = scratch.new { ["lib/texcost/a.c"] = "int getrandom(); int f() { return getrandom(); }" }
  end)

  local function link(name, ...)
    local argv =
      { "cc", "-shared", "-fPIC", "lib/texcost/a.c", "-o", name, "-Wl,--no-as-needed", ... }
    local run = shell.run(argv, { cwd = tree.root })
    assert.equal(0, run.status, run.stderr)
  end

  local function check(limit)
    return shell.run { "packaging/check-binaries", tree.root, limit }
  end

  local function assert_refuses(limit, message)
    local run = check(limit)
    assert.equal(1, run.status)
    assert.matches(message, run.stderr, 1, true)
  end

  it("holds each binary to the version of glibc", function()
    link(LIBRARY)
    assert.equal(0, check("2.25").status)
    assert_refuses("2.9", LIBRARY .. " asks for glibc 2.25, which is past 2.9")
  end)

  it("wants each library that is needed in the tree", function()
    link(LIBRARY)
    link("user.so", "-Llib/texcost", "-lplain")
    assert.equal(0, check("2.28").status)
    os.remove(tree:path(LIBRARY))
    assert_refuses("2.28", "user.so needs libplain.so")
  end)

  it("lets the injected library bring nothing with it", function()
    link(LIBRARY)
    link(INJECTED, "-Llib/texcost", "-lplain", "-Wl,-rpath,/somewhere")
    assert_refuses("2.28", "would bring libplain.so")
    assert_refuses("2.28", "has a search path")
  end)
end)
