-- What the reports and the generator of headers need of the harness, outside the executable.
-- The build runs this too, for tests/headers, so it does without Penlight.

local core = {}

-- FNV-1a.
local function hash(text)
  local sum = 0xcbf29ce484222325
  for place = 1, #text do
    sum = (sum ~ text:byte(place)) * 0x100000001b3
  end
  return ("%016x"):format(sum)
end

-- A stand-in for texcost.core, whose embedded files come from the checkout at `root`.
function core.new(root)
  return {
    hash = hash,
    real_path = function(path)
      return path
    end,
    file_type = function(path)
      local file <close> = io.open(path, "rb")
      return file and (select(2, file:read(0)) and "folder" or "file")
    end,
    embedded = function(name)
      local file <close> = io.open(root .. "/" .. name, "rb")
      return file and file:read("a")
    end,
  }
end

-- Requires modules with the stand-in, or with more of its functions.
function core.require(name, more)
  local before, stand_in = package.loaded["texcost.core"], core.new(".")
  package.loaded["texcost.core"] = setmetatable(more or {}, { __index = stand_in })
  local module = require(name)
  package.loaded["texcost.core"] = before
  return module
end

return core
