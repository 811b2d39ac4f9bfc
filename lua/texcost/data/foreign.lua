-- Formats that texcost knows and does not read, each with a way to convert it.

local foreign = {}

---@class texcost.ForeignFormat
---@field name string
---@field extensions string
---@field magic string[]? patterns for the start of the file
---@field remedy string

---@param expression string Python
---@return string
local function saving(expression)
  return ('convert it in Python: numpy.save("a.npy", %s)'):format(expression)
end

local PILLOW = saving "PIL.Image.open(path)"
local ITK = 'convert it in Python: SimpleITK.WriteImage(SimpleITK.ReadImage(path), "a.nrrd")'
local OPENCV = saving "cv2.imread(path, cv2.IMREAD_UNCHANGED)"

---@param name string
---@param extensions string
---@param remedy string
---@param ... string
---@return texcost.ForeignFormat
local function row(name, extensions, remedy, ...)
  return { name = name, extensions = " " .. extensions .. " ", remedy = remedy, magic = { ... } }
end

local TEXT = row("text", "txt", saving "numpy.loadtxt(path)")
local CSV = row("CSV", "csv", saving 'numpy.loadtxt(path, delimiter=",")')

-- stylua: ignore
local ALL = {
  row("DICOM", "dcm dicom ima", "convert its series with: dcm2niix -o . FOLDER",
    ("."):rep(128) .. "DICM", "\8\0[\0\5\8]\0[\4-\40]\0\0\0[%u%d][%u%d]%u"),
  row("MATLAB", "mat", saving 'scipy.io.loadmat(path)["NAME"]', "MATLAB %d%.%d MAT"),
  row("HDF5", "h5 hdf5 hdf he5 nxs ims mnc", saving 'h5py.File(path)["NAME"]', "\x89HDF\r\n\x1a\n"),
  row("NetCDF", "nc", saving 'xarray.open_dataset(path)["NAME"]', "CDF[\1\2\5]\0"),
  row("NumPy .npz", "npz", saving 'numpy.load(path)["NAME"]',
    "PK\3\4" .. ("."):rep(26) .. "[%w_]+%.npy"),
  row("PyTorch", "pt pth", saving "torch.load(path).cpu()"),
  row("safetensors", "safetensors", saving 'safetensors.numpy.load_file(path)["NAME"]'),
  row("pickle", "pkl pickle", saving 'pickle.load(open(path, "rb"))'),
  row("JPEG", "jpg jpeg jfif", PILLOW, "\xff\xd8\xff[\xdb\xe0-\xef\xfe]"),
  row("JPEG 2000", "jp2 j2k", PILLOW, "\0\0\0\12jP  ", "\xff\x4f\xff\x51\0"),
  row("BMP", "bmp", PILLOW, "BM....\0\0\0\0..\0\0[\12\40\52\56\108\124]\0\0\0"),
  row("GIF", "gif", PILLOW, "GIF8[79]a"),
  row("WebP", "webp", PILLOW, "RIFF....WEBP"),
  row("TGA", "tga", PILLOW),
  row("PBM", "pbm", PILLOW),
  row("PAM", "pam", OPENCV, "P7\nWIDTH"),
  row("DDS", "dds", PILLOW, "DDS |\0\0\0"),
  row("KTX", "ktx ktx2", "convert it with: ktx extract FILE a.png", "\xabKTX %d%d\xbb"),
  row("HEIF or AVIF", "heic heif avif", "convert it with: magick FILE a.png",
    "....ftyphei", "....ftypavif"),
  row("OpenEXR", "exr", "convert it with: oiiotool FILE -d float -o a.tif", "v/1\1\2"),
  row("Radiance HDR", "rgbe", OPENCV, "#%?RADIANCE", "#%?RGBE"),
  row("ENVI header", "", "name its data file, with the type, size and offset that it gives",
    "ENVI%s"),
  row("camera raw", "dng cr2 cr3 nef arw", saving "rawpy.imread(path).raw_image"),
  row("video", "mp4 mov avi mkv webm y4m", "take a frame with: ffmpeg -i FILE -frames:v 1 a.png",
    "....ftyp", "RIFF....AVI ", "\x1a\x45\xdf\xa3", "YUV4MPEG2"),
  row("Middlebury flow", "flo", 'give type = "float2", its size, and { offset = 12 }',
    "PIEH..\0\0"),
  row("VTK", "vtk vti", saving 'pyvista.read(path)["NAME"]', "# vtk DataFile", "<VTKFile"),
  row("MRC", "mrc mrcs ccp4", ITK, ("."):rep(208) .. "MAP [\x44\x11]"),
  row("GIPL", "gipl", ITK),
  row("FreeSurfer", "mgh mgz", 'convert it in Python: nibabel.save(nibabel.load(path), "a.nii")'),
  row("FITS", "fits fit", saving "astropy.io.fits.getdata(path)", "SIMPLE  = "),
  row("microscope", "czi lif nd2 dm3 dm4 txm txrm", "convert it with: bfconvert FILE a.tif",
    "ZISRAWFILE"),
  row("Amira", "am", "convert it with: bfconvert FILE a.tif", "# AmiraMesh", "# Avizo"),
  row("OpenVDB", "vdb", "fill an array with its grid's copyToArray, and numpy.save that",
    " BDV\0\0\0\0"),
  row("mesh", "ply stl obj", saving "trimesh.load(path).vertices", "ply\r?\nformat "),
  row("ZIP", "zip", "unpack it with: unzip FILE", "PK\3\4.\0"),
  row("tar", "tar tgz", "unpack it with: tar xf FILE", ("."):rep(257) .. "ustar"),
  row("7-Zip", "7z", "unpack it with: 7z x FILE", "7z\xbc\xaf\x27\x1c"),
  row("bzip2", "bz2", "unpack it with: bunzip2 FILE", "BZh%d1AY&SY"),
  row("xz", "xz", "unpack it with: unxz FILE", "\xfd7zXZ\0"),
  row("Zstandard", "zst", "unpack it with: unzstd FILE", "%(\xb5/\xfd"),
  row("LZ4", "lz4", "unpack it with: unlz4 FILE", '\4"M\x18'),
  row("gzip", "gz", "unpack it with: gunzip FILE", "\x1f\x8b\8[\0-\31]"),
  row("Git LFS pointer", "", "fetch its data with: git lfs pull", "version https://git%-lfs"),
  row("TSV", "tsv", TEXT.remedy),
  CSV,
  TEXT,
}

---@param extension string in lower case
---@return texcost.ForeignFormat?
function foreign.by_extension(extension)
  for _, format in ipairs(ALL) do
    if extension ~= "" and format.extensions:find(" " .. extension .. " ", 1, true) then
      return format
    end
  end
end

---@param head string
---@return texcost.ForeignFormat?
function foreign.by_magic(head)
  for _, format in ipairs(ALL) do
    for _, pattern in ipairs(format.magic) do
      if head:find("^" .. pattern) then
        return format
      end
    end
  end
end

---Text is lines of printable ASCII or UTF-8, or has UTF-16's byte-order mark.
---@param head string
---@return texcost.ForeignFormat?
---@return boolean? is_numbers it holds nothing else
function foreign.as_text(head)
  head = head:sub(1, 4096):gsub("^\u{FEFF}", "")
  if head:find("^\xff\xfe" .. ("[\t\r\n -~]\0"):rep(8)) then
    return TEXT, false
  end
  local _, invalid = utf8.len(head)
  if head:find("[\0-\8\14-\31\127]") or (invalid and invalid < 4094) then
    return nil
  end
  local is_numbers = head:find("%d[%s,;]+[-+.%d]") and not head:find("[^%d%s,;.eE+-]")
  if is_numbers or (#head >= 16 and head:find("%w.?\r?\n")) then
    return head:find("^[^\n]*,") and CSV or TEXT, is_numbers
  end
end

---@param format texcost.ForeignFormat
---@return string
function foreign.problem(format)
  return ("%s files cannot be read; %s"):format(format.name, format.remedy)
end

return foreign
