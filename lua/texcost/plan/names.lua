-- Finds a kernel or global by the name that a user gives it.

local spelling = require "texcost.spelling"

local names = {}

---@alias texcost.Named { symbol: string, name: string, signature: string? }

---Removes the scopes that the compiler adds to a name, such as `(anonymous namespace)::`.
---@param name string
---@return string
function names.spelt(name)
  return (name:gsub("%(anonymous namespace%)::", ""):gsub("_INTERNAL_[%w_]*::", ""))
end

---@param name string
---@return string
local function normalized(name)
  return (names.spelt(name):gsub("%s+", ""):gsub("^::", ""))
end

---@param name string
---@param wanted string
---@return boolean
local function ends_with(name, wanted)
  return ("::" .. name):sub(-#wanted - 2) == "::" .. wanted
end

-- Ways to match a name, strictest first. Only the first that matches any item is used.
---@type (fun(item: texcost.Named, wanted: string): boolean)[]
local MATCHERS = {
  function(item, wanted)
    return normalized(item.name) == wanted
  end,
  function(item, wanted)
    return item.symbol == wanted
  end,
  function(item, wanted)
    local signature = normalized(((item.signature or ""):gsub("^void ", "")))
    return ends_with(normalized(item.name), wanted) or ends_with(signature, wanted)
  end,
  function(item, wanted)
    return ends_with((normalized(item.name):gsub("%b<>", "")), wanted)
  end,
}

---@generic T: texcost.Named
---@param items T[]
---@param wanted string
---@param noun string
---@return T?
---@return string? problem
function names.find(items, wanted, noun)
  local compact = normalized(wanted)
  for _, test in ipairs(MATCHERS) do
    local found, spellings = nil, {}
    for _, item in ipairs(items) do
      if test(item, compact) then
        found, spellings[#spellings + 1] = item, names.spelt(item.signature or item.name)
      end
    end
    if #spellings == 1 then
      return found
    elseif found then
      table.sort(spellings)
      return nil, ("'%s' names more than one %s: %s"):format(wanted, noun, spelling.list(spellings))
    end
  end
  local all = {}
  for index, item in ipairs(items) do
    all[index] = names.spelt(item.name)
  end
  table.sort(all)
  return nil, ("no %s is named '%s'; %s"):format(noun, wanted, spelling.suggest(wanted, all))
end

---@param info texcost.ProgramInfo
---@param wanted string
---@return texcost.Kernel?
---@return string? problem
function names.kernel(info, wanted)
  if (info.instances or {})[wanted] then
    return names.with_symbol(info.kernels, info.instances[wanted])
  end
  local kernel, problem = names.find(info.kernels, wanted, "kernel")
  if not kernel and (info.compiler == "nvrtc" or info.compiler == "nvcc") then
    -- A template that the file does not instantiate is found only by the compiler's own lookup.
    local hint = wanted:find("<")
        and "a template needs all its namespaces, and arguments that compile: 'ns::k<float>'"
      or ("a template needs its arguments: '%s<...>'"):format(wanted)
    problem = ("%s (%s)"):format(problem, hint)
  end
  return kernel, problem
end

---The item's source name if that identifies it, and otherwise its mangled symbol.
---@param items texcost.Named[]
---@param item texcost.Named
---@return string
function names.shortest(items, item)
  local name = names.spelt(item.name)
  return names.find(items, name, "") == item and name or item.symbol
end

---@param items texcost.Named[]
---@param symbol string
---@return any
function names.with_symbol(items, symbol)
  for _, item in ipairs(items) do
    if item.symbol == symbol then
      return item
    end
  end
end

return names
