-- The launches of a case: read from the script, then bound to the compiled kernels.

local execute = require "texcost.script.execute"
local field_reader = require "texcost.script.field_reader"
local marshal = require "texcost.plan.marshal"
local names = require "texcost.plan.names"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local stream = require "texcost.data.stream"

local launch = {}

local FIELDS =
  { "grid", "block", "args", "shared", "kernel", "bytes", "globals", "reaches", "setup" }

local MOST_LAUNCHES = 10000
local MOST_THREADS = 1024
local MOST_STATIC_SHARED = 48 << 10
local MOST = { grid = { (1 << 31) - 1, 65535, 65535 }, block = { 1024, 1024, 64 } }

---@class texcost.Launch
---@field spec texcost.FieldReader
---@field kernel string? as the script names it
---@field grid integer[]
---@field block integer[]
---@field setup boolean
---@field bytes number?

---@param spec texcost.FieldReader
---@param key "grid"|"block"
---@return integer[]
local function dimensions(spec, key)
  spec:require(key)
  local given = assert(spec:extents(key))
  for axis = 1, 3 do
    given[axis] = given[axis] or 1
    if given[axis] > MOST[key][axis] then
      local name = ("xyz"):sub(axis, axis)
      spec:fail(key, "%s: %s is at most %d, found %d", key, name, MOST[key][axis], given[axis])
    end
  end
  return given
end

---@param spec texcost.FieldReader
---@return texcost.Launch
local function read_one(spec)
  local grid, block = dimensions(spec, "grid"), dimensions(spec, "block")
  if stream.product(block) > MOST_THREADS then
    spec:fail("block", "block: at most %d threads, found %d", MOST_THREADS, stream.product(block))
  end
  local bytes = spec:typed("bytes", "number")
  if bytes and not (bytes >= 0 and bytes < math.huge) then
    spec:refuse("bytes", "the number of bytes that the launch moves")
  end
  return {
    spec = spec,
    kernel = spec:typed("kernel", "string"),
    grid = grid,
    block = block,
    setup = spec:typed("setup", "boolean") or false,
    bytes = bytes,
  }
end

---Evaluates `launch` for one point.
---@param experiment texcost.Experiment
---@param params table
---@return texcost.Launch[]
function launch.read(experiment, params)
  local given = experiment.launch
  local at = type(given) == "function" and place.of_function(given)
    or place.field(experiment.made, "launch")
  local value = execute.evaluate(at, given, params)
  local count = object.list_length(value) or 0
  if count > MOST_LAUNCHES then
    place.fail(at, "launch: at most %d launches, found %d", MOST_LAUNCHES, count)
  end
  local launches = {}
  for index, item in ipairs(count > 0 and value or { value or false }) do
    local own = setmetatable({ occurrence = index }, { __index = at })
    local title = count > 1 and ("launch %d"):format(index) or "launch"
    launches[index] = read_one(field_reader.new(own, title, item or nil, FIELDS))
    if index > 1 and launches[index].setup and not launches[index - 1].setup then
      launches[index].spec:fail("setup", "setup launches must come before the timed ones")
    end
  end
  if launches[#launches].setup then
    launches[#launches].spec:fail("setup", "every launch is a setup launch, so none is timed")
  end
  return launches
end

---@param self texcost.Launch
---@param kernel texcost.Kernel
local function check_block(self, kernel)
  local threads, required = stream.product(self.block), kernel.required_block
  if kernel.max_threads and threads > kernel.max_threads then
    local format = "block: the __launch_bounds__ of %s allow %d threads, found %d"
    self.spec:fail("block", format, kernel.name, kernel.max_threads, threads)
  end
  if required then
    local wanted = ("%dx%dx%d"):format(required[1], required[2] or 1, required[3] or 1)
    local found = table.concat(self.block, "x")
    if wanted ~= found then
      self.spec:fail("block", "block: %s requires %s, found %s", kernel.name, wanted, found)
    end
  end
end

---@param spec texcost.FieldReader
---@param kernel texcost.Kernel
---@param binding texcost.Binding
---@return integer
local function read_shared(spec, kernel, binding)
  local shared, most = spec:integer("shared", 0), binding.resources.limits.shared_bytes
  if not shared and kernel.dynamic_shared then
    spec:fail("block", "%s has an extern __shared__ array: give its bytes as shared", kernel.name)
  elseif shared and shared > most then
    spec:fail("shared", "shared: the device's limit is %d bytes, found %d", most, shared)
  elseif shared and shared > most - MOST_STATIC_SHARED then
    local static = binding.program:survey(kernel.symbol).resources.shared_bytes
    if shared + static > most then
      local format = "shared: the device's limit is %d bytes, and %s has %d of its own; found %d"
      spec:fail("shared", format, most, kernel.name, static, shared)
    end
  end
  return shared or 0
end

---@param kernel texcost.Kernel
---@return string
local function parameter_list(kernel)
  local declarations = {}
  for index, param in ipairs(kernel.params) do
    declarations[index] = (param.type.name .. " " .. param.name):gsub("%* ", "*"):gsub(" $", "")
  end
  return table.concat(declarations, ", ")
end

---@param spec texcost.FieldReader
---@param kernel texcost.Kernel
---@param resources texcost.CaseResources
---@return texcost.Blob
local function write_args(spec, kernel, resources)
  local args, count = spec:typed("args", "table") or {}, 0
  for _, key in ipairs(object.sorted_keys(args)) do
    if math.type(key) ~= "integer" or key < 1 then
      spec:fail("args", "args: expected a list, found the key %s", object.describe(key))
    end
    count = key
  end
  if count ~= #kernel.params then
    local format = "args: %s takes %d (%s), found %d"
    spec:fail("args", format, kernel.name, #kernel.params, parameter_list(kernel), count)
  end
  local writer = marshal.writer(resources, spec, "args")
  for index, param in ipairs(kernel.params) do
    local path = ("argument %d%s"):format(
      index,
      param.name ~= "" and " (" .. param.name .. ")" or ""
    )
    writer:write(param.type, args[index], param.offset, path)
  end
  return writer:finish(kernel.param_bytes)
end

---@class texcost.Binding the state that the launches of one case share while they are bound
---@field program texcost.Program
---@field info texcost.ProgramInfo
---@field resources texcost.CaseResources
---@field set table<string, boolean> the symbols of the globals set so far

---@param spec texcost.FieldReader
---@param binding texcost.Binding
---@return { symbol: string, value: texcost.Blob }[]
local function write_globals(spec, binding)
  local written, spelt = {}, {}
  for _, name in ipairs(spec:names("globals", "values by name")) do
    local global, problem = names.find(binding.info.globals, name, "global")
    if not global then
      return spec:fail("globals", "globals: %s", problem)
    elseif spelt[global] then
      spec:fail("globals", "globals: '%s' and '%s' are the same global", spelt[global], name)
    end
    local writer = marshal.writer(binding.resources, spec, "globals")
    writer:write(global.type, spec.values.globals[name], 0, "global " .. name)
    written[#written + 1] = { symbol = global.symbol, value = writer:finish(global.type.size) }
    spelt[global], binding.set[global.symbol] = name, true
  end
  return written
end

---@param spec texcost.FieldReader
---@param kernel texcost.Kernel
---@param binding texcost.Binding
local function check_references(spec, kernel, binding)
  for _, symbol in ipairs(kernel.globals) do
    local global = names.with_symbol(binding.info.globals, symbol)
    if global.space == "reference" and not binding.set[symbol] then
      spec:fail(
        "globals",
        "%s uses the texture reference '%s': bind it in globals (to tc.null if it is never read)",
        kernel.name,
        names.spelt(global.name)
      )
    end
  end
end

---@param spec texcost.FieldReader
---@param resources texcost.CaseResources
local function add_reached(spec, resources)
  local reached = spec.values.reaches or {}
  local expected = "a list of buffers with an address, and textures and surfaces with a handle"
  if not object.list_length(reached) then
    spec:refuse("reaches", expected)
  end
  for _, item in ipairs(reached) do
    if not (object.reference_kind(item) and (item.address or item.handle)) then
      spec:refuse("reaches", expected, item)
    end
    resources:index(item)
  end
end

---@param self texcost.Launch
---@param kernel texcost.Kernel
---@param binding texcost.Binding
---@return texcost.LaunchPlan
function launch.bind(self, kernel, binding)
  local spec = self.spec
  check_block(self, kernel)
  local plan = {
    kernel = kernel.symbol,
    grid = self.grid,
    block = self.block,
    shared = read_shared(spec, kernel, binding),
    setup = self.setup,
    args = write_args(spec, kernel, binding.resources),
    globals = write_globals(spec, binding),
  }
  check_references(spec, kernel, binding)
  add_reached(spec, binding.resources)
  return plan
end

return launch
