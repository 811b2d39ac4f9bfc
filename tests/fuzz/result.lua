-- Any bytes as a result.json: refused as bad input, or fit for every report.
local failure = require "texcost.failure"
local store = require "texcost.result.store"

package.loaded["texcost.core"] = {
  embedded = function()
    return "" -- the style sheet
  end,
}

local REPORTS = {
  require("texcost.report.terminal").render,
  require("texcost.report.csv").render,
  require("texcost.report.html").render,
}

local function load(bytes)
  local path = os.tmpname()
  assert(assert(io.open(path, "wb")):write(bytes)):close()
  local ok, outcome = failure.try(store.load, path)
  os.remove(path)
  assert(ok or outcome.kind == "input", outcome.message)
  return ok and outcome or nil, outcome.message
end

return function(bytes)
  local result = load(bytes)
  if result then
    for _, render in ipairs(REPORTS) do
      render(result, {})
    end
    assert(load(store.encode(result)))
  end
end
