-- What an experiment's script requires. docs/reference/experiments.md is the reference.

local buffer = require "texcost.script.buffer"
local bytes = require "texcost.script.bytes"
local core = require "texcost.core"
local experiment = require "texcost.script.experiment"
local file = require "texcost.script.file"
local object = require "texcost.script.object"
local place = require "texcost.script.place"
local random = require "texcost.script.random"
local spelling = require "texcost.spelling"
local surface = require "texcost.script.surface"
local texture = require "texcost.script.texture"
local variants = require "texcost.script.variants"

---@class tc
local tc = {}

---@alias tc.Point table<string, any> a value for each axis of the sweep
---@alias tc.Extents integer|integer[] up to three, x first
---@alias tc.Address "clamp"|"wrap"|"mirror"|"border"
---@alias tc.Defines table<string, number|string|boolean> `false` leaves a macro undefined
---@alias tc.DataFunction fun(x: integer, y: integer, z: integer): ...: number

---In stored units: 0 to 255 for uchar.
---@alias tc.Data number|number[]|tc.DataFunction|texcost.Random|texcost.File|texcost.Bytes

---@class tc.Launch
---@field grid tc.Extents
---@field block tc.Extents
---@field args any[]? one for each parameter
---@field globals table<string, any>? set before this launch, untimed; they persist
---@field reaches table[]? buffers, textures and surfaces that it finds only through memory
---@field shared integer? bytes of dynamic shared memory
---@field kernel string? another kernel of the file
---@field bytes number? moved, for GB/s
---@field setup boolean? runs once, untimed and unchanged, before the others

---@class tc.Site
---@field at string? `file:line` or `file:first-last`
---@field value (number|number[])? the dummy's constant
---@field keep boolean? never replace it

---@class tc.ExperimentSpec
---@field source string|fun(p: tc.Point): string a .cu, .ptx or .cubin file, relative to the script
---@field kernel (string|fun(p: tc.Point): string)?
---@field launch tc.Launch|tc.Launch[]|fun(p: tc.Point): tc.Launch|tc.Launch[]
---@field defines (tc.Defines|fun(p: tc.Point): tc.Defines)?
---@field options (string[]|fun(p: tc.Point): string[])? for the compiler
---@field include string[]? folders
---@field compiler ("auto"|"nvrtc"|"nvcc")?
---@field sweep table<string, texcost.Param[]>? every combination is a case
---@field where (fun(p: tc.Point): boolean)? which combinations to keep
---@field baseline table<string, texcost.Param>? the case that the others are raced against
---@field variants (string|texcost.VariantChoice)[]?
---@field sites table<string, tc.Site>?
---@field all_sites boolean? measure every site, not only the busiest eight
---@field cache ("warm"|"cold")?
---@field counters boolean?
---@field events boolean? also time the kernel by CUDA events, with CUPTI off

---@class tc.TextureSpec
---@field type string? the stored texel: "float", "uchar4", "half2", "bc1"...
---@field size tc.Extents?
---@field memory ("array"|"linear"|"pitch")?
---@field buffer (texcost.Buffer|texcost.Pointer)? to view, instead of data
---@field offset integer? bytes into the buffer
---@field pitch integer? bytes from one row to the next
---@field layers integer?
---@field cubemap boolean?
---@field levels integer? mip levels, box-filtered from the first
---@field filter ("point"|"linear")?
---@field mip_filter ("point"|"linear")?
---@field address (tc.Address|tc.Address[])?
---@field border (number|number[])? as a fetch returns it
---@field normalized boolean? coordinates run from 0 to 1
---@field read ("element"|"normalized")?
---@field srgb boolean? fetches decode sRGB
---@field anisotropy integer? from 1 to 16
---@field level_bias number?
---@field level_clamp [number, number]? the lowest and the highest level
---@field exact_trilinear boolean? turns the trilinear optimisation off
---@field seamless boolean? a cubemap filters across its faces
---@field any_fetch boolean? fetches that do not suit it are measured, not refused
---@field handle integer? the number that it must have, where memory holds that number
---@field data (tc.Data|{ levels: tc.Data[] })? random if absent
---@field name string?

---@class tc.BufferSpec
---@field type string? as a texel, "double", "float3"..., or "texture", "surface", "pointer"
---@field count integer?
---@field size tc.Extents? instead of count, for padded rows
---@field data (tc.Data|table[])? zeros if absent
---@field name string? for --save-buffers
---@field expect tc.Data? what it should hold after the launches
---@field address integer? where it must lie, where memory holds pointers into it

---@return texcost.Place
local function caller()
  return assert(place.innermost(), "the texcost module works only in a script that texcost runs")
end

---The value that a script returns.
---@param spec tc.ExperimentSpec
---@return texcost.Experiment
function tc.experiment(spec)
  return experiment.new(caller(), spec)
end

---A texture object, and the memory behind it.
---@param spec tc.TextureSpec
---@return texcost.Texture
function tc.texture(spec)
  return texture.new(caller(), spec)
end

---Global memory.
---@param spec tc.BufferSpec
---@return texcost.Buffer
function tc.buffer(spec)
  return buffer.new(caller(), spec)
end

---A surface object over a texture's array.
---@param over texcost.Texture
---@param level integer? from 0
---@param options { name: string?, handle: integer?, expect: tc.Data? }?
---@return texcost.Surface
function tc.surface(over, level, options)
  return surface.new(caller(), over, level, options)
end

---Uniform random data: floats in [0, 1) and integers over their whole range, unless told.
---@param spec { min: number?, max: number?, seed: integer? }?
---@return texcost.Random
function tc.random(spec)
  return random.new(caller(), spec)
end

---Data from a raw, .npy, TIFF, NIfTI, NRRD, MetaImage, PNG, PGM, PPM or PFM file, or from a folder
---of slices. With an `offset`, even 0, a file is raw whatever it looks like.
---@param path string relative to the script
---@param options { offset: integer?, endian: ("little"|"big")?, patch: string?, ranges: string? }?
---@return texcost.File
function tc.file(path, options)
  return file.describe(caller(), path, options)
end

---Raw bytes, for data or for any argument, field or global.
---@param raw string
---@param references table<integer, table>? textures, surfaces and buffers, by byte offset
---@return texcost.Bytes
function tc.bytes(raw, references)
  return bytes.new(caller(), raw, references)
end

---A replacement for the fetches, written in CUDA.
---@param spec { name: string, source: string }
---@return texcost.VariantChoice
function tc.variant(spec)
  return variants.new(caller(), spec)
end

for name, constructor in pairs(tc) do
  tc[name] = core.keep_caller(constructor)
end

---A null pointer or handle.
tc.null = object.new("null", {})

return setmetatable(tc, {
  __index = function(_, name)
    local at = place.innermost()
    if at then
      local suggestion = spelling.suggest(name, object.sorted_keys(tc))
      place.fail(at, "texcost has no '%s'; %s", name, suggestion)
    end
  end,
})
