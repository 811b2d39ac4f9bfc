-- Usage: tally.lua MESON_TESTLOG.json SPEC.tap...
-- Prints how many single tests passed, failed and were skipped. Fails if any failed.
local json = require "dkjson"

local MESON_SKIP_STATUS = 77

local total = { passed = 0, failed = 0, skipped = 0 }

---@param line string
---@return "passed"|"failed"|"skipped"|nil
local function tap_outcome(line)
  -- cmocka 1.1.5 writes a skipped test as "not ok N # SKIP".
  if line:find("^ok %d+[ -]*# SKIP") or line:find("^not ok %d+ # SKIP") then
    return "skipped"
  end
  return line:find("^ok %d") and "passed" or line:find("^not ok %d") and "failed" or nil
end

---Counts one program's tests. A crash or a leak fails it even where no single test failed, and a
---program that prints no TAP is one test.
---@param output string
---@param status integer
local function count_program(output, status)
  local seen = {}
  for line in output:gmatch("[^\n]+") do
    local outcome = tap_outcome(line)
    if outcome then
      seen[outcome] = true
      total[outcome] = total[outcome] + 1
    end
  end
  local outcome = status == 0 and "passed" or status == MESON_SKIP_STATUS and "skipped" or "failed"
  if not next(seen) or (status ~= 0 and not seen.failed) then
    total[outcome] = total[outcome] + 1
  end
end

for line in io.lines(arg[1]) do
  local program = assert(json.decode(line))
  count_program(program.stdout or "", program.result == "TIMEOUT" and 1 or program.returncode)
end
for index = 2, #arg do
  local log = assert(io.open(arg[index])):read("a")
  count_program(log, math.tointeger(log:match("status (%d+), after %d+ s\n$") or 1) or 1)
end

print(("%d passed, %d failed, %d skipped"):format(total.passed, total.failed, total.skipped))
os.exit(total.failed == 0)
