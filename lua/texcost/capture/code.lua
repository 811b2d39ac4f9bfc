-- The code of a captured kernel: what the experiment compiles, and how.

local assembler = require "texcost.capture.assembler"
local copies = require "texcost.capture.copies"
local core = require "texcost.core"
local failure = require "texcost.failure"
local instructions = require "texcost.capture.instructions"
local lines = require "texcost.capture.lines"
local names = require "texcost.plan.names"
local raw = require "texcost.capture.raw"
local stand_in = require "texcost.capture.stand_in"
local syntax = require "texcost.codegen.syntax"
local system = require "texcost.cxx.system"

local code = {}

---@class texcost.GivenSource what the command line says of the kernel's code
---@field request texcost.CompileRequest without --source, only its options count
---@field program texcost.Program? what --source named
---@field texts texcost.Texts? its files, as they were when it was compiled

---@class texcost.KeptCode
---@field info texcost.ProgramInfo
---@field kernel texcost.Kernel
---@field fields table<string, string> of tc.experiment, as Lua source
---@field notes string[] where the replay's code may differ from the program's
---@field stand_in { fields: table<string, string>, note: string }? of a second experiment, with PTX

---@param request texcost.CompileRequest
---@param changes table
---@return texcost.CompileRequest
local function changed(request, changes)
  for key, value in pairs(request) do
    changes[key] = changes[key] or value
  end
  return changes
end

---Puts the program's own options for ptxas before those of the command line.
---@param request texcost.CompileRequest
---@param line string those options, as cuobjdump prints them
---@param notes string[]
---@return texcost.CompileRequest
local function with_own_options(request, line, notes)
  local function with(own)
    local options = table.move(own, 1, #own, 1, {})
    table.move(request.options, 1, #request.options, #own + 1, options)
    return changed(request, { options = options })
  end
  local own, note = assembler.options(line, function(options)
    return (
      failure.try(function()
        local program = core.compile(with(options))
        program:survey(program:info().kernels[1].symbol)
      end)
    )
  end)
  notes[#notes + 1] = note
  return with(own)
end

---@param capture texcost.RawCapture
---@return integer?
local function built_ns(capture)
  return capture.built[1] and capture.built[1].ns
end

---@param capture texcost.RawCapture
---@param out string
---@param given texcost.GivenSource
---@param notes string[]
---@return texcost.CompileRequest
local function keep_ptx(capture, out, given, notes)
  local launch, name = capture.launch[1], "kernel.ptx"
  local ptx = raw.contents(capture, name):gsub("\n%s*\n", "\n\n")
  -- The options of a --source that lacks the kernel are for other code.
  local options = given.program and {} or given.request.options
  if launch.from_source then
    name, options = given.request.source:match("[^/]*$"), given.request.options
    ptx = given.texts[given.request.source]
  end
  ptx, notes[#notes + 1] = lines.keep(ptx, out, not launch.from_source and built_ns(capture) or nil)
  core.write_file(out .. "/" .. name, ptx)
  local source = out .. "/" .. name
  return { source = source, arch = launch.arch, defines = {}, options = options, include = {} }
end

---Whether the copy compiles to the same code, from no file of the user's outside the capture.
---@param request texcost.CompileRequest
---@param out string
---@param original texcost.Program
---@return boolean
local function stands_alone(request, out, original)
  local compiles, program = failure.try(core.compile, request)
  for path in pairs(compiles and copies.read(program) or {}) do
    if path:find(out .. "/source/", 1, true) ~= 1 then
      return false
    end
  end
  return compiles
    and instructions.of(core.program_ptx(program)) == instructions.of(core.program_ptx(original))
end

---@param given texcost.GivenSource
---@param out string
---@param notes string[]
---@return texcost.CompileRequest
local function keep_source(given, out, notes)
  local request, folders, include = given.request, {}, {}
  for _, folder in ipairs(request.include) do
    folders[#folders + 1] = not system.owns(folder) and folder or nil
  end
  local places = copies.write(out, given.texts, folders)
  for index, folder in ipairs(request.include) do
    include[index] = places[folder] and out .. "/" .. places[folder] or folder
  end
  local copy =
    changed(request, { source = out .. "/" .. places[request.source], include = include })
  if stands_alone(copy, out, given.program) then
    return copy
  end
  core.remove_tree(out .. "/source")
  notes[#notes + 1] = "the source does not compile from a copy, as when a link, a macro, -include "
    .. "or an absolute path names a header. So the experiment uses the original files, and "
    .. "changes with them"
  return request
end

---@param request texcost.CompileRequest
---@param out string
---@return table<string, string> fields of tc.experiment
local function spell(request, out)
  local function relative(path)
    return syntax.quote(path:find(out .. "/", 1, true) == 1 and path:sub(#out + 2) or path)
  end
  local defines, include = {}, {}
  for index, define in ipairs(request.defines) do
    local name, value = define:match("^([^=]*)=(.*)$")
    defines[index] = ("%s = %s"):format(syntax.key(name), syntax.quote(value))
  end
  for index, folder in ipairs(request.include) do
    include[index] = relative(folder)
  end
  return {
    source = relative(request.source),
    include = include[1] and syntax.table(include),
    defines = defines[1] and syntax.table(defines),
    options = request.options[1] and syntax.value(request.options),
  }
end

---@param launch texcost.Fact
---@param registers integer that the replay's kernel takes
---@return string? note
local function compare_registers(launch, registers)
  local cause = launch.options:find("--compile-only", 1, true) and "as relocatable device code"
    or "with another toolkit or other options"
  local format = "the program's kernel was built %s: it takes %d registers and the replay's %d, "
    .. "so their times may differ%s"
  local remedy = ". Give the program's compiler options, as in --option --use_fast_math"
  return registers ~= launch.registers
      and format:format(cause, launch.registers, registers, launch.from_source and remedy or "")
    or nil
end

---Keeps the PTX that was recorded beside the machine code. Raises unless it assembles for this GPU.
---@param capture texcost.RawCapture
---@param out string
---@param given texcost.GivenSource
---@param kept texcost.KeptCode the machine code
---@return table<string, string> fields of tc.experiment
local function keep_stand_in(capture, out, given, kept)
  local arch, source = capture.launch[1].arch, out .. "/kernel.ptx"
  local request = { source = source, arch = arch, defines = {}, include = {} }
  request.options = given.request.options
  local ptx = stand_in.retarget(raw.contents(capture, "kernel.ptx"):gsub("\n%s*\n", "\n\n"), arch)
  ptx, kept.notes[#kept.notes + 1] = lines.keep(ptx, out, built_ns(capture))
  core.write_file(source, ptx)
  core.write_file(source, stand_in.fit(ptx, core.compile(request):info(), kept.info, kept.kernel))
  core.compile(request):survey(kept.kernel.symbol, "kernel")
  local fields = spell(with_own_options(request, capture.cubin[1].options, {}), out)
  fields.kernel = kept.fields.kernel
  return fields
end

---For a kernel that has no PTX of its own for its GPU: keeps the cubin that the program loaded.
---@param capture texcost.RawCapture
---@param out string
---@param given texcost.GivenSource
---@return texcost.KeptCode
local function keep_cubin(capture, out, given)
  local launch, cubin, source = capture.launch[1], capture.cubin[1], out .. "/kernel.cubin"
  core.write_file(source, raw.contents(capture, "kernel.cubin"))
  local request = { source = source, arch = launch.arch, defines = {}, options = {}, include = {} }
  local info = core.compile(request):info()
  local kernel = assert(names.with_symbol(info.kernels, launch.entry)) --[[@as texcost.Kernel]]
  local fields =
    { source = '"kernel.cubin"', kernel = syntax.quote(names.shortest(info.kernels, kernel)) }
  local kept, problem = { info = info, kernel = kernel, fields = fields, notes = {} }, nil
  if cubin.target ~= "" then
    local is_kept, got = failure.try(keep_stand_in, capture, out, given, kept)
    if is_kept then
      kept.stand_in = { fields = got, note = stand_in.warning(cubin, launch.arch) }
    else
      problem, kept.notes = got.message, {}
      core.remove_tree(out .. "/kernel.ptx")
      core.remove_tree(out .. "/source")
    end
  end
  table.insert(kept.notes, 1, stand_in.explain(cubin, launch.arch, problem))
  if given.request.options[1] and not kept.stand_in then
    table.insert(kept.notes, "machine code is not compiled, so --option does nothing")
  end
  return kept
end

---Writes the kernel's code into the capture.
---@param capture texcost.RawCapture of a whole launch
---@param out string a real path
---@param given texcost.GivenSource
---@return texcost.KeptCode
function code.keep(capture, out, given)
  if capture.cubin[1] then
    return keep_cubin(capture, out, given)
  end
  local launch, notes = capture.launch[1], {}
  -- The recording's symbols are the original's. Some have a hash of its path, unlike the copy's.
  local info = launch.from_source and given.program:info() or nil
  local request = info and info.compiler ~= "ptx" and keep_source(given, out, notes)
    or keep_ptx(capture, out, given, notes)
  request = with_own_options(request, launch.options, notes)
  local program, fields = core.compile(request), spell(request, out)
  info = info or program:info()
  local kernel = assert(names.with_symbol(info.kernels, launch.entry)) --[[@as texcost.Kernel]]
  local name = names.shortest(info.kernels, kernel)
  fields.kernel = syntax.quote(name)
  local replayed, problem = names.kernel(program:info(), name)
  -- The kernel alone, as the replay assembles it, so that both have one build in the cache.
  local survey =
    program:survey((replayed or failure.input("--source: %s", problem)).symbol, "kernel")
  if core.file_type(capture.folder .. "/program.ptx") then
    local own, source = raw.contents(capture, "program.ptx"), raw.contents(capture, "kernel.ptx")
    notes[#notes + 1] = instructions.compare_arithmetic(own, source)
  end
  if request.arch == launch.arch then
    notes[#notes + 1] = compare_registers(launch, survey.resources.registers)
  end
  if survey.sites[1] and survey.sites[1].file == request.source and info.compiler == "ptx" then
    notes[#notes + 1] = "the program has no line information, so each texture's fetches are a "
      .. "site. For the source's own sites, build with -lineinfo or give --source FILE.cu"
  end
  if given.program and not launch.from_source then
    notes[#notes + 1] = "--source does not define this kernel, so the program's PTX is used"
  end
  return { info = info, kernel = kernel, fields = fields, notes = notes }
end

return code
