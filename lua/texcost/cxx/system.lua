-- Tells the user's source files from those of the system and of CUDA.

local core = require "texcost.core"

local system = {}

local SYSTEM_FOLDERS = { "/usr/include/", "/usr/local/include/", "/usr/lib/gcc/" }
-- Tells the headers of any CUDA Toolkit: the program may have been built with another than ours.
local TOOLKIT_HEADER = "texture_indirect_functions.h"

---Whether a file or folder is the system's or a toolkit's.
---@param path string real
---@return boolean
function system.owns(path)
  for _, folder in ipairs(SYSTEM_FOLDERS) do
    if (path .. "/"):sub(1, #folder) == folder then
      return true
    end
  end
  for after in (path .. "/"):gmatch("/()") do
    if core.file_type((path .. "/"):sub(1, after - 1) .. TOOLKIT_HEADER) then
      return true
    end
  end
  return false
end

return system
