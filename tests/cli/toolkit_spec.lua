-- Which CUDA Toolkit texcost takes. The toolkits here are stand-ins, and `capture` tells its
-- program the path of the CUPTI in the one that was taken.
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local PARTS = { "bin/nvcc", "bin/ptxas", "lib/libnvrtc.so.12", "lib/libcupti.so.12" }

local function toolkit(left_out)
  local folder = scratch.new()
  for _, part in ipairs(PARTS) do
    if part ~= left_out then
      folder:write(part, "#!/bin/sh\necho Cuda compilation tools, release 12.9, V12.9.86\n")
      shell.run { "chmod", "+x", folder:path(part) }
    end
  end
  return folder
end

local function capture(settings, executable)
  local env = { PATH = "/none", CUDA_HOME = false, CUDA_PATH = false, CUDA_ROOT = false }
  env.CONDA_PREFIX = false
  local argv = { "env" }
  for name, value in pairs(tablex.update(env, settings)) do
    table.insert(argv, value and #argv + 1 or 2, value and name .. "=" .. value or "-u" .. name)
  end
  local program = { "/bin/sh", "-c", "echo $TEXCOST_CAPTURE_CUPTI" }
  tablex.insertvalues(argv, { executable or texcost.executable, "capture", "--out", "out", "--" })
  return shell.run(tablex.insertvalues(argv, program), { cwd = scratch.new().root })
end

local function assert_takes(expected, ...)
  local run = capture(...)
  assert.equal(expected:path "lib/libcupti.so.12\n", run.stdout, run.stderr)
end

describe("the toolkit", function()
  it(
    "is that of CUDA_HOME, PATH, a module or the active conda environment, in that order",
    function()
      local settings = {}
      for _, name in ipairs { "CONDA_PREFIX", "CUDA_ROOT", "CUDA_PATH", "PATH", "CUDA_HOME" } do
        local folder = toolkit()
        settings[name] = name == "PATH" and folder:path "bin" or folder.root
        assert_takes(folder, settings)
      end
    end
  )

  it("is not hidden by one that lacks NVRTC or CUPTI", function()
    local whole = toolkit()
    for _, part in ipairs { "lib/libnvrtc.so.12", "lib/libcupti.so.12" } do
      assert_takes(whole, { PATH = toolkit(part):path "bin", CUDA_PATH = whole.root })
    end
  end)

  it("is that of CUDA_HOME even if it lacks something, which is named", function()
    local run =
      capture { CUDA_HOME = toolkit("lib/libcupti.so.12").root, CUDA_PATH = toolkit().root }
    assert.matches("has no CUPTI.*install cuda%-cupti", run.stderr)
  end)

  it("is that of the conda environment that texcost is installed in", function()
    local own, other = toolkit(), toolkit()
    local library = texcost.executable:gsub("[^/]*$", "libtexcost-capture.so")
    shell.run { "cp", texcost.executable, library, own:path "bin" }
    assert_takes(other, { PATH = other:path "bin" }, own:path "bin/texcost")
    own:write("conda-meta/history", "")
    assert_takes(own, { PATH = other:path "bin" }, own:path "bin/texcost")
  end)

  it("gives conda's nvcc the host compiler of its own environment", function()
    local conda = toolkit()
    conda:write("conda-meta/history", "")
    conda:write("bin/nvcc", '#!/bin/sh\necho "error: first is ${PATH%%:*}"; exit 1\n')
    local args = { "stats", "samples/trilinear/trilinear.cu" }
    local run = texcost.run(args, { env = { CUDA_HOME = conda.root } })
    assert.matches("first is " .. conda:path "bin", run.stderr, 1, true)
  end)
end)
