-- Compares two builds of a kernel by the instructions of their PTX.

local instructions = {}

---Leaves out the mangled names, of which some have a hash of the file's path.
---@param ptx string
---@return string
function instructions.of(ptx)
  local lines = {}
  for line in ptx:gmatch("\n%s*([@%l][^\n;]*;)") do
    lines[#lines + 1] = line:gsub("_Z[%w_$]+", "")
  end
  return table.concat(lines, "\n")
end

-- The parts of an opcode that options such as --use_fast_math and -fmad=false add or remove.
local MODES = { [".ftz"] = "", [".approx"] = "", [".full"] = "", [".rn"] = "" }
-- The option that most often makes such an opcode.
local SIGNS = {
  { pattern = "%.ftz", option = "--use_fast_math" },
  { pattern = "%.approx", option = "--use_fast_math" },
  { pattern = "^add%.rn", option = "-fmad=false" },
  { pattern = "^mul%.rn", option = "-fmad=false" },
}

---@param ptx string
---@return table<string, true> opcodes those on floats
local function float_opcodes(ptx)
  local opcodes = {}
  for opcode in ptx:gmatch("%f[%S](%l[%w.]*%.f[36][24])%s") do
    opcodes[opcode] = true
  end
  return opcodes
end

---Looks for an operation that each build does in a way that the other never does.
---@param own string the program's PTX
---@param source string what --source compiled to
---@return string? note
function instructions.compare_arithmetic(own, source)
  local owns, sources, found = float_opcodes(own), float_opcodes(source), {}
  for theirs in pairs(owns) do
    for ours in pairs(sources[theirs] and {} or sources) do
      if not owns[ours] and theirs:gsub("%.%w+", MODES) == ours:gsub("%.%w+", MODES) then
        found[#found + 1] = ("%s where --source has %s"):format(theirs, ours)
      end
    end
  end
  table.sort(found)
  if not found[1] then
    return nil
  end
  local remedy = " and no others"
  for _, sign in ipairs(SIGNS) do
    if
      found[1]:match("%S+"):find(sign.pattern) and not found[1]:match("%S+$"):find(sign.pattern)
    then
      remedy = ", probably --option " .. sign.option
      break
    end
  end
  local format = "the program has %s, so the replay would measure other code. Capture again with "
    .. "the program's compiler options%s"
  return format:format(found[1], remedy)
end

return instructions
