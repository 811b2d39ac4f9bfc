-- Runs a user's Lua code. Its errors are reported by file and line, without a traceback.

local core = require "texcost.core"
local failure = require "texcost.failure"
local place = require "texcost.script.place"

local execute = {}

-- Several processes load one script, and must describe the same cases.
local SEED = 1

---@param thrown any
---@param fallback texcost.Place
---@return texcost.Failure
local function explain(thrown, fallback)
  if type(thrown) == "table" and thrown.kind and thrown.message then
    return thrown
  end
  local at, text = place.innermost() or fallback, tostring(thrown)
  -- Lua's own prefix holds a shortened absolute path.
  local file, line, rest = text:match("^([^\n]-):(%d+): (.*)$")
  local tail = file and file:gsub("^%.%.%.", "")
  if tail and at.path:sub(-#tail) == tail then
    at, text = { path = at.path, folder = at.folder, line = math.floor(line) }, rest
  end
  return { kind = "input", message = ("%s: %s"):format(place.format(at), text) }
end

---Calls a script's function, with math.random in a known state.
---@param at texcost.Place where to report an error if no line of a script is on the stack
---@param action function
---@param ... any
---@return any
function execute.call(at, action, ...)
  math.randomseed(SEED)
  local ok, result = xpcall(action, function(thrown)
    return explain(thrown, at)
  end, ...)
  if not ok then
    error(result, 0)
  end
  return result
end

---If `value` is a function, calls it with a copy of the sweep's parameters. Otherwise returns it.
---@param at texcost.Place
---@param value any
---@param params table
---@return any
function execute.evaluate(at, value, params)
  if type(value) ~= "function" then
    return value
  end
  local copy = {}
  for name, param in pairs(params) do
    copy[name] = param
  end
  return execute.call(at, value, copy)
end

---@param path string
---@param folder string
---@param environment table
---@return function
local function compile(path, folder, environment)
  place.register(path, folder)
  local chunk, problem = loadfile(path, "t", environment)
  if not chunk then
    local line, text = tostring(problem):match("^.-:(%d+): (.*)$")
    if not line then
      failure.input("%s is not a Lua script that can be read: %s", path, problem)
    end
    local hint = text:find("near '<\\%d%d%d>'")
        and ": a character that is not ASCII, such as a no-break space or a curly quote"
      or ""
    place.fail({ path = path, folder = folder, line = math.floor(line) }, "%s%s", text, hint)
  end
  return chunk --[[@as function]]
end

---A script's `print`. It writes to standard error, because standard output is for results.
---@param ... any
local function print_to_stderr(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  io.stderr:write(table.concat(words, "\t"), "\n")
end

---Gives a script forms of Lua's functions for reading files that note each file's path.
---@param environment table
---@param paths string[]
local function watch_reading(environment, paths)
  local seen = {}
  local function watched(read)
    return function(path, ...)
      local real = type(path) == "string"
        and core.file_type(path) == "file"
        and core.real_path(path)
      local writes = read == io.open and tostring((...)):find("^[wa]")
      -- The files in /proc and /sys differ from one reading to the next.
      if real and not (writes or seen[real] or real:find("^/proc/") or real:find("^/sys/")) then
        seen[real], paths[#paths + 1] = true, real
      end
      return read(path, ...)
    end
  end
  environment.dofile, environment.loadfile = watched(dofile), watched(loadfile)
  local own_io = { open = watched(io.open), lines = watched(io.lines), input = watched(io.input) }
  environment.io = setmetatable(own_io, { __index = io })
end

---Gives a script a form of os.getenv that notes each name.
---@param environment table
---@param names table<string, true>
local function watch_variables(environment, names)
  local function getenv(name)
    local value = os.getenv(name)
    names[tostring(name)] = true
    return value
  end
  environment.os = setmetatable({ getenv = getenv }, { __index = os })
end

---Runs a script, with globals of its own and a `require` that looks beside it first.
---@param path string absolute
---@param folder string
---@return any result
---@return string[] modules the files that it has required from beside it, or has read
---@return table<string, true> variables those of the environment that it has read
function execute.file(path, folder)
  local environment = setmetatable({ print = print_to_stderr }, { __index = _G })
  local loaded, modules, variables = {}, {}, {}
  watch_reading(environment, modules)
  watch_variables(environment, variables)
  function environment.require(name)
    local stem = folder .. "/" .. tostring(name):gsub("%.", "/")
    for _, candidate in ipairs { stem .. ".lua", stem .. "/init.lua" } do
      local file <close> = loaded[name] == nil and name ~= "texcost" and io.open(candidate) or nil
      if file then
        modules[#modules + 1] = candidate
        loaded[name] = compile(candidate, folder, environment)(name, candidate) or true
      end
    end
    if loaded[name] then
      return loaded[name]
    end
    local found, module = pcall(require, name)
    if not found then
      error(("%s (looked in %s too)"):format(tostring(module):match("[^\n]*[^\n:]"), folder), 2)
    end
    return module
  end
  local at = { path = path, folder = folder, line = 1 }
  return execute.call(at, compile(path, folder, environment)), modules, variables
end

return execute
