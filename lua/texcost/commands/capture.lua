-- `texcost capture`: one launch of a running program, as an experiment.

local build_flags = require "texcost.commands.build_flags"
local common = require "texcost.commands.common"
local core = require "texcost.core"
local destination = require "texcost.output.destination"
local failure = require "texcost.failure"
local flags = require "texcost.commands.flags"
local injection = require "texcost.capture.injection"
local say = require "texcost.say"
local shell_word = require "texcost.shell_word"

local capture = { summary = "Record one launch of a program as an experiment." }

local DEFAULT_LIMIT_MIB = 4096

---@param parser table
function capture.define(parser)
  flags.define_program(parser)
  flags.single(parser, "--out", "A new or empty folder for the experiment."):argname("DIR"):count(1)
  flags
    .single(
      parser,
      "--skip",
      "Let this many matching launches pass first.",
      flags.whole_number(0, math.maxinteger)
    )
    :argname("N")
  flags
    .single(parser, "--source", "The kernel's .cu or .ptx file, in place of the program's PTX.")
    :argname("FILE.cu")
  flags.define_source(parser)
  flags
    .single(
      parser,
      "--max-size",
      ("The most data to record (default: %d)."):format(DEFAULT_LIMIT_MIB),
      flags.whole_number(1, 1 << 20)
    )
    :argname("MIB")
  parser:flag("--whole", "Store large allocations whole, not only what the launch touches.")
end

---@param args table
---@return texcost.GivenSource
local function compile_source(args)
  if args.source then
    local program, request =
      common.compile(setmetatable({ file = args.source }, { __index = args }))
    local texts = require("texcost.capture.copies").read(program)
    return { program = program, request = request, texts = texts }
  elseif #args.include + #args.defines > 0 then
    failure.input("-I and -D are for compiling --source, which was not given")
  end
  return { request = build_flags.read(args, true) }
end

---@param recorded texcost.RawCapture
local function list_kernels(recorded)
  local lines, unread = {}, 0
  for _, kernel in ipairs(require("texcost.capture.raw").kernels(recorded)) do
    if kernel.ptx == "fetches" and kernel.symbol ~= recorded.launch[1].symbol then
      local graphed = kernel.launches == 0 and " (put into a graph)" or ""
      lines[#lines + 1] = ("%10d  %s%s\n"):format(kernel.launches, kernel.name, graphed)
    end
    unread = unread + (kernel.ptx == "absent" and 1 or 0)
  end
  if #lines > 0 then
    say("other kernels that fetch from textures (choose one with --kernel):")
    io.stderr:write("  launches  kernel\n", table.concat(lines))
  end
  if unread > 0 then
    say("%d other kernel(s) had no PTX to look for fetches in", unread)
  end
end

---@param path string
local function check_new_or_empty(path)
  local real = destination.resolve(path)
  local found = core.file_type(real)
  if found and found ~= "folder" then
    failure.input("--out %s is a file: name a new folder", path)
  elseif #core.list_folder(real) > 0 then
    failure.input("--out %s is not empty: remove it, or name a new folder", path)
  end
end

---Moves the experiment's files into --out, or into a subfolder if the program has meanwhile
---written a file there with the name of one of them.
---@param staged string
---@param out string
---@return string subfolder `/capture-N`, or empty
local function publish(staged, out)
  local files = core.list_folder(staged)
  for _, file in ipairs(files) do
    if core.file_type(out .. "/" .. file) then
      local subfolder = "/capture-" .. destination.free_number(out .. "/capture")
      assert(os.rename(staged, out .. subfolder))
      return subfolder
    end
  end
  for _, file in ipairs(files) do
    assert(os.rename(staged .. "/" .. file, out .. "/" .. file))
  end
  return ""
end

---@param args table
---@param recorded texcost.RawCapture
---@param out string
---@param given texcost.GivenSource
local function conclude(args, recorded, out, given)
  -- Files appear in the folder only once all of them are written.
  local converted = require("texcost.capture.conversion").run(recorded, args, given)
  local name, subfolder = converted.kernel, publish(converted.folder, out)
  local launches = 0
  for _, kernel in ipairs(recorded.kernel) do
    launches = launches + (kernel.symbol == recorded.launch[1].symbol and kernel.launches or 0)
  end
  say("captured %s, which was launched %d time%s", name, launches, launches == 1 and "" or "s")
  for _, note in ipairs(converted.notes) do
    say("note: %s", note)
  end
  local script = args.out:gsub("/+$", "") .. subfolder .. "/experiment.lua"
  say("measure it with: texcost run %s", shell_word(script))
end

---@param args table
---@return integer status the program's, unless that is 0 and nothing was captured
function capture.main(args)
  args.skip, args.max_size = args.skip or 0, args.max_size or DEFAULT_LIMIT_MIB
  check_new_or_empty(args.out)
  injection.tools()
  local given = compile_source(args)
  check_new_or_empty(args.out) -- another capture may have started while the source compiled
  core.make_folder(args.out)
  local out = assert(core.real_path(args.out))
  local folder = out .. "/recording"
  core.make_folder(folder)
  local _ <close> = setmetatable({}, {
    __close = function()
      core.remove_tree(folder)
    end,
  })
  local source = given.program and folder .. "/source.ptx"
  if source then
    core.write_file(source, core.program_ptx(given.program))
  end

  local status = injection.run(args.program, {
    FOLDER = folder,
    LIMIT = args.max_size << 20,
    KERNEL = args.kernel,
    SOURCE = source,
    SKIP = args.skip,
  })
  local recorded = require("texcost.capture.raw").read(folder)
  if recorded.launch[1] then
    list_kernels(recorded)
  end
  return common.after_program(status, conclude, args, recorded, out, given)
end

return capture
