local tc = require "texcost"

local function number(x)
  return x
end

local texels = tc.texture { type = "float", size = { 4096 }, memory = "linear", data = number }
local job = tc.bytes(string.pack("<fxxxxI8", 0.5, 0), { [8] = texels })

return tc.experiment {
  source = "scale.ptx",
  kernel = "scale",
  launch = {
    grid = 16,
    block = 256,
    args = { job, tc.buffer { name = "out", type = "float", count = 4096 } },
  },
}
