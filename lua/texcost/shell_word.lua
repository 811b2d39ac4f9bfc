-- A path or an argument as a word of a command that the user can paste into a shell.

---@param text string
---@param is_argument boolean? it is no path, so it may start with a hyphen
---@return string
return function(text, is_argument)
  text = not is_argument and text:find("^%-") and "./" .. text or text
  return text:find("^[%w_./:@%%+=,-]+$") and text or "'" .. text:gsub("'", [['\'']]) .. "'"
end
