-- A pool that is too large to record whole, such as JAX's, is recorded as windows around the
-- pointers into it. They stand for it only if the launch touches nothing else of it.

local windows = {}

-- A replay maps whole pages, so it can touch a little beside a window, and faults further out.
-- A mark out there is that of other memory, such as a global, which may lie anywhere in a replay.
local MARGIN_BYTES = 32 << 20

---@class texcost.Window: texcost.RecordedBuffer
---@field allocation texcost.RecordedBuffer

---Points each fact that names an allocation and an offset at the part that holds that address.
---@param capture texcost.RawCapture
---@param parts texcost.RecordedBuffer[][] of each allocation, in the order of their addresses
function windows.replace_buffers(capture, parts)
  local all, first_parts = {}, {}
  for index, own in ipairs(parts) do
    first_parts[index] = #all + 1
    table.move(own, 1, #own, #all + 1, all)
  end
  for _, facts in ipairs { capture.pointer, capture.object } do
    for _, fact in ipairs(facts) do
      local index = first_parts[fact.buffer]
      local address = index and capture.buffer[fact.buffer].start + fact.offset
      while index and address > all[index].start + all[index].bytes do
        index = index + 1
      end
      if index then
        fact.buffer, fact.offset = index, address - all[index].start
      end
    end
  end
  capture.buffer = all
end

---Puts the windows in the place of their pools.
---@param capture texcost.RawCapture
---@return texcost.Window[][] of each such pool, in the order of their addresses
function windows.substitute(capture)
  local parts, pools = {}, {}
  for _, window in ipairs(capture.window) do
    local pool = capture.buffer[window.buffer]
    if not parts[window.buffer] then
      parts[window.buffer] = {}
      pools[#pools + 1] = parts[window.buffer]
    end
    window.allocation = pool
    table.insert(parts[window.buffer], setmetatable(window, { __index = pool }))
  end
  for index, buffer in ipairs(capture.buffer) do
    parts[index] = parts[index] or { buffer }
    table.sort(parts[index], function(a, b)
      return a.start < b.start
    end)
  end
  windows.replace_buffers(capture, parts)
  capture.is_cut = #pools > 0
  return pools
end

---Whether a replay that did not fault touched a pool outside its windows.
---@param own texcost.Window[] of one pool
---@param touches texcost.Touches
---@return boolean
function windows.miss_a_touch(own, touches)
  local pool = own[1].allocation
  for index, window in ipairs(own) do
    local earlier, later, past = own[index - 1], own[index + 1], window.start + window.bytes
    local gap_before = window.start - (earlier and earlier.start + earlier.bytes or pool.start)
    local gap_after = (later and later.start or pool.start + pool.bytes) - past
    local before, after = math.min(gap_before, MARGIN_BYTES), math.min(gap_after, MARGIN_BYTES)
    if touches.any(window.start - before, before) or touches.any(past, after) then
      return true
    end
  end
  return false
end

return windows
