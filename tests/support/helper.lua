-- Busted loads this before any spec, so all of them share one scratch module.
local busted = require "busted"
local scratch = require "support.scratch"

busted.subscribe({ "exit" }, function()
  scratch.remove_all()
  return nil, true
end)
