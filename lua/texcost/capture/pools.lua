-- Cuts large allocations, such as the blocks of PyTorch's and CuPy's pools, down to the parts that
-- a launch uses. Each part becomes a buffer at the address that it had.

local memory = require "texcost.capture.memory"
local windows = require "texcost.capture.windows"

local pools = {}

-- Parts that lie nearer than this are joined, and further ones too while there are too many.
local LEAST_GAP, MOST_PARTS = 1 << 20, 32

-- A replay takes longer over this many zeros than it takes to find out that they can go.
local MOST_KEPT_ZEROS = 1 << 30

---Offsets in an allocation: the first byte, and the one after the last.
---@alias texcost.Stretch { [1]: integer, [2]: integer }

---What a launch touched.
---@class texcost.Touches
---@field chunk_bytes integer
---@field any fun(address: integer, bytes: integer): boolean whether it touched a chunk of these

---@param stretches texcost.Stretch[]
---@param gap integer
---@return texcost.Stretch[]
local function join(stretches, gap)
  table.sort(stretches, function(a, b)
    return a[1] < b[1]
  end)
  local joined = {}
  for _, stretch in ipairs(stretches) do
    local last = joined[#joined]
    if last and stretch[1] - last[2] < gap then
      last[2] = math.max(last[2], stretch[2])
    else
      joined[#joined + 1] = { stretch[1], stretch[2] }
    end
  end
  return #joined > MOST_PARTS and join(joined, 2 * gap) or joined
end

---The whole chunks around some bytes, as far as they lie in the allocation.
---@param buffer texcost.RecordedBuffer
---@param unit integer
---@param offset integer
---@param bytes integer
---@return texcost.Stretch
local function around(buffer, unit, offset, bytes)
  local first, past = buffer.start + offset, buffer.start + offset + bytes
  return {
    math.max(0, first // unit * unit - buffer.start),
    math.min(buffer.bytes, -(-past // unit) * unit - buffer.start),
  }
end

---@param buffer texcost.RecordedBuffer
---@param touches texcost.Touches
---@return texcost.Stretch[] chunks that were touched
local function touched(buffer, touches)
  local chunks, unit, at, past = {}, touches.chunk_bytes, 0, buffer.bytes
  while at < past do
    local chunk = around(buffer, unit, at, 1)
    chunks[#chunks + 1] = touches.any(buffer.start + at, 1) and chunk or nil
    at = chunk[2]
  end
  return chunks
end

---False if the launch changed something that has no mark, so that the marks miss something.
---@param buffer texcost.RecordedBuffer
---@param touches texcost.Touches
---@return boolean
function pools.explain_changes(buffer, touches)
  for _, change in ipairs(buffer.changes) do
    if not touches.any(buffer.start + change.offset, change.bytes) then
      return false
    end
  end
  return true
end

---@param capture texcost.RawCapture
---@param index integer
---@param unit integer
---@param used texcost.Stretch[] by the launch's loads and stores; gets more
---@return texcost.Stretch[]? parts nil if they are too much of the allocation
local function choose_parts(capture, index, unit, used)
  local buffer = capture.buffer[index]
  for _, pointer in ipairs(capture.pointer) do
    if pointer.buffer == index then
      used[#used + 1] = around(buffer, unit, math.min(pointer.offset, buffer.bytes - 1), 1)
    end
  end
  for _, object in ipairs(capture.object) do
    if object.buffer == index then
      used[#used + 1] = around(buffer, unit, object.offset, object.bytes)
    end
  end
  local parts, kept = join(used, LEAST_GAP), 0
  for _, part in ipairs(parts) do
    kept = kept + part[2] - part[1]
  end
  return kept <= buffer.bytes // 2 and parts or nil
end

---Not if what the launch changed and what its textures show is too much already. Nor for zeros
---that it left alone, which take no room, as in the first step of a solver.
---@param capture texcost.RawCapture
---@param index integer
---@param is_needed boolean the capture is too large as it is
---@return boolean
local function is_worth_cutting(capture, index, is_needed)
  local buffer, changed = capture.buffer[index], {}
  for place, change in ipairs(buffer.changes) do
    changed[place] = { change.offset, change.offset + change.bytes }
  end
  local is_idle = not changed[1] and memory.file(capture, buffer, "before").zeros
  if is_idle and not is_needed and buffer.bytes <= MOST_KEPT_ZEROS then
    return false
  end
  return choose_parts(capture, index, 1, changed) ~= nil
end

---@param capture texcost.RawCapture
---@param is_needed boolean the capture is too large as it is
---@return integer bytes of the allocations for which the launch should be replayed with marks
function pools.bytes_to_cut(capture, is_needed)
  local bytes = 0
  for index, buffer in ipairs(capture.buffer) do
    if buffer.allocation or buffer.pool and is_worth_cutting(capture, index, is_needed) then
      bytes = bytes + buffer.bytes
    end
  end
  return bytes
end

---Replaces the capture's large allocations with their parts.
---@param capture texcost.RawCapture
---@param touches texcost.Touches
---@return integer dropped bytes
function pools.cut(capture, touches)
  local parts, dropped = {}, 0
  for index, buffer in ipairs(capture.buffer) do
    local used = buffer.pool and pools.explain_changes(buffer, touches) and touched(buffer, touches)
    local chosen = used and choose_parts(capture, index, touches.chunk_bytes, used)
    parts[index], dropped = {}, dropped + buffer.bytes
    for place, part in ipairs(chosen or { { 0, buffer.bytes } }) do
      local own = { start = buffer.start + part[1], offset = part[1], bytes = part[2] - part[1] }
      parts[index][place] = setmetatable(own, { __index = buffer })
      dropped = dropped - own.bytes
    end
  end
  windows.replace_buffers(capture, parts)
  capture.is_cut = capture.is_cut or dropped > 0
  return dropped
end

return pools
