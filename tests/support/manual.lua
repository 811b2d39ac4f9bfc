-- Reads the manual's pages, and does what they say.
local assert = require "luassert"
local nvcc = require "support.nvcc"
local path = require "pl.path"
local shell = require "support.shell"
local stringx = require "pl.stringx"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"
local utils = require "pl.utils"

local manual = {}

manual.WALK = "docs/getting-started.md"

local FENCED = "\n```(%a+)\n(.-\n)```"

-- The bodies of a page's code blocks in one language.
function manual.blocks(page, language)
  local found = {}
  for own, body in assert(utils.readfile(page)):gmatch(FENCED) do
    found[#found + 1] = own == language and body or nil
  end
  return found
end

-- Runs a shell script, with texcost, nvcc and the folder's own programs on PATH. It must succeed.
function manual.run(folder, script, env)
  local folders = { folder.root, path.dirname(texcost.executable), path.dirname(nvcc.PATH) }
  env = tablex.union(env, { PATH = table.concat(folders, ":") .. ":" .. os.getenv("PATH") })
  local run = shell.run({ "bash", "-ec", script }, { cwd = folder.root, env = env })
  assert.equal(0, run.status, script .. "\n" .. run.stdout .. run.stderr)
  return run
end

-- Adds a diff's `+` lines beside its other lines, which the text must have exactly once.
local function add_lines(text, diff)
  local before = ("\n" .. diff):gsub("\n%+[^\n]*", ""):gsub("\n ", "\n")
  local after = ("\n" .. diff):gsub("\n[+ ]", "\n")
  assert.equal(1, stringx.count(text, before), diff)
  return stringx.replace(text, before, after)
end

-- Follows a page from top to bottom. `run` gets each `$` line of a console block. A diff that only
-- adds lines is an edit for the reader to make in reconstruct.cu; any other shows what a tool did.
function manual.follow(page, folder, run)
  for language, body in assert(utils.readfile(page)):gmatch(FENCED) do
    if language == "console" then
      for command in ("\n" .. body):gmatch("\n%$ ([^\n]*)") do
        run(command)
      end
    elseif language == "diff" and not body:find("\n%-") then
      folder:write("reconstruct.cu", add_lines(folder:read "reconstruct.cu", body))
    end
  end
end

return manual
