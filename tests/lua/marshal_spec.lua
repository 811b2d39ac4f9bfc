local bench = require "lua.script.bench"

local types, refuses = bench.types, bench.refuses

local function blob(declared, expression, files)
  return bench.pass(declared, expression, files).launches[1].args
end

local function array(item, count)
  return { kind = "array", name = "array", size = count * item.size, element = item, count = count }
end

-- Each field is { name, offset, type, bit_offset, bit_size }.
local function struct(size, ...)
  local fields = {}
  for i, f in ipairs { ... } do
    fields[i] = { name = f[1], offset = f[2], type = f[3], bit_offset = f[4], bit_size = f[5] }
  end
  return { kind = "struct", name = "S", size = size, fields = fields }
end

-- A random type, a Lua expression for a value of it, and the bytes that C would hold.
local function random_scalar()
  local size = 1 << math.random(0, 3)
  local kind = ({ "signed", "unsigned", "float" })[math.random(size >= 4 and 3 or 2)]
  return { kind = kind, name = kind, size = size }, function()
    local value = math.random(0, 1 << (8 * size - 2)) * (kind == "signed" and -1 or 1)
    local code = kind == "float" and (size == 4 and "f" or "d") or "i" .. size
    return tostring(value), string.pack("<" .. code, value)
  end
end

local function random_type(depth)
  if depth == 0 or math.random(4) == 1 then
    return random_scalar()
  end
  local is_array, members, size = math.random(2) == 1, {}, 0
  local declared, sample = random_type(depth - 1)
  for index = 1, math.random(4) do
    local gap = is_array and 0 or math.random(0, 5)
    if not is_array then
      declared, sample = random_type(depth - 1)
    end
    members[index] = { "f" .. index, size + gap, declared, gap = gap, sample = sample }
    size = size + gap + declared.size
  end
  return is_array and array(declared, #members) or struct(size, table.unpack(members)),
    function()
      local items, bytes = {}, ""
      for index, member in ipairs(members) do
        local text, packed = member.sample()
        if math.random(5) == 1 then
          packed = ("\0"):rep(#packed)
        else
          items[#items + 1] = ("%s = %s"):format(
            is_array and "[" .. index .. "]" or member[1],
            text
          )
        end
        bytes = bytes .. ("\0"):rep(member.gap) .. packed
      end
      return "{ " .. table.concat(items, ", ") .. " }", bytes
    end
end

describe("arguments", function()
  it("match C's bytes for random nested types", function()
    for seed = 1, 200 do
      math.randomseed(seed)
      local declared, sample = random_type(3)
      local text, bytes = sample()
      assert.equal(bytes, blob(declared, text).bytes, "seed " .. seed)
    end
  end)

  it("convert halves, enumerators, bit-fields and flat lists", function()
    local mode =
      { kind = "enum", name = "Mode", size = 1, enumerators = { { name = "B", value = 200 } } }
    assert.equal("\200", blob(mode, "'Mode::B'").bytes)
    refuses("did you mean 'B'?", blob, mode, "'C'")
    assert.equal("\0\x3e", blob({ kind = "float", name = "half", size = 2 }, "1.5").bytes)
    local bits = struct(4, { "a", 0, types.uchar, 0, 3 }, { "b", 0, types.int, 3, 7 })
    assert.equal(string.pack("<I4", 5 | 0x7e << 3), blob(bits, "{ a = 5, b = -2 }").bytes)
    refuses("from 0 to 7, found 8", blob, bits, "{ a = 8 }")
    local matrix = array(array(types.uchar, 2), 2)
    assert.equal("\1\2\3\0", blob(matrix, "{ 1, 2, 3 }").bytes)
    assert.equal("\0\1\2\3", blob(matrix, "function(x, y) return x + 2 * y end").bytes)
    assert.equal("abcd", blob(bits, "tc.file 'x.raw'", { ["x.raw"] = "abcd" }).bytes)
  end)

  it("patch handles and pointers, in structs and in raw bytes", function()
    local holder = struct(24, { "t", 8, types.texture }, { "p", 16, types.pointer })
    local t = "tc.texture { type = 'float', size = 4 }"
    local p = "tc.buffer { type = 'float', size = { 3, 2 } }:at(4)"
    local expected = {
      { offset = 16, kind = "buffer", index = 1, add = 516 },
      { offset = 8, kind = "texture", index = 1 },
    }
    assert.same(expected, blob(holder, ("{ t = %s, p = %s }"):format(t, p)).patches)
    local raw = ("tc.bytes(('x'):rep(24), { [8] = %s, [16] = %s })"):format(t, p)
    assert.same({ expected[2], expected[1] }, blob(holder, raw).patches)
  end)

  it("take anything that fits where only PTX's types are known", function()
    local word = { kind = "unsigned", name = ".u32", size = 4, ptx = true }
    assert.equal("\255\255\255\255", blob(word, "-1").bytes)
    word.size = 8
    assert.equal("texture", blob(word, "tc.texture { type = 'int', size = 1 }").patches[1].kind)
  end)

  local union = struct(4, { "i", 0, types.int }, { "x", 0, types.float })
  for _, case in ipairs {
    {
      types.uchar,
      "256",
      "argument 1 (p1) is unsigned char: expected a whole number from 0 to 255",
    },
    { types.int, "1.5", "found 1.5" },
    { types.size_t, "-1", "found -1" },
    { types.float, "1e39", "found 1e+39" },
    { types.size_t, "tc.buffer { type = 'int', count = 1 }", "found a buffer" },
    { types.texture, "tc.buffer { type = 'int', count = 1 }", "expected a texture or tc.null" },
    { types.pointer, "0", "expected a buffer" },
    { union, "{ i = 1, x = 2 }", "share their bytes" },
    { union, "{ j = 1 }", "unknown field 'j'" },
    { union, "tc.bytes 'abc'", "expected 4 bytes, found 3" },
    { array(types.int, 2), "{ 1, 2, 3 }", "expected up to 2 values, found 3" },
  } do
    it("refuse " .. case[2] .. " for " .. case[1].name, function()
      refuses(case[3], blob, case[1], case[2])
    end)
  end
end)
