-- Runs an experiment with $TEXCOST (default build/texcost), and gives its result.
local json = require "dkjson"

local function quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---Ends the program, with texcost's status, if there is no result.
---@param script string
---@param flags string[] more for `texcost run`
---@param command string? in place of `run`
---@param setting string? for its environment, as NAME=VALUE
---@return texcost.Result
return function(script, flags, command, setting)
  local words = { os.getenv("TEXCOST") or "build/texcost", command or "run", script, "--json", "-" }
  if setting then
    words = { "env", setting, table.unpack(words) }
  end
  table.move(flags, 1, #flags, #words + 1, words)
  for index, word in ipairs(words) do
    words[index] = quote(word)
  end
  local output = assert(io.popen(table.concat(words, " ")))
  local result = json.decode(output:read("a"))
  local _, _, status = output:close()
  if not result then
    os.exit(math.max(status, 1))
  end
  return result
end
