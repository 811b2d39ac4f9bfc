-- Writes the script that `texcost init` prints: an experiment with a placeholder for every value.

local element = require "texcost.data.element"
local failure = require "texcost.failure"
local names = require "texcost.plan.names"
local placeholder = require "texcost.codegen.placeholder"
local syntax = require "texcost.codegen.syntax"

local scaffold = {}

local SHAPES = {
  ["1d"] = "size = 4096",
  ["2d"] = "size = { 1024, 1024 }",
  ["3d"] = "size = { 128, 128, 128 }",
  layered1 = "size = 4096, layers = 4",
  layered2 = "size = { 512, 512 }, layers = 4",
  cube = "size = { 256, 256 }, cubemap = true",
  layered_cube = "size = { 256, 256 }, cubemap = true, layers = 4",
}
local TEXELS = { float = "float", signed = "int", unsigned = "uint", half = "half" }

local REPEATED = [[
local function repeated(count, value)
  local list = {}
  for i = 1, count do
    list[i] = value
  end
  return list
end
]]

---The script that is being written.
---@class texcost.Scaffold
---@field fetches texcost.StaticFetch[]
---@field locals string[] statements
---@field taken table<string, boolean> the names of variables

---@param fetch texcost.StaticFetch?
---@return string
local function texture_for(fetch)
  if not fetch then
    return ('tc.texture { type = "float", %s }'):format(SHAPES["2d"])
  end
  local stored = element.named(fetch.texel or "") or assert(element.named(TEXELS[fetch.result]))
  -- A gather returns one channel of four texels.
  local fields = { ('type = "%s"'):format(fetch.gather and stored.scalar or stored.name) }
  -- A legacy reference names the stored type, even where it reads it as floats.
  local scaled = stored.kind ~= "float" and fetch.result == "float"
  if fetch.geometry == "1d" and fetch.integer_coordinates then
    fields[2] = 'size = 1 << 20, memory = "linear"'
  else
    fields[2] = SHAPES[fetch.geometry] or SHAPES["2d"]
    local mipmapped = fetch.level_mode ~= "base"
    fields[#fields + 1] = mipmapped and "levels = 4" or nil
    local filters = (stored.kind == "float" or scaled)
      and not fetch.integer_coordinates
      and not fetch.gather
    fields[#fields + 1] = ('filter = "%s"'):format(filters and "linear" or "point")
    fields[#fields + 1] = ("normalized = %s"):format(
      mipmapped or fetch.geometry:find("cube") ~= nil
    )
  end
  fields[#fields + 1] = scaled and 'read = "normalized"' or nil
  return ("tc.texture { %s }"):format(table.concat(fields, ", "))
end

---The first fetch whose handle could not be traced to a parameter or global, as when an array of
---handles is indexed at run time.
---@param draft texcost.Scaffold
---@return texcost.StaticFetch?
local function untraced_fetch(draft)
  for _, fetch in ipairs(draft.fetches) do
    if not fetch.origin then
      return fetch
    end
  end
  return draft.fetches[1]
end

---@param draft texcost.Scaffold
---@param wanted string
---@param value fun(variable: string): string
---@return string variable
local function declare(draft, wanted, value)
  local stem = wanted:match("[%w_]*$"):sub(1, 60)
  stem = syntax.is_identifier(stem) and stem or "value"
  local variable, number = stem, 1
  while draft.taken[variable] do
    number = number + 1
    variable = ("%s_%d"):format(stem, number)
  end
  draft.taken[variable] = true
  -- Lua allows a function 200 locals.
  if #draft.locals >= 150 then
    return value(variable)
  end
  table.insert(draft.locals, ("local %s = %s"):format(variable, value(variable)))
  return variable
end

---@param draft texcost.Scaffold
---@param declared texcost.Type
---@param variable string
---@return string
local function memory_for(draft, declared, variable)
  if declared.kind == "surface" then
    return ("tc.surface(%s)"):format(texture_for(nil))
  elseif declared.element and declared.element.kind == "texture" then
    return ('tc.buffer { type = "texture", data = { %s } }'):format(
      texture_for(untraced_fetch(draft))
    )
  end
  local stored, scalars = placeholder.buffer_type(declared.element)
  local count = scalars == 1 and "1 << 20"
    or ("%d * %d"):format(math.max(1, (1 << 24) // scalars), scalars)
  return ('tc.buffer { name = "%s", type = "%s", count = %s }'):format(variable, stored, count)
end

---@param draft texcost.Scaffold
---@param owner "kernel"|"global"
---@param symbol string
---@return texcost.Supplier
local function supplier_for(draft, owner, symbol)
  local fetches, handles = {}, {}
  for _, fetch in ipairs(draft.fetches) do
    local origin = fetch.origin
    if origin and origin[owner] == symbol then
      fetches[origin.offset], handles[origin.offset] = fetches[origin.offset] or fetch, true
    end
  end
  local function supply(declared, name, offset, handle)
    return declare(draft, name, function(variable)
      return handle and texture_for(fetches[offset] or untraced_fetch(draft))
        or memory_for(draft, declared, variable)
    end)
  end
  return { handles = handles, supply = supply }
end

---@param text string
---@return string
local function comment(text)
  return "-- " .. text:gsub("%c", " ")
end

---@param draft texcost.Scaffold
---@param kernel texcost.Kernel
---@return string[]
local function argument_lines(draft, kernel)
  local lines, supplier = {}, supplier_for(draft, "kernel", kernel.symbol)
  for index, param in ipairs(kernel.params) do
    local name = param.name ~= "" and param.name or "argument" .. index
    local value = placeholder.value(param.type, name, param.offset, supplier)
    lines[index] = ("%s, %s"):format(
      value,
      comment(param.type.name .. " " .. param.name):gsub(" $", "")
    )
  end
  return lines
end

---@param draft texcost.Scaffold
---@param kernel texcost.Kernel
---@param globals texcost.Global[]
---@return string[]
local function global_lines(draft, kernel, globals)
  local lines = {}
  for _, symbol in ipairs(kernel.globals) do
    local global = names.with_symbol(globals, symbol)
    local key = syntax.key(names.shortest(globals, global))
    if global.initialized and global.space ~= "reference" then
      local note = ("%s (%s) keeps the value that the source gives it"):format(
        key,
        global.type.name
      )
      lines[#lines + 1] = comment(note)
    else
      local supplier = supplier_for(draft, "global", global.symbol)
      local value = placeholder.value(global.type, global.name, 0, supplier)
      lines[#lines + 1] = ("%s = %s, %s"):format(key, value, comment(global.type.name))
    end
  end
  return lines
end

---@param program texcost.Program
---@param info texcost.ProgramInfo
---@param wanted string?
---@return texcost.Kernel
local function choose_kernel(program, info, wanted)
  if wanted then
    local kernel, problem = names.kernel(info, wanted)
    return kernel or failure.input("--kernel: %s", problem)
  end
  for _, kernel in ipairs(info.kernels) do
    if #program:survey(kernel.symbol, "nothing").fetches > 0 then
      return kernel
    end
  end
  return info.kernels[1]
    or failure.input("the file has no kernel; name a template's instance with --kernel 'k<float>'")
end

---@param lines string[]
---@param depth integer
---@return string
local function indented(lines, depth)
  local margin = ("  "):rep(depth)
  return #lines > 0 and margin .. table.concat(lines, "\n"):gsub("\n", "\n" .. margin) .. "\n" or ""
end

---The lines that say what to compile. Paths are absolute, so the script can be saved anywhere.
---@param request texcost.CompileRequest
---@param kernel string
---@return string[]
local function build_lines(request, kernel)
  local defines = {}
  for index, define in ipairs(request.defines) do
    local name, value = define:match("^([^=]*)=(.*)$")
    local whole = math.tointeger(tonumber(value))
    local is_plain = whole and tostring(whole) == value
    defines[index] = ("%s = %s"):format(syntax.key(name), is_plain and value or syntax.quote(value))
  end
  local lines = { "source = " .. syntax.quote(request.source) .. "," }
  lines[2] = "kernel = " .. syntax.quote(kernel) .. ","
  lines[#lines + 1] = request.include[1] and "include = " .. syntax.value(request.include) .. ","
  lines[#lines + 1] = defines[1] and "defines = " .. syntax.table(defines) .. ","
  lines[#lines + 1] = request.options[1] and "options = " .. syntax.value(request.options) .. ","
  return lines
end

---@param draft texcost.Scaffold
---@param kernel texcost.Kernel
---@param info texcost.ProgramInfo
---@return string
local function launch_text(draft, kernel, info)
  local block = kernel.required_block
      and ("{ %s }"):format(table.concat(kernel.required_block, ", "))
    or math.min(256, kernel.max_threads or 256)
  local lines = { "grid = 1024,", ("block = %s,"):format(block) }
  lines[#lines + 1] = kernel.dynamic_shared and "shared = 16384, -- bytes" or nil
  lines[#lines + 1] = ("args = {\n%s},"):format(indented(argument_lines(draft, kernel), 1))
  local globals = global_lines(draft, kernel, info.globals)
  lines[#lines + 1] = #globals > 0 and ("globals = {\n%s},"):format(indented(globals, 1)) or nil
  local body = ("return {\n%s}"):format(indented(lines, 1))
  return ("launch = function()\n%s%send,"):format(indented(draft.locals, 1), indented({ body }, 1))
end

---@param program texcost.Program
---@param request texcost.CompileRequest what it was compiled from, with at most one kernel
---@return string script
function scaffold.write(program, request)
  local info, wanted = program:info(), request.kernels[1]
  local kernel = choose_kernel(program, info, wanted)
  local draft = {
    fetches = program:survey(kernel.symbol, "kernel").fetches,
    locals = {},
    taken = { tc = true, repeated = true, string = true, _ENV = true },
  }
  local instance = (info.instances or {})[wanted] and wanted
  local fields = build_lines(request, instance or names.shortest(info.kernels, kernel))
  fields[#fields + 1] = launch_text(draft, kernel, info)
  local head = {
    "-- Every size and number here is a placeholder. Give the launch, the textures' formats and",
    "-- modes, and the data that your program really uses: the cost depends on them.",
  }
  for _, other in ipairs(wanted and {} or info.kernels) do
    if other ~= kernel then
      head[#head + 1] =
        comment(("For another kernel: --kernel '%s'"):format(names.shortest(info.kernels, other)))
    end
  end
  return ('%slocal tc = require "texcost"\n\n%sreturn tc.experiment {\n%s}\n'):format(
    indented(head, 0),
    fields[#fields]:find("%f[%w_]repeated%(") and REPEATED .. "\n" or "",
    indented(fields, 1)
  )
end

return scaffold
