-- `texcost report`: shows stored results again, and merges shards.

local common = require "texcost.commands.common"
local core = require "texcost.core"
local coverage = require "texcost.result.coverage"
local destination = require "texcost.output.destination"
local flags = require "texcost.commands.flags"
local json_file = require "texcost.output.json_file"
local kinds = require "texcost.output.kinds"
local merge = require "texcost.result.merge"
local old_sources = require "texcost.result.old_sources"
local say = require "texcost.say"

local report = { summary = "Show stored results, merge shards or ranks, or write HTML and CSV." }

-- Each begins with the name of its argument, which is that of its kind of file too.
local FORMATS = {
  { "html", flag = "--html", module = "html", render = "render" },
  { "csv", flag = "--csv", module = "csv", render = "render" },
  { "site_csv", flag = "--site-csv", module = "csv", render = "render_sites" },
}

---@param parser table
function report.define(parser)
  parser
    :argument("results", "A result, the shards of one, or the profiles of ranks.")
    :argname("RESULT.json")
    :args("+")
  flags.single(parser, "--html", "Write a self-contained page."):argname("FILE")
  flags.single(parser, "--csv", "Write a row for each case and variant."):argname("FILE")
  flags.single(parser, "--site-csv", "Write a row for each case and site."):argname("FILE")
  flags.define_json(parser)
end

---Whether the file is a run's result.json, whose report.html this command does not write too.
---@param args table
---@return boolean
local function json_has_own_report(args)
  local page, found = destination.resolve(args.json):gsub("/result%.json$", "/report.html")
  local rewritten = args.html and destination.resolve(args.html) == page
  return found == 1 and core.file_type(page) == "file" and not rewritten
end

---In `report --json shard-*/result.json` the shell makes the first shard the value of --json, so
---being a result is not enough for a file to be replaced.
---@param args table
---@param merged texcost.Result
---@return string? why --json would lose measurements
local function find_loss(args, merged)
  local present = json_file.measurements_at(args.json)
  if not present then
    return nil
  end
  local is_input = false
  for _, path in ipairs(args.results) do
    is_input = is_input or core.real_path(path) == destination.resolve(args.json)
  end
  local loses_cases = #merge.left_out(present, merged) > 0
  if is_input and loses_cases then
    return "and lose the cases of it that the merge leaves out"
  elseif present.command ~= merged.command or not coverage.has_measurements(merged) then
    return ("which has measurements by `texcost %s`"):format(present.command)
  elseif coverage.shard(present) and not coverage.covers(merged, present) then
    return "which is a shard that is not among those merged"
  elseif loses_cases and not present.shards and json_has_own_report(args) then
    return "which is the result of another run"
  end
  return nil
end

---@param args table
---@param merged texcost.Result
local function check_outputs(args, merged)
  local outputs = {}
  for _, format in ipairs(FORMATS) do
    outputs[#outputs + 1] = args[format[1]]
      and { flag = format.flag, path = args[format[1]], kind = kinds[format[1]] }
  end
  destination.check_inputs(outputs, args.results)
  outputs[#outputs + 1] = args.json and json_file.output(args.json)
  destination.check(outputs, {})
  local loss = args.json and find_loss(args, merged)
  if loss then
    destination.refuse(json_file.output(args.json), loss .. ": write somewhere else")
  end
end

---@param results texcost.Result[]
---@param paths string[]
---@param merged texcost.Result
local function say_what_is_left_out(results, paths, merged)
  for place, result in ipairs(results) do
    local indices = merge.left_out(result, merged)
    if #indices > 0 then
      local form = "left out %s of %s, since an earlier file has the same cases. "
        .. "To compare results, report each by itself"
      local cases = require("texcost.report.survey").describe_cases(indices)
      say(form, cases, paths[place])
    end
  end
end

---@param args table
---@return integer
function report.main(args)
  local results, paths = {}, {}
  for index, path in ipairs(args.results) do
    results[index] = require("texcost.result.store").load(path)
    old_sources.trim(results[index])
    -- Ranks are named by their folders, and one that is given twice must be seen to be.
    paths[index] = results[index].program and core.real_path(path) or path
  end
  local result = merge.shards(results, paths)
  check_outputs(args, result)
  say_what_is_left_out(result.program and {} or results, args.results, result)
  local shows_table = true
  for _, format in ipairs(FORMATS) do
    local path = args[format[1]]
    if path then
      destination.write(path, require("texcost.report." .. format.module)[format.render](result))
      shows_table = shows_table and not destination.replaces_table(path)
    end
  end
  if shows_table then
    local function find_file(name)
      local path = (args.results[1]:match("^.*/") or "") .. name
      return core.file_type(path) and path
    end
    common.show(
      result,
      args.json,
      { html_path = args.html, find_file = find_file, recorded = true }
    )
  elseif args.json then
    json_file.write(args.json, result)
  end
  return 0
end

return report
