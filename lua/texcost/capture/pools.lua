-- Cuts large allocations, such as the blocks of PyTorch's and CuPy's pools, down to the parts that
-- a launch uses. Each part becomes a buffer at the address that it had.

local pools = {}

-- Parts that lie nearer than this are joined, and further ones too while there are too many.
local LEAST_GAP, MOST_PARTS = 1 << 20, 32

---Offsets in an allocation: the first byte, and the one after the last.
---@alias texcost.Stretch { [1]: integer, [2]: integer }

---What a launch touched.
---@class texcost.Touches
---@field chunk_bytes integer
---@field has fun(address: integer): boolean whether it touched the chunk that holds an address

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
---@param offset integer
---@param bytes integer
---@return texcost.Stretch[] chunks that were touched, among those around these bytes
local function touched(buffer, touches, offset, bytes)
  local chunks, unit = {}, touches.chunk_bytes
  local at, past = table.unpack(around(buffer, unit, offset, bytes))
  while at < past do
    local chunk = around(buffer, unit, at, 1)
    chunks[#chunks + 1] = touches.has(buffer.start + at) and chunk or nil
    at = chunk[2]
  end
  return chunks
end

---@param capture texcost.RawCapture
---@param index integer
---@param touches texcost.Touches
---@return texcost.Stretch[]? parts nil if the allocation should stay whole
local function choose_parts(capture, index, touches)
  local buffer, unit = capture.buffer[index], touches.chunk_bytes
  -- A change that no mark explains shows that the marks miss something.
  for _, change in ipairs(buffer.changes) do
    if #touched(buffer, touches, change.offset, change.bytes) == 0 then
      return nil
    end
  end
  local used = touched(buffer, touches, 0, buffer.bytes)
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

---Points each fact that names an allocation and an offset at the part that holds the offset.
---@param facts texcost.Fact[]
---@param parts texcost.RecordedBuffer[]
---@param first_parts integer[] by allocation
local function redirect(facts, parts, first_parts)
  for _, fact in ipairs(facts) do
    local index = first_parts[fact.buffer]
    while index and fact.offset > parts[index].offset + parts[index].bytes do
      index = index + 1
    end
    if index then
      fact.buffer, fact.offset = index, fact.offset - parts[index].offset
    end
  end
end

---@param capture texcost.RawCapture
---@return integer bytes of the allocations that are worth cutting
function pools.bytes(capture)
  local bytes = 0
  for _, buffer in ipairs(capture.buffer) do
    bytes = bytes + (buffer.pool and buffer.bytes or 0)
  end
  return bytes
end

---Replaces the capture's large allocations with their parts.
---@param capture texcost.RawCapture
---@param touches texcost.Touches
---@return integer dropped bytes
function pools.cut(capture, touches)
  local parts, first_parts, dropped = {}, {}, 0
  for index, buffer in ipairs(capture.buffer) do
    local chosen = buffer.pool and choose_parts(capture, index, touches)
    first_parts[index], dropped = #parts + 1, dropped + buffer.bytes
    for _, part in ipairs(chosen or { { 0, buffer.bytes } }) do
      local own = { start = buffer.start + part[1], offset = part[1], bytes = part[2] - part[1] }
      parts[#parts + 1] = setmetatable(own, { __index = buffer })
      dropped = dropped - own.bytes
    end
  end
  redirect(capture.pointer, parts, first_parts)
  redirect(capture.object, parts, first_parts)
  capture.buffer, capture.is_cut = parts, dropped > 0
  return dropped
end

return pools
