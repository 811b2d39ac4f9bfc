-- The fixed C++ of a header, taken from variants/. Coordinates become texels by the same functions
-- as in the sampler, so the two always agree.

local core = require "texcost.core"

local library = {}

local FILES = { "sampler/arithmetic.cuh", "sampler/axis.cuh", "header/device.cuh" }
local SPELLING = { TC_INLINE = "__device__ __forceinline__", TC_PLANNER = "TEXCOST_PLANNER" }

library.PREAMBLE = [[
#ifdef __CUDACC_RTC__
#define TEXCOST_PLANNER __device__ inline
#define TEXCOST_PER_MODULE extern "C"
#else
#define TEXCOST_PLANNER inline
#define TEXCOST_PER_MODULE namespace
#endif]]

local TYPES = [[
using u32 = unsigned;
using u64 = unsigned long long;
enum class Address { wrap, clamp, mirror, border };]]

---@type { name: string, text: string }[]?
local definitions

---@param name string under variants/
---@return string
local function read(name)
  return (assert(core.embedded("variants/" .. name)):gsub("TC_%u+", SPELLING))
end

---Each function and type with its comment. Of a host and a device version, the device's is first.
---@return { name: string, text: string }[]
local function read_definitions()
  local found, seen = {}, {}
  for _, file in ipairs(FILES) do
    for paragraph in read(file):gmatch("(.-)\n\n") do
      local code = ("\n" .. paragraph):gsub("\n//[^\n]*", "")
      local name = code:match("^[^(]-struct ([%w_]+)") or code:match("^\n[%a_][^(]-([%w_]+)%(")
      if name and not seen[name] then
        found[#found + 1], seen[name] = { name = name, text = paragraph }, true
      end
    end
  end
  return found
end

---@param code string
---@param used table<string, boolean> gets the names in it
local function note_names(code, used)
  for name in code:gsub("//[^\n]*", ""):gmatch("[%a_][%w_]*") do
    used[name] = true
  end
end

---The definitions that some code needs, in their order.
---@param code string
---@return string
function library.used_by(code)
  definitions = definitions or read_definitions()
  local used, texts = {}, {}
  note_names(code, used)
  for index = #definitions, 1, -1 do
    if used[definitions[index].name] then
      note_names(definitions[index].text, used)
      table.insert(texts, 1, definitions[index].text)
    end
  end
  return table.concat(texts, "\n\n")
end

---@return string the types that host and device code share
function library.types()
  return TYPES .. "\n\n" .. read("header/table.h"):match("#pragma once%s+(.-)%s*$")
end

---@param name string under variants/header/
---@return string all that is in its namespace
function library.whole(name)
  return (read("header/" .. name):match("namespace tc%s+{%s+(.-)%s+} // namespace tc"))
end

return library
