-- Races a kernel that was compiled from the patched source. `tune` races its changes in the PTX,
-- where the compiler has already inlined and unrolled; this is the gain that the user gets.

local adoption = require "texcost.tune.adoption"
local builds = require "texcost.patch.builds"
local change = require "texcost.tune.change"
local failure = require "texcost.failure"
local findings = require "texcost.result.findings"
local groups = require "texcost.tune.code.groups"
local judge = require "texcost.tune.judge"
local part = require "texcost.tune.code.part"
local patch = require "texcost.patch"
local project = require "texcost.project"
local record = require "texcost.tune.record"
local source = require "texcost.tune.source"

local race = {}

race.NO_BUILD = "the patched source does not compile: %s"

---@class texcost.PatchRace
---@field ratio texcost.Estimate?
---@field failure string? why there is none
---@field lacks_build boolean? the patched source does not compile
---@field is_wrong boolean? it gives other outputs than the change that was checked

---The copies that the header's `update` makes of an edit's texture. They include those that only
---other instances of a template read. TEXCOST_ASK_ONCE is fast only if all are there.
---@param stored texcost.StoredChange
---@return table<string, table[]> as in texcost.ChangePart, with the header's tables; by record.key
local function copies_by_edit(stored)
  local by_key = {}
  for _, group in ipairs(groups.of(stored)) do
    local all = {}
    for _, copy in ipairs(group.copies) do
      for _, each in ipairs(part.of(copy.edits[1]).copies) do
        local name = group.name .. copy.suffix .. (each.table:match("_loads_table$") or "_table")
        all[#all + 1] = change.copy_with(each, { table = name })
      end
      for _, edit in ipairs(copy.edits) do
        by_key[record.key { edit }] = all
      end
    end
  end
  return by_key
end

---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@param try texcost.Try
---@param stored texcost.StoredChange the whole of the patch's
---@param code texcost.PatchedCode
---@return texcost.PatchRace
function race.run(request, needs, try, stored, code)
  local launch = source.with_case(request, needs)
  local candidate, copies_of = adoption.adopt(launch, stored), copies_by_edit(stored)
  if candidate.outcome then
    return { failure = candidate.outcome.failure }
  end
  local asked = change.request(candidate)
  asked.name, asked.ptx = "patch", code.ptx
  for place, edit in ipairs(candidate.edits) do
    local copies = {}
    for index, copy in ipairs(copies_of[record.key { edit.stored }] or {}) do
      if not code.tables[copy.table] then
        return { failure = "the patch does not reach this kernel's file" }
      end
      copies[index] = change.copy_with(copy, { table = code.tables[copy.table] })
    end
    asked.parts[place].copies = copies
  end
  local outcome = try({ asked }, "race", request.deadline)[1]
  if not outcome.ratio then
    return { failure = outcome.failure or "--time-limit was reached" }
  end
  candidate.outcome = outcome
  if
    not judge.may_be_precise(candidate, { tolerance = request.tolerance, noise = needs.noise })
  then
    return { is_wrong = true }
  end
  return { ratio = outcome.ratio }
end

---Makes a patch, and finds for which targets it can be compiled. A file that is newer than its
---program is edited only if every target's source still gives the code that was measured.
---@param files texcost.Project
---@param compiled texcost.PatchBuilds
---@param wanted texcost.PatchRequest
---@param targets texcost.PatchTarget[]
---@param anticipate fun(made: texcost.MadePatch)? may fill the compile cache
---@return texcost.MadePatch
---@return boolean can_race if not, the patch says why
function race.prepare(files, compiled, wanted, targets, anticipate)
  files.is_confirmed = true
  local made, objection = patch.make(files, wanted), nil
  if made.header and anticipate then
    anticipate(made)
  end
  for _, target in ipairs(made.header and targets or {}) do
    objection = objection or compiled:objection(target)
  end
  if objection then
    files.is_confirmed = false
    made = patch.make(files, wanted)
    made.patch.not_raced = made.header and objection
  end
  return made, made.header ~= nil and not objection
end

---@param reason string?
---@return texcost.Patch one with no file
local function withheld(reason)
  local left = { place = "The source", edit = "The header lists its edits", reason = reason }
  return { host = {}, left = { left } }
end

---A failure here, such as a full disk, must not lose what was measured.
---@param make fun(...): texcost.Patch?
---@param ... any
---@return texcost.Patch?
function race.guarded(make, ...)
  local is_made, got = failure.try(make, ...)
  if is_made then
    return got
  end
  return withheld("making the patch failed: " .. got.message)
end

---@param made texcost.MadePatch
---@param raced texcost.PatchRace
---@return texcost.Patch? patch with what the race showed; nil if the change must be withdrawn
function race.conclude(made, raced)
  if raced.is_wrong then
    return nil
  elseif raced.lacks_build then
    return withheld(raced.failure)
  end
  made.patch.ratio, made.patch.not_raced = raced.ratio, raced.failure
  return made.patch
end

---The best change was right in the PTX, but is wrong as the user would make it. The others may
---share its fault, so none stays recommended.
---@param changes texcost.Change[] of one case
---@param found texcost.Finding[] the case's, to add to
function race.withdraw(changes, found)
  for _, each in ipairs(changes) do
    found[#found + 1] = each.best and findings.new("not-tuned", { cause = "withdrawn" }) or nil
    if each.recommended or each.best then
      each.recommended, each.reason = false, "withdrawn: the patched source gave other outputs"
      each.best, each.code, each.header, each.record = nil, nil, nil, nil
    end
  end
end

---For `texcost tune`: the patch of a case's best change.
---@param request texcost.TuneRequest
---@param needs texcost.Needs
---@param try texcost.Try
---@param best texcost.Change
---@param target texcost.PatchTarget
---@param out string the real path of the result's folder
---@return texcost.Patch? nil if the change must be withdrawn
function race.for_case(request, needs, try, best, target, out)
  local files = project.open(target.program:info().sources, target.request.include)
  local compiled <close> = builds.new(files)
  local wanted = { record = best.record, header = best.header, code = best.code, out = out }
  local made, can_race = race.prepare(files, compiled, wanted, { target })
  if not can_race then
    return made.patch
  end
  local code, problem = compiled:patched(target, made)
  local raced = code and race.run(request, needs, try, wanted.record, code)
  return race.conclude(
    made,
    raced or { failure = race.NO_BUILD:format(problem), lacks_build = true }
  )
end

return race
