-- `texcost stats`: what `ptxas -v` does for registers, for textures.

local common = require "texcost.commands.common"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local json_file = require "texcost.output.json_file"

local stats = { summary = "List each kernel's fetch sites, registers and memory. Needs no GPU." }

---@param parser table
function stats.define(parser)
  parser:argument("file", "A .cu, .ptx or .cubin file."):argname("FILE")
  flags.define_source(parser)
  flags.single(parser, "--arch", "Compile for this architecture (default sm_90)."):argname("sm_90")
  flags.define_json(parser)
end

---@param program texcost.Program
---@param kernel texcost.Kernel
---@param is_alone boolean no other kernel is listed
---@return table case
local function survey(program, kernel, is_alone)
  local found = program:survey(kernel.symbol, is_alone and "kernel" or "all")
  return {
    params = {},
    kernel = require("texcost.plan.names").spelt(kernel.name),
    status = "untimed",
    sites = found.sites,
    variants = { texture = found.resources },
    checks = {},
    findings = found.findings,
  }
end

---@param args table
---@return integer
function stats.main(args)
  json_file.check(args.json, "stats", { args.file })
  local program, request = common.compile(args, true)
  local info = program:info()
  local kernels = info.kernels
  if args.kernel then
    local kernel, problem = require("texcost.plan.names").kernel(info, args.kernel)
    kernels = { kernel or failure.input("--kernel: %s", problem) }
  elseif #kernels == 0 then
    failure.input(
      "%s defines no kernel. If it has a template, name an instance: --kernel 'name<float>'",
      args.file
    )
  end
  local record = require("texcost.result.record").new("stats", args.file:match("[^/]*$"), ".")
  record.result.arch, record.result.total_cases = request.arch, #kernels
  local cases = {}
  for index, kernel in ipairs(kernels) do
    local case = survey(program, kernel, #kernels == 1)
    case.index, case.compiler = index, info.compiler
    require("texcost.result.findings").word(case)
    cases[index] = case
  end
  record:add_all(cases, info.sources)
  json_file.check(args.json, "stats", record:source_paths())
  common.show(record.result, args.json)
  require("texcost.run.compilers").trim_cache()
  return 0
end

return stats
