-- Tests that depend on whether there is a GPU.
--
--   gpu.it("times the sample", function() ... end)
local busted = require "busted"
local path = require "pl.path"

local gpu = {}

gpu.present = path.exists("/dev/nvidiactl") and true or false

local function it_if(condition, reason, name, body)
  if condition then
    busted.it(name, body)
  else
    busted.pending(("%s (%s)"):format(name, reason))
  end
end

-- As `it`, but skipped without a GPU.
function gpu.it(name, body)
  it_if(gpu.present, "no GPU", name, body)
end

-- As `it`, but skipped with one.
function gpu.it_without(name, body)
  it_if(not gpu.present, "needs a machine with no GPU", name, body)
end

return gpu
