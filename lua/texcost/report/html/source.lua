-- The user's source, with each site's cost beside its line.

local figures = require "texcost.report.figures"
local markup = require "texcost.report.html.markup"
local printable = require "texcost.result.printable"
local text = require "texcost.report.text"
local verdict = require "texcost.result.verdict"

local fill = markup.fill

local source = {}

---A longer file is shown only around its sites.
local WHOLE_FILE_LINES = 60
local CONTEXT_LINES = 6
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
  local name = is_marked and entry.site.name or not figure and (entry.site["function"] or "fetch")
  return fill("<div>{} <b>{}</b></div>", name, figure)
end

local function choose_lines(count, sites)
  local shown = {}
  for line in pairs(sites) do
    if line >= 1 and line <= count then
      local reach = count <= WHOLE_FILE_LINES and count or CONTEXT_LINES
      for near = math.max(1, line - reach), math.min(count, line + reach) do
        shown[near] = true
      end
    end
  end
  return shown
end

local function render_line(number, line, here)
  local notes = markup.each(here or {}, describe_site)
  local code = text.clip(printable.line((line:gsub("\t", "    "))), MAX_LINE_COLUMNS)
  local row = here and fill('<tr class="site">') or fill("<tr>")
  return fill("{}<td>{}</td><td>{}</td><td>{}</td></tr>\n", row, notes, number, code)
end

local function render_file(file, sites)
  local lines, rows = text.lines(file.text), {}
  local shown = choose_lines(#lines, sites)
  for number, line in ipairs(lines) do
    if shown[number] then
      rows[#rows + 1] = render_line(number, line, sites[number])
    elseif #rows > 0 and shown[number + 1] then
      rows[#rows + 1] = fill("<tr><td><td>&vellip;<td></tr>\n")
    end
  end
  local template = '<h3>{}</h3><div class="scroll listing"><table>\n{}</table></div>\n'
  return #rows > 0 and fill(template, file.path, rows)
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
