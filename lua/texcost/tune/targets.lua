-- What a change can be applied to: some sites, the textures that they read, and how the measured
-- launch reads them.

local descriptor = require "texcost.tune.descriptor"
local json = require "texcost.result.json"

local targets = {}

---@class texcost.TunedCase one case, as `tune` sees it
---@field plan texcost.Plan
---@field needs texcost.Needs
---@field kernel string
---@field compiler string
---@field cost texcost.Estimate? if an earlier job measured it
---@field files texcost.SourceFiles

---@class texcost.TargetAxis: texcost.TextureAxis
---@field size integer
---@field off_centre boolean some fetch of the launch blends along it
---@field is_proven boolean no fetch from these lines ever does

---@class texcost.Target
---@field sites texcost.SiteNeeds[]
---@field textures integer[] all of one descriptor and size
---@field texture texcost.Descriptor
---@field size integer[]
---@field axes texcost.TargetAxis[]
---@field values texcost.TextureValues of all the textures, in stored units
---@field gives_bits boolean the kernel takes some value for an integer
---@field is_whole boolean no other site reads those textures
---@field shares_lines boolean another site is written on one of its lines
---@field fetches number

---@param texture texcost.TexturePlan
---@return string the same for textures of one descriptor and size
function targets.shape_of(texture)
  return json.encode { descriptor.of(texture), descriptor.size_of(texture) }
end

---@param sites texcost.SiteNeeds[]
---@return integer[] sorted
local function textures_of(sites)
  local seen, list = {}, {}
  for _, site in ipairs(sites) do
    for _, fetch in ipairs(site.executed) do
      for _, index in ipairs(fetch.textures) do
        list[#list + 1], seen[index] = not seen[index] and index or nil, true
      end
    end
  end
  table.sort(list)
  return list
end

---A NaN is taken for 0, where only a clamped texture has no second texel to blend.
---@param launch texcost.TunedCase
---@param site texcost.SiteNeeds
---@param axis texcost.TextureAxis
---@return boolean
local function is_proven(launch, site, axis)
  local proven = site.lines[1] ~= nil and not axis.normalized
  for _, line in ipairs(site.lines) do
    local centre = line.centres[axis.slot]
    proven = proven
      and (centre == "proven" or centre == "or nan" and axis.mode == "clamp")
      and launch.files:is_seen_whole(line, launch.compiler)
  end
  return proven
end

---@param launch texcost.TunedCase
---@param sites texcost.SiteNeeds[]
---@param texture texcost.Descriptor
---@param size integer[]
---@return texcost.TargetAxis[]
local function axes_of(launch, sites, texture, size)
  local axes = descriptor.axes(texture) --[[@as texcost.TargetAxis[] ]]
  for _, axis in ipairs(axes) do
    axis.size, axis.off_centre, axis.is_proven = size[axis.slot], false, true
    for _, site in ipairs(sites) do
      axis.off_centre = axis.off_centre or site.off_centre[axis.slot]
      axis.is_proven = axis.is_proven and is_proven(launch, site, axis)
    end
  end
  return axes
end

---@param needs texcost.Needs
---@param textures integer[]
---@return texcost.TextureValues
local function values_of(needs, textures)
  local all = { low = math.huge, high = -math.huge, finite = true }
  for _, index in ipairs(textures) do
    local own = needs.textures[index]
    all.low, all.high = math.min(all.low, own.low), math.max(all.high, own.high)
    all.finite = all.finite and own.finite
  end
  return all
end

---@param sites texcost.SiteNeeds[]
---@return table<string|integer, boolean> set of their textures' indices, and of their lines
local function reach_of(sites)
  local reach = {}
  for _, index in ipairs(textures_of(sites)) do
    reach[index] = true
  end
  for _, site in ipairs(sites) do
    for _, line in ipairs(site.lines) do
      reach[line.file .. ":" .. line.line] = true
    end
  end
  return reach
end

---@param launch texcost.TunedCase
---@param sites texcost.SiteNeeds[] whose textures have one descriptor and size
---@return texcost.Target
function targets.of(launch, sites)
  local textures, is_own, others = textures_of(sites), {}, {}
  local first = launch.plan.textures[textures[1]]
  local texture, size = descriptor.of(first), descriptor.size_of(first)
  local target = {
    sites = sites,
    textures = textures,
    texture = texture,
    size = size,
    axes = axes_of(launch, sites, texture, size),
    values = values_of(launch.needs, textures),
    gives_bits = false,
    is_whole = true,
    shares_lines = false,
    fetches = 0,
  }
  for _, site in ipairs(sites) do
    is_own[site], target.fetches = true, target.fetches + site.fetches
    for _, fetch in ipairs(site.executed) do
      target.gives_bits = target.gives_bits or fetch.gives_bits
    end
  end
  for _, site in ipairs(launch.needs.sites) do
    others[#others + 1] = not is_own[site] and site or nil
  end
  local reached_by_others = reach_of(others)
  for reached in pairs(reach_of(sites)) do
    local is_line, is_shared = type(reached) == "string", reached_by_others[reached] == true
    target.shares_lines = target.shares_lines or is_line and is_shared
    target.is_whole = target.is_whole and (is_line or not is_shared)
  end
  return target
end

---@param texture texcost.TexturePlan
---@return string? reason why no change can be made to its fetches
local function unsupported(texture)
  local expected = descriptor.of(texture)
  for channel in ipairs(expected.border) do
    if not json.is_finite(descriptor.border_texel(expected, channel)) then
      return "its border colour is not finite"
    end
  end
  if texture.cubemap or texture.levels > 0 then
    return "it reads a cubemap or a mipmapped texture"
  elseif texture.packing or texture.srgb or texture.anisotropy then
    return "it reads a compressed, packed, sRGB or anisotropic texture"
  end
  local is_one_row = expected.dimensions == 1
    and not expected.layered
    and expected.filter == "linear"
  return is_one_row and texture.address[2] == "border" and "its 1D texture has a border along y"
    or nil
end

---@param launch texcost.TunedCase
---@param sites texcost.SiteNeeds[] some that execute
---@return string? reason why no change can be made to them together
function targets.obstacle(launch, sites)
  local textures, plan = textures_of(sites), launch.plan
  local first = plan.textures[textures[1]]
  for _, index in ipairs(textures) do
    local texture = plan.textures[index]
    if launch.needs.textures[index].written then
      return "the launch writes its texture, so a converted copy would be out of date"
    elseif unsupported(texture) then
      return unsupported(texture)
    elseif targets.shape_of(texture) ~= targets.shape_of(first) then
      return "it reads textures of different formats or sizes"
    end
  end
  for _, site in ipairs(sites) do
    for _, fetch in ipairs(site.executed) do
      if not fetch.is_plain or fetch.integer_coordinates ~= (first.memory == "linear") then
        return "it is a gather, or has a level, gradients or other extras"
      elseif fetch.is_2d and #first.size == 1 then
        return "it reads a 1D texture with tex2D"
      elseif fetch.gives_floats ~= descriptor.gives_floats(first) then
        return "it takes its texels' bits for another type"
      end
    end
  end
  return nil
end

---Adds a site to the groups, and joins all that have a texture in common with it.
---@param groups texcost.SiteNeeds[][]
---@param site texcost.SiteNeeds
local function join(groups, site)
  local joined, count = { site }, #textures_of { site }
  for place = #groups, 1, -1 do
    local group = groups[place]
    if #textures_of { site, table.unpack(group) } < count + #textures_of(group) then
      table.move(table.remove(groups, place), 1, #group, #joined + 1, joined)
    end
  end
  table.sort(joined, targets.is_earlier)
  groups[#groups + 1] = joined
end

---A target for each set of textures, with all the sites that read any of it, the busiest first.
---@param launch texcost.TunedCase
---@return texcost.Target[]
---@return { site: string, reason: string }[] left_out
function targets.find(launch)
  local groups, left_out = {}, {}
  for _, site in ipairs(launch.needs.sites) do
    local is_busy = not site.kept and #site.executed > 0
    local reason = is_busy and targets.obstacle(launch, { site })
    if reason then
      left_out[#left_out + 1] = { site = site.name, reason = reason }
    elseif is_busy then
      join(groups, site)
    end
  end
  local found = {}
  for place, sites in ipairs(groups) do
    found[place] = targets.of(launch, sites)
  end
  table.sort(found, targets.is_busier)
  return found, left_out
end

---@param a texcost.SiteNeeds
---@param b texcost.SiteNeeds
---@return boolean
function targets.is_earlier(a, b)
  return a.index < b.index
end

---@param a texcost.Target
---@param b texcost.Target
---@return boolean
function targets.is_busier(a, b)
  if a.fetches ~= b.fetches then
    return a.fetches > b.fetches
  end
  return a.sites[1].index < b.sites[1].index
end

return targets
