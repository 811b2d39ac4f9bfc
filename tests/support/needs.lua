-- Invented textures, and what an invented launch needs of them, as texcost.tune takes both.
-- The build runs this too, for tests/headers, so it does without Penlight.

local needs = {}

local function update(into, fields)
  for key, value in pairs(fields) do
    into[key] = value
  end
  return into
end

local function flags(axes)
  local set = {}
  for axis in (axes or ""):gmatch("%a+") do
    set[axis] = true
  end
  return set
end

-- A texcost.TexturePlan. `address` may be one mode, and `border` one float.
function needs.texture(fields)
  local texture = update({
    kind = "float",
    bits = 32,
    channels = 1,
    memory = "array",
    layers = 0,
    levels = 0,
    filter = "linear",
    address = "clamp",
    border = 0,
    normalized = false,
    read = "element",
  }, fields)
  if type(texture.border) == "number" then
    local bits = string.unpack("I4", string.pack("f", texture.border))
    texture.border = { bits, bits, bits, bits }
  end
  if type(texture.address) == "string" then
    local mode = texture.address
    texture.address =
      { mode, texture.size[2] and mode or "clamp", texture.size[3] and mode or "clamp" }
  end
  texture.label = table.concat(texture.size, "x") .. " " .. texture.filter
  return texture
end

-- A texcost.SiteNeeds. `centred` and `proven` name axes, as in "x y"; `texture` is an index.
function needs.site(plan, fields, index)
  local texture = plan.textures[fields.texture or 1]
  local centred, proven = flags(fields.centred), flags(fields.proven)
  local line = { file = fields.file or "k.cu", line = fields.line or index, centres = {} }
  local site = { name = "read", index = index, fetches = 1000, off_centre = {}, lines = { line } }
  for slot, axis in ipairs { "x", "y", "z" } do
    site.off_centre[slot] = not centred[axis]
    line.centres[slot] = proven[axis] and "proven" or "unproven"
  end
  site.executed = {
    {
      is_plain = true,
      gives_floats = texture.kind == "float" or texture.read == "normalized",
      integer_coordinates = texture.memory == "linear",
      gives_bits = false,
      order = index,
      stretch = index,
      parameter = fields.parameter,
      textures = { fields.texture or 1 },
    },
  }
  return update(site, fields)
end

-- Gives a plan and its texcost.Needs. A texture's `values` overrides what is known of its texels.
function needs.case(textures, sites)
  local plan = { textures = {}, variants = {} }
  local found =
    { sites = {}, textures = {}, kernels = {}, files = {}, noise = { max = 0, rms = 0 } }
  for index, texture in ipairs(textures) do
    plan.textures[index] = needs.texture(texture)
    local usual = { low = -1, high = 3, finite = true }
    found.textures[index] = update(usual, texture.values or {})
  end
  for index, fields in ipairs(sites) do
    found.sites[index] = needs.site(plan, fields, index)
  end
  return plan, found
end

-- The same, as a texcost.Launch whose source has only plain fetches.
function needs.launch(textures, sites)
  local plan, found = needs.case(textures, sites)
  local files = {
    line = function(_, line)
      return { file = line.file, line = line.line }
    end,
    is_seen_whole = function()
      return true
    end,
  }
  return { plan = plan, needs = found, kernel = "k", compiler = "nvcc", files = files }
end

return needs
