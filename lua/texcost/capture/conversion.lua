-- Turns the recording of a launch into an experiment.

local core = require "texcost.core"
local failure = require "texcost.failure"
local pools = require "texcost.capture.pools"
local refusals = require "texcost.capture.refusals"
local say = require "texcost.say"

local conversion = {}

---@class texcost.Converted
---@field folder string inside the recording's, with the experiment and its files
---@field kernel string its name
---@field notes string[] where the replay may differ from the program
---@field bytes integer of data

---@param recorded texcost.RawCapture
---@return integer dropped bytes
local function cut_pools(recorded)
  if pools.bytes(recorded) == 0 then
    return 0
  end
  say("finding what the launch touches in %d MiB of large allocations", pools.bytes(recorded) >> 20)
  local found, touches = failure.try(require("texcost.capture.touches").find, recorded)
  if not found then
    say("they are kept whole, as that failed: %s", touches.message)
  end
  return found and pools.cut(recorded, touches) or 0
end

---Raises, with the cause, unless a whole launch was recorded.
---@param recorded texcost.RawCapture
---@param args table the command line
---@param given texcost.GivenSource
---@return texcost.Converted
function conversion.run(recorded, args, given)
  refusals.check(recorded, args)
  local bytes = recorded.complete[1].bytes - (args.whole and 0 or cut_pools(recorded))
  refusals.check_size(recorded, bytes, args)
  local folder = recorded.folder .. "/experiment"
  core.make_folder(folder)
  local kernel, notes = require("texcost.capture.writer").write(recorded, folder, given)
  core.make_private(folder) -- it holds the code and the memory of a program, as a core dump does
  return { folder = folder, kernel = kernel, notes = notes, bytes = bytes }
end

return conversion
