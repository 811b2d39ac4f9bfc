-- However a captured value is spelt, it must give the recorded bytes again.
local values = require "texcost.capture.values"

local function evaluate(source)
  local tc = {
    bytes = function(bytes)
      return bytes
    end,
  }
  local environment = { tc = tc, string = string, table = table }
  return assert(load("return " .. source, source, "t", environment))()
end

local function random_word()
  local kinds = {
    "\0\0\0\0",
    string.pack("<f", math.random() * 100),
    string.pack("<i4", math.random(-9, 9)),
    string.pack("<I4", math.random(0, 0xffffffff)),
  }
  return kinds[math.random(#kinds)]
end

describe("a captured value", function()
  before_each(function()
    math.randomseed(8)
  end)

  it("keeps every byte of a struct", function()
    for _ = 1, 300 do
      local words = {}
      for index = 1, math.random(40) do
        words[index] = random_word():rep(math.random(2) == 1 and 1 or 5)
      end
      local bytes = table.concat(words):sub(1, -math.random(4))
      assert.equal(bytes, evaluate(values.bytes { bytes = bytes, references = {} }))
    end
  end)

  it("keeps every bit of a float, in the fewest digits", function()
    local function spell(bytes)
      return values.spell({ kind = "float", size = #bytes }, { bytes = bytes, references = {} })
    end
    local cases = { string.pack("<f", -0.0), string.pack("<f", 1 / 0), "\1\0\192\127", "\1\0\0\0" }
    for _ = 1, 1000 do
      table.insert(cases, random_word())
      table.insert(cases, random_word() .. random_word())
    end
    for _, bytes in ipairs(cases) do
      local value = evaluate(spell(bytes))
      local format = #bytes == 4 and "<f" or "<d"
      assert.equal(bytes, type(value) == "string" and value or string.pack(format, value))
    end
    assert.equal("0.1", spell(string.pack("<f", 0.1)))
  end)
end)
