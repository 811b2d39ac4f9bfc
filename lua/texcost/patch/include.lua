-- Where a file includes the header: with its first includes, before its own macros can reach into
-- the header, and under no condition that an edit is not under too.

local paths = require "texcost.project.paths"
local tokens = require "texcost.cxx.tokens"

local include = {}

---@param directives texcost.Directive[]
---@param place integer
---@return boolean whether it is an #include, a `#pragma once` or the #define of a guard
local function is_opening(directives, place)
  local own, first = directives[place], directives[1]
  local word = own.tokens[1] and own.tokens[1].text or ""
  return own.text == "include"
    or own.text == "pragma" and word == "once"
    or place == 2
      and own.text == "define"
      and first.text == "ifndef"
      and tokens.is(first.tokens[1], word)
end

---After a comment that opens the file, if a blank line shows that it is not about what follows.
---@param code texcost.Code
---@return integer offset
local function top_of(code)
  local first =
    math.min((code.tokens[1] or {}).at or #code.text, (code.directives[1] or {}).at or #code.text)
  local opening = code.text:sub(1, first - 1)
  local after = opening:match("^.*\n[ \t\r]*\n()")
  local is_in_comment = after and opening:sub(after):gsub("/%*.-%*/", ""):find("*/", 1, true)
  return not is_in_comment and after or code.start
end

---@param code texcost.Code
---@param uses texcost.Token[]
---@return integer offset of the line before which it goes
local function place_in(code, uses)
  local at, first_code = nil, code.tokens[1] and code.tokens[1].at or math.huge
  for place, directive in ipairs(code.directives) do
    local serves = directive.at < first_code and is_opening(code.directives, place)
    for _, use in ipairs(uses) do
      serves = serves and directive.at < use.at and tokens.encloses(directive.branch, use.branch)
    end
    at = serves and directive.after or at
  end
  return at or top_of(code)
end

---A file that is included inside a namespace or a function cannot include the header itself.
---@param file texcost.UserFile
---@return texcost.UserFile? includer
---@return texcost.Directive?
local function nested_in(file)
  local by = file.included_by
  for _, directive in ipairs(by and by.file:code().directives or {}) do
    if by and directive.at == by.at and directive.parent then
      return by.file, directive
    end
  end
  return nil
end

---@param draft texcost.Draft
---@param header string its path
function include.add(draft, header)
  local files, uses = {}, {}
  for _, edited in ipairs(draft.files) do
    local file, own = edited, draft.uses[edited]
    local includer, directive = nested_in(file)
    if own and includer then
      file, own = includer, { directive }
    end
    if own then
      files[#files + 1], uses[file] = not uses[file] and file or nil, uses[file] or {}
      table.move(own, 1, #own, #uses[file] + 1, uses[file])
    end
  end
  for _, file in ipairs(files) do
    local line = ('#include "%s"'):format(paths.relative(paths.folder(file.path), header))
    draft:add_line(file, place_in(file:code(), uses[file]), line)
  end
end

return include
