-- Writes .npy files, such as those of a case's named buffers.

local core = require "texcost.core"
local failure = require "texcost.failure"
local npy = require "texcost.data.npy"
local stream = require "texcost.data.stream"

local save = {}

---@class texcost.NamedBuffer
---@field name string
---@field index integer among the plan's buffers; or, negated, among its surfaces
---@field element texcost.Element
---@field size integer[] x first
---@field pitch integer the bytes from one row to the next
---@field expect (fun(): texcost.Stream)? unpadded
---@field expected_parts texcost.Part[]? the same, if it lies plainly in files
---@field expects_sample boolean? only those parts are known

---@alias texcost.IsRacy fun(buffer: integer): boolean whether two runs left it different
---@alias texcost.Read fun(buffer: integer, offset: integer, bytes: integer): string
---Gives what core.compare_scalars does, but a magnitude of 0 if all are equal.
---@alias texcost.Compare fun(buffer: integer, expected: table): integer, number, number

---What the device holds, without row padding.
---@param buffer texcost.NamedBuffer
---@param read texcost.Read
---@return texcost.Stream
function save.stream(buffer, read)
  local rows = stream.product(buffer.size, 2)
  local padded = stream.generate(rows * buffer.pitch, 1, function(offset, bytes)
    return read(buffer.index, offset, bytes)
  end)
  return stream.repitch(padded, rows, buffer.pitch, buffer.size[1] * buffer.element.bytes)
end

---Writes a file whole or not at all.
---@param path string
---@param stored texcost.Element
---@param size integer[] x first
---@param source texcost.Stream
function save.npy(path, stored, size, source)
  local partial = path .. ".partial"
  local function check(ok, problem)
    if not ok then
      os.remove(partial)
      failure.raise("system", "cannot write %s: %s", path, problem)
    end
    return ok
  end
  local file = check(io.open(partial, "wb"))
  check(file:write(npy.header(stored, size)))
  for piece in source do
    check(file:write(piece))
  end
  check(file:close())
  check(os.rename(partial, path))
end

---@param buffers texcost.NamedBuffer[]
---@param folder string
---@param read texcost.Read
---@param mode integer the most permissions that a file may get
function save.buffers(buffers, folder, read, mode)
  for _, buffer in ipairs(buffers) do
    local path = ("%s/%s.npy"):format(folder, buffer.name)
    core.write_file(path .. ".partial", "", mode & (core.file_access(path) or mode))
    save.npy(path, buffer.element, buffer.size, save.stream(buffer, read))
  end
end

return save
