-- Short names for C++ kernels and merged sites, for tables. JSON and CSV keep the whole names.

local names = {}

---@param name string `ns::k<ns::X, (ns::Mode)0>`
---@return string `k<X, 0>`
local function without_scopes(name)
  return (name:gsub("%b()::", ""):gsub("[%w_]+::", ""):gsub("%b()(%-?%d)", "%1"))
end

---A name with no template arguments at its end is all `head`.
---@param name string
---@return { head: string, arguments: string[] }
local function parse(name)
  local head, list = name:match("^([^<]+)(%b<>)$")
  local function hide_commas(nested)
    return (nested:gsub(",", "\0"))
  end
  local arguments, flat = {}, (list or ""):sub(2, -2):gsub("%b<>", hide_commas)
  for argument in flat:gsub("%b()", hide_commas):gmatch("[^, ][^,]*") do
    arguments[#arguments + 1] = argument:gsub("\0", ","):gsub(" $", "")
  end
  return { head = head or name, arguments = arguments }
end

---Leaves out each template argument that is not needed to tell instances of one template apart.
---@param whole string[]
---@return string[] short in the same order
local function without_arguments(whole)
  local parsed, kept, last = {}, {}, 0
  for place, name in ipairs(whole) do
    parsed[place] = parse(name)
    kept[place], last = parsed[place].head .. "<", math.max(last, #parsed[place].arguments)
  end
  for position = 1, last do
    -- An argument is needed if it differs between two names that are alike so far.
    local seen, is_needed = {}, {}
    for place, name in ipairs(parsed) do
      local argument = name.arguments[position] or ""
      seen[kept[place]] = seen[kept[place]] or argument
      is_needed[name.head] = is_needed[name.head] or seen[kept[place]] ~= argument
    end
    for place, name in ipairs(parsed) do
      local argument = is_needed[name.head] and name.arguments[position]
      kept[place] = kept[place] .. (argument and argument .. ", " or "")
    end
  end
  for place, name in ipairs(kept) do
    kept[place] = name:gsub(", $", ">"):gsub("<$", "")
  end
  return kept
end

---Makes the function that gives each kernel the shortest name that no other of them has.
---@param items table[]
---@param field string that holds an item's kernel, if it has one; a kernel may be repeated
---@return fun(kernel: string): string
function names.of_kernels(items, field)
  local whole, plain, short = {}, {}, {}
  for _, item in ipairs(items) do
    if item[field] and not short[item[field]] then
      whole[#whole + 1], plain[#plain + 1] = item[field], without_scopes(item[field])
      short[item[field]] = item[field]
    end
  end
  for _, candidates in ipairs { without_arguments(whole), without_arguments(plain) } do
    local counts = {}
    for _, name in ipairs(candidates) do
      counts[name] = (counts[name] or 0) + 1
    end
    for place, name in ipairs(candidates) do
      short[whole[place]] = counts[name] == 1 and name or short[whole[place]]
    end
  end
  return function(kernel)
    return short[kernel] or kernel
  end
end

---@param site string `a.cu:10+a.cu:12+b.cuh:3`
---@return string `a.cu:10, 12 + b.cuh:3`
function names.site(site)
  local previous
  return (
    site:gsub("(%+?)([^+]+:)(%d+)", function(plus, file, line)
      local start = file == previous and ", " or plus:gsub("%+", " + ") .. file
      previous = file
      return start .. line
    end)
  )
end

return names
