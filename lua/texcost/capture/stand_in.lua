-- PTX that stands in for a kernel's machine code, though that was not made from it: it is for
-- another GPU, or from before link-time optimisation. The capture gets a second experiment for it.

local names = require "texcost.plan.names"

local stand_in = {}

stand_in.SCRIPT = "with-ptx.lua"

---@param ptx string
---@param arch string as `sm_90`
---@return string
function stand_in.retarget(ptx, arch)
  return (
    ptx:gsub("(%.target%s+)(sm_%w+)", function(start, target)
      return start .. (target:match("sm_%d+") == arch and target or arch)
    end, 1)
  )
end

---Makes the PTX take the launch that was written for the machine code.
---@param ptx string
---@param own texcost.ProgramInfo the PTX's
---@param machine texcost.ProgramInfo the machine code's
---@param kernel texcost.Kernel in the machine code
---@return string
function stand_in.fit(ptx, own, machine, kernel)
  -- Newer PTX declares a float as plain bits, and a number given for those would be converted.
  local heading, index = "(%.entry%s+" .. kernel.symbol:gsub("%p", "%%%0") .. "%s*)(%b())", 0
  local parts = {}
  parts[1] = ptx:gsub(heading, function(start, list)
    return start
      .. list:gsub("%.param[^,]*", function(param)
        index = index + 1
        local is_float = kernel.params[index] and kernel.params[index].type.kind == "float"
        return is_float and param:gsub("%.b([36][24])%f[%W]", ".f%1") or param
      end)
  end)
  -- A cubin does not tell which globals a kernel uses, so the launch sets them all.
  for _, global in ipairs(machine.globals) do
    if not names.with_symbol(own.globals, global.symbol) then
      local space = global.space == "constant" and "const" or "global"
      parts[#parts + 1] = (".%s .b8 %s[%d];\n"):format(space, global.symbol, global.type.size)
    end
  end
  return table.concat(parts, "\n")
end

---@param cubin texcost.Fact
---@param arch string
---@return string
local function cause(cubin, arch)
  if cubin.lacks ~= "" then
    return "the program has no PTX for " .. cubin.lacks .. ", which this kernel needs"
  elseif cubin.target == "" then
    return "the program has no PTX for this kernel"
  end
  local number, suffix = cubin.target:match("(%d+)(%a*)")
  local gap = tonumber(number) - tonumber(arch:match("%d+"))
  local is_newer = gap > 0
  if cubin.lto and not is_newer then
    return "the program was linked with -dlto, which makes other code than its PTX describes"
  elseif gap == 0 or (gap < 0 and suffix == "") then
    return "one of the program's objects has no PTX, and may replace a function of this kernel"
  end
  local why = is_newer and "which is newer than this GPU" or "which this GPU cannot run"
  return ("the program's PTX for this kernel is for compute_%s%s, %s"):format(number, suffix, why)
end

---@param cubin texcost.Fact
---@param arch string
---@param problem string? why the PTX could not be made to stand in
---@return string note on why the capture has machine code, and what to do for more
function stand_in.explain(cubin, arch, problem)
  local start = cause(cubin, arch)
    .. ", so its machine code is used. That can give its time and a whole cost. "
  local flag = ("add -gencode arch=compute_NN,code=compute_NN"):gsub("NN", arch:match("%d+"))
  if cubin.target ~= "" and not problem then
    local format = "%sFor sites, gmem and tune, run %s, which has that PTX%s"
    return format:format(start, stand_in.SCRIPT, cubin.lto and "" or ", or " .. flag)
  end
  -- ptxas's first complaint follows texcost's own line.
  local complaint = problem and (problem:match("error%s*: ([^\n]*)") or problem:match("[^\n]*"))
  return start
    .. (complaint and ("The PTX does not assemble for this GPU (%s). "):format(complaint) or "")
    .. "For sites, gmem and tune, give --source FILE.cu, or "
    .. flag
end

---@param cubin texcost.Fact
---@param arch string
---@return string comment for the second experiment
function stand_in.warning(cubin, arch)
  local format = "This has the PTX for %s, assembled for %s, in place of the code that the "
    .. "program runs. Trust it only if its replay matches, and its time is near that of "
    .. "experiment.lua."
  return format:format(cubin.target, arch)
end

return stand_in
