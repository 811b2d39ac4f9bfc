-- `texcost report`: shows stored results again, and merges shards.

local common = require "texcost.commands.common"
local core = require "texcost.core"
local failure = require "texcost.failure"

local report = { summary = "Show stored results, merge shards, or write HTML and CSV." }

---@param parser table
function report.define(parser)
  parser:argument("results", "A result, or the shards of one."):argname("RESULT.json"):args("+")
  parser:option("--html", "Write a self-contained page."):argname("FILE")
  parser:option("--csv", "Write a row for each case and variant."):argname("FILE")
  common.define_json(parser)
end

---@param args table
local function refuse_to_overwrite(args)
  for _, path in ipairs(args.results) do
    local read = core.real_path(path) -- a pipe has none
    for _, format in ipairs({ "html", "csv" }) do
      if read and args[format] and core.real_path(args[format]) == read then
        failure.input("--%s %s would overwrite the result that it reads", format, args[format])
      end
    end
  end
end

---@param args table
---@return integer
function report.main(args)
  local results = {}
  for index, path in ipairs(args.results) do
    results[index] = require("texcost.result.store").load(path)
  end
  refuse_to_overwrite(args)
  local result = require("texcost.result.merge").shards(results, args.results)
  for _, format in ipairs({ "html", "csv" }) do
    if args[format] then
      common.write(args[format], require("texcost.report." .. format).render(result))
    end
  end
  if args.html ~= "-" and args.csv ~= "-" then
    common.show(result, args.json, { html_path = args.html, recorded = true })
  elseif args.json then
    common.write(args.json, require("texcost.result.store").encode(result))
  end
  return 0
end

return report
