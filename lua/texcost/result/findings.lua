-- Gives findings and checks their words, from their facts and the table in sentences.lua.

local json = require "texcost.result.json"
local sentences = require "texcost.result.sentences"

local findings = {}

---@alias texcost.Stated texcost.Finding|texcost.Check

---@type string[]
findings.CODES = json.sorted_keys(sentences.findings)

---What the items have for one name: its value, or the range of its values.
---@param items texcost.Stated[]
---@param name string
---@param format string for numbers
---@param only_largest boolean?
---@return string
local function value_of(items, name, format, only_largest)
  local least, most, text
  for _, item in ipairs(items) do
    local value = item[name] or item.facts[name] or "?"
    if type(value) == "number" then
      least, most = math.min(least or value, value), math.max(most or value, value)
    else
      text = text and text ~= tostring(value) and "varies" or tostring(value)
    end
  end
  if text then
    return name == "reason" and text:gsub("%.$", "") or text
  end
  least, most = format:format(least), format:format(most)
  return (only_largest or least == most) and most or least .. " to " .. most
end

---@param text string
---@param sentence texcost.Sentence which has that text
---@param items texcost.Stated[]
---@param has_advice boolean
---@return string
local function fill(text, sentence, items, has_advice)
  text = text:gsub("<<(.-)>>", has_advice and "%1" or "")
  text = text:gsub("%[%[(.-)%]%]", items[1].site and "%1" or "")
  return (
    text:gsub("{(^?)([%w_]+):?([^}]*)}", function(mark, name, format)
      local value, choices = value_of(items, name, format, mark == "^"), sentence[name]
      local chosen = choices and (choices[value] or choices.other)
      return chosen and fill(chosen, sentence, items, has_advice) or value
    end)
  )
end

---One message for findings, or checks, that have the same `findings.likeness`.
---@param items texcost.Stated[]
---@param is_own_launch boolean? it is known to be the program's, so no advice asks to check it
---@return string? message nil if they have no facts, or are of a kind that is not known here
function findings.message(items, is_own_launch)
  local first = items[1]
  local sentence = first.facts and (sentences.findings[first.code] or sentences.checks[first.name])
  return sentence and fill(sentence[1], sentence, items, not is_own_launch)
end

---The same for those that differ only in their figures and their textures' descriptions.
---@param item texcost.Stated
---@return string
function findings.likeness(item)
  if not (item.facts and (sentences.findings[item.code] or sentences.checks[item.name])) then
    return item.message or item.detail or ""
  end
  local texts = {}
  for name, value in pairs(item.facts) do
    texts[name] = type(value) == "string" and name ~= "texture" and value or type(value)
  end
  return json.encode(texts)
end

---@param code string
---@param facts table<string, string|number>
---@param site string?
---@return texcost.Finding
function findings.new(code, facts, site)
  local finding = { code = code, facts = facts, site = site }
  finding.message = findings.message { finding }
  return finding
end

---Words all that the harness found of a case.
---@param case texcost.Case
---@param is_own_launch boolean?
function findings.word(case, is_own_launch)
  for _, finding in ipairs(case.findings) do
    finding.message = findings.message({ finding }, is_own_launch) or finding.message
  end
  for _, check in ipairs(case.checks) do
    check.detail = findings.message { check } or check.detail
  end
end

return findings
