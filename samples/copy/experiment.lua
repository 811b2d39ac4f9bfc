-- Is a copy through tex1Dfetch any faster than plain loads? It moves 16 MiB or 256 MiB.
local tc = require "texcost"

return tc.experiment {
  source = "copy.cu",
  sweep = {
    count = { 1 << 21, 1 << 25 },
    pattern = { "coalesced", "neighbouring", "semi_random" },
    through = { "loads", "texture" },
  },
  baseline = { through = "loads" },
  variants = { "texture", "dummy" },
  counters = true,
  kernel = function(p)
    return "copy_" .. p.through
  end,
  defines = function(p)
    return { PATTERN = p.pattern }
  end,
  launch = function(p)
    local input = tc.buffer { type = "float", count = p.count, data = tc.random { seed = 1 } }
    local out = tc.buffer { name = "out", type = "float", count = p.count }
    if p.through == "texture" then
      input = tc.texture { memory = "linear", buffer = input }
    end
    return {
      grid = p.count // 256,
      block = 256,
      args = { input, out, p.count },
      bytes = 8 * p.count,
    }
  end,
}
