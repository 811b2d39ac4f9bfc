-- Where the replay of a captured launch may differ from the program, or cannot be checked.

local names = require "texcost.plan.names"
local reasons = require "texcost.capture.reasons"

local notes = {}

---Adds to made.notes.
---@param made texcost.CapturedResources
---@param info texcost.ProgramInfo
function notes.add(made, info)
  local capture, launch = made.capture, made.capture.launch[1]
  local function note(format, ...)
    table.insert(made.notes, format:format(...))
  end
  for _, fact in ipairs(capture.unread) do
    local global = names.with_symbol(info.globals, fact.symbol)
    if global and not global.initialized then
      note("the global %s could not be read, so it holds zeros here", names.spelt(global.name))
    end
  end
  local hidden = made.numbers.hidden
  if hidden.pointer or hidden.handle then
    note(
      "the kernel can find memory by numbers that no argument names, so `address` and `handle` "
        .. "keep the program's own. Leave them as they are"
    )
  end
  if hidden.part then
    note(
      "of its large allocations, only the parts that this launch touches are stored, each at its "
        .. "own address. To enlarge the grid or to use `baseline`, capture with --whole%s",
      capture.window[1] and " and a --max-size above their size" or ""
    )
  end
  local passed = capture.passed[1]
  if passed then
    local format =
      "this is a later launch than was asked for, as one of %s could not be recorded: %s"
    note(format, passed.name, reasons.word(passed.cause, passed))
  end
  if launch.access_policy then
    note("the launch has an L2 access policy and the replay does not, so the times may differ")
  end
  if launch.carveout then
    note(
      "the program sets a shared memory carveout and the replay does not, so the times may differ"
    )
  end
  if not made:declarations():find("expect = ", 1, true) then
    note("the launch wrote to no buffer or surface, so `run` cannot check the replay")
  end
end

return notes
