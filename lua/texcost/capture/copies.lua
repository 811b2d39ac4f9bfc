-- A capture's own copy of the user's source files, in its folder `source`. With them it can be
-- moved, and later edits to the originals do not reach it.

local core = require "texcost.core"
local system = require "texcost.cxx.system"

local copies = {}

---@alias texcost.Texts table<string, string> the contents of files, by real path

---The source and the headers that it may include, but not the system's or the toolkit's.
---@param program texcost.Program
---@return texcost.Texts
function copies.read(program)
  local texts = {}
  for index, source in ipairs(program:info().sources) do
    if index == 1 or not system.owns(source.path) then
      local file <close> = io.open(source.path, "rb")
      texts[source.path] = file and file:read("a")
    end
  end
  return texts
end

---Writes the files, laid out as the originals are, so that they find each other.
---@param out string the capture's folder
---@param texts texcost.Texts
---@param folders string[] are made too, even if none of the files is in them
---@return table<string, string> places of the files and folders, relative to `out`
function copies.write(out, texts, folders)
  local paths, root = {}, nil
  for path in pairs(texts) do
    paths[path] = path
  end
  for _, folder in ipairs(folders) do
    paths[folder] = folder:gsub("/?$", "/", 1)
  end
  for _, path in pairs(paths) do
    root = root or path:match("^.*/")
    while path:sub(1, #root) ~= root do
      root = root:match("^(.*/).")
    end
  end
  local places = {}
  for original, path in pairs(paths) do
    places[original] = ("source/" .. path:sub(#root + 1)):gsub("/$", "")
    if texts[original] then
      local mode = (core.file_access(original) or 0) & tonumber("666", 8) | tonumber("600", 8)
      core.write_file(out .. "/" .. places[original], texts[original], mode)
    else
      core.make_folder(out .. "/" .. places[original])
    end
  end
  return places
end

return copies
