-- Looks into a compile cache, to see what the compilers made.

local dir = require "pl.dir"
local utils = require "pl.utils"

local cache = {}

-- The contents of the entries that hold `text`, in the folder's cache/.
function cache.entries_with(text, folder)
  local found = {}
  for _, file in ipairs(dir.getfiles(folder:path "cache", "*.entry")) do
    local bytes = assert(utils.readfile(file, true))
    found[#found + 1] = bytes:find(text, 1, true) and bytes or nil
  end
  return found
end

return cache
