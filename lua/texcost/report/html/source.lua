-- The user's source, with each site's cost beside its line.

local excerpt = require "texcost.result.excerpt"
local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local names = require "texcost.report.names"
local printable = require "texcost.result.printable"
local text = require "texcost.report.text"
local verdict = require "texcost.result.verdict"

local fill = markup.fill

local source = {}

local MAX_LINE_COLUMNS = 400

---By file and line, the sites there, each with its costs in the cases.
local function locate_sites(cases)
  local files = {}
  for _, case in ipairs(cases) do
    for _, site in ipairs(case.sites) do
      if site.file and site.line then
        local lines = files[site.file] or {}
        local here = lines[site.line] or {}
        files[site.file], lines[site.line] = lines, here
        if not here[site.name] then
          here[site.name] = { site = site, costs = {} }
          here[#here + 1] = here[site.name]
        end
        local entry = here[site.name]
        entry.costs[#entry.costs + 1] = site.cost
        entry.unsure = entry.unsure or site.cost and verdict.doubts_site(case, site)
      end
    end
  end
  return files
end

local function describe_site(entry)
  local figure = entry.site.kept and "kept" or false
  if entry.costs[1] then
    figure = figures.range(entry.costs, figures.cost) .. (entry.unsure and " (unsure)" or "")
  end
  -- An unmarked site is named after the place that the reader is looking at.
  local is_marked = not entry.site.name:find(":%d+$")
  local name = is_marked and names.site(entry.site.name)
    or not figure and (entry.site["function"] or "fetch")
  return fill("<div>{} <b>{}</b></div>", name, figure)
end

local function render_line(number, line, here)
  local notes = markup.each(here or {}, describe_site)
  local code = text.clip(printable.line((line:gsub("\t", "    "))), MAX_LINE_COLUMNS)
  local row = here and fill('<tr class="site">') or fill("<tr>")
  return fill("{}<td>{}</td><td>{}</td><td>{}</td></tr>\n", row, notes, number, code)
end

---A result leaves empty the lines that it does not hold, so a run of empty lines is a gap.
local function render_file(file, sites)
  local lines, is_near, rows, previous = text.lines(file.text), {}, {}, nil
  for line in pairs(sites) do
    for offset = -excerpt.CONTEXT_LINES, excerpt.CONTEXT_LINES do
      is_near[line + offset] = true
    end
  end
  for number, line in ipairs(lines) do
    if is_near[number] and line ~= "" then
      local skipped = number - (previous or number) - 1
      rows[#rows + 1] = skipped == 1 and render_line(number - 1, lines[number - 1])
        or skipped > 1 and fill("<tr><td><td>&vellip;<td></tr>\n")
      rows[#rows + 1], previous = render_line(number, line, sites[number]), number
    end
  end
  local template = '<h3>{}</h3><div class="listing"><table>\n{}</table></div>\n'
  return previous and fill(template, file.path, rows)
end

---@param result texcost.Result
---@return texcost.Content
function source.render(result)
  local sites = locate_sites(result.cases)
  return markup.each(result.sources, function(file)
    return file.text and sites[file.path] and render_file(file, sites[file.path])
  end)
end

return source
