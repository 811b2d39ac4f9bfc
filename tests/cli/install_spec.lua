local dir = require "pl.dir"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local texcost = require "support.texcost"
local utils = require "pl.utils"

describe("meson install", function()
  local folder, installed

  -- The prefix is the build folder's choice, so files are found by how their paths end.
  local function find(suffix)
    for _, file in ipairs(installed) do
      if file:sub(-#suffix - 1) == "/" .. suffix then
        return file
      end
    end
    error(suffix .. " was not installed", 2)
  end

  local function read(suffix)
    return assert(utils.readfile(find(suffix)))
  end

  -- The commands, and all their long options, as the executable's help lists them.
  local function names_in_help()
    local commands, options = {}, {}
    local listing = assert(texcost.run({ "--help" }).stdout:match("\nCommands:(.*)"))
    for command in listing:gmatch("\n   (%l+) ") do
      table.insert(commands, command)
      for option in
        texcost.run({ command, "--help" }).stdout:gmatch("[%s%[]%-%-(%l[%l-]+)%f[^%l_-]")
      do
        table.insert(options, option)
      end
    end
    assert.is_true(#commands > 0 and #options > 0)
    return commands, options
  end

  setup(function()
    folder = scratch.new()
    local build = path.dirname(texcost.executable)
    local run =
      shell.run { "meson", "install", "-C", build, "--no-rebuild", "--destdir", folder.root }
    assert.equal(0, run.status, run.stdout .. run.stderr)
    installed = dir.getallfiles(folder.root)
  end)

  it("gives an executable that compiles an installed sample outside the checkout", function()
    local sample = find("share/texcost/samples/trilinear/experiment.lua")
    local run = shell.run({ find("bin/texcost"), "run", sample, "--dry-run" }, {
      cwd = folder.root,
      env = { TEXCOST_CACHE_DIR = folder:path("cache") },
    })
    assert.equal(0, run.status, run.stderr)
    assert.matches("resample", run.stdout)
  end)

  it("gives editors the annotated API", function()
    assert.matches("---@param", read("share/texcost/lua/texcost/init.lua"), 1, true)
    assert.matches("---@class texcost.Case\n", read("share/texcost/lua/meta/result.lua"), 1, true)
  end)

  it("gives the manual, and a page that explains each option", function()
    assert.matches("Exit status", read("share/doc/texcost/reference/commands.md"))
    assert.matches(
      "--resume\\fR\n\\&Keep the cases",
      (read("man1/texcost.1"):gsub("\\%-", "-")),
      1,
      true
    )
  end)

  it("gives the notices of what is embedded", function()
    assert.matches("Lua.org", read("share/doc/texcost/NOTICE"), 1, true)
  end)

  it("gives bash commands, options and their values", function()
    local function offered(...)
      local script = 'source "$0"; COMP_WORDS=(texcost "$@"); COMP_CWORD=$#; _texcost; '
        .. 'echo -n "${COMPREPLY[*]}"'
      local file = find("bash-completion/completions/texcost")
      return shell.run({ "bash", "-ec", script, file, ... }).stdout
    end
    assert.equal("selfcheck", offered("se"))
    assert.equal("--dry-run", offered("run", "--dr"))
    assert.equal("warm cold", offered("run", "--cache", ""))
    assert.equal("gmem", offered("run", "--variants", "g"))
    assert.equal("sm_90", offered("stats", "--arch", "sm_9"))
    -- Bash's own completion of file names takes over.
    assert.equal("", offered("run", "--out", ""))
  end)

  for file, option_prefix in pairs {
    ["man1/texcost.1"] = "--",
    ["bash-completion/completions/texcost"] = "--",
    ["zsh/site-functions/_texcost"] = "--",
    ["fish/vendor_completions.d/texcost.fish"] = "-l ",
  } do
    it("names every command and option in " .. file, function()
      local text = read(file):gsub("\\%-", "-")
      local commands, options = names_in_help()
      for _, command in ipairs(commands) do
        assert(text:find(command, 1, true), "it lacks the command " .. command)
      end
      for _, option in ipairs(options) do
        assert(text:find(option_prefix .. option, 1, true), "it lacks --" .. option)
      end
    end)
  end
end)
