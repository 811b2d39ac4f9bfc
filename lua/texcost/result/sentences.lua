-- The words of every finding and check, by its code or name. findings.lua fills them in.
--
-- `{name}` is a fact, the site or the variant. A number has a format, as in `{name:%.1f}`; with `^`
-- before its name, a sweep shows only its largest value. Where an entry has a table of a fact's
-- name, the fact picks its words from there, or `other` does. `<<...>>` is advice to check the
-- experiment, which is left out for a launch that is known to be the program's own.
-- `[[...]]` is left out of a finding that is about no site.

---@alias texcost.Sentence { [1]: string, [string]: table<string, string> }

---@param causes table<string, string>
---@return texcost.Sentence
local function by_cause(causes)
  return { "{cause}", cause = causes }
end

---@type table<string, texcost.Sentence>
local checks = {
  ["block-counts"] = by_cause {
    same = "the real data and the dummy's constant take the same branches",
    differ = "with the dummy's constant, executed instructions differ by {percent:%.2g}%",
    unsteady = "some counts vary between runs on the same data",
  },
  addresses = by_cause {
    same = "loads, stores and fetches go to the same places",
    differ = "with the dummy's constant, later accesses go elsewhere",
    unsteady = "some accesses vary in number or place between the runs compared",
  },
  ["flat-output"] = by_cause {
    same = "the dummy writes the flat run's output, bit for bit",
    differ = "the dummy's output differs from the flat run's",
    atomics = "atomics make the output depend on the order of threads",
    mixed_formats = "one instruction reads textures of different formats",
    unsteady = "two runs on the same data do not write the same output",
    rounding = "the outputs differ by no more than rounding",
    no_output = "the flat run changes no buffer",
    only_nans = "the flat run writes only NaNs",
  },
  trace = by_cause {
    same_output = "the tape has {decisions:%.0f} decisions, in {mib:%.3g} MiB; with real fetches, "
      .. "the traced kernel writes the real output, bit for bit",
    same_decisions = "the tape has {decisions:%.0f} decisions, in {mib:%.3g} MiB; with real "
      .. "fetches, the traced kernel takes the same; its output cannot be compared bit for bit",
    disagrees = "with real fetches, the kernel disagrees with the tape {times:%.0f} times",
    other_output = "with real fetches, the traced kernel does not write the real output",
    incomplete = "values steer some work by a way that the tape misses, such as global memory",
    refused = "{reason}",
  },
  ["machine-code"] = by_cause {
    compared = "the kernel's own machine code, with its fetches overwritten, gives a cost of "
      .. "{witness:%.1f}%, and the dummy {dummy:%.1f}%",
    slow_paths = "overwritten fetches give arbitrary values, which may send a division or a square "
      .. "root down its slow path, or they leave a loop over the lanes' handles in place",
    refused = "{reason}",
  },
  occupancy = by_cause {
    same = "as many blocks are resident as for the kernel itself",
    differ = "its occupancy is {own:%.0f}%, and the kernel's {kernel:%.0f}%",
    spills_more = "at the kernel's occupancy it spills {bytes:%.0f} more bytes",
    spills_less = "as many blocks are resident; it spills less, so the cost includes the spills "
      .. "that the fetches cause",
  },
  arithmetic = by_cause {
    counted = "the dummy executes {dummy:%.6g} floating-point instructions, and its baseline "
      .. "{baseline:%.6g}",
    uncounted = "it needs --counters",
  },
  values = by_cause {
    compared = "{mismatches:%.0f} of {fetches:%.0f} fetches differ from the hardware's past the "
      .. "filter's precision",
    racy = "the kernel writes the memory that it fetches from, and two of its own runs differ "
      .. "there",
  },
  ["self-race"] = { "the kernel takes {ratio:%.4f} [{low:%.4f}, {high:%.4f}] times its own time" },
  replay = { "{reason}" },
}

local BASIS = {
  traced = "The dummy follows a trace of the real run, so the cost is for this data; the interval "
    .. "allows for the time that following takes.",
  flat = "There is no trace, since {cause}. So the cost is measured on flat textures, and its "
    .. "interval holds all that it may be on the real ones.",
}

---@type table<string, texcost.Sentence>
local findings = {
  ["no-fetch"] = by_cause {
    removed = "No texture fetch survives compilation, so there is no cost to give. If the source "
      .. "has one, see that its value reaches a store.",
    machine_code = "The machine code has no texture fetch, so there is no cost to give.",
    kept = "Every site that executes has keep = true, so there is no cost to give.",
    unexecuted = "No fetch executes in this launch, so there is no cost to give.<< Check the "
      .. "arguments that decide whether the kernel reaches one.>>",
  },
  ["no-ptx"] = {
    "The source is machine code, for sm_{built_for:%.0f}. Sites and their costs, gmem, cached, "
      .. "your own variants and texcost tune need PTX. Add -gencode arch=compute_{arch:%.0f},"
      .. "code=compute_{arch:%.0f} to the program's nvcc flags and capture it again, or give the "
      .. "kernel's .cu file as the source.",
  },
  ["other-ptx"] = {
    "{cause}",
    cause = {
      lines = "The whole cost is that of the program's machine code. Lines and changes come from "
        .. "PTX that it was not made from, which writes the same in {ratio:%.2f} times the time. "
        .. "Gains are over the machine code.",
      cost = "The program's machine code gives no cost to rely on. The cost, lines and changes "
        .. "come from PTX that it was not made from, which writes the same in {ratio:%.2f} times "
        .. "the time, so the interval is wide. Gains are over the machine code.",
      unused = "The program has PTX that its machine code was not made from. That gives no lines "
        .. "or changes, as {reason}.",
    },
  },
  ["no-cost"] = {
    "The machine code gives no cost: {cause}. With PTX, texcost has other ways to find one.",
    cause = {
      refused = "{reason}",
      failed = "with its fetches overwritten, {reason}",
      slower = "the kernel runs slower with its fetches overwritten, so something else sets its "
        .. "time, such as a table in constant memory",
      handle_loop = "it is at least {percent:%.0f}%, and may be far more. Where a texture's handle "
        .. "may differ between lanes, as in a function of another object, each fetch runs in a "
        .. "loop that overwriting cannot remove",
    },
  },
  ["constant-table"] = {
    "The kernel indexes a table in constant memory. Such loads can take longer once the fetches no "
      .. "longer space them out, so the cost may lie above its interval. With PTX, texcost "
      .. "compares two ways of measuring it.",
  },
  ["dead-site"] = by_cause {
    removed = "No fetch is left at {file}:{line:%.0f}, so '{site}' costs nothing there. The "
      .. "compiler removed it, or merged it with an equal one; or it is in a function that is not "
      .. "inlined, and needs its mark there.",
    unexecuted = "'{site}' never executes in this launch, so it has no cost.<< If it should, check "
      .. "the arguments.>>",
  },
  ["ambiguous-site"] = by_cause {
    merged = "Line information cannot tell the parts of '{site}' apart, as when an unrolled loop "
      .. "calls one wrapper twice, so they are measured as one site. To split them, give each its "
      .. "own fetch or wrapper.",
    merged_in_ptx = "Neither the PTX's lines nor the textures tell the parts of '{site}' apart, as "
      .. "happens in an unrolled loop, so they are measured as one site. To split them, give the "
      .. ".cu file in place of the PTX (capture --source).",
    no_line = "The compiler moved {count:%.0f} fetch instructions and dropped their lines, so they "
      .. "are measured as one site. The kernel's whole cost is not affected.",
    inferred = "The PTX has lost the lines of some fetches, as happens in an unrolled loop, so "
      .. "each went to the line that first reads its texture. That is wrong only if lines swap "
      .. "textures. To be sure, give the .cu file in place of the PTX (capture --source).",
  },
  ["value-dependent"] = {
    "Fetched values {steers}. {basis}",
    steers = {
      control = "change the control flow",
      slow_paths = "send a division or a square root down its slow path",
    },
    basis = BASIS,
    cause = checks.trace.cause,
  },
  ["address-dependent"] = {
    "Fetched values change where later {steers}",
    steers = {
      accesses = "loads, stores or kept fetches go. {basis}",
      accesses_too = "loads, stores or kept fetches go. The same holds for that.",
      fetches = "fetches go. Those are replaced too, so the whole cost stands.<< Describe the "
        .. "texture that gives the index with realistic data.>>",
    },
    basis = BASIS,
    cause = checks.trace.cause,
  },
  ["witness-differs"] = {
    "Two ways of measuring disagree: {cause}. The interval covers both. The likely cause is "
      .. "{likely}",
    cause = checks["machine-code"].cause,
    likely = {
      ptxas = "that ptxas orders the other work, or allots its registers, differently once the "
        .. "fetches are gone. What a rewrite gains will then depend on how it compiles, so time "
        .. "any rewrite itself.",
      table = "the table in constant memory ({table}). Its loads go through a small cache, and "
        .. "take several times as long in one build as in another, so they and not the fetches may "
        .. "set the time. Move the table to shared memory, or read it through a const __restrict__ "
        .. "pointer, and measure again.",
    },
  },
  ["work-changed"] = by_cause {
    other_output = "The dummy does not write what real fetches of its constant write, so it does "
      .. "other work, and no cost is given. Look for a race or for reads of memory that nothing "
      .. "wrote (compute-sanitizer finds both).",
    slower = "The dummy is slower than the real fetches, so ptxas has made other work of it, and "
      .. "no cost is given. `gmem` and `cached` still show what can be gained.",
    counted = "By the counters, "
      .. checks.arithmetic.cause.counted
      .. ", so the cost is for more than the fetches. The constant may change which path a "
      .. "division or a square root takes: try another `value`.",
  },
  ["occupancy-changed"] = {
    "{variant} could not be levelled: {cause}. Its time differs for that reason too, so take its "
      .. "figure as rough. __launch_bounds__ on the kernel may pin both.",
    cause = checks.occupancy.cause,
  },
  ["gmem-mismatch"] = {
    "{variant} gets no time: {cause}, by up to {^times:%.3g} times. {likely}",
    cause = checks.values.cause,
    likely = {
      own_variant = "If it gives up precision on purpose, define TC_TOLERANCE in its file.",
      undocumented = "NVIDIA does not document the arithmetic of gradients, level settings or "
        .. "sRGB, and this GPU's may not be gmem's.",
      written = "Check that the kernel does not write the memory that it fetches from.",
    },
  },
  ["unsupported-fetch"] = {
    "{variant} cannot replace the fetch at '{site}', and gets no time: {reason}. To time it on the "
      .. "other sites, `keep` this one.",
  },
  ["variant-failed"] = {
    "{variant}[[ for site {site}]] failed: {reason}. {cause}",
    cause = {
      dummy = "There is no cost without it. If fetched values steer the kernel, give the site a "
        .. "constant that it can live with (`value`), or leave the site alone (`keep`).",
      probe = "No variant can be checked without it, so only the kernel itself is timed.",
      ["texcost tune"] = "The cost stands, but there are no changes to show.",
      other = "The other variants stand.",
    },
  },
  ["not-tuned"] = by_cause {
    obstacle = "No change was tried here: {reason}.",
    unsuited = "No change was tried here: its texture is too large for every layout, or has texels "
      .. "that are infinite, NaN or huge, which only the texture unit blends as it does now.",
    late = "The time limit cut the search short, with {count:%d} of its changes untried, so a "
      .. "faster change may exist.",
    withdrawn = "The best change gave other outputs once it was made in the source, so every "
      .. "change is withdrawn.",
    failed = "Tuning failed: {reason}.",
  },
  ["by-hand"] = {
    "The fetches still cost much, and no change is recommended. {limit}",
    limit = {
      grid = "The grid leaves most of the GPU idle. Not measured: experts give each thread less to "
        .. "do, or put several launches into one.",
      divergence = "Lanes of a warp read different textures, and take turns. Not measured: experts "
        .. "make them the layers of one texture, or sort the work by texture.",
      misses = "Cache misses limit it. Not measured: experts work through the volume in slabs that "
        .. "fit in L2, or sort rays so that neighbours run together.",
      bytes = "The texels' bytes limit it, since narrower ones seem to gain: see --tolerance. Not "
        .. "measured: experts also work through the texture in parts that fit in the cache.",
      rate = "The texture units run near their peak rate. Not measured: experts then fetch less. "
        .. "They keep a tile in shared memory, let each thread make several outputs from the same "
        .. "fetches, or pack symmetric views into the channels of one texel.",
      count = "The number of fetches limits it, or the wait for each, and not the texels' bytes. "
        .. "Not measured: experts fetch less, by longer steps, by skipping empty space or by "
        .. "reusing values, and give each thread fetches that do not wait for each other.",
      unknown = "What limits it is not known: `texcost run` with --variants dummy,cached shows how "
        .. "much is cache misses. Not measured: experts reuse fetched values through shared memory "
        .. "or registers, and order the work so that neighbours run together.",
    },
  },
  ["not-mapped"] = {
    "The threads of {kernel} were left in their lanes: {cause}.",
    cause = {
      cooperate = "it has a shuffle, a vote, a lane's number or the like",
      ["share data"] = "they may pass data through memory with no barrier between",
      hidden = "a function that it calls reads threadIdx or blockIdx, or may rely on the lanes. To "
        .. "have other lanes tried, read the indices in the kernel and pass them on",
      ["no source"] = "its definition was not found. It needs -lineinfo and its source file, "
        .. "and must not come from a macro",
    },
  },
  ["ignored-setting"] = {
    "{where}: {cause}. The figure is for what the hardware does.",
    cause = {
      linear_memory = "linear memory ignores filter, address, border and normalized: a fetch reads "
        .. "one texel, or zero past the end. For those settings use an array",
      not_normalized = "without normalized = true, wrap and mirror act as clamp. Set it, or say "
        .. '"clamp"',
      mipmapped = "a mipmapped texture always takes normalised coordinates. Set normalized = true",
      border = 'the border colour shows only with address = "border"',
      mip_filter = "mip_filter does nothing without `levels`",
      srgb = 'srgb decodes only compressed types, and uchar with read = "normalized"',
      anisotropy = "linear memory ignores anisotropy",
      levels = "level_bias and level_clamp do nothing without `levels`",
    },
  },
  ["unreachable-levels"] = {
    "{where}: the levels are clamped to between {low:%g} and {high:%g}, so some of the "
      .. "{levels:%.0f} are never read. The figure is for that.{cause}",
    cause = { set = "", unset = " A program's maxMipmapLevelClamp is 0 unless it is set." },
  },
  ["texel-mismatch"] = by_cause {
    misfit = "{function} is not meant for its texture ({texture}), and gets whatever bits the "
      .. "hardware returns.<< Check `type` at {where}: {reason}.>>",
    channels = "{function} asks for {asked:%.0f} channels, and its texture ({texture}) has "
      .. "{held:%.0f}, so the figure is for less traffic than the code suggests.<< Check `type` at "
      .. "{where}.>>",
    gather = 'CUDA defines gather only for memory = "array", so another GPU or driver may not '
      .. "serve "
      .. "it. Check `memory` at {where}.",
  },
  ["mostly-outside"] = {
    "Most fetches of '{site}' fall outside its texture. Unless the program means them to, check "
      .. "the texture's size, `normalized` and the arguments.",
  },
  ["small-grid"] = {
    "The grid has warps for at most {^reached:%.0f} of the GPU's {schedulers:%.0f} warp schedulers "
      .. "({multiprocessors:%.0f} multiprocessors), so most of the GPU is idle and little hides a "
      .. "fetch's latency. More blocks, or kernels in other streams, could use the rest.",
  },
  ["divergent-textures"] = {
    "In {percent:%.0f}% of the fetches of '{site}', lanes of one warp read different textures. The "
      .. "GPU serves a warp one texture at a time, so such a fetch is repeated for each. A warp "
      .. "that keeps to one texture, such as a layered one, fetches once.",
  },
  ["too-short"] = {
    "The kernel takes little more than an empty launch does, so the figure says little about its "
      .. "fetches.<< Enlarge the grid, or give each thread more work.>>",
  },
  noisy = {
    "The timing is unsteady: {cause}. Trust the intervals more than the values, and look in "
      .. "nvidia-smi for throttling or other users of the GPU.",
    cause = {
      spread = "the kernel's own time varies by {percent:%.0f}% from round to round",
      self_race = "raced against itself, the kernel differs by {percent:%.1f}%",
      throttled = "the GPU ran at {mhz:%.0f} of its {nominal:%.0f} MHz",
    },
  },
  ["replay-mismatch"] = {
    "The kernel does not write what was expected ({reason}), so the figure may be for other work. "
      .. "{cause}If you changed the experiment on purpose, remove `expect`.",
    cause = {
      compiled = "If this is a capture, the program may have been compiled with other options: "
        .. "capture again with them, as in `--option --use_fast_math`, or add them to `options`. ",
      prebuilt = "",
    },
  },
  ["replay-time"] = {
    "The replay takes {replay} and the program's launches {program}, which the "
      .. "cache mode does not explain. They may have other data or arguments, or share the GPU "
      .. "with other work. {cause}",
    cause = {
      used = "The budget's interval allows for that.",
      unused = "The budget does not use it.",
    },
  },
  ["counters-unavailable"] = { "The timings stand, but {reason}." },
  ["timer-unavailable"] = {
    "Another tool is attached and holds the GPU's timestamps. Every variant ran and was checked, "
      .. "but none was timed: for figures, run texcost on its own.",
  },
}

return { findings = findings, checks = checks }
