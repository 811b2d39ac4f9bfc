-- Once a profile's replay has written all that the program did, a large expected output is cut down
-- to a sample. That still shows, in later runs, whether the launch is the program's.

local core = require "texcost.core"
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

---@param capture texcost.RawCapture
---@param output texcost.ExpectedOutput
---@param stem string the path of the two files, without an extension
---@return integer bytes
local function write(capture, output, stem)
  local after, header =
    memory.file(capture, output.recorded, "after"), npy.header(output.element, output.size)
  local from <close> = assert(io.open(after.path, "rb"))
  local to <close> = assert(io.open(stem .. ".npy", "wb"))
  assert(
    to:write(header) and to:seek("set", #header + output.recorded.bytes - 1) and to:write("\0")
  )
  local lines, count = {}, 0
  for _, change in ipairs(output.recorded.changes) do
    for offset = change.offset, change.offset + change.bytes - 1, CHUNK_BYTES do
      if count % ONE_IN == 0 then
        assert(from:seek("set", after.room + offset) and to:seek("set", #header + offset))
        local chunk =
          assert(from:read(math.min(CHUNK_BYTES, change.offset + change.bytes - offset)))
        assert(to:write(chunk))
        lines[#lines + 1] = ("%d %d\n"):format(offset, #chunk)
      end
      count = count + 1
    end
  end
  assert(to:flush())
  core.write_file(stem .. ".txt", table.concat(lines))
  return #lines * CHUNK_BYTES
end

---@param capture texcost.RawCapture whose recording is still there
---@param written texcost.WrittenCapture
---@param folder string where that lies now
---@param least_bytes integer that a launch must have changed in an output
---@return integer freed bytes
function sample.cut(capture, written, folder, least_bytes)
  local freed = 0
  for _, output in ipairs(written.outputs) do
    local changed, stem = 0, output.name .. ".sample"
    for _, change in ipairs(output.recorded.changes) do
      changed = changed + change.bytes
    end
    if changed >= least_bytes then
      freed = freed + changed - write(capture, output, folder .. "/" .. stem)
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

return sample
