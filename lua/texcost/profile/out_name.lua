-- The names of a profile's outputs, where many profiles start from one command line.

local core = require "texcost.core"
local failure = require "texcost.failure"

local out_name = {}

---The variables for a rank and for their number: torchrun's, Open MPI's, MPICH's and Slurm's.
---One launcher may start another, and the innermost comes first.
local LAUNCHERS = {
  { "RANK", "WORLD_SIZE" },
  { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
  { "PMI_RANK", "PMI_SIZE" },
  { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
}

---Replaces %p, %q{NAME} and %%. Any other % stays.
---@param name string
---@param flag string
---@return string
function out_name.expand(name, flag)
  local expanded = name:gsub("%%([%%pq])({?)([%w_]*)(}?)", function(letter, open, variable, close)
    if letter ~= "q" then
      return (letter == "p" and core.own_process() or "%") .. open .. variable .. close
    elseif open == "" or close == "" then
      return nil
    end
    local value = os.getenv(variable) or ""
    return value ~= "" and value
      or failure.input("%s names the variable %s, which is not set", flag, variable)
  end)
  return expanded
end

---Each of several ranks gets a subfolder, unless the name tells them apart.
---@param name string as --out gives it
---@return string
function out_name.folder(name)
  local expanded = out_name.expand(name, "--out")
  local is_distinct = name:gsub("%%%%", ""):find("%%p")
  for variable in name:gmatch("%%q{([%w_]+)}") do
    is_distinct = is_distinct or variable:find("RANK") or variable:find("^SLURM_[PL]%u+ID$")
  end
  for _, variables in ipairs(is_distinct and {} or LAUNCHERS) do
    local rank, count =
      tonumber(os.getenv(variables[1]) or ""), tonumber(os.getenv(variables[2]) or "")
    if rank and count and count > 1 then
      return ("%s/rank-%s"):format(expanded:gsub("/+$", ""), rank)
    end
  end
  return expanded
end

return out_name
