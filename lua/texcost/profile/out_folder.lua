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
---@field private locked texcost.Folder
---@field private scratch string for recordings; it goes when this is closed
local OutFolder = {}
OutFolder.__index = OutFolder

---Keeps other runs out until it is closed.
---@param path string
---@return texcost.ProfileFolder
function out_folder.open(path)
  local own = folder.new((path:gsub("(.)/+$", "%1")))
  own:check_path()
  destination.check(own:outputs(), {})
  if not own:lock(0) then
    failure.input("another run is writing to %s: give --out another folder", path)
  end
  local real = assert(core.real_path(path))
  local self = { folder = own, locked = own, path = real, scratch = real .. "/texcost-recordings" }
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
---If the program has meanwhile written a file of the same name, the new result goes to a subfolder.
function OutFolder:clear()
  if not failure.try(destination.check, self.folder:outputs(), {}) then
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
  self.locked:unlock()
end

return out_folder
