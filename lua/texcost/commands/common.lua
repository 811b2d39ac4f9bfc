-- What several commands do alike: compile the file that they were given, and show a result.

local build_flags = require "texcost.commands.build_flags"
local compilers = require "texcost.run.compilers"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local json_file = require "texcost.output.json_file"
local say = require "texcost.say"

local common = {}

---Compiles the file that a command was given.
---@param args table
---@param skips_types boolean? see texcost.CompileRequest
---@return texcost.Program
---@return texcost.CompileRequest
function common.compile(args, skips_types)
  local request = build_flags.read(args, args.file:lower():find("%.ptx$") ~= nil)
  request.source = core.real_path(args.file) or args.file
  request.compiler, request.arch = "auto", args.arch or compilers.DEFAULT_ARCH
  request.kernels, request.skips_types = { args.kernel }, skips_types
  return core.compile(request), request
end

---@return boolean
function common.has_colour()
  return core.is_terminal("stdout") and (os.getenv("NO_COLOR") or "") == ""
end

---Prints a result, and writes it as JSON if that was asked for.
---@param result texcost.Result
---@param json string? the value of --json
---@param options texcost.TerminalOptions?
function common.show(result, json, options)
  if json then
    json_file.write(json, result)
  end
  if not destination.replaces_table(json) then
    options = options or {}
    options.colour = common.has_colour()
    destination.write("-", require("texcost.report.terminal").render(result, options))
  end
end

---Finishes a command that ran a program. If the program failed, its status stands whatever
---becomes of the rest.
---@param status integer the program's
---@param conclude fun(...): integer? gives the command's own status, if that is not 0
---@param ... any
---@return integer status
function common.after_program(status, conclude, ...)
  local done, outcome = failure.try(conclude, ...)
  if not done and status == 0 then
    error(outcome, 0)
  elseif not done then
    say("%s", outcome.message)
  end
  return status == 0 and outcome or status
end

return common
