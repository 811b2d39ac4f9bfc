---@meta
-- The part of texcost.core that makes and converts contents (harness/bind/data.c).

---@class texcost.core
local core = {}

---@class texcost.ScalarFormat
---@field kind "unsigned"|"signed"|"float"
---@field bits integer

---@param format texcost.ScalarFormat
---@param values any[]
---@param first integer
---@param count integer
---@return string? bytes
---@return integer index without bytes: the first value that is no number, or does not fit
function core.pack_scalars(format, values, first, count) end

---@param from texcost.ScalarFormat
---@param to texcost.ScalarFormat
---@param bytes string
---@return string? bytes
---@return number value without bytes: the first that does not fit
function core.convert_scalars(from, to, bytes) end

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

---@class texcost.Image
local Image = {}

---@param path string
---@return texcost.Image?
---@return string reason without an image
function core.open_png(path) end

---@return { width: integer, height: integer, channels: integer, bits: integer }
function Image:shape() end

---@return string? row
---@return string reason without a row
function Image:next_row() end

function Image:close() end

---Wraps a function in a C function. `return f {}` erases its caller's line only if f is Lua.
---@generic F: function
---@param action F
---@return F
function core.keep_caller(action) end
