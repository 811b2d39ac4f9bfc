-- Why there is no capture, and what to do about it.

local core = require "texcost.core"
local failure = require "texcost.failure"
local graph_refusals = require "texcost.capture.graph_refusals"
local raw = require "texcost.capture.raw"
local spelling = require "texcost.spelling"

local refusals = {}

local BY_HAND = "describe the launch in a script, starting from `texcost init`"

local NO_CUOBJDUMP = "reading the PTX in a program takes cuobjdump, which is neither in the "
  .. "toolkit nor on PATH. Install it (cuda-cuobjdump, from NVIDIA's repository or conda-forge), "
  .. "or give the kernel's file with --source FILE.cu"

-- By the library's name for the cause. %s is its detail.
local CAUSES = {
  cluster = "it is launched in clusters, which an experiment cannot do. Launch it without them",
  cooperative = "it is launched cooperatively, which an experiment cannot do. "
    .. "Choose another kernel with --kernel",
  debug = "it is a debug build (-G), which is not the code that ships. "
    .. "Build without -G, or give the kernel's file with --source FILE.cu",
  relocatable = "it is relocatable device code that needs '%s' from another object. "
    .. "Give --source a file that includes the kernel and all that it uses, or build without -rdc",
  reference = "it uses the legacy reference '%s', whose binding cannot be recorded. "
    .. "Use a texture object, or "
    .. BY_HAND,
  ["other-source"] = "%s has another size in the program than in its source. "
    .. "Give --source the file that the program was built from, with the same -D and -I",
  allocations = "it can reach more than %s allocations, through the pointers in them. "
    .. "Run the program on a smaller problem",
  disk = "there is no room for %s bytes on the disk of --out. Choose a folder on another",
  ["host-pointer"] = "it is handed memory of the host that CUDA did not allocate (in %s), whose "
    .. "extent is unknown. Use cudaMallocManaged or cudaHostRegister for it",
  ["global-address"] = "it is handed the address of the global '%s', which it also uses by name, "
    .. "and an experiment cannot point at a global. Let it use the name alone, or a buffer",
}

---@param bytes integer
---@return integer
local function mebibytes(bytes)
  return -(-bytes // (1 << 20))
end

---@param capture texcost.RawCapture
---@return texcost.Fact
local function launched_kernel(capture)
  for _, kernel in ipairs(capture.kernel) do
    if kernel.symbol == capture.launch[1].symbol then
      return kernel
    end
  end
  return { name = capture.launch[1].symbol }
end

---Raises if so many bytes are more than --max-size allows.
---@param capture texcost.RawCapture
---@param bytes integer
---@param args table
function refusals.check_size(capture, bytes, args)
  if mebibytes(bytes) > args.max_size then
    failure.input(
      "cannot capture %s: it reaches %d MiB or more, past the limit of %d MiB. "
        .. "Raise --max-size, or run the program on a smaller problem",
      launched_kernel(capture).name,
      mebibytes(bytes),
      args.max_size
    )
  end
end

---@param capture texcost.RawCapture
---@return boolean
local function has_texture(capture)
  for _, object in ipairs(capture.object) do
    if object.surface == 0 then
      return true
    end
  end
  return false
end

---@param capture texcost.RawCapture
---@param args table
local function check_launch(capture, args)
  local refusal, kernel = capture.refusal[1], launched_kernel(capture)
  local name = kernel.name
  if not refusal then
    if not capture.complete[1] then
      failure.raise("system", "cannot capture %s: the program ended during the launch", name)
    elseif kernel.ptx == "fetches" and not has_texture(capture) then
      failure.input(
        "cannot capture %s: no texture's handle was found in this launch's arguments and globals. "
          .. "Choose a later launch with --skip, pass the handles as arguments, or %s",
        name,
        BY_HAND
      )
    end
  elseif refusal.cause == "size" then
    refusals.check_size(capture, tonumber(refusal.detail) --[[@as integer]], args)
  elseif CAUSES[refusal.cause] then
    failure.input("cannot capture %s: " .. CAUSES[refusal.cause], name, refusal.detail)
  else
    failure.raise("system", "cannot capture %s: %s", name, refusal.detail)
  end
end

---@param kernels texcost.Fact[]
---@return string
local function names_of(kernels)
  local names = {}
  for index, kernel in ipairs(kernels) do
    names[index] = kernel.name
  end
  return spelling.list(names)
end

---@param kernels texcost.Fact[] those with no PTX
---@param args table
local function refuse_absent(kernels, args)
  for _, kernel in ipairs(kernels) do
    if kernel.problem == "no-cuobjdump" and not args.source then
      failure.raise("system", "%s", NO_CUOBJDUMP)
    elseif kernel.problem ~= "" and not args.source then
      failure.raise("system", "cannot read the code of %s: %s", kernel.name, kernel.problem)
    end
  end
  if args.source then
    failure.input(
      "%s does not define %s, and the program has no PTX for it. Give --source the kernel's own "
        .. "file, and name a template with its namespaces and arguments: --kernel 'ns::k<float>'",
      args.source,
      names_of(kernels)
    )
  end
  failure.input(
    "the program has neither PTX nor a cubin for %s that texcost can read. Give the kernel's file "
      .. "with --source FILE.cu, or build with PTX (-arch=sm_90 keeps it)",
    names_of(kernels)
  )
end

---@param capture texcost.RawCapture
---@param args table
local function refuse_unlaunched(capture, args)
  local kernels, absent, graphed, launches = raw.kernels(capture), {}, {}, 0
  for _, kernel in ipairs(kernels) do
    absent[#absent + 1] = kernel.ptx == "absent" and kernel or nil
    graphed[#graphed + 1] = kernel.wanted == 1 and kernel.graph_launches > 0 and kernel or nil
    launches = launches + kernel.wanted * kernel.launches
  end
  graph_refusals.check(capture)
  if launches > 0 then
    local format = "--skip %d leaves nothing to capture: the program made %d such launch%s"
    failure.input(format, args.skip, launches, launches == 1 and "" or "es")
  elseif #graphed > 0 then
    local format = "%s was put into a graph, but was not seen to run. %s"
    failure.input(format, names_of(graphed), graph_refusals.HIDDEN)
  elseif #absent > 0 then
    refuse_absent(absent, args)
  end
  local message = args.kernel and ("the program launched no kernel named '%s'"):format(args.kernel)
    or "the program launched no kernel that fetches from a texture"
  if #kernels > 0 then
    message = ("%s; it launched %s"):format(message, names_of(kernels))
  end
  if #capture.graphs > 0 then
    message = ("%s. %s"):format(message, graph_refusals.HIDDEN)
  end
  failure.input("%s", message)
end

---Raises unless the program started CUDA, and the library could watch it and write.
---@param capture texcost.RawCapture
---@param args table the command line
function refusals.check_watched(capture, args)
  if capture.unwritten[1] then
    local format =
      "cannot write the recording in %s: the disk is full, or files may not be so large"
    failure.raise("system", format, args.out)
  elseif #capture.process == 0 then
    -- Without a GPU, this raises the likelier cause.
    core.open_device(0)
    failure.input(
      "%s never started CUDA. If it starts another program that does, that one must inherit its "
        .. "environment, and end before it",
      args.program[1]
    )
  end
  for _, process in ipairs(capture.process) do
    if process.problem ~= "" then
      local format = "cannot watch the program: %s. Run it without other profilers, and with a "
        .. "driver that is as new as the toolkit"
      failure.raise("system", format, process.problem)
    end
  end
end

---Raises unless a whole launch was recorded.
---@param capture texcost.RawCapture
---@param args table the command line
function refusals.check(capture, args)
  if capture.launch[1] and (capture.complete[1] or not capture.unwritten[1]) then
    return check_launch(capture, args)
  end
  refusals.check_watched(capture, args)
  refuse_unlaunched(capture, args)
end

return refusals
