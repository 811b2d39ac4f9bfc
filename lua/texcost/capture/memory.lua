-- The contents of a recorded buffer, before and after the launch. The record holds all of the
-- first, and only the changed stretches of the second.

local memory = {}

local PIECE = 1 << 20

---An allocation, or a part of one.
---@class texcost.RecordedBuffer
---@field file string
---@field start integer its address in the program
---@field offset integer where it begins in its files
---@field bytes integer
---@field host boolean it lay in the host's memory
---@field pool boolean it may be cut into parts
---@field changes { offset: integer, bytes: integer }[] of the whole allocation, in order

---@param capture texcost.RawCapture
---@param buffer texcost.RecordedBuffer
---@param moment "before"|"after"
---@return string
function memory.path(capture, buffer, moment)
  return ("%s/%s.%s"):format(capture.folder, buffer.file, moment)
end

---@param capture texcost.RawCapture
---@param buffer texcost.RecordedBuffer
---@param moment "before"|"after"
---@return texcost.Stream
function memory.stream(capture, buffer, moment)
  local changes = moment == "after" and buffer.changes or {}
  local at, stop, next_change = buffer.offset, buffer.offset + buffer.bytes, 1
  return function()
    while changes[next_change] and changes[next_change].offset + changes[next_change].bytes <= at do
      next_change = next_change + 1
    end
    local change = changes[next_change] or { offset = stop }
    local is_changed = change.offset <= at
    if at < stop then
      local last = is_changed and change.offset + change.bytes or change.offset
      local path = memory.path(capture, buffer, is_changed and "after" or "before")
      local file <close> = assert(io.open(path, "rb"))
      assert(file:seek("set", at))
      local piece = assert(file:read(math.min(last, stop, at + PIECE) - at))
      at = at + #piece
      return piece
    end
  end
end

---@param capture texcost.RawCapture
---@param buffer texcost.RecordedBuffer
---@return boolean
function memory.starts_as_zeros(capture, buffer)
  for piece in memory.stream(capture, buffer, "before") do
    if piece ~= ("\0"):rep(#piece) then
      return false
    end
  end
  return true
end

---@param buffer texcost.RecordedBuffer
---@return boolean
function memory.is_changed(buffer)
  for _, change in ipairs(buffer.changes) do
    if
      change.offset < buffer.offset + buffer.bytes
      and buffer.offset < change.offset + change.bytes
    then
      return true
    end
  end
  return false
end

return memory
