-- Where a program was seen to change the texels of the textures that a change copies.

local core = require "texcost.core"
local names = require "texcost.plan.names"
local paths = require "texcost.project.paths"
local system = require "texcost.cxx.system"

local writes = {}

local MOST_CALLS, MOST_PLACES = 3, 8

---@param fact texcost.Fact a `write` of harness/capture/recording/facts.h
---@param readers { kernel: string, number: integer?, offset: integer? }[]
---@return boolean
local function concerns(fact, readers)
  for _, reader in ipairs(readers) do
    local is_unknown = fact.parameter == 0 or not reader.number
    local is_handle = fact.parameter == reader.number and fact.offset == (reader.offset or 0)
    if names.spelt(fact.name) == names.spelt(reader.kernel) and (is_unknown or is_handle) then
      return true
    end
  end
  return false
end

---@param frames string
---@param folder string
---@param known table<string, { file: string, line: integer }[]> by frame
---@return string[] the user's lines, each called from the next
local function calls_of(frames, folder, known)
  local calls = {}
  for frame, address, binary in frames:gmatch("((%d+) ([^\31]*))\31") do
    known[frame] = known[frame] or core.host_lines(binary, math.tointeger(address) or 0)
    for _, line in ipairs(known[frame]) do
      local path = core.real_path(line.file)
      if path and not system.owns(path) and #calls < MOST_CALLS then
        local short = paths.is_inside(folder, path) and paths.relative(folder, path) or path
        local call = short .. ":" .. line.line
        calls[#calls + 1] = call ~= calls[#calls] and call or nil
      end
    end
    if #calls == MOST_CALLS then
      break
    end
  end
  return calls
end

---@param facts texcost.Fact[]
---@param host texcost.HostEdit
---@param folder string from which files are named
---@return string[] places none without debug information
function writes.places(facts, host, folder)
  local places, seen, known = {}, { [""] = true }, {}
  for _, fact in ipairs(facts) do
    if #places < MOST_PLACES and concerns(fact, host.readers) then
      local place = table.concat(calls_of(fact.frames, folder, known), ", from ")
      places[#places + 1], seen[place] = not seen[place] and place or nil, true
    end
  end
  return places
end

return writes
