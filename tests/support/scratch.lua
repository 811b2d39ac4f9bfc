-- Temporary folders, removed when the test run ends.
--
--   local folder = scratch.new { ["kernel.cu"] = source }
--   texcost.run({ "stats", folder:path "kernel.cu" }, { cwd = folder.root })
local dir = require "pl.dir"
local path = require "pl.path"
local shell = require "support.shell"
local utils = require "pl.utils"

local scratch = {}

local Folder = {}
Folder.__index = Folder

local run_root
local folder_count = 0

-- The folder that holds all the others.
function scratch.root()
  run_root = run_root
    or assert(shell.run({ "mktemp", "-dt", "texcost-test.XXXXXX" }).stdout:match(".-%f[\n]"))
  return run_root
end

-- A folder for what spec files share, even when they run in processes of their own.
function scratch.shared()
  return os.getenv("TEXCOST_TEST_SHARED") or scratch.root()
end

function scratch.remove_all()
  if run_root then
    shell.run { "rm", "-rf", run_root }
    run_root = nil
  end
end

-- files: optional contents by name.
function scratch.new(files)
  folder_count = folder_count + 1
  local folder = setmetatable({ root = scratch.root() .. "/" .. folder_count }, Folder)
  assert(dir.makepath(folder.root))
  for name, bytes in pairs(files or {}) do
    folder:write(name, bytes)
  end
  return folder
end

-- Of all its files.
function Folder:bytes()
  local bytes = 0
  for _, file in ipairs(dir.getallfiles(self.root)) do
    bytes = bytes + path.getsize(file)
  end
  return bytes
end

function Folder:path(name)
  return self.root .. "/" .. name
end

-- Makes the folders on the way, and returns the file's path.
function Folder:write(name, bytes)
  local file = self:path(name)
  assert(dir.makepath(path.dirname(file)))
  assert(utils.writefile(file, bytes, true))
  return file
end

function Folder:read(name)
  return assert(utils.readfile(self:path(name), true))
end

function Folder:exists(name)
  return path.exists(self:path(name)) and true or false
end

return scratch
