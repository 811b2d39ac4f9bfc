-- The shape of a result (lua/meta/result.lua), in the order that result.json lists it.

local shapes = require "texcost.result.shapes"

local schema = {}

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
  { "facts", map(SCALAR), "rare" },
}, true)

local FINDING = record({
  { "code", STRING, "required" },
  { "site", STRING },
  { "variant", STRING },
  { "message", STRING, "required" },
  { "facts", map(SCALAR), "rare" },
}, true)

-- No report reads an edit, so its fields are carried over as they are.
local STORED_CHANGE = record { { "edits", list(record({}, true)), "always" } }

local CHANGE = record {
  { "name", STRING, "required" },
  { "sites", list(STRING), "always" },
  { "description", STRING },
  { "ratio", ESTIMATE },
  { "time_us", ESTIMATE },
  {
    "error",
    record(
      { { "max", NUMBER, "required" }, { "rms", NUMBER }, { "differing", INTEGER, "rare" } },
      true
    ),
  },
  { "matches", BOOLEAN },
  { "precise", BOOLEAN, "rare" },
  { "extra_bytes", NUMBER },
  { "prepare_us", NUMBER },
  { "registers", INTEGER },
  { "assumes", list(STRING), "always" },
  { "recommended", BOOLEAN },
  { "best", BOOLEAN },
  { "reason", STRING },
  { "code", STRING },
  { "header", STRING, "rare" },
  { "record", STORED_CHANGE, "rare" },
}

local LAUNCH = record({
  { "kernel", STRING },
  { "grid", list(INTEGER), "always" },
  { "block", list(INTEGER), "always" },
}, true)

local STATUS = { kind = "string", choices = { ok = true, failed = true, untimed = true } }
local VERDICT = record({ { "code", STRING, "required" }, { "message", STRING, "required" } }, true)
local STANDS_FOR = record({ { "launches", INTEGER }, { "time_us", NUMBER, "required" } }, true)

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
  { "capture", STRING, "rare" },
  { "warm_time_us", ESTIMATE, "rare" },
  { "stands_for", STANDS_FOR, "rare" },
  { "notes", list(STRING), "rare" },
  { "verdict", VERDICT },
  { "sites", list(SITE), "always" },
  { "variants", map(VARIANT), "always" },
  { "changes", list(CHANGE), "rare" },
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

local VERSIONS = record({ { "texcost", STRING }, { "cuda", STRING } }, true)
local AXIS = record({ { "name", STRING, "required" }, { "values", list(SCALAR), "always" } }, true)
local SOURCE = record { { "path", STRING, "required" }, { "hash", STRING }, { "text", STRING } }

local BUDGET_KERNEL = record {
  { "name", STRING, "required" },
  { "launches", INTEGER },
  { "time_us", NUMBER, "required" },
  { "fetches", BOOLEAN },
  { "cost", ESTIMATE },
  { "saved_us", NUMBER },
  { "unsure", BOOLEAN, "rare" },
  { "reason", STRING },
  { "unmeasured_us", NUMBER },
  { "unmeasured_reason", STRING, "rare" },
  { "cases", list(INTEGER), "always" },
}

local BUDGET_LINE = record({
  { "kernel", STRING, "required" },
  { "site", STRING, "required" },
  { "file", STRING },
  { "line", INTEGER },
  { "saved_us", NUMBER },
  { "unsure", BOOLEAN, "rare" },
}, true)

local GAIN = record {
  { "ratio", ESTIMATE },
  { "saved_us", NUMBER },
  { "prepare_us", NUMBER },
  { "code", STRING, "rare" },
  { "header", STRING, "rare" },
  { "record", STORED_CHANGE, "rare" },
}

local PROGRAM = record {
  { "gpu_us", NUMBER, "required" },
  { "launches", INTEGER },
  { "runs", INTEGER },
  { "partial", BOOLEAN },
  { "cost", ESTIMATE },
  { "unmeasured", NUMBER },
  { "tuned", GAIN, "rare" },
  { "kernels", list(BUDGET_KERNEL), "always" },
  { "lines", list(BUDGET_LINE), "always" },
  { "notes", list(STRING), "always" },
}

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
  { "shard_folders", list(STRING), "rare" },
  { "program", PROGRAM, "rare" },
  { "cases", list(schema.CASE), "required" },
  { "sources", list(SOURCE), "always" },
}

---A tidy copy of a result, with the fields that reports count on.
---@param result table
---@return texcost.Result
function schema.complete(result)
  local copy = shapes.tidy(result, schema.RESULT)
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
