-- `texcost run`: measures an experiment.

local common = require "texcost.commands.common"
local flags = require "texcost.commands.flags"
local gate = require "texcost.commands.gate"

local run = { summary = "Measure what an experiment's textures cost." }

---@param text string
---@return integer[]?, string?
local function shard(text)
  local index, count = text:match("^(%d+)/(%d+)$")
  index, count = math.tointeger(index or 0), math.tointeger(count or 0)
  if index and count and index >= 1 and index <= count then
    return { index, count }
  end
  return nil, ("expected a shard as I/N, with I from 1 to N, not '%s'"):format(text)
end

---@param text string
---@return string[]?, string?
local function list(text)
  local names = {}
  for name in text:gmatch("[^,%s]+") do
    names[#names + 1] = name
  end
  if #names > 0 then
    return names
  end
  return nil, "expected a list of variants, such as dummy,gmem"
end

---@param parser table
function run.define(parser)
  parser:argument("experiment", "The script."):argname("EXPERIMENT.lua")
  parser:option("--set", "Replace a sweep axis's values."):argname("NAME=V[,V...]"):count("*")
  flags
    .single(parser, "--variants", "Any of dummy, gmem, cached and the script's own.", list)
    :argname("LIST")
  flags
    .single(parser, "--cache", "Time launches on a warm cache (default) or an empty one.")
    :choices({ "warm", "cold" })
  parser:flag("--counters", "Read cache hit rates and count arithmetic too.")
  parser:flag("--all-sites", "Give every site a cost, not only the busiest eight.")
  parser:flag("--dry-run", "Validate, compile and find sites. Needs no GPU.")
  flags
    .single(parser, "--arch", "Compile for this architecture (default: the GPU's).")
    :argname("sm_90")
  flags.define_device(parser)
  flags.define_timeout(parser)
  flags
    .single(parser, "--seed", "Fix the order of the timed runs.", flags.whole_number(0, 1 << 53))
    :argname("N")
  flags
    .single(parser, "--shard", "Run only part I of N of the sweep, from 1.", shard)
    :argname("I/N")
  parser:flag("--resume", "Keep the cases that --out already has.")
  flags.single(parser, "--out", "Where results go (default out/EXPERIMENT)."):argname("DIR")
  parser:flag("--save-buffers", "Save each variant's named buffers as .npy files.")
  gate.define(parser)
  flags.define_json(parser)
end

---@param args table
---@return integer
function run.main(args)
  local outcome = require("texcost.run.sweep").run(args)
  if outcome.result then
    common.show(outcome.result, outcome.json, { html_path = outcome.html_path })
  end
  local passes = not outcome.result or gate.passes(outcome.result, args.fail_on)
  return math.max(outcome.status, passes and 0 or 1)
end

return run
