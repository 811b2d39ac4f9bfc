-- What `tune` found, as the sentences and tables that the terminal and the HTML page share.

local figures = require "texcost.report.figures"
local names = require "texcost.report.names"
local survey = require "texcost.report.survey"
local tables = require "texcost.report.tables"

local cell = tables.cell

local changes = {}

local MOST_RECOMMENDED_ROWS, MOST_IMPRECISE_ROWS = 5, 3
---With precise fetches, an output error past this needs explaining.
local SURPRISING_ERROR = 0.01
local ROUGH_NOTE =
  "A gain with ~ is rough: that change was screened, and neither raced nor checked."

---@param case texcost.Case
---@return texcost.Change?
function changes.best(case)
  local best = survey.find(case.changes or {}, "best")
  return best and best.ratio and best
end

---@param change texcost.Change
---@return boolean whether only its error stands in its way
local function needs_tolerance(change)
  return (change.ratio or change.screened) ~= nil and (change.reason or ""):find("^needs ") ~= nil
    or change.reason == "wrong outputs" and change.matches == true
end

---@param ratio texcost.Estimate a change's
---@return string `2.89x`
function changes.speed_up(ratio)
  return figures.number(1 / ratio.value) .. "x"
end

---@param change texcost.Change
---@return string? `2.89x`, or `~2.9x` if it was only screened
function changes.gain(change)
  if change.ratio then
    return changes.speed_up(change.ratio)
  end
  local screened = change.screened
  if not screened or (screened.share_of_fetches or 1) < 1 then
    return nil
  end
  return (screened.rough_ratio > 10 and "~%.1gx" or "~%.1fx"):format(1 / screened.rough_ratio)
end

---@param error number
---@return string `2e-4`, rounded up
function changes.error(error)
  if error <= 0 then
    return "0"
  end
  local exponent = math.floor(math.log(error, 10))
  local digit = math.ceil(error / 10.0 ^ exponent - 1e-9)
  if digit == 10 then
    digit, exponent = 1, exponent + 1
  end
  return exponent >= -2 and ("%g"):format(digit * 10.0 ^ exponent)
    or ("%.0fe%d"):format(digit, exponent)
end

---@param case texcost.Case
---@return string
local function headline_of_case(case)
  local best, time, count = changes.best(case), survey.time(case), 0
  for _, change in ipairs(case.changes or {}) do
    count = count + (change.untried and 0 or 1)
  end
  if best and time then
    local form = "%s: %s faster, from %s to %s."
    return form:format(
      best.description or best.name,
      changes.speed_up(best.ratio),
      figures.time(time.value),
      figures.time(time.value * best.ratio.value)
    )
  elseif count == 0 then
    return "No change could be tried."
  end
  local tried = figures.plural(count, "change")
  for _, change in ipairs(case.changes) do
    if needs_tolerance(change) then
      return ("Of %s, only some that lose precision gain 3%%."):format(tried)
    end
  end
  return ("Of %s tried, none is recommended."):format(tried)
end

---@param result texcost.Result
---@return string
function changes.headline(result)
  if #result.cases == 1 then
    return headline_of_case(result.cases[1])
  end
  local gains = {}
  for _, case in ipairs(result.cases) do
    local best = changes.best(case)
    gains[#gains + 1] = best and { value = 1 / best.ratio.value }
  end
  if not gains[1] then
    return ("No change is recommended in any of %d cases."):format(#result.cases)
  end
  local range = figures.range(gains, function(gain)
    return figures.number(gain.value) .. "x"
  end)
  return ("A change makes %d of %d cases faster, by %s."):format(#gains, #result.cases, range)
end

---@param row { case: texcost.Case, change: texcost.Change? }
---@return string?
local function describe_sites(row)
  local sites, busy = row.change and row.change.sites, 0
  for _, site in ipairs(row.case.sites) do
    busy = busy + ((site.fetches or 0) > 0 and 1 or 0)
  end
  if sites and #sites > 1 then
    return #sites == busy and "all" or figures.plural(#sites, "site")
  end
  return sites and (names.site(sites[1] or ""):gsub("^[^+]*:([%d, ]+)$", "line %1"))
end

---@param bytes number
---@return string
local function describe_memory(bytes)
  return bytes == 0 and "0" or (bytes > 0 and "+" or "-") .. figures.bytes(math.abs(bytes))
end

local function describe_differing(count)
  return count > 0 and figures.count(count) or nil
end

---For rows that each have a `case` and perhaps a `change`. A sweep shows the first five.
local COLUMNS = {
  { "change", cell(tostring, "change", "name"), left = true },
  { "sites", describe_sites, left = true },
  { "gain", cell(changes.gain, "change") },
  { "error", cell(changes.error, "change", "error", "max") },
  { "differ", cell(describe_differing, "change", "error", "differing") },
  { "memory", cell(describe_memory, "change", "extra_bytes") },
  { "convert", cell(figures.time, "change", "prepare_us") },
}

---The recommended changes that gain most, and those that would beat them given a tolerance.
---@param case texcost.Case
---@return texcost.Change[]
local function notable(case)
  local shown, recommended, imprecise, least_error = {}, 0, {}, math.huge
  for _, change in ipairs(case.changes or {}) do
    if change.recommended then
      recommended = recommended + 1
      shown[#shown + 1] = (recommended <= MOST_RECOMMENDED_ROWS or change.best) and change or nil
    elseif recommended == 0 and needs_tolerance(change) then
      -- A slower one is of interest only if it is known to be more precise.
      local error = change.error and change.error.max or math.huge
      if not imprecise[1] or error < least_error / 2 then
        imprecise[#imprecise + 1], least_error = change, error
      end
    end
  end
  local faster = { table.unpack(imprecise, 1, math.min(#imprecise, MOST_IMPRECISE_ROWS)) }
  return table.move(shown, 1, #shown, #faster + 1, faster)
end

local OTHERS =
  { "that gain less", "not worth making", "screened out", "that failed", "left untried" }

---@param change texcost.Change
---@return string one of OTHERS
local function kind_of(change)
  return (change.recommended or needs_tolerance(change)) and "that gain less"
    or change.ratio and "not worth making"
    or change.screened and "screened out"
    or change.untried and "left untried"
    or "that failed"
end

---@param case texcost.Case
---@param shown integer
---@return string?
local function describe_rest(case, shown)
  local counts, parts = { ["that gain less"] = -shown }, {}
  for _, change in ipairs(case.changes or {}) do
    counts[kind_of(change)] = (counts[kind_of(change)] or 0) + 1
  end
  for _, kind in ipairs(OTHERS) do
    parts[#parts + 1] = (counts[kind] or 0) > 0 and counts[kind] .. " " .. kind or nil
  end
  return parts[1] and ("The report also has %s."):format(table.concat(parts, ", "))
end

---@param row table
---@return string?
local function note_of(row)
  return row.change and (row.change.code or row.change.reason)
end

---@param case texcost.Case one that was tuned
---@param is_whole boolean? every change, and not only the notable ones
---@return texcost.Table
function changes.table(case, is_whole)
  local rows, is_rough = {}, false
  for place, change in ipairs(is_whole and case.changes or notable(case)) do
    rows[place], is_rough = { case = case, change = change }, is_rough or change.screened ~= nil
  end
  local built = tables.build(rows, COLUMNS, note_of)
  local sentences = { not is_whole and describe_rest(case, #rows) or nil }
  sentences[#sentences + 1] = is_rough and ROUGH_NOTE or nil
  built.caption = sentences[1] and table.concat(sentences, " ")
  return built
end

---A row for each case, with its best change.
---@param result texcost.Result
---@return texcost.Table
function changes.sweep_table(result)
  local rows = {}
  for place, case in ipairs(result.cases) do
    rows[place] =
      { case = case, change = changes.best(case), index = case.index, params = case.params }
  end
  local columns = tables.key_columns(result)
  return tables.build(rows, table.move(COLUMNS, 1, 5, #columns + 1, columns), note_of)
end

---What must be known before a change is made.
---@param case texcost.Case
---@param change texcost.Change one with a ratio
---@return string[]
function changes.cautions(case, change)
  local sentences, time = { table.unpack(change.assumes) }, survey.time(case)
  local saved_us = time and time.value * (1 - change.ratio.value) or 0
  if (change.prepare_us or 0) > 0 and saved_us > 0 then
    local launches = math.ceil(change.prepare_us / saved_us)
    sentences[#sentences + 1] = ("Converting takes %s, which %s."):format(
      figures.time(change.prepare_us),
      launches <= 1 and "one launch repays"
        or ("%.0f launches on the same texels repay"):format(launches)
    )
  end
  if not change.error then
    sentences[#sentences + 1] = "Each fetch was checked, but not the outputs: the launch alters "
      .. "no memory, or not the same way twice."
  elseif change.matches and change.error.max > SURPRISING_ERROR then
    sentences[#sentences + 1] = "Each fetch is as precise as the hardware's, yet an output differs "
      .. "by much more. The kernel amplifies rounding, as a threshold does, or the experiment "
      .. "gives a buffer another type than it holds."
  end
  return sentences
end

return changes
