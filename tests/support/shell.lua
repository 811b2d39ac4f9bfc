-- Runs a program from a list of arguments, and collects what it printed.
local utils = require "pl.utils"

local shell = {}

function shell.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function command_line(argv, options)
  local words = { "cd", shell.quote(options.cwd or "."), "&&" }
  for name, value in pairs(options.env or {}) do
    table.insert(
      words,
      value and "export " .. shell.quote(name .. "=" .. value) or "unset " .. name
    )
    table.insert(words, "&&")
  end
  table.insert(words, "exec")
  for _, word in ipairs(argv) do
    table.insert(words, shell.quote(word))
  end
  return table.concat(words, " ")
end

-- options: cwd, and env (false unsets a variable).
-- Returns { status, stdout, stderr }; a signal gives the status 128 + its number.
function shell.run(argv, options)
  local stderr_path = os.tmpname()
  local command = command_line(argv, options or {})
  local pipe =
    assert(io.popen(("{ %s; } </dev/null 2>%s"):format(command, shell.quote(stderr_path))))
  local stdout = pipe:read("a")
  local _, how, code = pipe:close()
  local stderr = assert(utils.readfile(stderr_path, true))
  os.remove(stderr_path)
  return { status = how == "signal" and 128 + code or code, stdout = stdout, stderr = stderr }
end

return shell
