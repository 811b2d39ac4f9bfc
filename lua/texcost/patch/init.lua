-- A change as a patch to the user's source: its header, the #include, and the edits to device code.

local atomics = require "texcost.patch.atomics"
local core = require "texcost.core"
local diff = require "texcost.patch.diff"
local draft_of = require "texcost.patch.draft"
local fetches = require "texcost.patch.fetches"
local include = require "texcost.patch.include"
local kernels = require "texcost.patch.kernels"
local paths = require "texcost.project.paths"
local printable = require "texcost.result.printable"
local record = require "texcost.tune.record"
local report = require "texcost.report.patch"
local source_edits = require "texcost.tune.code.source_edits"
local unroll = require "texcost.patch.unroll"
local writes = require "texcost.patch.writes"

local patch = {}

local OWN_VARIANT = "a variant of your own has no code in the header"

---@class texcost.PatchRequest
---@field record texcost.StoredChange
---@field header string its text
---@field code string the name of its file in the result's folder, which ends in .cuh
---@field out string? that folder's real path, where the patch must not put its own header
---@field writes texcost.Fact[]? of a profile

---@class texcost.MadePatch
---@field patch texcost.Patch as a result has it
---@field draft texcost.Draft
---@field list texcost.SourceEdits
---@field header { path: string, text: string }? nil if nothing could be edited

---@param draft texcost.Draft
---@return string[]
local function paths_of(draft)
  local all = {}
  for place, file in ipairs(draft.files) do
    all[place] = file.path
  end
  return all
end

---Beside the files that use it, under a name that is free.
---@param draft texcost.Draft
---@param out string?
---@return string
local function header_path(draft, out)
  local users = {}
  for _, file in ipairs(draft.files) do
    users[#users + 1] = draft.uses[file] and file.path
  end
  local folder, number = paths.common(users), 1
  local path = folder .. (folder == out and "/tuned.cuh" or "/best.cuh")
  while core.file_type(path) do
    number = number + 1
    path = path:gsub("%-?%d*%.cuh$", ("-%d.cuh"):format(number))
  end
  return path
end

---The current folder if it has all the files, so that `git apply out/best.patch` works from there.
---@param all string[]
---@return string
local function folder_for(all)
  local common, here = paths.common(all), core.real_path(".") or "/"
  return paths.is_inside(here, common .. "/") and here or common
end

---@param made texcost.MadePatch
---@param folder string
---@return string
local function text_of(made, folder)
  local parts, header = {}, assert(made.header)
  for _, line in ipairs(report.preamble(made.patch)) do
    parts[#parts + 1] = ("# " .. printable.line(line)):gsub(" $", "") .. "\n"
  end
  local files = { table.unpack(made.draft.files) }
  table.sort(files, function(a, b)
    return a.path < b.path
  end)
  for _, file in ipairs(files) do
    parts[#parts + 1] = diff.of_file(paths.relative(folder, file.path), made.draft:lines(file))
  end
  return table.concat(parts) .. diff.of_new_file(paths.relative(folder, header.path), header.text)
end

---@param project texcost.Project
---@param list texcost.SourceEdits
---@return texcost.Draft
local function edit_device_code(project, list)
  local draft = draft_of.new()
  for _, edit in ipairs(list.variants) do
    local advice = "Take its code from " .. edit.variant.file
    draft:leave(record.listed(edit.sites), advice, OWN_VARIANT)
  end
  local lines = fetches.edit(project, list.calls, draft)
  for _, edit in ipairs(list.kernels) do
    -- Asking once is of no use without a fetch that asks.
    if lines[1] or edit.statements[1] then
      kernels.edit(project, edit, lines, draft)
    end
  end
  atomics.edit(project, list.atomics, draft)
  fetches.declare(lines, draft)
  unroll.edit(project, lines, draft)
  return draft
end

---@param project texcost.Project
---@param request texcost.PatchRequest
---@return texcost.MadePatch
function patch.make(project, request)
  local list = source_edits.of(request.record)
  local draft = edit_device_code(project, list)
  local own = { host = {}, left = draft.left }
  local made = { patch = own, draft = draft, list = list }
  if not draft.files[1] then
    return made
  end
  made.header = { path = header_path(draft, request.out), text = request.header }
  include.add(draft, made.header.path)
  local folder = folder_for(paths_of(draft))
  own.folder, own.header = folder == "" and "/" or folder, paths.relative(folder, made.header.path)
  for place, host in ipairs(list.hosts) do
    local places = request.writes and writes.places(request.writes, host, folder)
    own.host[place] =
      { update = host.update, destroy = host.destroy, pair = host.pair, changed_at = places }
  end
  own.code, own.text = request.code:gsub("%.cuh$", ".patch"), text_of(made, folder)
  return made
end

return patch
