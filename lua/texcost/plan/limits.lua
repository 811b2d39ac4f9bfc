-- Checks textures against a device's limits on size and alignment.

local place = require "texcost.script.place"

local limits = {}

---Used when there is no GPU to ask: the largest limits that the CUDA programming guide gives for
---compute capability 7.5 and later.
---@type texcost.Limits
limits.DOCUMENTED = {
  texture_alignment = 512,
  pitch_alignment = 32,
  linear = 1 << 28,
  pitch = { 131072, 65000, 2097120 },
  array1 = { 131072 },
  array2 = { 131072, 65536 },
  array3 = { 16384, 16384, 16384 },
  array3_alternate = { 8192, 8192, 32768 },
  mipmapped1 = { 32768 },
  mipmapped2 = { 32768, 32768 },
  layered1 = { 32768, 2048 },
  layered2 = { 32768, 32768, 2048 },
  cube = { 32768 },
  layered_cube = { 32768, 2046 },
  shared_bytes = 227 * 1024,
}

---@param texture texcost.Texture
---@param device texcost.Limits
---@return string kind
---@return integer[] extents
---@return integer[] most
local function bounds(texture, device)
  local size, layers = texture.size, texture.layers
  if texture.memory == "linear" then
    return "linear memory (in texels)", size, { device.linear }
  elseif texture.memory == "pitch" then
    return "pitched memory", size, { device.pitch[1], device.pitch[2] }
  elseif texture.cubemap and layers > 0 then
    return "a layered cubemap (width x faces)", { size[1], 6 * layers }, device.layered_cube
  elseif texture.cubemap then
    return "a cubemap's width", { size[1] }, device.cube
  elseif layers > 0 then
    local extents = #size == 1 and { size[1], layers } or { size[1], size[2], layers }
    return "a layered array (layers last)", extents, device["layered" .. #size]
  elseif texture.levels > 0 and #size < 3 then
    return ("a mipmapped %dD array"):format(#size), size, device["mipmapped" .. #size]
  elseif #size == 3 and size[3] > device.array3[3] and device.array3_alternate[3] > 0 then
    return ("a 3D array deeper than %d"):format(device.array3[3]), size, device.array3_alternate
  end
  return ("a %dD array"):format(#size), size, device["array" .. #size]
end

---@param texture texcost.Texture
---@param key string the field whose line the error gives
---@param format string
---@param ... any
local function fail(texture, key, format, ...)
  place.fail(place.field(texture.made, key), "tc.texture: " .. format, ...)
end

---@param texture texcost.Texture
---@param key "offset"|"pitch"
---@param alignment integer
local function check_alignment(texture, key, alignment)
  local bytes = texture[key]
  if bytes and bytes % alignment ~= 0 then
    local problem = "the %s of %d bytes is no multiple of the device's alignment, %d; "
      .. "the next valid %s is %d%s"
    local hint = key == "pitch" and " (a tc.buffer with a size has padded rows)" or ""
    fail(texture, key, problem, key, bytes, alignment, key, bytes + -bytes % alignment, hint)
  end
end

---@param texture texcost.Texture
---@param device texcost.Limits
function limits.check_texture(texture, device)
  local kind, extents, most = bounds(texture, device)
  for axis, extent in ipairs(extents) do
    if extent > most[axis] then
      local limit, found = table.concat(most, "x", 1, #extents), table.concat(extents, "x")
      fail(texture, "size", "the device's limit for %s is %s, found %s", kind, limit, found)
    end
  end
  check_alignment(texture, "offset", device.texture_alignment)
  check_alignment(texture, "pitch", device.pitch_alignment)
  if texture.pitch and texture.pitch > device.pitch[3] then
    local problem = "the device's limit for a pitch is %d bytes, found %d"
    fail(texture, "pitch", problem, device.pitch[3], texture.pitch)
  end
end

return limits
