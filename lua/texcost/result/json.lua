-- JSON that loses nothing. dkjson's own encoder rounds floats, and orders keys by chance.

local dkjson = require "dkjson"
local failure = require "texcost.failure"

local json = {}

local MAX_DEPTH = 64
local OBJECT = { __jsontype = "object" }
local ARRAY = { __jsontype = "array" }

---Stands for `null` in what `json.parse` returns.
json.null = dkjson.null

---Replaces each byte that is not part of a UTF-8 character.
---@param text string
---@return string
function json.valid_utf8(text)
  local pieces, from = {}, 1
  while true do
    local _, bad = utf8.len(text, from)
    if not bad then
      return from == 1 and text or table.concat(pieces) .. text:sub(from)
    end
    pieces[#pieces + 1] = text:sub(from, bad - 1) .. "\u{FFFD}"
    from = bad + 1
  end
end

---@param value any
---@return boolean
function json.is_finite(value)
  return type(value) == "number" and value - value == 0
end

---A finite number in few digits that read back as the same value, and the same kind of number.
---@param value number
---@return string
function json.number(value)
  if math.type(value) == "integer" then
    return ("%d"):format(value)
  end
  local digits = ("%.15g"):format(value)
  if tonumber(digits) ~= value then
    digits = ("%.16g"):format(value)
    if tonumber(digits) ~= value then
      digits = ("%.17g"):format(value)
    end
  end
  return digits:find("[.e]") and digits or digits .. ".0"
end

local function by_spelling(a, b)
  return tostring(a) < tostring(b)
end

---@generic K
---@param map table<K, any>
---@return K[]
function json.sorted_keys(map)
  local keys, order = {}, nil
  for key in pairs(map) do
    keys[#keys + 1] = key
    order = type(key) ~= "string" and by_spelling or order
  end
  table.sort(keys, order)
  return keys
end

---Whether a table stands for a JSON array. An empty one does, unless it was parsed from `{}`.
---@param value table
---@return boolean
function json.is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then
      return false
    end
  end
  return getmetatable(value) ~= OBJECT
end

local function encode_scalar(value, keeps_bytes)
  local kind = type(value)
  if kind == "number" then
    return json.is_finite(value) and json.number(value) or "null"
  elseif kind == "string" then
    local is_plain = not value:find("[^ !#-Z_a-~]")
    return is_plain and '"' .. value .. '"'
      or dkjson.quotestring(keeps_bytes and value or json.valid_utf8(value))
  end
  assert(kind == "boolean" or value == nil or value == json.null, "JSON cannot hold a " .. kind)
  return kind == "boolean" and tostring(value) or "null"
end

---A record's fields come first, in their order. Any other keys follow, sorted.
local function keys_of(object, shape)
  if not (shape and shape.fields) then
    return json.sorted_keys(object)
  end
  local keys = {}
  for _, field in ipairs(shape.fields) do
    keys[#keys + 1] = (object[field[1]] ~= nil or field[3] ~= "rare") and field[1] or nil
  end
  for _, key in ipairs(json.sorted_keys(object)) do
    keys[#keys + 1] = not shape.named[key] and key or nil
  end
  return keys
end

local function enclose(open, items, close, shape, indent)
  if #items == 0 or not shape then
    return open .. table.concat(items, ",") .. close
  elseif shape.inline then
    local space = open == "{" and " " or ""
    return open .. space .. table.concat(items, ", ") .. space .. close
  end
  local inner = "\n  " .. indent
  return open .. inner .. table.concat(items, "," .. inner) .. "\n" .. indent .. close
end

---One line with sorted keys, unless a shape is given. A number that is not finite becomes null.
---@param value any
---@param keeps_bytes boolean? leaves invalid UTF-8 as it is, which only `json.decode` may read
---@param shape texcost.Shape? orders the fields, and lays them out for people to read
---@param indent string? with a shape: that of the line on which the value starts
---@return string
function json.encode(value, keeps_bytes, shape, indent)
  if type(value) ~= "table" or value == json.null then
    return encode_scalar(value, keeps_bytes)
  end
  shape = shape and shape.kind ~= "any" and shape or nil
  local items, inner = {}, shape and indent .. "  "
  if shape and shape.kind == "list" or not shape and json.is_list(value) then
    for index, item in ipairs(value) do
      items[index] = json.encode(item, keeps_bytes, shape and shape.item, inner)
    end
    return enclose("[", items, "]", shape, indent)
  end
  for index, key in ipairs(keys_of(value, shape)) do
    local own = shape and (shape.item or shape.named[key] and shape.named[key][2])
    local item = json.encode(value[key], keeps_bytes, own, inner)
    items[index] = encode_scalar(tostring(key), keeps_bytes) .. (shape and ": " or ":") .. item
  end
  return enclose("{", items, "}", shape, indent)
end

local function decode(text, null, object, array)
  local ok, value, stop, problem = pcall(dkjson.decode, text, 1, null, object, array)
  if not ok then
    return nil, tostring(value):find("overflow") and "it is nested too deeply" or "it is not JSON"
  elseif not problem and text:find("%S", stop) then
    return nil, ("there is more text after the end, at byte %d"):format(stop)
  end
  return value, problem
end

---Reads what `json.encode` wrote, into plain tables; null becomes nil.
---@param text string
---@return any
function json.decode(text)
  local value, problem = decode(text)
  if problem then
    failure.raise("system", "damaged JSON: %s", problem)
  end
  return value
end

-- dkjson also takes `{1, 2}` and `["a": 1]`, and nests as deep as the stack goes.
local function find_flaw(value, depth)
  if depth > MAX_DEPTH then
    return "it is nested too deeply"
  end
  local key_type = getmetatable(value) == OBJECT and "string" or "number"
  for key, item in pairs(value) do
    if type(key) ~= key_type then
      return "it is not JSON"
    end
    local flaw = type(item) == "table" and find_flaw(item, depth + 1)
    if flaw then
      return flaw
    end
  end
  return nil
end

---Reads text from anywhere, keeping null as `json.null` and `{}` apart from `[]`.
---@param text string
---@return any value
---@return string? problem
function json.parse(text)
  -- Nearly all that it makes stays, so collecting meanwhile only takes time: a third of the whole.
  collectgarbage("stop")
  local value, problem = decode(text, json.null, OBJECT, ARRAY)
  collectgarbage("restart")
  problem = problem or type(value) == "table" and find_flaw(value, 1) or nil
  if problem then
    return nil, problem
  end
  return value
end

return json
