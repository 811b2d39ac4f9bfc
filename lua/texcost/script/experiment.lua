-- tc.experiment. Fields that may differ between the points of a sweep are checked later, in plan/.

local core = require "texcost.core"
local field_reader = require "texcost.script.field_reader"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local spelling = require "texcost.spelling"
local variants = require "texcost.script.variants"

local experiment = {}

-- stylua: ignore
local FIELDS = {
  "source", "kernel", "launch", "defines", "options", "include", "compiler", "sweep", "where",
  "baseline", "variants", "sites", "all_sites", "cache", "counters", "events",
}

---@alias texcost.Param number|string|boolean
---@alias texcost.Axis { name: string, values: texcost.Param[] }

---@class texcost.Experiment
---@field path string absolute
---@field folder string
---@field name string
---@field modules string[] the paths of the Lua files beside it that it requires
---@field variables table<string, true> those of the environment that it has read so far
---@field made texcost.Place
---@field source string|fun(p: table): string absolute, unless it is a function
---@field kernel any this and the next three may be functions of the sweep's parameters
---@field defines any
---@field options any
---@field launch any
---@field include string[] absolute
---@field compiler "auto"|"nvrtc"|"nvcc"
---@field axes texcost.Axis[] in name order
---@field where function?
---@field baseline table<string, texcost.Param>?
---@field variants texcost.VariantChoice[]
---@field sites texcost.SiteSetting[]
---@field all_sites boolean
---@field cache "warm"|"cold"
---@field counters boolean
---@field events boolean

---@param spec texcost.FieldReader
---@param name string
---@return texcost.Axis
local function read_axis(spec, name)
  local given = spec.values.sweep[name]
  local values, seen = type(given) == "table" and given or { given }, {}
  local function fail(format, ...)
    local at = place.field(place.field(spec.at, "sweep"), name)
    place.fail(at, "sweep.%s: %s", name, format:format(...))
  end
  if not name:find("^[%a_][%w_]*$") then
    fail("an axis's name has letters, digits and _")
  elseif (object.list_length(values) or 0) == 0 then
    fail("expected a list of one or more values, found %s", object.describe(given))
  end
  for _, value in ipairs(values) do
    if not object.is_finite(value) and type(value) ~= "string" and type(value) ~= "boolean" then
      fail("expected numbers, strings or booleans, found %s", object.describe(value))
    elseif seen[value] then
      fail("%s is listed twice", object.describe(value))
    end
    seen[value] = true
  end
  return { name = name, values = table.move(values, 1, #values, 1, {}) }
end

---@param spec texcost.FieldReader
---@param axes texcost.Axis[]
---@return table<string, texcost.Param>?
local function read_baseline(spec, axes)
  local listed = {}
  for _, axis in ipairs(axes) do
    listed[axis.name] = {}
    for _, value in ipairs(axis.values) do
      listed[axis.name][value] = true
    end
  end
  local names = spec:names("baseline", "a table by name")
  for _, name in ipairs(names) do
    local value = spec.values.baseline[name]
    if not listed[name] then
      local suggestion = spelling.suggest(name, object.sorted_keys(listed))
      spec:fail("baseline", "baseline: no sweep axis is named '%s'; %s", name, suggestion)
    elseif not listed[name][value] then
      spec:fail("baseline", "baseline: the axis %s has no value %s", name, object.describe(value))
    end
  end
  return #names > 0 and spec.values.baseline or nil
end

---@param spec texcost.FieldReader
---@param name string
---@return texcost.SiteSetting
local function read_site(spec, name)
  local at = place.field(place.field(spec.at, "sites"), name)
  local site =
    field_reader.new(at, "sites." .. name, spec.values.sites[name], { "at", "value", "keep" })
  local setting =
    { name = name, value = site:list("value", "number", 4), keep = site:typed("keep", "boolean") }
  local lines = site:typed("at", "string")
  if lines then
    local file, first, last = lines:match("^(.+):(%d+)%-(%d+)$")
    if not file then
      file, first = lines:match("^(.+):(%d+)$")
    end
    first, last = tonumber(first or 0), tonumber(last or first or 0)
    if first < 1 or last < first or last >= 1 << 31 then
      site:refuse("at", '"file:line" or "file:first-last"')
    end
    setting.file, setting.first_line, setting.last_line = file:gsub("^%./", ""), first, last
  end
  return setting
end

---@param spec texcost.FieldReader
---@param key string
---@param read fun(spec: texcost.FieldReader, name: string): any
---@return any[]
local function read_each(spec, key, read)
  local items = {}
  for index, name in ipairs(spec:names(key, "a table by name")) do
    items[index] = read(spec, name)
  end
  return items
end

---@param at texcost.Place
---@param values any
---@return texcost.Experiment
function experiment.new(at, values)
  local spec = field_reader.new(at, "tc.experiment", values, FIELDS)
  spec:require("source", "launch")
  local include = {}
  for _, folder in ipairs(spec:list("include", "string") or {}) do
    -- Compilers pass over a folder that is missing, and builds rely on that.
    include[#include + 1] = core.real_path(place.resolve(at, folder))
  end
  local axes = read_each(spec, "sweep", read_axis)
  return object.new("experiment", {
    made = at,
    source = type(values.source) == "function" and values.source
      or spec:existing("source", spec:typed("source", "string")),
    kernel = values.kernel,
    defines = values.defines,
    options = values.options,
    launch = values.launch,
    include = include,
    compiler = spec:choice("compiler", { "auto", "nvrtc", "nvcc" }),
    axes = axes,
    where = spec:typed("where", "function"),
    baseline = read_baseline(spec, axes),
    variants = variants.read(spec),
    sites = read_each(spec, "sites", read_site),
    all_sites = spec:typed("all_sites", "boolean") or false,
    cache = spec:choice("cache", { "warm", "cold" }),
    counters = spec:typed("counters", "boolean") or false,
    events = spec:typed("events", "boolean") or false,
  }) --[[@as texcost.Experiment]]
end

return experiment
