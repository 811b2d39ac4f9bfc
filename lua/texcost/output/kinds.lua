-- The kinds of file that texcost writes, and how to recognise each by its contents.

local failure = require "texcost.failure"
local npy = require "texcost.data.npy"
local store = require "texcost.result.store"

---@class texcost.FileKind
---@field name string for messages
---@field recognises fun(head: string, path: string): any truthy if the file is of this kind

---@type table<"result"|"comparison"|"html"|"csv"|"site_csv"|"npy", texcost.FileKind>
local kinds = {}

local COMMANDS = { profile = true, run = true, stats = true, selfcheck = true }

kinds.result = {
  name = "a texcost result",
  -- The head identifies a result that was cut short, and loading one that a tool has reformatted.
  recognises = function(head, path)
    return COMMANDS[head:match('^{%s*"format":%s*%d+,%s*"command":%s*"(%a+)"')]
      or (failure.try(store.load, path))
  end,
}

---@param name string
---@param start string that such a file begins with
---@param inside string? that it has further on
---@return texcost.FileKind
local function known_by_text(name, start, inside)
  local function recognises(head)
    return head:sub(1, #start) == start and head:find(inside or start, 1, true)
  end
  return { name = name, recognises = recognises }
end

kinds.comparison = known_by_text("the output of texcost compare", '{"command":"compare",')
kinds.html = known_by_text("a texcost HTML report", "<!DOCTYPE html>", " - texcost</title>")
kinds.csv = known_by_text("a texcost CSV file", "case,", ",kernel,status,variant,time_us,")
kinds.site_csv =
  known_by_text("a texcost CSV file of sites", "case,", ",kernel,status,site,file,line,")
kinds.npy = known_by_text("a .npy file", npy.MAGIC)

return kinds
