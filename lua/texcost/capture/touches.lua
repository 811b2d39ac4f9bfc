-- Finds the memory that a recorded launch touches, by replaying it once with its loads and stores
-- marked. The program has ended by then, so nothing that goes wrong here can harm it.

local core = require "texcost.core"
local engine = require "texcost.run.engine"
local failure = require "texcost.failure"
local stream = require "texcost.data.stream"
local writer = require "texcost.capture.writer"

local touches = {}

local TIMEOUT_SECONDS = 120
local REGISTERS_IN_A_BLOCK, MOST_REGISTERS = 1 << 16, 255

---@param path string
---@param arch string
---@param options string[]
---@return texcost.Program
local function compile(path, arch, options)
  local request = { source = path, compiler = "auto", arch = arch, options = options }
  request.defines, request.include, request.kernels = {}, {}, {}
  return core.compile(request)
end

---Raises if they cannot be found.
---@param capture texcost.RawCapture of a whole launch with PTX
---@return texcost.Touches
function touches.find(capture)
  local launch, folder = capture.launch[1], capture.folder .. "/touches"
  engine.start(launch.uuid)
  local marked = core.mark_touches(compile(capture.folder .. "/kernel.ptx", launch.arch, {}))
  if not marked then
    failure.input("the kernel has bulk copies or matrix loads, which texcost cannot follow")
  end
  ---@cast marked texcost.MarkedCode
  core.write_file(folder .. "/kernel.ptx", marked.ptx)
  -- Registers are given to whole warps, and in eights to the warps of each of four schedulers.
  local threads = -(-stream.product(launch.block) // 128) * 128
  local registers = math.min(MOST_REGISTERS, REGISTERS_IN_A_BLOCK // threads // 8 * 8)
  local options = { "-Xptxas=-maxrregcount=" .. registers }
  local info = compile(folder .. "/kernel.ptx", launch.arch, options):info()
  writer.write_marked(capture, folder, info, options, marked)
  local orders = { script = folder .. "/experiment.lua", settings = {}, timeout = TIMEOUT_SECONDS }
  orders.once, orders.buffers_folder = true, folder
  local problem = engine.run_case(launch.uuid, orders).case.error
  if problem then
    failure.raise("system", "%s", problem)
  end

  local file <close> = assert(io.open(folder .. "/case-1/texture/touches.npy", "rb"))
  assert(file:seek("end", -marked.chunks))
  local marks = file:read("a")
  return {
    chunk_bytes = marked.chunk_bytes,
    any = function(address, bytes)
      local chunk, last = address // marked.chunk_bytes, (address + bytes - 1) // marked.chunk_bytes
      -- The marks go round, so the search may have to go on from their start.
      local first = chunk % marked.chunks + 1
      local past = bytes > 0 and first + last - chunk or 0
      local among = marks:sub(first, past) .. marks:sub(1, math.max(0, past - marked.chunks))
      return among:find("\1", 1, true) ~= nil
    end,
  }
end

return touches
