-- Arithmetic on absolute paths. A folder has no slash at its end, so the root is the empty string.

local paths = {}

---@param path string
---@return string
function paths.folder(path)
  return path:match("^(.*)/") or ""
end

---@param folder string
---@param path string
---@return boolean
function paths.is_inside(folder, path)
  return path:sub(1, #folder + 1) == folder .. "/"
end

---@param all string[] of files; at least one
---@return string the innermost folder that has them all
function paths.common(all)
  local folder = paths.folder(all[1])
  for _, path in ipairs(all) do
    while not paths.is_inside(folder, path) do
      folder = paths.folder(folder)
    end
  end
  return folder
end

---@param folder string
---@param path string
---@return string the way from the folder to the path
function paths.relative(folder, path)
  local way_up = ""
  while not paths.is_inside(folder, path) do
    way_up, folder = way_up .. "../", paths.folder(folder)
  end
  return way_up .. path:sub(#folder + 2)
end

return paths
