-- A run under `try`, as the sentences and the table that the terminal and the HTML page share.

local figures = require "texcost.report.figures"
local names = require "texcost.report.names"
local tables = require "texcost.report.tables"

local cell = tables.cell

local tried = {}

---@param program texcost.Budget one that was tried
---@return string
function tried.setting(program)
  local run = assert(program.tried)
  return (run.device and run.device .. ", " or "") .. figures.launches(run.launches)
end

---@param program texcost.Budget one that was tried
---@return string?
local function by_the_clock(program)
  local run, before_us = assert(program.tried), program.wall_us
  if not before_us then
    return nil
  end
  local in_kernels_us = (run.before_us or program.gpu_us) - run.gpu_us
  local is_elsewhere = math.abs(before_us - run.wall_us - in_kernels_us) > math.abs(in_kernels_us)
  return ("By the clock, %s became %s%s."):format(
    figures.time(before_us),
    figures.time(run.wall_us),
    is_elsewhere and ", but the runs differ more outside the kernels than in them" or ""
  )
end

---@param program texcost.Budget one that was tried
---@return string[] sentences
function tried.headline(program)
  local run, time = assert(program.tried), figures.time
  if run.mismatches > 0 then
    return {
      "A check failed: a changed fetch differed from the texture unit's. The output of this run "
        .. "is in doubt, so run the program again without texcost.",
    }
  elseif run.swapped == 0 then
    return { "No launch was swapped." }
  elseif not run.ratio or run.ratio <= 0 then
    local form = "With the changes its kernels took %s, conversions included. No gain is claimed, "
      .. "as %s."
    return { form:format(time(run.gpu_us), run.reason or "the runs are not alike") }
  end
  local form = "With the changes its kernels ran %sx %s: %s became %s, conversions included."
  local ratio = assert(run.ratio)
  local factor, way = math.max(ratio, 1 / ratio), ratio <= 1 and "faster" or "slower"
  return {
    form:format(figures.number(factor), way, time(run.gpu_us / ratio), time(run.gpu_us)),
    by_the_clock(program),
  }
end

---@param row texcost.TriedKernel
---@return string?
local function checks_of(row)
  if row.mismatches > 0 then
    return ("%d of %d FAILED"):format(row.mismatches, row.checked)
  end
  return row.checked > 0 and row.checked .. (row.checked == 1 and " matches" or " match") or nil
end

---@param program texcost.Budget one that was tried
---@return texcost.Table
function tried.table(program)
  local run = assert(program.tried)
  local unit, size = figures.time_unit(math.max(program.gpu_us, run.gpu_us) / 10)
  local function show(us)
    return figures.number(us / size)
  end
  local function before(row)
    return run.ratio and row.before_us and show(row.before_us)
  end
  local built = tables.build(run.kernels, {
    { "kernel", cell(names.of_kernels(program.kernels, "name"), "name"), left = true },
    { "change", cell(tostring, "change"), left = true },
    { "launches", cell(figures.grouped, "launches") },
    { "before " .. unit, before },
    { "after " .. unit, cell(show, "after_us") },
    { "checked", checks_of, left = true },
  })
  built.caption = run.prepare_us > 0
      and ("Converting the texels took %s more."):format(figures.time(run.prepare_us))
    or nil
  return built
end

---The launches that ran as they are, and why.
---@param program texcost.Budget one that was tried
---@return { label: string, message: string }[]
function tried.gaps(program)
  local gaps = {}
  for _, row in ipairs(assert(program.tried).kernels) do
    for _, left in ipairs(row.left) do
      local label = ("%s of %s not swapped"):format(figures.launches(left.launches), row.name)
      gaps[#gaps + 1] = { label = label, message = left.reason:gsub("%.?$", ".", 1) }
    end
  end
  return gaps
end

return tried
