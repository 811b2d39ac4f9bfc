-- Which of the screened changes are raced and checked, and in which form the best is handed over.

local judge = require "texcost.tune.judge"

local finals = {}

---How many changes a round races, and how many rounds there may be. A later round is only for those
---that seem faster than the best so far. One whose leader proves imprecise is not counted.
local FINALISTS, MOST_ROUNDS = 3, 3
---Races of a kernel this long take long. It has only two finalists, and the second must have this
---share of the first one's gain.
local LONG_US, LONG_FINALISTS, RUNNER_UP_SHARE = 10000, 2, 0.5
---A plainer form of the best change takes its place if it takes at most this many times as long.
local PLAINER_LIMIT = 1.01

---The screened change that is likeliest to end as the best.
---@param trials texcost.Trials
---@return texcost.Candidate?
function finals.leader(trials)
  return judge.simplest(trials:select(judge.is_promising))
end

---@param trials texcost.Trials
---@param raced texcost.Candidate[]
local function check_gaining(trials, raced)
  local gaining = {}
  for _, candidate in ipairs(raced) do
    gaining[#gaining + 1] = judge.gains(candidate) and candidate or nil
  end
  trials:check(gaining)
end

---Those of a change's plainer forms that screening has not shown to be slower than it.
---@param trials texcost.Trials
---@param candidate texcost.Candidate
---@return texcost.Candidate[]
local function likely_forms(trials, candidate)
  trials:add({}, candidate)
  local forms, limit = {}, judge.ratio(candidate) * (PLAINER_LIMIT + judge.SCREENING_SLACK)
  for _, form in ipairs(assert(candidate.plainer)) do
    forms[#forms + 1] = (trials.races_all or judge.ratio(form) <= limit) and form or nil
  end
  return forms
end

---Noise biases the best of many, so its figure comes from a race after it was chosen. It then
---becomes the plainest of its forms that is as fast.
---@param trials texcost.Trials
---@param best texcost.Candidate
---@param others texcost.Candidate[] to race as well, if there is time
---@return boolean is_late the deadline had passed
local function settle(trials, best, others)
  local forms = likely_forms(trials, best)
  local batch = table.move(others, 1, #others, #forms + 2, { best, table.unpack(forms) })
  trials:race(batch)
  local is_late = best.outcome.rough_ratio ~= nil
  if is_late then -- the search so far should still yield something
    trials:race({ best }, true)
  end
  local limit = judge.ratio(best) * PLAINER_LIMIT
  for place = #forms, 1, -1 do
    local form = forms[place]
    if
      form.outcome
      and judge.ratio(form) <= limit
      and not judge.objection_to_race(form, trials.standards)
    then
      trials:check { form }
      if not judge.objection(form, trials.standards) then
        best.edits, best.record, best.key, best.outcome =
          form.edits, form.record, form.key, form.outcome
        break
      end
    end
  end
  best.is_final = true
  check_gaining(trials, { best, table.unpack(others) })
  trials:rank()
  return is_late
end

---One that asks less of the user comes first, since it may win though it is slower.
---@param trials texcost.Trials
---@param leader texcost.Candidate
---@param open texcost.Candidate[] the fastest first
---@return texcost.Candidate[]
local function runners_up(trials, leader, open)
  local is_long, lighter = trials.kernel_us >= LONG_US, judge.lighter(open, leader)
  local others = { lighter }
  for _, candidate in ipairs(open) do
    local is_close = 1 - judge.ratio(candidate) >= RUNNER_UP_SHARE * (1 - judge.ratio(leader))
    local has_room = 1 + #others < (is_long and LONG_FINALISTS or FINALISTS)
    others[#others + 1] = candidate ~= leader
        and candidate ~= lighter
        and (judge.may_beat(candidate, leader) or not is_long)
        and has_room
        and (is_close or not is_long)
        and candidate
      or nil
  end
  return others
end

---The changes that are not yet raced, and seem faster than the best that is.
---@param trials texcost.Trials
---@return texcost.Candidate[]
local function contenders(trials)
  local winner = judge.winner(trials.all, trials.standards)
  local limit = winner and judge.ratio(winner) * (1 - judge.SCREENING_SLACK) or math.huge
  return trials:select(function(candidate, standards)
    return judge.is_promising(candidate, standards)
      and judge.ratio(candidate) < limit
      and (not winner or judge.may_beat(candidate, winner))
  end)
end

---@param trials texcost.Trials whose changes have been screened
function finals.run(trials)
  local open, rounds = contenders(trials), 0
  local leader = judge.simplest(open)
  while leader and rounds < MOST_ROUNDS do
    local is_late = settle(trials, leader, runners_up(trials, leader, open))
    rounds = rounds + (judge.may_be_precise(leader, trials.standards) and 1 or 0)
    open = contenders(trials)
    for _, candidate in ipairs(is_late and open or {}) do
      candidate.outcome.is_late = judge.gains(candidate) or nil
    end
    leader = not is_late and open[1] and judge.gains(open[1]) and judge.simplest(open) or nil
  end
  local winner = judge.winner(trials.all, trials.standards)
  while winner and not winner.is_final do
    settle(trials, winner, {})
    winner = judge.winner(trials.all, trials.standards)
  end
end

return finals
