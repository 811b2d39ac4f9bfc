-- Puts changes through the harness's three trials, and keeps what each has shown. Screening is
-- cheap and rough. Only a change that has been raced and checked can be recommended.

local change = require "texcost.tune.change"
local judge = require "texcost.tune.judge"
local maps = require "texcost.tune.maps"

local trials = {}

---Loads in place of many instructions take longest to build, so they are first screened in place
---of these few. The difference between the two times shows what each fetch gains, without the cost
---of reading a copy beside the original. More fetches gain no more each, as loads compete too.
local FEWER_INSTRUCTIONS, FEW_INSTRUCTIONS = 16, 48
---The two must differ by this share of the fetches to show anything, and may be off by so much.
local LEAST_SHARE, EXTRAPOLATION_SLACK = 0.1, 0.05

---@class texcost.TrialSettings
---@field try texcost.Try
---@field standards texcost.Standards
---@field kernel_us number
---@field deadline number?
---@field races_all boolean? each change is raced and checked, in place of being screened

---@class texcost.Trials: texcost.TrialSettings
---@field all texcost.Candidate[] those that were added, the fastest first
local Trials = {}
Trials.__index = Trials

---@param settings texcost.TrialSettings
---@return texcost.Trials
function trials.new(settings)
  ---@cast settings texcost.Trials
  settings.all = {}
  return setmetatable(settings, Trials)
end

---@param candidate texcost.Candidate
---@return texcost.ChangeRequest
local function screening_request(candidate)
  local request = change.request(candidate)
  request.is_likely_checked = candidate.is_plainer
  request.omits_fallback = candidate.is_slow_to_build
  return request
end

---@param candidates texcost.Candidate[]
---@param request_of (fun(candidate: texcost.Candidate): texcost.ChangeRequest)?
---@return texcost.ChangeRequest[]
local function requests_of(candidates, request_of)
  local requests = {}
  for place, candidate in ipairs(candidates) do
    requests[place] = (request_of or change.request)(candidate)
  end
  return requests
end

---@private
---@param requests texcost.ChangeRequest[]
---@param trial texcost.Trial
---@param deadline number?
---@return texcost.ChangeOutcome[]
function Trials:run(requests, trial, deadline)
  return requests[1] and self.try(requests, trial, deadline) or {}
end

function Trials:rank()
  table.sort(self.all, function(a, b)
    if judge.ratio(a) ~= judge.ratio(b) then
      return judge.ratio(a) < judge.ratio(b)
    end
    return a.key < b.key
  end)
end

---A race's figures replace any earlier ones. A change that the deadline stops keeps those.
---@param candidates texcost.Candidate[]
---@param ignores_deadline boolean?
function Trials:race(candidates, ignores_deadline)
  local deadline = not ignores_deadline and self.deadline or nil
  for place, outcome in ipairs(self:run(requests_of(candidates), "race", deadline)) do
    local earlier = candidates[place].outcome
    if earlier and outcome.ratio then
      outcome.matches = earlier.matches
    end
    candidates[place].outcome = outcome.is_late and earlier or outcome
  end
end

---Checks those that have been raced and not checked. No deadline stops it, as the race would then
---have been for nothing.
---@param candidates texcost.Candidate[]
function Trials:check(candidates)
  local open = {}
  for _, candidate in ipairs(candidates) do
    local outcome = assert(candidate.outcome)
    open[#open + 1] = outcome.ratio and outcome.matches == nil and candidate or nil
  end
  for place, outcome in ipairs(self:run(requests_of(open), "check")) do
    if outcome.failure then
      open[place].outcome = outcome
    else
      open[place].outcome.matches = outcome.matches
    end
  end
end

---Gives a change its plainer forms, unless it has them.
---@param candidate texcost.Candidate
---@return texcost.Candidate[] those that are new
local function add_plainer(candidate)
  if candidate.plainer then
    return {}
  end
  local forms = {}
  for _, keeps_guards in ipairs { false, true } do
    local form = change.plainer(candidate, keeps_guards)
    form.is_plainer = true
    forms[#forms + 1] = form.key ~= (forms[#forms] or candidate).key and form or nil
  end
  candidate.plainer = forms
  return { table.unpack(forms) }
end

---@param candidate texcost.Candidate
---@return boolean
local function starts_in_part(candidate)
  for _, edit in ipairs(candidate.edits) do
    if not (edit.recipe and edit.recipe.layout and edit.recipe.layout.reads == "loads") then
      return false
    end
  end
  return candidate.is_slow_to_build
end

---The lowest ratio that a whole change could have, from two parts of it. 0 if they cannot tell.
---@param fewer texcost.ChangeOutcome
---@param few texcost.ChangeOutcome one that ran
---@return number
local function lowest_ratio(fewer, few)
  local added = fewer.rough_ratio and few.share_of_fetches - fewer.share_of_fetches or 0
  local slope = added >= LEAST_SHARE and (few.rough_ratio - fewer.rough_ratio) / added
  return slope and 1 + slope - EXTRAPOLATION_SLACK or 0
end

---@private
---@param candidates texcost.Candidate[]
---@param finalist texcost.Candidate? whose builds for a race and a check are made beside theirs
function Trials:screen(candidates, finalist)
  local requests, place_of_fewer = requests_of(candidates, screening_request), {}
  if finalist then
    table.insert(requests, change.copy_with(change.request(finalist), { is_likely_checked = true }))
  end
  for place, candidate in ipairs(candidates) do
    if starts_in_part(candidate) then
      local fewer = screening_request(candidate)
      fewer.most_instructions = FEWER_INSTRUCTIONS
      requests[place].most_instructions = FEW_INSTRUCTIONS
      requests[#requests + 1], place_of_fewer[place] = fewer, #requests + 1
    end
  end
  local outcomes, again = self:run(requests, "screen", self.deadline), {}
  for place, candidate in ipairs(candidates) do
    candidate.outcome = outcomes[place]
    -- A sample of the blocks then holds other threads than the kernel's own sample.
    for _, mapping in ipairs((outcomes[place].share_of_blocks or 1) < 1 and candidate.maps or {}) do
      candidate.outcome.error = not maps.crosses_blocks(mapping.stored) and outcomes[place].error
        or nil
    end
  end
  self:rank()
  local best = self:select(judge.may_be_precise)[1]
  local to_beat = math.min(best and judge.ratio(best) or 1, 1)
  for place, candidate in ipairs(candidates) do
    local fewer, few = outcomes[place_of_fewer[place]], outcomes[place]
    local may_win = fewer and few.rough_ratio and lowest_ratio(fewer, few) < to_beat
    again[#again + 1] = may_win and candidate or nil
  end
  requests = requests_of(again, screening_request)
  for place, outcome in ipairs(self:run(requests, "screen", self.deadline)) do
    again[place].outcome = outcome
  end
end

---Screens new changes, and adds them to `all`.
---@param fresh texcost.Candidate[]
---@param leader texcost.Candidate? whose plainer forms are screened too, but not added
function Trials:add(fresh, leader)
  local finalist = leader and leader.is_slow_to_build and not leader.plainer and leader or nil
  local batch = leader and add_plainer(leader) or {}
  table.move(fresh, 1, #fresh, #batch + 1, batch)
  table.move(fresh, 1, #fresh, #self.all + 1, self.all)
  if self.races_all then
    self:race(fresh)
    self:check(fresh)
  else
    self:screen(batch, finalist)
  end
  self:rank()
end

---@param test fun(candidate: texcost.Candidate, standards: texcost.Standards): boolean
---@return texcost.Candidate[] the fastest first
function Trials:select(test)
  local found = {}
  for _, candidate in ipairs(self.all) do
    found[#found + 1] = test(candidate, self.standards) and candidate or nil
  end
  return found
end

return trials
