-- What a change needs of the user's source text: the lines to edit, and the names of parameters.

local core = require "texcost.core"
local functions = require "texcost.cxx.functions"
local lanes = require "texcost.cxx.lanes"
local origin = require "texcost.project.origin"
local project = require "texcost.project"
local text = require "texcost.report.text"
local tokens = require "texcost.cxx.tokens"

local source = {}

---@alias texcost.SourceText { text: string, lines: string[], hash: string, code: texcost.Code? }

---@class texcost.SourceFiles each is read once
---@field private files table<string, texcost.SourceText|false>
---@field private uses table<texcost.KernelNeeds, { lanes: string?, may_have_barrier: boolean? }>
local Files = {}
Files.__index = Files

---@return texcost.SourceFiles
function source.new()
  return setmetatable({ files = {}, uses = {} }, Files)
end

---A case as `tune` sees it: its request, what its launch needs, and its source files.
---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@return texcost.TunedCase
function source.with_case(request, needs)
  local launch = setmetatable({ needs = needs, files = source.new() }, { __index = request })
  return launch --[[@as texcost.TunedCase]]
end

---@private
---@param path string
---@return texcost.SourceText|false
function Files:read(path)
  if self.files[path] == nil then
    local file <close> = io.open(path, "rb")
    local all = file and file:read("a")
    self.files[path] = all and { text = all, lines = text.lines(all), hash = core.hash(all) }
      or false
  end
  return self.files[path]
end

---@param path string
---@return texcost.Code?
function Files:code(path)
  local file = self:read(path)
  if file then
    file.code = file.code or tokens.read(file.text)
  end
  return file and file.code or nil
end

---The code of some files, and of the user's headers that they may include. A capture has only the
---files that the PTX names, so the rest are looked for around the originals.
---@param paths string[]
---@return texcost.Code[]
local function with_includes(paths)
  local files, all, seen = project.open {}, {}, {}
  for _, path in ipairs(paths) do
    for _, each in ipairs { path, (origin.of(path)) } do
      local top = files:read(each)
      for _, file in ipairs(top and files:reach(top) or {}) do
        all[#all + 1], seen[file.hash] = not seen[file.hash] and file:code() or nil, true
      end
    end
  end
  return all
end

---@param line texcost.FetchLine|{ file: string, line: integer }
---@return texcost.SourceLine
function Files:line(line)
  local file = self:read(line.file)
  local written, loop = file and file.lines[line.line] or nil, line.loop
  local head = loop and loop.file and self:line { file = loop.file, line = loop.line } or {}
  return {
    file = line.file:match("[^/]*$"),
    hash = file and file.hash or nil,
    line = line.line,
    text = written and written:match("^%s*(.-)%s*$"),
    loop = loop and {
      file = head.file,
      hash = head.hash,
      line = head.line,
      copies = loop.copies,
      times = loop.times,
    },
  }
end

---Nil if the kernel's definition is not found.
---@param kernel texcost.KernelNeeds
---@return { kernel: string, file: string, hash: string?, line: integer }?
---@return texcost.Definition?
function Files:kernel_place(kernel)
  local code = kernel.file and self:code(kernel.file)
  local definition = code and functions.on_line(code, kernel.name, kernel.line)
  if not definition then
    return nil
  end
  local line = self:line { file = kernel.file, line = kernel.line }
  return { kernel = kernel.name, file = line.file, hash = line.hash, line = line.line }, definition
end

---What a kernel's text shows of its threads, in every instance and every branch of an #if.
---@param kernel texcost.KernelNeeds
---@param paths string[] of the files that it may call into
---@return { lanes: string?, may_have_barrier: boolean? } empty if its definition is not found
function Files:use_of_threads(kernel, paths)
  if not self.uses[kernel] then
    local use, _, definition = {}, self:kernel_place(kernel)
    if definition then
      use.lanes, use.may_have_barrier = lanes.use(definition.body, with_includes(paths))
    end
    self.uses[kernel] = use
  end
  return self.uses[kernel]
end

---Whether the PTX has all the code that an edit of this line reaches. It may not if the line is in
---a header, which other files include, or if its fetch is in a macro, which other lines use. NVRTC
---also leaves out each instance of a kernel template that was not asked for.
---@param line texcost.FetchLine
---@param compiler string
---@return boolean
function Files:is_seen_whole(line, compiler)
  local file = line.file:find("%.cu$") and self:read(line.file)
  if not file or not (file.lines[line.line] or ""):find("%f[%w_]tex[123]D%a*%s*[<(]") then
    return false
  end
  return compiler ~= "nvrtc" or not file.text:find("template%s*<[^;{]-__global__")
end

---@param path string a file that may define the kernel
---@param parameter texcost.HandleParameter
---@return string?
function Files:parameter_name(path, parameter)
  local code = self:code(path)
  local definition = code and functions.named(code, parameter.kernel)[1]
  local name = definition and functions.parameter(definition, parameter.number)
  return name and name.text
end

return source
