-- A capture has its own copy of the source: it can be moved, and the originals edited.
local dir = require "pl.dir"
local lfs = require "lfs"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local recorded = require "support.recorded"
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local PROGRAM = assert(utils.readfile(recorded.SOURCE))
local FROM_SOURCE = { launch = { "from_source=0", "from_source=1" } }

-- src/é k.cu has `includes` before the program.
local function project(includes, files)
  local folder = scratch.new(files)
  return folder, folder:write("src/é k.cu", includes .. "\n" .. PROGRAM)
end

-- Dry-runs the capture in another folder, and gives the result.
local function moved(out)
  local place = scratch.new():path "moved"
  assert(os.rename(out.root, place))
  local args = { "run", place .. "/experiment.lua", "--dry-run", "--out", scratch.new().root }
  return texcost.json(args)
end

local function copied(out)
  local files = {}
  for index, file in
    ipairs(path.isdir(out:path "source") and dir.getallfiles(out:path "source") or {})
  do
    files[index] = file:sub(#out:path "source/" + 1)
  end
  table.sort(files)
  return files
end

-- The line of text that the report shows for the site `image`.
local function shown(result)
  local site = result.cases[1].sites[1]
  assert.equal("image", site.name)
  for _, source in ipairs(result.sources) do
    if source.path == site.file then
      return utils.split(source.text, "\n", true)[site.line]
    end
  end
end

describe("a capture with --source", function()
  it("gives its copies no wider permissions than the originals have", function()
    local _, source = project ""
    require("support.shell").run { "chmod", "400", source }
    local _, out = recorded.written("shade", FROM_SOURCE, { "--source", source })
    assert.equal("rw-------", lfs.attributes(out:path "source/é k.cu", "permissions"))
  end)

  it("keeps the source and the user's headers, but not the toolkit's", function()
    local folder, source =
      project('#include "../near.h"\n#include <far.h>\n#include <cuda_fp16.h>', {
        ["near.h"] = "",
        ["lib/headers/far.h"] = '#include "deep/further.h"\n#include <stdint.h>\n',
        ["lib/headers/deep/further.h"] = "",
        ["lib/headers/unused.h"] = "",
        ["empty/unused.h"] = "",
      })
    local toolkit = path.dirname(path.dirname(nvcc.PATH)) .. "/include"
    local _, depth = texcost.root:gsub("/", "")
    local flags = { "--source", ("../"):rep(depth) .. source:sub(2), "-I", toolkit }
    table.move(
      { "-I", folder:path "empty", "--option", "-I" .. folder:path "lib/headers" },
      1,
      4,
      5,
      flags
    )
    local script, out = recorded.written("shade", FROM_SOURCE, flags)
    assert.not_matches(folder.root, script, 1, true)
    assert.same(
      { "lib/headers/deep/further.h", "lib/headers/far.h", "near.h", "src/é k.cu" },
      copied(out)
    )
    dir.rmtree(folder.root)
    assert.matches("tex2D.*@site image", shown(moved(out)))
  end)

  it("keeps the text that was compiled, if it is edited while the program runs", function()
    local _, source = project ""
    local out = scratch.new()
    local program = 'cp "$0"/* "$TEXCOST_CAPTURE_FOLDER"; echo broken >"$1"; '
      .. 'sed -i s/from_source=0/from_source=1/ "$TEXCOST_CAPTURE_FOLDER/launch"'
    local args = { "capture", "--out", out.root, "--source", source, "--", "sh", "-c", program }
    local run =
      texcost.run(table.move({ recorded.FOLDER .. "shade", source }, 1, 2, #args + 1, args))
    assert.equal(0, run.status, run.stderr)
    assert.matches("@site image", shown(moved(out)))
  end)

  it("keeps a file of PTX", function()
    local folder = scratch.new { ["mine.ptx"] = recorded.read "shade/kernel.ptx" }
    local _, out = recorded.written("shade", FROM_SOURCE, { "--source", folder:path "mine.ptx" })
    dir.rmtree(folder.root)
    assert.equal("mine.ptx", moved(out).cases[1].sites[1].file)
  end)

  for way, includes in pairs {
    ["a link"] = '#include "alias.h"',
    ["a macro"] = '#define HEADER "real.h"\n#include HEADER',
    ["an absolute path"] = '#include "FOLDER/src/real.h"',
    ["__has_include"] = '#if __has_include("real.h")\n#define threadIdx blockIdx\n#endif',
  } do
    it("says that it needs the originals, if " .. way .. " names a header", function()
      local folder, source = project(includes, { ["src/real.h"] = "" })
      folder:write(
        "src/é k.cu",
        (folder:read("src/é k.cu"):gsub("FOLDER", { FOLDER = folder.root }))
      )
      assert(lfs.link("real.h", folder:path "src/alias.h", true))
      local script, out = recorded.written("shade", FROM_SOURCE, { "--source", source })
      assert.matches("does not compile from a copy", script)
      assert.matches(('source = "%s"'):format(source), script, 1, true)
      assert.same({}, copied(out))
    end)
  end
end)

describe("a capture of a program with line information", function()
  -- `after_build` may change the source before the capture.
  local function captured(after_build)
    local folder, source = project ""
    nvcc.run(folder, "-ptx", "-lineinfo", source, "-o", "k.ptx")
    after_build(folder)
    local script, out = recorded.written("shade", { ["kernel.ptx"] = folder:read "k.ptx" })
    return script:gsub(" %-%- ", " "), out, folder
  end

  local function shift(folder)
    folder:write("src/é k.cu", "// A new line.\n\n" .. PROGRAM)
  end

  local function assert_no_text(result)
    assert.matches("^é k.cu:%d+$", result.cases[1].sites[1].name)
    for _, source in ipairs(result.sources) do
      assert.is_nil(source.text, source.path)
    end
  end

  it("shows its lines and marks after the source is edited and the capture moved", function()
    local _, out, folder = captured(function() end)
    assert.same({ "é k.cu" }, copied(out))
    shift(folder)
    assert.matches("tex2D.*@site image", shown(moved(out)))
  end)

  it("shows no text that was edited after the build, and says so", function()
    local script, out = captured(shift)
    assert.matches("line numbers do not fit .*é k.cu", script)
    assert_no_text(moved(out))
  end)

  it("shows no text that appears only after the capture", function()
    local _, out, folder = captured(function(folder)
      os.remove(folder:path "src/é k.cu")
    end)
    shift(folder)
    assert_no_text(moved(out))
  end)
end)
