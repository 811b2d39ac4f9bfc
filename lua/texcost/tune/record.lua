-- A change as it is stored in a result. Its race, its header and its sentences are all made from
-- this, and from nothing else.

local atomics = require "texcost.tune.atomics"
local descriptor = require "texcost.tune.descriptor"
local json = require "texcost.result.json"
local maps = require "texcost.tune.maps"

local record = {}

local MOST_NAMED_SITES = 3

---@class texcost.SourceLine one on which a fetch is written
---@field file string without its folder
---@field hash string? of the file's text
---@field line integer
---@field text string?
---@field loop texcost.SourceLoop? nil if it is not known

---The innermost loop that the compiler left around a line. Without a `line`, it left none.
---@class texcost.SourceLoop
---@field file string?
---@field hash string?
---@field line integer?
---@field copies number of the line's fetches, in one round of it
---@field times number? that it was unrolled, if another loop takes the rounds left over; else 1

---@class texcost.HandleParameter where a kernel gets a texture
---@field kernel string
---@field number integer from 1
---@field offset integer? of the handle, in a struct
---@field name string? as the source has it

---@class texcost.StoredEdit the fetches of some sites, rewritten in one way
---@field kernel string that it was found for
---@field sites string[]
---@field lines texcost.SourceLine[] empty without line information
---@field shares_lines boolean? other sites are written on them too
---@field copies integer the most instructions that one line became
---@field texture texcost.Descriptor
---@field size integer[] as measured
---@field twin integer tells apart the kernel's textures of one descriptor and size
---@field title string what tells it from the kernel's other edits, or nothing
---@field layout string?
---@field texel string? a narrower one
---@field variant { name: string, file: string }? the user's own, in place of a layout
---@field conditions texcost.Condition[]
---@field asks_once boolean the kernel looks the texture up at its top, and not at each fetch
---@field parameters texcost.HandleParameter[] empty unless every handle is one
---@field loads texcost.SecondPath? some warps take this, and the rest the layout
---@field merged_axis integer? a fetch also reads the next texel along this slot, for the next
---@field partner texcost.HandleParameter? or it reads this texture too; `parameters` has the first
---@field scope texcost.SourceBrace? for merged fetches

---@class texcost.SecondPath
---@field layout string one that reads by loads
---@field conditions texcost.Condition[]
---@field among "warps"|"blocks"
---@field eighths integer of those

---@class texcost.StoredChange
---@field edits texcost.StoredEdit[]
---@field maps texcost.StoredMap[]? one for each kernel whose threads are mapped anew
---@field atomics texcost.StoredAtomic[]? one for each line that gets an atomic add

---Only an edit has `sites`, only a map has `warp`, and only an atomic add has `target`.
---@alias texcost.Piece texcost.StoredEdit|texcost.StoredMap|texcost.StoredAtomic

---@param stored texcost.StoredChange
---@return texcost.Piece[]
function record.pieces(stored)
  local all = {}
  for _, kind in ipairs { stored.edits, stored.maps or {}, stored.atomics or {} } do
    table.move(kind, 1, #kind, #all + 1, all)
  end
  return all
end

---@param pieces texcost.Piece[]
---@return texcost.StoredChange
function record.of(pieces)
  local edits, mapped, added = {}, {}, {}
  for _, piece in ipairs(pieces) do
    table.insert(piece.warp and mapped or piece.target and added or edits, piece)
  end
  return { edits = edits, maps = mapped[1] and mapped, atomics = added[1] and added }
end

---@param edit texcost.StoredEdit
---@return texcost.Condition[] of both its paths
function record.conditions(edit)
  local more = edit.loads and edit.loads.conditions or {}
  return table.move(more, 1, #more, #edit.conditions + 1, { table.unpack(edit.conditions) })
end

---How much a user must take on: only an edit needs memory and `update`, and both paths two copies.
---@param pieces texcost.Piece[]
---@return integer
function record.weight(pieces)
  local sum = 0
  for _, piece in ipairs(pieces) do
    sum = sum + (piece.sites and 2 or 1) + (piece.loads and 2 or 0)
    sum = sum + ((piece.merged_axis or piece.partner) and 1 or 0)
  end
  return sum
end

---@param edit texcost.StoredEdit
---@return string?
local function merge_name(edit)
  for _, axis in ipairs(edit.merged_axis and descriptor.axes(edit.texture) or {}) do
    if axis.slot == edit.merged_axis then
      return "merged along " .. axis.name
    end
  end
  return edit.partner and "merged textures"
end

---@param edit texcost.StoredEdit
---@return string
function record.edit_name(edit)
  if edit.variant then
    return "variant " .. edit.variant.name
  end
  local layout, loads = edit.layout ~= "unchanged" and edit.layout or nil, edit.loads
  local more = edit.texel or merge_name(edit)
  if loads then
    local form = "%s%s in %d/8 %s"
    return form:format(layout and layout .. ", " or "", loads.layout, loads.eighths, loads.among)
  elseif not layout then
    return more .. (edit.texel and " texels" or "")
  end
  return layout .. (more and ", " .. more or "")
end

---@param piece texcost.Piece
---@return string the same only for pieces that have the same code
function record.code_key(piece)
  if piece.warp then
    return json.encode { piece.block, piece.warp, piece.quad }
  elseif piece.target then
    return atomics.NAME
  end
  ---@cast piece texcost.StoredEdit
  local loads = piece.loads and piece.loads.conditions
  return json.encode { record.edit_name(piece), piece.texture, piece.conditions, loads }
end

---What a piece rewrites, in words that are the same for every launch of a program.
---@param edit { kernel: string, sites: string[], lines: texcost.SourceLine[] }|texcost.Piece
---@return string[]
function record.places(edit)
  if edit.warp then
    return { ("threads of %s:%d %s"):format(edit.file, edit.line, edit.hash or "") }
  elseif edit.target then
    return { ("sum at %s:%d %s"):format(edit.file, edit.line, edit.hash or "") }
  end
  local places = {}
  for index, line in ipairs(edit.lines) do
    places[index] = ("%s:%d %s"):format(line.file, line.line, line.hash or "")
  end
  for index, site in ipairs(places[1] and {} or edit.sites) do
    places[index] = edit.kernel .. " " .. site
  end
  return places
end

---@param edits texcost.Piece[]
---@return string the same only for the same change
function record.key(edits)
  local keys = {}
  for _, edit in ipairs(edits) do
    for _, place in ipairs(record.places(edit)) do
      keys[#keys + 1] = ("%s %s %s"):format(place, record.code_key(edit), edit.asks_once)
    end
  end
  table.sort(keys)
  return table.concat(keys, "\n")
end

---@param stored texcost.StoredChange
---@return string
function record.name(stored)
  local names, seen = {}, {}
  for _, piece in ipairs(record.pieces(stored)) do
    local name = piece.target and atomics.NAME
      or (piece.warp and maps.name or record.edit_name)(piece --[[@as any]])
    names[#names + 1], seen[name] = not seen[name] and name or nil, true
  end
  return table.concat(names, " + ")
end

---@param words string[]
---@return string `a, b and c`
function record.listed(words)
  local last = words[#words]
  return words[2] and table.concat(words, ", ", 1, #words - 1) .. " and " .. last or last
end

---@param edit texcost.StoredEdit
---@return string
local function phrase_of(edit)
  local loads, merged = edit.loads, merge_name(edit)
  local layout = edit.layout == "array" and "an array" or edit.layout ~= "unchanged" and edit.layout
  if loads then
    local form = "%s in %d of 8 %s, and %s in the rest,"
    return form:format(loads.layout, loads.eighths, loads.among, layout or "the texture unit")
  elseif merged then
    return (layout and layout .. " with " or "")
      .. (edit.partner and "two textures in one" or "fetches " .. merged)
  elseif edit.texel then
    return ("%s%s texels"):format(layout and layout .. " with " or "", edit.texel)
  end
  return layout or ("your " .. record.edit_name(edit))
end

---@param stored texcost.StoredChange|texcost.HeaderCopy
---@return string `Plain loads for `transfer` and paired layers for `density``
function record.describe(stored)
  local phrases = {}
  for index, edit in ipairs(stored.edits) do
    local names = {}
    for number, site in ipairs(edit.sites) do
      names[number] = "`" .. site .. "`"
    end
    if #names > MOST_NAMED_SITES then
      names = { names[1], ("%d more sites"):format(#names - 1) }
    end
    phrases[index] = ("%s for %s"):format(phrase_of(edit), record.listed(names))
  end
  for _, map in ipairs(stored.maps or {}) do
    phrases[#phrases + 1] = "threads mapped to " .. maps.name(map)
  end
  phrases[#phrases + 1] = stored.atomics and atomics.NAME .. " to its output"
  return (record.listed(phrases):gsub("^%l", string.upper))
end

---Whether its precision is known only from the outputs of one launch.
---@param stored texcost.StoredChange
---@return boolean
function record.needs_tolerance(stored)
  for _, edit in ipairs(stored.edits) do
    if edit.texel or edit.variant then
      return true
    end
  end
  return false
end

---@param stored texcost.StoredChange
---@return string[] sentences what the user must see to
function record.assumptions(stored)
  local sentences, has_copy = {}, false
  for _, edit in ipairs(stored.edits) do
    has_copy = has_copy or not edit.variant
  end
  sentences[1] = has_copy and "Call update once a texture has its data, and whenever that changes."
    or nil
  sentences[#sentences + 1] = record.needs_tolerance(stored)
      and "Its precision was checked on this launch's data only."
    or nil
  return sentences
end

return record
