local tc = require "texcost"

local SIDE = 64

local function numbered(width)
  local function number(x, y)
    return x + width * y
  end
  return tc.texture { type = "float", size = { width, width }, data = number }
end

local function launch(fields)
  fields.grid, fields.block = SIDE, SIDE
  return fields
end

local function references(image)
  local mask = { 255, 255, 255, 0 }
  local function pair(x)
    return x, -2
  end
  return {
    image = image,
    mask = tc.texture { type = "uchar", size = { 2, 1, 2 }, read = "normalized", data = mask },
    pairs = tc.texture { type = "int2", size = { SIDE }, memory = "linear", data = pair },
  }
end

local CASES = {}

function CASES.references(out)
  return launch { args = { out }, globals = references(numbered(SIDE)) }
end

function CASES.painted(out)
  local image = numbered(SIDE)
  return {
    launch { kernel = "paint", setup = true, globals = { canvas = tc.surface(image) } },
    launch { args = { out }, globals = references(image) },
  }
end

function CASES.structs(out)
  local views = { { texels = numbered(8) }, { texels = numbered(100), shift = { x = 3, y = 5 } } }
  return launch { args = { { sign = "minus", views = views, bias = 0.25, out = out:at(7) }, 2 } }
end

-- The second launch sets one global anew, and finds the others as they were.
function CASES.globals(out)
  local function gain(x)
    return x
  end
  local globals = { view = { texels = numbered(SIDE) }, gains = gain }
  return {
    launch { args = { out }, globals = globals },
    launch { args = { out }, globals = { offset = 30 } },
  }
end

-- More shared memory than a kernel gets without asking.
function CASES.shared(out)
  local buffer = tc.buffer { type = "float", count = SIDE * SIDE }
  return {
    launch { kernel = "accumulate", setup = true, args = { buffer } },
    launch { args = { tc.texture { buffer = buffer }, out, 200 }, shared = 4 * 200 * SIDE },
  }
end

local KERNELS = { painted = "references", structs = "structs<1>", shared = "mirror_rows" }

return tc.experiment {
  source = "program.cu",
  compiler = "nvcc",
  sweep = { name = { "references", "painted", "structs", "globals", "shared" } },
  kernel = function(p)
    return KERNELS[p.name] or p.name
  end,
  launch = function(p)
    local count = SIDE * SIDE + (p.name == "structs" and 7 or 0)
    return CASES[p.name](tc.buffer { name = "out", type = "float", count = count })
  end,
}
