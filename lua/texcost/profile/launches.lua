-- What a program launched and for how long, from the facts of harness/capture/timing/.

local missing = require "texcost.profile.missing"
local names = require "texcost.plan.names"
local reasons = require "texcost.capture.reasons"

local launches = {}

---Launches of one class that took about as long as each other.
---@class texcost.Band
---@field launches integer
---@field total_us number
---@field each_us number
---@field blocks number in each, on average
---@field others integer processes that were launching on the GPU too
---@field example integer how many launches of the class came before the one for a second run

---@class texcost.Recording
---@field skip integer how many launches of the class came before it
---@field folder string
---@field own_us number? what it took in the program, if that is known
---@field is_whole boolean
---@field was_tried boolean?

---Launches of one kernel with the same block, and about as many blocks.
---@class texcost.LaunchClass
---@field id string
---@field kernel texcost.TimedKernel
---@field grid integer[] of its first launch
---@field block integer[]
---@field bands texcost.Band[] as CUPTI timed them, the shortest launches first
---@field launches integer
---@field total_us number
---@field fresh table<string, integer> launches that met new texels, by "PARAMETER+OFFSET" or "any"
---@field recordings texcost.Recording[] the earliest first
---@field replays texcost.Replay[] those that gave a cost
---@field has_case boolean?
---@field reason string? why the last attempt at it gave no cost
---@field is_hopeless boolean? another of its launches would fail alike

---@class texcost.TimedKernel
---@field name string no other kernel has it
---@field plain_name string as the source has it
---@field symbol string
---@field code string tells apart the builds of one symbol
---@field model string of its GPU
---@field fetches boolean also if that cannot be excluded
---@field reason string? why none of its launches can be measured
---@field is_left_out boolean? by --kernel or --top
---@field passed string? why a launch of it was let pass
---@field classes texcost.LaunchClass[] the most time first
---@field early texcost.LaunchClass[] before its process had a texture
---@field cases integer[] the indices of those that were measured for it
---@field launches integer
---@field total_us number

---@class texcost.Launches
---@field kernels texcost.TimedKernel[] the most time first
---@field fetching_us number in kernels that fetch
---@field total_us number? in all kernels
---@field overlap_us number? of that, beside another kernel; without it, the GPU's busy time is left
---@field whole_recordings integer of all its runs
---@field notes string[]
---@field is_partial boolean launches that may matter have no time, and the notes say which

---@param list { total_us: number }[]
---@param key string decides ties
local function sort_by_time(list, key)
  table.sort(list, function(a, b)
    return a.total_us > b.total_us or a.total_us == b.total_us and a[key] < b[key]
  end)
end

---@param facts texcost.Fact[]
---@param key string
---@return table<string, texcost.Fact[]>
local function group_by(facts, key)
  local groups = {}
  for _, fact in ipairs(facts) do
    groups[fact[key]] = groups[fact[key]] or {}
    table.insert(groups[fact[key]], fact)
  end
  return groups
end

---@param facts texcost.Fact[]?
---@param code string
---@return texcost.Fact?
local function with_code(facts, code)
  for _, fact in ipairs(facts or {}) do
    if fact.code == code then
      return fact
    end
  end
  return nil
end

---@param kernel texcost.TimedKernel
---@param found texcost.Fact? what the library found in its code
---@param namesakes texcost.Fact[] all kernels of that name
local function judge(kernel, found, namesakes)
  if not kernel.classes[1] then
    kernel.fetches = false
    return
  elseif not found and namesakes[2] then
    kernel.reason = "it may fetch: graphs launch several kernels of this name, and their launches "
      .. "cannot be told apart"
  elseif not found then
    local detail = "it may fetch, but the call that launches it was not seen"
    kernel.reason = reasons.word("hidden", { detail = detail })
  elseif found.problem == "no-cuobjdump" then
    kernel.reason = "it may fetch, but reading its code takes cuobjdump. Install cuda-cuobjdump"
  elseif found.ptx == "absent" then
    kernel.reason = "it may fetch, but its code could not be read"
      .. (found.problem == "" and "" or ": " .. found.problem)
  elseif found.ptx == "fetches" and not found.wanted then
    kernel.reason, kernel.is_left_out = "--kernel leaves it out", true
  end
  kernel.fetches = kernel.reason ~= nil or assert(found).ptx == "fetches"
end

---@param class texcost.LaunchClass
---@param facts texcost.Fact[] each process has its own
local function add_bands(class, facts)
  local known = {}
  for _, fact in ipairs(facts) do
    local key = fact.step .. " " .. fact.others
    if not known[key] then
      known[key] = { launches = 0, total_us = 0, blocks = 0 }
      known[key].example, known[key].others = fact.example, fact.others
      table.insert(class.bands, known[key])
    end
    local band, count = known[key], known[key].launches + fact.launches
    band.blocks = (band.blocks * band.launches + fact.blocks) / count
    band.launches, band.total_us = count, band.total_us + fact.ns / 1000
    band.each_us = band.total_us / count
    class.launches, class.total_us = class.launches + fact.launches, class.total_us + fact.ns / 1000
  end
  table.sort(class.bands, function(a, b)
    return a.each_us < b.each_us
  end)
end

---@param facts texcost.Fact[] each process has its own
---@return table<string, integer>
local function count_fresh(facts)
  local counts = {}
  for _, fact in ipairs(facts) do
    local key = fact.parameter == 0 and "any" or fact.parameter .. "+" .. fact.offset
    counts[key] = (counts[key] or 0) + fact.launches
  end
  return counts
end

---@param facts texcost.RawCapture
---@return { fact: texcost.Fact, class: texcost.LaunchClass }[] early ones last
local function read_classes(facts)
  local bands, fresh = group_by(facts.band, "id"), group_by(facts.fresh, "id")
  local found, is_known = {}, {}
  for _, is_early in ipairs { false, true } do
    for _, fact in ipairs(facts.class) do
      if fact.early == is_early and bands[fact.id] and not is_known[fact.id] then
        local class = { id = fact.id, grid = fact.grid, block = fact.block, bands = {} }
        class.launches, class.total_us, class.replays, class.recordings = 0, 0, {}, {}
        class.fresh = count_fresh(fresh[fact.id] or {})
        add_bands(class, bands[fact.id])
        found[#found + 1], is_known[fact.id] = { fact = fact, class = class }, true
      end
    end
  end
  return found
end

---Kernels of one name are numbered, those that fetch first and then as the program launched them.
---@param kernels texcost.TimedKernel[] in the order of their first launches
local function make_names_unique(kernels)
  local counts, has_several_models = {}, false
  for _, kernel in ipairs(kernels) do
    has_several_models = has_several_models or kernel.model ~= kernels[1].model
  end
  for _, fetches in ipairs { true, false } do
    for _, kernel in ipairs(kernels) do
      if kernel.fetches == fetches then
        local name = kernel.plain_name .. (has_several_models and " on " .. kernel.model or "")
        counts[name] = (counts[name] or 0) + 1
        kernel.name = name .. (counts[name] > 1 and " #" .. counts[name] or "")
      end
    end
  end
end

---@param facts texcost.RawCapture
---@return texcost.TimedKernel[]
local function read_kernels(facts)
  local codes, passed = group_by(facts.kernel, "symbol"), group_by(facts.passed, "symbol")
  local kernels, by_key, first_facts = {}, {}, {}
  for _, each in ipairs(read_classes(facts)) do
    local fact, class = each.fact, each.class
    local name = fact.symbol .. "\n" .. fact.model
    -- The code of an early launch was not looked at, so it goes to the first kernel of its name.
    local key = fact.early and name or name .. "\n" .. fact.code
    -- The driver does some of a graph's copies with kernels of its own, such as memcpy32_post.
    if codes[fact.symbol] or not (name:find("^memcpy%d") or name:find("^memset%d")) then
      if not by_key[key] then
        local new = { plain_name = names.spelt(fact.name), model = fact.model, cases = {} }
        new.symbol, new.code = fact.symbol, fact.code
        new.classes, new.early, new.launches, new.total_us = {}, {}, 0, 0
        kernels[#kernels + 1], first_facts[new] = new, fact
        by_key[key], by_key[name] = new, by_key[name] or new
      end
      local kernel = by_key[key]
      table.insert(fact.early and kernel.early or kernel.classes, class)
      class.kernel, kernel.launches = kernel, kernel.launches + class.launches
      kernel.total_us = kernel.total_us + class.total_us
    end
  end
  for kernel, fact in pairs(first_facts) do
    local namesakes, pass = codes[fact.symbol] or {}, with_code(passed[fact.symbol], fact.code)
    sort_by_time(kernel.classes, "id")
    judge(kernel, with_code(namesakes, fact.code), namesakes)
    kernel.passed = pass and reasons.word(pass.cause, pass)
  end
  make_names_unique(kernels)
  return kernels
end

---@param facts texcost.RawCapture
---@return texcost.Launches
function launches.read(facts)
  local found = { kernels = read_kernels(facts), fetching_us = 0, whole_recordings = 0 }
  found.notes, found.is_partial = missing.notes(facts)
  sort_by_time(found.kernels, "name")
  found.total_us, found.overlap_us = 0, 0
  for _, timing in ipairs(facts.timing) do
    found.overlap_us = found.overlap_us + (timing.overlap_ns or 0) / 1000
  end
  for _, kernel in ipairs(found.kernels) do
    found.total_us = found.total_us + kernel.total_us
    for _, class in ipairs(kernel.fetches and kernel.classes or {}) do
      found.fetching_us = found.fetching_us + class.total_us
    end
  end
  return found
end

---Gives each class the recordings that a run made of it.
---@param timed texcost.Launches
---@param facts texcost.RawCapture
---@param folders string[] the names in the run's folder `recordings`
function launches.add_recordings(timed, facts, folders)
  local classes, times_ns = {}, {}
  for _, kernel in ipairs(timed.kernels) do
    for _, class in ipairs(kernel.classes) do
      classes[class.id] = class
    end
  end
  for _, fact in ipairs(facts.recording) do
    times_ns[fact.id .. "-" .. fact.skip] = fact.ns
  end
  for _, name in ipairs(folders) do
    local id, skip = name:match("^(%w+)%-(%d+)$")
    local ns = times_ns[name]
    timed.whole_recordings = timed.whole_recordings + (ns and 1 or 0)
    table.insert(classes[id] and classes[id].recordings or {}, {
      skip = tonumber(skip),
      folder = facts.folder .. "/recordings/" .. name,
      own_us = ns and ns > 0 and ns / 1000 or nil,
      is_whole = ns ~= nil,
    })
  end
  for _, class in pairs(classes) do
    table.sort(class.recordings, function(a, b)
      return a.skip < b.skip
    end)
  end
end

return launches
