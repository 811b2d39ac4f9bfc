-- The types that textures and buffers store: "float", "uchar4", "half2" and so on.

local element = {}

---@class texcost.Element: texcost.ScalarFormat
---@field name string
---@field scalar string the name of one channel's type
---@field channels integer
---@field bytes integer

---@type [string, "unsigned"|"signed"|"float", integer][]
local SCALARS = {
  { "float", "float", 32 },
  { "half", "float", 16 },
  { "double", "float", 64 },
  { "char", "signed", 8 },
  { "uchar", "unsigned", 8 },
  { "short", "signed", 16 },
  { "ushort", "unsigned", 16 },
  { "int", "signed", 32 },
  { "uint", "unsigned", 32 },
  { "longlong", "signed", 64 },
  { "ulonglong", "unsigned", 64 },
  { "long", "signed", 64 },
  { "ulong", "unsigned", 64 },
}

local SYNONYMS = {
  ["signed char"] = "char",
  ["unsigned char"] = "uchar",
  ["unsigned short"] = "ushort",
  ["unsigned int"] = "uint",
  ["unsigned"] = "uint",
  ["unsigned long"] = "ulong",
  ["long long"] = "longlong",
  ["unsigned long long"] = "ulonglong",
  ["__half"] = "half",
  ["__half2"] = "half2",
}

---@type table<string, texcost.Element>
local by_name = {}

---@type string[]
element.SCALAR_NAMES = {}

for _, row in ipairs(SCALARS) do
  local scalar, kind, bits = row[1], row[2], row[3]
  table.insert(element.SCALAR_NAMES, scalar)
  for channels = 1, 4 do
    by_name[scalar .. channels] = {
      name = channels == 1 and scalar or scalar .. channels,
      scalar = scalar,
      kind = kind,
      bits = bits,
      channels = channels,
      bytes = channels * bits // 8,
    }
  end
  by_name[scalar] = by_name[scalar .. 1]
end

---@param name string
---@return texcost.Element?
function element.named(name)
  return by_name[SYNONYMS[name] or name]
end

---@param kind string
---@param bits integer
---@param channels integer?
---@return texcost.Element?
function element.of(kind, bits, channels)
  for _, row in ipairs(SCALARS) do
    if row[2] == kind and row[3] == bits then
      return by_name[row[1] .. (channels or 1)]
    end
  end
end

---The range of an integer format. That of unsigned 64 bits ends at -1, as Lua wraps it.
---@param format texcost.ScalarFormat
---@return integer min
---@return integer max
function element.range(format)
  local min = format.kind == "signed" and -(1 << (format.bits - 1)) or 0
  return min, min + (1 << format.bits) - 1
end

---What fits, for a message.
---@param format texcost.ScalarFormat
---@return string
function element.expectation(format)
  if format.kind == "float" then
    return format.bits == 16 and "a number within +-65504" or "a number within its range"
  end
  local min, max = element.range(format)
  return ("a whole number from %d to %s"):format(min, max == -1 and "2^64 - 1" or max)
end

return element
