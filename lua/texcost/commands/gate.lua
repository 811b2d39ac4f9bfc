-- `--fail-on`: findings that make the exit status 1, so that a project's CI can stop on them.

local say = require "texcost.say"
local spelling = require "texcost.spelling"

local gate = {}

---A mistyped code would let all through, so it is refused.
---@param text string
---@return string[]?, string?
local function read_codes(text)
  local known, codes = require("texcost.result.findings").CODES, {}
  for code in text:gmatch("[^,%s]+") do
    if not require("texcost.result.sentences").findings[code] then
      return nil, ("there is no finding '%s'; %s"):format(code, spelling.suggest(code, known))
    end
    codes[#codes + 1] = code
  end
  return codes[1] and codes, "expected a list of findings, such as replay-mismatch,noisy"
end

---@param parser table
function gate.define(parser)
  parser
    :option("--fail-on", "Exit with 1 if a case has one of these findings.")
    :argname("CODE[,CODE...]")
    :convert(read_codes)
    :count("*")
end

---Names on standard error each of those findings that the result has.
---@param result texcost.Result
---@param lists string[][] the codes of each --fail-on
---@return boolean passes
function gate.passes(result, lists)
  local evidence, told = require "texcost.result.evidence", {}
  for _, codes in ipairs(lists) do
    for _, code in ipairs(codes) do
      local indices = {}
      for _, case in ipairs(told[code] and {} or result.cases) do
        indices[#indices + 1] = evidence.finding(case, code) and case.index
      end
      if indices[1] then
        told[code] = true
        local cases = require("texcost.report.survey").describe_cases(indices)
        say("--fail-on %s: found in %s", code, cases)
      end
    end
  end
  return next(told) == nil
end

return gate
