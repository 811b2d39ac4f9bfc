-- A path as a word of a command that the user can paste into a shell.

---@param path string
---@return string
return function(path)
  path = path:find("^%-") and "./" .. path or path
  return path:find("^[%w_./:@%%+=,-]+$") and path or "'" .. path:gsub("'", [['\'']]) .. "'"
end
