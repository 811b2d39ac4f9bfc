-- Pick kernels with --set kernel=...
local tc = require "texcost"

local THREADS = 1 << 20
local SHAPES = { one_fetch = { 1, 32 }, greedy = { 1, 1024 } }
local ALIASES = { too_large = "ordinary", adds_sparse = "in_place" }

return tc.experiment {
  source = "kernels.cu",
  sweep = { kernel = { "ordinary" }, literal = { false } },
  baseline = { literal = false },
  kernel = function(p)
    return ALIASES[p.kernel] or p.kernel
  end,
  defines = function(p)
    return { LITERAL = p.literal }
  end,
  launch = function(p)
    local tiles = p.kernel == "tiling"
    local image = tc.texture {
      type = "float",
      size = { 1024, 1024 },
      filter = "linear",
      normalized = tiles,
      address = tiles and "wrap" or "clamp",
      data = p.kernel == "adds_sparse" and function(x)
        return x % 8 == 0 and 3 or 0
      end or nil,
    }
    local table = tc.buffer { type = "float", count = THREADS, data = tc.random {} }
    local count = p.kernel == "too_large" and 1 << 36 or THREADS
    local out = tc.buffer { name = "out", type = "float", count = count }
    local shape = SHAPES[p.kernel] or { THREADS // 256, 256 }
    return { grid = shape[1], block = shape[2], args = { image, table, out, 32 } }
  end,
}
