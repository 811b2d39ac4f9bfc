-- A row for each variant or site of each case, for spreadsheets and data frames (RFC 4180).

local json = require "texcost.result.json"
local printable = require "texcost.result.printable"
local schema = require "texcost.result.schema"
local survey = require "texcost.report.survey"
local text = require "texcost.report.text"
local verdict = require "texcost.result.verdict"

local csv = {}

local function encode(value)
  if type(value) == "number" then
    return json.number(value)
  elseif type(value) ~= "string" then
    return value == nil and "" or tostring(value)
  end
  local lines = text.lines(value)
  for place, line in ipairs(lines) do
    lines[place] = printable.line(line)
  end
  value = table.concat(lines, "\n")
  -- A spreadsheet would run these as formulas, quoted or not.
  if value:find("^%s*[=+@-]") then
    value = "'" .. value
  end
  return value:find('[",;\n]') and '"' .. value:gsub('"', '""') .. '"' or value
end

---Reads a list of columns. Each is the keys that lead from a row to its value, and is titled by the
---last unless it starts with `title=`. A star marks an estimate, which makes three columns.
---@param entries string
---@return string[][] columns each is its title, then its keys
local function columns_of(entries)
  local columns = {}
  for entry in entries:gmatch("%S+") do
    local title = entry:match("^([%w_]+)=") or entry:match("([%w_]+)%*?$")
    for _, part in ipairs(entry:find("%*$") and { "value", "low", "high" } or { "" }) do
      local column = { (part == "low" or part == "high") and title .. "_" .. part or title }
      for key in (entry:match("[^=]*$") .. part):gmatch("[%w_]+") do
        column[#column + 1] = key
      end
      columns[#columns + 1] = column
    end
  end
  return columns
end

local SITE_COLUMNS = columns_of [[
  case.kernel case.status
  site=site.name site.file site.line site.function site.texture site.instructions
  site.fetches site.outside site.kept site.cost* site.cost_basis unsure
  kernel_time_us=case.variants.texture.time_us* kernel_cost=case.cost*
  device findings case.error
]]

local VARIANT_COLUMNS = columns_of [[
  case.kernel case.status
  variant=name variant.time_us* variant.ratio* variant.gb_per_s* variant.registers
  variant.spill_bytes variant.shared_bytes variant.constant_bytes variant.occupancy variant.matches
  variant.counters.l1_hit_rate variant.counters.l2_hit_rate
  variant.counters.dram_bytes variant.counters.float_instructions
  case.cost* case.cost_basis case.miss_cost* baseline_ratio=case.ratio*
  truth=case.truth.value literal=case.literal.value case.cache case.footprint_bytes
  device verdict=case.verdict.code findings case.error
]]

local function all_columns(result, measured)
  local taken = { case = true }
  for _, column in ipairs(measured) do
    taken[column[1]] = true
  end
  local columns = { { "case", "case", "index" } }
  for _, name in ipairs(survey.param_names(result)) do
    local title = name
    while taken[title] do
      title = "param_" .. title
    end
    taken[title], columns[#columns + 1] = true, { title, "case", "params", name }
  end
  return table.move(measured, 1, #measured, #columns + 1, columns)
end

---The codes of the findings that concern one variant or site, or none of them in particular.
---@param key "variant"|"site"
local function finding_codes(case, key, name)
  local codes = {}
  for _, finding in ipairs(case.findings) do
    -- A variant that could not be built has no row, so its findings go in every row.
    local subject = finding[key]
    if not subject or subject == name or key == "variant" and not case.variants[subject] then
      codes[finding.code] = true
    end
  end
  return table.concat(json.sorted_keys(codes), " ")
end

local function encode_row(columns, row)
  local cells = {}
  for place, column in ipairs(columns) do
    local value = row
    for step = 2, #column do
      value = value and value[column[step]]
    end
    cells[place] = encode(value)
  end
  return table.concat(cells, ",")
end

---A failed case has no variants or sites, and still has its row.
local function render(result, measured, key, rows_of)
  result = schema.complete(result)
  local columns, titles = all_columns(result, measured), {}
  for place, column in ipairs(columns) do
    titles[place] = encode(column[1])
  end
  local lines = { table.concat(titles, ",") }
  for _, case in ipairs(result.cases) do
    local rows = rows_of(case)
    for _, row in ipairs(rows[1] and rows or { {} }) do
      row.case, row.device = case, result.device and result.device.name
      row.findings = finding_codes(case, key, row.name)
      lines[#lines + 1] = encode_row(columns, row)
    end
  end
  return table.concat(lines, "\r\n") .. "\r\n"
end

---@param result texcost.Result
---@return string
function csv.render(result)
  return render(result, VARIANT_COLUMNS, "variant", function(case)
    local rows = {}
    for place, name in ipairs(survey.variant_names { case }) do
      rows[place] = { name = name, variant = case.variants[name] }
    end
    return rows
  end)
end

---@param result texcost.Result
---@return string
function csv.render_sites(result)
  return render(result, SITE_COLUMNS, "site", function(case)
    local rows = {}
    for place, site in ipairs(case.sites) do
      rows[place] =
        { name = site.name, site = site, unsure = site.cost and verdict.doubts_site(case, site) }
    end
    return rows
  end)
end

return csv
