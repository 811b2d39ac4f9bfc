-- What a mangled name adds to the types that PTX declares.

local element = require "texcost.data.element"

local signature = {}

---@param text string demangled
---@return string[] types without qualifiers; empty if the name is not mangled
local function parameter_types(text)
  local list, types = (text:match("(%b())$") or "()"):sub(2, -2), {}
  for word in list:gsub("%b<>", ""):gsub("%b()", ""):gmatch("[^,]+") do
    types[#types + 1] =
      word:gsub(" const", ""):gsub(" volatile", ""):gsub(" restrict", ""):match("^ *(.*)")
  end
  return types
end

---@param declared texcost.Type
---@param spelt string?
---@return texcost.Type
local function refine(declared, spelt)
  local known = spelt and element.named(spelt)
  local target = spelt and spelt:match("^(.-)%*$")
  if not declared.ptx or declared.kind ~= "unsigned" then
    return declared
  elseif target then
    local pointee = { kind = "opaque", name = target, size = 0 }
    return { kind = "pointer", name = spelt, size = declared.size, element = pointee }
  elseif spelt == "bool" then
    return { kind = "bool", name = spelt, size = declared.size }
  elseif known and known.kind == "float" then
    -- Newer PTX declares a float as plain bits, and a number given for those would be converted.
    return { kind = "opaque", name = spelt, size = declared.size }
  end
  return { kind = known and known.kind or "signed", name = declared.name, size = declared.size }
end

---@param kernel texcost.Kernel
---@return texcost.Type[] types one for each parameter
function signature.types(kernel)
  local spelt, types = parameter_types(kernel.signature), {}
  for index, param in ipairs(kernel.params) do
    types[index] = refine(param.type, #spelt == #kernel.params and spelt[index] or nil)
  end
  return types
end

return signature
