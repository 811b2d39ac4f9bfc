-- Where an output goes. It may replace only an empty file or one of its own kind, never an input.

local core = require "texcost.core"
local failure = require "texcost.failure"

local destination = {}

local HEAD_BYTES = 1 << 16
local NO_SUCH_FILE = 2 -- ENOENT
local STANDARD_STREAMS = { ["-"] = 1, ["/dev/stdout"] = 1, ["/dev/stderr"] = 2 }

---Outputs quote their inputs, so none gets a permission that an input lacks.
local widest_mode = tonumber("666", 8)

---@class texcost.Output
---@field flag string the one that asks for it, for messages
---@field path string as given
---@field kind texcost.FileKind

---@param path string
---@return integer? descriptor if the path names a file that the shell has opened for us
local function descriptor_of(path)
  local number = path:match("^/dev/fd/(%d+)$") or path:match("^/proc/self/fd/(%d+)$")
  return STANDARD_STREAMS[path] or number and math.tointeger(number)
end

---Whether writing to the path replaces nothing, as with a pipe, a device or /dev/stdout.
---@param path string
---@return boolean
function destination.is_stream(path)
  return descriptor_of(path) ~= nil or core.file_type(path) == "device"
end

---Whether an output at this path takes the place of the table. A terminal or pipe that is named
---/dev/stdout gets both.
---@param path string?
---@return boolean
function destination.replaces_table(path)
  return path == "-" or path ~= nil and descriptor_of(path) == 1 and core.file_type(path) == "file"
end

---The real path that a file has, or will have once its folders are made: `new/../a.cu` is `a.cu`.
---@param path string
---@return string
function destination.resolve(path)
  local resolved = path:find("^/") and "" or core.real_path(".") or "."
  for name in path:gmatch("[^/]+") do
    if name == ".." then
      resolved = resolved:gsub("/[^/]*$", "")
    elseif name ~= "." then
      resolved = core.real_path(resolved .. "/" .. name) or resolved .. "/" .. name
    end
  end
  return resolved == "" and "/" or resolved
end

---@param stem string a path
---@return integer number the least for which nothing is at `STEM-NUMBER`
function destination.free_number(stem)
  local number = 1
  while core.file_type(stem .. "-" .. number) do
    number = number + 1
  end
  return number
end

---@param output texcost.Output
---@param why string
function destination.refuse(output, why)
  failure.input("%s would overwrite %s, %s", output.flag, output.path, why)
end

---Keeps what is written from now on from those who may not read these files.
---@param paths string[]
---@return integer mode the most permissions that an output may now get
function destination.keep_private(paths)
  for _, path in ipairs(paths) do
    local mode = core.file_type(path) == "file" and core.file_access(path) or widest_mode
    local readers = mode & tonumber("044", 8)
    widest_mode = widest_mode & (tonumber("600", 8) | readers | readers >> 1)
  end
  return widest_mode
end

---Raises an input failure if an output is one of the inputs, by whatever path. Outputs are then
---as private as those.
---@param outputs texcost.Output[]
---@param inputs string[]
function destination.check_inputs(outputs, inputs)
  destination.keep_private(inputs)
  local is_input = {}
  for _, path in ipairs(inputs) do
    is_input[core.real_path(path) or path] = true
  end
  for _, output in ipairs(outputs) do
    if not destination.is_stream(output.path) and is_input[destination.resolve(output.path)] then
      destination.refuse(output, "which is an input: write it somewhere else")
    end
  end
end

---@param output texcost.Output
---@param real string
local function check_kind(output, real)
  local found, nearest = core.file_type(real), real
  repeat
    nearest = nearest:gsub("[^/]*/?$", "", 1)
  until core.file_type(nearest) or nearest == ""
  local _, is_folder_writable = core.file_access(nearest)
  if found == "folder" then
    destination.refuse(output, "which is a folder: name a file")
  elseif not is_folder_writable or found and not select(2, core.file_access(real)) then
    failure.input("%s cannot write %s: it or its folder is read-only", output.flag, output.path)
  elseif found == "file" then
    local file <close>, _, code = io.open(real, "rb")
    local head = file and file:read(HEAD_BYTES)
    -- Another shard may have just removed its report, to write it afresh.
    if not file and code ~= NO_SUCH_FILE then
      destination.refuse(output, "which cannot be read: move it, or write somewhere else")
    elseif head and not output.kind.recognises(head, real) then
      local why = "which is not %s: move it, or write somewhere else"
      destination.refuse(output, why:format(output.kind.name))
    end
  end
end

---Raises an input failure if an output would replace an input, another output, or a file that is
---neither empty nor of its kind.
---@param outputs texcost.Output[]
---@param inputs string[]
function destination.check(outputs, inputs)
  destination.check_inputs(outputs, inputs)
  local writers = {}
  for _, output in ipairs(outputs) do
    if not destination.is_stream(output.path) then
      local real = destination.resolve(output.path)
      if writers[real] then
        destination.refuse(output, ("which %s writes too"):format(writers[real].flag))
      end
      writers[real] = output
      check_kind(output, real)
    end
  end
end

---@param stream file*
---@param contents string
---@param name string
local function write_stream(stream, contents, name)
  local written, problem = stream:write(contents)
  if written then
    written, problem = stream:flush()
  end
  if not written then
    failure.raise("system", "cannot write to %s: %s", name, problem)
  end
end

---Replaces a file whole. One that the shell has opened, such as a job's log, is added to.
---@param path string or - for standard output
---@param contents string
function destination.write(path, contents)
  local descriptor = descriptor_of(path)
  if descriptor == 1 then
    write_stream(io.stdout, contents, "standard output")
  elseif descriptor == 2 then
    write_stream(io.stderr, contents, "standard error")
  elseif descriptor then
    local file <close>, problem = io.open(path, "ab")
    if not file then
      return failure.raise("system", "cannot write %s", problem)
    end
    write_stream(file, contents, path)
  else
    core.write_file(path, contents, widest_mode)
  end
end

return destination
