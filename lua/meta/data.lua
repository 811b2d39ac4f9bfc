---@meta
-- The part of texcost.core that makes, converts and reads contents (harness/bind/data.c).

---@class texcost.core
local core = {}

---@class texcost.ScalarFormat
---@field kind "unsigned"|"signed"|"float"
---@field bits integer

---@param format texcost.ScalarFormat
---@param values any[]
---@param count integer
---@return string? bytes
---@return integer index without bytes: the first value that is no number, or does not fit
function core.pack_scalars(format, values, count) end

---@param from texcost.ScalarFormat
---@param to texcost.ScalarFormat
---@param bytes string
---@param slope number? each value is multiplied by this
---@param intercept number? and then has this added
---@return string? bytes
---@return number value without bytes: the first that does not fit
function core.convert_scalars(from, to, bytes, slope, intercept) end

---Reverses the byte order of each scalar.
---@param format texcost.ScalarFormat
---@param bytes string
---@return string
function core.swap_scalars(format, bytes) end

---@param format texcost.ScalarFormat
---@param expected string
---@param found string as long as `expected`
---@return integer unequal how many scalars differ in their bits
---@return number worst the largest difference
---@return number magnitude the largest finite value expected
function core.compare_scalars(format, expected, found) end

---A piece of the stream that `key` names: floats in [min, max), integers in [min, max].
---@param format texcost.ScalarFormat
---@param key integer
---@param min number
---@param max number
---@param index integer of the first scalar, from 0
---@param count integer
---@return string
function core.random_scalars(format, key, min, max, index, count) end

---Box-filters a block of texels to half of each extent.
---@param format texcost.ScalarFormat
---@param channels integer
---@param texels string
---@param width integer
---@param height integer
---@param depth integer
---@return string
function core.halve_texels(format, channels, texels, width, height, depth) end

---@class texcost.Reader
local Reader = {}

---@param bytes integer
---@return string piece shorter only where the data ends
function Reader:read(bytes) end

---Goes to the end of what open_bytes opened, which tests any checksum.
---@return integer bytes that were left
function Reader:skip_rest() end

function Reader:close() end

---@class texcost.BytesPlace
---@field path string? needed by every call here
---@field offset integer? in the file
---@field is_compressed boolean? gzip or zlib data begins at the offset
---@field skip integer? bytes to leave out after the offset, once they are unpacked

---@class texcost.ImageFacts: texcost.ScalarFormat
---@field width integer
---@field height integer
---@field channels integer
---@field pages integer
---@field is_grey boolean PNG: its palette has only greys
---@field description string TIFF: the first page's
---@field offset integer TIFF: of the first page, if it is whole and uncompressed; or 0
---@field big boolean TIFF: the values at the offset are big-endian

---@param place texcost.BytesPlace
---@return texcost.Reader
---@return integer file_bytes
function core.open_bytes(place) end

---Gives an array that is stored in Fortran order, in C order.
---@param place texcost.BytesPlace
---@param item_bytes integer
---@param extents integer[] up to 32, fastest first as they are given
---@return texcost.Reader
function core.open_transposed(place, item_bytes, extents) end

---@param path string
---@param format string "png" or "tiff"
---@return texcost.Reader
---@return texcost.ImageFacts
function core.open_image(path, format) end

---`bytes` at `offset` of some contents lie in a file, at `position`. Between parts lie zeros.
---@alias texcost.Part { path: string, position: integer, offset: integer, bytes: integer }

---@param path string
---@return string? nil if it is empty or cannot be read
function core.hash_file(path) end

---Makes a hard link to a file that begins with this header, or with zeros. Those it replaces with
---the header, and makes the file read-only.
---@param from string
---@param to string
---@param header string
---@return integer? bytes on disk if the header is new, and else 0; nil if no link was made
function core.link_with_header(from, to, header) end

---Wraps a function in a C function. `return f {}` erases its caller's line only if f is Lua.
---@generic F: function
---@param action F
---@return F
function core.keep_caller(action) end
