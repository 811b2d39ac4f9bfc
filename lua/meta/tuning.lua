---@meta
-- What the harness and texcost.tune tell each other (harness/bind/tuning.c).

---@class texcost.OutputError as shares of an output's scale; the worst of the outputs
---@field max number
---@field rms number
---@field differing number? how many numbers of all the outputs have an error over 0.01

---@class texcost.ExecutedFetch one instruction
---@field is_plain boolean no gather, level, gradients, residency or inline PTX extras
---@field gives_floats boolean
---@field gives_bits boolean the kernel takes its result for an integer
---@field integer_coordinates boolean
---@field is_2d boolean
---@field parameter texcost.HandleParameter? if the handle is one of the kernel's
---@field textures integer[] in the plan's list
---@field order integer among all the fetches, in the PTX
---@field stretch integer the same for fetches with no label or branch between them
---@field in_loop boolean
---@field coordinates { unknown: string, number: number }[] x, y, z and layer (harness/ptx/sums.h)

---@class texcost.KernelNeeds as in harness/kernel/threads.h
---@field symbol string
---@field name string
---@field file string?
---@field line integer
---@field lanes "free"|"in block"|"hidden"|"share data"|"cooperate" as in harness/ptx/lanes.h
---@field has_barrier boolean
---@field accumulations integer[] the line of each, as in harness/ptx/accumulations.h

---@class texcost.FetchLine as in harness/kernel/fetch_lines.h
---@field file string
---@field line integer
---@field centres ("unproven"|"or nan"|"proven")[] for x, y and z
---@field loop { file: string?, line: integer?, copies: number, times: number? }? nil if it is not known

---@class texcost.SiteNeeds: texcost.StaticSite
---@field index integer in the list of sites
---@field kept boolean
---@field fetches number
---@field executed texcost.ExecutedFetch[]
---@field lines texcost.FetchLine[]
---@field off_centre boolean[] for x, y and z: at some fetch, a filter would blend two texels

---@class texcost.TextureValues in stored units
---@field written boolean? by the timed launches
---@field finite boolean
---@field low number
---@field high number

---@class texcost.Needs what one launch needs of its textures
---@field sites texcost.SiteNeeds[]
---@field textures texcost.TextureValues[] for each of the plan's
---@field kernels texcost.KernelNeeds[] those that are timed
---@field files string[] the user's, which the PTX has code from
---@field kernel_us number? the time of one run
---@field noise texcost.OutputError? between two runs; nil if the kernel altered no memory
---@field cost texcost.Estimate?
---@field write_swap fun(folder: string, change: texcost.ChangeRequest): string? why it could not

---@class texcost.ChangePart as in harness/builds/change.h
---@field sites integer[]?
---@field users_file string?
---@field code string?
---@field copies { table: string, setup: string, converts: boolean }[]?
---@field asks_once boolean?
---@field merge ("neighbours"|"textures")?

---@class texcost.ChangeOpening as in harness/builds/change.h
---@field kernel string
---@field source string
---@field maps_threads boolean
---@field splits boolean

---@class texcost.ChangeRequest
---@field name string
---@field parts texcost.ChangePart[]
---@field openings texcost.ChangeOpening[]?
---@field atomics { kernel: string, line: integer }[]? a symbol, and one of its accumulations
---@field is_likely_checked boolean?
---@field omits_fallback boolean? as in harness/builds/change.h
---@field ptx string? likewise
---@field most_instructions integer? only so many fetches are rewritten

---@class texcost.ChangeOutcome what its trials have shown
---@field failure string? if this is set, nothing else is
---@field is_late boolean? the deadline kept it from its next trial
---@field rough_ratio number? from screening
---@field share_of_blocks number? that screening ran; under 1, the true error may be larger
---@field share_of_fetches number? that screening rewrote, of those that its sites execute
---@field ratio texcost.Estimate? from a race
---@field time_us texcost.Estimate? likewise
---@field prepare_us number? likewise
---@field error texcost.OutputError? from screening or a race
---@field registers integer? likewise
---@field bytes integer? of its own storage; likewise
---@field matches boolean? from a check: each fetch is within the hardware filter's precision

---@alias texcost.Trial "screen"|"race"|"check" as in harness/measure/tuning.h

---Gives an outcome for each request. None is started after `deadline`, a time of core.now().
---@alias texcost.Try fun(requests: texcost.ChangeRequest[], trial: texcost.Trial, deadline: number?): texcost.ChangeOutcome[]
