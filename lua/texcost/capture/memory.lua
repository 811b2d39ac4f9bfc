-- The contents of a recorded buffer or array, before and after the launch. The recording holds all
-- of the first, and only the changed stretches of the second.

local memory = {}

local PIECE = 1 << 20

---Some bytes of a recorded buffer or array.
---@class texcost.RecordedBytes
---@field file string by which facts name the whole
---@field before string the file with its first contents
---@field offset integer where these bytes begin in the whole
---@field bytes integer
---@field changes { offset: integer, bytes: integer }[] of the whole, in order

---An allocation, or a part of one.
---@class texcost.RecordedBuffer: texcost.RecordedBytes
---@field start integer its address in the program
---@field host boolean it lay in the host's memory
---@field pool boolean it may be cut into parts
---@field allocation texcost.RecordedBuffer? the pool, if this is one of its windows

---@alias texcost.Moment "before"|"after"

---Gives the facts of buffers, windows and arrays what makes them texcost.RecordedBytes.
---@param capture texcost.RawCapture
function memory.prepare(capture)
  local changes = {}
  for kind, suffix in pairs { buffer = ".before", window = ".before", array = "" } do
    for _, fact in ipairs(capture[kind]) do
      fact.before, fact.offset, fact.changes = fact.file .. suffix, 0, {}
      changes[fact.file] = fact.changes
    end
  end
  for _, change in ipairs(capture.change) do
    table.insert(changes[change.file], change)
  end
end

---@class texcost.RecordedFile
---@field path string
---@field room integer bytes before the data
---@field bytes integer? of data, if the file is large
---@field zeros boolean? it is known to hold nothing else
---@field partial boolean? it lacks data that the launch did not change

---@param capture texcost.RawCapture
---@param recorded texcost.RecordedBytes
---@param moment texcost.Moment
---@return texcost.RecordedFile
function memory.file(capture, recorded, moment)
  local name = moment == "before" and recorded.before or recorded.file .. ".after"
  local file = { path = capture.folder .. "/" .. name }
  for _, large in ipairs(capture.large) do
    if large.file == name then
      return setmetatable(file, { __index = large })
    end
  end
  file.room = 0
  return file
end

---@param capture texcost.RawCapture
---@param recorded texcost.RecordedBytes
---@param moment texcost.Moment
---@return texcost.Stream
function memory.stream(capture, recorded, moment)
  local changes = moment == "after" and recorded.changes or {}
  local before, after =
    memory.file(capture, recorded, "before"), memory.file(capture, recorded, "after")
  local at, stop, next_change = recorded.offset, recorded.offset + recorded.bytes, 1
  return function()
    while changes[next_change] and changes[next_change].offset + changes[next_change].bytes <= at do
      next_change = next_change + 1
    end
    local change = changes[next_change] or { offset = stop }
    local is_changed = change.offset <= at
    if at < stop then
      local last = is_changed and change.offset + change.bytes or change.offset
      local from = is_changed and after or before
      local file <close> = assert(io.open(from.path, "rb"))
      assert(file:seek("set", from.room + at))
      local piece = assert(file:read(math.min(last, stop, at + PIECE) - at))
      at = at + #piece
      return piece
    end
  end
end

---@param capture texcost.RawCapture
---@param recorded texcost.RecordedBytes
---@return boolean
function memory.starts_as_zeros(capture, recorded)
  local file = memory.file(capture, recorded, "before")
  if file.zeros or file.bytes == recorded.bytes then
    return file.zeros == true
  end
  for piece in memory.stream(capture, recorded, "before") do
    if piece ~= ("\0"):rep(#piece) then
      return false
    end
  end
  return true
end

---@param recorded texcost.RecordedBytes
---@return boolean
function memory.is_changed(recorded)
  for _, change in ipairs(recorded.changes) do
    if
      change.offset < recorded.offset + recorded.bytes
      and recorded.offset < change.offset + change.bytes
    then
      return true
    end
  end
  return false
end

return memory
