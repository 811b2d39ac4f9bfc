-- Prints gmem's time beside the tuned kernel's, and fails if a job is past the target:
--   texcost run bench/gmem/experiment.lua --json - | lua5.4 bench/gmem/compare.lua
local json = require "dkjson"

local TARGET = 1.05

local result = json.decode(io.read("a"))
if type(result) ~= "table" or not result.cases or #result.cases == 0 then
  io.stderr:write("compare.lua: expected the result of experiment.lua on standard input\n")
  os.exit(2)
end

local function time_us(job, code, variant)
  for _, case in ipairs(result.cases) do
    if case.params.case == job and case.params.code == code then
      local measured = (case.variants or {})[variant]
      return measured and measured.time_us and measured.time_us.value
    end
  end
end

local passed = true
print(result.device and result.device.name or "no device")
print(("%-8s %10s %10s %10s %10s"):format("job", "texture us", "gmem us", "tuned us", "gmem/tuned"))
for _, case in ipairs(result.cases) do
  if case.params.code == "texture" then
    local job = case.params.case
    local texture, gmem = time_us(job, "texture", "texture"), time_us(job, "texture", "gmem")
    local tuned = time_us(job, "hand", "texture")
    if texture and gmem and tuned then
      print(("%-8s %10.1f %10.1f %10.1f %10.3f"):format(job, texture, gmem, tuned, gmem / tuned))
      passed = passed and gmem <= TARGET * tuned
    else
      print(("%-8s not timed"):format(job))
      passed = false
    end
  end
end
print((passed and "Every job is" or "Not every job is") .. (" within %.2fx."):format(TARGET))
os.exit(passed)
