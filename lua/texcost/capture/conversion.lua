-- Turns the recording of a launch into an experiment.

local core = require "texcost.core"
local failure = require "texcost.failure"
local memory = require "texcost.capture.memory"
local pools = require "texcost.capture.pools"
local reasons = require "texcost.capture.reasons"
local refusals = require "texcost.capture.refusals"
local say = require "texcost.say"
local windows = require "texcost.capture.windows"

local conversion = {}

---Raises unless the windows of a pool hold all that the launch touches of it.
---@param recorded texcost.RawCapture
---@param own texcost.Window[]
---@param touches texcost.Touches?
---@param problem string? why there are none
local function check_windows(recorded, own, touches, problem)
  if touches and windows.miss_a_touch(own, touches) then
    problem = "it touches other parts too"
  end
  for _, window in ipairs(own) do
    if touches and not pools.explain_changes(window, touches) then
      problem = "it writes there in a way that texcost cannot follow"
    end
  end
  if problem then
    local facts = { mebibytes = math.ceil(own[1].allocation.bytes / (1 << 20)), detail = problem }
    reasons.refuse("unsaved", facts, recorded.launch[1].name)
  end
end

---@param recorded texcost.RawCapture
---@param bytes integer of all its data
---@param args table
---@return integer dropped bytes
local function cut_pools(recorded, bytes, args)
  local partly_saved = windows.substitute(recorded)
  for _, own in ipairs(args.whole and partly_saved or {}) do
    refusals.check_size(recorded, own[1].allocation.bytes, args)
  end
  local pool_bytes = args.whole and 0 or pools.bytes_to_cut(recorded, bytes > args.max_size << 20)
  if pool_bytes == 0 then
    return 0
  end
  say("finding what the launch touches in %d MiB of large allocations", pool_bytes >> 20)
  local found, touches = failure.try(require("texcost.capture.touches").find, recorded)
  for _, own in ipairs(partly_saved) do
    local problem = not found and "its replay with only those failed: " .. touches.message
    check_windows(recorded, own, found and touches or nil, problem or nil)
  end
  if not found then
    say("they are kept whole, as that failed: %s", touches.message)
  end
  return found and pools.cut(recorded, touches) or 0
end

---Raises, with the cause, unless a whole launch was recorded.
---@param recorded texcost.RawCapture
---@param args table the command line
---@param given texcost.GivenSource
---@return texcost.WrittenCapture in a folder inside the recording's
function conversion.run(recorded, args, given)
  refusals.check(recorded, args)
  memory.prepare(recorded)
  local bytes = recorded.complete[1].bytes
  refusals.check_size(recorded, bytes - cut_pools(recorded, bytes, args), args)
  local folder = recorded.folder .. "/experiment"
  core.make_folder(folder)
  local written = require("texcost.capture.writer").write(recorded, folder, given, "saved")
  core.make_private(folder) -- it holds the code and the memory of a program, as a core dump does
  return written
end

return conversion
