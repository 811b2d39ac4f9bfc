---@meta texcost.core
-- The harness as Lua sees it (harness/bind/). Its functions raise a texcost.Failure.

---@class texcost.core
---@field version string
---@field executable string this program's path
local core = {}

---@class texcost.Failure
---@field kind "input"|"system"|"no-gpu"|"fault"|"taken"
---@field message string

-- Programs ----------------------------------------------------------------------------------

---@class texcost.CompileRequest
---@field source string an absolute path
---@field compiler ("auto"|"nvrtc"|"nvcc")?
---@field arch string
---@field defines string[] each NAME=VALUE, sorted
---@field options string[]
---@field include string[] absolute paths
---@field kernels string[]? names as the user spelt them; those with template arguments are instantiated
---@field skips_types boolean? `info` then has only the types that PTX declares, which spares a build

---@param request texcost.CompileRequest
---@return texcost.Program
function core.compile(request) end

---@class texcost.Type
---@field kind "opaque"|"signed"|"unsigned"|"float"|"bool"|"enum"|"pointer"|"texture"|"surface"|"struct"|"array"
---@field name string
---@field size integer
---@field element texcost.Type? of an array; the target of a pointer, without its fields
---@field count integer?
---@field fields texcost.Field[]?
---@field enumerators { name: string, value: integer }[]?
---@field ptx boolean? all that is known is what PTX declares: an integer may be signed, a pointer or a handle

---@class texcost.Field
---@field name string
---@field offset integer
---@field bit_offset integer?
---@field bit_size integer?
---@field type texcost.Type

---@class texcost.Kernel
---@field symbol string
---@field name string demangled, without return type and parameters: `ns::k<float, 4>`
---@field signature string demangled, with them
---@field params texcost.Field[]
---@field param_bytes integer
---@field max_threads integer? from __launch_bounds__
---@field required_block integer[]? from .reqntid
---@field dynamic_shared boolean whether it uses an `extern __shared__` array
---@field globals string[] the symbols of the globals that it uses

---@class texcost.Global
---@field symbol string
---@field name string demangled: `ns::table`
---@field space "constant"|"device"|"reference" a legacy texture or surface reference holds one handle
---@field type texcost.Type
---@field initialized boolean whether the source gives it a value

---@class texcost.ProgramInfo
---@field compiler "nvrtc"|"nvcc"|"ptx"|"cubin"
---@field kernels texcost.Kernel[]
---@field globals texcost.Global[]
---@field instances table<string, string> the symbol of each requested kernel that was instantiated
---@field sources { path: string, hash: string }[] the source, and the user's headers that it includes

---Where an instruction's handle comes from, as far as the PTX shows it.
---@class texcost.HandleOrigin
---@field kernel string? with this symbol, `offset` counts into its parameters
---@field global string? with this symbol, `offset` counts into the global
---@field offset integer

---@class texcost.StaticSite
---@field name string
---@field file string?
---@field line integer?
---@field function string `tex3D<float>`; for inline PTX, the opcode
---@field texel string? `float`
---@field instructions integer

---@class texcost.StaticFetch one instruction
---@field texel string?
---@field geometry "1d"|"2d"|"3d"|"layered1"|"layered2"|"cube"|"layered_cube"|"other"
---@field integer_coordinates boolean
---@field level_mode "base"|"level"|"gradient"
---@field gather boolean
---@field result "float"|"signed"|"unsigned"|"half"
---@field origin texcost.HandleOrigin? where the PTX shows it

---@class texcost.SiteSetting
---@field name string
---@field file string? from `at`: the end of a path
---@field first_line integer?
---@field last_line integer?
---@field value number[]? a channel each, in stored units
---@field keep boolean?

---@class texcost.Resources
---@field registers integer
---@field spill_bytes integer
---@field stack_bytes integer
---@field shared_bytes integer
---@field constant_bytes integer

---@class texcost.Program
local Program = {}

---@return texcost.ProgramInfo
function Program:info() end

---The fetch sites of one kernel, and what `ptxas -v` says of it.
---@param symbol string
---@param assembles ("all"|"kernel"|"nothing")? "all" serves later surveys too; "nothing" gives no `resources`
---@return { sites: texcost.StaticSite[], fetches: texcost.StaticFetch[], findings: texcost.Finding[], resources: texcost.Resources }
function Program:survey(symbol, assembles) end

-- Plans: the one description of a case that the harness is handed ---------------------------

---Each call gives the next piece of the contents, then nil. Every `open` starts from the beginning.
---@alias texcost.Stream fun(): string?

---@class texcost.BytePatch eight bytes to fill in with an address or a handle
---@field offset integer
---@field kind "buffer"|"texture"|"surface"
---@field index integer into the plan's list of that kind, from 1
---@field add integer? bytes past the start of a buffer

---@class texcost.Blob
---@field bytes string
---@field patches texcost.BytePatch[]

---@class texcost.BufferPlan
---@field name string?
---@field bytes integer with row padding
---@field kind "unsigned"|"signed"|"float" of its scalars
---@field bits integer
---@field open (fun(): texcost.Stream)? exactly `bytes` bytes; zeros if absent
---@field identity string? equal only for equal contents, which the device may then have kept
---@field parts texcost.Part[]? the same contents as `open` gives, if they lie plainly in files
---@field patches texcost.BytePatch[]
---@field address integer? where it must lie

---@class texcost.SurfacePlan
---@field texture integer
---@field level integer
---@field handle integer? that it must have

---@class texcost.TexturePlan
---@field handle integer? that it must have
---@field name string?
---@field label string for reports: `uchar 32x32x32 linear`
---@field where string the script's `file:line`, for errors
---@field kind "unsigned"|"signed"|"float"
---@field bits integer
---@field channels integer
---@field memory "array"|"linear"|"pitch"
---@field size integer[] one to three extents, x first, without layers and faces
---@field layers integer 0 if not layered
---@field cubemap boolean
---@field levels integer 0 if not mipmapped
---@field filter "point"|"linear"
---@field mip_filter "point"|"linear"
---@field address ("wrap"|"clamp"|"mirror"|"border")[] three
---@field border integer[] four: the bits of the descriptor's borderColor
---@field normalized boolean
---@field read "element"|"normalized"
---@field packing string? such as "bc1"; kind, bits and channels then describe a stored block
---@field srgb true?
---@field anisotropy integer? above 1
---@field level_bias integer? the bits of a float
---@field level_clamp integer[]? two, likewise
---@field clamps_levels true? whether there is a level_clamp
---@field exact_trilinear true?
---@field seamless true?
---@field any_fetch boolean? a fetch that does not suit it is no error
---@field buffer integer? linear and pitched memory are always views of one of the plan's buffers
---@field offset integer? bytes
---@field pitch integer? bytes
---@field open (fun(): texcost.Stream)? an array's texels: by level, layer, face, z, y and x, unpadded
---@field identity string? as for a buffer
---@field parts texcost.Part[]? as for a buffer

---@class texcost.LaunchPlan
---@field kernel string a symbol
---@field grid integer[] three
---@field block integer[] three
---@field shared integer
---@field setup boolean these come first
---@field args texcost.Blob all parameters, `param_bytes` long
---@field globals { symbol: string, value: texcost.Blob }[] each as long as the global

---@class texcost.Plan
---@field program texcost.Program
---@field buffers texcost.BufferPlan[]
---@field textures texcost.TexturePlan[]
---@field surfaces texcost.SurfacePlan[]
---@field launches texcost.LaunchPlan[]
---@field variants { name: string, source: string? }[] besides `texture`; `source` is a user's file
---@field sites texcost.SiteSetting[]
---@field all_sites boolean measure every site, not only the busiest eight
---@field is_unsteered boolean? of machine code: its PTX has shown that fetched values steer nothing
---@field cache "warm"|"cold"
---@field counters boolean
---@field events boolean also give the case `events_us` and `events_ratio`
---@field record_bias boolean also give it `recorded_us`

---Checks a plan and finds its sites, with no GPU: the static part of a case.
---@param plan texcost.Plan
---@return texcost.Case
function core.check(plan) end

---The built-in variants that an experiment may list.
---@return string[]
function core.variant_names() end

---Fills the compile cache with the builds that measuring a plan will probably ask for.
---@param plan texcost.Plan
---@param will_tune boolean?
function core.anticipate(plan, will_tune) end

---The same, for the harness's own kernels.
---@param arch string
function core.anticipate_tools(arch) end

-- The device --------------------------------------------------------------------------------

---@class texcost.Limits extents in texels, x first, then layers
---@field texture_alignment integer bytes
---@field pitch_alignment integer bytes
---@field linear integer
---@field pitch integer[] width, height, and the largest pitch in bytes
---@field array1 integer[]
---@field array2 integer[]
---@field array3 integer[]
---@field array3_alternate integer[] narrower and deeper; zeros if the device has no such shape
---@field mipmapped1 integer[]
---@field mipmapped2 integer[]
---@field layered1 integer[]
---@field layered2 integer[]
---@field cube integer[]
---@field layered_cube integer[] width and faces
---@field shared_bytes integer a block's most, with opting in

---@param ordinal integer
---@return texcost.Device
function core.open_device(ordinal) end

---@class texcost.Device
local Device = {}

---@return texcost.DeviceInfo
---@return texcost.Limits
function Device:info() end

---Creates the context, which takes long enough that compiling should start before it.
function Device:start() end

---@class texcost.Step a piece of work that is announced before it starts (harness/case/step.h)
---@field name string
---@field on_host boolean? it runs no kernel, so --timeout does not apply
---@field vital boolean? it cannot be skipped: the case fails with it
---@field is_baseline boolean? it runs the user's kernel
---@field shared boolean? by all the cases of a race
---@field seconds number? it has hung if it takes longer, whatever --timeout allows

---@class texcost.Entry a plan, and how to run it
---@field plan texcost.Plan
---@field skip { step: string, reason: string }[] steps that ended an earlier worker, and how
---@field baseline boolean? the others get their time's ratio to this one
---@field inspect (fun(variant: string, read: texcost.Read, is_racy: texcost.IsRacy, compare: texcost.Compare))? sees the buffers after one run of each variant, and of "probe"
---@field once boolean? only run the kernel once, for `inspect`
---@field will_tune boolean? build what tuning needs first beside the probe
---@field only_tunes boolean? skip the race
---@field tune (fun(needs: texcost.Needs, try: texcost.Try))? is called after the race, if any fetch executes

---Measures cases in one race. `announce` hears of each step before it runs.
---@param entries texcost.Entry[]
---@param seed integer
---@param announce fun(entry: integer, step: texcost.Step)
---@return (texcost.Case|texcost.Failure)[]
function Device:measure(entries, seed, announce) end

-- The system --------------------------------------------------------------------------------

---@return { cuda: string, root: string }
function core.toolkit() end

---@param seconds number for each run of a compiler
---@param is_quiet boolean? say nothing on standard error of builds that take long
function core.limit_compilers(seconds, is_quiet) end

---@param bytes integer
function core.trim_cache(bytes) end

---@class texcost.Peer another process of ours; a child dies when we do, or as this is closed
local Peer = {}

---@param bytes string
function Peer:send(bytes) end

---@param seconds number
---@return string? bytes empty if none came in time, and nil once the channel is closed
function Peer:receive(seconds) end

---@return boolean
function Peer:has_ended() end

---Kills it, if it still runs, and waits for it.
---@return string how it ended
function Peer:stop() end

---@param device integer|string its number or its UUID
---@return texcost.Peer
function core.start_worker(device) end

---In a worker, its channel to the supervisor.
---@return texcost.Peer
function core.supervisor() end

---Runs a function in a fork of this process, at low priority and with no output.
---@param action function
---@return texcost.Peer
function core.background(action) end

---@param name string a path in the repository, such as `lua/texcost/report/page.css`
---@return string? contents
function core.embedded(name) end

---Replaces a file whole or not at all, and makes its folders.
---@param path string
---@param contents string
---@param widest_mode integer? the most permissions that it may get
function core.write_file(path, contents, widest_mode) end

---@param path string
---@return integer? mode nil if there is no such file
---@return boolean? is_writable by this process
function core.file_access(path) end

---@param path string
function core.make_folder(path) end

---@param path string
---@return string? absolute nil if there is no such file
function core.real_path(path) end

---@param path string links are followed
---@return ("file"|"folder"|"device")? type a pipe or a socket counts as a device
function core.file_type(path) end

---@param path string
---@return string? stamp changes when the file does; nil if it changed too lately to be sure of that
function core.file_stamp(path) end

---@param path string
---@return integer ns when it was last written, since 1970; 0 if there is no such file
function core.file_written(path) end

---Makes the file and locks it. Where the file system has no locks, this succeeds without one.
---@param path string
---@param wait_seconds number
---@return integer? lock nil if another process still holds it
function core.lock_file(path, wait_seconds) end

---Removes the file too.
---@param path string
---@param lock integer
function core.unlock_file(path, lock) end

---A source and the user's headers that it may include, up to the first that cannot be read.
---@param request { source: string, include: string[] }
---@return texcost.Source[]
function core.list_sources(request) end

---@param bytes string
---@return string hex
function core.hash(bytes) end

---@param stream "stdout"|"stderr"
---@return boolean
function core.is_terminal(stream) end

---@return number seconds on a steady clock
function core.now() end

---@return integer
function core.processors() end

return core
