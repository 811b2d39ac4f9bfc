-- What `texcost selfcheck` measures: each kernel raced against its reference and literal versions.
local patterns = require "patterns"
local tc = require "texcost"

local IMAGE, LARGE, VOLUME = { 1024, 1024 }, { 2048, 2048 }, { 128, 128, 128 }

-- As in steered.cuh.
local NOISE_WORDS, TABLE_BITS = 1 << 16, 12

-- Unless it says otherwise, a kernel reads one float IMAGE with 4096 blocks of 256 threads.
-- One with a `pattern` reads that texture of patterns.lua, and then a table of `entries` if given.
local KERNELS = {
  { name = "hidden", steps = 8 },
  { name = "feeds_coordinates", steps = 24 },
  { name = "follows_values", steps = 24 },
  { name = "sines", steps = 64 },
  { name = "four_channels", steps = 24, type = "float4" },
  { name = "two_textures", steps = 40, textures = 2 },
  { name = "equal_coordinates", steps = 32 },
  { name = "handle_array", steps = 40, size = { 1024 }, textures = 8, in_array = true },
  { name = "phases", steps = 32, size = LARGE, grid = 16, block = 1024 },
  { name = "single_warp", steps = 256, grid = 1, block = 32 },
  { name = "many_registers", steps = 12, size = LARGE },
  { name = "brief", steps = 4, size = LARGE, grid = 256 },
  { name = "half_hidden", steps = 12, size = LARGE },
  { name = "unit_rate", steps = 128 },
  { name = "trilinear", steps = 8, size = VOLUME },
  { name = "scattered", steps = 16, size = LARGE },
  { name = "two_taps", steps = 2, grid = 32768, block = 512 },
  { name = "four_taps", steps = 4, grid = 4096, block = 1024 },
  { name = "loop_exit", steps = 40, pattern = "saddle_volume", size = 32 },
  { name = "frequent_branch", steps = 32, pattern = "noise", size = NOISE_WORDS },
  { name = "rare_path", steps = 48, pattern = "saddle_image", size = 256 },
  {
    name = "table_index",
    steps = 16,
    pattern = "noise",
    size = NOISE_WORDS,
    entries = 1 << TABLE_BITS,
  },
}

local function texture_of(kernel)
  if kernel.pattern then
    return patterns[kernel.pattern](kernel.size)
  end
  local size = kernel.size or IMAGE
  return tc.texture { type = kernel.type or "float", size = size, filter = "linear" }
end

local names, by_name = {}, {}
for index, kernel in ipairs(KERNELS) do
  names[index], by_name[kernel.name] = kernel.name, kernel
end

return tc.experiment {
  source = "kernels.cu",
  sweep = { kernel = names, version = { "fetch", "reference", "literal" } },
  baseline = { version = "fetch" },
  events = true,
  variants = { "texture", "dummy" },
  kernel = function(p)
    return p.kernel
  end,
  defines = function(p)
    return { VERSION = p.version }
  end,
  launch = function(p)
    local kernel, args = by_name[p.kernel], {}
    for index = 1, kernel.textures or 1 do
      args[index] = texture_of(kernel)
    end
    if kernel.in_array then
      args = { tc.buffer { type = "texture", data = args } }
    end
    if kernel.entries then
      table.insert(args, tc.buffer { type = "float", count = kernel.entries, data = tc.random {} })
    end
    local grid, block = kernel.grid or 4096, kernel.block or 256
    table.insert(args, tc.buffer { type = "float", count = grid * block })
    table.insert(args, kernel.steps)
    return { grid = grid, block = block, args = args }
  end,
}
