-- A change as it is stored in a result. Its race, its header and its sentences are all made from
-- this, and from nothing else.

local json = require "texcost.result.json"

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

---@class texcost.StoredChange
---@field edits texcost.StoredEdit[]

---@param edit texcost.StoredEdit
---@return string
function record.edit_name(edit)
  if edit.variant then
    return "variant " .. edit.variant.name
  elseif edit.layout == "unchanged" then
    return edit.texel .. " texels"
  end
  return edit.layout .. (edit.texel and ", " .. edit.texel or "")
end

---@param edit texcost.StoredEdit
---@return string the same only for edits that have the same code
function record.code_key(edit)
  return json.encode { record.edit_name(edit), edit.texture, edit.conditions }
end

---What an edit rewrites, in words that are the same for every launch of a program.
---@param edit { kernel: string, sites: string[], lines: texcost.SourceLine[] }
---@return string[]
function record.places(edit)
  local places = {}
  for index, line in ipairs(edit.lines) do
    places[index] = ("%s:%d %s"):format(line.file, line.line, line.hash or "")
  end
  for index, site in ipairs(places[1] and {} or edit.sites) do
    places[index] = edit.kernel .. " " .. site
  end
  return places
end

---@param edits texcost.StoredEdit[]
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
  for _, edit in ipairs(stored.edits) do
    local name = record.edit_name(edit)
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

---@param stored { edits: texcost.StoredEdit[] }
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
    local what = (edit.variant and "your " or edit.layout == "array" and "an " or "")
      .. record.edit_name(edit):gsub(", (.*)", " with %1 texels")
    phrases[index] = ("%s for %s"):format(what, record.listed(names))
  end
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
