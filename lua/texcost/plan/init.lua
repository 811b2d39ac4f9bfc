-- Turns one point of an experiment's sweep into the validated plan that the C harness measures.

local core = require "texcost.core"
local execute = require "texcost.script.execute"
local field_reader = require "texcost.script.field_reader"
local launch = require "texcost.plan.launch"
local limits = require "texcost.plan.limits"
local names = require "texcost.plan.names"
local object = require "texcost.script.object"
local resources = require "texcost.plan.resources"
local variants = require "texcost.script.variants"

local plan = {}

-- Under the limit on sites, and above what kernels that are written by hand have.
local MANY_FETCHES = 1000

---@class texcost.PlanSettings the command line's, which win over the script's
---@field arch string? the engine fills in its GPU's
---@field limits texcost.Limits?
---@field variants string[]?
---@field cache ("warm"|"cold")?
---@field counters boolean?
---@field all_sites boolean?
---@field is_unsteered boolean? as in texcost.Plan
---@field record_bias boolean? also time the kernel as a profile does, for profile/clock.lua

---@class texcost.PlanExtras
---@field kernel string the first timed kernel, for display
---@field bytes number? moved by the timed launches
---@field info texcost.ProgramInfo
---@field request texcost.CompileRequest that made its program
---@field buffers texcost.NamedBuffer[]
---@field is_placed boolean whether it asks for an address or a handle
---@field files string[] the paths of the data files that the case reads
---@field verify fun() reads data functions and files to their end, to find errors without a GPU

---@param experiment texcost.Experiment
---@param params table
---@param keys string[] fields that may be functions of the point
---@return texcost.FieldReader
local function evaluate_fields(experiment, params, keys)
  local values = {}
  for _, key in ipairs(keys) do
    values[key] = execute.evaluate(experiment.made, experiment[key], params)
  end
  return field_reader.new(experiment.made, "tc.experiment", values, keys)
end

---@param experiment texcost.Experiment
---@param params table
---@return string path absolute
function plan.source(experiment, params)
  if type(experiment.source) == "string" then
    return experiment.source --[[@as string]]
  end
  local spec = evaluate_fields(experiment, params, { "source" })
  return spec:existing("source", spec:typed("source", "string") or spec:refuse("source", "a path"))
end

---@param value number|string|true
---@return string
local function macro_text(value)
  if math.type(value) == "float" and tonumber(tostring(value)) ~= value then
    return ("%.17g"):format(value)
  end
  return value == true and "1" or tostring(value)
end

---@param spec texcost.FieldReader
---@return string[]
local function read_defines(spec)
  local given, defines = spec:typed("defines", "table") or {}, {}
  for _, name in ipairs(object.sorted_keys(given)) do
    local value = given[name]
    local kind = type(value)
    if type(name) ~= "string" or not name:gsub("%([%w_, .]*%)$", ""):find("^[%a_][%w_]*$") then
      spec:refuse("defines", "macros by name, as in { TILE = 8 }", name)
    elseif
      kind ~= "number"
      and kind ~= "boolean"
      and (kind ~= "string" or value:find("[\r\n%z]"))
    then
      spec:refuse("defines", ("a number, boolean or one line of text for %s"):format(name), value)
    elseif value then
      defines[#defines + 1] = name .. "=" .. macro_text(value)
    end
  end
  return defines
end

---A guess: whether one of its files has many calls of tex*, marks, or uses of macros.
---@param request texcost.CompileRequest
---@return boolean
local function may_have_many_sites(request)
  local most = 0
  for _, source in ipairs(request.source:find("%.cuh?$") and core.list_sources(request) or {}) do
    local file <close> = io.open(source.path, "rb")
    local text = file and file:read("a") or ""
    for _, pattern in ipairs { "tex[%d.C]", "@site", "%u%(" } do
      most = math.max(most, (select(2, text:gsub(pattern, ""))))
    end
  end
  return most > MANY_FETCHES
end

---Raises if a kernel has too many sites. The debug build, which gives the types, is slow on such
---a kernel, so this does without it.
---@param request texcost.CompileRequest
local function check_sites(request)
  local program = core.compile(setmetatable({ skips_types = true }, { __index = request }))
  local info = program:info()
  for _, name in ipairs(request.kernels) do
    local kernel = names.kernel(info, name)
    if kernel then
      program:survey(kernel.symbol, "nothing")
    end
  end
end

---@param experiment texcost.Experiment
---@param source string
---@param spec texcost.FieldReader
---@param launches texcost.Launch[]
---@param arch string
---@return texcost.Program
---@return texcost.CompileRequest
local function compile(experiment, source, spec, launches, arch)
  local kernels = {}
  for _, item in ipairs(launches) do
    kernels[item.kernel or spec:typed("kernel", "string") or spec:require("kernel")] = true
  end
  local request = {
    source = source,
    compiler = experiment.compiler,
    arch = arch,
    defines = read_defines(spec),
    options = spec:list("options", "string") or {},
    include = experiment.include,
    kernels = object.sorted_keys(kernels),
  }
  -- An `at` may join sites, and a survey does not know of it.
  local joins = false
  for _, site in ipairs(experiment.sites) do
    joins = joins or site.file ~= nil
  end
  if not joins and may_have_many_sites(request) then
    check_sites(request)
  end
  return core.compile(request), request
end

---@param spec texcost.FieldReader
---@param launches texcost.Launch[]
---@param program texcost.Program
---@param used texcost.CaseResources
---@return texcost.LaunchPlan[]
---@return texcost.PlanExtras
local function bind_launches(spec, launches, program, used)
  local info = program:info()
  local binding, plans = { program = program, info = info, resources = used, set = {} }, {}
  local extras = { info = info, buffers = used.named }
  for index, item in ipairs(launches) do
    local kernel, problem = names.kernel(info, item.kernel or spec.values.kernel)
    if not kernel then
      (item.kernel and item.spec or spec):fail("kernel", "%s", problem)
    end
    ---@cast kernel texcost.Kernel
    plans[index] = launch.bind(item, kernel, binding)
    if not item.setup then
      extras.kernel = extras.kernel or names.spelt(kernel.name)
      extras.bytes = item.bytes and item.bytes + (extras.bytes or 0) or extras.bytes
    end
  end
  extras.is_placed = #used.placed > 0
  extras.files = object.sorted_keys(used.files)
  function extras.verify()
    used:verify()
  end
  return plans, extras
end

---@param experiment texcost.Experiment
---@param point texcost.Point
---@param settings texcost.PlanSettings
---@return texcost.Plan
---@return texcost.PlanExtras
function plan.make(experiment, point, settings)
  local chosen = variants.choose(experiment.variants, settings.variants)
  local spec = evaluate_fields(experiment, point.params, { "kernel", "defines", "options" })
  local launches = launch.read(experiment, point.params)
  local source = plan.source(experiment, point.params)
  local program, request = compile(experiment, source, spec, launches, assert(settings.arch))
  local used = resources.new(settings.limits or limits.DOCUMENTED)
  local bound, extras = bind_launches(spec, launches, program, used)
  extras.request = request
  return {
    program = program,
    buffers = used.buffers,
    textures = used.textures,
    surfaces = used.surfaces,
    launches = bound,
    variants = chosen,
    sites = experiment.sites,
    is_unsteered = settings.is_unsteered,
    all_sites = settings.all_sites or experiment.all_sites,
    cache = settings.cache or experiment.cache,
    counters = settings.counters or experiment.counters,
    events = experiment.events,
    record_bias = settings.record_bias or false,
  },
    extras
end

return plan
