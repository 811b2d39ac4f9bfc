-- Finds why a recording gives no capture. reasons.lua has the words.

local core = require "texcost.core"
local raw = require "texcost.capture.raw"
local refuse = require("texcost.capture.reasons").refuse
local spelling = require "texcost.spelling"

local refusals = {}

---Raises if so many bytes are more than --max-size allows.
---@param capture texcost.RawCapture
---@param bytes integer
---@param args table
function refusals.check_size(capture, bytes, args)
  if bytes > args.max_size << 20 then
    local facts = { mebibytes = math.ceil(bytes / (1 << 20)), limit = args.max_size }
    refuse("size", facts, capture.launch[1].name)
  end
end

---@param capture texcost.RawCapture
---@param args table
local function check_launch(capture, args)
  local refusal, launch, has_texture = capture.refusal[1], capture.launch[1], false
  for _, object in ipairs(capture.object) do
    has_texture = has_texture or not object.surface
  end
  if refusal and refusal.cause == "size" then
    refusals.check_size(capture, refusal.bytes, args)
  elseif refusal then
    refuse(refusal.cause, refusal, launch.name)
  elseif not capture.complete[1] then
    refuse("ended", {}, launch.name)
  elseif launch.fetches and not has_texture then
    refuse("no-texture", {}, launch.name)
  end
end

---@param capture texcost.RawCapture
---@param args table
local function refuse_unlaunched(capture, args)
  local all, absent, graphed, launches, unread = {}, {}, {}, 0, nil
  for index, kernel in ipairs(raw.kernels(capture)) do
    all[index] = kernel.name
    absent[#absent + 1] = kernel.ptx == "absent" and kernel.name or nil
    graphed[#graphed + 1] = kernel.wanted and kernel.graph_launches > 0 and kernel.name or nil
    launches = launches + (kernel.wanted and kernel.launches or 0)
    unread = unread or kernel.problem ~= "" and { kernels = kernel.name, detail = kernel.problem }
  end
  local passed = capture.passed[1]
  if passed then
    refuse(passed.cause, passed, passed.name)
  elseif launches > 0 then
    local noun = launches == 1 and "launch" or "launches"
    refuse("skipped", { skip = args.skip, launches = launches, noun = noun })
  elseif graphed[1] then
    local detail = spelling.list(graphed) .. " was put into a graph, but was not seen to run"
    refuse("hidden", { detail = detail })
  elseif unread and not args.source then
    refuse(unread.detail == "no-cuobjdump" and "no-cuobjdump" or "unread-code", unread)
  elseif absent[1] then
    local facts = { source = args.source, kernels = spelling.list(absent) }
    refuse(args.source and "not-in-source" or "no-code", facts)
  end
  local detail = ("the program launched no kernel %s%s"):format(
    args.kernel and ("named '%s'"):format(args.kernel) or "that fetches from a texture",
    all[1] and "; it launched " .. spelling.list(all) or ""
  )
  refuse(capture.graphs[1] and "hidden" or "unlaunched", { detail = detail })
end

---Raises unless the program started CUDA, and the library could watch it and write.
---@param capture texcost.RawCapture
---@param args table the command line
function refusals.check_watched(capture, args)
  if capture.other_version[1] then
    refuse("other-version", {})
  elseif capture.unwritten[1] then
    refuse("unwritten", { folder = args.out })
  elseif not capture.process[1] then
    -- Without a GPU, this raises the likelier cause.
    core.open_device(0)
    refuse("no-cuda", { program = args.program[1] })
  end
  for _, process in ipairs(capture.process) do
    if process.problem ~= "" then
      refuse("unwatched", { detail = process.problem })
    end
  end
end

---Raises unless a whole launch was recorded.
---@param capture texcost.RawCapture
---@param args table the command line
function refusals.check(capture, args)
  if capture.launch[1] and (capture.complete[1] or not capture.unwritten[1]) then
    return check_launch(capture, args)
  end
  refusals.check_watched(capture, args)
  refuse_unlaunched(capture, args)
end

return refusals
