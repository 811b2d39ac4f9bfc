-- Races gmem, pasted into each texture kernel, against the tuned kernel for the same job.
local tc = require "texcost"

-- As in kernels.cu.
local COUNT, WIDTH, HEIGHT, SIDE = 1 << 24, 4000, 3000, 120

local IMAGE = { WIDTH, HEIGHT }
local JOBS = {
  copy = { size = { COUNT }, memory = "linear", threads = COUNT },
  gather = { size = { COUNT }, memory = "linear", threads = 1 << 22 },
  stencil = { size = IMAGE },
  warp = { size = IMAGE, filter = "linear" },
  volume = { size = { SIDE, SIDE, SIDE }, filter = "linear", threads = 1 << 20 },
  rgba = { size = IMAGE, filter = "linear", type = "uchar4", read = "normalized" },
}

local function input(job, code)
  local type, size = job.type or "float", job.size
  if code == "hand" then
    local count = size[1] * (size[2] or 1) * (size[3] or 1)
    return tc.buffer { type = type, count = count, data = tc.random { seed = 1 } }
  end
  return tc.texture {
    type = type,
    size = size,
    memory = job.memory,
    filter = job.filter,
    read = job.read,
    data = tc.random { seed = 1 },
  }
end

return tc.experiment {
  source = "kernels.cu",
  sweep = {
    case = { "copy", "gather", "stencil", "warp", "volume", "rgba" },
    code = { "texture", "hand" },
  },
  baseline = { code = "hand" },
  variants = { "texture", "gmem" },
  kernel = function(p)
    return p.case .. "_" .. p.code
  end,
  launch = function(p)
    local job = JOBS[p.case]
    local count = job.threads or WIDTH * HEIGHT
    local args = { input(job, p.code), tc.buffer { type = job.type or "float", count = count } }
    if p.case == "gather" then
      local indices = tc.random { min = 0, max = COUNT - 1, seed = 2 }
      args[3] = tc.buffer { type = "int", count = count, data = indices }
    end
    if job.threads then
      return { grid = job.threads // 256, block = 256, args = args }
    end
    return { grid = { WIDTH // 32, HEIGHT // 8 }, block = { 32, 8 }, args = args }
  end,
}
