-- Once a profile's replay has written all that the program did, a large expected output is cut down
-- to a sample. That still shows, in later runs, whether the launch is the program's. What the
-- buffer holds before the launch can then often be cut down to the same parts.

local core = require "texcost.core"
local failure = require "texcost.failure"
local memory = require "texcost.capture.memory"
local npy = require "texcost.data.npy"
local syntax = require "texcost.codegen.syntax"

local sample = {}

---One chunk in so many of those that the launch changed is kept. A power of two would take the
---same rows at the edge of every slice of a volume.
local CHUNK_BYTES, ONE_IN = 1 << 16, 31

---What a capture expects of one buffer.
---@class texcost.ExpectedOutput
---@field recorded texcost.RecordedBytes a whole allocation
---@field name string
---@field element texcost.Element
---@field size integer[]
---@field fields table<string, string|integer> the source of each field of its tc.buffer
---@field sampled texcost.Range[]? the only parts that are still expected

---@alias texcost.Range { offset: integer, bytes: integer }

---@param ranges texcost.Range[]
---@return integer
local function bytes_in(ranges)
  local bytes = 0
  for _, range in ipairs(ranges) do
    bytes = bytes + range.bytes
  end
  return bytes
end

---@param ranges texcost.Range[]
---@param one_in integer
---@return texcost.Range[] chunks one in so many of theirs
local function chunks_of(ranges, one_in)
  local chunks, count = {}, 0
  for _, range in ipairs(ranges) do
    local past = range.offset + range.bytes
    for offset = range.offset, past - 1, CHUNK_BYTES do
      if count % one_in == 0 then
        chunks[#chunks + 1] = { offset = offset, bytes = math.min(CHUNK_BYTES, past - offset) }
      end
      count = count + 1
    end
  end
  return chunks
end

---Writes a .npy file that has some chunks of a buffer, and holes for the others.
---@param from_path string a file that ends with the buffer's bytes
---@param to_path string
---@param output texcost.ExpectedOutput
---@param chunks texcost.Range[]
local function copy_chunks(from_path, to_path, output, chunks)
  local header, bytes = npy.header(output.element, output.size), output.recorded.bytes
  local from <close> = assert(io.open(from_path, "rb"))
  local to <close> = assert(io.open(to_path, "wb"))
  assert(to:write(header) and to:seek("set", #header + bytes - 1) and to:write("\0"))
  for _, chunk in ipairs(chunks) do
    assert(from:seek("end", chunk.offset - bytes) and to:seek("set", #header + chunk.offset))
    assert(to:write((assert(from:read(chunk.bytes)))))
  end
  assert(to:flush())
end

---@param capture texcost.RawCapture whose recording is still there
---@param written texcost.WrittenCapture
---@param folder string where that lies now
---@param least_bytes integer that a launch must have changed in an output
---@return integer freed bytes
function sample.cut(capture, written, folder, least_bytes)
  local freed = 0
  for _, output in ipairs(written.outputs) do
    local changed, stem = bytes_in(output.recorded.changes), output.name .. ".sample"
    if changed >= least_bytes then
      local chunks, lines = chunks_of(output.recorded.changes, ONE_IN), {}
      for place, chunk in ipairs(chunks) do
        lines[place] = ("%d %d\n"):format(chunk.offset, chunk.bytes)
      end
      local after = memory.file(capture, output.recorded, "after")
      copy_chunks(after.path, ("%s/%s.npy"):format(folder, stem), output, chunks)
      core.write_file(("%s/%s.txt"):format(folder, stem), table.concat(lines))
      freed, output.sampled = freed + changed - bytes_in(chunks), chunks
      output.fields.expect = ("tc.file(%s, { ranges = %s })"):format(
        syntax.quote(stem .. ".npy"),
        syntax.quote(stem .. ".txt")
      )
      written.write_scripts(folder)
      for _, ending in ipairs { ".after.npy", ".changed.npy", ".changed.txt" } do
        os.remove(folder .. "/" .. output.name .. ending)
      end
    end
  end
  core.make_private(folder)
  return freed
end

---@param output texcost.ExpectedOutput
---@param path string of its data before the launch
---@param chunks texcost.Range[]
---@param is_alike fun(): boolean
---@return boolean is_cut
local function try_cutting_start(output, path, chunks, is_alike)
  local whole = path .. ".whole"
  assert(os.rename(path, whole))
  local ran, is_cut = failure.try(function()
    copy_chunks(whole, path, output, chunks)
    core.make_private(path:match("^(.*)/"))
    return is_alike()
  end)
  if ran and is_cut then
    return os.remove(whole) == true
  end
  assert(os.rename(whole, path))
  return false
end

---A kernel that adds to a large buffer needs, for the parts that are expected, only what those
---parts held before. So the rest becomes zeros, wherever a replay shows that it may.
---@param written texcost.WrittenCapture
---@param folder string where that lies now
---@param least_bytes integer of a buffer
---@param is_alike fun(): boolean whether the capture, as it now is, replays as it did
---@return string[] paths of the files that have changed
function sample.cut_starts(written, folder, least_bytes, is_alike)
  local paths = {}
  for _, output in ipairs(written.outputs) do
    local path, bytes = ("%s/%s.npy"):format(folder, output.name), output.recorded.bytes
    local chunks = output.sampled or chunks_of(output.recorded.changes, 1)
    -- A file of the whole output would expect the rest as it was.
    local expects_rest = core.file_type(("%s/%s.after.npy"):format(folder, output.name))
    local is_worth = output.fields.data and bytes >= least_bytes and bytes_in(chunks) <= bytes // 2
    if is_worth and not expects_rest and try_cutting_start(output, path, chunks, is_alike) then
      local note = "to save room, %s starts as in the program only where its output is compared, "
        .. "and as zeros elsewhere. The launch then did the same work"
      table.insert(written.notes, note:format(output.name))
      paths[#paths + 1] = path
      table.move(written.write_scripts(folder), 1, 2, #paths + 1, paths)
    end
  end
  return paths
end

return sample
