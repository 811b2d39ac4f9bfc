---@meta
-- The part of texcost.core that `texcost capture` uses (harness/bind/capture.c).

---@class texcost.core
local core = {}

---Each is a path, or nil if it is missing.
---@return { library: string?, cupti: string?, cuobjdump: string? }
function core.capture_tools() end

---@param program texcost.Program
---@return string
function core.program_ptx(program) end

---PTX that sets a byte for each chunk of global memory that it touches.
---@class texcost.MarkedCode
---@field ptx string
---@field symbol string the global that must point at those bytes
---@field chunks integer how many there are; addresses wrap around them
---@field chunk_bytes integer

---@param program texcost.Program
---@return texcost.MarkedCode? marked nil if some of its accesses cannot be marked
function core.mark_touches(program) end

---The line of an address in host code, and then of each call that it was inlined through.
---@param binary string the path of an executable or a library
---@param address integer as the file has it
---@return { file: string, line: integer }[] empty without debug information
function core.host_lines(binary, address) end

---@class texcost.ProgramEnding
---@field was_stopped boolean because of the stop file
---@field told_to_end integer? the signal, if we got SIGTERM or SIGHUP and passed it on

---Runs a program with our streams and terminal, and waits for it. `environment` is NAME=VALUE.
---With `diverts_output`, its standard output goes to our standard error. Once `stop_file` exists,
---or core.now() reaches `stop_at`, it gets Ctrl-C's signal.
---@param request { argv: string[], environment: string[], diverts_output: boolean?, stop_file: string?, stop_at: number? }
---@return integer status as a shell gives it
---@return texcost.ProgramEnding
function core.run_program(request) end

---From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second one ends the process.
---@param noted integer? one that has come already
function core.catch_interrupts(noted) end

---@return integer? signal the one that was noted
function core.interrupt() end

---@param pattern string a POSIX extended regular expression
---@return string? problem
function core.pattern_problem(pattern) end

---Tries to become the only profile that measures on a GPU. With nil, it gives that up.
---@param uuid string?
---@return "texcost"|"program"|nil user another profile has it; or we do, but a program is profiled there
function core.claim_gpu(uuid) end

---@return integer id
---@return string host
function core.own_process() end

---@param seconds number
function core.pause(seconds) end

---From harness/capture/recording/: the first line of a file of facts, the type of each field of
---each kind of fact, and the variable of each setting.
---@return { heading: string, time_up: string, facts: table<string, table<string, string>>, variables: table<string, string> }
function core.recording_model() end

---Lets only its owner use a folder and all that is in it.
---@param path string
function core.make_private(path) end

---@param path string
---@return string[] names in no order; none if it is no folder
function core.list_folder(path) end

---@param path string
function core.remove_tree(path) end
