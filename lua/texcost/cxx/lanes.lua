-- What a kernel's text shows of its threads' indices, and its PTX cannot. The compiler joins two
-- readings of threadIdx into one, and leaves out the code of other #if branches and instances.

local functions = require "texcost.cxx.functions"
local tokens = require "texcost.cxx.tokens"

local lanes = {}

---A line at the top of the kernel gives these another value, but only in the kernel's own body.
local INDICES = { threadIdx = true, blockIdx = true }
---Patterns for the names that rely on lanes, that pass data with no barrier, or that read the
---indices out of sight.
local LANE_WORDS = "^__shfl ^__ballot ^__any_sync ^__all_sync ^__match_ ^__reduce_ ^__syncwarp "
  .. "^__activemask ^this_thread_block$ ^this_grid$ ^coalesced_threads$ ^cub$ ^wmma$ "
  .. "^volatile$ ^__threadfence ^::"
---Patterns for the names by which the threads of a block may wait for each other.
local BLOCK_WORDS = "^__shared__$ ^__syncthreads ^this_thread_block$ ^this_grid$ ^cub$ "
  .. "^atomic.*_block$"
---Words with brackets that may stand between a function's parameters and its body.
local SUFFIXES = { decltype = true, noexcept = true, requires = true }
---The owner of code that a kernel may run without naming it, such as a constructor or an operator.
local UNNAMED = "?"

---@alias texcost.Names table<string, boolean>

---@class texcost.Owner a macro, or all the functions of one name
---@field names texcost.Names that it mentions
---@field is_macro boolean?

---An index that is read past a local variable of its name, or in inline PTX, counts as `::`.
---@param token texcost.Token
---@param names texcost.Names
local function note(token, names)
  local text = token.text
  local is_hidden = INDICES[text] and tokens.is(token.previous, "::")
    or text:find('^".*%%%a*id%f[^%a]')
  local is_of_asm = token.previous and token.previous.text:find("^_*asm_*$") -- as in `asm volatile`
  names[is_hidden and "::" or tokens.is_name(token) and not is_of_asm and text or ""] = true
end

---@param name texcost.Token of a function, or of a macro that writes its heading
---@param macro texcost.Owner? of that name
---@return string? nil for a kernel, since no other kernel runs its code
local function owner_named(name, macro)
  ---@type texcost.Token?
  local token = name
  while token and not token.text:find("^[;{}:,]$") and token.text ~= "__global__" do
    token = (token.text == ")" and token.partner or token).previous
  end
  if tokens.is(token, "__global__") or macro and macro.names.__global__ then
    return nil
  end
  local is_own_name = tokens.is_name(name) and not (macro or SUFFIXES[name.text])
  if not is_own_name or token and token.text:find("^[:,]$") then
    return UNNAMED
  end
  return functions.scope_of(name) and not tokens.is(name.previous, "::") and name.text or UNNAMED
end

---Whether a token that is in no known function may be code that a kernel runs. Most are names that
---are being declared. But a macro may write a function, and there are calls in initialisers, in
---default arguments, and in the bodies of functions with a trailing return type.
---@param token texcost.Token
---@param macro texcost.Owner? of that name
---@return boolean
local function may_run(token, macro)
  if macro then
    return not macro.names.__global__
  end
  local is_call = tokens.is(tokens.skip_angles(token.next), "(")
  return INDICES[token.text]
    or (is_call or not tokens.is_name(token)) and not functions.scope_of(token)
end

---@param files texcost.Code[]
---@return table<string, texcost.Owner>
local function owners_in(files)
  local owners, by_function = {}, {}
  local function names_of(name, is_macro)
    owners[name] = owners[name] or { names = {}, is_macro = is_macro }
    owners[name].is_macro = owners[name].is_macro and is_macro
    return owners[name].names
  end
  for _, code in ipairs(files) do
    for _, directive in ipairs(code.directives) do
      local words = directive.text == "define" and directive.tokens or {}
      for place = 2, #words do
        note(words[place], names_of(words[1].text, true))
      end
    end
  end
  local macros = {}
  for name, owner in pairs(owners) do
    macros[name] = owner
  end
  for _, code in ipairs(files) do
    for _, token in ipairs(code.tokens) do
      local name = functions.around(token)
      if name and by_function[name] == nil then
        by_function[name] = owner_named(name, macros[name.text]) or false
      end
      local owner = name and by_function[name]
        or not name and may_run(token, macros[token.text]) and UNNAMED
      if owner then
        note(token, names_of(owner))
      end
    end
  end
  return owners
end

---@param names texcost.Names
---@param wanted texcost.Names
---@param patterns string?
---@return boolean
local function has_any(names, wanted, patterns)
  for name in pairs(names) do
    if wanted[name] then
      return true
    end
    for pattern in (patterns or ""):gmatch("%S+") do
      if name:find(pattern) then
        return true
      end
    end
  end
  return false
end

---Adds the owners that pass a test, until no more do.
---@param owners table<string, texcost.Owner>
---@param found texcost.Names
---@param test fun(owner: texcost.Owner): boolean?
local function spread(owners, found, test)
  repeat
    local grew = false
    for name, owner in pairs(owners) do
      if not found[name] and test(owner) then
        found[name], grew = true, true
      end
    end
  until not grew
end

---@param body texcost.Token the kernel's opening brace
---@param files texcost.Code[] of the user's, which the kernel may call into
---@return "free"|"in block"|"hidden" as in harness/ptx/lanes.h
---@return boolean may_have_barrier
function lanes.use(body, files)
  local owners, own = owners_in(files), {}
  for token in tokens.between(body, body.partner) do
    note(token, own)
  end
  local indices, hidden, in_block = setmetatable({}, { __index = INDICES }), {}, {}
  spread(owners, indices, function(owner)
    return owner.is_macro and has_any(owner.names, indices)
  end)
  spread(owners, hidden, function(owner)
    return has_any(owner.names, hidden, LANE_WORDS)
      or not owner.is_macro and has_any(owner.names, indices)
  end)
  spread(owners, in_block, function(owner)
    return has_any(owner.names, in_block, BLOCK_WORDS)
  end)
  local is_hidden = hidden[UNNAMED] or has_any(own, hidden, LANE_WORDS)
  local may_have_barrier = in_block[UNNAMED] or has_any(own, in_block, BLOCK_WORDS)
  return is_hidden and "hidden" or may_have_barrier and "in block" or "free", may_have_barrier
end

return lanes
