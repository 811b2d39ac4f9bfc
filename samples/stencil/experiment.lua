-- Is a point-sampled stencil, which asks nothing of the filter, better off in global memory?
local tc = require "texcost"

local SIDE = 2048

return tc.experiment {
  source = "stencil.cu",
  kernel = "blur",
  sweep = { radius = { 1, 2, 3 } },
  variants = { "texture", "dummy", "cached", "gmem" },
  defines = function(p)
    return { RADIUS = p.radius }
  end,
  launch = function()
    local image = tc.texture { type = "float", size = { SIDE, SIDE } }
    local out = tc.buffer { name = "out", type = "float", count = SIDE * SIDE }
    return { grid = { SIDE // 32, SIDE // 8 }, block = { 32, 8 }, args = { image, out, SIDE } }
  end,
}
