-- TIFF, NIfTI, NRRD and MetaImage files. Those that are named ramp* in the fuzzers' corpus were
-- written by tifffile, nibabel, pynrrd and SimpleITK, and hold 4x3x2 ushorts from 1000 up.
local bench = require "lua.script.bench"
local dir = require "pl.dir"
local files = require "support.data_files"
local utils = require "pl.utils"

local read, refuses = files.read, bench.refuses

local function ramp(code, first, step)
  local values = {}
  for index = 0, 23 do
    values[index + 1] = string.pack(code, (first or 1000) + index * (step or 1))
  end
  return table.concat(values)
end

local RAMP = { "ushort 4x3x2 point", ramp "<I2" }

local function corpus(name)
  return assert(utils.readfile("tests/fuzz/corpus/" .. name, true))
end

local function patched(bytes, offset, code, ...)
  local patch = string.pack(code, ...)
  return bytes:sub(1, offset) .. patch .. bytes:sub(offset + #patch + 1)
end

-- An uncompressed TIFF file of `count` pages of 4x3 ushorts. RAMP's pixels follow the header.
local function tiff(description, count, second)
  local text = description .. "\0" .. (second or "") .. "\0"
  local bytes = "II*\0" .. string.pack("<I4", 56 + #text) .. RAMP[2] .. text
  for page = 1, count do
    local tags = { { 256, 4 }, { 257, 3 }, { 258, 16 }, { 262, 1 }, { 270, 56 } }
    tags[6], tags[7] = { 273, 8 + (page - 1) % 2 * 24 }, { 279, 24 }
    bytes = bytes .. string.pack("<I2", #tags)
    for _, tag in ipairs(tags) do
      local is_text = tag[1] == 270
      local length = is_text and #description + 1 or 1
      bytes = bytes .. string.pack("<I2I2I4I4", tag[1], is_text and 2 or 4, length, tag[2])
    end
    bytes = bytes .. string.pack("<I4", page < count and #bytes + 4 or 0)
  end
  return bytes
end

-- OME's XML, with a series for each of its arguments: the depth, and then the TiffData elements.
local function ome(...)
  local image = '<Image><Pixels DimensionOrder="XYZCT" SizeC="1" SizeZ="%d">%s</Pixels></Image>'
  local text = '<?xml version="1.0"?><OME xmlns="ome">'
  for _, series in ipairs { ... } do
    text = text .. image:format(series[1], series[2] or "<TiffData/>")
  end
  return text .. "</OME>"
end

describe("a volume that another program wrote", function()
  for _, format in ipairs { "tiff", "nifti", "nrrd", "metaimage" } do
    local paths = dir.getfiles("tests/fuzz/corpus/" .. format, "*ramp*")
    assert(#paths > 0)
    for _, path in ipairs(paths) do
      local name = path:match("[^/]*$")
      local bytes = corpus(format .. "/" .. name)

      it(("is read from %s, under any name"):format(name), function()
        assert.same(RAMP, read(name, bytes))
        assert.same(RAMP, read("volume.dat", bytes))
        assert.equal(RAMP[2], bench.drain(bench.buffer("data = tc.file 'v'", { v = bytes })))
      end)

      it(("is refused if %s is cut in half"):format(name), function()
        refuses(name .. ": ", read, name, bytes:sub(1, #bytes // 2))
      end)
    end
  end
end)

describe("a TIFF file", function()
  it("has its planes interleaved", function()
    local image = read("a.tif", corpus "tiff/planar.tif")
    assert.same({ "uchar4 2x1 point", "\0\2\4\255\1\3\5\255" }, image)
  end)

  it("has its thumbnails left out, and is refused if other pages differ", function()
    assert.same(
      { "ushort 4x3 point", RAMP[2]:sub(1, 24) },
      read("a.tif", corpus "tiff/thumbnail.tif")
    )
    refuses("page 2 differs from the first", read, "a.tif", corpus "tiff/unequal.tif")
  end)

  it("is refused if it lacks pages that ImageJ wrote", function()
    local bytes = corpus("tiff/ramp-imagej.tif"):gsub("slices=2", "slices=3")
    refuses("it has 2 of the 3 pages", read, "a.tif", bytes)
  end)

  it("is whole if tifffile listed only its first page", function()
    local json = '{"truncated": true, "note": {"shape": [9]}, "gap": NaN, "shape": [2, 3, 4]}'
    assert.same(RAMP, read("a.tif", tiff(json, 1)))
    assert.same(RAMP, read("a.tif", tiff("the user's own description", 1, json)))
    refuses("several series", read, "a.tif", tiff(json, 2))
  end)

  it("has the axes of tifffile's shape, wherever that stands in the description", function()
    local json = '{"axes": "TZYX", "shape": [2, 3, 3, 4]}'
    refuses("it is 4x3x3x2", read, "a.tif", tiff(json, 6))
    refuses("it has 5 of the 6 pages", read, "a.tif", tiff(json, 5))
    refuses("more than its first series", read, "a.tif", tiff(json, 12))
    assert.same(RAMP, read("a.tif", tiff('{"shape": [2, 3, 4, 1]}', 2)))
  end)

  it("has a slice for each page, if its description is of one page or of other pages", function()
    for _, json in ipairs { '{"shape": [3, 4]}', '{"shape": [5, 7, 7]}', '{"shape": 1}', "{{" } do
      assert.same(RAMP, read("a.tif", tiff(json, 2)))
    end
  end)

  it("is refused unless it is one whole OME series, in order", function()
    assert.same(RAMP, read("a.tif", tiff(ome { 2, '<TiffData IFD="1" FirstZ="1"/>' }, 2)))
    refuses("it has 2 of the 4 pages", read, "a.tif", tiff(ome { 4 }, 2))
    refuses("several OME series", read, "a.tif", tiff(ome({ 1 }, { 1 }), 2))
    local elsewhere = '<TiffData FirstZ="1"><UUID FileName="b.ome.tif"/></TiffData>'
    refuses("in several files", read, "a.tif", tiff(ome { 2, elsewhere }, 2))
    local slice = tiff(ome { 2, elsewhere }, 1)
    assert.equal(RAMP[1], read("v", { ["v/z1.ome.tif"] = slice, ["v/z2.ome.tif"] = slice })[1])
  end)

  it("does not pass off a hyperstack's channels as depth", function()
    local bytes = corpus "tiff/hyperstack.tif"
    refuses("it is 2x2x2x3, and the texture has up to 3", read, "a.tif", bytes)
    assert.same({ "ushort 2x2x6 point", RAMP[2] }, read("a.tif", bytes, "size = { 2, 2, 6 }"))
  end)

  it("is refused with a conversion if its samples are single bits", function()
    refuses("have 1 bits; convert it", read, "a.tif", corpus "tiff/bilevel.tif")
  end)
end)

describe("a NIfTI file", function()
  local single = corpus "nifti/ramp.nii"
  local head = patched(patched(single:sub(1, 348), 344, "z", "ni1"), 108, "<f", 0)

  it("may be a pair, named by either file, gzipped or not", function()
    assert.same(RAMP, read("a.hdr", { ["a.hdr"] = head, ["a.img"] = RAMP[2] }))
    assert.same(RAMP, read("A.IMG", { ["A.HDR"] = head, ["A.IMG"] = RAMP[2] }))
    assert.same(RAMP, read("a.hdr", { ["a.hdr"] = head, ["a.img.gz"] = files.gzip(RAMP[2]) }))
    local analyze = patched(head, 344, "I4", 0)
    assert.same(RAMP, read("a.img", { ["a.hdr"] = analyze, ["a.img"] = RAMP[2] }))
    refuses("no .img file is beside it", read, "a.hdr", head)
  end)

  it("may be Analyze with SPM's scale, or with its calibrated range", function()
    local analyze = patched(head, 344, "I4", 0)
    local scaled = patched(analyze, 112, "<ff", 0.5, -500)
    local ranged = patched(patched(analyze, 112, "<ff", 0, 0), 124, "<ff", 50, 0)
    for _, each in ipairs { scaled, patched(ranged, 140, "<i4i4", 1100, 1000) } do
      local found = read("a.img", { ["a.hdr"] = each, ["a.img"] = RAMP[2] })
      assert.same({ "float 4x3x2 point", ramp("<f", 0, 0.5) }, found)
    end
  end)

  it("may count a last axis whose extent is 0", function()
    assert.same(RAMP, read("a.nii", patched(single, 40, "<i2i2i2i2i2", 4, 4, 3, 2, 0)))
    refuses("gives 0 values", read, "a.nii", patched(single, 44, "<i2", 0))
  end)

  it("is the one named, though another of its name is beside it", function()
    local both = { ["a.nii.gz"] = files.gzip(single), ["a.nii"] = patched(single, 352, "I2", 7) }
    assert.same(RAMP, read("a.nii.gz", both))
  end)

  it("is scaled by scl_slope and scl_inter", function()
    local halved = patched(single, 112, "<ff", 0.5, -500)
    assert.same({ "float 4x3x2 point", ramp("<f", 0, 0.5) }, read("a.nii", halved))
    refuses("0.5 does not fit short", read, "a.nii", halved, "type = 'short'")
    local shifted = patched(single, 112, "<ff", 1, -1024)
    assert.equal(ramp("<i2", -24), read("a.nii", shifted, "type = 'short'")[2])
    for _, unset in ipairs { 0, 0 / 0 } do
      assert.same(RAMP, read("a.nii", patched(single, 112, "<ff", unset, 5)))
    end
  end)

  it("is refused with the cause", function()
    refuses("datatype, 1536", read, "a.nii", patched(single, 70, "<i2", 1536))
    refuses("header is damaged", read, "a.nii", patched(single, 40, "<i2", 8))
    refuses("gives 0 values", read, "a.nii", patched(single, 42, "<i2i2", -4, -3))
    refuses("expected 48 bytes of data, found 47", read, "a.nii", single:sub(1, -2))
    refuses("found 47", read, "a.nii.gz", files.gzip(single:sub(1, -2)))
    refuses("does not begin with a NIfTI", read, "a.nii", ("\1"):rep(400))
  end)
end)

describe("a NRRD file", function()
  local HEAD =
    "NRRD0004\n# note\ntype: unsigned short\ndimension: 3\nsizes: 4 3 2\nendian: little\n"

  it("may name a data file, with lines and bytes to skip", function()
    for fields, data in pairs {
      ["encoding: raw"] = RAMP[2],
      ["encoding: raw\nline skip: 2\nbyte skip: 3"] = "a\nb\r\nxyz" .. RAMP[2],
      ["encoding: raw\nbyteskip: -1"] = "anything" .. RAMP[2],
      ["encoding: gz\nline skip: 1\nbyte skip: 3"] = "a\n" .. files.gzip("xyz" .. RAMP[2]),
    } do
      local text = HEAD .. fields .. "\ndata file: sub/scan é 1.raw"
      assert.same(
        RAMP,
        read("in/a.nhdr", { ["in/a.nhdr"] = text, ["in/sub/scan é 1.raw"] = data })
      )
    end
  end)

  it("may come from a Windows editor, and have a long header", function()
    local text = "\u{FEFF}" .. HEAD .. ("type:=a key\n"):rep(9000) .. "encoding: raw \n\n"
    assert.same(RAMP, read("a.nrrd", text:gsub("\n", "\r\n") .. RAMP[2]))
  end)

  it("may be text that is longer than a piece", function()
    local text = "NRRD0001\ntype: float\ndimension: 1\nsizes: 30001\nencoding: ASCII\n\n"
    local made = bench.buffer("data = tc.file 'a'", { a = text .. ("1.25, "):rep(30000) .. "-inf" })
    assert.is_true(
      string.pack("<f", 1.25):rep(30000) .. string.pack("<f", -math.huge) == bench.drain(made)
    )
  end)

  it("may have infinities with a sign, in any spelling", function()
    local text = "NRRD0001\ntype: float\ndimension: 1\nsizes: 2\nencoding: text\n\n+inf -Infinity"
    assert.equal(string.pack("<ff", math.huge, -math.huge), read("a.nrrd", text)[2])
  end)

  it("has its colours interleaved if they are its last axis", function()
    local text = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 3\nencoding: %s\n%s\n\n%s"
    local image, kinds = { "uchar4 2x1 point", "rgb\255RGB\255" }, "kinds: domain domain RGB-color"
    assert.same(image, read("a.nrrd", text:format("raw", kinds, "rRgGbB")))
    local directions = "space directions: (1, 0) (0, 1) none"
    assert.same(image, read("a.nrrd", text:format("gzip", directions, files.gzip "rRgGbB")))
    refuses("axis 3 lists components", read, "a.nrrd", text:format("text", kinds, "1 2 3 4 5 6"))
    local middle = HEAD .. "kinds: domain RGB-color domain\nencoding: raw\n\n" .. RAMP[2]
    refuses("axis 2 lists components", read, "a.nrrd", middle)
  end)

  it("has channels where its kinds say so", function()
    local function label(kinds)
      return read("a.nrrd", HEAD .. kinds .. "\nencoding: raw\n\n" .. RAMP[2])[1]
    end
    assert.equal("ushort4 3x2 point", label "kinds: RGBA-color domain domain")
    assert.equal("ushort4 3x2 point", label "space directions: none (1,0) (0,1)")
    assert.equal("ushort 4x3x2 point", label "kinds: space space space")
  end)

  it("is refused with the cause", function()
    for fields, cause in pairs {
      ["encoding: bzip2"] = "'bzip2', cannot be read; convert it with: unu",
      ["encoding: raw\ntype: block"] = "'block', is not a number's",
      ["encoding: raw\ndimension: 2"] = "as many sizes",
      ["encoding: raw\nendian: ?"] = "needs 'endian: little'",
      ["encoding: raw\nline skip: 9"] = "fewer lines",
      ["encoding: gzip\nbyte skip: -1"] = "from the file's end",
      ["encoding: raw\ndata file: LIST"] = "several files",
      ["encoding: raw\ndata file: s%03d.raw 1 2 1"] = "several files",
      ["encoding: raw\ndata file: gone.raw"] = "gone.raw: No such file",
      ["encoding: raw\ndata file: ."] = "not a regular file",
    } do
      refuses(cause, read, "a.nrrd", HEAD .. fields .. "\n\n" .. RAMP[2])
    end
  end)
end)

describe("a MetaImage file", function()
  local HEAD = "NDims = 3\nDimSize = 4 3 2\nElementType = MET_USHORT\n"

  it("may name a data file", function()
    for fields, data in pairs {
      [""] = RAMP[2],
      ["HeaderSize = 3\nElementByteOrderMSB = True"] = "xyz" .. ramp ">I2",
      ["HeaderSize = -1"] = "anything" .. RAMP[2],
      ["CompressedData = True"] = files.gzip(RAMP[2]),
      ["BinaryData = False"] = RAMP[2]:gsub("..", function(value)
        return string.unpack("<I2", value) .. " "
      end),
    } do
      local text = ("\u{FEFF}" .. HEAD .. fields .. "\nElementDataFile = é 1.raw\n"):gsub(
        "\n",
        "\r\n"
      )
      assert.same(RAMP, read("a.mhd", { ["a.mhd"] = text, ["é 1.raw"] = data }))
    end
  end)

  it("may name a data file that is gzipped, with or without its .gz", function()
    for _, name in ipairs { "a.raw", "a.raw.gz" } do
      local text = HEAD .. "ElementDataFile = " .. name
      assert.same(RAMP, read("a.mhd", { ["a.mhd"] = text, ["a.raw.gz"] = files.gzip(RAMP[2]) }))
    end
  end)

  it("may have channels", function()
    local text = HEAD .. "DimSize = 2 3 2\nElementNumberOfChannels = 2\nElementDataFile = LOCAL\n"
    assert.same({ "ushort2 2x3x2 point", RAMP[2] }, read("a.mha", text .. RAMP[2]))
  end)

  it("is refused with the cause", function()
    for fields, cause in pairs {
      [""] = "ends in ElementDataFile",
      ["ElementDataFile = LIST"] = "several files",
      ["NDims = 2\nElementDataFile = LOCAL"] = "as many extents",
      ["ElementType = MET_STRING\nElementDataFile = LOCAL"] = "'MET_STRING', is not a number's",
      ["CompressedData = True\nElementDataFile = LOCAL"] = "compressed data is damaged",
    } do
      refuses(cause, read, "a.mha", HEAD .. fields .. "\n" .. RAMP[2])
    end
  end)
end)

describe("a folder of slices", function()
  local function folder(extra)
    local slices = { ["v/s9.pgm"] = "P5 2 1 255 ab", ["v/s10.pgm"] = "P5 2 1 255 cd" }
    slices["v/._s9.pgm"], slices["v/scan.log"] = "hidden", "notes"
    for name, bytes in pairs(extra or {}) do
      slices["v/" .. name] = bytes
    end
    return slices
  end

  it("is a volume, in the order of their numbers", function()
    assert.same({ "uchar 2x1x2 point", "abcd" }, read("v", folder()))
  end)

  -- The first pixel of each slice is its place among the names.
  local function order_of(names)
    local slices, place = {}, 0
    for name in names:gmatch("%S+") do
      place = place + 1
      slices[("v/%s.pgm"):format(name)] = "P5 1 1 255 " .. place
    end
    return read("v", slices)[2]
  end

  it("is in order where the names can be read in only one way", function()
    for _, names in ipairs {
      "z0.25 z0.50 z1.00",
      "z0.25 z0.5 z1",
      "z-2 z-1 z0",
      "at_-1.5 at_-0.25 at_0.25",
      "slice-1 slice-2 slice-10",
      "z-0 z-1 z-2",
      "s1.1 s1.2 s1.10",
      "2024-01-05_9 2024-01-05_10 2024-01-06_1",
    } do
      assert.equal("123", order_of(names), names)
    end
  end)

  it("is refused where the names can be read in two orders", function()
    refuses("z0.5.pgm may come before or after z0.25.pgm", order_of, "z0.25 z0.5 z1.0")
    refuses("z-1.pgm may come before or after z-2.pgm", order_of, "z-2 z-1")
    refuses("not of one series", order_of, "s01 s1")
  end)

  it("is refused unless it is one series of like images", function()
    refuses("but s11.pgm is 1x2 of uchar", read, "v", folder { ["s11.pgm"] = "P5 1 2 255 ef" })
    refuses("not of one series", read, "v", folder { ["dark.pgm"] = "P5 2 1 255 ef" })
    refuses("s11.pgm: it is cut short", read, "v", folder { ["s11.pgm"] = "P5 2 1 255 e" })
    refuses("IM1: DICOM files cannot be read", read, "v", { ["v/IM1"] = ("\0"):rep(128) .. "DICM" })
  end)
end)
