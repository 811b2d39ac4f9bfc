-- Reads a recording, as harness/capture/recording/facts.h describes it.

local core = require "texcost.core"

local raw = {}

local MODEL = core.recording_model()

---@alias texcost.Fact table<string, any>

---The facts of each kind, in order.
---@class texcost.RawCapture
---@field [string] texcost.Fact[]
---@field folder string
---@field buffer texcost.RecordedBuffer[]
---@field is_cut boolean? some buffers are only parts of their allocations
---@field unwritten string[] the files of facts that are empty, cut short or damaged
---@field other_version string[] those that another version of the library wrote

---@param form string one of the model's types
---@param text string
---@return any value nil if the text is not of that type
local function decode(form, text)
  if form == "text" then
    return text
  elseif form == "flag" then
    return ({ ["0"] = false, ["1"] = true })[text]
  end
  local numbers = {}
  for word in text:gmatch("%d+") do
    numbers[#numbers + 1] = tonumber(word)
  end
  return form == "list" and numbers or numbers[1]
end

---@param capture texcost.RawCapture
---@param lines string
---@return boolean is_whole
local function add_facts(capture, lines)
  for kind, fields in lines:gmatch("([^\t\n]*)([^\n]*)\n") do
    local fact = {}
    for key, form in pairs(MODEL.facts[kind] or {}) do
      local text = fields:match("\t" .. key .. "=([^\t]*)")
      fact[key] = text and decode(form, text)
      if fact[key] == nil then
        return false
      end
    end
    table.insert(capture[kind] or {}, fact)
  end
  return lines:sub(-1) == "\n"
end

---@param capture texcost.RawCapture
---@param file string
---@return string
function raw.contents(capture, file)
  local stream <close> = assert(io.open(capture.folder .. "/" .. file, "rb"))
  return stream:read("a")
end

---@param folder string
---@return texcost.RawCapture
function raw.read(folder)
  local capture = { folder = folder, unwritten = {}, other_version = {} }
  for kind in pairs(MODEL.facts) do
    capture[kind] = {}
  end
  local files = core.list_folder(folder)
  table.sort(files)
  for _, file in ipairs(files) do
    local text = (file == "launch" or file:find("^process%-")) and raw.contents(capture, file)
    local heading = text and text:match("^[^\n]*\n")
    if heading and heading ~= MODEL.heading then
      table.insert(capture.other_version, file)
    elseif text and not (heading and add_facts(capture, text:sub(#heading + 1))) then
      table.insert(capture.unwritten, file)
    end
  end
  return capture
end

---The kernels that were launched, each once, in the order of their first launches.
---@param capture texcost.RawCapture
---@return texcost.Fact[]
function raw.kernels(capture)
  local merged, by_symbol = {}, {}
  for _, kernel in ipairs(capture.kernel) do
    local known = by_symbol[kernel.symbol]
    if not known then
      known = setmetatable({ launches = 0, graph_launches = 0 }, { __index = kernel })
      merged[#merged + 1], by_symbol[kernel.symbol] = known, known
    end
    known.launches = known.launches + kernel.launches
    known.graph_launches = known.graph_launches + kernel.graph_launches
  end
  return merged
end

return raw
