-- Drives the executable: $TEXCOST, or build/texcost.
local json = require "dkjson"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"

local texcost = {}

local TIME_LIMIT_S = 300

-- The repository, where busted is started.
texcost.root = path.currentdir()
texcost.executable = path.abspath(os.getenv("TEXCOST") or "build/texcost")

-- options: cwd (default: the repository), env (false unsets a variable), and timeout in seconds,
-- past which the status is 124. One test run shares a private compile cache.
-- Returns { status, stdout, stderr }.
function texcost.run(args, options)
  options = options or {}
  assert(path.isfile(texcost.executable), texcost.executable .. " is missing: run ./dev build")
  local env = tablex.update({ TEXCOST_CACHE_DIR = scratch.shared() .. "/cache" }, options.env or {})
  local argv = { "timeout", "-k", 5, options.timeout or TIME_LIMIT_S, texcost.executable }
  return shell.run(tablex.insertvalues(argv, args), { cwd = options.cwd, env = env })
end

-- Runs with `--json -`, and returns the decoded result (null reads as nil), then what run returns.
-- Fails the test, showing standard error, unless the status is options.status (default 0).
function texcost.json(args, options)
  local run = texcost.run(tablex.insertvalues(tablex.copy(args), { "--json", "-" }), options)
  local expected = options and options.status or 0
  if run.status ~= expected then
    error(("texcost exited with %d, not %d:\n%s"):format(run.status, expected, run.stderr), 2)
  end
  local result, after, problem = json.decode(run.stdout)
  if not result or run.stdout:find("%S", after) then
    error(("texcost printed bad JSON (%s):\n%s"):format(problem or "text follows", run.stdout), 2)
  end
  return result, run
end

return texcost
