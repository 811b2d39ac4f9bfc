-- What `texcost capture` writes for each kind of descriptor, and that `run` takes it.
local fake = require "fake"
local measured = require "support.measured"
local recorded = require "support.recorded"

-- In the recording `kinds`: a float texture of 16x8 with three levels, and a volume of uchar4.
local LEVELS = "(memory=mipmaps[^\n]-)flags=2\tanisotropy=[^\n]*"
local VOLUME = "format=1\ttype=uchar4\treading="
  .. "(.-address=3,3,3\tfilter=1\tmip_filter=0\t)flags=0(.-)border=[%d,]+"

local function bits(value)
  return (string.unpack("<I4", string.pack("<f", value)))
end

local function levels(given)
  local view = "view=%d\tview_format=%d\tview_type=%s\tview_width=%d\tview_height=%d"
    .. "\tfirst_level=%d\tlast_level=%d\tfirst_layer=0\tlast_layer=0"
  view = view:format(given.view and 1 or 0, table.unpack(given.view or { 0, "", 0, 0, 0, 0 }))
  local modes = ("flags=%d\tanisotropy=%d\tbias=%d\tmin_level=%d\tmax_level=%d"):format(
    given.flags or 2,
    given.anisotropy or 0,
    bits(given.bias or 0),
    bits(given.low or 0),
    bits(given.high or 99)
  )
  return { launch = { LEVELS, "%1" .. modes .. "\tborder=0,0,0,0\t" .. view } }
end

local UCHAR4 = { 1, "uchar4", "" }

-- A format is the driver's number, and the type and the reading that the library gives it.
local function volume(format, flags, border)
  local described = ("format=%d\ttype=%s\treading=%s"):format(table.unpack(format))
  return {
    launch = {
      VOLUME,
      ("%s%%1flags=%d%%2border=%d,0,0,0"):format(described, flags, border or 0),
    },
  }
end

local function assert_has(text, part)
  assert.matches(part, text, 1, true)
end

local function assert_written(part, changes)
  local script, out, case = recorded.written("kinds", changes)
  assert_has(script, part)
  return out, case
end

local function assert_refused(part, changes)
  local run = recorded.capture("kinds", changes)
  assert.equal(2, run.status, run.stderr)
  assert_has(run.stderr, part)
end

local function texels_of(out, file)
  return out:read(file):sub((select(2, string.unpack("<s2", out:read(file), 9))))
end

describe("a captured texture", function()
  it("keeps its anisotropy, bias, clamps and exact trilinear filter", function()
    assert_written(
      "anisotropy = 16, level_bias = -0.5, level_clamp = { 0.25, 2.0 }, exact_trilinear = true",
      levels { flags = 0x22, anisotropy = 64, bias = -0.5, low = 0.25 }
    )
  end)

  it("keeps the levels that a clamp hides, and gets a finding", function()
    local _, case = assert_written("level_clamp = { 0.0, 0.0 }", levels { high = 0 })
    assert_has(measured.finding(case, "unreachable-levels").message, "some of the 3 are never read")
  end)

  it("is sRGB only where that changes its values", function()
    assert_written('read = "normalized", srgb = true', volume(UCHAR4, 0x10))
    assert.not_matches("srgb", (recorded.written("kinds", levels { flags = 0x12 })))
  end)

  it("with levels wraps only if it has the flag for normalised coordinates", function()
    assert_written('mip_filter = "linear", address = "wrap"', levels {})
    assert.not_matches("wrap", (recorded.written("kinds", levels { flags = 0 })))
  end)

  it("of a normalised or packed format is read as floats, whatever its flags", function()
    assert_written('read = "normalized"', volume({ 0xc2, "uchar4", "normalized" }, 1))
    assert_written('type = "char4"', volume({ 0xc8, "char4", "normalized" }, 0))
    assert_written('type = "rgb10a2", size = { 4, 3, 5 }', volume({ 0x50, "rgb10a2", "" }, 1))
  end)

  it("has its border brought into range, as the hardware does", function()
    assert_written("border = { 1.0, 0.0, 0.0, 0.0 }", volume(UCHAR4, 0, bits(255)))
    assert_written("border = { 0.0, 0.0, 0.0, 0.0 }", volume(UCHAR4, 0, bits(0 / 0)))
  end)

  it("is what its view shows", function()
    local out = assert_written(
      'type = "half2", size = { 8, 4 }, levels = 2',
      levels { view = { 0x14, "half2", 16, 8, 1, 2 } }
    )
    assert.equal(recorded.read "kinds/array-3", texels_of(out, "texture1.npy"))
    assert_written(
      'type = "float", size = { 16, 8 }, levels = 1',
      levels { view = { 0, "", 16, 8, 0, 0 } }
    )
  end)

  it("is refused, with the cause, if its format or its view makes no sense", function()
    assert_refused("a video format, or an unknown one (0xb0)", volume({ 0xb0, "", "" }, 0))
    assert_refused(
      "a view of an unknown format (0x23)",
      levels { view = { 0x23, "", 16, 8, 0, 0 } }
    )
    assert_refused(
      "a view of levels that its array lacks",
      levels { view = { 0, "", 16, 8, 3, 4 } }
    )
    assert_refused(
      "16x8 uint2 over an array of 16x8 float",
      levels { view = { 0x19, "bc1", 64, 32, 0, 0 } }
    )
  end)
end)

describe("capture on the fake GPU", function()
  local function replayed(mode, part)
    local run, out = fake.capture { fake.program "descriptors", mode }
    assert.equal(0, run.status, run.stdout .. run.stderr)
    assert_has(out:read("experiment.lua"):gsub("%s+", " "), part)
    local outcome, case = fake.replay(out)
    assert.equal("passed", outcome, measured.explain(case))
    assert.is_table(case.cost, measured.explain(case))
    return texels_of(out, "texture1.npy"), case
  end

  -- The program's arrays hold bytes that count up.
  local function counting(first, count)
    local bytes = {}
    for index = 1, count do
      bytes[index] = string.char((first + index - 1) % 256)
    end
    return table.concat(bytes)
  end

  it("saves the blocks of a compressed array", function()
    local texels = replayed("blocks", 'type = "bc1", size = { 10, 6 }, srgb = true')
    assert.equal(counting(0, 3 * 2 * 8), texels)
  end)

  it("saves the layers of a compressed view", function()
    local texels = replayed("view", 'type = "bc5s", size = { 12, 8 }, layers = 2')
    assert.equal(counting(3 * 2 * 16, 2 * 3 * 2 * 16), texels)
  end)

  it("keeps the wrap of a cubemap's zeroed descriptor, and a seamless one", function()
    replayed("cube", 'cubemap = true, address = "wrap", read = "normalized"')
    replayed("seamless", "seamless = true")
  end)

  it("names the driver's packed, normalised and viewed formats", function()
    replayed("packed", 'type = "rgb10a2"')
    replayed("signed", 'type = "char4", size = { 2, 2 }, read = "normalized"')
    replayed("halves", 'type = "half2"')
  end)

  it("measures integers that are fetched as floats", function()
    local _, case = replayed("bits", 'type = "uint"')
    assert.is_table(measured.finding(case, "texel-mismatch"))
  end)
end)
