-- result.json: writing it for people to read, and loading it whatever has happened to it since.

local failure = require "texcost.failure"
local json = require "texcost.result.json"
local schema = require "texcost.result.schema"
local shapes = require "texcost.result.shapes"

local store = {}

store.FORMAT = 1
store.MAX_BYTES = 512 << 20

-- Writing -----------------------------------------------------------------------------------

local function write(value, shape, indent)
  return json.encode(shapes.tidy(value, shape), false, shape, indent)
end

local case_texts = setmetatable({}, { __mode = "k" })

---The text of result.json. A sweep saves after every case, so each case's table is encoded only
---once: to change a case that has been saved, replace it with another table. A profile's cases
---change as it tunes, so they are encoded each time.
---@param result texcost.Result
---@return string
function store.encode(result)
  local head = {}
  for key, value in pairs(result) do
    head[key] = key == "cases" and {} or value
  end
  local frame = write(head, schema.RESULT, "")
  -- No string holds a raw line break, so this finds the field and nothing else.
  local _, opened = frame:find('\n  "cases": [', 1, true)
  local pieces = { frame:sub(1, opened) }
  for place, case in ipairs(result.cases) do
    case_texts[case] = not result.program and case_texts[case] or write(case, schema.CASE, "    ")
    pieces[2 * place] = place == 1 and "\n    " or ",\n    "
    pieces[2 * place + 1] = case_texts[case]
  end
  pieces[#pieces + 1] = (#pieces > 1 and "\n  " or "") .. frame:sub(opened + 1) .. "\n"
  return table.concat(pieces)
end

-- Loading -----------------------------------------------------------------------------------

local function check_start(path, start)
  if start:find("^\255\254") or start:find("^\254\255") then
    failure.input("%s is saved as UTF-16; save it as UTF-8", path)
  elseif not start:gsub("^\239\187\191", ""):find("^%s*{") then
    failure.input("%s is not a texcost result: give the result.json that a run leaves", path)
  end
end

-- In pieces, since the path may be a pipe, whose size shows only in the reading.
local function read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then
    failure.input("cannot read %s", problem)
  end
  ---@cast file -nil
  local pieces, size, whole_size = {}, 0, file:seek("end") or 0
  file:seek("set")
  while true do
    local piece, reason = file:read(1 << 20)
    if reason then
      failure.input("cannot read %s: %s", path, reason)
    elseif not piece then
      return table.concat(pieces)
    elseif size == 0 then
      check_start(path, piece)
    end
    pieces[#pieces + 1], size = piece, size + #piece
    if math.max(size, whole_size) > store.MAX_BYTES then
      local form = "%s is larger than %d MiB, the most that a result can be"
      failure.input(form, path, store.MAX_BYTES >> 20)
    end
  end
end

local function check_format(path, parsed)
  local format = type(parsed.format) == "number" and math.tointeger(parsed.format)
  if not format or format < 1 then
    failure.input('%s is not a texcost result: it has no "format" number', path)
  elseif format > store.FORMAT then
    local message = "%s has format %d, and this texcost reads up to format %d: update texcost"
    failure.input(message, path, format, store.FORMAT)
  end
end

---Raises an input failure unless the text is a result that every report can show.
---@param text string
---@param path string where it came from, for messages
---@return texcost.Result
function store.decode(text, path)
  if text == "" then
    failure.input("%s is empty", path)
  end
  check_start(path, text:sub(1, 1 << 20))
  local parsed, problem = json.parse(text)
  if not problem then
    check_format(path, parsed)
    parsed, problem = shapes.tidy(parsed, schema.RESULT, true)
  end
  if problem then
    failure.input("%s is damaged: %s", path, (problem:gsub("^%.", "")))
  end
  return schema.complete(parsed)
end

---Reads a file, and decodes it.
---@param path string
---@return texcost.Result
function store.load(path)
  return store.decode(read(path), path)
end

return store
