-- `texcost compare`: how time and cost changed from one result to another.

local common = require "texcost.commands.common"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local kinds = require "texcost.output.kinds"
local merge = require "texcost.result.merge"
local printable = require "texcost.result.printable"
local say = require "texcost.say"

local compare = { summary = "Compare two results, and fail if a case has become slower." }

local DEFAULT_PERCENT = 3

---@param text string
---@return number?, string?
local function percent(text)
  local number = tonumber((text:gsub("%%$", "")))
  if number and number >= 0 and number < math.huge then
    return number
  end
  return nil, ("expected a percentage of 0 or more, such as 5, not '%s'"):format(text)
end

---@param parser table
function compare.define(parser)
  parser:argument("old", "The earlier result."):argname("OLD.json")
  parser:argument("new", "The later result."):argname("NEW.json")
  local meaning = "How much slower a case, or a profile's total, may be (default %d)."
  flags.single(parser, "--threshold", meaning:format(DEFAULT_PERCENT), percent):argname("PERCENT")
  parser:flag("--allow-missing", "Pass even if the new result has no time for a case of the old.")
  parser:flag("--any-gpu", "Compare results from different models of GPU.")
  flags.define_json(parser)
end

---@param args table
---@return integer
function compare.main(args)
  local comparison, store = require "texcost.result.comparison", require "texcost.result.store"
  local output = args.json and { flag = "--json", path = args.json, kind = kinds.comparison }
  destination.check({ output }, { args.old, args.new })
  local old, new = store.load(args.old), store.load(args.new)
  local before, after = merge.describe_card(old.device), merge.describe_card(new.device)
  if before and after and before ~= after and not args.any_gpu then
    local form = "the results are from different GPUs: %s, then %s. --any-gpu compares them anyway"
    failure.input(form, printable.line(before), printable.line(after))
  end
  local compared = comparison.of(old, new, (args.threshold or DEFAULT_PERCENT) / 100)
  local counts = comparison.counts(compared)
  -- A gate that compared nothing must not pass.
  if counts.timed + counts.failed == 0 and not compared.total then
    local form =
      "%s and %s have no timed case with the same kernel and point, so nothing was compared"
    failure.input(form, args.old, args.new)
  end
  if args.json then
    destination.write(args.json, require("texcost.result.json").encode(compared) .. "\n")
  end
  if not destination.replaces_table(args.json) then
    destination.write(
      "-",
      require("texcost.report.comparison").render(compared, common.has_colour())
    )
  end
  local total = compared.total and compared.total.outcome
  local is_missing = (counts.missing > 0 or total == "untimed") and not args.allow_missing
  if is_missing then
    say("%s lacks times to compare with %s. --allow-missing accepts that", args.new, args.old)
  end
  return (is_missing or counts.slower + counts.failed > 0 or total == "slower") and 1 or 0
end

return compare
