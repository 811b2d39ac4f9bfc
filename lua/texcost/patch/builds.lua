-- Compiles the patched source of a case, so that it can be raced. The patch is made in a copy.

local core = require "texcost.core"
local failure = require "texcost.failure"
local json = require "texcost.result.json"
local names = require "texcost.plan.names"
local paths = require "texcost.project.paths"
local temporary = require "texcost.temporary"

local builds = {}

local NO_SOURCE = "the source of %s was not found"
local REMEDY = "To race it, give profile the program's compiler options, as in --option=-DNAME"
local NOT_ALONE = "%s does not compile alone (%s). " .. REMEDY
local OTHER_CODE = "%s compiles to other code than the program has, as with another toolkit. "
  .. REMEDY

---@class texcost.PatchTarget the code of one case
---@field program texcost.Program
---@field request texcost.CompileRequest that made it
---@field symbols string[] of its timed kernels

---@class texcost.PatchedCode
---@field ptx string with the target's own names for kernels and globals
---@field tables table<string, string> the symbol of each of the header's tables, by its name

---@class texcost.PatchBuilds
---@field folder string for temporary files; it goes when this is closed
---@field private project texcost.Project
---@field private wanted table<string, string[]> the kernels to instantiate, by source
---@field private done table<string, { program: texcost.Program?, problem: string? }>
local Builds = {}
Builds.__index = Builds

---@param project texcost.Project
---@return texcost.PatchBuilds
function builds.new(project)
  local folder = temporary.path "patch"
  return setmetatable({ folder = folder, project = project, wanted = {}, done = {} }, Builds)
end

function Builds:__close()
  core.remove_tree(self.folder)
end

---@param request texcost.CompileRequest
---@return texcost.Program?
---@return string? problem the compiler's first error
function Builds:compile(request)
  local key = json.encode(request, true)
  if not self.done[key] then
    local compiles, got = failure.try(core.compile, request)
    local said = not compiles and (got.message:match("[^\n/]*error[^\n]*") or got.message)
    self.done[key] = { program = compiles and got or nil, problem = said or nil }
  end
  return self.done[key].program, self.done[key].problem
end

---@param ptx string
---@param symbol string
---@return string the kernel's instructions, less their order, registers and labels
local function instructions_of(ptx, symbol)
  local first = ptx:find(".entry " .. symbol .. "(", 1, true) or #ptx
  local lines = {}
  for line in ptx:sub(first, ptx:find("\n}", first, true) or -1):gmatch("\n%s*([@%l][^\n;]*;)") do
    lines[#lines + 1] = line:gsub("%%(%a+)%d+", "%1"):gsub("[_$][%w_$]+", ""):gsub("%s", "")
  end
  table.sort(lines)
  return table.concat(lines, "\n")
end

---Of the files that a program's PTX names, one that none of the others includes; a .cu file first.
---@private
---@param target texcost.PatchTarget
---@return texcost.UserFile?
function Builds:main_file(target)
  local files, is_included, found = {}, {}, nil
  for _, source in ipairs(target.program:info().sources) do
    local file = self.project:find { file = source.path:match("[^/]*$"), hash = source.hash }
    files[#files + 1] = file
    for place, each in ipairs(file and self.project:reach(file) or {}) do
      is_included[each] = is_included[each] or place > 1
    end
  end
  for _, file in ipairs(files) do
    found = not is_included[file] and (not found or file.path:find("%.cu$")) and file or found
  end
  return found
end

---@param target texcost.PatchTarget
---@return texcost.Kernel[]
local function kernels_of(target)
  local kernels, all = {}, target.program:info().kernels
  for place, symbol in ipairs(target.symbols) do
    kernels[place] = names.with_symbol(all, symbol)
  end
  return kernels
end

---How to compile a target's source as it is. A program's own options are guessed from its PTX.
---The kernels of all targets that have one source are asked for together, to spare builds.
---@param target texcost.PatchTarget
---@return texcost.CompileRequest? nil if its source is not known
function Builds:request(target)
  local given, compiler = target.request, target.program:info().compiler
  local request = { skips_types = true, arch = given.arch, defines = given.defines }
  request.options, request.include = { table.unpack(given.options) }, self.project.folders
  if compiler == "nvrtc" or compiler == "nvcc" then
    request.source, request.compiler, request.kernels = given.source, compiler, given.kernels
    request.include = given.include
    return request
  end
  local file = self:main_file(target)
  if not file then
    return nil
  end
  local ptx, wanted = core.program_ptx(target.program), self.wanted[file.path] or {}
  for _, kernel in ipairs(kernels_of(target)) do
    local name = names.spelt(kernel.name)
    local is_known = ("\n" .. table.concat(wanted, "\n") .. "\n"):find(
      "\n" .. name .. "\n",
      1,
      true
    )
    wanted[#wanted + 1] = not is_known and name or nil
  end
  if ptx:find("mul.ftz.f32", 1, true) and not table.concat(given.options):find("ftz") then
    table.insert(request.options, "--use_fast_math")
  end
  request.source, request.kernels, self.wanted[file.path] = file.path, wanted, wanted
  request.arch = ptx:match("%.target%s+(sm_%w+)") or given.arch
  return request
end

---@param all { name: string, signature: string?, symbol: string }[]
---@param item { name: string, signature: string? } of another build
---@return string? symbol
local function symbol_of(all, item)
  for _, each in ipairs(all) do
    if names.spelt(each.signature or each.name) == names.spelt(item.signature or item.name) then
      return each.symbol
    end
  end
  return nil
end

---@param target texcost.PatchTarget
---@return string? reason why its source cannot stand for the code that was measured
function Builds:objection(target)
  local request, kernels = self:request(target), kernels_of(target)
  if not request then
    return NO_SOURCE:format(kernels[1].name)
  elseif request.source == target.request.source then
    return nil
  end
  local name, program, problem = request.source:match("[^/]*$"), self:compile(request)
  if not program then
    return NOT_ALONE:format(name, problem)
  end
  local own, theirs = core.program_ptx(program), core.program_ptx(target.program)
  for _, kernel in ipairs(kernels) do
    local symbol = symbol_of(program:info().kernels, kernel)
    if not symbol or instructions_of(own, symbol) ~= instructions_of(theirs, kernel.symbol) then
      return OTHER_CODE:format(name)
    end
  end
  return nil
end

---Copies what a request reads, with a patch's edits, and gives the same request for the copy.
---@param request texcost.CompileRequest
---@param made texcost.MadePatch
---@return texcost.CompileRequest
function Builds:copy(request, made)
  local header, source = assert(made.header), assert(self.project:read(request.source))
  local function write(path, text)
    if not core.file_type(self.folder .. path) then
      core.write_file(self.folder .. path, text, tonumber("600", 8))
    end
  end
  for _, file in ipairs(self.project:reach(source)) do
    write(file.path, made.draft:text(file))
  end
  write(header.path, header.text)
  local copy = { source = self.folder .. source.path, include = {} }
  -- A header that only a macro names was not copied, and is found among the originals.
  for _, prefix in ipairs { self.folder, "" } do
    for _, folder in ipairs { paths.folder(source.path), table.unpack(request.include) } do
      table.insert(copy.include, prefix .. folder .. "/")
    end
  end
  for key, value in pairs(request) do
    copy[key] = copy[key] or value
  end
  return copy
end

---@param target texcost.PatchTarget one with no objection
---@param made texcost.MadePatch
---@return texcost.PatchedCode?
---@return string? problem the compiler's first error
function Builds:patched(target, made)
  local program, problem = self:compile(self:copy(assert(self:request(target)), made))
  if not program then
    return nil, problem
  end
  local own, theirs = program:info(), target.program:info()
  local renamed, tables = {}, {}
  for _, kind in ipairs { "kernels", "globals" } do
    for _, item in ipairs(theirs[kind]) do
      renamed[symbol_of(own[kind], item) or item.symbol] = item.symbol
    end
  end
  for _, global in ipairs(own.globals) do
    tables[global.name:match("tuned[%w_]*_table$") or ""] = global.symbol
  end
  return { ptx = core.program_ptx(program):gsub("[%w_$]+", renamed), tables = tables }
end

return builds
