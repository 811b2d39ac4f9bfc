-- `texcost selfcheck`: how accurate the figure is on this GPU.

local common = require "texcost.commands.common"
local core = require "texcost.core"
local flags = require "texcost.commands.flags"
local json_file = require "texcost.output.json_file"
local say = require "texcost.say"
local temporary = require "texcost.temporary"

local selfcheck = { summary = "Measure kernels whose cost is known, to check the method." }

local FILES =
  { "experiment.lua", "kernels.cu", "patterns.cuh", "patterns.lua", "steered.cuh", "versions.cuh" }

---@param parser table
function selfcheck.define(parser)
  parser:flag("--counters", "Compare executed arithmetic too.")
  flags.define_device(parser)
  flags.define_json(parser)
end

---@param args table
---@return texcost.Result?
local function measure(args)
  local folder = temporary.path "selfcheck"
  local _ <close> = setmetatable({}, {
    __close = function()
      core.remove_tree(folder)
    end,
  })
  for _, name in ipairs(FILES) do
    core.write_file(folder .. "/" .. name, assert(core.embedded("samples/selfcheck/" .. name)))
  end
  return require("texcost.run.sweep").run({
    experiment = folder .. "/experiment.lua",
    out = false,
    counters = args.counters,
    device = args.device,
  }).result
end

---@param args table
---@return integer
function selfcheck.main(args)
  local known = require "texcost.result.known"
  json_file.check(args.json, "selfcheck", {})
  local result = measure(args)
  if not result then
    return 1
  end
  result.name = "selfcheck"
  common.show(known.reduce(result), args.json)
  local shortfalls = require("texcost.report.shortfalls").list(result)
  for _, line in ipairs(shortfalls) do
    say("%s", line)
  end
  return #shortfalls == 0 and 0 or 1
end

return selfcheck
