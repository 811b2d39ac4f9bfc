-- Where the copies in a capture's folder `source` came from. A patch is for the originals.

local core = require "texcost.core"
local json = require "texcost.result.json"

local origin = {}

local FILE = "source-origin.json"

---@param capture string its folder
---@param places table<string, string> of the copies, from there, by the path of each original
---@param built_ns integer? when the program was built; 0 if that is not known
function origin.write(capture, places, built_ns)
  local original, place = next(places)
  if original and place then
    local folder = original:sub(1, #original - #place + #"source")
    local facts = { folder = folder, built_ns = tostring(built_ns or 0) }
    core.write_file(capture .. "/" .. FILE, json.encode(facts, true) .. "\n")
  end
end

---@param path string absolute
---@return string? original nil if the file is no such copy
---@return integer? built_ns nil if it is not known
function origin.of(path)
  for before, after in path:gmatch("()/source%f[/]()") do
    local file <close> = io.open(path:sub(1, before --[[@as integer]]) .. FILE, "rb")
    local facts = file and json.decode(file:read("a") or "")
    if type(facts) == "table" and type(facts.folder) == "string" then
      local built_ns = math.tointeger(tonumber(facts.built_ns))
      return facts.folder .. path:sub(after --[[@as integer]]), built_ns ~= 0 and built_ns or nil
    end
  end
  return nil
end

return origin
