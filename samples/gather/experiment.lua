-- Do wider fetches pay? A random gather of float against float2 with half the threads, so that
-- both move the same bytes, through a texture and through plain loads.
local tc = require "texcost"

local GATHERED_BYTES = 32 << 20
local ELEMENT_BYTES = { float = 4, float2 = 8 }

return tc.experiment {
  source = "gather.cu",
  sweep = {
    kib = { 64, 4 << 10, 128 << 10 }, -- the table's size
    through = { "loads", "texture" },
    type = { "float", "float2" },
  },
  baseline = { through = "loads", type = "float" },
  variants = { "texture", "dummy" },
  kernel = function(p)
    return "gather_" .. p.through
  end,
  defines = function(p)
    return { ELEMENT = p.type }
  end,
  launch = function(p)
    local count = p.kib * 1024 // ELEMENT_BYTES[p.type]
    local input = tc.buffer { type = p.type, count = count, data = tc.random { seed = 1 } }
    local out =
      tc.buffer { name = "out", type = p.type, count = GATHERED_BYTES // ELEMENT_BYTES[p.type] }
    if p.through == "texture" then
      input = tc.texture { memory = "linear", buffer = input }
    end
    return {
      grid = out.count // 256,
      block = 256,
      args = { input, out, count },
      bytes = 2 * GATHERED_BYTES,
    }
  end,
}
