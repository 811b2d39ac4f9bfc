-- Each form of fetch, and each way for a handle or a texel to get to it. Texel i holds i.
local tc = require "texcost"

local SIDE = 64

local function number(x, y, face)
  return x + SIDE * (y + SIDE * (face or 0))
end

local function square(fields)
  fields.type, fields.data = fields.type or "float", fields.data or number
  fields.size = { SIDE, SIDE }
  return tc.texture(fields)
end

-- A texture for each row; each is `growth` texels longer than the last.
local function rows(growth)
  local textures = {}
  for y = 0, SIDE - 1 do
    local function data(x)
      return number(x, y)
    end
    textures[y + 1] = tc.texture { type = "float", size = { SIDE + growth * y }, data = data }
  end
  return textures
end

local function halves(x, y)
  return 0.5 * (number(x, y) % 2048), number(x, y) % 2048
end

local function launch(args, kernel, globals)
  return { grid = SIDE, block = SIDE, args = args, kernel = kernel, globals = globals }
end

local TEXTURES = {
  gradient = { levels = 3 },
  cubemap = { cubemap = true, normalized = true },
  half_result = { type = "half2", data = halves },
  half_pairs = { type = "half2", data = halves },
}

local LAUNCHES = {}

function LAUNCHES.handles_in_buffer(out)
  return launch { tc.buffer { type = "texture", data = rows(1) }, out }
end

function LAUNCHES.handles_in_constant(out)
  return launch({ out }, nil, { constant_rows = rows(0) })
end

function LAUNCHES.surface(out)
  local image = square { data = -1 }
  return { launch({ tc.surface(image) }, "write_surface"), launch { image, out } }
end

function LAUNCHES.view(out)
  local buffer = tc.buffer { type = "float", count = SIDE * SIDE, data = -1 }
  local view = tc.texture { buffer = buffer, size = { SIDE, SIDE } }
  return { launch({ buffer }, "write_buffer"), launch { view, out } }
end

return tc.experiment {
  source = "kernels.cu",
  variants = { "dummy", "gmem", "cached" },
  -- stylua: ignore
  sweep = { name = {
    "gradient", "sparse", "gather", "cubemap", "assembly", "predicated", "half_result",
    "half_pairs", "called", "handles_in_buffer", "handles_in_constant", "surface", "view",
  } },
  kernel = function(p)
    return (p.name == "surface" or p.name == "view") and "plain" or p.name
  end,
  launch = function(p)
    local out = tc.buffer { name = "out", type = "float", count = SIDE * SIDE }
    if LAUNCHES[p.name] then
      return LAUNCHES[p.name](out)
    end
    return launch { square(TEXTURES[p.name] or {}), out }
  end,
}
