-- The tables that the terminal and the HTML page share, as text that is not yet laid out.

local cause = require "texcost.result.cause"
local difference = require "texcost.result.difference"
local figures = require "texcost.report.figures"
local known_costs = require "texcost.report.known_costs"
local names = require "texcost.report.names"
local survey = require "texcost.report.survey"
local verdict = require "texcost.result.verdict"

local tables = {}

local MAX_SITE_COLUMNS = 8
---Variants that have no column in a sweep, since the cost is made from them.
local IN_COST = { texture = true, dummy = true, flat = true, cached = true }
local OVERLAP = "Site costs overlap, so they need not add up."

---@class texcost.Cell
---@field text string
---@field dim boolean? a difference that lies inside the noise

---@class texcost.Column
---@field title string
---@field left boolean? words, which may be wrapped; otherwise figures
---@field whole boolean? words that are never wrapped
---@field joined boolean? never parted from the column before it
---@field cells texcost.Cell[]

---@class texcost.Table
---@field columns texcost.Column[]
---@field rows integer
---@field notes table<integer, string> a remark after a row
---@field title string?
---@field caption string?

---Each column is `{ title, cell_of }`, with any options of texcost.Column. One with no cell in any
---row is left out.
---@param items any[] one for each row
---@param columns table[]
---@param note_of (fun(item: any): string?)?
---@return texcost.Table
local function build(items, columns, note_of)
  local built = { columns = {}, rows = #items, notes = {} }
  for _, column in ipairs(columns) do
    local cells, is_used = {}, false
    for row, item in ipairs(items) do
      local text, dim = column[2](item)
      is_used = is_used or text ~= nil
      cells[row] = { text = text or "-", dim = dim or text == nil }
    end
    local filled = setmetatable({ title = column[1], cells = cells }, { __index = column })
    built.columns[#built.columns + 1] = is_used and filled or nil
  end
  for row, item in ipairs(items) do
    built.notes[row] = note_of and note_of(item)
  end
  return built
end

---Makes the `cell_of` that follows the keys into an item, and shows what it finds there.
---@param show function
---@param ... string
---@return fun(item: any): string?, boolean?
local function cell(show, ...)
  local keys = { ... }
  return function(value)
    for _, key in ipairs(keys) do
      value = value and value[key]
    end
    if value == nil then
      return nil
    end
    return show(value)
  end
end

local function show_cost(cost)
  return (figures.cost(cost)), not difference.is_real(difference.of_cost(cost))
end

local function show_interval(cost)
  return select(2, figures.cost(cost)), true
end

local INTERVAL_COLUMN = { "interval", cell(show_interval, "cost"), joined = true }
local TEXTURE_COLUMN = { "texture", cell(tostring, "texture"), left = true, whole = true }

local function show_misses(case)
  return cell(show_cost)(cause.miss_cost(case))
end

local function show_ratio(ratio)
  local is_baseline = ratio.low == 1 and ratio.high == 1
  local is_noise = not is_baseline and not difference.is_real(difference.of_ratio(ratio))
  return (is_noise and "~" or "") .. figures.number(ratio.value) .. "x", is_noise
end

local function show_variant(variant)
  local text, dim = cell(show_ratio, "ratio")(variant)
  return text and text .. (variant.matches == false and " (differs)" or ""), dim
end

local function time_column(cases, variants, ...)
  local shortest = math.huge
  for _, case in ipairs(cases) do
    for _, name in ipairs(variants) do
      local time = survey.time(case, name)
      shortest = math.min(shortest, time and time.value or shortest)
    end
  end
  local unit, size = figures.time_unit(shortest)
  local function show(time)
    return figures.number(time.value / size)
  end
  return { "time " .. unit, cell(show, ...) }
end

---How a variant compares with the texture, or why it has no time.
---@param case texcost.Case
---@param name string
---@return string?
function tables.variant_note(case, name)
  local variant, words = case.variants[name], {}
  if not variant.time_us then
    local finding = survey.find(case.findings, "variant", name)
    return finding and "no time: " .. finding.code
  elseif variant.ratio and name ~= "texture" and name ~= "dummy" then
    words[1] = figures.comparison(variant.ratio)
  end
  if variant.matches ~= nil then
    words[#words + 1] = variant.matches and "values match" or "values differ"
  end
  if (variant.spill_bytes or 0) > 0 then
    words[#words + 1] = ("spills %d B"):format(variant.spill_bytes)
  end
  return words[1] and table.concat(words, "; ")
end

local function variant_rows(case, wanted_field)
  local rows = {}
  for _, name in ipairs(survey.variant_names { case }) do
    if not wanted_field or case.variants[name][wanted_field] then
      rows[#rows + 1] = { name = name, variant = case.variants[name] }
    end
  end
  return rows
end

---@param case texcost.Case
---@return texcost.Table
function tables.variants(case)
  return build(variant_rows(case), {
    { "variant", cell(tostring, "name"), left = true },
    time_column({ case }, survey.variant_names { case }, "variant", "time_us"),
    { "GB/s", cell(figures.number, "variant", "gb_per_s", "value") },
    { "registers", cell(tostring, "variant", "registers") },
  }, function(row)
    return tables.variant_note(case, row.name)
  end)
end

---@param case texcost.Case
---@return texcost.Table
function tables.counters(case)
  return build(variant_rows(case, "counters"), {
    { "variant", cell(tostring, "name"), left = true },
    { "L1 hits", cell(figures.percent, "variant", "counters", "l1_hit_rate") },
    { "L2 hits", cell(figures.percent, "variant", "counters", "l2_hit_rate") },
    { "DRAM", cell(figures.bytes, "variant", "counters", "dram_bytes") },
    { "float instructions", cell(figures.count, "variant", "counters", "float_instructions") },
  })
end

local function place_unless_name(site)
  local place = site.file and site.file .. (site.line and ":" .. site.line or "")
  return place ~= site.name and place or nil
end

---The sites as the compiler left them.
---@param case texcost.Case
---@return texcost.Table
function tables.static_sites(case)
  return build(case.sites, {
    { "site", cell(names.site, "name"), left = true },
    { "place", place_unless_name, left = true },
    { "function", cell(tostring, "function"), left = true },
    { "texel", cell(tostring, "texel"), left = true },
    { "instructions", cell(tostring, "instructions") },
    TEXTURE_COLUMN,
  })
end

---The sites as they ran.
---@param case texcost.Case
---@return texcost.Table
function tables.sites(case)
  local costed = 0
  local built = build(case.sites, {
    { "site", cell(names.site, "name"), left = true },
    TEXTURE_COLUMN,
    { "fetches", cell(figures.count, "fetches") },
    { "outside", cell(figures.percent, "outside") },
    { "cost", cell(show_cost, "cost") },
    INTERVAL_COLUMN,
  }, function(site)
    costed = costed + (site.cost and 1 or 0)
    if site.kept then
      return "kept"
    elseif verdict.doubts_site(case, site) then
      return "unsure"
    end
    return site.cost and site.cost_basis == "flat" and "flat" or nil
  end)
  built.caption = costed > 1 and OVERLAP or nil
  return built
end

---A case's number and its parameters.
---@param result texcost.Result
---@return table[] columns
local function key_columns(result)
  local columns = { { "case", cell(tostring, "index") } }
  for _, name in ipairs(survey.param_names(result)) do
    local is_numeric = true
    for _, case in ipairs(result.cases) do
      is_numeric = is_numeric and type(case.params[name] or 0) == "number"
    end
    columns[#columns + 1] = { name, cell(figures.param, "params", name), left = not is_numeric }
  end
  return columns
end

local function note_on_case(case)
  if case.status == "failed" then
    return "failed"
  elseif verdict.doubts_cost(case) then
    return "unsure"
  end
  return case.cost and case.cost_basis == "flat" and "flat" or nil
end

local function count_untimed_sites(case)
  return case.status == "untimed" and tostring(#case.sites) or nil
end

local function untimed_registers(case)
  local registers = case.status == "untimed" and (case.variants.texture or {}).registers
  return registers and tostring(registers) or nil
end

local function explain_ratios(built)
  local has_ratio, has_noise = false, false
  for _, column in ipairs(built.columns) do
    for _, entry in ipairs(column.left and {} or column.cells) do
      has_ratio = has_ratio or entry.text:sub(-1) == "x"
      has_noise = has_noise or entry.text:sub(1, 1) == "~"
    end
  end
  if has_ratio then
    built.caption = "Ratios are of times, so above 1x is slower"
      .. (has_noise and "; ~ is within 1% or the noise." or ".")
  end
  return built
end

---A row for each case.
---@param result texcost.Result
---@return texcost.Table
function tables.sweep(result)
  local cases, columns = result.cases, key_columns(result)
  if not survey.common(cases, "footprint_bytes") then
    columns[#columns + 1] = { "data", cell(figures.bytes, "footprint_bytes") }
  end
  if not survey.common(cases, "cache") then
    columns[#columns + 1] = { "cache", cell(tostring, "cache"), left = true }
  end
  local measured = {
    { "sites", count_untimed_sites },
    { "registers", untimed_registers },
    time_column(cases, { "texture" }, "variants", "texture", "time_us"),
    { "GB/s", cell(figures.number, "variants", "texture", "gb_per_s", "value") },
    { "vs base", cell(show_ratio, "ratio") },
    { "cost", cell(show_cost, "cost") },
    INTERVAL_COLUMN,
    { "misses", show_misses },
  }
  table.move(measured, 1, #measured, #columns + 1, columns)
  for _, name in ipairs(survey.variant_names(cases)) do
    if not IN_COST[name] then
      columns[#columns + 1] = { name, cell(show_variant, "variants", name) }
    end
  end
  return explain_ratios(build(cases, columns, note_on_case))
end

local function site_columns(cases)
  local columns, seen = {}, {}
  for _, case in ipairs(cases) do
    for _, site in ipairs(#case.sites > 1 and case.sites or {}) do
      local name = site.name
      if site.cost and not seen[name] and #columns < MAX_SITE_COLUMNS then
        local function cost_in(other)
          local same = survey.find(other.sites, "name", name) or {}
          local text, dim = cell(show_cost, "cost")(same)
          return text and text .. (verdict.doubts_site(other, same) and " (unsure)" or ""), dim
        end
        seen[name], columns[#columns + 1] = true, { names.site(name), cost_in }
      end
    end
  end
  return columns
end

---Further tables with a row for each case: the sites' costs, and the counters.
---@param result texcost.Result
---@return texcost.Table[]
function tables.sweep_details(result)
  local counters = {
    { "L1 hits", cell(figures.percent, "variants", "texture", "counters", "l1_hit_rate") },
    { "L2 hits", cell(figures.percent, "variants", "texture", "counters", "l2_hit_rate") },
    { "DRAM", cell(figures.bytes, "variants", "texture", "counters", "dram_bytes") },
  }
  local details = {}
  local function add(title, columns, caption)
    local keys = key_columns(result)
    if build(result.cases, columns).columns[1] then
      local built = build(result.cases, table.move(columns, 1, #columns, #keys + 1, keys))
      details[#details + 1], built.title, built.caption = built, title, caption
    end
  end
  add("Each site's cost", site_columns(result.cases), OVERLAP)
  add("Counters of the texture variant", counters)
  return details
end

---@param result texcost.Result
---@return texcost.Table
function tables.selfcheck(result)
  local function error_of(field)
    return function(case)
      if not (case.truth and case[field]) then
        return nil
      end
      local points = figures.points(case[field].value - case.truth.value)
      return points:find("^[^-]*[1-9]") and "+" .. points or points
    end
  end
  local function percent(share)
    return figures.points(share) .. "%"
  end
  local built = build(result.cases, {
    { "kernel", survey.row_name, left = true },
    { "truth", cell(percent, "truth", "value") },
    { "texcost", cell(percent, "cost", "value") },
    INTERVAL_COLUMN,
    { "error", error_of("cost") },
    { "literal", cell(percent, "literal", "value") },
    { "error", error_of("literal") },
  }, function(case)
    if case.truth and case.cost and not known_costs.holds_truth(case) then
      return "missed"
    end
    return note_on_case(case)
  end)
  built.caption = "Errors are in percentage points."
  return built
end

tables.build, tables.cell, tables.key_columns = build, cell, key_columns

return tables
