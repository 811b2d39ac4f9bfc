-- Why is my hit rate 0%? Four kernels, from no reuse to nearly all.
local tc = require "texcost"

local THREADS = 1 << 22

return tc.experiment {
  source = "hits.cu",
  sweep = { reuse = { "once", "twice", "window", "table" } },
  variants = { "texture", "dummy", "cached" },
  counters = true,
  kernel = function(p)
    return p.reuse
  end,
  launch = function()
    -- The last threads' windows reach a little further.
    local input = tc.texture { type = "float", size = { THREADS + 8 }, memory = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = THREADS }
    return { grid = THREADS // 256, block = 256, args = { input, out } }
  end,
}
