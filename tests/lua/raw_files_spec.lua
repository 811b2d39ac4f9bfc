-- Which files are taken for raw bytes, and which are not.
local bench = require "lua.script.bench"
local files = require "support.data_files"

local gzip, refuses = files.gzip, bench.refuses

local function buffer(name, bytes, fields, options)
  local text = ("data = tc.file(%q, %s), %s"):format(name, options, fields or "")
  return bench.drain(bench.buffer(text, { [name] = bytes }))
end

describe("a raw file", function()
  local SHORTS = "type = 'short', count = 2"

  it("may have a header, and be big-endian", function()
    assert.equal("abcd", buffer("a.raw", "xyzabcd", SHORTS, "{ offset = 3 }"))
    assert.equal(
      "badc",
      buffer("a.raw", "xabcd", "type = 'short2'", "{ offset = 1, endian = 'big' }")
    )
    local texture = files.read("a.raw", "abcd", "type = 'int', size = 1", "{ endian = 'big' }")
    assert.same({ "int 1 point", "dcba" }, texture)
    refuses("found 7; if a header comes first", buffer, "a.raw", "xyzabcd", SHORTS)
    refuses("found 0 after the offset", buffer, "a.raw", "abcd", SHORTS, "{ offset = 9 }")
  end)

  it("may take ranges of its bytes from a patch", function()
    local function patched(ranges, patch)
      local text = "type = 'short', data = tc.file('a.raw', { patch = 'b.raw', ranges = 'c.txt' })"
      local given = { ["a.raw"] = "abcdef", ["b.raw"] = patch or "ABCDEF", ["c.txt"] = ranges }
      return bench.drain(bench.buffer(text, given))
    end
    assert.same({ "abcdef", "aBCdeF" }, { patched "", (patched "1 2\n5 1\n") })
    for _, ranges in ipairs { "5 2", "2 2\n3 1", "1", "1 99999999999999999999" } do
      refuses("c.txt: expected lines of an offset and a length", patched, ranges)
    end
    refuses("must each hold 6 bytes of short", patched, "", "ABCD")
    refuses("'ranges' is missing", buffer, "a.raw", "abcd", SHORTS, "{ patch = 'a.raw' }")
  end)

  it("may be gzipped, in one member or several", function()
    assert.equal("abcd", buffer("a.raw.gz", gzip "abcd", SHORTS))
    assert.equal("abcd", buffer("a.raw", gzip "abcd"))
    assert.equal("abcd", buffer("a.gz", gzip "ab" .. gzip "" .. gzip "cd"))
    assert.equal(
      "badc",
      buffer("a.gz", gzip "xabcd", "type = 'short'", "{ offset = 1, endian = 'big' }")
    )
    refuses("expected 4 bytes of data, found 3", buffer, "a.gz", gzip "abc", SHORTS)
    refuses("expected 4 bytes of data, found 5", buffer, "a.gz", gzip "abcde", SHORTS)
  end)

  it("is refused if its checksum is wrong or missing", function()
    local packed, fields = gzip(("\0"):rep(1 << 18)), "count = 1 << 18"
    refuses("cut short", buffer, "a.gz", packed:sub(1, -5), fields)
    refuses(
      "incorrect data check",
      buffer,
      "a.gz",
      packed:sub(1, -9) .. "CRC!" .. packed:sub(-4),
      fields
    )
  end)

  it("may fill a parameter, with options too", function()
    local function pass(declared, expression)
      return bench.pass(declared, expression, { a = "xabcd" }).launches[1].args.bytes
    end
    local shorts = { kind = "array", name = "short[2]", size = 4, count = 2 }
    shorts.element = { kind = "signed", name = "short", size = 2 }
    assert.equal("abcd", pass(bench.types.int, "tc.file('a', { offset = 1 })"))
    assert.equal("badc", pass(shorts, "tc.file('a', { offset = 1, endian = 'big' })"))
  end)

  it("has its options checked", function()
    for options, cause in pairs {
      ["{ ofset = 1 }"] = "unknown field 'ofset'",
      ["{ offset = -1 }"] = "offset: expected a whole number",
      ["{ endian = 'BE' }"] = 'one of "little", "big"',
      ["{ endian = 'big' }"] = "needs a type of 16 bits or more",
      ["512"] = "expected a table",
    } do
      refuses(cause, buffer, "a.raw", "abcd", "", options)
    end
    refuses("endian is for raw files", buffer, "a.pgm", "P5 1 1 255 a", "", "{ endian = 'big' }")
  end)
end)

describe("a file of another format", function()
  local SAMPLES = {
    { "DICOM", "dcm", ("\0"):rep(128) .. "DICM\2\0" },
    { "HDF5", "h5", "\x89HDF\r\n\x1a\n\0\0" },
    { "NumPy .npz", "npz", "PK\3\4" .. ("\0"):rep(26) .. "arr_0.npy" },
    { "JPEG", "JPG", "\xff\xd8\xff\xe0\0\16JFIF" },
    { "BMP", "bmp", "BM" .. string.pack("<I4I4I4I4", 58, 0, 54, 40) },
    { "OpenEXR", "exr", "v/1\1\2\0\0\0" },
    { "MATLAB", "mat", "MATLAB 5.0 MAT-file\0" },
    { "CSV", "csv", "\u{FEFF}x,y\r\n1.5,2.5\r\n3.5,4.5\r\n" },
    { "text", "txt", "1 2 3\n4 5 6\n" },
  }

  for _, sample in ipairs(SAMPLES) do
    local format, extension, bytes = table.unpack(sample)
    it(
      ("is refused as %s, by extension or content, unless raw is forced"):format(format),
      function()
        local cause = format .. " files cannot be read; "
        refuses(cause, buffer, "a." .. extension, "\0\0\0\0")
        refuses(cause, buffer, "a." .. extension, bytes, "count = " .. #bytes)
        refuses(cause, buffer, "a.dat", bytes)
        refuses(cause, buffer, "a.dat", bytes, "count = 2")
        refuses(bytes:find "\n$" and "damaged" or cause, buffer, "a.png", bytes)
        refuses(cause, buffer, "a.dat.gz", gzip(bytes))
        refuses("{ offset = 0 }", buffer, "a.dat", bytes)
        assert.equal(bytes, buffer("a." .. extension, bytes, "", "{ offset = 0 }"))
      end
    )
  end

  it("is refused by its extension alone, unless the script gives its exact size", function()
    for _, name in ipairs { "a.mrc", "a.vtk", "a.dds", "a.raw.xz", "a.ZIP" } do
      refuses("such files cannot be read", buffer, name, "\0\1\2\3", "type = 'float'")
      refuses("such files cannot be read", buffer, name, "\0\1\2\3\4", "type = 'float', count = 1")
      assert.equal("\0\1\2\3", buffer(name, "\0\1\2\3", "type = 'float', count = 1"))
    end
  end)

  it("is refused if it is numbers as text, even of just the right length", function()
    refuses("text files cannot be read", buffer, "a.dat", "0.1\n0.2\n", "type = 'float', count = 2")
  end)

  it("is refused if it is gzipped, and its reader cannot take that", function()
    refuses("gzipped TIFF file; unpack it", buffer, "a.tif.gz", gzip "II*\0\8\0\0\0")
  end)
end)

describe("raw data that begins as another format does", function()
  it("is raw if it has just the size that the script gives", function()
    for _, bytes in ipairs {
      "II*\0\1\2\3\4",
      "\xff\xd8\xff\xe0\1\2\3\4",
      "\x1f\x8b\8\0\1\2\3\4",
      gzip "abc",
      "P5 1 1 255 a",
      "\x93NUMPY\1\0",
      "1,2\n3,4\n",
    } do
      for _, name in ipairs { "a.raw", "param.bin" } do
        assert.equal(bytes, buffer(name, bytes, "type = 'uchar', count = " .. #bytes))
      end
      assert.equal(bytes, files.read("a.raw", bytes, "type = 'uchar', size = " .. #bytes)[2])
    end
  end)

  it("is raw if it has only another format's extension, and just that size", function()
    for _, name in ipairs { "projection.mat", "points.pt", "sky.hdr" } do
      assert.equal("\0\1\2\3", buffer(name, "\0\1\2\3", "type = 'float', count = 1"))
      refuses("{ offset = 0 }", buffer, name, "\0\1\2\3\4", "type = 'float', count = 1")
    end
  end)

  it("is raw at any size if it has only a letter or two in common", function()
    for _, bytes in ipairs {
      "BM\1\2\3\4",
      "P5\1\2",
      "\x1f\x8b\1\2",
      "II\1\2",
      "\xff\xd8\1\2",
      "1234",
    } do
      assert.equal(bytes, buffer("a.dat", bytes))
    end
  end)

  it("is raw if it is an .img file whose .hdr is not Analyze's", function()
    local pair = { ["a.img"] = "abcd", ["a.hdr"] = "ENVI\nsamples = 4\n" }
    assert.equal("abcd", files.read("a.img", pair, "type = 'uchar', size = 4")[2])
  end)
end)
