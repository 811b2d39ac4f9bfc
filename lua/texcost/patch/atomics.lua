-- Puts TEXCOST_ATOMIC around the target of each `+=` that a change names.

local additions = require "texcost.cxx.additions"

local atomics = {}

local NOT_FOUND = "no such statement was found on the line"

---@param project texcost.Project
---@param all texcost.StoredAtomic[]
---@param draft texcost.Draft
function atomics.edit(project, all, draft)
  for _, each in ipairs(all) do
    local file, reason = project:find(each)
    local target = file and additions.target(file:code(), each.line)
    if file and target and not reason then
      draft:insert(file, target.first.at, "TEXCOST_ATOMIC(")
      draft:insert(file, target.last.after, ")")
      draft:use_header(file, target.first)
    else
      local edit = ("`%s +=` becomes `TEXCOST_ATOMIC(%s) +=`"):format(each.target, each.target)
      draft:leave(("%s:%d"):format(each.file, each.line), edit, reason or NOT_FOUND)
    end
  end
end

return atomics
