-- gmem against the hardware, fetch by fetch, over the matrix of resources, formats and modes.
local gpu = require "support.gpu"
local measured = require "support.measured"

local run = measured.new "tests/gpu/matrix/experiment.lua"

-- Runs a check on each case that `wanted` picks, and shows all of the failures together.
local function check_each(wanted, check)
  local failures, checked = {}, 0
  for _, case in ipairs(run:cases()) do
    if wanted(case.params) then
      local gmem = case.variants.gmem or {}
      checked = checked + 1
      if not check(gmem) then
        local worst = ("\n  worst error %s"):format(gmem.worst_error)
        table.insert(failures, measured.explain(case) .. worst)
      end
    end
  end
  assert.is_true(checked > 0)
  assert(#failures == 0, table.concat(failures, "\n"))
end

describe("the descriptor matrix", function()
  it("gives each of a case's textures a site", function()
    local cases =
      run:dry("--set", "resource=gather,mip_layered_cube", "--set", "reads=integers,linear")
    assert.equal(3, #cases)
    for _, case in ipairs(cases) do
      assert.equal(18, #case.sites)
      assert.matches("^%l+4 ", case.sites[18].texture)
    end
  end)

  gpu.it("reads at least 1,000 combinations", function()
    local count = 0
    for _, case in ipairs(run:cases()) do
      assert.equal("ok", case.status, measured.explain(case))
      for _, site in ipairs(case.sites) do
        assert.equal(2048, site.fetches, measured.explain(case))
        count = count + 1
      end
    end
    assert.is_true(count >= 1000, count)
  end)

  gpu.it("matches the hardware on all of them", function()
    check_each(function()
      return true
    end, function(gmem)
      return gmem.matches
    end)
  end)

  gpu.it("equals the hardware where nothing is filtered", function()
    check_each(function(p)
      -- A gather of floats passes through the filter's number formats.
      return p.reads == "integers" or p.reads == "point" and not p.resource:find("gather")
    end, function(gmem)
      return gmem.worst_error == 0
    end)
  end)
end)
