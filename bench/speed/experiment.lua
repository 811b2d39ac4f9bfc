local tc = require "texcost"

local points = {}
for point = 1, tonumber(os.getenv("POINTS") or 1) do
  points[point] = point
end

return tc.experiment {
  source = "kernel.cu",
  kernel = "resample",
  sweep = { point = points },
  defines = function(p)
    return { POINT = p.point }
  end,
  launch = function()
    local volume = tc.texture { type = "float", size = { 128, 128, 128 }, filter = "linear" }
    local out = tc.buffer { type = "float", count = 1 << 20 }
    return { grid = 4096, block = 256, args = { volume, tc.null, out, 16 } }
  end,
}
