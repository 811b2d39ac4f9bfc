-- Contents as a series of strings, so that nothing large is ever whole in memory.

local stream = {}

-- Pieces of 1 MiB take four times as long to make: they outgrow the cache and the allocator's pool.
stream.PIECE_BYTES = 1 << 17

---Streams `count` items in pieces.
---@param count integer
---@param item_bytes integer
---@param make fun(first: integer, count: integer): string `first` counts from 0
---@return texcost.Stream
function stream.generate(count, item_bytes, make)
  local step, first = math.max(1, stream.PIECE_BYTES // item_bytes), 0
  return function()
    if first < count then
      local taken = math.min(step, count - first)
      first = first + taken
      return make(first - taken, taken)
    end
  end
end

---@param source texcost.Stream
---@return fun(bytes: integer): string take gives the next so many bytes
function stream.reader(source)
  local piece, used = "", 0
  return function(bytes)
    local parts = {}
    while bytes > #piece - used do
      parts[#parts + 1] = piece:sub(used + 1)
      bytes = bytes - (#piece - used)
      piece, used = assert(source(), "a stream ended early"), 0
    end
    parts[#parts + 1] = piece:sub(used + 1, used + bytes)
    used = used + bytes
    return #parts == 1 and parts[1] or table.concat(parts)
  end
end

---Pads or trims each row.
---@param source texcost.Stream
---@param rows integer
---@param from integer the bytes in a row of the source
---@param to integer
---@return texcost.Stream
function stream.repitch(source, rows, from, to)
  if from == to then
    return source
  end
  local take, padding = stream.reader(source), ("\0"):rep(to - from)
  return stream.generate(rows, math.max(from, to), function(_, count)
    local parts = {}
    for row = 1, count do
      parts[row] = take(from):sub(1, to) .. padding
    end
    return table.concat(parts)
  end)
end

---Streams one source after another, opening each when its turn comes.
---@param count integer
---@param open fun(index: integer): texcost.Stream
---@return texcost.Stream
function stream.chain(count, open)
  local index, current = 1, open(1)
  return function()
    local piece = current()
    while not piece and index < count do
      index = index + 1
      current = open(index)
      piece = current()
    end
    return piece
  end
end

---@param extents integer[]
---@param first integer? the first axis to count
---@return integer
function stream.product(extents, first)
  local product = 1
  for axis = first or 1, #extents do
    product = product * extents[axis]
  end
  return product
end

return stream
