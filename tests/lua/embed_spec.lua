local scratch = require "support.scratch"
local shell = require "support.shell"

local PRINT_FILE = [[
#include "base/embedded.h"
#include <stdio.h>
int main(int argc, char **argv)
{
    const struct embedded_file *file = embedded_find(argv[1]);
    return file ? fwrite(file->bytes, 1, file->size + 1, stdout) == 0 : 2;
}
]]

describe("tools/embed.lua", function()
  local awkward = '??/ "\\\r\n\0001'
  for byte = 0, 255 do
    awkward = awkward .. string.char(byte)
  end
  local folder

  local function succeed(argv)
    local run = shell.run(argv)
    assert.equal(0, run.status, run.stderr)
  end

  local function embedded(name)
    return shell.run { folder:path "print", name }
  end

  setup(function()
    folder = scratch.new {
      ["my répo/variants/deep/a.cu"] = awkward,
      ["my répo/lua/meta/core.lua"] = "",
      ["print.c"] = PRINT_FILE,
    }
    local table_c = folder:path "table.c"
    succeed { "lua5.4", "tools/embed.lua", folder:path "my répo", table_c, folder:path "table.d" }
    local main_c, find_c = folder:path "print.c", "harness/base/embedded.c"
    succeed { "cc", "-std=c11", "-Iharness", main_c, find_c, table_c, "-o", folder:path "print" }
  end)

  it("keeps every byte, and ends a file with a NUL", function()
    assert.equal(awkward .. "\0", embedded("variants/deep/a.cu").stdout)
  end)

  it("adds the Lua libraries, and leaves out the definitions for editors", function()
    assert.matches("Kolf", embedded("lua/dkjson.lua").stdout)
    assert.equal(2, embedded("lua/meta/core.lua").status)
  end)

  it("names folders as inputs, so that a new file is noticed", function()
    assert.matches("/my\\ répo/variants/deep ", folder:read "table.d", 1, true)
  end)
end)
