-- Usage: embed.lua ROOT OUTPUT.c DEPFILE
-- Writes the table that harness/base/embedded.h declares.
local lfs = require "lfs"

local FOLDERS = { "lua", "variants", "samples/selfcheck" }
local LEFT_OUT = { ["lua/meta"] = true }
local LIBRARIES = { "argparse", "dkjson" }

local root, output, depfile = table.unpack(arg)

local paths = {} -- by embedded name
-- Folders are inputs too: their times change when a file is added or removed.
local inputs = { root .. "/samples" }

---@param name string a file or folder, relative to the root
local function collect(name)
  local path = root .. "/" .. name
  local mode = lfs.attributes(path, "mode")
  if not mode or LEFT_OUT[name] then
    return
  end
  table.insert(inputs, path)
  if mode == "file" then
    paths[name] = path
    return
  end
  for entry in lfs.dir(path) do
    if not entry:find("^%.") and not entry:find("~$") then
      collect(name .. "/" .. entry)
    end
  end
end

---@param bytes string
---@return string literal C source, with a line for each line of the bytes
local function c_string(bytes)
  -- A question mark could start a trigraph.
  local escaped = bytes:gsub('[%c"\\?\128-\255]', function(byte)
    return byte == "\n" and '\\n"\n"' or ("\\%03o"):format(byte:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return assert(file:read("a"))
end

---@param path string
---@param text string
local function write(path, text)
  local file = assert(io.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
end

---@return string
local function c_source()
  local entries = {}
  for name, path in pairs(paths) do
    local bytes = read(path)
    table.insert(entries, ("{%s,\n%s, %d},\n"):format(c_string(name), c_string(bytes), #bytes))
  end
  table.sort(entries)
  return '#include "base/embedded.h"\n\nconst struct embedded_file EMBEDDED_FILES[] = {\n'
    .. table.concat(entries)
    .. "{NULL, NULL, 0},\n};\n"
end

---@return string
local function make_rule()
  local words = {}
  for index, path in ipairs(inputs) do
    words[index] = path:gsub("[ #]", "\\%0"):gsub("%$", "$$")
  end
  return ("%s: %s\n"):format(output, table.concat(words, " "))
end

for _, folder in ipairs(FOLDERS) do
  collect(folder)
end
for _, library in ipairs(LIBRARIES) do
  local path = assert(package.searchpath(library, package.path))
  paths["lua/" .. library .. ".lua"] = path
  table.insert(inputs, path)
end
write(output, c_source())
write(depfile, make_rule())
