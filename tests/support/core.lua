-- What the generator of headers needs of the harness, for use outside the executable.
local utils = require "pl.utils"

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
    embedded = function(name)
      return utils.readfile(root .. "/" .. name, true)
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
