-- Errors that are meant for the user. Any other error is a bug, and keeps its traceback.

local failure = {}

---@param kind "input"|"system"|"no-gpu"|"fault"
---@param format string
---@param ... any
function failure.raise(kind, format, ...)
  error({ kind = kind, message = format:format(...) }, 0)
end

---Raises a mistake in the user's script, source, data or command line.
---@param format string
---@param ... any
---@return any never it always raises; the type allows `value or failure.input(...)`
function failure.input(format, ...)
  return failure.raise("input", format, ...)
end

---@param thrown any
---@return texcost.Failure
local function classify(thrown)
  if type(thrown) == "table" and thrown.kind and thrown.message then
    return thrown
  end
  return { kind = "system", message = debug.traceback("internal error: " .. tostring(thrown), 2) }
end

---Like pcall, but the error is always a texcost.Failure.
---@param action function
---@param ... any
---@return boolean ok
---@return any ...
function failure.try(action, ...)
  return xpcall(action, classify, ...)
end

return failure
