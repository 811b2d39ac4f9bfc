-- Folders for temporary files.

local core = require "texcost.core"

local temporary = {}

---A path that no other process has, and that no other user can guess and take first. math.random
---would not do, since it is seeded alike for every script.
---@param purpose string a word for its name
---@return string absolute; nothing is made there yet
function temporary.path(purpose)
  local random <close> = assert(io.open("/dev/urandom", "rb"))
  local parent = core.real_path(os.getenv("TMPDIR") or "/tmp") or "/tmp"
  return ("%s/texcost-%s-%s"):format(parent, purpose, core.hash(random:read(16)):sub(1, 20))
end

return temporary
