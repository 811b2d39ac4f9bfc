-- A TIFF file as a stack of pages, with what ImageJ, OME and tifffile say of their order.

local dkjson = require "dkjson"
local failure = require "texcost.failure"
local header = require "texcost.data.header"

local tiff = {}

local CONVERT = 'convert what you want of it with numpy.save("a.npy", tifffile.imread(path))'

---@param description string
---@return number[] axes the count of pages along each, fastest first
local function imagej_axes(description)
  local axes = {}
  for _, name in ipairs { "channels", "slices", "frames" } do
    axes[#axes + 1] = tonumber(description:match("\n" .. name .. "=(%d+)"))
  end
  axes[1] = axes[1] or tonumber(description:match("\nimages=(%d+)"))
  return axes
end

---@param tag string an XML element's attributes
---@param name string
---@return number?
local function attribute(tag, name)
  return tonumber(tag:match("%s" .. name .. "=[\"'](%d+)"))
end

---@param description string OME's XML
---@param channels integer of a page; SizeC counts these too
---@return number[] axes
local function ome_axes(description, channels)
  local next_series = description:gmatch("[<:]Pixels(%s[^<>]*)")
  local pixels, axes = next_series() or "", {}
  if next_series() then
    failure.input("it holds several OME series; %s", CONVERT)
  end
  local order = { pixels:match("DimensionOrder=.XY(%u)(%u)(%u)") }
  for axis, letter in ipairs(order) do
    axes[axis] = (attribute(pixels, "Size" .. letter) or 1) // (letter == "C" and channels or 1)
  end
  -- Each TiffData element gives the page on which a run of planes begins.
  for run in description:gmatch("[<:]TiffData(%s[^<>]*)") do
    local plane = 0
    for axis = #order, 1, -1 do
      plane = plane * axes[axis] + (attribute(run, "First" .. order[axis]) or 0)
    end
    if plane ~= (attribute(run, "IFD") or 0) then
      failure.input("its OME planes are in several files, or out of order; %s", CONVERT)
    end
  end
  return axes
end

---@param text string? tifffile's JSON, whose `shape` is the whole array's
---@param page_scalars integer
---@return number[]? axes nil if the text does not describe these pages
---@return boolean? is_truncated
local function shaped_axes(text, page_scalars)
  -- Python writes NaN and Infinity, which JSON lacks.
  local ok, fields = pcall(dkjson.decode, ((text or ""):gsub("NaN", "0"):gsub("Infinity", "0")))
  fields = ok and type(fields) == "table" and fields or {}
  local shape = type(fields.shape) == "table" and fields.shape or {}
  local axes, scalars = {}, 1.0
  for axis = #shape, 1, -1 do
    local extent = math.tointeger(shape[axis]) or 0
    if scalars < page_scalars then
      scalars = scalars * extent
    else
      axes[#axes + 1] = extent
    end
  end
  if scalars == page_scalars then
    return axes, fields.truncated == true
  end
end

---@param start texcost.FileStart
---@param facts texcost.ImageFacts
---@return number[] axes
---@return boolean? may_list_one the pixels of the other pages may follow those of the first
local function page_axes(start, facts)
  local description, page_scalars = facts.description, facts.width * facts.height * facts.channels
  if description:find("^ImageJ=") then
    -- ImageJ lists only the first page of a stack past 4 GiB.
    return imagej_axes(description), true
  elseif description:find("[<:]OME%s") then
    -- The slices of a folder may each describe the whole volume.
    return start.is_slice and facts.pages == 1 and {} or ome_axes(description, facts.channels)
  end
  local axes, is_truncated = shaped_axes(description, page_scalars)
  if not axes then
    -- tifffile puts its own description after the user's, and libtiff gives only the first.
    axes, is_truncated = shaped_axes(start.head:match('\0({"[^\0]*)'), page_scalars)
  end
  if is_truncated and facts.pages > 1 then
    failure.input("it holds several series; %s", CONVERT)
  end
  return axes or {}, is_truncated
end

---@param start texcost.FileStart
---@return texcost.FileHeader
function tiff.parse(start)
  local found, facts = header.of_image(start.path, "tiff")
  local axes, may_list_one = page_axes(start, facts)
  local pages, described = facts.pages, 1.0
  for _, count in ipairs(axes) do
    described = described * math.max(1, count)
    found.extents[#found.extents + 1] = count > 1 and math.floor(math.min(count, 2 ^ 62)) or nil
  end
  if described == 1 then
    found.extents[3] = pages > 1 and pages or nil
  elseif may_list_one and pages == 1 and facts.offset > 0 then
    found.encoding, found.offset, found.big = nil, facts.offset, facts.big
  elseif described > pages then
    failure.input("it has %d of the %.0f pages that its description gives", pages, described)
  elseif described < pages then
    failure.input("it holds more than its first series, of %.0f pages; %s", described, CONVERT)
  end
  return found
end

return tiff
