-- A folder of numbered images, as one volume.

local core = require "texcost.core"
local failure = require "texcost.failure"
local formats = require "texcost.data.formats"
local header = require "texcost.data.header"

local slices = {}

local EXTENSIONS = { tif = true, tiff = true, png = true, pgm = true, ppm = true, pfm = true }

---@param folder string
---@return string[] images
local function list(folder)
  local names, images, other = core.list_folder(folder), {}, nil
  table.sort(names)
  for _, name in ipairs(names) do
    if name:sub(1, 1) ~= "." then
      images[#images + 1] = EXTENSIONS[name:lower():match("%.(%w+)$")] and name
      other = other or name
    end
  end
  if #images == 0 then
    local first = other and formats.identify(folder .. "/" .. other) or {}
    local reason = first.can_be_forced and first.problem
    local more = reason and (". %s: %s"):format(other, reason) or ""
    failure.input("the folder has no TIFF, PNG, PGM, PPM or PFM slices%s", more)
  end
  return images
end

---Marks each hyphen that may be a minus sign, as in `z-2` and `at_-2`, with a slash.
---@param name string
---@return string
local function mark_signs(name)
  local marked = name:gsub("()%-([%d.]+)", function(position, number)
    local before = "_" .. name:sub(1, position - 1)
    return before:find("%W[xyzXYZ]?$") and number:find("[1-9]") and "/" .. number
  end)
  return marked
end

---Sorts names by their numbers.
---@param names string[]
---@param as_positions boolean numbers may have a sign and a fraction; otherwise they are counters
---@return string[]? sorted nil unless the names differ in their numbers, and in nothing else
---@return string? other without them: a name that does not fit
local function sort_by_numbers(names, as_positions)
  local keys, series = {}, nil
  for _, name in ipairs(names) do
    local key, text = {}, name:gsub("%.(%w+)$", " %1")
    text = as_positions and mark_signs(text) or text
    local rest = text:gsub(as_positions and "/?%d+%.?%d*" or "%d+", function(number)
      key[#key + 1] = tonumber((number:gsub("/", "-")))
      return "0"
    end)
    keys[name], series = key, series or rest
    if rest ~= series then
      return nil, name
    end
  end
  local function precedes(a, b)
    for index, number in ipairs(keys[a]) do
      if number ~= keys[b][index] then
        return number < keys[b][index]
      end
    end
    return false
  end
  local sorted = table.move(names, 1, #names, 1, {})
  table.sort(sorted, precedes)
  for index = 2, #sorted do
    if not precedes(sorted[index - 1], sorted[index]) then
      return nil, sorted[index]
    end
  end
  return sorted
end

---`z0.25` may come before `z0.5` or after it. Where both readings fit the names, they must agree.
---@param names string[]
---@return string[]
local function in_order(names)
  local counted, other = sort_by_numbers(names, false)
  local placed = sort_by_numbers(names, true)
  for index, name in ipairs(placed and counted or {}) do
    if name ~= assert(placed)[index] then
      local problem = "%s may come before or after %s: rename them as slice_1, slice_2..."
      failure.input(problem, name, assert(placed)[index])
    end
  end
  return counted
    or placed
    or failure.input("%s and %s are not of one series: move one away", names[1], other)
end

---@param found texcost.FileHeader
---@return string
local function describe(found)
  local channels = found.channels > 1 and found.channels or ""
  return ("%s of %s%s"):format(table.concat(found.extents, "x"), found.format.name, channels)
end

---@param folder string
---@return texcost.FileHeader
local function read(folder)
  local names, each, is_grey = in_order(list(folder)), {}, true
  for index, name in ipairs(names) do
    local identity = formats.identify(folder .. "/" .. name, true)
    local found = identity.header
    if not (found and found.channels and #found.extents == 2) or found.slope then
      return failure.input("%s: %s", name, identity.problem or "it is not a single image")
    elseif describe(found) ~= describe(each[1] or found) then
      failure.input("%s is %s, but %s is %s", names[1], describe(each[1]), name, describe(found))
    end
    each[index], is_grey = found, is_grey and found.is_grey or false
  end
  return {
    format = each[1].format,
    extents = { each[1].extents[1], each[1].extents[2], #each },
    channels = each[1].channels,
    is_grey = is_grey,
    slices = each,
  }
end

---@param folder string
---@return texcost.FileIdentity
function slices.identify(folder)
  local found, problem = header.try(read, folder)
  local paths = {}
  for index, slice in ipairs(found and found.slices or {}) do
    paths[index] = slice.path
  end
  return { header = found, problem = problem, paths = paths }
end

return slices
