-- The flags that several commands share, and how their values are read.

local say = require "texcost.say"

local flags = {}

---Adds an option that takes one value. If it is repeated the last counts, and a message says so.
---@param parser table
---@param name string
---@param description string
---@param convert (fun(text: string): any, string?)?
---@return table option
function flags.single(parser, name, description, convert)
  local previous
  return parser:option(name, description):convert(function(text)
    if previous and previous ~= text then
      say("%s takes one value, so '%s' is left out in favour of '%s'", name, previous, text)
    end
    previous = text
    return (convert or tostring)(text)
  end)
end

---A converter for argparse.
---@param lowest integer
---@param highest integer
---@return fun(text: string): integer?, string?
function flags.whole_number(lowest, highest)
  return function(text)
    local number = math.tointeger(tonumber(text))
    if number and number >= lowest and number <= highest then
      return number
    end
    return nil, ("expected a whole number from %d to %d, not '%s'"):format(lowest, highest, text)
  end
end

---@param parser table
function flags.define_json(parser)
  flags
    .single(parser, "--json", "Write the result as JSON; - replaces the table.")
    :argname("FILE|-")
end

---@param parser table
function flags.define_device(parser)
  flags.single(parser, "--device", "Which GPU, from 0.", flags.whole_number(0, 1023)):argname("N")
end

---@param text string
---@return number?, string?
local function seconds(text)
  local number = tonumber(text)
  if number and number > 0 and number < math.huge then
    return number
  end
  return nil, ("expected a number of seconds above 0, not '%s'"):format(text)
end

---@param parser table
function flags.define_timeout(parser)
  flags
    .single(parser, "--timeout", "Give up on a launch after this long (default 30).", seconds)
    :argname("SECONDS")
end

---@param text string
---@return number?, string?
local function share(text)
  local number = tonumber(text)
  if number and number >= 0 and number < 1 then
    return number
  end
  return nil, ("expected a share from 0 to below 1, such as 0.001, not '%s'"):format(text)
end

---@param parser table
function flags.define_tolerance(parser)
  local meaning = "The largest error allowed in an output, as a share of its scale. It admits "
    .. "narrower texels. Without it, each fetch must be as precise as the hardware's filter."
  flags.single(parser, "--tolerance", meaning, share):argname("E")
end

---@param parser table
function flags.define_program(parser)
  parser
    :argument("program", "After --, the program and its arguments.")
    :argname("PROGRAM")
    :args("+")
end

---@param parser table
---@param description string
function flags.define_options(parser, description)
  parser:option("--option", description):argname("FLAG"):target("options"):count("*")
end

---@param parser table
function flags.define_source(parser)
  parser:option("-I", "Look for headers here too."):argname("DIR"):target("include"):count("*")
  parser:option("-D", "Define a macro."):argname("NAME=V"):target("defines"):count("*")
  flags.define_options(parser, "Pass an option to the compiler, such as --use_fast_math.")
  flags
    .single(parser, "--kernel", "Only this kernel, named as the source spells it.")
    :argname("NAME")
end

---Writes `--option FLAG` as one argument, since argparse would take FLAG for an option of ours.
---@param arguments string[]
---@return string[]
function flags.join_options(arguments)
  local joined, ours = {}, true
  for _, argument in ipairs(arguments) do
    ours = ours and argument ~= "--"
    if ours and joined[#joined] == "--option" then
      joined[#joined] = "--option=" .. argument
    else
      joined[#joined + 1] = argument
    end
  end
  return joined
end

return flags
