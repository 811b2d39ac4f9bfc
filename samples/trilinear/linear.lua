-- The same question for tex1Dfetch, which does not filter, of float and of float2.
local tc = require "texcost"

return tc.experiment {
  source = "linear.cu",
  kernel = "look_up",
  sweep = { count = { 1 << 12, 1 << 16, 1 << 20, 1 << 24 }, type = { "float", "float2" } },
  variants = { "texture", "dummy", "cached", "gmem" },
  defines = function(p)
    return { TEXEL = p.type }
  end,
  launch = function(p)
    local texels = tc.texture { type = p.type, size = { p.count }, memory = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { texels, out, p.count, 16 } }
  end,
}
