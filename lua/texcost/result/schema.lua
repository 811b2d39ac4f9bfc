-- The shape of a result (lua/meta/result.lua), in the order that result.json lists it.

local json = require "texcost.result.json"

local schema = {}

---@class texcost.Shape
---@field kind "string"|"number"|"integer"|"boolean"|"scalar"|"estimate"|"list"|"map"|"record"
---@field item texcost.Shape? of a list or map
---@field fields texcost.ShapeField[]?
---@field named table<string, texcost.ShapeField>?
---@field choices table<string, boolean>?
---@field inline boolean? written on one line

---A name, a shape, and how it may be absent: a `required` field never is, an `always` field is an
---empty table in memory, a `rare` one is left out of the file, and any other is null there.
---@alias texcost.ShapeField { [1]: string, [2]: texcost.Shape, [3]: ("required"|"always"|"rare")? }

local STRING, NUMBER, INTEGER = { kind = "string" }, { kind = "number" }, { kind = "integer" }
local BOOLEAN, SCALAR = { kind = "boolean" }, { kind = "scalar" }

local function record(fields, inline, kind)
  local named = {}
  for _, field in ipairs(fields) do
    named[field[1]] = field
  end
  return { kind = kind or "record", fields = fields, named = named, inline = inline }
end

local function list(item)
  return { kind = "list", item = item, inline = not item.fields }
end

local function map(item)
  return { kind = "map", item = item, inline = not item.fields }
end

local ESTIMATE =
  record({ { "value", NUMBER }, { "low", NUMBER }, { "high", NUMBER } }, true, "estimate")

local SITE = record {
  { "name", STRING, "required" },
  { "file", STRING },
  { "line", INTEGER },
  { "function", STRING },
  { "texel", STRING },
  { "instructions", INTEGER },
  { "texture", STRING },
  { "fetches", NUMBER },
  { "outside", NUMBER },
  { "kept", BOOLEAN, "rare" },
  { "constant", list(NUMBER) },
  { "cost", ESTIMATE },
  { "cost_basis", STRING },
}

local COUNTERS = record({
  { "l1_hit_rate", NUMBER },
  { "l2_hit_rate", NUMBER },
  { "dram_bytes", NUMBER },
  { "float_instructions", NUMBER },
}, true)

local VARIANT = record {
  { "time_us", ESTIMATE },
  { "ratio", ESTIMATE },
  { "gb_per_s", ESTIMATE },
  { "registers", INTEGER },
  { "spill_bytes", INTEGER },
  { "stack_bytes", INTEGER },
  { "shared_bytes", INTEGER },
  { "constant_bytes", INTEGER },
  { "occupancy", NUMBER },
  { "matches", BOOLEAN },
  { "worst_error", NUMBER },
  { "counters", COUNTERS },
  { "samples_us", list(NUMBER) },
}

local CHECK = record({
  { "name", STRING, "required" },
  { "outcome", STRING, "required" },
  { "site", STRING },
  { "variant", STRING },
  { "detail", STRING },
}, true)

local FINDING = record({
  { "code", STRING, "required" },
  { "site", STRING },
  { "variant", STRING },
  { "message", STRING, "required" },
}, true)

local LAUNCH = record({
  { "kernel", STRING },
  { "grid", list(INTEGER), "always" },
  { "block", list(INTEGER), "always" },
}, true)

local STATUS = { kind = "string", choices = { ok = true, failed = true, untimed = true } }
local VERDICT = record({ { "code", STRING, "required" }, { "message", STRING, "required" } }, true)

---@type texcost.Shape
schema.CASE = record {
  { "index", INTEGER },
  { "params", map(SCALAR), "always" },
  { "kernel", STRING },
  { "compiler", STRING },
  { "status", STATUS, "required" },
  { "error", STRING },
  { "cache", STRING },
  { "launches", list(LAUNCH) },
  { "bytes", NUMBER },
  { "texture_bytes", NUMBER },
  { "footprint_bytes", NUMBER },
  { "cost", ESTIMATE },
  { "cost_basis", STRING },
  { "miss_cost", ESTIMATE },
  { "work_difference", NUMBER },
  { "ratio", ESTIMATE },
  { "noise", ESTIMATE },
  { "truth", ESTIMATE, "rare" },
  { "literal", ESTIMATE, "rare" },
  { "rounds", INTEGER },
  { "clock_mhz", NUMBER },
  { "seed", INTEGER, "rare" },
  { "verdict", VERDICT },
  { "sites", list(SITE), "always" },
  { "variants", map(VARIANT), "always" },
  { "checks", list(CHECK), "always" },
  { "findings", list(FINDING), "always" },
}

local DEVICE = record {
  { "name", STRING, "required" },
  { "arch", STRING },
  { "driver", STRING },
  { "multiprocessors", INTEGER },
  { "l2_bytes", INTEGER },
  { "clock_mhz", NUMBER },
  { "memory_clock_mhz", NUMBER },
}

local VERSIONS = record({ { "texcost", STRING }, { "cuda", STRING }, { "nvrtc", STRING } }, true)
local AXIS = record({ { "name", STRING, "required" }, { "values", list(SCALAR), "always" } }, true)
local SOURCE = record { { "path", STRING, "required" }, { "hash", STRING }, { "text", STRING } }

---@type texcost.Shape
schema.RESULT = record {
  { "format", INTEGER, "required" },
  { "command", STRING },
  { "name", STRING },
  { "created", STRING },
  { "versions", VERSIONS, "always" },
  { "device", DEVICE },
  { "arch", STRING },
  { "seed", INTEGER },
  { "axes", list(AXIS), "always" },
  { "baseline", map(SCALAR) },
  { "total_cases", INTEGER },
  { "shards", INTEGER, "rare" },
  { "cases", list(schema.CASE), "required" },
  { "sources", list(SOURCE), "always" },
}

-- Checking ----------------------------------------------------------------------------------

local function is_object(value)
  return type(value) == "table" and not json.is_list(value)
end

---By kind: what to call it, and whether a parsed value is one.
local KINDS = {
  number = { "a number", json.is_finite },
  integer = {
    "a whole number",
    function(value)
      return type(value) == "number" and math.tointeger(value) ~= nil
    end,
  },
  string = {
    "text",
    function(value)
      return type(value) == "string"
    end,
  },
  boolean = {
    "true or false",
    function(value)
      return type(value) == "boolean"
    end,
  },
  scalar = {
    "a number, text, true or false",
    function(value)
      return json.is_finite(value) or type(value) == "string" or type(value) == "boolean"
    end,
  },
  list = {
    "a list",
    function(value)
      return type(value) == "table" and json.is_list(value)
    end,
  },
  map = { "an object", is_object },
  record = { "an object", is_object },
  estimate = { "an object with value, low and high", is_object },
}

local function find_in_fields(value, shape)
  for _, field in ipairs(shape.fields) do
    local name, item = field[1], value[field[1]]
    if item ~= nil and item ~= json.null then
      local problem = schema.find_problem(item, field[2])
      if problem then
        return "." .. name .. problem
      end
    elseif field[3] == "required" then
      return "." .. name .. " is missing"
    end
  end
  return nil
end

local function find_in_items(value, shape)
  if shape.kind == "map" then
    for _, key in ipairs(json.sorted_keys(value)) do
      local problem = value[key] ~= json.null and schema.find_problem(value[key], shape.item)
      if problem then
        return "." .. json.encode(key:sub(1, 40)):sub(2, -2) .. problem
      end
    end
    return nil
  end
  for index, item in ipairs(value) do
    -- A number that was not finite was written as null.
    local is_gap = item == json.null and not shape.item.fields and shape.item ~= INTEGER
    local problem = not is_gap and schema.find_problem(item, shape.item)
    if problem then
      return ("[%d]%s"):format(index - 1, problem)
    end
  end
  return nil
end

---The first place where parsed JSON departs from a shape: `.cases[0].status is missing`.
---@param value any from json.parse
---@param shape texcost.Shape
---@return string?
function schema.find_problem(value, shape)
  local description, accepts = table.unpack(KINDS[shape.kind])
  if value == json.null or not accepts(value) then
    return " should be " .. description
  elseif shape.choices and not shape.choices[value] then
    return " should be one of " .. table.concat(json.sorted_keys(shape.choices), ", ")
  elseif shape.fields then
    return find_in_fields(value, shape)
  end
  return shape.item and find_in_items(value, shape) or nil
end

-- Tidying -----------------------------------------------------------------------------------

local function tidy_record(value, shape)
  local copy = {}
  for key, item in pairs(value) do
    local field = shape.named[key]
    if field then
      copy[key] = schema.tidy(item, field[2])
    else
      copy[key] = item
    end
  end
  for _, field in ipairs(shape.fields) do
    if field[3] == "always" and not copy[field[1]] then
      copy[field[1]] = {}
    end
  end
  if shape.kind == "estimate" and not (copy.value and copy.low and copy.high) then
    return nil
  end
  return copy
end

---A copy in which every list that should be there is, and null, a number that is not finite and an
---estimate with a part missing are all nil. Unknown fields are carried over.
---@param value any
---@param shape texcost.Shape
---@return any
function schema.tidy(value, shape)
  if value == json.null or type(value) == "number" and not json.is_finite(value) then
    return nil
  elseif type(value) ~= "table" then
    return shape.kind == "integer" and math.tointeger(value) or value
  elseif shape.fields then
    return tidy_record(value, shape)
  elseif shape.item == NUMBER then
    return value -- Samples and constants: long, read by no report, and their places matter.
  end
  local copy = {}
  if shape.kind == "list" then
    for _, item in ipairs(value) do
      copy[#copy + 1] = schema.tidy(item, shape.item)
    end
  else
    for key, item in pairs(value) do
      copy[key] = schema.tidy(item, shape.item)
    end
  end
  return copy
end

---A tidy copy of a result, with the fields that reports count on.
---@param result table
---@return texcost.Result
function schema.complete(result)
  local copy = schema.tidy(result, schema.RESULT)
  copy.command = copy.command or "run"
  copy.total_cases = math.max(copy.total_cases or 0, #copy.cases)
  for place, case in ipairs(copy.cases) do
    case.index = case.index or place
    case.kernel = case.kernel or ""
  end
  copy.name = copy.name or copy.cases[1] and copy.cases[1].kernel or ""
  return copy
end

return schema
