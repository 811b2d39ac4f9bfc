-- Runs a program with the library of harness/capture/ inside it.

local core = require "texcost.core"
local failure = require "texcost.failure"

local injection = {}

local ROOM_FOR_PAUSES_S = 2

---The settings of harness/capture/recording/settings.h.
---@class texcost.Injection
---@field FOLDER string
---@field LIMIT integer bytes
---@field KERNEL string?
---@field SOURCE string?
---@field SKIP integer?
---@field PROFILE integer?
---@field PICKS string?
---@field PATTERN string?
---@field WRITES integer?
---@field CHECKS integer?
---@field SWAPS string?
---@field RANGE string?
---@field PROFILER_API integer?
---@field START integer?
---@field DURATION integer?
---@field CUPTI string? `run` sets this
---@field CUOBJDUMP string? and this

---Raises unless the library and CUPTI are there.
---@return { library: string?, cupti: string?, cuobjdump: string? }
function injection.tools()
  local tools = core.capture_tools()
  if not tools.library then
    local format =
      "libtexcost-capture.so is neither beside %s nor in ../lib/texcost: reinstall texcost"
    failure.raise("system", format, core.executable)
  elseif not tools.cupti then
    local format = "the toolkit in %s has no CUPTI, which capture needs: install cuda-cupti"
    failure.raise("system", format, core.toolkit().root)
  end
  return tools
end

---The library tells when the duration is over, but only while a process of the program uses CUDA.
---@param settings texcost.Injection
---@return number? seconds on core.now()
local function stop_at(settings)
  local follows_clock = settings.DURATION and not settings.RANGE and settings.PROFILER_API == 0
  return follows_clock and (settings.START + settings.DURATION) / 1e6 + ROOM_FOR_PAUSES_S or nil
end

---@param argv string[]
---@param settings texcost.Injection
---@param diverts_output boolean? its standard output goes to standard error
---@return integer status
---@return texcost.ProgramEnding
function injection.run(argv, settings, diverts_output)
  local tools = injection.tools()
  local environment = { "CUDA_INJECTION64_PATH=" .. tools.library }
  settings.CUPTI, settings.CUOBJDUMP = tools.cupti, tools.cuobjdump
  for name, variable in pairs(core.recording_model().variables) do
    environment[#environment + 1] = ("%s=%s"):format(variable, settings[name] or "")
  end
  environment[#environment + 1] = settings.RANGE and "NVTX_INJECTION64_PATH=" .. tools.library
  core.make_private(settings.FOLDER)
  -- CuPy otherwise compiles straight to machine code.
  if not settings.SOURCE and not os.getenv("CUPY_COMPILE_WITH_PTX") then
    environment[#environment + 1] = "CUPY_COMPILE_WITH_PTX=1"
  end
  return core.run_program {
    argv = argv,
    environment = environment,
    diverts_output = diverts_output,
    stop_at = stop_at(settings),
    stop_file = settings.DURATION and settings.FOLDER .. "/" .. core.recording_model().time_up,
  }
end

return injection
