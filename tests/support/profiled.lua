-- Runs `texcost profile` on the fake GPU, where free fetches save 75% of a kernel that fetches.
local fake = require "fake"
local json = require "dkjson"
local scratch = require "support.scratch"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local profiled = {}

-- Returns { status, stdout, stderr, text, result, out }. Options: flags, env and out.
function profiled.run(command, options)
  options = options or {}
  local out = options.out or scratch.new()
  local args = tablex.insertvalues({ "profile", "--out", out.root }, options.flags or {})
  table.insert(args, "--")
  local run =
    texcost.run(tablex.insertvalues(args, command), { env = fake.environment(options.env) })
  run.out, run.result = out, out:exists "result.json" and json.decode(out:read "result.json")
  run.text = run.stdout:gsub("%s+", " ")
  return run
end

-- Starts `texcost profile FLAGS -- COMMAND` in a folder, and returns a process of fake.start's.
function profiled.start(folder, flags, command, env)
  local args = tablex.insertvalues({ "profile" }, flags)
  table.insert(args, "--")
  return fake.spawn(folder, tablex.insertvalues(args, command), env)
end

function profiled.kernel(run, name)
  for _, kernel in ipairs(run.result.program.kernels) do
    if kernel.name == name then
      return kernel
    end
  end
end

return profiled
