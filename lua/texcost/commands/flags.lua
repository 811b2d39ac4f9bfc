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
---@param expected string what a message calls a good value
---@param take fun(number: number): number|false|nil gives the value, if the number is a good one
---@return fun(text: string): number?, string?
function flags.number(expected, take)
  return function(text)
    local number = tonumber(text)
    number = number and take(number) or nil
    return number, not number and ("expected %s, not '%s'"):format(expected, text) or nil
  end
end

---@param lowest integer
---@param highest integer
---@return fun(text: string): number?, string?
function flags.whole_number(lowest, highest)
  return flags.number(("a whole number from %d to %d"):format(lowest, highest), function(number)
    return number >= lowest and number <= highest and math.tointeger(number)
  end)
end

---@param parser table
function flags.define_json(parser)
  flags
    .single(parser, "--json", "Write the result as JSON too. With -, print it instead.")
    :argname("FILE|-")
end

---@param parser table
function flags.define_device(parser)
  flags.single(parser, "--device", "Which GPU, from 0.", flags.whole_number(0, 1023)):argname("N")
end

flags.seconds = flags.number("a number of seconds above 0", function(number)
  return number > 0 and number < math.huge and number
end)

---@param parser table
function flags.define_timeout(parser)
  flags
    .single(parser, "--timeout", "Give up on a launch after this long (default 30).", flags.seconds)
    :argname("SECONDS")
end

local share = flags.number("a share from 0 to below 1, such as 0.001", function(number)
  return number >= 0 and number < 1 and number
end)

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
