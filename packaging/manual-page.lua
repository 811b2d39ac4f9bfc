-- Usage: manual-page.lua TEXCOST DOCDIR
-- Prints texcost(1), from the help that argparse writes for the executable and for each command.
local executable, docdir = table.unpack(arg)

---@param arguments string
---@return string output
local function ask(arguments)
  local pipe = assert(io.popen(("'%s' %s"):format(executable:gsub("'", [['\'']]), arguments)))
  local output = pipe:read("a")
  assert(pipe:close())
  return output
end

---@param text string
---@return string line of roff, which shows the text as it is
local function escape(text)
  local line = text:gsub("%s+", " "):match("^ ?(.-) ?$")
  return "\\&" .. line:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("'", "\\(aq")
end

---In argparse's lists, a term is indented by three spaces and its further lines by more.
---@param list string
---@return fun(): string?, string? next_entry gives a term and its meaning
local function entries(list)
  local marked = list:gsub("\n   %f[%S]", "\0"):gsub("\n", " ")
  return marked:gmatch("\0([^\0]-)  +([^\0]*)")
end

---@param help string paragraphs: the usage, prose, and lists under titles
local function print_help(help)
  for paragraph in (help .. "\n"):gmatch("(.-)\n\n") do
    local list = paragraph:match("^%a+:(\n.*)")
    if not list then
      print(".PP\n" .. escape(paragraph))
    end
    for term, meaning in entries(list or "") do
      print((".TP\n\\fB%s\\fR\n%s"):format(escape(term), escape(meaning)))
    end
  end
end

local help = ask("--help")
print(
  ('.TH TEXCOST 1 "" "%s" "User Commands"\n.nh\n.ad l'):format(ask("--version"):match("[^\n]*"))
)
print(".SH NAME\ntexcost \\- measure how much time a CUDA kernel's texture fetches cost")
print(".SH DESCRIPTION")
print_help(help)
print(".SH COMMANDS")
for command in entries(help:match("\nCommands:(.*)")) do
  print(".SS " .. command)
  print_help(ask(command .. " --help"))
end
print(".SH SEE ALSO")
print(escape(("The manual is in %s. Start with getting-started.md;"):format(docdir)))
print(
  escape("reference/commands.md has the exit statuses, the environment and the installed files.")
)
