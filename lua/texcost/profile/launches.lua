-- What a program launched and for how long, from the facts of harness/capture/timing/.

local names = require "texcost.plan.names"
local reasons = require "texcost.capture.reasons"

local launches = {}

---Launches of one class that took about as long as each other.
---@class texcost.Band
---@field launches integer
---@field total_us number
---@field each_us number
---@field first integer how many launches of the class came before the first of these
---@field example integer the same for the one to record in a second run

---Launches of one kernel with the same block, and about as many blocks.
---@class texcost.LaunchClass
---@field id string
---@field kernel texcost.TimedKernel
---@field bands texcost.Band[] the shortest launches first
---@field total_us number
---@field replays texcost.Replay[] those that gave a cost
---@field tried_us number[] the times of launches that need not be recorded again
---@field reason string? why the last attempt at it gave no cost
---@field is_hopeless boolean? another of its launches would fail alike

---@class texcost.TimedKernel
---@field name string
---@field fetches boolean also if that cannot be excluded
---@field reason string? why none of its launches can be measured
---@field passed string? why a launch of it was let pass
---@field classes texcost.LaunchClass[] the most time first
---@field cases integer[] the indices of those that were measured for it
---@field launches integer
---@field total_us number
---@field early_us number of that, before its process had a texture. No class has these launches

---@class texcost.Launches
---@field kernels texcost.TimedKernel[] the most time first
---@field fetching_us number in kernels that fetch
---@field notes string[]
---@field is_partial boolean some launches have no time, and the notes say which

---@param list { total_us: number }[]
---@param key string decides ties
local function sort_by_time(list, key)
  table.sort(list, function(a, b)
    return a.total_us > b.total_us or a.total_us == b.total_us and a[key] < b[key]
  end)
end

---@param kernel texcost.TimedKernel
---@param code table<string, texcost.Fact> what was found in the code of that name, by outcome
local function judge(kernel, code)
  if not kernel.classes[1] then
    kernel.fetches = false
    return
  elseif code.fetches and code.plain then
    kernel.reason = "a kernel without fetches has the same name, so their launches cannot be told "
      .. "apart. Rename one"
  elseif code.absent and not code.fetches then
    local problem = code.absent.problem
    kernel.reason = "it may fetch, but its code could not be read"
      .. (problem == "" and "" or ": " .. problem)
    if problem == "no-cuobjdump" then
      kernel.reason = "it may fetch, but reading its code takes cuobjdump. Install cuda-cuobjdump"
    end
  elseif not next(code) then
    local detail = "it may fetch, but the call that launches it was not seen"
    kernel.reason = reasons.word("hidden", { detail = detail })
  end
  kernel.fetches = code.fetches ~= nil or kernel.reason ~= nil
end

---@param class texcost.LaunchClass
---@param facts texcost.Fact[]
local function add_bands(class, facts)
  local by_step = {}
  for _, fact in ipairs(facts) do
    local band = by_step[fact.step]
      or { launches = 0, total_us = 0, first = fact.first, example = fact.example }
    class.bands[#class.bands + 1] = not by_step[fact.step] and band or nil
    by_step[fact.step], band.first = band, math.min(band.first, fact.first)
    band.launches, band.total_us = band.launches + fact.launches, band.total_us + fact.ns / 1000
    band.each_us = band.total_us / band.launches
    class.total_us = class.total_us + fact.ns / 1000
  end
  table.sort(class.bands, function(a, b)
    return a.each_us < b.each_us
  end)
end

---@param facts texcost.RawCapture
---@return string[]
local function missing_times(facts)
  local notes, any = {}, { damaged = facts.unwritten[1] }
  for _, timing in ipairs(facts.timing) do
    any.unended, any.untimed = any.unended or not timing.ended, any.untimed or timing.untimed > 0
    any.damaged, any.misnamed = any.damaged or timing.damaged, any.misnamed or timing.misnamed > 0
  end
  if any.unended then
    notes[1] = "A process ended without calling exit, as after a signal, so its last launches "
      .. "have no time and are left out."
  end
  if any.untimed then
    notes[#notes + 1] = "The GPU gave no time for some launches, such as those still running at "
      .. "the end. They are left out."
  end
  if any.misnamed then
    notes[#notes + 1] = "Some launches of graphs were reported under the name of an unloaded "
      .. "kernel, and are left out. Keep modules and plans loaded until the program ends."
  end
  notes[#notes + 1] = any.damaged and "Some times could not be saved, as on a full disk." or nil
  for _, process in ipairs(facts.process) do
    if process.problem ~= "" then
      notes[#notes + 1] = ("A process could not be watched, and is left out: %s."):format(
        process.problem
      )
      break
    end
  end
  return notes
end

---@param facts texcost.Fact[]
---@param key string
---@return table<string, texcost.Fact[]>
local function group_by(facts, key)
  local groups = {}
  for _, fact in ipairs(facts) do
    groups[fact[key]] = groups[fact[key]] or {}
    table.insert(groups[fact[key]], fact)
  end
  return groups
end

---@param classes texcost.Fact[] those of one symbol; each process lists its own
---@param bands table<string, texcost.Fact[]> by class
---@return texcost.TimedKernel
local function read_kernel(classes, bands)
  local kernel = { name = names.spelt(classes[1].name), classes = {}, cases = {} }
  kernel.launches, kernel.early_us = 0, 0
  for id in pairs(group_by(classes, "id")) do
    local class =
      { id = id, kernel = kernel, bands = {}, total_us = 0, replays = {}, tried_us = {} }
    local later = {}
    for _, fact in ipairs(bands[id] or {}) do
      kernel.launches = kernel.launches + fact.launches
      kernel.early_us = kernel.early_us + (fact.early and fact.ns / 1000 or 0)
      later[#later + 1] = not fact.early and fact or nil
    end
    add_bands(class, later)
    kernel.classes[#kernel.classes + 1] = class.bands[1] and class
  end
  sort_by_time(kernel.classes, "id")
  kernel.total_us = kernel.early_us
  for _, class in ipairs(kernel.classes) do
    kernel.total_us = kernel.total_us + class.total_us
  end
  return kernel
end

---@param facts texcost.RawCapture
---@param is_timed table<string, boolean> by symbol
---@return string? note
local function name_untimed(facts, is_timed)
  local untimed, seen = {}, {}
  for _, fact in ipairs(facts.kernel) do
    if fact.ptx == "fetches" and not is_timed[fact.symbol] and not seen[fact.symbol] then
      untimed[#untimed + 1], seen[fact.symbol] = names.spelt(fact.name), true
    end
  end
  local form = "These fetch, and were launched or put into a graph, but have no time: %s."
  return untimed[1] and form:format(table.concat(untimed, ", "))
end

---@param facts texcost.RawCapture
---@return texcost.Launches
function launches.read(facts)
  local bands, codes = group_by(facts.band, "id"), group_by(facts.kernel, "symbol")
  local passed, is_timed = group_by(facts.passed, "symbol"), {}
  local found = { kernels = {}, fetching_us = 0, notes = missing_times(facts) }
  for symbol, classes in pairs(group_by(facts.class, "symbol")) do
    local kernel, code = read_kernel(classes, bands), {}
    for _, fact in ipairs(codes[symbol] or {}) do
      code[fact.ptx] = fact
    end
    judge(kernel, code)
    kernel.passed = passed[symbol] and reasons.word(passed[symbol][1].cause, passed[symbol][1])
    -- The driver does some of a graph's copies with kernels of its own, such as memcpy32_post.
    local is_copy = not next(code) and (symbol:find("^memcpy%d") or symbol:find("^memset%d"))
    found.kernels[#found.kernels + 1] = kernel.launches > 0 and not is_copy and kernel or nil
    is_timed[symbol] = kernel.classes[1] ~= nil
  end
  sort_by_time(found.kernels, "name")
  for _, kernel in ipairs(found.kernels) do
    found.fetching_us = found.fetching_us
      + (kernel.fetches and kernel.total_us - kernel.early_us or 0)
  end
  found.notes[#found.notes + 1] = name_untimed(facts, is_timed)
  found.is_partial = found.notes[1] ~= nil
  return found
end

return launches
