-- The HTML report outside the executable: its style sheet comes from the checkout.
local utils = require "pl.utils"

local before = package.loaded["texcost.core"]
package.loaded["texcost.core"] = { embedded = utils.readfile }
local html = require "texcost.report.html"
package.loaded["texcost.core"] = before

return html
