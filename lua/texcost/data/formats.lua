-- Tells a data file's format, by its extension and then by its first bytes, and reads its header.

local failure = require "texcost.failure"
local foreign = require "texcost.data.foreign"
local header = require "texcost.data.header"
local metaimage = require "texcost.data.metaimage"
local netpbm = require "texcost.data.netpbm"
local nifti = require "texcost.data.nifti"
local npy = require "texcost.data.npy"
local nrrd = require "texcost.data.nrrd"
local tiff = require "texcost.data.tiff"

local formats = {}

local HEAD_BYTES = 1 << 16

-- Extensions that say "raw".
local RAW = { raw = true, bin = true }

---@param start texcost.FileStart
---@return texcost.FileHeader
local function parse_png(start)
  return (header.of_image(start.path, "png"))
end

---@class texcost.FileFormat
---@field name string
---@field extensions string separated by spaces
---@field magic string[] patterns for the start of the file, after any byte-order mark
---@field parse (fun(start: texcost.FileStart, image: any): texcost.FileHeader)?
---@field problem string? instead, for a format that is refused
---@field can_be_gzipped boolean?

---@type texcost.FileFormat[]
local READABLE = {
  {
    name = ".npy",
    extensions = "npy",
    magic = { npy.MAGIC },
    parse = npy.parse,
    can_be_gzipped = true,
  },
  {
    name = "NIfTI",
    extensions = "nii hdr",
    magic = { ("."):rep(344) .. "n[+i]1\0", "....n[+i]2\0\r\n" },
    parse = nifti.parse,
    can_be_gzipped = true,
  },
  { name = "PNG", extensions = "png", magic = { "\x89PNG\r\n\x1a\n" }, parse = parse_png },
  {
    name = "TIFF",
    extensions = "tif tiff btf tf8",
    magic = { "II%*\0", "MM\0%*", "II%+\0\8\0\0\0", "MM\0%+\0\8\0\0" },
    parse = tiff.parse,
  },
  { name = "NRRD", extensions = "nrrd nhdr", magic = { "NRRD000%d" }, parse = nrrd.parse },
  {
    name = "MetaImage",
    extensions = "mha mhd",
    magic = { "ObjectType *= *Image", "NDims *= *%d" },
    parse = metaimage.parse,
  },
  {
    name = "PGM, PPM or PFM",
    extensions = "pgm ppm pnm pfm",
    magic = { "P[2356Ff]%s+%d+%s+%d+%s", "P[2356]\r?\n#" },
    parse = netpbm.parse,
  },
}

---@param known texcost.FileFormat[]
---@param extension string
---@return texcost.FileFormat?
local function by_extension(known, extension)
  for _, format in ipairs(known) do
    if format.extensions:find("%f[%w]" .. extension .. "%f[%W]") then
      return format
    end
  end
end

---@param known texcost.FileFormat[]
---@param head string
---@return texcost.FileFormat?
local function by_magic(known, head)
  for _, format in ipairs(known) do
    for _, pattern in ipairs(format.magic) do
      if head:find("^" .. pattern, head:match("^\u{FEFF}()")) then
        return format
      end
    end
  end
end

---@param path string
---@return texcost.FileStart
local function read_start(path)
  local head, bytes = header.peek({ path = path }, HEAD_BYTES)
  local is_named, unpacked, problem = header.is_named_gzip(path), nil, nil
  if head:find("^\x1f\x8b\8[\0-\31]") then
    unpacked, problem = header.try(header.peek, { path = path, is_compressed = true }, HEAD_BYTES)
  end
  if (unpacked or head) == "" or (problem and is_named) then
    failure.input("%s", problem or "the file is empty")
  end
  return {
    path = path,
    name = path:match("[^/]*$"):lower():sub(1, is_named and unpacked and -4 or -1),
    head = unpacked or head,
    bytes = bytes,
    is_compressed = unpacked ~= nil,
  }
end

---@param start texcost.FileStart
---@param format texcost.FileFormat
---@param image texcost.FileStart? the .img file of a NIfTI pair
---@return texcost.FileHeader
local function parse(start, format, image)
  if start.is_compressed and not format.can_be_gzipped then
    failure.input("it is a gzipped %s file; unpack it with: gunzip FILE", format.name)
  end
  local found = format.parse(start, image)
  if start.is_compressed and not found.path then
    found.offset, found.skip, found.is_compressed = 0, found.offset, true
  end
  found.path = found.path or start.path
  header.check(found)
  return found
end

---What is known of a file. With neither a header nor a problem, it is plain raw bytes.
---@class texcost.FileIdentity
---@field header texcost.FileHeader?
---@field problem string? why it cannot be read
---@field bytes integer?
---@field may_be_raw boolean? only its name or only its first bytes speak against that
---@field can_be_forced boolean? the problem is its format, so reading it as raw makes sense
---@field paths string[] every file that the values depend on

---@param start texcost.FileStart
---@return texcost.FileHeader?
---@return string? problem
---@return ("weak"|"strong")? evidence against raw bytes; nil where nobody would take it for them
local function recognise(start)
  local extension = start.name:match("%.(%w+)$") or ""
  local named, shown = by_extension(READABLE, extension), by_magic(READABLE, start.head)
  local refused = by_extension(foreign.FORMATS, extension)
  local other = by_magic(foreign.FORMATS, start.head)
  local text, is_numbers = foreign.as_text(start.head)
  -- Camera raw files are TIFF inside, so a refused extension comes before the content.
  if refused and not (extension == "gz" and shown) then
    return nil, refused.problem, (shown or other or text) and "strong" or "weak"
  elseif shown or (named and not other) then
    local found, problem = header.try(parse, start, shown or named)
    if problem and not named then
      problem = ("it begins as a %s file does, but %s"):format(assert(shown).name, problem)
    end
    return found, problem, (not named or problem and not shown) and "weak" or nil
  elseif other then
    return nil, other.problem, named and "strong" or "weak"
  elseif text and (is_numbers or not RAW[extension]) then
    return nil, text.problem, is_numbers and not RAW[extension] and "strong" or "weak"
  elseif start.is_compressed then
    local found = { is_raw = true, path = start.path, is_compressed = true }
    return found, nil, not header.is_named_gzip(start.path) and "weak" or nil
  end
end

---@param path string
---@param is_slice boolean? it is one of a folder's files
---@return texcost.FileIdentity
function formats.identify(path, is_slice)
  local start, problem = header.try(read_start, path)
  if not start then
    return { problem = problem, paths = { path } }
  end
  start.is_slice = is_slice
  local paths = { path, nifti.header_of(start) }
  local found, evidence
  if paths[2] then
    found, problem = header.try(parse, read_start(paths[2]), by_extension(READABLE, "hdr"), start)
    evidence = "weak"
  else
    found, problem, evidence = recognise(start)
  end
  paths[#paths + 1] = found and found.path ~= path and found.path or nil
  return {
    header = found,
    problem = problem,
    bytes = start.bytes,
    may_be_raw = evidence == "weak",
    can_be_forced = evidence ~= nil,
    paths = paths,
  }
end

return formats
