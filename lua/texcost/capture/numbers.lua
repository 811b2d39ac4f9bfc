-- Whether a replay keeps the program's own addresses and handles. It does wherever a reference may
-- lie in memory, or a word was only guessed to be one. If the script names every reference for
-- certain, they are left free, so that the experiment can be resized and raced against others.

local placement = require "texcost.script.placement"
local reasons = require "texcost.capture.reasons"

local numbers = {}

---@class texcost.KeptNumbers
---@field hidden table<"pointer"|"handle"|"part", boolean> the reasons to keep them
---@field keeps_addresses boolean
---@field handles table<integer, integer> by object; empty unless they are kept
local KeptNumbers = {}
KeptNumbers.__index = KeptNumbers

---@param capture texcost.RawCapture
---@return texcost.KeptNumbers
function numbers.choose(capture)
  local complete, handles = capture.complete[1], {}
  local hidden =
    { pointer = complete.hides_pointers, handle = complete.hides_handles, part = capture.is_cut }
  for _, handle in ipairs(capture.handle) do
    hidden.handle = hidden.handle or handle.guessed
  end
  for index, object in ipairs(hidden.handle and capture.object or {}) do
    handles[index] = object.handle
  end
  local keeps_addresses = hidden.pointer or hidden.part or false
  local kept = { hidden = hidden, keeps_addresses = keeps_addresses, handles = handles }
  return setmetatable(kept, KeptNumbers)
end

---@param buffer texcost.RecordedBuffer
---@return string? source
function KeptNumbers:address(buffer)
  local address = self.keeps_addresses and ("0x%x"):format(buffer.start) or nil
  if address and buffer.start % placement.ALIGNMENT ~= 0 then
    local facts = { address = address, alignment = placement.ALIGNMENT }
    reasons.refuse("unaligned", facts, "the launch")
  end
  return address
end

---@param object integer
---@return integer?
function KeptNumbers:handle(object)
  local handle = self.handles[object]
  if handle and handle > placement.LARGEST_HANDLE then
    reasons.refuse("high-handle", { detail = handle }, "the launch")
  end
  return handle
end

return numbers
