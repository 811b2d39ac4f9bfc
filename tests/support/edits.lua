-- Follows the instructions at the top of a header of `texcost tune`, as a user would.
local edits = {}

local function wrap_body(text, kernel, question)
  local name = kernel:match("[%w_]+$")
  local opening, body, after =
    text:match("^(.-__global__[^;{]-%f[%w_]" .. name .. "%s*%b()%s*)(%b{})(.*)$")
  return opening and ("%s{ %s %s; }%s"):format(opening, question, body, after) or text
end

-- Gives a file's text with the edits to its device code, and the namespaces that those use. No line
-- moves, so a second header's line numbers still hold.
function edits.apply(header, file, text)
  local comment, lines, spaces, seen = header:match("^(.-)\n\n"), {}, {}, {}
  for line in (text .. "\n"):gmatch("(.-)\n") do
    lines[#lines + 1] = line
  end
  for name, number, before, after in
    comment:gmatch("// +(%S+):(%d+)\n// +%- ([^\n]*)\n// +%+ ([^\n]*)")
  do
    if name == file then
      local line, space = lines[tonumber(number)], after:match("(tuned_[%w_]+)::")
      local first, last = assert(line:find(before, 1, true))
      lines[tonumber(number)] = line:sub(1, first - 1) .. after .. line:sub(last + 1)
      spaces[#spaces + 1], seen[space] = not seen[space] and space or nil, true
    end
  end
  text = table.concat(lines, "\n")
  for kernel, question in
    comment:gsub("\n// (%S)", " %1"):gmatch("whole body of (%S+).-%+ (TEXCOST_ASK_ONCE%b())")
  do
    text = wrap_body(text, kernel, question)
  end
  return text, spaces
end

return edits
