-- The buffers, textures and surfaces that a case uses, numbered in the order of first use.

local limits = require "texcost.plan.limits"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local placement = require "texcost.script.placement"
local stream = require "texcost.data.stream"
local texture = require "texcost.script.texture"

local resources = {}

---Contents that can raise an input error when they are read.
---@alias texcost.Fallible { open: (fun(): texcost.Stream), identity: string? }

---@class texcost.CaseResources
---@field buffers texcost.BufferPlan[]
---@field textures texcost.TexturePlan[]
---@field surfaces texcost.SurfacePlan[]
---@field placed table[] the buffers, textures and surfaces with an address or a handle
---@field named texcost.NamedBuffer[]
---@field fallible texcost.Fallible[]
---@field files table<string, boolean> the paths of the data files
---@field limits texcost.Limits
---@field indices table<table, integer>
---@field keys integer
local Resources = {}
Resources.__index = Resources

---@param device texcost.Limits
---@return texcost.CaseResources
function resources.new(device)
  return setmetatable({
    buffers = {},
    textures = {},
    surfaces = {},
    placed = {},
    named = {},
    fallible = {},
    files = {},
    limits = device,
    indices = {},
    keys = 0,
  }, Resources)
end

---Notes the files of some contents, and gives them a key that no others of the case have.
---@param contents texcost.Contents?
---@param key integer? to use in place of that
---@return (fun(): texcost.Stream)?
---@return string? identity
function Resources:keyed(contents, key)
  if not contents then
    return nil
  elseif not key then
    self.keys = self.keys + 1
    key = self.keys
  end
  for _, path in ipairs(contents.paths or {}) do
    self.files[path] = true
  end
  local function open()
    return contents.open(key)
  end
  local origin = contents.origin and contents.origin()
  local identity = origin and origin .. " " .. key
  self.fallible[#self.fallible + 1] = contents.can_fail and { open = open, identity = identity }
    or nil
  return open, identity
end

---@type table<string, boolean> the identities of contents that were read without an error
local verified = {}

---Reads the contents that can raise an error to their end.
function Resources:verify()
  for _, item in ipairs(self.fallible) do
    if not verified[item.identity] then
      local next_piece = item.open()
      repeat
      until not next_piece()
    end
    if item.identity then
      verified[item.identity] = true
    end
  end
end

---@param buffer texcost.Buffer|texcost.Surface
---@param index integer negative for a surface
function Resources:name_buffer(buffer, index)
  for _, other in ipairs(self.named) do
    if other.name == buffer.name then
      place.fail(place.field(buffer.made, "name"), "two buffers are named '%s'", buffer.name)
    end
  end
  table.insert(self.named, {
    name = buffer.name,
    index = index,
    element = buffer.element,
    size = buffer.size,
    pitch = buffer.pitch,
    expect = self:keyed(buffer.expect, 0),
    expected_parts = buffer.expect and buffer.expect.parts,
    expects_sample = buffer.expect and buffer.expect.is_sample,
  })
end

---@param buffer texcost.Buffer
---@return integer
function Resources:add_buffer(buffer)
  local stored, open, identity = buffer.element, self:keyed(buffer.contents)
  local rows, row_bytes = stream.product(buffer.size, 2), buffer.size[1] * stored.bytes
  local patches = self:patches(buffer.references, 0, {})
  table.insert(self.buffers, {
    name = buffer.name,
    bytes = buffer.bytes,
    kind = stored.kind,
    bits = stored.bits,
    open = open and function()
      return stream.repitch(open(), rows, row_bytes, buffer.pitch)
    end,
    identity = identity and identity .. " " .. tostring(buffer.pitch),
    parts = open and row_bytes == buffer.pitch and buffer.contents.parts or nil,
    patches = patches,
    address = buffer.address,
  })
  if buffer.name then
    self:name_buffer(buffer, #self.buffers)
  end
  return #self.buffers
end

---@param source texcost.Texture
---@return integer
function Resources:add_texture(source)
  limits.check_texture(source, self.limits)
  local plan = {
    name = source.name,
    label = texture.label(source),
    where = place.format(source.made),
    kind = source.element.kind,
    bits = source.element.bits,
    channels = source.element.channels,
    packing = source.packing and source.packing.name,
    memory = source.memory,
    size = source.size,
    layers = source.layers,
    cubemap = source.cubemap,
    levels = source.levels,
    buffer = source.buffer and self:index(source.buffer),
    offset = source.offset,
    pitch = source.pitch,
    any_fetch = source.any_fetch,
    handle = source.handle,
  }
  plan.open, plan.identity = self:keyed(source.contents)
  plan.parts = source.contents and source.contents.parts
  for mode, value in pairs(source.sampling) do
    plan[mode] = value
  end
  table.insert(self.textures, plan)
  return #self.textures
end

---@param surface texcost.Surface
---@return integer
function Resources:add_surface(surface)
  table.insert(
    self.surfaces,
    { texture = self:index(surface.texture), level = surface.level, handle = surface.handle }
  )
  if surface.name then
    self:name_buffer(surface, -#self.surfaces)
  end
  return #self.surfaces
end

---@param item table a buffer, texture or surface
---@return integer index in the plan's list of its kind
function Resources:index(item)
  if not self.indices[item] then
    self.indices[item] = self["add_" .. object.kind(item)](self, item)
    if item.address or item.handle then
      placement.check_free(item, self.placed)
      table.insert(self.placed, item)
    end
  end
  return self.indices[item]
end

---Appends a patch for each reference. A patch tells the harness where to write a handle or address.
---@param references table<integer, table> by byte offset
---@param base integer
---@param patches texcost.BytePatch[]
---@return texcost.BytePatch[] patches
function Resources:patches(references, base, patches)
  for _, offset in ipairs(object.sorted_keys(references)) do
    local item, add = references[offset], nil
    if object.kind(item) == "pointer" then
      item, add = item.buffer, item.offset
    end
    local patch =
      { offset = base + offset, kind = object.kind(item), index = self:index(item), add = add }
    patches[#patches + 1] = patch
  end
  return patches
end

return resources
