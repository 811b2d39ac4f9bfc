-- One change for a whole program. A line of source can be edited in only one way, though it runs in
-- several kernels and at several sizes, so each proposal is raced on every case that has its lines.

local gain = require "texcost.profile.gain"
local judge = require "texcost.tune.judge"
local record = require "texcost.tune.record"

local choice = {}

---Each case proposes its best change, and so many of its other recommended ones.
local RUNNERS_UP = 2
---A change may make no case slower than this, unless that is within the noise.
local MOST_RATIO = 1.01
---Of two proposals that ask as much of the user, the later must save this many times as much.
local CLEARLY = 1.03

---@alias texcost.Race fun(replay: texcost.Replay, all: texcost.StoredChange[]): texcost.Change[]

---@class texcost.Proposal
---@field edits texcost.Piece[] to add to those that are chosen
---@field changes table<texcost.Replay, texcost.Change|false> with all of them; false if unknown
---@field saved_us number? more than with the chosen edits alone; nil if it is bad for some case

---@class texcost.Choice
---@field replays texcost.Replay[]
---@field edits texcost.Piece[] chosen so far
---@field applied table<texcost.Replay, texcost.Change> what those come to in each case
---@field unmapped table lists of edits to propose with no other piece; and true by their keys
---@field is_exact boolean?
---@field known table<texcost.Replay, table<string, texcost.Change>> by record.key

---Whether a piece may rewrite a case's code. The race then tells for certain.
---@param edit texcost.Piece
---@param replay texcost.Replay
---@return boolean
local function may_reach(edit, replay)
  if not edit.sites then
    return edit.kernel:gsub("%b<>", "") == replay.class.kernel.plain_name:gsub("%b<>", "")
  end
  local names = {}
  for name in table.concat(edit.sites, "+"):gmatch("[^+]+") do
    names[name] = edit.lines[1] ~= nil or edit.kernel == replay.class.kernel.plain_name
  end
  for _, line in ipairs(edit.lines) do
    names[line.file .. ":" .. line.line] = true
  end
  for _, site in ipairs(replay.case.sites) do
    for name in ((site.fetches or 0) > 0 and site.name or ""):gmatch("[^+]+") do
      if names[name] then
        return true
      end
    end
  end
  return false
end

---@param edits texcost.Piece[]
---@param replay texcost.Replay
---@param found texcost.Piece[]? to add to
---@return texcost.Piece[]
local function reaching(edits, replay, found)
  found = found or {}
  for _, edit in ipairs(edits) do
    found[#found + 1] = may_reach(edit, replay) and edit or nil
  end
  return found
end

---@param replay texcost.Replay
---@param change texcost.Change?
---@return number
local function saved_by(replay, change)
  return change and gain.saving(replay, change).value or 0
end

---@param replay texcost.Replay
---@param is_exact boolean? only changes that need no tolerance
---@return texcost.Change[]
local function proposed_by(replay, is_exact)
  local best, others = nil, {}
  for _, change in ipairs(replay.case.changes or {}) do
    if
      change.recommended
      and not (is_exact and (record.needs_tolerance(change.record) or not change.matches))
    then
      best = change.best and change or best
      others[#others + 1] = not change.best and change or nil
    end
  end
  table.sort(others, function(a, b)
    return saved_by(replay, a) > saved_by(replay, b)
  end)
  return table.move(others, 1, best and RUNNERS_UP or RUNNERS_UP + 1, best and 2 or 1, { best })
end

---The cases' changes, without their edits to lines that are decided. A case that has got its best
---proposes no more: its other changes were not worth their extra pieces.
---@param state texcost.Choice
---@return texcost.Proposal[]
local function propose(state)
  local is_decided, seen, proposals = {}, { [""] = true }, {}
  for _, edit in ipairs(state.edits) do
    for _, place in ipairs(record.places(edit)) do
      is_decided[place] = true
    end
  end
  local function add(pieces)
    local edits = {}
    for _, edit in ipairs(pieces) do
      local is_open = true
      for _, place in ipairs(record.places(edit)) do
        is_open = is_open and not is_decided[place]
      end
      edits[#edits + 1] = is_open and edit or nil
    end
    local key = record.key(edits)
    proposals[#proposals + 1], seen[key] =
      not seen[key] and { edits = edits, changes = {} } or nil, true
  end
  for _, replay in ipairs(state.replays) do
    local is_settled = state.applied[replay] and state.applied[replay].best
    for _, change in ipairs(is_settled and {} or proposed_by(replay, state.is_exact)) do
      add(record.pieces(change.record))
    end
  end
  for _, edits in ipairs(state.unmapped) do
    add(edits)
  end
  return proposals
end

---Gives each proposal its change in one case, with one more run of that case if need be.
---@param state texcost.Choice
---@param proposals texcost.Proposal[]
---@param replay texcost.Replay
---@param race texcost.Race
local function try_on(state, proposals, replay, race)
  local known, keys, unknown = state.known[replay], {}, {}
  for _, proposal in ipairs(proposals) do
    local edits = reaching(proposal.edits, replay)
    if edits[1] then
      keys[proposal] = record.key(reaching(state.edits, replay, edits))
      unknown[#unknown + 1] = not known[keys[proposal]] and record.of(edits) or nil
    end
  end
  for place, change in ipairs(unknown[1] and race(replay, unknown) or {}) do
    known[record.key(record.pieces(unknown[place]))] = change
  end
  for proposal, key in pairs(keys) do
    if not known[key] or known[key].record or known[key].sites[1] then
      proposal.changes[replay] = known[key] or false
    end
  end
end

---@param state texcost.Choice
---@param proposal texcost.Proposal
---@return number?
local function extra_saving(state, proposal)
  local saved_us, is_recommended = 0, false
  for _, replay in ipairs(state.replays) do
    local change = proposal.changes[replay]
    if change ~= nil then
      -- A replay that stands for no launch is there only to check the values.
      if
        not (change and change.precise)
        or replay.bands[1] and change.ratio.value > MOST_RATIO and change.ratio.low > 1
      then
        return nil
      end
      is_recommended = is_recommended or change.recommended
      saved_us = saved_us + saved_by(replay, change) - saved_by(replay, state.applied[replay])
    end
  end
  return is_recommended and saved_us > 0 and saved_us or nil
end

---One that asks more of the user must leave its cases 5% faster than the other would.
---@param proposal texcost.Proposal
---@param other texcost.Proposal
---@return boolean
local function beats(proposal, other)
  local own, others = record.weight(proposal.edits), record.weight(other.edits)
  if own == others then
    return proposal.saved_us > CLEARLY * other.saved_us
  end
  local heavy, light = own > others and proposal or other, own > others and other or proposal
  local left_us = -heavy.saved_us
  for replay in pairs(heavy.changes) do
    left_us = left_us + replay.case.stands_for.time_us
  end
  local is_worth = heavy.saved_us - light.saved_us > (judge.WORTH_MORE_WORK - 1) * left_us
  return is_worth == (heavy == proposal)
end

---Of the proposals that leave these cases alone, the first that saves nearly the most: each case's
---best, which is the simplest, comes before its others.
---@param proposals texcost.Proposal[]
---@param is_changed table<texcost.Replay, boolean>
---@return texcost.Proposal?
local function best_of(proposals, is_changed)
  local best
  for _, proposal in ipairs(proposals) do
    local is_open = proposal.saved_us ~= nil
    for replay in pairs(proposal.changes) do
      is_open = is_open and not is_changed[replay]
    end
    best = is_open and (not best or beats(proposal, best)) and proposal or best
  end
  return best
end

---@param state texcost.Choice
---@param race texcost.Race
---@return boolean whether any edit was added, or there is more to propose
local function add_round(state, race)
  local proposals, is_changed = propose(state), {}
  for _, replay in ipairs(state.replays) do
    try_on(state, proposals, replay, race)
  end
  local has_more = false
  for _, proposal in ipairs(proposals) do
    proposal.saved_us = extra_saving(state, proposal)
    -- A map or an atomic add may slow another size, or another instance of its template.
    local parts = record.of(proposal.edits)
    if
      not proposal.saved_us
      and #parts.edits < #proposal.edits
      and parts.edits[1]
      and not state.unmapped[record.key(parts.edits)]
    then
      table.insert(state.unmapped, parts.edits)
      state.unmapped[record.key(parts.edits)], has_more = true, true
    end
  end
  local best = best_of(proposals, is_changed)
  while best do
    table.move(best.edits, 1, #best.edits, #state.edits + 1, state.edits)
    for replay, change in pairs(best.changes) do
      state.applied[replay], is_changed[replay] = change or nil, true
    end
    best = best_of(proposals, is_changed)
  end
  return has_more or next(is_changed) ~= nil
end

---An edit that asks once must name every kernel that was raced so.
---@param state texcost.Choice
---@param edit texcost.StoredEdit
---@return texcost.StoredEdit
local function with_all_kernels(state, edit)
  local whole, key = {}, record.key { edit }
  for field, value in pairs(edit) do
    whole[field] = value
  end
  whole.parameters = {}
  for _, replay in ipairs(state.replays) do
    for _, raced in ipairs(state.applied[replay] and state.applied[replay].record.edits or {}) do
      local more = record.key { raced } == key and raced.parameters or {}
      table.move(more, 1, #more, #whole.parameters + 1, whole.parameters)
    end
  end
  return whole
end

---Makes the program's change the `best` of each case that it reaches, and of no other.
---@param replays texcost.Replay[] all that were measured; those that were tuned have changes
---@param race texcost.Race
---@param is_exact boolean? some recorded launches were not replayed, so no tolerance can be checked
---@return texcost.StoredChange? nil if none is good
function choice.make(replays, race, is_exact)
  local state = { replays = replays, is_exact = is_exact, edits = {}, applied = {}, known = {} }
  state.unmapped = {}
  for _, replay in ipairs(replays) do
    state.known[replay] = {}
    for _, change in ipairs(replay.case.changes or {}) do
      if change.record then
        state.known[replay][record.key(record.pieces(change.record))] = change
      end
    end
  end
  repeat
  until not add_round(state, race)
  for _, replay in ipairs(replays) do
    local case, applied, is_listed = replay.case, state.applied[replay], false
    for _, change in ipairs(case.changes or {}) do
      change.best, is_listed = change == applied or nil, is_listed or change == applied
    end
    if applied and not is_listed then
      applied.best, case.changes = true, { applied, table.unpack(case.changes or {}) }
    end
  end
  local edits = {}
  for place, edit in ipairs(state.edits) do
    edits[place] = not edit.sites and edit
      or with_all_kernels(state, edit --[[@as texcost.StoredEdit]])
  end
  return edits[1] and record.of(edits)
end

return choice
