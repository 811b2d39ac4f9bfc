-- Messages between the supervisor and its worker: a line of JSON each.

local json = require "texcost.result.json"

local channel = {}

---@class texcost.Channel
---@field peer texcost.Peer
---@field private pending string
local Channel = {}
Channel.__index = Channel

---Strings keep their bytes, since a path need not be UTF-8.
---@param message table
function Channel:send(message)
  self.peer:send(json.encode(message, true) .. "\n")
end

---@param seconds number
---@return table|false|nil message false if none came in time, and nil if none ever will
function Channel:receive(seconds)
  while not self.pending:find("\n", 1, true) do
    local bytes = self.peer:receive(seconds)
    if not bytes or bytes == "" then
      return bytes and false
    end
    self.pending = self.pending .. bytes
  end
  local ending = self.pending:find("\n", 1, true)
  local line = self.pending:sub(1, ending)
  self.pending = self.pending:sub(ending + 1)
  return json.decode(line)
end

---@param peer texcost.Peer
---@return texcost.Channel
function channel.new(peer)
  return setmetatable({ peer = peer, pending = "" }, Channel)
end

return channel
