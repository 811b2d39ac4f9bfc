-- Cubins from the real nvcc, and tests that need nvdisasm.
local busted = require "busted"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"

local cubins = {}

-- With the folders in which ./dev leaves or finds nvdisasm and cuobjdump.
cubins.PATH = table.concat({
  os.getenv("PATH"),
  path.dirname(nvcc.PATH),
  path.abspath(".deps/cuda-nvdisasm/bin"),
  path.abspath(".deps/cuda-cuobjdump/bin"),
}, ":")

function cubins.has(tool)
  return shell.run({ "which", tool }, { env = { PATH = cubins.PATH } }).status == 0
end

local built = {}

-- The bytes of the cubin. `flags` are nvcc's, and default to -arch=sm_90.
function cubins.build(source, flags)
  flags = flags or {}
  local key = table.concat(flags, " ") .. source
  if not built[key] then
    local folder = scratch.new { ["k.cu"] = source }
    nvcc.run(folder, "-cubin", "k.cu", table.unpack(flags))
    built[key] = folder:read("k.cubin")
  end
  return built[key]
end

-- The contents of a cubin's sections, by name.
function cubins.sections(cubin)
  local start = string.unpack("<I8", cubin, 41)
  local step, count, names_index = string.unpack("<I2I2I2", cubin, 59)
  local function section(index)
    local name, offset, size =
      string.unpack("<I4 xxxx xxxxxxxx xxxxxxxx I8I8", cubin, start + index * step + 1)
    return cubin:sub(offset + 1, offset + size), name
  end
  local names, found = section(names_index), {}
  for index = 1, count - 1 do
    local contents, name = section(index)
    found[string.unpack("z", names, name + 1)] = contents
  end
  return found
end

-- As `it`, but skipped without nvdisasm.
function cubins.it(name, body)
  if cubins.has "nvdisasm" then
    busted.it(name, body)
  else
    busted.pending(name .. " (no nvdisasm)")
  end
end

return cubins
