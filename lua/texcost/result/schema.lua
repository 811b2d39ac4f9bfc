-- The shape of a result, in the order of result.json; docs/reference/results.md explains it.
-- tools/annotate-result.lua writes the editors' annotations, such as texcost.Case, from this.

local shapes = require "texcost.result.shapes"

local schema = {}

local STRING, NUMBER, INTEGER = { kind = "string" }, { kind = "number" }, { kind = "integer" }
local BOOLEAN, SCALAR = { kind = "boolean" }, { kind = "scalar" }

---@param class string? its name in the annotations, after `texcost.`
---@param fields texcost.ShapeField[]
local function record(class, fields, inline, kind)
  local named = {}
  for _, field in ipairs(fields) do
    named[field[1]] = field
  end
  return { kind = kind or "record", class = class, fields = fields, named = named, inline = inline }
end

local function list(item)
  return { kind = "list", item = item, inline = not item.fields }
end

local function map(item)
  return { kind = "map", item = item, inline = not item.fields }
end

---A shape whose annotation says more than loading checks.
local function typed(shape, annotation)
  return setmetatable({ annotation = annotation }, { __index = shape })
end

local COUNT = typed(NUMBER, "integer")

local ESTIMATE = record("Estimate", {
  { "value", NUMBER, "written" },
  { "low", NUMBER, "written" },
  { "high", NUMBER, "written" },
}, true, "estimate")

local SITE = record("Site", {
  { "name", STRING, "required" },
  { "file", STRING }, -- as in `sources`: see Record:shorten
  { "line", INTEGER },
  { "function", STRING, "written" },
  { "texel", STRING },
  { "instructions", INTEGER, "written" },
  { "texture", STRING },
  { "fetches", COUNT },
  { "outside", NUMBER },
  { "kept", BOOLEAN, "rare" },
  { "constant", list(NUMBER) },
  { "cost", ESTIMATE },
  { "cost_basis", typed(STRING, '"data"|"flat"') },
})

local COUNTERS = record("Counters", {
  { "l1_hit_rate", NUMBER },
  { "l2_hit_rate", NUMBER },
  { "dram_bytes", NUMBER },
  { "float_instructions", NUMBER },
}, true)

local VARIANT = record("Variant", {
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
})

local CHECK = record("Check", {
  { "name", STRING, "required" },
  { "outcome", typed(STRING, '"passed"|"failed"|"not-checkable"'), "required" },
  { "site", STRING },
  { "variant", STRING },
  { "detail", STRING, "written" },
  { "facts", map(SCALAR), "rare" },
}, true)

local FINDING = record("Finding", {
  { "code", STRING, "required" },
  { "site", STRING },
  { "variant", STRING },
  { "message", STRING, "required" },
  { "facts", map(SCALAR), "rare" },
}, true)

-- No report reads an edit, so its fields are carried over as they are.
local EDITS = record(nil, {
  { "edits", list(record(nil, {}, true)), "always" },
  { "maps", list(record(nil, {}, true)), "rare" },
  { "atomics", list(record(nil, {}, true)), "rare" },
})
local STORED_CHANGE = typed(EDITS, "texcost.StoredChange")

local HOST_LINES = record("HostLines", {
  { "update", STRING, "required" },
  { "destroy", STRING, "required" },
  { "pair", STRING, "rare" },
  { "changed_at", list(STRING) },
})

local LEFT_EDIT = record("LeftEdit", {
  { "place", STRING, "required" },
  { "edit", STRING, "required" },
  { "reason", STRING, "required" },
}, true)

local PATCH = record("Patch", {
  { "code", STRING },
  { "folder", STRING },
  { "header", STRING },
  { "host", list(HOST_LINES), "always" },
  { "left", list(LEFT_EDIT), "always" },
  { "ratio", ESTIMATE },
  { "not_raced", STRING, "rare" },
  { "text", STRING },
})

local OUTPUT_ERROR = record(
  nil,
  { { "max", NUMBER, "required" }, { "rms", NUMBER }, { "differing", INTEGER, "rare" } },
  true
)

local SCREENED = record(nil, {
  { "rough_ratio", NUMBER, "required" },
  { "share_of_blocks", NUMBER },
  { "share_of_fetches", NUMBER },
}, true)

local OVERHEADS = record("Overheads", {
  { "launch_us", NUMBER, "required" },
  { "block_us", NUMBER, "required" },
  { "gap_us", NUMBER, "required" },
  { "thread_bias_us", NUMBER, "required" },
})

local CHANGE = record("Change", {
  { "name", STRING, "required" },
  { "sites", list(STRING), "always" },
  { "description", STRING, "written" },
  { "ratio", ESTIMATE },
  { "time_us", ESTIMATE },
  { "screened", SCREENED, "rare" },
  { "untried", BOOLEAN, "rare" },
  { "error", typed(OUTPUT_ERROR, "texcost.OutputError") },
  { "matches", BOOLEAN },
  { "precise", BOOLEAN, "rare" },
  { "narrower", BOOLEAN, "rare" },
  { "extra_bytes", COUNT },
  { "prepare_us", NUMBER },
  { "registers", INTEGER },
  { "assumes", list(STRING), "always" },
  { "recommended", BOOLEAN, "written" },
  { "loses_to_conversions", BOOLEAN, "rare" },
  { "best", BOOLEAN },
  { "reason", STRING },
  { "code", STRING },
  { "header", STRING, "rare" },
  { "patch", PATCH, "rare" },
  { "record", STORED_CHANGE, "rare" },
})

local LAUNCH = record(nil, {
  { "kernel", STRING, "written" },
  { "grid", list(INTEGER), "always" },
  { "block", list(INTEGER), "always" },
}, true)

local STATUS = { kind = "string", choices = { ok = true, failed = true, untimed = true } }
local VERDICT =
  record("Verdict", { { "code", STRING, "required" }, { "message", STRING, "required" } }, true)
local STANDS_FOR = record(
  nil,
  { { "launches", INTEGER }, { "time_us", NUMBER, "required" }, { "prepare_us", NUMBER, "rare" } },
  true
)

---@type texcost.Shape
schema.CASE = record("Case", {
  { "index", INTEGER, "written" },
  { "params", map(SCALAR), "always" },
  { "kernel", STRING, "written" },
  { "compiler", STRING },
  { "status", STATUS, "required" },
  { "error", STRING },
  { "cache", typed(STRING, '"warm"|"cold"') },
  { "launches", list(LAUNCH) },
  { "bytes", NUMBER },
  { "texture_bytes", COUNT },
  { "footprint_bytes", COUNT },
  { "cost", ESTIMATE },
  { "cost_basis", typed(STRING, '"data"|"flat"|"machine-code"') },
  { "miss_cost", ESTIMATE },
  { "work_difference", NUMBER },
  { "ratio", ESTIMATE },
  { "noise", ESTIMATE },
  { "events_us", ESTIMATE, "rare" },
  { "events_ratio", ESTIMATE, "rare" },
  { "recorded_us", NUMBER, "rare" },
  { "overheads", OVERHEADS, "rare" },
  { "truth", ESTIMATE, "rare" },
  { "literal", ESTIMATE, "rare" },
  { "rounds", INTEGER },
  { "clock_mhz", NUMBER },
  { "seed", INTEGER, "rare" },
  { "fingerprint", STRING, "rare" },
  { "environment", map(STRING), "rare" },
  { "capture", STRING, "rare" },
  {
    "build",
    record(nil, { { "symbol", STRING, "required" }, { "code", STRING, "required" } }, true),
    "rare",
  },
  { "launch_index", INTEGER, "rare" },
  { "warm_time_us", ESTIMATE, "rare" },
  { "stands_for", STANDS_FOR, "rare" },
  { "notes", list(STRING), "rare" },
  { "verdict", VERDICT },
  { "sites", list(SITE), "always" },
  { "variants", map(VARIANT), "always" },
  { "changes", list(CHANGE), "rare" },
  { "checks", list(CHECK), "always" },
  { "findings", list(FINDING), "always" },
})

local DEVICE = record("DeviceInfo", {
  { "name", STRING, "required" },
  { "arch", STRING, "written" },
  { "driver", STRING, "written" },
  { "multiprocessors", INTEGER, "written" },
  { "l2_bytes", INTEGER, "written" },
  { "clock_mhz", NUMBER, "written" },
  { "memory_clock_mhz", NUMBER, "written" },
})

local VERSIONS = record(nil, { { "texcost", STRING, "written" }, { "cuda", STRING } }, true)
local AXIS =
  record(nil, { { "name", STRING, "required" }, { "values", list(SCALAR), "always" } }, true)
local SOURCE =
  record("Source", { { "path", STRING, "required" }, { "hash", STRING }, { "text", STRING } })

local BUDGET_KERNEL = record("BudgetKernel", {
  { "name", STRING, "required" },
  { "launches", INTEGER },
  { "time_us", NUMBER, "required" },
  { "fetches", BOOLEAN },
  { "cost", ESTIMATE },
  { "saved_us", NUMBER },
  { "unsure", BOOLEAN, "rare" },
  { "reason", STRING },
  { "left_out", BOOLEAN, "rare" },
  { "unmeasured_us", NUMBER },
  { "unmeasured_reason", STRING, "rare" },
  { "cases", list(INTEGER), "always" },
})

local BUDGET_LINE = record("BudgetLine", {
  { "kernel", STRING, "required" },
  { "site", STRING, "required" },
  { "file", STRING },
  { "line", INTEGER },
  { "saved_us", NUMBER },
  { "unsure", BOOLEAN, "rare" },
}, true)

local GAIN = record("BudgetGain", {
  { "ratio", ESTIMATE },
  { "saved_us", NUMBER },
  { "prepare_us", NUMBER },
  { "includes_prepare", BOOLEAN, "rare" },
  { "notes", list(STRING), "rare" },
  { "code", STRING, "rare" },
  { "header", STRING, "rare" },
  { "patch", PATCH, "rare" },
  { "record", STORED_CHANGE, "rare" },
})

local LEFT = record("LeftLaunches", {
  { "cause", STRING, "required" },
  { "launches", INTEGER, "required" },
  { "reason", STRING, "required" },
}, true)

local TRIED_KERNEL = record("TriedKernel", {
  { "name", STRING, "required" },
  { "change", STRING, "required" },
  { "launches", INTEGER, "required" },
  { "before_us", NUMBER },
  { "after_us", NUMBER, "required" },
  { "swapped", INTEGER, "required" },
  { "checked", INTEGER, "required" },
  { "mismatches", INTEGER, "required" },
  { "left", list(LEFT), "always" },
})

local TRIED = record("Tried", {
  { "ratio", NUMBER },
  { "reason", STRING },
  { "device", STRING },
  { "before_us", NUMBER },
  { "launches", INTEGER, "required" },
  { "gpu_us", NUMBER, "required" },
  { "prepare_us", NUMBER, "required" },
  { "wall_us", NUMBER, "required" },
  { "swapped", INTEGER, "required" },
  { "checked", INTEGER, "required" },
  { "mismatches", INTEGER, "required" },
  { "kernels", list(TRIED_KERNEL), "always" },
  { "notes", list(STRING), "always" },
})

local BUDGET_PART = record("BudgetPart", {
  { "name", STRING, "required" },
  { "gpu_us", NUMBER, "required" },
  { "wall_us", NUMBER, "rare" },
  { "launches", INTEGER },
  { "cost", ESTIMATE },
}, true)

local PROGRAM = record("Budget", {
  { "gpu_us", NUMBER, "required" },
  { "launches", INTEGER },
  { "wall_us", NUMBER, "rare" },
  { "part", STRING, "rare" },
  { "runs", INTEGER },
  { "partial", BOOLEAN },
  { "cost", ESTIMATE },
  { "unmeasured", NUMBER },
  { "overlap", NUMBER, "rare" },
  { "command_hash", STRING, "rare" },
  { "tuned", GAIN, "rare" },
  { "tried", TRIED, "rare" },
  { "parts", list(BUDGET_PART), "rare" },
  { "kernels", list(BUDGET_KERNEL), "always" },
  { "lines", list(BUDGET_LINE), "always" },
  { "notes", list(STRING), "always" },
})

---@type texcost.Shape
schema.RESULT = record("Result", {
  { "format", INTEGER, "required" },
  { "command", typed(STRING, '"run"|"stats"|"selfcheck"|"profile"'), "written" },
  { "name", STRING, "written" },
  { "created", STRING, "written" },
  { "versions", VERSIONS, "always" },
  { "device", DEVICE },
  { "arch", STRING, "written" },
  { "seed", INTEGER },
  { "axes", list(AXIS), "always" },
  { "origin", STRING, "rare" },
  { "baseline", map(SCALAR) },
  { "total_cases", INTEGER, "written" },
  { "shards", INTEGER, "rare" },
  { "shard_folders", list(STRING), "rare" },
  { "program", PROGRAM, "rare" },
  { "cases", list(schema.CASE), "required" },
  { "sources", list(SOURCE), "always" }, -- the script first
  { "flags", { kind = "any", annotation = "table" }, "rare" },
})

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
