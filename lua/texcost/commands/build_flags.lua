-- Reads -I, -D and --option: how the command line says that a file is to be compiled.

local core = require "texcost.core"
local failure = require "texcost.failure"

local build_flags = {}

-- What the value is, for the compiler's options that texcost has to understand.
local VALUES = {}
for meaning, names in pairs {
  folder = "-I --include-path",
  macro = "-D --define-macro",
  path = "-include --pre-include -isystem --system-include -optf --options-file",
  ptxas = "-Xptxas --ptxas-options -maxrregcount --maxrregcount -fmad --fmad -Ofc --Ofast-compile",
} do
  for name in names:gmatch("%S+") do
    VALUES[name] = meaning
  end
end

---Takes the first option off the list. Its value may be attached, or be the next in the list.
---@param list string[]
---@return string name the whole option, unless it is one of VALUES
---@return string? value
local function take_option(list)
  local option = table.remove(list, 1)
  local name, value = option:match("^([^= ]*)[= ](.*)$")
  if VALUES[option] then
    return option, table.remove(list, 1) or failure.input("--option %s: it needs a value", option)
  elseif VALUES[name] then
    return name, value
  elseif option:find("^%-[ID].") then
    return option:sub(1, 2), option:sub(3)
  elseif option == "" then
    failure.input("--option: expected a compiler's option, such as --use_fast_math")
  end
  return option
end

---Compilers pass over a folder that is missing, and builds rely on that.
---@param request texcost.CompileRequest
---@param folder string
local function add_folder(request, folder)
  request.include[#request.include + 1] = core.real_path(folder)
end

---@param request texcost.CompileRequest
---@param define string
local function add_macro(request, define)
  local whole = define:find("=") and define or define .. "=1"
  if not whole:find("^[%a_][%w_]*[=(]") then
    failure.input("-D %s: expected NAME or NAME=VALUE", define)
  end
  table.insert(request.defines, whole)
end

---Paths come back absolute, and an option's folder or macro as if -I or -D had given it.
---@param args table
---@param is_ptx boolean only ptxas will run
---@return texcost.CompileRequest request with only `include`, `defines` and `options`
function build_flags.read(args, is_ptx)
  local request = { include = {}, defines = {}, options = {} }
  for _, folder in ipairs(args.include) do
    add_folder(request, folder)
  end
  for _, define in ipairs(args.defines) do
    add_macro(request, define)
  end
  local options = table.move(args.options, 1, #args.options, 1, {})
  while options[1] do
    local name, value = take_option(options)
    if is_ptx and VALUES[name] ~= "ptxas" then
      local format = "--option %s does nothing to PTX: give the .cu file (to capture, with "
        .. "--source), or an option for ptxas, such as -Xptxas=-O2"
      failure.input(format, name)
    elseif not value then
      table.insert(request.options, name)
    elseif VALUES[name] == "folder" then
      add_folder(request, value)
    elseif VALUES[name] == "macro" then
      add_macro(request, value)
    else
      value = VALUES[name] == "path" and core.real_path(value) or value
      table.insert(request.options, name .. "=" .. value)
    end
  end
  return request
end

---@param request texcost.CompileRequest for a source
---@return texcost.CompileRequest with only what ptxas takes
function build_flags.for_ptx(request)
  local options = {}
  for _, option in ipairs(request.options) do
    options[#options + 1] = VALUES[option:match("^[^=]*")] == "ptxas" and option or nil
  end
  return { include = {}, defines = {}, options = options }
end

return build_flags
