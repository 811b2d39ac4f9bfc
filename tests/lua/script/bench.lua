-- Runs scripts against the real data functions and a stand-in for the compiler.
local dir = require "pl.dir"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local utils = require "pl.utils"

local bench = {}

local library = scratch.root() .. "/data.so"
if not path.exists(library) then
  local built = shell.run {
    "sh",
    "-c",
    "cc -shared -fPIC -O2 -D_GNU_SOURCE -Iharness tests/lua/script/module.c harness/bind/data.c "
      .. "harness/bind/readers.c harness/bind/values.c harness/data/*.c harness/base/error.c "
      .. "harness/base/arena.c harness/base/span.c harness/base/process.c "
      .. 'harness/base/file.c harness/base/library.c -o "$0" '
      .. "$(pkg-config --cflags lua5.4 libtiff-4) $(pkg-config --cflags --libs libpng zlib) "
      .. "-lm",
    library,
  }
  assert(built.status == 0, built.stderr)
end

local core = assert(package.loadlib(library, "luaopen_data"))()
function core.write_file(name, bytes)
  assert(dir.makepath(path.dirname(name)))
  assert(utils.writefile(name, bytes, true))
end
function core.file_access() end
function core.real_path(name)
  return path.exists(name) and path.abspath(name) or nil
end
function core.file_type(name)
  return path.isdir(name) and "folder" or path.exists(name) and "file" or nil
end
function core.file_stamp() end
function core.list_sources()
  return {}
end
function core.list_folder(name)
  return dir.getfiles(name):map(path.basename)
end
function core.variant_names()
  return { "texture", "dummy", "gmem", "cached" }
end
package.loaded["texcost.core"] = core
bench.core = core

local failure = require "texcost.failure"
local load = require "texcost.script.load"
local plan = require "texcost.plan"
local sweep = require "texcost.plan.sweep"

bench.types = {
  float = { kind = "float", name = "float", size = 4 },
  int = { kind = "signed", name = "int", size = 4 },
  uchar = { kind = "unsigned", name = "unsigned char", size = 1 },
  size_t = { kind = "unsigned", name = "size_t", size = 8 },
  pointer = { kind = "pointer", name = "float *", size = 8 },
  texture = { kind = "texture", name = "cudaTextureObject_t", size = 8 },
  surface = { kind = "surface", name = "cudaSurfaceObject_t", size = 8 },
}

-- A kernel with these parameter types, each on a multiple of 8 bytes.
function bench.kernel(name, ...)
  local kernel = { symbol = "_Z" .. name, name = name, params = {}, param_bytes = 0, globals = {} }
  for index, declared in ipairs { ... } do
    local offset = kernel.param_bytes + -kernel.param_bytes % 8
    kernel.params[index] = { name = "p" .. index, offset = offset, type = declared }
    kernel.param_bytes = offset + declared.size
  end
  return kernel
end

function bench.load(text, files)
  local folder = scratch.new(files)
  folder:write("k.cu", "")
  return load.file(folder:write("test.lua", 'local tc = require "texcost" ' .. text))
end

-- options: kernels, globals, files, settings. The plan's program keeps the compile request.
function bench.plan(text, options)
  function core.compile(request)
    local info = { kernels = options.kernels, globals = options.globals or {}, instances = {} }
    return {
      request = request,
      info = function()
        return info
      end,
    }
  end
  local experiment = bench.load(text, options.files)
  local settings = setmetatable({ arch = "sm_90" }, { __index = options.settings })
  return plan.make(experiment, sweep.expand(experiment, {})[1], settings)
end

-- The plan of one launch with one argument.
function bench.pass(declared, expression, files)
  local text = 'return tc.experiment { source = "k.cu", kernel = "k", '
    .. "launch = { grid = 1, block = 1, args = { %s } } }"
  local kernels = { bench.kernel("k", declared) }
  return bench.plan(text:format(expression), { kernels = kernels, files = files })
end

function bench.texture(fields, files)
  local made = bench.pass(bench.types.texture, ("tc.texture { %s }"):format(fields), files)
  return made.textures[1], made
end

function bench.buffer(fields, files)
  local made, extras = bench.pass(bench.types.pointer, ("tc.buffer { %s }"):format(fields), files)
  return made.buffers[1], extras
end

function bench.drain(item)
  local pieces = {}
  for piece in item.open() do
    pieces[#pieces + 1] = piece
  end
  return table.concat(pieces)
end

function bench.values(item, code)
  local bytes, values, size = bench.drain(item), {}, string.packsize(code)
  for position = 1, #bytes, size do
    values[#values + 1] = string.unpack("<" .. code, bytes, position)
  end
  return values
end

-- Asserts that the action is refused as bad input, with these words in the message.
function bench.refuses(words, action, ...)
  local ok, problem = failure.try(action, ...)
  assert(not ok, "it was accepted")
  assert(problem.kind == "input" and problem.message:find(words, 1, true), problem.message)
  assert(not problem.message:find("traceback"), problem.message)
end

return bench
