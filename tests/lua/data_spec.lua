local bench = require "lua.script.bench"
local expect = require "texcost.data.expect"
local save = require "texcost.data.save"
local scratch = require "support.scratch"

local buffer, texture, values, refuses = bench.buffer, bench.texture, bench.values, bench.refuses

local function npy(dtype, shape, bytes, fortran)
  local text = "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n"
  return "\x93NUMPY\1\0"
    .. string.pack("<s2", text:format(dtype, fortran or "False", shape))
    .. bytes
end

local function png_chunk(body)
  local crc = 0xffffffff
  for i = 1, #body do
    crc = crc ~ body:byte(i)
    for _ = 1, 8 do
      crc = crc >> 1 ~ (crc & 1) * 0xedb88320
    end
  end
  return string.pack(">I4", #body - 4) .. body .. string.pack(">I4", crc ~ 0xffffffff)
end

-- `rows` has a filter byte before each row, and is stored without compression.
local function png(width, height, bits, colour, rows, interlace)
  local a, b = 1, 0
  for i = 1, #rows do
    a = (a + rows:byte(i)) % 65521
    b = (b + a) % 65521
  end
  local stored = string.pack("<I2I2", #rows, #rows ~ 0xffff) .. rows .. string.pack(">I2I2", b, a)
  return "\x89PNG\r\n\x1a\n"
    .. png_chunk("IHDR" .. string.pack(">I4I4BBxxB", width, height, bits, colour, interlace or 0))
    .. png_chunk("IDAT\x78\1\1" .. stored)
    .. png_chunk("IEND")
end

describe("data", function()
  it("comes from numbers, lists, functions and bytes", function()
    assert.same({ 7, 7, 7, 7 }, values(buffer "type = 'short2', count = 2, data = 7", "i2"))
    assert.same({ 1, 2, 3 }, values(buffer "type = 'double3', data = { 1, 2, 3 }", "d"))
    assert.equal("abc", bench.drain(buffer "data = tc.bytes 'abc'"))
    local data = "data = function(x, y, z) return x, 2 * y + z end"
    local made = texture("type = 'uchar2', size = { 2, 1, 2 }, " .. data)
    assert.same({ 0, 0, 1, 0, 0, 1, 1, 1 }, values(made, "B"))
    assert.is_nil(buffer("type = 'float', count = 1").open)
  end)

  it("round-trips every half, and rounds ties to even", function()
    local half, double = { kind = "float", bits = 16 }, { kind = "float", bits = 64 }
    local convert = bench.core.convert_scalars
    for bits = 0, 0x7c00 do
      local bytes = string.pack("<I2I2", bits, bits | 0x8000)
      assert(convert(double, half, convert(half, double, bytes)) == bytes, bits)
    end
    local made = buffer "type = 'half', data = { 2049, 2051, 2^-24, 65504 }"
    assert.same({ 0x6800, 0x6802, 1, 0x7bff }, values(made, "I2"))
  end)

  it("names the line of a mistake that shows while streaming", function()
    local function verify(body)
      local _, extras =
        buffer("type = 'uchar', count = 300,\ndata = function(x)\n" .. body .. " end")
      extras.verify()
    end
    refuses("test.lua:2: the data function at (256, 0, 0)", verify, "return x")
    refuses("test.lua:3: attempt to index", verify, "return x.y")
  end)

  it("refuses lists of the wrong length or range", function()
    refuses("list of 4 numbers", texture, "type = 'float2', size = 2, data = { 1, 2 }")
    refuses(
      "item 2: expected a whole number",
      texture,
      "type = 'char', size = 2, data = { 1, 0.5 }"
    )
  end)
end)

describe("random data", function()
  it("is uniform over its range", function()
    local counts = {}
    local made = buffer "type = 'char', count = 50000, data = tc.random { min = -2, max = 2 }"
    for _, value in ipairs(values(made, "b")) do
      counts[value + 3] = (counts[value + 3] or 0) + 1
    end
    assert.equal(5, #counts)
    for _, count in pairs(counts) do
      assert.near(10000, count, 400)
    end
    for code, name in pairs { f = "float", d = "double" } do
      local sum = 0
      for _, value in
        ipairs(
          values(buffer(("type = '%s', count = 50000, data = tc.random()"):format(name)), code)
        )
      do
        assert(value >= 0 and value < 1)
        sum = sum + value
      end
      assert.near(0.5, sum / 50000, 0.005)
    end
    assert.equal(
      0x3bff,
      math.max(table.unpack(values(texture "type = 'half', size = 50000", "I2")))
    )
  end)

  it("differs between objects, unless they share a seed, and repeats", function()
    local function pair(random)
      local one = "tc.texture { type = 'uint', size = 64, data = " .. random .. " }"
      local list = ("tc.buffer { type = 'texture', data = { %s, %s } }"):format(one, one)
      local made = bench.pass(bench.types.pointer, list)
      assert.same({ offset = 8, kind = "texture", index = 2 }, made.buffers[1].patches[2])
      assert.equal(bench.drain(made.textures[1]), bench.drain(made.textures[1]))
      return bench.drain(made.textures[1]), bench.drain(made.textures[2])
    end
    assert.not_equal(pair "tc.random {}")
    assert.equal(pair "tc.random { seed = 3 }")
  end)
end)

describe("a data file", function()
  local function read(name, bytes, fields)
    local made = texture(("data = tc.file '%s', %s"):format(name, fields or ""), { [name] = bytes })
    return { made.label, bench.drain(made) }
  end

  it("may be .npy, of either byte order and any width", function()
    local big, little = string.pack(">I2I2", 1, 2), string.pack("<I2I2", 1, 2)
    assert.same({ "ushort 2x1 point", little }, read("a.npy", npy(">u2", "1, 2", big)))
    local wide = npy("<f8", "1,", string.pack("<d", 0.5))
    assert.same({ "float 1 point", string.pack("<f", 0.5) }, read("a.npy", wide))
    local cube = npy("|u1", "3, 1, 2", "abcdef")
    assert.equal("uchar2 1x3 point", read("a.npy", cube, "type = 'uchar2'")[1])
    assert.equal("uchar 2x1 3 layers point", read("a.npy", cube, "layers = 3")[1])
  end)

  it("may be .npy in Fortran order", function()
    assert.same(
      { "uchar 3x2 point", "acebdf" },
      read("a.npy", npy("|u1", "2, 3", "abcdef", "True"))
    )
    local cube = npy(">u2", "2, 1, 2", "aAbBcCdD", "True")
    assert.same({ "ushort 2x1x2 point", "AaCcBbDd" }, read("a.npy", cube))
  end)

  it("may be .npy in Fortran order, and larger than one slab", function()
    local column, rows = {}, {}
    for y = 1, 35 do
      column[y], rows[y] = ("%8d"):format(y), ("%8d"):format(y):rep(65535) .. "the last"
    end
    local stored = table.concat(column):rep(65535) .. ("the last"):rep(35)
    local made =
      buffer("data = tc.file 'a.npy'", { ["a.npy"] = npy("<u8", "35, 65536", stored, "True") })
    assert.is_true(table.concat(rows) == bench.drain(made))
  end)

  it("may be complex .npy, as two channels", function()
    local pairs_of = string.pack(">dddd", 1, 2, 3, 4)
    local floats = string.pack("<ffff", 1, 2, 3, 4)
    assert.same({ "float2 2 point", floats }, read("a.npy", npy(">c16", "2,", pairs_of)))
    local square = npy("<c8", "2, 2", "re_aim_are_bim_bre_cim_cre_dim_d", "True")
    assert.same({ "float2 2x2 point", "re_aim_are_cim_cre_bim_bre_dim_d" }, read("a.npy", square))
  end)

  it("may be an H x W x 3 .npy, which gains an opaque alpha", function()
    -- Large enough for pixels to lie across the pieces of a stream.
    local image = npy("|u1", "200, 300, 3", ("rgb"):rep(60000))
    for _, fields in ipairs { "", "type = 'uchar4'", "size = { 300, 200 }" } do
      assert.same({ "uchar4 300x200 point", ("rgb\255"):rep(60000) }, read("a.npy", image, fields))
    end
    assert.equal("uchar 3x300x200 point", read("a.npy", image, "type = 'uchar'")[1])
    assert.equal("uchar 3x3x3 point", read("a.npy", npy("|u1", "3, 3, 3", ("x"):rep(27)))[1])
    local colour = npy("<f8", "1, 1, 3", string.pack("<ddd", 0, 0.5, 2))
    assert.equal(string.pack("<ffff", 0, 0.5, 2, 1), read("a.npy", colour, "type = 'float4'")[2])
  end)

  it("may be a PGM with a comment straight after the largest value", function()
    assert.equal("ab", read("a.pgm", "P5\n2 1\n255# note\nab")[2])
    assert.equal("ab", read("a.pgm", "P5\r\n2 1\r\n255# note\r\nab")[2])
    assert.equal("\1\2", read("a.pgm", "P2 2 1 255# 7 8\n1 2")[2])
    refuses("header is damaged", read, "a.pgm", "P5 2 1 255xab")
  end)

  it("may be PFM, whose rows come bottom first", function()
    local top_first = { "float 2x2 point", string.pack("<ffff", 3, 4, 1, 2) }
    assert.same(top_first, read("a.pfm", "Pf\n2 2\n-1.0\n" .. string.pack("<ffff", 1, 2, 3, 4)))
    assert.same(top_first, read("a.pfm", "Pf\n2 2\n1\n" .. string.pack(">ffff", 1, 2, 3, 4)))
    local colour = read("a.pfm", "PF\n1 1\n-0.5\n" .. string.pack("<fff", 5, 6, 7))
    assert.same({ "float4 1x1 point", string.pack("<ffff", 5, 6, 7, 1) }, colour)
    local files = { ["a.pfm"] = "Pf\n1 2\n-1\n" .. string.pack("<ff", 1, 2) }
    assert.same({ 2, 1 }, values(buffer("data = tc.file 'a.pfm'", files), "f"))
    local tall = "Pf\n1 40000\n-1\n" .. ("down"):rep(39999) .. "top!"
    assert.is_true("top!" .. ("down"):rep(39999) == read("a.pfm", tall)[2])
  end)

  it("may be a PNG with a grey palette, as one channel or four", function()
    local function with_palette(colours)
      local image = png(2, 1, 8, 3, "\0\1\0")
      return image:sub(1, 33) .. png_chunk("PLTE" .. colours) .. image:sub(34)
    end
    assert.same({ "uchar 2x1 point", "ba" }, read("a.png", with_palette "aaabbb", "type = 'uchar'"))
    assert.same({ "uchar4 2x1 point", "bbb\255aaa\255" }, read("a.png", with_palette "aaabbb"))
    refuses("the image 3", read, "a.png", with_palette "aaabbc", "type = 'uchar'")
  end)

  it("may be PGM or PPM", function()
    assert.same({ "uchar 2x1 point", "\n " }, read("a.pgm", "P5\n# note\n2 1\n255\n\n "))
    assert.same({ "uchar 2x1 point", "ab" }, read("a.pgm", "P5\r\n2 1\r\n255\r\nab"))
    assert.same({ "ushort 1x1 point", "\2\1" }, read("a.pgm", "P5 1 1 65535 \1\2"))
    assert.same({ "uchar4 1x1 point", "\1\2\3\255" }, read("a.ppm", "P3 1 1 255\n1 2 3\n"))
    assert.equal(string.pack("<f", 9), read("a.pgm", "P5 1 1 255 \9", "type = 'float'")[2])
  end)

  it("may be a plain PGM with a byte-order mark, or a binary one with a last line break", function()
    assert.equal("\1\2", read("a.pgm", "\u{FEFF}P2\r\n2 1\r\n255\r\n1 2\r\n")[2])
    assert.equal("ab", read("a.pgm", "P5\n2 1\n255\nab\n")[2])
  end)

  it("is refused if it is a PGM whose pixels would be shifted or left out", function()
    for _, rest in ipairs { "\r\nab\r\n", " \nab", "\n# note\nab" } do
      refuses("could be part of the header", read, "a.pgm", "P5\n2 1\n255" .. rest)
    end
    refuses("more than the 2 values", read, "a.pgm", "P2 2 1 255 1 2 3 4")
    refuses("2.5 does not fit uchar", read, "a.pgm", "P2 2 1 255 1 2.5")
  end)

  it("may be PNG", function()
    assert.same({ "ushort 1x2 point", "\2\1\4\3" }, read("a.png", png(1, 2, 16, 0, "\0\1\2\0\3\4")))
    assert.same({ "uchar4 1x1 point", "rgb\255" }, read("a.png", png(1, 1, 8, 2, "\0rgb")))
    assert.equal("abcd", read("a.png", png(2, 2, 8, 0, "\0a\0b\0cd", 1))[2])
  end)

  it("is refused with the cause", function()
    refuses("dtype '<U2'", read, "a.npy", npy("<U2", "1,", "12345678"))
    refuses("cut short", read, "a.npy", npy("|u1", "9,", "a"))
    refuses("found 3x2", read, "a.npy", npy("|u1", "2, 3", "abcdef"), "size = { 2, 3 }")
    refuses("does not fit char", read, "a.npy", npy("|u1", "1,", "\200"), "type = 'char'")
    refuses(
      "expected 8 bytes for 2 of float, found 3",
      read,
      "a.raw",
      "abc",
      "type = 'float', size = 2"
    )
    refuses("damaged", read, "a.png", png(1, 1, 8, 0, "\0a"):sub(1, 45))
    refuses("No such file", texture, "data = tc.file 'absent.raw'")
  end)

  it("is read or refused, whatever happens to its header", function()
    local failure = require "texcost.failure"
    local samples = { ["a.npy"] = npy("<u2", "2, 2", "abcdefgh"), ["a.pgm"] = "P5 2 2 255 abcd" }
    for name, good in pairs(samples) do
      for position = 1, #good do
        for _, filler in ipairs { "", "0", "99999999999999999999" } do
          local ok, problem =
            failure.try(read, name, good:sub(1, position - 1) .. filler .. good:sub(position + 1))
          assert(ok or problem.kind == "input", not ok and problem.message)
        end
      end
    end
  end)
end)

describe("a named buffer", function()
  local function holding(bytes)
    return function(_, offset, count)
      return bytes:sub(offset + 1, offset + count)
    end
  end

  it("is saved as .npy without its padding", function()
    local made, extras =
      buffer "name = 'out', type = 'uchar2', size = { 1, 3 }, data = { 1, 2, 3, 4, 5, 6 }"
    local folder = scratch.new()
    save.buffers(extras.buffers, folder:path "a/b", holding(bench.drain(made)), 0)
    local saved = folder:read "a/b/out.npy"
    assert.matches("'descr': '|u1', 'fortran_order': False, 'shape': (3, 1, 2)", saved, 1, true)
    assert.equal("\n\1\2\3\4\5\6", saved:sub(128))
    assert.same({}, expect.compare(extras.buffers, error))
    refuses("name: expected", buffer, "name = '../x', type = 'int', count = 1")
  end)

  it("is compared with what it should hold", function()
    local _, extras = buffer "name = 'out', type = 'float', count = 2, expect = { 1, 2 }"
    for last, outcome in pairs {
      [2] = { true, "bit%-equal" },
      [2.000001] = { true, "within rounding" },
      [2.01] = { false, "differs in 1 of 2" },
      [math.huge] = { false, "differs" },
    } do
      local result = expect.compare(extras.buffers, holding(string.pack("<ff", 1, last)))[1]
      assert.equal(outcome[1], result.matches)
      assert.matches(outcome[2], result.detail)
    end
  end)

  it("does not excuse a wrong buffer because another is racy", function()
    local racy = { matches = false, detail = "a differs", is_racy = true }
    local wrong = { matches = false, detail = "b differs" }
    assert.equal("not-checkable", (expect.judge { racy }))
    assert.equal("failed", (expect.judge { racy, wrong }))
    assert.equal("failed", (expect.judge { wrong, racy }))
  end)
end)
