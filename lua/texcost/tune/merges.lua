-- Which fetches can share one texel. They take turns: the first of two reads a texel of twice the
-- channels, and keeps the other half for the second. The second tests that it asks for just that,
-- so nothing here decides what is right.

local descriptor = require "texcost.tune.descriptor"
local functions = require "texcost.cxx.functions"
local loops = require "texcost.cxx.loops"
local tokens = require "texcost.cxx.tokens"

local merges = {}

---The texture unit blends 64 bits in the time of 32, but takes twice as long over 128.
local MOST_BITS = 32
local LAYER_INPUT = 4

---@class texcost.Merge
---@field axis integer? the slot along which the second lies one texel further
---@field partner texcost.HandleParameter? or the texture that it reads, at the same coordinates
---@field scope texcost.SourceBrace

---@class texcost.SourceBrace the block at whose top the fetches' shared variable is declared
---@field file string
---@field hash string?
---@field line integer
---@field column integer of its opening brace, in bytes from 1

---A variable must last from one call to the next. For several, it goes in the innermost block that
---has them all. A lone call must be in a loop, and it goes outside all loops. It is under no #if
---that the calls are not under too.
---@param code texcost.Code
---@param calls texcost.Token[]
---@return texcost.Token? brace
local function block_around(code, calls)
  local first, last = calls[1], calls[#calls]
  for _, loop in ipairs(calls[2] and {} or loops.all(code)) do
    first = loop.first.at < first.at and first.at <= loop.last.at and loop.first or first
  end
  local brace = (calls[2] or first ~= last) and first.parent or nil
  while brace and functions.around(brace.next) do
    local head = tokens.is(brace.previous, ")") and brace.previous.partner
    local is_block = brace.text == "{" and head and not tokens.is(head.previous, "switch")
    local is_always_there = tokens.encloses(brace.branch, calls[1].branch)
      and tokens.encloses(brace.branch, last.branch)
    if is_block and is_always_there and brace.partner and brace.partner.at > last.at then
      return brace
    end
    brace = brace.parent
  end
  return nil
end

---@param launch texcost.TunedCase
---@param target texcost.Target
---@return texcost.SourceBrace?
---@return integer? calls in the source
local function scope_of(launch, target)
  local file, lines = (target.sites[1].lines[1] or {}).file, {}
  for _, site in ipairs(target.sites) do
    for _, line in ipairs(site.lines[1] and site.lines or { {} }) do
      if not file or line.file ~= file then
        return nil
      end
      lines[line.line] = true
    end
  end
  local code, calls = launch.files:code(file), {}
  for _, token in ipairs(code and code.tokens or {}) do
    calls[#calls + 1] = lines[token.line] and token.text:find("^tex[123]D") and token or nil
  end
  local brace = code and calls[1] and block_around(code, calls)
  if not (code and brace) then
    return nil
  end
  local line = launch.files:line { file = file, line = brace.line }
  local column = brace.at - (code.text:sub(1, brace.at):match(".*()\n") or 0)
  return { file = line.file, hash = line.hash, line = line.line, column = column }, #calls
end

---@param target texcost.Target
---@return texcost.ExecutedFetch[][] each with no label or branch within
local function stretches_of(target)
  local all, stretches = {}, {}
  for _, site in ipairs(target.sites) do
    table.move(site.executed, 1, #site.executed, #all + 1, all)
  end
  table.sort(all, function(a, b)
    return a.order < b.order
  end)
  for place, fetch in ipairs(all) do
    stretches[#stretches + 1] = (place == 1 or all[place - 1].stretch ~= fetch.stretch) and {}
      or nil
    table.insert(stretches[#stretches], fetch)
  end
  return stretches
end

---The race pairs the instructions of each stretch, and the header pairs calls as they come. The two
---must agree, or the raced gain is not the header's. So no call may have been compiled away, and
---none may be left without a partner if another follows.
---@param stretches texcost.ExecutedFetch[][]
---@param calls integer
---@return boolean
local function takes_same_turns(stretches, calls)
  for _, stretch in ipairs(stretches) do
    local is_last = calls == 1 and not stretches[2] and not stretch[1].in_loop
    local fits = calls > 1 and (#stretch == calls or calls % 2 == 0 and #stretch % calls == 0)
      or calls == 1 and (#stretch % 2 == 0 or is_last)
    if not fits then
      return false
    end
  end
  return true
end

---@param first texcost.ExecutedFetch
---@param second texcost.ExecutedFetch
---@param axes texcost.TextureAxis[]
---@return integer? slot along which the second is one further; 0 if they are at one place
local function step_between(first, second, axes)
  local slot = 0
  for _, axis in ipairs(axes) do
    local input = axis.name == "layer" and LAYER_INPUT or axis.slot
    local from, to = first.coordinates[input], second.coordinates[input]
    local step = from.unknown == to.unknown and to.number - from.number
    if step == 1 and slot == 0 and not axis.normalized then
      slot = axis.slot
    elseif step ~= 0 then
      return nil
    end
  end
  return slot
end

---@param fetch texcost.ExecutedFetch
---@return integer? the index of its texture, if it reads only one
local function texture_of(fetch)
  return not fetch.textures[2] and fetch.textures[1] or nil
end

---@param launch texcost.TunedCase
---@param target texcost.Target of one texture, or of two
---@return texcost.Merge?
function merges.find(launch, target)
  local texture, count = target.texture, #target.textures
  local suits = texture.bits * texture.channels <= MOST_BITS
    and texture.channels <= 2
    and count <= 2
    and not target.shares_lines
  local stretches, votes, twos, second = suits and stretches_of(target) or {}, {}, 0, nil
  for _, stretch in ipairs(stretches) do
    for place, fetch in ipairs(stretch) do
      local is_first, own = place % 2 == 1, texture_of(fetch)
      if
        not (own and fetch.parameter)
        or (own == texture_of(stretches[1][1])) ~= (is_first or count == 1)
      then
        return nil
      end
      local slot = not is_first
        and step_between(stretch[place - 1], fetch, descriptor.axes(texture))
      second = not is_first and fetch or second
      votes[slot or "none"], twos = (votes[slot or "none"] or 0) + 1, twos + (is_first and 0 or 1)
    end
  end
  for slot = count == 1 and 1 or 0, count == 1 and 3 or 0 do
    local scope, calls
    if (votes[slot] or 0) > twos / 2 then
      scope, calls = scope_of(launch, target)
    end
    if scope and calls and takes_same_turns(stretches, calls) then
      local partner = slot == 0 and assert(second).parameter or nil
      return { axis = slot > 0 and slot or nil, partner = partner, scope = scope }
    end
  end
  return nil
end

return merges
