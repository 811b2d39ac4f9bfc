-- Races each kernel of held_out.cu against its twin and its literal version, as selfcheck does.
local tc = require "texcost"

local IMAGE = { 1024, 1024 }
local TEXTURES = {
  atomics = { type = "half2", size = IMAGE, filter = "linear", memory = "pitch" },
  backproject = { type = "float", size = { 2048, 2048 }, filter = "linear" },
  bilateral = { type = "float", size = IMAGE },
  colours = { type = "uchar4", size = IMAGE, filter = "linear", read = "normalized" },
  integers = { type = "int", size = { 1 << 20 }, memory = "linear" },
  layered = {
    type = "float",
    size = { 256, 256 },
    layers = 16,
    filter = "linear",
    normalized = true,
    address = "wrap",
  },
  mipmapped = {
    type = "float",
    size = IMAGE,
    levels = 6,
    filter = "linear",
    mip_filter = "linear",
    address = "wrap",
  },
  stencil = { type = "float", size = IMAGE },
}

local names = {}
for name in pairs(TEXTURES) do
  names[#names + 1] = name
end
table.sort(names)

return tc.experiment {
  source = "held_out.cu",
  include = { "../../samples/selfcheck" },
  sweep = { kernel = names, version = { "fetch", "twin", "literal" } },
  baseline = { version = "fetch" },
  variants = { "texture", "dummy" },
  kernel = function(p)
    return p.kernel
  end,
  defines = function(p)
    return { VERSION = p.version }
  end,
  launch = function(p)
    local threads = p.kernel == "backproject" and 1 << 21 or 1 << 20
    local out = tc.buffer { type = "float", count = threads }
    return { grid = threads // 256, block = 256, args = { tc.texture(TEXTURES[p.kernel]), out } }
  end,
}
