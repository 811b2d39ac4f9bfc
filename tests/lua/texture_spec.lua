local bench = require "lua.script.bench"

local texture, values, refuses = bench.texture, bench.values, bench.refuses

describe("a texture", function()
  it("has the documented defaults", function()
    local made = texture "type = 'uchar4', size = { 4, 2 }"
    assert.equal(32, #bench.drain(made))
    assert.is_string(made.identity)
    made.open, made.identity = nil, nil
    assert.same({
      label = "uchar4 4x2 point",
      where = "test.lua:1",
      kind = "unsigned",
      bits = 8,
      channels = 4,
      memory = "array",
      size = { 4, 2 },
      layers = 0,
      cubemap = false,
      levels = 0,
      filter = "point",
      mip_filter = "point",
      address = { "clamp", "clamp", "clamp" },
      border = { 0, 0, 0, 0 },
      normalized = false,
      read = "element",
    }, made)
  end)

  it("pads the rows of pitched memory", function()
    local made, plan = texture "type = 'float', size = { 15, 2 }, memory = 'pitch', data = 1"
    assert.same({ 1, 0, 512 }, { made.buffer, made.offset, made.pitch })
    local row = string.pack("<f", 1):rep(15) .. ("\0"):rep(452)
    assert.equal(row .. row, bench.drain(plan.buffers[1]))
  end)

  it("views a buffer, whose type and size it takes", function()
    local made = texture "buffer = tc.buffer { type = 'int', count = 200 }, offset = 512"
    assert.same({ "linear", "signed", { 72 } }, { made.memory, made.kind, made.size })
  end)

  it("clamps the axes that it does not have, unless they are given", function()
    for fields, modes in pairs {
      ["size = 8, address = 'border'"] = { "border", "clamp", "clamp" },
      ["size = 8, layers = 2, address = { 'wrap' }"] = { "wrap", "clamp", "clamp" },
      ["size = 8, address = { 'clamp', 'border' }"] = { "clamp", "border", "clamp" },
      ["size = { 8, 1 }, address = 'border'"] = { "border", "border", "clamp" },
      ["size = { 2, 2, 2 }, address = { 'wrap', 'border' }"] = { "wrap", "border", "border" },
    } do
      assert.same(modes, texture("type = 'float', " .. fields).address, fields)
    end
  end)

  it("keeps the border that a captured 1D texture has on y", function()
    local element, sampling = require "texcost.data.element", require "texcost.script.sampling"
    local CLAMP, BORDER, ONE = 1, 3, 0x3f800000
    local function captured(x, y, layers)
      local fact =
        { memory = "array", flags = 0, filter = 1, address = { x, y, y }, border = { ONE } }
      fact.anisotropy, fact.bias, fact.min_level, fact.max_level = 0, 0, 0, 0
      return sampling.from_driver(
        fact,
        { element = element.named "float", size = { 8 }, layers = layers }
      )
    end
    assert.same({ "border", "border" }, captured(BORDER, BORDER).address)
    assert.same({ "clamp", "border" }, captured(CLAMP, BORDER).address)
    assert.same({ 1 }, captured(CLAMP, BORDER).border)
    assert.equal("border", captured(BORDER, CLAMP).address)
    assert.equal("border", captured(BORDER, BORDER, 2).address)
  end)

  it("encodes the border as the fetch returns it", function()
    assert.same(
      { 0xffffffff, 2, 0, 0 },
      texture("type = 'char2', size = 1, border = { -1, 2 }").border
    )
    assert.equal(0x3f000000, texture("type = 'half', size = 1, border = 0.5").border[4])
  end)

  it("box-filters each layer's levels, and loses no texel of an odd axis", function()
    local data = "data = function(x, layer) return x + 10 * layer end"
    local made = texture("type = 'float', size = 5, layers = 2, levels = 3, " .. data)
    local expected = { 0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 0.5, 3, 10.5, 13, 1.75, 11.75 }
    assert.same(expected, values(made, "f"))
  end)

  it("filters a level that spans several pieces", function()
    local data = "data = function(_, y) return y end"
    local all = values(texture("type = 'float', size = { 512, 1025 }, levels = 2, " .. data), "f")
    assert.equal(512 * 1025 + 256 * 512, #all)
    assert.same({ 600.5, 1023 }, { all[512 * 1025 + 256 * 300 + 1], all[#all] })
  end)

  it("takes explicit levels", function()
    local made = texture "type = 'uchar', size = 2, levels = 2, data = { levels = { { 1, 2 }, 9 } }"
    assert.equal("\1\2\9", bench.drain(made))
  end)

  it("counts a compressed type's data in blocks, and makes each level alike", function()
    local made = texture "type = 'bc1', size = { 10, 4 }, levels = 3, data = 7, read = 'normalized'"
    assert.equal(("\7\0\0\0"):rep(2 * (3 + 2 + 1)), bench.drain(made))
    assert.same({ "bc1", 32, 2, { 10, 4 } }, { made.packing, made.bits, made.channels, made.size })
  end)

  it("hands over its level settings as bits, and names the costly ones", function()
    local made = texture [[type = 'uchar', size = { 4, 4 }, levels = 2, read = 'normalized',
      cubemap = true, seamless = true, srgb = true, anisotropy = 8,
      level_bias = -1, level_clamp = { 0, 1 }]]
    assert.same({ 0xbf800000, { 0, 0x3f800000 } }, { made.level_bias, made.level_clamp })
    assert.equal("uchar 4x4 cubemap 2 levels point sRGB 8x anisotropic seamless", made.label)
  end)

  it("is no surface if it is compressed", function()
    local surface = "tc.surface(tc.texture { type = 'bc7', size = { 4, 4 } })"
    refuses("can only be fetched from", bench.pass, bench.types.surface, surface)
  end)

  local floats = "buffer = tc.buffer { type = 'float', count = 150 }"
  for fields, words in pairs {
    ["type = 'uchar', size = 4, filter = 'linear'"] = 'read = "normalized", or filter = "point"',
    [floats .. ", size = { 15, 4 }, pitch = 60"] = "alignment, 32; the next valid pitch is 64",
    [floats .. ", offset = 4"] = "the next valid offset is 512",
    [floats .. ", size = 151"] = "ends at byte 604, but its buffer has 600",
    ["type = 'float', size = (1 << 28) + 1, memory = 'linear'"] = "268435456, found 268435457",
    ["type = 'float', size = { 1 << 40, 1 << 40 }"] = "the limit is 2^40",
    ["type = 'bc6h', size = { 4, 4 }"] = "There are also bc1, bc2",
    ["type = 'bc1', size = 4"] = "two or three extents",
    ["type = 'bc1', size = { 4, 4 }, memory = 'pitch'"] = 'bc1 needs memory = "array"',
    ["type = 'bc1', size = { 4, 4 }, data = tc.bytes('x')"] = "expected 8 bytes, found 1",
    ["type = 'bc1', size = { 4, 4 }, levels = 2, data = { 1, 2 }"] = "bc1 cannot be filtered",
    ["type = 'float', size = 4, anisotropy = 17"] = "from 1 to 16",
    ["type = 'float', size = 4, level_bias = 0 / 0"] = "level_bias: expected a number within",
    ["type = 'float', size = 4, level_clamp = 2"] = "{ lowest, highest }",
    ["type = 'float', size = 4, level_clamp = { -1, 2 }"] = "from 0 to 1000, found -1",
    ["type = 'float', size = 4, seamless = true"] = "seamless needs cubemap",
    ["type = 'float3', size = 4"] = "use float4",
    ["type = 'flaot2', size = 4"] = "did you mean 'float'?",
    ["type = 'int', size = 4, read = 'normalized'"] = "8 and 16-bit",
    ["type = 'float', size = { 4, 2 }, cubemap = true"] = "square",
    ["type = 'float', size = 4, levels = 4"] = "at most 3, found 4",
    ["type = 'float', size = 4, layers = 2, memory = 'linear'"] = 'needs memory = "array"',
    ["type = 'float',\nsize = 4,\naddress = 'repeat'"] = "test.lua:3: tc.texture: address",
  } do
    it("reports " .. words, function()
      refuses(words, texture, fields)
    end)
  end
end)

describe("the table of a texture's fields", function()
  local utils = require "pl.utils"

  local function annotated(file, class)
    local block = assert(utils.readfile(file)):match("@class " .. class .. "\n(.-\n)\n")
    local names = {}
    for name in block:gmatch("@field (%S+)") do
      names[name] = true
    end
    return names
  end

  it("agrees with the annotations for editors and with the manual", function()
    local names, manual = {}, assert(utils.readfile("docs/reference/experiments.md"))
    for _, name in ipairs(require("texcost.script.texture").FIELDS) do
      names[name] = true
      assert(manual:find("`" .. name .. "`", 1, true), "the manual lacks " .. name)
    end
    assert.same(names, annotated("lua/texcost/init.lua", "tc.TextureSpec"))
  end)

  it("gives the harness only sampling fields that the plan declares", function()
    local declared = annotated("lua/meta/core.lua", "texcost.TexturePlan")
    for _, field in ipairs(require("texcost.script.sampling").FIELDS) do
      assert(declared[field.name], "texcost.TexturePlan lacks " .. field.name)
    end
  end)
end)
