-- Text that a compiler would take, but not as its author sees it: each gets the cause, not a guess.
local fake = require "fake"
local scratch = require "support.scratch"
local texcost = require "support.texcost"

local NEEDS_NVCC = "#include <stdio.h>\n"

local function refused(cause, args, folder)
  local run = texcost.run(args, { cwd = folder.root })
  assert.equal(2, run.status, run.stderr)
  assert.matches(cause, run.stderr, 1, true)
end

describe("a source", function()
  local function refused_source(cause, name, text)
    refused(cause, { "stats", name }, scratch.new { [name] = text })
  end

  it("is refused where a lone carriage return would move its marks", function()
    refused_source("k.cu:2: a carriage return", "k.cu", NEEDS_NVCC .. "// a\r// b\n" .. fake.KERNEL)
    refused_source("k.ptx:1: a carriage return", "k.ptx", "// a\r.version 8.0\r")
  end)

  it("is refused where a NUL would hide its kernels", function()
    refused_source("byte 5 is a NUL", "k.cu", "// a\0\n" .. fake.KERNEL)
  end)

  it("is refused where nvcc would garble its path, and so lose its marks", function()
    refused_source("not UTF-8", "caf\xE9/k.cu", NEEDS_NVCC .. fake.KERNEL)
  end)

  it("may end with a NUL, and have a stray carriage return where there is no mark", function()
    local folder = scratch.new {
      ["k.cu"] = '#include "other.h"\n' .. fake.KERNEL .. "\0",
      ["other.h"] = "// a\r\r\n",
    }
    local site = texcost.json({ "stats", folder:path("k.cu") }).cases[1].sites[1]
    assert.same({ "read", 4 }, { site.name, site.line })
  end)
end)

describe("a variant with CRLF, a byte-order mark and accents in its path", function()
  local DRY_RUN = { "run", "lookup.lua", "--dry-run", "--set", "n=1" }

  local function project(header)
    local folder = fake.project('variants = { tc.variant { name = "own", source = "é/ü.cu" } },')
    folder:write("é/ü.cu", '\u{FEFF}#include "ñ.cuh"\r\n')
    folder:write(
      "é/ñ.cuh",
      header .. "TC_INLINE tc::Value tc_fetch(const tc::Fetch &)\r\n{ return {}; }\r\n"
    )
    return folder
  end

  it("compiles", function()
    local result = texcost.json(DRY_RUN, { cwd = project("").root })
    assert.equal("untimed", result.cases[1].status)
  end)

  it("is told which of its headers has a mark that NVRTC cannot read", function()
    local cause = "ñ.cuh(1): error: NVRTC cannot read a header that starts with a byte-order mark"
    refused(cause, DRY_RUN, project("\u{FEFF}"))
  end)
end)

describe("a script pasted from a web page", function()
  it("is told of its no-break space", function()
    local folder = fake.project("cache\u{A0}= 'warm',")
    refused("no-break space", { "run", "lookup.lua", "--dry-run" }, folder)
  end)
end)
