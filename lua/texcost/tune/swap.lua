-- Builds a case's change for `texcost try`, in place of tuning the case.

local adoption = require "texcost.tune.adoption"
local change = require "texcost.tune.change"
local findings = require "texcost.result.findings"
local source = require "texcost.tune.source"

local swap = {}

---@param request texcost.TuneRequest with one record
---@param needs texcost.Needs
---@param folder string for the files of harness/builds/swap_files.h
---@return texcost.Finding? nil if it was built
function swap.build(request, needs, folder)
  local launch = source.with_case(request, needs)
  local candidate = adoption.adopt(launch, assert(request.records)[1])
  local problem = candidate.outcome and candidate.outcome.failure
    or needs.write_swap(folder, change.request(candidate))
  return problem and findings.new("not-tuned", { cause = "failed", reason = problem })
end

return swap
