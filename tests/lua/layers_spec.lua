local scratch = require "support.scratch"
local shell = require "support.shell"

describe("./dev lint layers", function()
  local SOUND = {
    ["harness/base/list.h"] = [[
/* Call list_free(list); when done. */
#define LIST_EACH(item, list) \
    list_check(list);
typedef void visitor(int item);
struct list { void (*release)(void *); };
_Static_assert(sizeof(struct list) > 0, "empty");
static inline int list_first(void) { return list_at(0); }
__attribute__((pure)) int list_at(int index);
]],
    ["harness/base/list.c"] = '#include "base/list.h"\nint list_at(int index)\n{\n}\n',
    ["harness/gpu/timer.h"] = '#include "base/list.h"\n#include "elsewhere.h"\n',
    ["harness/gpu/timer.c"] = '#include "gpu/timer.h"\n',
    ["lua/texcost/cli.lua"] = 'return require("texcost.commands." .. name)',
    ["lua/texcost/commands/run.lua"] = 'local plan = require "texcost.plan"',
    ["lua/texcost/plan/init.lua"] = 'local failure = require "texcost.failure"',
    ["lua/texcost/failure.lua"] = '-- require "texcost.cli"',
  }

  local function check(changes)
    local folder = scratch.new(SOUND)
    for name, text in pairs(changes) do
      folder:write(name, text)
    end
    local run = shell.run { "lua5.4", "tools/layers.lua", folder.root }
    assert.equal("", run.stderr)
    assert.equal(run.stdout == "" and 0 or 1, run.status)
    return run.stdout
  end

  it("passes a tree without circles", function()
    assert.equal("", check {})
  end)

  it("names a circle of C modules, through sources and headers", function()
    assert.equal(
      "C modules in a circle: gpu/gpu -> gpu/timer -> gpu/gpu\n",
      check {
        ["harness/gpu/gpu.h"] = "",
        ["harness/gpu/gpu.c"] = '#include "gpu/timer.h"\n',
        ["harness/gpu/timer.h"] = '#include "gpu.h"\n',
      }
    )
  end)

  it("names a circle of C folders whose modules have none", function()
    assert.equal(
      "C folders in a circle: base/ -> gpu/ -> base/\n",
      check { ["harness/base/log.c"] = '#include "gpu/timer.h"\n' }
    )
  end)

  it("names a circle of subfolders", function()
    assert.equal(
      "C folders in a circle: gpu/a/ -> gpu/b/ -> gpu/a/\n",
      check {
        ["harness/gpu/a/one.h"] = "",
        ["harness/gpu/a/two.c"] = '#include "gpu/b/three.h"\n',
        ["harness/gpu/b/three.h"] = '#include "gpu/a/one.h"\n',
      }
    )
  end)

  it("names a circle of Lua folders whose modules have none", function()
    assert.equal(
      "Lua folders in a circle: commands/ -> plan/ -> commands/\n",
      check { ["lua/texcost/plan/sweep.lua"] = 'require "texcost.commands.run"' }
    )
  end)

  it("follows requires inside functions, and computed ones", function()
    assert.matches(
      "Lua modules in a circle: cli -> commands/run -> plan/init -> failure -> cli\n",
      check { ["lua/texcost/failure.lua"] = 'function f() require("texcost.cli").main() end' },
      1,
      true
    )
  end)

  it("names a function that a header declares for another module", function()
    assert.equal(
      "harness/gpu/timer.h declares list_at, which harness/gpu/timer.c does not define\n",
      check {
        ["harness/gpu/timer.h"] = "int\nlist_at(int index);\n",
        ["harness/gpu/timer.c"] = "void f(void)\n{\n    if (list_at(0)) {\n    }\n}\n",
      }
    )
  end)
end)
