-- `texcost profile`: what a whole program's textures cost.

local build_flags = require "texcost.commands.build_flags"
local common = require "texcost.commands.common"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local gate = require "texcost.commands.gate"
local json_file = require "texcost.output.json_file"

local profile = { summary = "Measure what a whole program's textures cost." }

local DEFAULT_TOP, DEFAULT_LIMIT_MIB = 12, 8192

---@param parser table
function profile.define(parser)
  parser:epilog(
    "The program is run a second time if the launches that were recorded are unlike those that "
      .. "take its time. Whatever it does to files or elsewhere then happens twice: "
      .. "--once forbids that."
  )
  flags.define_program(parser)
  flags
    .single(parser, "--out", "Where results and captures go (default out/PROGRAM).")
    :argname("DIR")
  local top = ("How many kernels to measure (default %d)."):format(DEFAULT_TOP)
  flags.single(parser, "--top", top, flags.whole_number(1, 1000)):argname("N")
  parser:flag("--tune", "Tune the costliest kernels, and give the gain for the program.")
  flags.define_tolerance(parser)
  parser:flag("--once", "Never run the program a second time.")
  local limit = "Record no further launch once so much is on disk (default %d)."
  flags
    .single(parser, "--max-size", limit:format(DEFAULT_LIMIT_MIB), flags.whole_number(1, 1 << 20))
    :argname("MIB")
  flags.define_options(parser, "Pass an option to ptxas, such as -Xptxas=-O2.")
  flags.define_timeout(parser)
  gate.define(parser)
  flags.define_json(parser)
end

---After the script, where the program is Python.
---@param argv string[]
---@return string
local function name_of(argv)
  local script = argv[1]:find("python[%d.]*$") and (argv[2] or ""):match("([^/]+)%.py$")
  return script or argv[1]:match("([^/]*[^/.][^/]*)/*$") or "program"
end

---@param job texcost.Profiling
---@param facts texcost.RawCapture
---@param status integer the program's
---@return integer status
local function conclude(job, facts, status)
  local result, has_failure = require("texcost.profile").measure(job, facts, status)
  local json, folder = job.args.json, job.out.folder
  local is_saved = json and destination.resolve(json) == destination.resolve(folder.result_path)
  -- The program may have written a file of that name meanwhile.
  local is_free, refusal = failure.try(json_file.check, json, "profile", {})
  common.show(result, is_free and not is_saved and json or nil, { html_path = folder.html_path })
  if not is_free then
    failure.input("%s. The result is in %s", refusal.message, folder.result_path)
  end
  if not gate.passes(result, job.args.fail_on) then
    return 1
  end
  -- The kernels with a cost come first.
  return result.program.kernels[1].cost and 0 or has_failure and 1 or 2
end

---@param args table
---@return integer status the program's, unless that is 0
function profile.main(args)
  args.top, args.max_size = args.top or DEFAULT_TOP, args.max_size or DEFAULT_LIMIT_MIB
  if args.tolerance and not args.tune then
    failure.input("--tolerance is for --tune, which was not given")
  end
  local name = name_of(args.program)
  local request = build_flags.read({ include = {}, defines = {}, options = args.options }, true)
  args.out = args.out or ("out/" .. name)
  json_file.check(args.json, "profile", {})
  require("texcost.capture.injection").tools()
  local out <close> = require("texcost.profile.out_folder").open(args.out)
  local job = { args = args, name = name, out = out, given = { request = request } }
  job.diverts_output = destination.replaces_table(args.json)
  local facts, status = require("texcost.profile").watch(job)
  return common.after_program(status, conclude, job, facts, status)
end

return profile
