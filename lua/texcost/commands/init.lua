-- `texcost init`: an experiment to fill in.

local common = require "texcost.commands.common"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"

local init = { summary = "Print an experiment for a kernel, to fill in. Needs no GPU." }

---@param parser table
function init.define(parser)
  parser:argument("file", "A .cu or .ptx file."):argname("FILE")
  flags.define_source(parser)
end

---@param args table
---@return integer
function init.main(args)
  local program, request = common.compile(args)
  if program:info().compiler == "cubin" then
    failure.input(
      "machine code does not show which parameters are textures. Give init the kernel's .cu or "
        .. ".ptx file, or record a launch with texcost capture"
    )
  end
  destination.write("-", require("texcost.codegen.scaffold").write(program, request))
  return 0
end

return init
