-- Makes `best.patch` outside the executable, from records that are written by hand, and applies it.
local assert = require "luassert"
local core = require "support.core"
local layouts = require "texcost.tune.layouts"
local lfs = require "lfs"
local needs = require "support.needs"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local targets = require "texcost.tune.targets"

local patches = {}

local FILES = {
  real_path = function(file)
    return path.exists(file) and path.abspath(file):gsub("/$", "") or nil
  end,
  file_type = function(file)
    local mode = lfs.attributes(file, "mode")
    return mode == "directory" and "folder" or mode
  end,
}

local patch, project = core.require("texcost.patch", FILES), core.require("texcost.project", FILES)
local change, header = core.require "texcost.tune.change", core.require "texcost.tune.code.header"
local source, hash = core.require "texcost.tune.source", core.new(".").hash

-- The number of the first line that has some text.
function patches.line_of(text, wanted)
  local at = assert(text:find(wanted, 1, true), wanted)
  return 1 + select(2, text:sub(1, at):gsub("\n", ""))
end

-- A stored edit of a 2D texture. `wanted` has `file`, `at` (a text on each of its lines), and
-- perhaps `size`, `loop` ({ copies, at }), and other fields of the edit.
function patches.edit(folder, wanted)
  local file, lines = folder:path(wanted.file or "k.cu"), {}
  local text = folder:read(wanted.file or "k.cu")
  for place, at in ipairs(wanted.at) do
    local loop = wanted.loop and { copies = wanted.loop.copies, times = wanted.loop.times }
    if loop and wanted.loop.at then
      loop.file, loop.line = file, patches.line_of(text, wanted.loop.at)
    end
    lines[place] = { file = file, line = patches.line_of(text, at), centres = {}, loop = loop }
  end
  local launch = needs.launch({ { size = { wanted.size or 8, 8 } } }, { { lines = lines } })
  launch.kernel, launch.files = wanted.kernel or "k", source.new()
  local edit = change.edit(launch, { layout = layouts.ALL[1] }, targets.find(launch)[1]).stored
  return tablex.update(edit, wanted.fields or {})
end

-- The measured sources of a folder, by their names.
function patches.sources(folder, names)
  return tablex.imap(function(name)
    return { path = folder:path(name), hash = hash(folder:read(name)) }
  end, names)
end

-- Gives a texcost.Patch.
function patches.make(record, sources)
  local request = { record = record, header = header.write(record), code = "best.cuh" }
  return patch.make(project.open(sources), request).patch
end

-- `tool` is "git" or "patch".
function patches.apply(made, tool)
  local file = scratch.new():write("best.patch", made.text)
  local argv = tool == "patch" and { "patch", "-p1", "-F0", "-i", file } or { "git", "apply", file }
  local run = shell.run(argv, { cwd = made.folder })
  assert.equal(0, run.status, run.stdout .. run.stderr)
end

return patches
