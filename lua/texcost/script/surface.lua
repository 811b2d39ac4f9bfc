-- tc.surface: a surface object over one level of a texture's array.

local contents = require "texcost.script.contents"
local field_reader = require "texcost.script.field_reader"
local object = require "texcost.script.object"
local packed = require "texcost.script.packed"
local place = require "texcost.script.place"
local placement = require "texcost.script.placement"
local texture = require "texcost.script.texture"

local surface = {}

---The fields of its third argument, in the order in which `capture` writes them.
surface.FIELDS = { "name", "handle", "expect" }

---@class texcost.Surface
---@field texture texcost.Texture
---@field level integer
---@field handle integer? that it must have
---@field made texcost.Place
---@field name string?
---@field element texcost.Element
---@field size integer[] x first; layers and faces are the last
---@field pitch integer
---@field expect texcost.Contents?

---@param at texcost.Place
---@param over any
---@param level any
---@return integer level
local function check_target(at, over, level)
  if object.kind(over) ~= "texture" then
    place.refuse(at, "tc.surface", "a texture", over)
  elseif over.memory ~= "array" then
    place.fail(at, 'tc.surface: expected memory = "array", found "%s"', over.memory)
  elseif packed.has_blocks(over.packing) then
    place.fail(at, "tc.surface: a %s texture can only be fetched from", over.type)
  end
  local whole, last = object.integer(level or 0) or -1, math.max(1, over.levels) - 1
  if whole < 0 or whole > last then
    place.refuse(at, "tc.surface", ("a level from 0 to %d"):format(last), level)
  end
  return whole
end

---@param at texcost.Place
---@param over any
---@param level any
---@param options any
---@return texcost.Surface
function surface.new(at, over, level, options)
  level = check_target(at, over, level)
  local spec = field_reader.new(at, "tc.surface", options or {}, surface.FIELDS)
  local size = texture.level_extents(over, level)
  return object.new("surface", {
    texture = over,
    level = level,
    handle = placement.handle(spec),
    made = at,
    name = spec:name("name"),
    element = over.element,
    size = size,
    pitch = size[1] * over.element.bytes,
    expect = contents.expected(spec, over.element, size),
  }) --[[@as texcost.Surface]]
end

return surface
