-- The whole source files that a result from an earlier release may hold, host code and all.

local core = require "texcost.core"
local excerpt = require "texcost.result.excerpt"

local old_sources = {}

---Whether a source's text is more than an excerpt. The hash alone would miss a file that storing
---has changed, as one that is not in UTF-8.
---@param source texcost.Source one with a text
---@param sites integer[] their lines
---@return boolean
local function is_whole(source, sites)
  local lines = excerpt.lines(source.text)
  for _, site in ipairs(sites) do
    for near = site - excerpt.CONTEXT_LINES, site + excerpt.CONTEXT_LINES do
      lines[near] = lines[near] and ""
    end
  end
  return table.concat(lines) ~= "" or core.hash(source.text) == source.hash
end

---Cuts each down to its excerpt. An excerpt is not cut again, since it may lack the start of its
---function.
---@param result texcost.Result
function old_sources.trim(result)
  local by_file = {}
  for _, case in ipairs(result.cases) do
    for _, site in ipairs(case.sites) do
      if site.file and site.line then
        by_file[site.file] = by_file[site.file] or {}
        table.insert(by_file[site.file], site.line)
      end
    end
  end
  for _, source in ipairs(result.sources) do
    local sites = by_file[source.path]
    if source.text and is_whole(source, sites or {}) then
      source.text = sites and excerpt.add(nil, source.text, sites)
    end
  end
end

return old_sources
