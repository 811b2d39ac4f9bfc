-- Settings for every command that compiles.

local core = require "texcost.core"

local compilers = {}

---Without a GPU to ask, code is compiled for this.
compilers.DEFAULT_ARCH = "sm_90"

local DEFAULT_CACHE_MIB = 512
local LAUNCH_TIMEOUTS, LEAST_SECONDS, DEFAULT_SECONDS = 8, 10, 240

---Gives each compiler several times as long as a launch may take.
---@param timeout number? --timeout
---@param is_quiet boolean? nothing is said of a compiler that takes long
function compilers.limit(timeout, is_quiet)
  local seconds = timeout and math.max(timeout * LAUNCH_TIMEOUTS, LEAST_SECONDS)
  core.limit_compilers(seconds or DEFAULT_SECONDS, is_quiet)
end

---Keeps the compile cache within its bound.
function compilers.trim_cache()
  local mebibytes = tonumber(os.getenv("TEXCOST_CACHE_MIB") or "") or DEFAULT_CACHE_MIB
  core.trim_cache(math.floor(math.min(math.max(mebibytes, 0), 1 << 30) * (1 << 20)))
end

return compilers
