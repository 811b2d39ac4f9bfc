-- Builds a case's change for `texcost try`, in place of tuning the case.

local change = require "texcost.tune.change"
local findings = require "texcost.result.findings"
local source = require "texcost.tune.source"

local swap = {}

---@param request texcost.TuneRequest with one record, and a `swap_folder`
---@param needs texcost.Needs
---@return texcost.Change[] none
---@return texcost.Finding[] one if it could not be built
function swap.case(request, needs)
  local launch = setmetatable({ needs = needs, files = source.new() }, { __index = request })
  ---@cast launch texcost.TunedCase
  local candidate = change.adopt(launch, assert(request.records)[1])
  local problem = candidate.outcome and candidate.outcome.failure
    or needs.write_swap(assert(request.swap_folder), change.request(candidate))
  return {}, { problem and findings.new("not-tuned", { cause = "failed", reason = problem }) }
end

return swap
