-- Finding the sites of sites.cu, with both compilers and for each family of GPUs.
local scratch = require "support.scratch"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local SOURCE = assert(utils.readfile("tests/cli/sites.cu"))

local function line_of(text)
  return select(2, SOURCE:sub(1, (assert(SOURCE:find(text, 1, true)))):gsub("\n", "")) + 1
end

-- By kernel: each site's number of instructions, and each finding's site.
local EXPECTED = {
  unrolled = { sites = { rows = 4, columns = 4 } },
  wrapped = { sites = { first_call = 1, second_call = 1, inner = 1 } },
  macro = { sites = { pair = 2, ["sites.cu:" .. line_of("// unmarked")] = 2 } },
  long_statement = { sites = { above = 1, below = 1 } },
  assembly = { sites = { by_hand = 1 } },
  not_inlined = { sites = { callee = 1 } },
  dead = { sites = { used = 1 }, findings = { ["dead-site"] = "unused" } },
  ambiguous = { sites = { ["left+right"] = 8 }, findings = { ["ambiguous-site"] = "left+right" } },
  one_name = { sites = { shared = 2 } },
  no_fetch = { sites = {}, findings = { ["no-fetch"] = true } },
}

-- A header that only nvcc has makes `stats` choose it. On the last line, it moves no other.
local ENDINGS = { nvrtc = "", nvcc = "#include <stdio.h>\n" }

local function summary(case)
  local found = { sites = {}, findings = case.findings[1] and {} }
  for _, site in ipairs(case.sites) do
    found.sites[site.name] = site.instructions
  end
  for _, finding in ipairs(case.findings) do
    found.findings[finding.code] = finding.site or true
  end
  return found
end

for _, compiler in ipairs { "nvrtc", "nvcc" } do
  describe("sites under " .. compiler, function()
    local folder

    setup(function()
      folder = scratch.new { ["sites.cu"] = SOURCE .. ENDINGS[compiler] }
    end)

    for _, arch in ipairs { "sm_75", "sm_90", "sm_100", "sm_120" } do
      it("are found for " .. arch, function()
        local found, first_sites = {}, {}
        for _, case in
          ipairs(texcost.json({ "stats", folder:path("sites.cu"), "--arch", arch }).cases)
        do
          assert.equal(compiler, case.compiler)
          found[case.kernel], first_sites[case.kernel] = summary(case), case.sites[1]
        end
        for kernel, expected in pairs(EXPECTED) do
          assert.same(expected, found[kernel], kernel)
        end
        assert.equal(line_of("@site rows"), first_sites.unrolled.line)
        assert.equal("tex2D<uchar4>", first_sites.one_name["function"])
        assert.equal("tex.2d.v4.f32.f32", first_sites.assembly["function"])
      end)
    end

    local function dry_run(at, status)
      folder:write(
        "at.lua",
        ([[
          local tc = require "texcost"
          return tc.experiment {
            source = "sites.cu",
            kernel = "wrapped",
            sites = { named = { at = %q } },
            launch = function()
              local image = tc.texture { type = "float", size = { 4, 4 } }
              local out = tc.buffer { type = "float", count = 3 }
              return { grid = 1, block = 1, args = { image, out, 1 } }
            end,
          }
        ]]):format(at)
      )
      local run = status and texcost.run or texcost.json
      return run({ "run", "at.lua", "--dry-run" }, { cwd = folder.root })
    end

    it("are named by `at`, before any mark", function()
      local line = line_of("@site second_call")
      local case = dry_run(("sites.cu:%d-%d"):format(line, line + 1)).cases[1]
      assert.same({ first_call = 1, named = 2 }, summary(case).sites)
    end)

    it("are dead where `at` names lines with no fetch", function()
      assert.same({ ["dead-site"] = "named" }, summary(dry_run("sites.cu:1").cases[1]).findings)
    end)

    it("are refused where `at` names another file", function()
      local run = dry_run("other.cu:1", 2)
      assert.equal(2, run.status)
      assert.matches("'other.cu' is not", run.stderr, 1, true)
    end)
  end)
end
