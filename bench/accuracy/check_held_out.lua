-- Holds the kernels of held_out.cu to selfcheck's bounds, and fails if they miss one:
--   lua5.4 bench/accuracy/check_held_out.lua [--counters, or other flags of texcost run]
local here = arg[0]:match("^(.*)/") or "."
package.path = ("%s/?.lua;%s/../../lua/?.lua;%s"):format(here, here, package.path)

local known = require "texcost.result.known"
local measure = require "measure"
local terminal = require "texcost.report.terminal"

local result = known.reduce(measure(here .. "/held_out.lua", arg))
io.write(terminal.render(result, {}))
local shortfalls = known.shortfalls(result)
print(#shortfalls == 0 and "Every bound is met." or table.concat(shortfalls, "\n"))
os.exit(#shortfalls == 0)
