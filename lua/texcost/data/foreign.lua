-- Formats that texcost knows and does not read, each with a way to convert it.

local foreign = {}

---@param name string
---@param extensions string
---@param remedy string
---@param ... string patterns for the start of the file
---@return texcost.FileFormat
local function refused(name, extensions, remedy, ...)
  local problem = ("%s files cannot be read; %s"):format(name, remedy)
  return { name = name, extensions = extensions, magic = { ... }, problem = problem }
end

---@param expression string Python
---@return string
local function saving(expression)
  return ('convert it in Python: numpy.save("a.npy", %s)'):format(expression)
end

local PILLOW = saving "PIL.Image.open(path)"
local TEXT = refused("text", "txt tsv", saving "numpy.loadtxt(path)")
local CSV = refused("CSV", "csv", saving 'numpy.loadtxt(path, delimiter=",")')

-- A buffer takes its count from a raw file, so these would otherwise be read with their headers.
local OTHER_EXTENSIONS = "7z am arw avi avif bz2 ccp4 cr2 cr3 czi dds dm3 dm4 dng fit fits flo gif "
  .. "gipl heic heif j2k jp2 ktx ktx2 lif lz4 mgh mgz mkv mov mp4 mrc mrcs nc nd2 nef obj pam pbm "
  .. "pickle pkl ply pt pth rgbe safetensors stl tar tga tgz txm txrm vdb vti vtk webm webp xz "
  .. "y4m zip zst"

-- stylua: ignore
foreign.FORMATS = {
  refused("DICOM", "dcm dicom ima", "convert its series with: dcm2niix -o . FOLDER",
    ("."):rep(128) .. "DICM", "\8\0[\0\5\8]\0[\4-\40]\0\0\0[%u%d][%u%d]%u"),
  refused("MATLAB", "mat", saving 'scipy.io.loadmat(path)["NAME"]', "MATLAB %d%.%d MAT"),
  refused("HDF5", "h5 hdf5 hdf he5 nxs ims mnc", saving 'h5py.File(path)["NAME"]', "\x89HDF\r\n"),
  refused("NumPy .npz", "npz", saving 'numpy.load(path)["NAME"]',
    "PK\3\4" .. ("."):rep(26) .. "[%w_]+%.npy"),
  refused("JPEG", "jpg jpeg jfif", PILLOW, "\xff\xd8\xff[\xdb\xe0-\xef\xfe]"),
  refused("BMP", "bmp", PILLOW, "BM....\0\0\0\0..\0\0[\12\40\52\56\108\124]\0\0\0"),
  refused("OpenEXR", "exr", "convert it with: oiiotool FILE -d float -o a.tif", "v/1\1\2"),
  refused("Git LFS pointer", "", "fetch its data with: git lfs pull", "version https://git%-lfs"),
  refused("gzip", "gz", "unpack it with: gunzip FILE", "\x1f\x8b\8[\0-\31]"),
  refused("such", OTHER_EXTENSIONS, "unpack it, or convert it to .npy, TIFF or NRRD"),
  CSV,
  TEXT,
}

---Text is lines of printable ASCII or UTF-8, or has UTF-16's byte-order mark.
---@param head string
---@return texcost.FileFormat?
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

return foreign
