-- Which changes are screened, and in what order: each alone, then the best together.

local adoption = require "texcost.tune.adoption"
local change = require "texcost.tune.change"
local finals = require "texcost.tune.finals"
local judge = require "texcost.tune.judge"
local mixes = require "texcost.tune.mixes"
local singles = require "texcost.tune.singles"

local search = {}

---Each round of additions waits for the compilers, so they are few. The first needs a change with a
---ratio of FIRST_GAIN; a later one needs the last to have gained more than screening can be off by.
local MOST_ADDING_ROUNDS, FIRST_GAIN, NEXT_GAIN = 4, 0.99, 1 - judge.SCREENING_SLACK

---@class texcost.Search
---@field launch texcost.TunedCase
---@field trials texcost.Trials
---@field known table<string, boolean> the keys of the changes so far

---Screens those lists of items that are not empty, and have not been tried.
---@param state texcost.Search
---@param proposals texcost.Item[][]
---@param leader texcost.Candidate? whose plainer forms are compiled and screened with them
local function try_new(state, proposals, leader)
  local fresh = {}
  for _, edits in ipairs(proposals) do
    local candidate = edits[1] and change.new(edits)
    if candidate and not state.known[candidate.key] then
      state.known[candidate.key] = true
      table.insert(fresh, candidate)
    end
  end
  state.trials:add(fresh, leader)
end

---@param state texcost.Search
---@param others texcost.Item[][] to screen with the first additions
local function add_to_best(state, others)
  local needed = FIRST_GAIN
  for _ = 1, MOST_ADDING_ROUNDS do
    local precise = state.trials:select(judge.may_be_precise)
    local gains = precise[1]
      and judge.ratio(precise[1]) <= needed
      and not judge.is_not_worth_building(precise[1], state.trials.standards)
    if gains then
      needed = judge.ratio(precise[1]) * NEXT_GAIN
      others = change.joined(mixes.around_best(state, precise), others)
    elseif not others[1] then
      break
    end
    try_new(state, others, finals.leader(state.trials))
    others = {}
  end
end

---Leaves all that was tried in `trials`.
---@param launch texcost.TunedCase
---@param wholes texcost.Target[]
---@param trials texcost.Trials
function search.run(launch, wholes, trials)
  local state = { launch = launch, trials = trials, known = {} }
  try_new(state, singles.propose(launch, wholes))
  local narrowed = mixes.narrowed(state)
  -- Without a tolerance nothing is added to these, so they need no round of compiling of their own.
  if trials.standards.tolerance then
    try_new(state, narrowed)
  end
  add_to_best(state, change.joined(mixes.both_paths(state, wholes), narrowed))
  finals.run(trials)
end

---Races changes that were found for other launches, and searches for none.
---@param launch texcost.TunedCase
---@param records texcost.StoredChange[]
---@param trials texcost.Trials
---@return texcost.Candidate[] one for each, in their order
function search.given(launch, records, trials)
  local all, raced, checked = {}, {}, {}
  for place, stored in ipairs(records) do
    all[place] = adoption.adopt(launch, stored)
    raced[#raced + 1] = not all[place].outcome and all[place] or nil
  end
  trials:race(raced)
  -- One that is slower here may still be made for another launch's sake, so it is checked too.
  for _, candidate in ipairs(raced) do
    checked[#checked + 1] = judge.may_be_precise(candidate, trials.standards) and candidate or nil
  end
  trials:check(checked)
  return all
end

return search
