-- The command line: which command, and what exit status.

local core = require "texcost.core"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local say = require "texcost.say"

local cli = {}

---@class texcost.Command
---@field summary string
---@field define fun(parser: table) adds its arguments
---@field main fun(args: table): integer gives the exit status

local COMMANDS =
  { "profile", "try", "run", "tune", "stats", "init", "report", "compare", "selfcheck", "capture" }
local SHELLS = { bash = true, zsh = true, fish = true }
local STATUS = { system = 1, fault = 1, input = 2, ["no-gpu"] = 3 }

---@param name string
---@return texcost.Command
local function command(name)
  return (require("texcost.commands." .. name))
end

---@return table
local function make_parser()
  local parser = require("argparse")("texcost", "How much time do a CUDA kernel's textures cost?")
  parser:command_target("command"):help_max_width(80)
  parser:flag("--version", "Show the version and exit."):action(function()
    print("texcost " .. core.version)
    os.exit(0, true)
  end)
  for _, name in ipairs(COMMANDS) do
    local summary = command(name).summary
    command(name).define(parser:command(name, summary):summary(summary))
  end
  return parser
end

---@param arguments string[]
---@return integer
local function dispatch(arguments)
  -- Two commands are left out of the help: the supervisor runs one, and the build the other.
  if arguments[1] == "worker" and #arguments == 2 then
    return require("texcost.run.worker").main(math.tointeger(arguments[2]) or 0)
  elseif arguments[1] == "completions" and #arguments == 2 and SHELLS[arguments[2]] then
    io.stdout:write(require("texcost.completions").write(make_parser(), arguments[2]))
    return 0
  end
  local parsed, args = make_parser():pparse(flags.join_options(arguments))
  if not parsed then
    local topic = ""
    for _, name in ipairs(COMMANDS) do
      topic = arguments[1] == name and name .. " " or topic
    end
    failure.input("%s\nSee `texcost %s--help`.", args, topic)
  end
  return command(args.command).main(args)
end

---@param arguments string[]
---@return integer status
function cli.main(arguments)
  local ok, outcome = failure.try(dispatch, arguments)
  if ok then
    return outcome
  end
  say("%s", outcome.message)
  return STATUS[outcome.kind] or 1
end

return cli
