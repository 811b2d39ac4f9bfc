-- Turns a `data` or `expect` field (a number, list, function, tc.random, tc.file or tc.bytes) into
-- a stream of stored elements.

local core = require "texcost.core"
local element = require "texcost.data.element"
local execute = require "texcost.script.execute"
local file = require "texcost.script.file"
local file_shape = require "texcost.script.file_shape"
local object = require "texcost.script.object"
local parts = require "texcost.data.parts"
local place = require "texcost.script.place"
local stream = require "texcost.data.stream"

local contents = {}

---@class texcost.DataTarget what is to be filled
---@field element texcost.Element
---@field extents integer[] x first; layers and faces are the last
---@field fail fun(format: string, ...: any): any it never returns
---@field at texcost.Place
---@field is_expected boolean?

---@class texcost.Contents
---@field open fun(key: integer): texcost.Stream `key` is each object's own seed for random data
---@field origin (fun(): string?)? equal only for equal contents; nil if that cannot be told
---@field parts texcost.Part[]? the same, if they lie plainly in files or are zeros
---@field is_sample boolean? what its parts leave out is unknown
---@field can_fail boolean? an input error may show only when they are read
---@field paths string[]? of the data files

---@type table<string, fun(data: any, target: texcost.DataTarget): texcost.Contents>
local KINDS = {}

---@param stored texcost.Element
---@param value any
---@return string
local function range_problem(stored, value)
  local expected = element.expectation(stored)
  return ("expected %s for %s, found %s"):format(expected, stored.scalar, object.describe(value))
end

---@param target texcost.DataTarget
---@param make fun(first: integer, count: integer, key: integer): string
---@return texcost.Contents
local function generated(target, make)
  local function open(key)
    local elements = stream.product(target.extents)
    return stream.generate(elements, target.element.bytes, function(first, count)
      return make(first, count, key)
    end)
  end
  return { open = open }
end

---@param target texcost.DataTarget
---@return string
local function shape_of(target)
  return table.concat(target.extents, "x") .. " of " .. target.element.name
end

function KINDS.number(value, target)
  local stored = target.element
  local scalar = core.pack_scalars(stored, { value }, 1)
    or target.fail("%s", range_problem(stored, value))
  local made = generated(target, function(_, count)
    return scalar:rep(count * stored.channels)
  end)
  made.parts = not scalar:find("[^\0]") and {} or nil
  return made
end

---@param bytes string
---@param target texcost.DataTarget
---@return texcost.Contents
local function from_string(bytes, target)
  local size = target.element.bytes
  return generated(target, function(first, count)
    return bytes:sub(first * size + 1, (first + count) * size)
  end)
end

-- Packed at once: that checks each value, and the script is free to reuse its list.
function KINDS.table(list, target)
  local stored = target.element
  local scalars = stream.product(target.extents) * stored.channels
  if #list ~= scalars then
    local shape = shape_of(target)
    target.fail("expected a flat list of %d numbers for %s, found %d", scalars, shape, #list)
  end
  local bytes, index = core.pack_scalars(stored, list, scalars)
  bytes = bytes or target.fail("item %d: %s", index, range_problem(stored, list[index]))
  return from_string(bytes, target)
end

function KINDS.bytes(raw, target)
  local bytes = stream.product(target.extents) * target.element.bytes
  if #raw.bytes ~= bytes then
    target.fail("expected %d bytes, found %d", bytes, #raw.bytes)
  end
  return from_string(raw.bytes, target)
end

function KINDS.file(source, target)
  local stored, extents = target.element, target.extents
  local open = file_shape.opener(source, stored, extents)
  local list = file.parts(source, stored, stream.product(extents) * stored.bytes)
  local is_sample = source.ranges and not source.patch
  if is_sample and not target.is_expected then
    target.fail("a file with ranges and no patch is only for `expect`")
  end
  return {
    open = source.patch and function()
      return parts.stream(assert(list), stored.bytes)
    end or open,
    parts = list,
    is_sample = is_sample,
    origin = function()
      local identity = file.identity(source)
      return identity and shape_of(target) .. " " .. identity
    end,
    can_fail = not source.header.is_raw or source.header.is_compressed,
    paths = source.paths,
  }
end

---@param random texcost.Random
---@param stored texcost.Element
---@return number min
---@return number max
local function random_range(random, stored)
  local min, max = 0, 1
  if stored.kind ~= "float" then
    min, max = element.range(stored)
  end
  min, max = random.min or min, random.max or max
  for _, bound in ipairs { min, max } do
    if not core.pack_scalars(stored, { bound }, 1) then
      place.fail(random.at, "tc.random: %s", range_problem(stored, bound))
    end
  end
  local wraps = stored.kind == "unsigned" and stored.bits == 64 and max < 0
  if min > max and not wraps then
    place.fail(random.at, "tc.random: min (%s) is above max (%s)", min, max)
  end
  return min, max
end

function KINDS.random(random, target)
  local stored = target.element
  local min, max = random_range(random, stored)
  local made = generated(target, function(first, count, key)
    -- A script's seeds become odd keys and the default keys even ones, so the two never collide.
    key = random.seed and 2 * random.seed + 1 or 2 * key
    local channels = stored.channels
    return core.random_scalars(stored, key, min, max, first * channels, count * channels)
  end)
  function made.origin()
    return ("%s %q %q %s"):format(shape_of(target), min, max, random.seed)
  end
  return made
end

---@param extents integer[]
---@param index integer
---@return integer x
---@return integer y
---@return integer z
local function coordinates(extents, index)
  local width, height = extents[1], extents[2] or 1
  return index % width, index // width % height, index // (width * height)
end

---@param at texcost.Place
---@param target texcost.DataTarget
---@param index integer
---@param problem string
local function fail_at(at, target, index, problem)
  local x, y, z = coordinates(target.extents, index)
  place.fail(at, "the data function at (%d, %d, %d): %s", x, y, z, problem)
end

---@param action function
---@param at texcost.Place
---@param target texcost.DataTarget
---@param first integer
---@param count integer
---@return any[]
local function tabulate(action, at, target, first, count)
  local channels, width, height = target.element.channels, target.extents[1], target.extents[2]
  local x, y, z = coordinates(target.extents, first)
  local values = {}
  for i = 0, count - 1 do
    local r, g, b, a, surplus = action(x, y, z)
    if type(r) == "table" then
      r, g, b, a, surplus = table.unpack(r, 1, 5)
    end
    local slot = i * channels
    values[slot + 1], values[slot + 2], values[slot + 3], values[slot + 4] = r, g, b, a
    -- With one channel, extra results are ignored: many of Lua's functions return a second.
    if channels > 1 and (surplus or values[slot + channels + 1]) then
      fail_at(at, target, first + i, ("expected %d values, found more"):format(channels))
    end
    x = x + 1
    if x == width then
      x, y = 0, y + 1
      if y == height then
        y, z = 0, z + 1
      end
    end
  end
  return values
end

KINDS["function"] = function(action, target)
  local stored, at = target.element, place.of_function(action) or target.at
  local made = generated(target, function(first, count, key)
    local values = execute.call(at, function()
      math.randomseed(key, first)
      return tabulate(action, at, target, first, count)
    end)
    local bytes, index = core.pack_scalars(stored, values, count * stored.channels)
    if not bytes then
      local channel = (index - 1) % stored.channels + 1
      local problem = ("value %d of %d: "):format(channel, stored.channels)
      problem = (stored.channels > 1 and problem or "") .. range_problem(stored, values[index])
      fail_at(at, target, first + (index - 1) // stored.channels, problem)
    end
    return bytes --[[@as string]]
  end)
  made.can_fail = true
  return made
end

---Validates `data` as far as is possible without generating the contents.
---@param data any
---@param target texcost.DataTarget
---@return texcost.Contents
function contents.new(data, target)
  local forms = "a number, a list, a function, tc.random, tc.file or tc.bytes"
  local make = KINDS[object.kind(data)]
    or target.fail("expected %s, found %s", forms, object.describe(data))
  return make(data, target)
end

---Contents whose errors are reported at field `key` of `spec`.
---@param spec texcost.FieldReader
---@param key string
---@param data any
---@param stored texcost.Element
---@param extents integer[]
---@return texcost.Contents
function contents.of_field(spec, key, data, stored, extents)
  return contents.new(data, {
    element = stored,
    extents = extents,
    at = spec.at,
    is_expected = key == "expect",
    fail = function(format, ...)
      spec:fail(key, "%s: %s", key, format:format(...))
    end,
  })
end

---What a named buffer or surface should hold after the launches, if the script says.
---@param spec texcost.FieldReader
---@param stored texcost.Element
---@param extents integer[]
---@return texcost.Contents?
function contents.expected(spec, stored, extents)
  if spec.values.expect ~= nil then
    spec:require("name")
    return contents.of_field(spec, "expect", spec.values.expect, stored, extents)
  end
end

---Contents that are computed from others.
---@param base texcost.Contents
---@param name string equal only for equal changes
---@param change fun(source: texcost.Stream): texcost.Stream
---@return texcost.Contents
function contents.derive(base, name, change)
  local derived = { can_fail = base.can_fail, paths = base.paths }
  function derived.open(key)
    return change(base.open(key))
  end
  function derived.origin()
    local origin = base.origin and base.origin()
    return origin and origin .. " " .. name
  end
  return derived
end

---One after another, each with a key of its own.
---@param list texcost.Contents[]
---@return texcost.Contents
function contents.chain(list)
  local whole = { paths = {} }
  for _, part in ipairs(list) do
    whole.can_fail = whole.can_fail or part.can_fail
    table.move(part.paths or {}, 1, #(part.paths or {}), #whole.paths + 1, whole.paths)
  end
  function whole.open(key)
    return stream.chain(#list, function(index)
      return list[index].open(key + ((index - 1) << 32))
    end)
  end
  return whole
end

return contents
