-- What there is to say of a patch, for the terminal, the HTML page and the top of its own file.

local figures = require "texcost.report.figures"
local text = require "texcost.report.text"

local patch = {}

local WIDTH = 78

local HOST = "Add these lines on the host: update once a texture has its data and whenever that "
  .. "changes, and destroy before cudaDestroyTextureObject. A file that the patch does not edit "
  .. "must include %s."
local NO_PLACES = "Build the program with -g to have the lines named that change the texels."

---@param lines string[]
---@param indent string
---@param sentence string
local function say(lines, indent, sentence)
  for _, line in ipairs(text.wrap(sentence, WIDTH - #indent)) do
    lines[#lines + 1] = indent .. line
  end
end

---@param lines string[]
---@param own texcost.Patch
local function add_host_lines(lines, own)
  local lacks_places = false
  say(lines, "", HOST:format(own.header))
  for _, host in ipairs(own.host) do
    lines[#lines + 1] = "  " .. host.update
    if host.pair then
      say(lines, "      ", host.pair .. ".")
    end
    for _, place in ipairs(host.changed_at or {}) do
      lines[#lines + 1] = "      after " .. place
    end
    lines[#lines + 1] = "  " .. host.destroy
    lacks_places = lacks_places or host.changed_at ~= nil and not host.changed_at[1]
  end
  if lacks_places then
    say(lines, "", NO_PLACES)
  end
end

---Edits that are left for the same reason are named together.
---@param lines string[]
---@param left texcost.LeftEdit[]
local function add_left(lines, left)
  local sentences, places = {}, {}
  for _, each in ipairs(left) do
    local sentence = ("%s. It is not edited, as %s."):format(each.edit, each.reason)
    sentences[#sentences + 1] = not places[sentence] and sentence or nil
    places[sentence] = (places[sentence] and places[sentence] .. ", " or "") .. each.place
  end
  for _, sentence in ipairs(sentences) do
    say(lines, "  ", places[sentence] .. ": " .. sentence)
  end
end

---What is left for the user to do.
---@param own texcost.Patch
---@return string[] lines
function patch.steps(own)
  local lines = {}
  if own.host[1] then
    add_host_lines(lines, own)
  end
  if own.left[1] then
    say(lines, "", own.folder and "The patch lacks these edits:" or "No patch could be written:")
    add_left(lines, own.left)
  end
  return lines
end

---@param own texcost.Patch one that has a folder
---@return string[] lines for the top of its file
function patch.preamble(own)
  local lines = { "Written by texcost. Apply it with `git apply` or `patch -p1` in the folder" }
  lines[2] = "  " .. own.folder
  if own.host[1] then
    say(lines, "", "Then build once with -DTEXCOST_CHECK, which checks every fetch.")
  end
  local steps = patch.steps(own)
  lines[#lines + 1] = steps[1] and ""
  return table.move(steps, 1, #steps, #lines + 1, lines)
end

---@param own texcost.Patch
---@return string? what the race of the patched source showed
function patch.gain(own)
  local ratio = own.ratio
  if not (ratio and ratio.low > 0) then
    return own.not_raced and ("The patched source was not raced, as %s."):format(own.not_raced)
  end
  local form = "Compiled from the patched source, the gain is %sx [%s, %s].%s"
  return form:format(
    figures.number(1 / ratio.value),
    figures.number(1 / ratio.high),
    figures.number(1 / ratio.low),
    ratio.high >= 1 and " So the patch is not worth applying as it is." or ""
  )
end

return patch
