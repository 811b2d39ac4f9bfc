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

---Runs a program with our streams and terminal, and waits for it. `environment` is NAME=VALUE.
---With `diverts_output`, its standard output goes to our standard error.
---@param request { argv: string[], environment: string[], diverts_output: boolean? }
---@return integer status as a shell gives it
function core.run_program(request) end

---From harness/capture/recording/: the first line of a file of facts, the type of each field of
---each kind of fact, and the variable of each setting.
---@return { heading: string, facts: table<string, table<string, string>>, variables: table<string, string> }
function core.recording_model() end

---Lets only its owner use a folder and all that is in it.
---@param path string
function core.make_private(path) end

---@param path string
---@return string[] names in no order; none if it is no folder
function core.list_folder(path) end

---@param path string
function core.remove_tree(path) end
