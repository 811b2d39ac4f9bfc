-- `texcost profile`: what a whole program's textures cost.

local build_flags = require "texcost.commands.build_flags"
local common = require "texcost.commands.common"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local gate = require "texcost.commands.gate"
local json_file = require "texcost.output.json_file"
local say = require "texcost.say"
local shell_word = require "texcost.shell_word"

local profile = { summary = "Measure what a whole program's textures cost." }

local DEFAULT_TOP, DEFAULT_LIMIT_MIB = 12, 8192

local SIGNAL_STATUS = 128

---@param pattern string
---@return string?, string?
local function check_pattern(pattern)
  local problem = core.pattern_problem(pattern)
  return not problem and pattern or nil, problem and ("--kernel '%s': %s"):format(pattern, problem)
end

---@param parser table
local function define_part(parser)
  flags
    .single(parser, "--kernel", "Measure only kernels whose names match.", check_pattern)
    :argname("REGEX")
  flags.single(parser, "--range", "Count only launches inside this NVTX range."):argname("NAME")
  parser:flag(
    "--profiler-api",
    "Count only launches between cudaProfilerStart and cudaProfilerStop."
  )
  flags
    .single(parser, "--delay", "Start counting this long after the program starts.", flags.seconds)
    :argname("SECONDS")
  flags
    .single(
      parser,
      "--duration",
      "End the program, as Ctrl-C would, after counting this long.",
      flags.seconds
    )
    :argname("SECONDS")
end

---@param parser table
function profile.define(parser)
  flags.define_program(parser)
  flags
    .single(
      parser,
      "--out",
      "Where results and captures go (default out/PROGRAM). %p stands for texcost's process "
        .. "id, and %q{NAME} for an environment variable."
    )
    :argname("DIR")
  local top = ("How many kernels to measure (default %d)."):format(DEFAULT_TOP)
  flags.single(parser, "--top", top, flags.whole_number(1, 1000)):argname("N")
  parser:flag("--tune", "Find faster changes for the costliest kernels, and write a patch.")
  flags.define_tolerance(parser)
  define_part(parser)
  flags
    .single(
      parser,
      "--time-limit",
      "Measure and tune for about this long, the costliest first.",
      flags.seconds
    )
    :argname("SECONDS")
  parser:mutex(
    parser:flag("--once", "Run the program once (the default)."),
    parser:flag(
      "--twice",
      "Run it again if launches that matter were not recorded. Whatever it does to "
        .. "files then happens twice."
    )
  )
  local limit = "Stop recording launches once this much is on disk (default %d)."
  flags
    .single(parser, "--max-size", limit:format(DEFAULT_LIMIT_MIB), flags.whole_number(1, 1 << 20))
    :argname("MIB")
  flags.define_options(
    parser,
    "Pass an option to ptxas, such as -Xptxas=-O2. With --tune, others such as -DNAME "
      .. "are for compiling the patched source."
  )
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
---@param run texcost.ProgramRun
---@return integer status
local function conclude(job, run)
  local section
  function job.show_budget(result)
    if not job.diverts_output then
      section = "gain"
      common.show(result, nil, { section = "budget" })
    end
  end
  local result, has_failure = require("texcost.profile").measure(job, run)
  local json, folder = job.args.json, job.out.folder
  local is_saved = json and destination.resolve(json) == destination.resolve(folder.result_path)
  -- The program may have written a file of that name meanwhile.
  local is_free, refusal = failure.try(json_file.check, json, "profile", {})
  common.show(
    result,
    is_free and not is_saved and json or nil,
    { html_path = folder.html_path, section = section }
  )
  if not is_free then
    failure.input("%s. The result is in %s", refusal.message, folder.result_path)
  end
  if (result.program.tuned or {}).code then
    local words = { "texcost try", shell_word(folder.path), "--" }
    for _, word in ipairs(job.args.program) do
      words[#words + 1] = shell_word(word, true)
    end
    say("to run the program with these changes: %s", table.concat(words, " "))
  end
  if core.interrupt() then
    return SIGNAL_STATUS + core.interrupt()
  elseif not gate.passes(result, job.args.fail_on) then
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
  local for_source =
    build_flags.read({ include = {}, defines = {}, options = args.options }, not args.tune)
  local request = build_flags.for_ptx(for_source)
  local out_name = require "texcost.profile.out_name"
  local given_out = args.out or ("out/" .. name)
  args.out = out_name.folder(given_out)
  args.json = args.json and out_name.expand(args.json, "--json")
  json_file.check(args.json, "profile", {})
  require("texcost.capture.injection").tools()
  local out <close> = require("texcost.profile.out_folder").open(args.out, args.out ~= given_out)
  local job = { args = args, name = name, out = out, given = { request = request } }
  job.source_flags = for_source
  job.diverts_output = destination.replaces_table(args.json)
  local run = require("texcost.profile.watch").run(job)
  local _ <close> = run.compiling
  return common.after_program(run.status, conclude, job, run)
end

return profile
