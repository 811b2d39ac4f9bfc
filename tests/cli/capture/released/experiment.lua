-- Recorded by `texcost capture` on NVIDIA H200: one launch of
-- shade(Job, float, int)
-- Note: the program has no line information, so each fetch instruction is a site. For the source's
-- own sites, build with -lineinfo or give --source FILE.cu.

local tc = require "texcost"

return tc.experiment {
  source = "kernel.ptx",
  kernel = "shade",
  launch = function()
    local texture1 = tc.texture {
      name = "texture1",
      type = "float",
      size = { 16, 16 },
      filter = "linear",
      data = tc.file("texture1.npy"),
    }
    local buffer1 = tc.buffer {
      name = "buffer1",
      type = "float",
      count = 320,
      data = tc.file("buffer1.npy"),
      expect = tc.file("buffer1.after.npy"),
    }
    local texture2 = tc.texture {
      name = "texture2",
      type = "uchar",
      size = { 32 },
      filter = "linear",
      address = "mirror",
      normalized = true,
      read = "normalized",
      data = tc.file("texture2.npy"),
    }
    return {
      grid = { 1, 2 },
      block = { 16, 8 },
      args = {
        tc.bytes(
          table.concat {
            string.pack("<i4 i4 i4 i4", 1, 0, 0, 0),
            string.pack("<i4 i4 i4 f", 0, 0, 16, 0.3),
          },
          { [8] = texture1, [16] = buffer1:at(64) }
        ),
        0.25,
        5,
      },
      globals = {
        shading = tc.bytes(
          table.concat { string.rep("\0", 16), string.pack("<f i4", 0.125, 0) },
          { [0] = texture2, [8] = buffer1:at(8) }
        ),
        offsets = tc.file("offsets.npy"),
      },
    }
  end,
}
