-- Completes what the harness found with what only the script knows.

local core = require "texcost.core"
local hash_file = require("texcost.result.record").hash_file
local names = require "texcost.plan.names"

local case = {}

---@class texcost.Finished what becomes of one point
---@field case texcost.Case
---@field sources texcost.Source[]?
---@field patch_race texcost.PatchRace? if its orders had a patch
---@field mistake boolean? it failed, and the user's input is the cause

---@param plan texcost.Plan
---@param info texcost.ProgramInfo
---@return table[]
local function timed_launches(plan, info)
  local spelling, launches = {}, {}
  for _, kernel in ipairs(info.kernels) do
    spelling[kernel.symbol] = names.spelt(kernel.name)
  end
  for _, launch in ipairs(plan.launches) do
    if not launch.setup then
      launches[#launches + 1] =
        { kernel = spelling[launch.kernel], grid = launch.grid, block = launch.block }
    end
  end
  return launches
end

---A user's variant and its headers.
---@param path string
---@return texcost.Source[]
function case.variant_sources(path)
  local sources = core.list_sources { source = path, include = { path:match("^(.*)/") } }
  return sources[1] and sources or { { path = path } }
end

---@param extras texcost.PlanExtras
---@return texcost.Source[]
function case.data_files(extras)
  local files = {}
  for place, path in ipairs(extras.files) do
    files[place] = { path = path, hash = hash_file(path) }
  end
  return files
end

---@param plan texcost.Plan
---@param info texcost.ProgramInfo
---@return texcost.Source[]
local function sources_of(plan, info)
  local sources = table.move(info.sources, 1, #info.sources, 1, {})
  for _, variant in ipairs(plan.variants) do
    local own = variant.source and case.variant_sources(variant.source) or {}
    table.move(own, 1, #own, #sources + 1, sources)
  end
  return sources
end

---@param found texcost.Case
local function add_bandwidths(found)
  for _, variant in pairs(found.variants) do
    local time, kilobytes = variant.time_us, found.bytes / 1000
    variant.gb_per_s = time
      and {
        value = kilobytes / time.value,
        low = kilobytes / time.high,
        high = kilobytes / time.low,
      }
  end
end

---@param point { index: integer?, params: table? }
---@param problem texcost.Failure
---@param kernel string?
---@return texcost.Finished
function case.failed(point, problem, kernel)
  local failed = {
    index = point.index,
    params = point.params,
    kernel = kernel,
    status = "failed",
    error = problem.message,
    sites = {},
    variants = {},
    checks = {},
    findings = {},
  }
  return { case = failed, mistake = problem.kind == "input" }
end

---@param point texcost.Point
---@param plan texcost.Plan
---@param extras texcost.PlanExtras
---@param found texcost.Case|texcost.Failure
---@return texcost.Finished
function case.finish(point, plan, extras, found)
  local finished = found.status and {
    case = found --[[@as texcost.Case]],
  } or case.failed(point, found --[[@as texcost.Failure]])
  local whole = finished.case
  whole.index, whole.params = point.index, point.params
  whole.kernel, whole.compiler = extras.kernel, extras.info.compiler
  whole.cache, whole.bytes = plan.cache, extras.bytes
  whole.launches = timed_launches(plan, extras.info)
  if whole.bytes then
    add_bandwidths(whole)
  end
  finished.sources = sources_of(plan, extras.info)
  return finished
end

return case
