-- Runs texcost.tune with a script in place of the GPU.
local needs = require "support.needs"
local tablex = require "pl.tablex"
local tune = require("support.core").require "texcost.tune"

local function two_textures()
  return needs.case(
    { { size = { 64, 64 } }, { size = { 32, 32 } } },
    { { name = "a" }, { name = "b", texture = 2 } }
  )
end

local function measured(ratio, fields)
  return tablex.update({
    ratio = { low = ratio - 0.002, value = ratio, high = ratio + 0.002 },
    matches = true,
    error = { max = 0, rms = 0 },
    bytes = 0,
  }, fields or {})
end

-- `script` gives, by a request's name, the outcome or the ratio of each race; the last one repeats.
-- Screening sees the first, or `screened`. All other changes are a little slower than the kernel.
-- The clock is the number of trials so far, for `request.deadline`.
-- Returns the changes, how often each request was raced, the findings, and all trials' counts.
local function run(script, plan, found, request)
  if not plan then
    plan, found = two_textures()
  end
  local counts, clock = { screen = {}, race = {}, check = {}, without_fallback = {} }, 0
  local function try(each, trial, deadline)
    if clock >= (deadline or math.huge) then
      return { is_late = true }
    end
    clock, counts[trial][each.name] = clock + 1, (counts[trial][each.name] or 0) + 1
    counts.without_fallback[trial] = counts.without_fallback[trial] or each.omits_fallback
    local outcomes = script[each.name] or { 1.1 }
    local outcome = outcomes[math.min(counts.race[each.name] or 1, #outcomes)]
    outcome = type(outcome) == "number" and measured(outcome) or tablex.copy(outcome)
    if outcome.failure then
      return outcome
    elseif trial == "check" then
      return outcomes.checked or { matches = outcome.matches }
    elseif trial == "screen" then
      local few = each.most_instructions
      local rough = outcomes.in_part and outcomes.in_part[few] or outcomes.screened
      outcome.share_of_fetches = few and few / (outcomes.instructions or 256) or 1
      outcome.rough_ratio, outcome.ratio = rough or outcome.ratio.value, nil
      outcome.share_of_blocks = script.share_of_blocks or 1
    end
    outcome.matches = nil
    return outcome
  end
  request = tablex.update({ plan = plan, kernel = "k", folder = "" }, request or {})
  local changes, findings = tune.case(request, found, function(requests, trial, deadline)
    return tablex.imap(try, requests, trial, deadline)
  end)
  return changes, counts.race, findings, counts
end

-- How often each request was screened.
local function screens(...)
  return select(4, run(...)).screen
end

local function find(changes, name, site)
  for _, change in ipairs(changes) do
    if change.name == name and table.concat(change.sites, " ") == site then
      return change
    end
  end
  error(("no change is %s at %s"):format(name, site), 2)
end

-- The recommended changes in their order, as `name at sites: ratio`.
local function recommended(changes)
  local lines = {}
  for _, change in ipairs(changes) do
    if change.recommended then
      local sites = table.concat(change.sites, " ")
      lines[#lines + 1] = ("%s at %s: %g"):format(change.name, sites, change.ratio.value)
    end
  end
  return lines
end

return {
  two_textures = two_textures,
  measured = measured,
  run = run,
  screens = screens,
  find = find,
  recommended = recommended,
}
