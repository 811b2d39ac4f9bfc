-- The header that hands a change over: how to apply it, and its code.

local cuda = require "texcost.tune.code.cuda"
local fetch = require "texcost.tune.code.fetch"
local host = require "texcost.tune.code.host"
local printable = require "texcost.result.printable"
local text = require "texcost.report.text"

local header = {}

local WIDTH, MOST_EDITS, LONGEST_NAME = 100, 24, 40
local UNROLLED = "It was raced with %d copies of a fetch, as the compiler made them. If they come "
  .. "from a loop, keep them with #pragma unroll and a count: longer code is unrolled less."
local MEMORIES = { array = "in an array", pitch = "in pitched memory", linear = "in linear memory" }

---A comment that nothing in the user's text can end or continue.
---@param line string
---@return string
local function comment(line)
  local clean = printable.line(line):gsub(" +$", "")
  local would_continue = clean:find("\\$") or clean:find("%?%?/$")
  return ("// " .. clean .. (would_continue and " //" or "")):match("^(.-) ?$")
end

---@param lines string[] gets the comments
---@param first string what stands before the first line; the others are indented as far
---@param sentences string
local function add_paragraph(lines, first, sentences)
  for place, line in ipairs(text.wrap(printable.line(sentences), WIDTH - 3 - #first)) do
    lines[#lines + 1] = comment((place == 1 and first or (" "):rep(#first)) .. line)
  end
end

---@param site texcost.SiteNeeds
---@return string?
local function source_line(site)
  local file <close> = site.file and site.line and io.open(site.file, "rb") or nil
  local line = file and text.lines(file:read("a") or "")[site.line]
  return line and line:match("^%s*(.-)%s*$")
end

---@param lines string[]
---@param target texcost.Target
---@param name string of the namespace
local function add_edits(lines, target, name)
  local cuda_function = fetch.function_name(target.texture)
  local pattern = fetch.is_one_row(target.texture) and "tex[12]D" or cuda_function
  for place, site in ipairs(target.sites) do
    if place > MOST_EDITS then
      lines[#lines + 1] =
        comment(("     and likewise at %d more"):format(#target.sites - MOST_EDITS))
      break
    end
    local file = site.file and site.file:match("[^/]*$")
    local where = file and site.line and ("%s:%d"):format(file, site.line) or site.name
    local before = source_line(site) or ""
    local after, count = before:gsub(pattern .. "%s*%b<>%s*%(%s*([^,]+),", function(handle)
      return ("%s::fetch(%s,"):format(name, target.is_whole and handle or "storage")
    end)
    if count == 0 then
      before, after = cuda_function .. "(texture, ...)", name .. "::fetch(storage, ...)"
    end
    lines[#lines + 1] = comment("     " .. where)
    lines[#lines + 1] = comment("     - " .. before)
    lines[#lines + 1] = comment("     + " .. after)
  end
end

---@param made texcost.Design
---@return string
local function describe_texture(made)
  local texture, modes = made.target.texture, {}
  for place = 1, texture.memory == "linear" and 0 or #texture.size do
    modes[place] = made.axes[place].mode
  end
  local has_border = made.border and texture.memory ~= "linear"
  return cuda.join(
    "; ",
    texture.label,
    MEMORIES[texture.memory],
    texture.kind ~= "float" and made.gives_floats and "read as floats",
    made.axes[1].normalized and "normalised coordinates",
    table.concat(modes, ", "),
    has_border and "border colour " .. table.concat(made.border, ", ")
  )
end

---@param lines string[]
---@param made texcost.Design
---@param name string
local function add_instructions(lines, made, name)
  local form = "It is for this format and these modes, at any size that `create` takes: %s."
  add_paragraph(lines, "", form:format(describe_texture(made)))
  for _, sentence in ipairs(made.assumes) do
    add_paragraph(lines, "Assumes: ", sentence)
  end
  local count = #made.target.textures
  local which = count > 1 and ("For each of the %d textures, once it"):format(count)
    or "Once the texture"
  add_paragraph(lines, "1. ", which .. " holds its data, in a .cu file:")
  lines[#lines + 1] = comment(("     %s::Storage storage;"):format(name))
  lines[#lines + 1] =
    comment(("     cudaError_t error = %s::create(texture, storage);"):format(name))
  local later = made.is_converted and "Call update(storage) when the texels change, and" or "Call"
  add_paragraph(lines, "   ", later .. " destroy(storage) at the end.")
  local passing = made.target.is_whole and "in place of the cudaTextureObject_t"
    or "beside the cudaTextureObject_t, which other sites still read"
  add_paragraph(lines, "2. ", ("Pass the storage to the kernel %s, and edit:"):format(passing))
  add_edits(lines, made.target, name)
  local copies = 0
  for _, site in ipairs(made.target.sites) do
    copies = math.max(copies, #site.executed)
  end
  if copies > 1 then
    add_paragraph(lines, "3. ", UNROLLED:format(copies))
  end
end

---@param target texcost.Target
---@param taken table<string, boolean>
---@return string
local function namespace_of(target, taken)
  local site = target.sites[1]
  local wanted = site.name:find("^[%a_][%w_]*$") and #target.sites == 1 and site.name
    or target.texture.name
    or "line " .. (site.line or site.index)
  local name = ("tuned " .. wanted):gsub("[^%w]+", "_"):sub(1, LONGEST_NAME):gsub("_$", "")
  local unique, number = name, 1
  while taken[unique] do
    number = number + 1
    unique = name .. "_" .. number
  end
  taken[unique] = true
  return unique
end

---@class texcost.HeaderPart
---@field description string
---@field target texcost.Target
---@field design texcost.Design? nil for a variant of the user's own

---@param kernel string
---@param parts texcost.HeaderPart[]
---@return string
function header.write(kernel, parts)
  local opening, blocks, taken = {}, {}, {}
  add_paragraph(
    opening,
    "",
    ("Written by texcost tune for %s. It is yours to edit."):format(kernel)
  )
  for place, each in ipairs(parts) do
    local lines = {}
    add_paragraph(lines, "", each.description:gsub("^%l", string.upper) .. ".")
    if each.design then
      local name = namespace_of(each.target, taken)
      add_instructions(lines, each.design, name)
      local form = "namespace %s {\n\n%s\n\n%s\n\n} // namespace %s"
      lines[#lines + 1] = form:format(name, fetch.code(each.design), host.code(each.design), name)
    end
    blocks[place] = table.concat(lines, "\n")
  end
  return ("%s\n#pragma once\n\n#include <cuda_runtime.h>\n\n%s\n"):format(
    table.concat(opening, "\n"),
    table.concat(blocks, "\n\n")
  )
end

return header
