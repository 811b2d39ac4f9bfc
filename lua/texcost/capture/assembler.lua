-- The options with which the program's build ran ptxas, as an experiment's `options`.

local assembler = {}

-- These leave a kernel's machine code as it is. The replay names its own files and GPU.
local NO_EFFECT = [[
  -v --verbose -w --disable-warnings -Werror --warning-as-error -lineinfo --generate-line-info
  -o --output-file -e --entry -arch --gpu-name -m -m64 --machine
]]
-- These may change it, but a replay is one whole program, with no file of the build at hand.
local LEFT_OUT = [[
  -c --compile-only -ewp --extensible-whole-program -astoolspatch --compile-as-tools-patch
  -g --device-debug -sanitize --sanitize -optf --options-file -ias --input-as-string
]]

---@param line string as cuobjdump prints it, such as `-O1 -v --opt-level 2`
---@return string[] options each as NAME or NAME=VALUE
local function split(line)
  local options = {}
  for word in line:gmatch("%S+") do
    if options[1] and not word:find("^%-") then
      options[#options] = options[#options] .. "=" .. word
    else
      options[#options + 1] = word
    end
  end
  return options
end

---Options that texcost has never heard of are kept too, unless this toolkit refuses them.
---@param line string as cuobjdump prints it
---@param assembles fun(options: string[]): boolean whether ptxas takes the kernel with these
---@return string[] options
---@return string? note on those that could not be kept
function assembler.options(line, assembles)
  local kept, lost = {}, {}
  for _, option in ipairs(split(line)) do
    local name = option:match("^[^=]*")
    local listed = "%s" .. name:gsub("%p", "%%%0") .. "%s"
    if LEFT_OUT:find(listed) then
      lost[#lost + 1] = option
    elseif
      not (NO_EFFECT:find(listed) or name:find("^%-%-?warn%-") or name:find("^%-%-?suppress%-"))
    then
      kept[#kept + 1] = "-Xptxas=" .. option:gsub(",", "\\,")
      if not assembles(kept) then
        kept[#kept], lost[#lost + 1] = nil, option
      end
    end
  end
  local format = "the program's build gave ptxas %s, which the replay cannot, so their machine "
    .. "code and times may differ"
  return kept, lost[1] and format:format(table.concat(lost, " "))
end

return assembler
