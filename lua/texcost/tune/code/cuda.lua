-- Spelling CUDA C++: templates, types, literals and vectors.

local cuda = {}

---Fills each `$name`. A line that a false or empty value leaves blank is dropped, and a value of
---several lines keeps the indentation of its place.
---@param template string
---@param values table<string, string|number|false|nil>
---@return string with no line break at its end
function cuda.fill(template, values)
  local lines = {}
  for line in (template:gsub("\n$", "") .. "\n"):gmatch("(.-)\n") do
    local filled = line:gsub("%$([%a_]+)", function(name)
      return (tostring(values[name] or ""):gsub("\n([^\n])", "\n" .. line:match("^ *") .. "%1"))
    end)
    lines[#lines + 1] = (line == "" or filled:find("%S")) and filled or nil
  end
  return table.concat(lines, "\n")
end

---Joins the texts, and passes over false, nil and empty ones.
---@param separator string
---@param ... string|false|nil
---@return string
function cuda.join(separator, ...)
  local kept = {}
  for place = 1, select("#", ...) do
    local text = select(place, ...)
    kept[#kept + 1] = text and text ~= "" and text or nil
  end
  return table.concat(kept, separator)
end

---Joins a text for each item, and passes over false and nil.
---@generic T: table
---@param items T[]
---@param form string|fun(item: T): string|false|nil a template is filled from the item's fields
---@param separator string? a comma and a space unless given
---@return string
function cuda.each(items, form, separator)
  local texts = {}
  for _, item in ipairs(items) do
    texts[#texts + 1] = type(form) == "string" and cuda.fill(form, item) or form(item) or nil
  end
  return table.concat(texts, separator or ", ")
end

---@param value number finite
---@return string the shortest that gives the same float
function cuda.float(value)
  local wanted = string.pack("f", value)
  local text
  for digits = 7, 9 do
    text = ("%." .. digits .. "g"):format(value)
    if string.pack("f", tonumber(text) + 0.0) == wanted then
      break
    end
  end
  return text .. (text:find("[.e]") and "f" or ".0f")
end

local STEMS = { [8] = "char", [16] = "short", [32] = "int" }

---A half is stored as an unsigned short.
---@param kind "unsigned"|"signed"|"float"
---@param bits integer
---@param channels integer
---@return string
function cuda.type(kind, bits, channels)
  local stem = kind == "float" and bits == 32 and "float" or STEMS[bits]
  local is_unsigned = kind == "unsigned" or kind == "float" and bits == 16
  if channels > 1 then
    return (is_unsigned and "u" or "") .. stem .. channels
  end
  return (is_unsigned and "unsigned " or bits == 8 and "signed " or "") .. stem
end

---@param variable string
---@param channels integer that it has
---@param channel integer from 1
---@return string
function cuda.channel(variable, channels, channel)
  return channels == 1 and variable or variable .. "." .. ("xyzw"):sub(channel, channel)
end

---A vector of an expression for each channel, or that one expression.
---@param type_name string
---@param channels integer
---@param expression fun(channel: integer): string
---@return string
function cuda.vector(type_name, channels, expression)
  local parts = {}
  for channel = 1, channels do
    parts[channel] = expression(channel)
  end
  if channels == 1 then
    return parts[1]
  end
  local separator = #table.concat(parts) > 56 and ",\n    " or ", "
  return ("make_%s(%s)"):format(type_name, table.concat(parts, separator))
end

---@param result string its type
---@param signature string
---@param body string
---@return string
function cuda.device_function(result, signature, body)
  local template = "__device__ __forceinline__ $result $signature\n{\n    $body\n}"
  return cuda.fill(template, { result = result, signature = signature, body = body })
end

return cuda
