-- Races kernels.cu against its reference and literal versions, for each size of block and number of
-- fetches in a thread.
local here = debug.getinfo(1, "S").source:match "^@(.*)/"
package.path = here .. "/../common/?.lua;" .. package.path

local helpers = require "helpers"
local known_set = require "known_set"
local tc = require "texcost"

local PIXELS = 4096 * 4096

local launches, taps_of = {}, {}
for _, threads in ipairs { 64, 128, 256, 512, 1024 } do
  for taps = 1, 4 do
    local name = ("threads_%04d_taps_%d"):format(threads, taps)
    taps_of[name] = taps
    launches[name] = function()
      local image = helpers.filtered("float", { 1536, 1536 })
      return helpers.over(PIXELS, threads, { image, helpers.zeros("float", PIXELS) })
    end
  end
end

local fields = known_set.fields { pixels = launches }
fields.kernel = "pixel"
fields.defines = function(p)
  return { VERSION = p.version, TAPS = taps_of[p.kernel] }
end
return tc.experiment(fields)
