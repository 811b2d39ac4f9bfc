-- The words for each reason that a launch is not captured, with its remedy.

local reasons = {}

---@class texcost.Refusal: texcost.Failure
---@field code string
---@field reason string the message as a profile's report words it
---@field later_launch_helps boolean another launch of the kernel may be capturable

-- By code; the library's causes are codes too. A name in braces is a fact, or one of the phrases.
local TEXTS = {
  -- Of a launch that was due, and was let pass.
  allocation = "its graph allocates or frees memory, which cannot be paused. "
    .. "Allocate before the graph is built, or launch it directly once",
  ["child-update"] = "a child graph of its graph was replaced after instantiation. {directly}",
  conditional = "its graph has a conditional node, which cannot be paused. {directly}",
  destroyed = "its graph, or a node of it, was destroyed after instantiation. "
    .. "Destroy the graph only after its launches, or launch it directly once",
  ["device-launch"] = "the program has a graph that kernels may launch. {directly}",
  ["device-update"] = "kernels may change the nodes of its graph. {directly}",
  failed = "the nodes before it in its graph failed ({detail}). Mend that first",
  ["other-context"] = "its graph was launched while another context or device than the kernel's "
    .. "was current. Make the kernel's own current for the launch",
  ["other-stream"] = "it is launched into a stream of another context than the current one. "
    .. "Make the stream's context current for the launch",
  ["green-context"] = "it runs in a green context, on a part of the GPU, and a replay would have "
    .. "all of it. Launch it once in an ordinary context",
  programmatic = "its graph has programmatic dependencies, which cannot be paused. {directly}",
  reordered = "its graph was updated from one whose nodes were added in another order. "
    .. "Build both graphs in the same order, or launch it directly once",
  semaphore = "its graph has a semaphore or a batch of memory operations, which cannot be paused. "
    .. "{directly}",
  ["stream-capture"] = "a stream was being captured into a graph, which waiting for the device "
    .. "would have spoilt. Launch it once more, while no stream is being captured",
  ["unknown-node"] = "its graph has a kind of node that texcost does not know. {directly}",
  unreadable = "the driver would not describe its graph ({detail}). {directly}",
  unswitchable = "the driver would not switch the nodes of its graph off and on ({detail}). "
    .. "{directly}",

  -- Of the launch that was chosen.
  allocations = "it can reach more than {detail} allocations, through the pointers in them. "
    .. "Run the program on a smaller problem",
  cluster = "it is launched in clusters, which an experiment cannot do. Launch it without them",
  cooperative = "it is launched cooperatively, which an experiment cannot do{other_kernel}",
  debug = "it is a debug build (-G), which is not the code that ships. "
    .. "Build without -G, or give the kernel's file with --source FILE.cu{flags}",
  descriptor = "{texture} has {detail}, which an experiment cannot describe{other_kernel}",
  disk = "there is no room for {bytes} bytes on the disk of --out, as the program keeps three "
    .. "quarters of what is free. Choose a folder on another",
  ended = "the program ended during the launch",
  ["global-address"] = "it is handed the address of the global '{detail}', which it also uses by "
    .. "name, and an experiment cannot point at a global. Let it use the name alone, or a buffer",
  ["high-handle"] = "the replay needs the program's handles, and cannot ask the driver for "
    .. "{detail}. Pass the handles as arguments",
  ["host-pointer"] = "it is handed memory of the host that CUDA did not allocate (in {detail}), "
    .. "whose extent is unknown. Use cudaMallocManaged or cudaHostRegister for it",
  ["no-texture"] = "no texture's handle was found in this launch's arguments and globals. "
    .. "Choose a later launch with --skip, pass the handles as arguments, or {by_hand}{flags}",
  ["other-source"] = "{detail} has another size in the program than in its source. "
    .. "Give --source the file that the program was built from, with the same -D and -I{flags}",
  reference = "it uses the legacy reference '{detail}', whose binding cannot be recorded. "
    .. "Use a texture object, or {by_hand}",
  relocatable = "it is relocatable device code that needs '{detail}' from another object. Give "
    .. "--source a file that includes the kernel and all that it uses, "
    .. "or build without -rdc{flags}",
  size = "it reaches {mebibytes} MiB or more, past the limit of {limit} MiB. "
    .. "Raise --max-size, or run the program on a smaller problem",
  system = "{detail}",
  waiting = "the GPU did not finish while the program was held, as when a kernel waits for the "
    .. "host. The program was let go on. Launch it once while nothing waits",
  unaligned = "the replay needs the program's addresses, and an allocation begins at {address}, "
    .. "which is no multiple of {alignment}. Align it, or pass the pointers as arguments",

  -- Of a run in which no launch was chosen.
  hidden = "{detail}. Kernels inside a conditional node, or in a graph that is launched from the "
    .. "device, cannot be seen. {directly}",
  ["no-code"] = "the program has neither PTX nor a cubin for {kernels} that texcost can read. Give "
    .. "the kernel's file with --source FILE.cu, or build with PTX (-arch=sm_90 keeps it)",
  ["no-cuda"] = "{program} never started CUDA. If it starts another program that does, that one "
    .. "must inherit its environment, and end before it",
  ["no-cuobjdump"] = "reading the PTX in a program takes cuobjdump, which is neither in the "
    .. "toolkit nor on PATH. Install it (cuda-cuobjdump, from NVIDIA's repository or conda-forge), "
    .. "or give the kernel's file with --source FILE.cu",
  ["not-in-source"] = "{source} does not define {kernels}, and the program has no PTX for it. Give "
    .. "--source the kernel's own file, and name a template with its namespaces and arguments: "
    .. "--kernel 'ns::k<float>'",
  ["other-version"] = "libtexcost-capture.so is from another version of texcost: reinstall texcost",
  skipped = "--skip {skip} leaves nothing to capture: the program made {launches} such {noun}",
  unlaunched = "{detail}",
  ["unread-code"] = "cannot read the code of {kernels}: {detail}",
  unwatched = "cannot watch the program: {detail}. Run it without other profilers, and with a "
    .. "driver that is as new as the toolkit",
  unsaved = "it uses an allocation of {mebibytes} MiB, of which only the parts near its pointers "
    .. "were recorded, and {detail}. Raise --max-size to record more, or make the program's pool "
    .. "smaller",
  unwritten = "cannot write the recording in {folder}: the disk is full, "
    .. "or files may not be so large",
}

local PHRASES = {
  directly = "Launch it directly once, outside any graph",
  by_hand = "describe the launch in a script, starting from `texcost init`",
}
local FOR_CAPTURE = { flags = "", other_kernel = ". Choose another kernel with --kernel" }
local FOR_PROFILE = { flags = " (flags of `texcost capture`)", other_kernel = "" }

-- The others are the user's or the program's doing.
local OF_THE_SYSTEM = " ended no-cuobjdump other-version system unread-code unwatched unwritten "

---@param code string
---@param facts table
---@param phrases table<string, string>? those of a profile unless given
---@return string
function reasons.word(code, facts, phrases)
  local text = TEXTS[code]:gsub("{([%l_]+)}", function(key)
    return facts[key] or PHRASES[key] or (phrases or FOR_PROFILE)[key]
  end)
  return text
end

---Raises a texcost.Refusal.
---@param code string
---@param facts table
---@param subject string? the kernel or launch that the text speaks of
---@return any never
function reasons.refuse(code, facts, subject)
  local message, reason = reasons.word(code, facts, FOR_CAPTURE), reasons.word(code, facts)
  error({
    kind = OF_THE_SYSTEM:find(" " .. code .. " ", 1, true) and "system" or "input",
    code = code,
    message = subject and ("cannot capture %s: %s"):format(subject, message) or message,
    reason = subject and "it cannot be captured, as " .. reason or reason,
    later_launch_helps = code == "no-texture",
  }, 0)
end

return reasons
