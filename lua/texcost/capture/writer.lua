-- Writes the experiment that replays a captured launch.

local code = require "texcost.capture.code"
local core = require "texcost.core"
local element = require "texcost.data.element"
local names = require "texcost.plan.names"
local notes = require "texcost.capture.notes"
local raw = require "texcost.capture.raw"
local resources = require "texcost.capture.resources"
local signature = require "texcost.capture.signature"
local stand_in = require "texcost.capture.stand_in"
local stream = require "texcost.data.stream"
local syntax = require "texcost.codegen.syntax"
local values = require "texcost.capture.values"

local writer = {}

-- Past this many bytes, a value with no handles or pointers goes into a file.
local LARGEST_SPELT = 256

local EXPERIMENT_FIELDS = { "source", "kernel", "include", "defines", "options", "launch" }
local LAUNCH_FIELDS = { "grid", "block", "shared", "args", "globals", "reaches" }

---@param made texcost.CapturedResources
---@param file string
---@return string source
local function spell(made, file)
  local holder, references = made.holders[file], made:references(file)
  local bytes = raw.contents(made.capture, file)
  if #bytes <= LARGEST_SPELT or next(references) then
    return values.spell(holder.type, { bytes = bytes, references = references })
  end
  local item = holder.type.kind == "array" and holder.type.element
  local stored = item and element.of(item.kind, 8 * item.size) or assert(element.named("uchar"))
  local name = made:name(holder.name, "value")
  if stored.bytes > 1 or not (item and item.size > 0) and holder.type.kind == "opaque" then
    local source = stream.generate(#bytes, 1, function(first, count)
      return bytes:sub(first + 1, first + count)
    end)
    return made.files:copy(source, name, stored, { #bytes // stored.bytes })
  end
  core.write_file(("%s/%s.bin"):format(made.out, name), bytes)
  return ("tc.file(%s)"):format(syntax.quote(name .. ".bin"))
end

---@param capture texcost.RawCapture
---@param info texcost.ProgramInfo
---@param kernel texcost.Kernel
---@return table<string, texcost.Holder>
local function find_holders(capture, info, kernel)
  local holders = {}
  for index, declared in ipairs(signature.types(kernel)) do
    holders[capture.param[index].file] = { name = kernel.params[index].name, type = declared }
  end
  for _, fact in ipairs(capture.global) do
    local global = names.with_symbol(info.globals, fact.symbol)
    holders[fact.file] = global and { name = global.name:match("[^:]*$"), type = global.type }
  end
  return holders
end

---@param extents integer[]
---@return string
local function dimensions(extents)
  local count = extents[3] > 1 and 3 or extents[2] > 1 and 2 or 1
  return syntax.value(count == 1 and extents[1] or table.move(extents, 1, count, 1, {}))
end

---@param made texcost.CapturedResources
---@param info texcost.ProgramInfo
---@param kernel texcost.Kernel
---@param globals string[] settings of globals that the program does not have; gets the others
---@return string source of the table that `launch` returns
local function launch_table(made, info, kernel, globals)
  local capture, launch, args = made.capture, made.capture.launch[1], {}
  for index, param in ipairs(capture.param) do
    args[index] = spell(made, param.file)
  end
  for _, fact in ipairs(capture.global) do
    if made.holders[fact.file] then
      local name = names.shortest(info.globals, names.with_symbol(info.globals, fact.symbol))
      globals[#globals + 1] = ("%s = %s"):format(syntax.key(name), spell(made, fact.file))
    end
  end
  local reached = made:reached()
  return syntax.fields(LAUNCH_FIELDS, {
    grid = dimensions(launch.grid),
    block = dimensions(launch.block),
    shared = (launch.shared > 0 or kernel.dynamic_shared) and tostring(launch.shared) or nil,
    args = syntax.table(args),
    globals = globals[1] and syntax.table(globals),
    reaches = reached[1] and syntax.table(reached, true),
  })
end

---@param made texcost.CapturedResources
---@param returned string source
---@return string source
local function launch_function(made, returned)
  local body = made:declarations() .. "return " .. returned
  return "function()\n  " .. body:gsub("\n", "\n  ") .. "\nend"
end

---@param text string
---@return string
local function comment(text)
  local lines = { "--" }
  for word in text:gmatch("%S+") do
    if #lines[#lines] + #word >= 100 and lines[#lines] ~= "--" then
      lines[#lines + 1] = "--"
    end
    lines[#lines] = lines[#lines] .. " " .. word
  end
  return table.concat(lines, "\n")
end

---@class texcost.WrittenCapture
---@field folder string with the experiment and its files
---@field kernel string its name
---@field notes string[] where the replay may differ from the program
---@field bytes integer that its data adds to what earlier captures take on disk
---@field outputs texcost.ExpectedOutput[]
---@field write_scripts fun(folder: string): string[] again, after a change of `notes` or `outputs`

---@param capture texcost.RawCapture of a whole launch
---@param out string an absolute path
---@param given texcost.GivenSource
---@param data "saved"|"none"
---@return texcost.WrittenCapture
function writer.write(capture, out, given, data)
  local launch = capture.launch[1]
  local kept = code.keep(capture, out, given)
  local info, kernel = kept.info, kept.kernel
  local made = resources.new(capture, out, find_holders(capture, info, kernel), data)
  local returned = launch_table(made, info, kernel, {})
  notes.add(made, info)
  table.move(kept.notes, 1, #kept.notes, #made.notes + 1, made.notes)

  local function write_script(path, remark, fields)
    local parts = {
      comment(("Recorded by `texcost capture` on %s. One launch of:"):format(launch.device)),
      comment(names.spelt(kernel.signature)),
    }
    for _, note in ipairs(made.notes) do
      parts[#parts + 1] = comment(("Note: %s."):format(note))
    end
    parts[#parts + 1] = '\nlocal tc = require "texcost"\n'
    parts[#parts + 1] = remark and comment(remark)
    fields.launch = launch_function(made, returned)
    parts[#parts + 1] = ("return tc.experiment %s\n"):format(
      syntax.fields(EXPERIMENT_FIELDS, fields)
    )
    core.write_file(path, table.concat(parts, "\n"))
    return path
  end
  local function write_scripts(folder)
    local other = kept.stand_in
    return {
      write_script(folder .. "/experiment.lua", nil, kept.fields),
      other and write_script(folder .. "/" .. stand_in.SCRIPT, other.note, other.fields),
    }
  end
  write_scripts(out)
  return {
    folder = out,
    kernel = names.spelt(kernel.name),
    notes = made.notes,
    bytes = made.files.bytes,
    outputs = made.outputs,
    write_scripts = write_scripts,
  }
end

---Writes an experiment that runs the launch at the program's addresses with marked code, and leaves
---the marks in the buffer "touches".
---@param capture texcost.RawCapture of a whole launch
---@param out string an absolute path, where the marked code is kernel.ptx
---@param info texcost.ProgramInfo of that code
---@param options string[]
---@param marked texcost.MarkedCode
function writer.write_marked(capture, out, info, options, marked)
  local kernel = assert(names.with_symbol(info.kernels, capture.launch[1].entry))
  ---@cast kernel texcost.Kernel
  local made = resources.new(capture, out, find_holders(capture, info, kernel), "recorded")
  made.numbers.keeps_addresses = true
  local marks = ('tc.buffer { name = "touches", type = "uchar", count = %d }'):format(marked.chunks)
  local returned = launch_table(made, info, kernel, { marked.symbol .. " = " .. marks })
  local fields = syntax.fields(EXPERIMENT_FIELDS, {
    source = '"kernel.ptx"',
    kernel = syntax.quote(kernel.symbol),
    options = syntax.value(options),
    launch = launch_function(made, returned),
  })
  core.write_file(
    out .. "/experiment.lua",
    'local tc = require "texcost"\nreturn tc.experiment ' .. fields
  )
end

return writer
