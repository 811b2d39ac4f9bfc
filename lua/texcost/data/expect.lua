-- Compares what a run wrote with what the script says it should.

local core = require "texcost.core"
local failure = require "texcost.failure"
local save = require "texcost.data.save"
local stream = require "texcost.data.stream"

local expect = {}

-- Of the buffer's largest value, by bits: room for sums that atomics add in another order.
local TOLERANCE = { [16] = 2 ^ -8, [32] = 1e-5, [64] = 1e-12 }

---@param buffer texcost.NamedBuffer
---@param read texcost.Read
---@return integer unequal
---@return number worst
---@return number magnitude
local function compare_stream(buffer, read)
  local take, unequal, worst, magnitude = stream.reader(save.stream(buffer, read)), 0, 0, 0
  for piece in buffer.expect() do
    local count, difference, largest = core.compare_scalars(buffer.element, piece, take(#piece))
    unequal = unequal + count
    worst, magnitude = math.max(worst, difference), math.max(magnitude, largest)
  end
  return unequal, worst, magnitude
end

---@param buffer texcost.NamedBuffer
---@param read texcost.Read
---@return integer unequal
---@return number worst
---@return number magnitude
local function compare_sample(buffer, read)
  local unequal, worst, magnitude, unit = 0, 0, 0, buffer.element.bits // 8
  for _, part in ipairs(buffer.expected_parts) do
    if
      buffer.pitch ~= buffer.size[1] * buffer.element.bytes
      or part.offset % unit ~= 0
      or part.bytes % unit ~= 0
    then
      failure.input("%s: ranges must be of whole values, in a buffer with no padding", buffer.name)
    end
    local file <close> = assert(io.open(part.path, "rb"))
    assert(file:seek("set", part.position))
    local count, difference, largest = core.compare_scalars(
      buffer.element,
      file:read(part.bytes),
      read(buffer.index, part.offset, part.bytes)
    )
    unequal = unequal + count
    worst, magnitude = math.max(worst, difference), math.max(magnitude, largest)
  end
  return unequal, worst, magnitude
end

---@param buffer texcost.NamedBuffer
---@param read texcost.Read
---@param compare texcost.Compare
---@return boolean matches
---@return string detail
local function compare_one(buffer, read, compare)
  local stored, name =
    buffer.element, (buffer.expects_sample and "a sample of " or "") .. buffer.name
  local unequal, worst, magnitude
  if buffer.expects_sample then
    unequal, worst, magnitude = compare_sample(buffer, read)
  elseif buffer.expected_parts and buffer.pitch == buffer.size[1] * stored.bytes then
    local expected = { parts = buffer.expected_parts, kind = stored.kind, bits = stored.bits }
    expected.bytes = stream.product(buffer.size) * stored.bytes
    unequal, worst, magnitude = compare(buffer.index, expected)
  else
    unequal, worst, magnitude = compare_stream(buffer, read)
  end
  if unequal == 0 then
    return true, name .. " is bit-equal"
  elseif stored.kind == "float" and worst <= TOLERANCE[stored.bits] * magnitude then
    return true, ("%s is equal within rounding (off by at most %.3g)"):format(name, worst)
  end
  local total = stream.product(buffer.size) * stored.channels
  if buffer.expects_sample then
    return false, ("%s differs in %d values, by up to %.3g"):format(name, unequal, worst)
  end
  return false,
    ("%s differs in %d of %d values, by up to %.3g"):format(buffer.name, unequal, total, worst)
end

---@class texcost.Comparison
---@field index integer the buffer's
---@field matches boolean
---@field detail string
---@field is_racy boolean? two runs on the same data leave it different

---@param buffers texcost.NamedBuffer[]
---@param read texcost.Read
---@param compare texcost.Compare
---@return texcost.Comparison[] one for each buffer that expects something
function expect.compare(buffers, read, compare)
  local comparisons = {}
  for _, buffer in ipairs(buffers) do
    if buffer.expect then
      local matches, detail = compare_one(buffer, read, compare)
      table.insert(comparisons, { index = buffer.index, matches = matches, detail = detail })
    end
  end
  return comparisons
end

---A difference in a racy buffer shows nothing, either way.
---@param comparisons texcost.Comparison[]
---@return "passed"|"failed"|"not-checkable" outcome
---@return string detail
function expect.judge(comparisons)
  local outcome, details = "passed", {}
  for index, each in ipairs(comparisons) do
    details[index] = each.detail
    if not each.matches and each.is_racy then
      details[index] = each.detail .. ", but depends on the order of threads: two runs differ too"
      outcome = outcome == "failed" and outcome or "not-checkable"
    elseif not each.matches then
      outcome = "failed"
    end
  end
  return outcome, table.concat(details, "; ")
end

return expect
