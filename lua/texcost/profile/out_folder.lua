-- A profile's --out folder. What an earlier profile left there is moved aside, never replaced,
-- since users edit captures and headers.

local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local folder = require "texcost.run.folder"

local out_folder = {}

---@class texcost.ProfileFolder
---@field folder texcost.Folder under the name that the user gave
---@field path string real
---@field private locked texcost.Folder?
---@field private scratch string for recordings; it goes when this is closed
local OutFolder = {}
OutFolder.__index = OutFolder

local SCRATCH = ".texcost-recordings-"

---Removes the recordings of this machine's profiles that were killed.
---@param parent string
---@param prefix string
local function remove_leftovers(parent, prefix)
  for _, name in ipairs(core.list_folder(parent)) do
    local process = name:sub(1, #prefix) == prefix and name:match("^(%d+)%-", #prefix + 1)
    if process and not core.file_type("/proc/" .. process) then
      core.remove_tree(parent .. "/" .. name)
    end
  end
end

---Recordings must lie on the folder's file system, as their files move into it. Programs empty
---their `out/` and list their own folder, so those are the last choices.
---@param real string
---@param above string the nearest folder above it that was there before
---@return string
local function choose_scratch(real, above)
  local process, host = core.own_process()
  local prefix = SCRATCH .. host .. "-"
  local name = ("/%s%d-%08x"):format(prefix, process, math.random(0, 0xffffffff))
  local here = core.real_path(".") or real
  local beside = real:find(here .. "/", 1, true) == 1 and here or above
  for _, parent in ipairs { core.real_path(os.getenv("TMPDIR") or "/tmp") or beside, beside } do
    remove_leftovers(parent, prefix)
    local can_move = failure.try(core.make_folder, parent .. name)
      and os.rename(parent .. name, real .. name)
    os.remove((can_move and real or parent) .. name)
    if can_move then
      return parent .. name
    end
  end
  remove_leftovers(real, prefix)
  return real .. name
end

---Checks that the folder can be used. It is left as it was, since the program may want to make it.
---@param path string
---@param is_rank boolean other profiles may be making their folders beside it, so it stays
---@return texcost.ProfileFolder
function out_folder.open(path, is_rank)
  local own, new_folders = folder.new((path:gsub("(.)/+$", "%1"))), {}
  own:check_path()
  destination.check(own:outputs(), {})
  local parent = own.path
  while parent and not core.file_type(parent) do
    new_folders[#new_folders + 1], parent = parent, parent:match("^(.+)/")
  end
  if not own:lock(is_rank and 10 or 1) then
    failure.input("another run is writing to %s: give --out another folder", path)
  end
  local real = assert(core.real_path(path))
  local above = new_folders[1] and core.real_path(parent or ".") or real:match("^(.+)/") or real
  local self = { folder = own, path = real, scratch = choose_scratch(real, above) }
  own:unlock()
  for _, new in ipairs(is_rank and {} or new_folders) do
    os.remove(new)
  end
  return setmetatable(self, OutFolder)
end

---An empty folder for one run of the program. That of the run before goes.
---@return string
function OutFolder:new_scratch()
  core.remove_tree(self.scratch)
  core.make_folder(self.scratch .. "/recordings")
  return self.scratch
end

---Makes way for a new result. An earlier one moves to a subfolder, with the captures that it lists.
---If another run has the folder, or the program has meanwhile written a file of the same name, the
---new result goes to a subfolder. Other runs are kept out until this is closed.
function OutFolder:clear()
  self.locked = self.folder:lock(0)
  if not (self.locked and failure.try(destination.check, self.folder:outputs(), {})) then
    local own = "/profile-" .. destination.free_number(self.path .. "/profile")
    self.folder, self.path = folder.new(self.folder.path .. own), self.path .. own
    core.make_folder(self.path)
    return
  end
  local stored = self.folder:read()
  if not stored then
    return
  end
  local earlier = self.folder:back_up(stored, "until you remove it")
  for _, case in ipairs(stored.result and stored.result.cases or {}) do
    local name = (case.capture or ""):match("^(case%-%d+)/")
    if name and core.file_type(self.path .. "/" .. name) then
      assert(os.rename(self.path .. "/" .. name, earlier .. "/" .. name))
    end
  end
  os.remove(self.folder.html_path)
  os.remove(self.folder.result_path)
end

function OutFolder:__close()
  core.remove_tree(self.scratch)
  if self.locked then
    self.locked:unlock()
  end
end

return out_folder
