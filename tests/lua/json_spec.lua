local failure = require "texcost.failure"
local json = require "texcost.result.json"

describe("JSON", function()
  it("is one line with sorted keys", function()
    local value = { b = { 1, 2.0, "x\ny" }, a = true, c = { z = false, n = 3 } }
    assert.equal('{"a":true,"b":[1,2.0,"x\\ny"],"c":{"n":3,"z":false}}', json.encode(value))
    assert.same(value, json.decode(json.encode(value)))
    assert.is_nil(getmetatable(json.decode("{}")))
  end)

  it("keeps every bit of a number, and its kind", function()
    math.randomseed(1)
    local numbers = { math.maxinteger, math.mininteger, 0, -0.0, 1e15, 1e21, 5e-324, 0.1, 2 ^ 53 }
    for _ = 1, 2000 do
      local float = string.unpack("d", string.pack("j", math.random(0)))
      numbers[#numbers + 1] = json.is_finite(float) and float or math.random(0)
    end
    for place, decoded in ipairs(json.decode(json.encode(numbers))) do
      assert.equal(("%q"):format(numbers[place]), ("%q"):format(decoded))
    end
    assert.equal("0.1", json.encode(0.1))
  end)

  it("writes null for a number that is not finite", function()
    assert.equal("[null,null,null]", json.encode { 0 / 0, math.huge, -math.huge })
  end)

  it("keeps every ASCII character, and mends invalid UTF-8", function()
    for byte = 0, 127 do
      assert.equal(string.char(byte), json.decode(json.encode(string.char(byte))))
    end
    assert.equal("caf\u{FFFD} é", json.decode(json.encode("caf\xE9 é")))
  end)

  it("keeps any bytes, if asked to", function()
    for byte = 128, 255 do
      local text = ("\xC2%c\xE2\x80%c\n"):format(byte, byte)
      assert.same({ [text] = { text } }, json.decode(json.encode({ [text] = { text } }, true)))
    end
  end)

  it("raises a failure for damaged text", function()
    for _, text in ipairs { "", '{"a":', "[1] 2" } do
      local ok, thrown = failure.try(json.decode, text)
      assert.is_false(ok)
      assert.matches("^damaged JSON", thrown.message)
    end
  end)
end)
