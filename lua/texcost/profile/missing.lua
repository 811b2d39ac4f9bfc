-- What a profile's times lack, and why.

local figures = require "texcost.report.figures"
local names = require "texcost.plan.names"
local spelling = require "texcost.spelling"

local missing = {}

---Launches with no time that would take less than this share do not make a budget partial.
local LITTLE = 0.05

---@class texcost.LostLaunches those that the program was seen to make, and that got no time
---@field count integer
---@field of integer all that were seen
---@field matter boolean
---@field fetching string[] the names of kernels that fetch, and have no time at all

---@param facts texcost.RawCapture
---@return texcost.LostLaunches
local function find_lost(facts)
  local classes, is_timed, all_ns, lost_ns = {}, {}, 0, 0
  for _, fact in ipairs(facts.class) do
    classes[fact.id] = classes[fact.id] or { fact = fact, seen = 0, timed = 0, ns = 0 }
    classes[fact.id].seen = classes[fact.id].seen + fact.seen
  end
  for _, band in ipairs(facts.band) do
    local class = classes[band.id] or { fact = {}, timed = 0, ns = 0 }
    class.timed, class.ns, all_ns =
      class.timed + band.launches, class.ns + band.ns, all_ns + band.ns
    is_timed[class.fact.symbol or ""] = true
  end
  local lost, is_seen = { count = 0, of = 0, fetching = {} }, {}
  for _, class in pairs(classes) do
    local count = math.max(class.seen - class.timed, 0)
    lost.count, lost.of = lost.count + count, lost.of + class.seen
    lost_ns = lost_ns
      + (count == 0 and 0 or class.timed == 0 and math.huge or count * class.ns / class.timed)
    is_seen[class.fact.symbol] = is_seen[class.fact.symbol] or count > 0
  end
  for _, kernel in ipairs(facts.kernel) do
    if kernel.ptx == "fetches" and is_seen[kernel.symbol] and not is_timed[kernel.symbol] then
      lost.fetching[#lost.fetching + 1], is_timed[kernel.symbol] = names.spelt(kernel.name), true
    end
  end
  lost.matter = lost_ns > LITTLE * all_ns
  return lost
end

---@param facts texcost.Fact[]
---@param key string
---@return any value the first that is not false, 0 or empty
local function any(facts, key)
  for _, fact in ipairs(facts) do
    if fact[key] and fact[key] ~= 0 and fact[key] ~= "" then
      return fact[key]
    end
  end
  return nil
end

---@param facts texcost.RawCapture
---@param is_abrupt boolean
---@return string
local function likely_cause(facts, is_abrupt)
  if facts.fatal[1] then
    return ("CUPTI gave up: %s."):format(facts.fatal[1].detail:gsub("%.$", ""))
  elseif any(facts.timing, "misnamed") then
    return "Some launches of graphs were reported under the name of an unloaded kernel, and are "
      .. "left out. Keep modules and plans loaded until the program ends."
  elseif any(facts.timing, "untimed") then
    return "The GPU gave none for some, such as those still running at the end."
  elseif is_abrupt then
    return "A process ended while they were queued or had only just run."
  end
  return "Another tool in the program may have taken CUPTI's records: run it without its profiler."
end

---@param facts texcost.RawCapture
---@return string[] notes
---@return boolean is_partial
function missing.notes(facts)
  local notes, lost, is_abrupt = {}, find_lost(facts), false
  for _, timing in ipairs(facts.timing) do
    is_abrupt = is_abrupt or not timing.ended
  end
  local function note(condition, form, ...)
    notes[#notes + 1] = condition and form:format(...) or nil
  end
  local cause = likely_cause(facts, is_abrupt)
  local has_cause = facts.fatal[1] or any(facts.timing, "misnamed") or any(facts.timing, "untimed")
  local counts = { figures.grouped(lost.count), figures.grouped(lost.of), cause }
  note(lost.matter, "%s of %s launches have no time. %s", table.unpack(counts))
  note(has_cause and lost.count == 0, "Some launches have no time. %s", cause)
  note(lost.fetching[1], "These fetch, but have no time: %s.", spelling.list(lost.fetching))
  note(
    any(facts.graphs, "device_launches"),
    "The program has graphs that kernels may launch. Those launches have no time."
  )
  note(
    facts.unwritten[1] or any(facts.timing, "damaged"),
    "Some times could not be saved, as on a full disk."
  )
  local problem = any(facts.process, "problem")
  note(problem, "A process could not be watched, and is left out: %s.", problem)
  local is_partial = notes[1] ~= nil
  note(
    lost.count > 0 and not lost.matter,
    "%s of %s launches have no time. %s",
    table.unpack(counts)
  )
  note(
    facts.tool[1],
    "The program has a profiler of its own (%s). CUPTI serves one tool at a time, so under texcost "
      .. "that one records no kernels.",
    any(facts.tool, "library")
  )
  return notes, is_partial
end

return missing
