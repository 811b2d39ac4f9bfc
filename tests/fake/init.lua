-- Runs texcost on the fake GPU of fake.h, with the real compilers behind tests/fake/compiler.
local json = require "dkjson"
local lfs = require "lfs"
local measured = require "support.measured"
local path = require "pl.path"
local scratch = require "support.scratch"
local shell = require "support.shell"
local tablex = require "pl.tablex"
local texcost = require "support.texcost"

local fake = {}

local PATIENCE_S = 120

fake.KERNEL = [[
__global__ void lookup(cudaTextureObject_t table, float *out)
{
    out[threadIdx.x] = tex1Dfetch<float>(table, threadIdx.x); // @site read
}
]]

-- FIELDS stands for more of them. A case has n blocks, which is how faults pick one.
local EXPERIMENT = [[
local tc = require "texcost"
return tc.experiment {
  source = "lookup.cu",
  kernel = "lookup",
  sweep = { n = { 1, 2, 3 }, count = { 32 } },
  FIELDS
  launch = function(p)
    local table = tc.texture { type = "float", size = 32, memory = "linear" }
    local out = tc.buffer { name = "out", type = "float", count = p.count }
    return { grid = p.n, block = 32, args = { table, out } }
  end,
}
]]

function fake.experiment(fields)
  return (EXPERIMENT:gsub("FIELDS", { FIELDS = fields or "" }))
end

-- A new folder with lookup.cu and lookup.lua.
function fake.project(fields)
  return scratch.new { ["lookup.cu"] = fake.KERNEL, ["lookup.lua"] = fake.experiment(fields) }
end

local function first_line(argv)
  return shell.run(argv).stdout:match("[^\n]+")
end

local function make_environment()
  local found = shell.run({ "tools/find-toolkit" }).stdout
  local real, headers = found:match("([^\n]+)\n([^\n]+)")
  local nvrtc =
    first_line { "find", real .. "/", "-name", "libnvrtc.so.*", "-not", "-path", "*/stubs/*" }
  local library = path.dirname(texcost.executable) .. "/tests/fake/libfake_cuda.so"
  assert(path.isfile(library), library .. " is missing: run ./dev build")

  -- Another spec file may be making the same links.
  local toolkit = ("%s/toolkit%s"):format(scratch.shared(), path.dirname(texcost.executable))
  for name, target in pairs {
    ["bin/ptxas"] = texcost.root .. "/tests/fake/compiler",
    ["bin/nvcc"] = texcost.root .. "/tests/fake/compiler",
    ["include"] = headers,
    ["lib64/libnvrtc.so.0"] = nvrtc,
    ["lib64/libcupti.so.0"] = library,
    ["driver/libcuda.so.1"] = library,
  } do
    local link = toolkit .. "/" .. name
    shell.run { "mkdir", "-p", path.dirname(link) }
    assert(lfs.link(target, link, true) or path.islink(link))
  end
  return {
    CUDA_HOME = toolkit,
    FAKE_REAL_TOOLKIT = real,
    LD_LIBRARY_PATH = toolkit .. "/driver",
    TEXCOST_CACHE_DIR = scratch.shared() .. "/cache",
  }
end

local environment

-- All spec files have one toolkit, so that they share a compile cache.
function fake.environment(more)
  environment = environment or make_environment()
  return tablex.update(tablex.copy(environment), more or {})
end

-- Asks every `step_s` seconds, which is 0.02 unless given.
function fake.wait_until(what, condition, step_s)
  local deadline = os.time() + PATIENCE_S
  while not condition() do
    assert(os.time() < deadline, "gave up waiting until " .. what)
    shell.run { "sleep", step_s or 0.02 }
  end
end

local Process = {}
Process.__index = Process

-- What is alive under it, a line each: state, id and command.
function Process:family()
  return (
    shell
      .run({ "ps", "-ww", "-o", "stat=,pid=,args=", "-s", self.pid }).stdout
      :gsub("%f[^\n\0]Z.-\n", "")
  )
end

-- To its process group, as a terminal sends Ctrl-C. Its children have groups of their own.
function Process:signal(name)
  shell.run { "kill", "-s", name, "--", "-" .. self.pid }
end

-- Returns { status, stdout, stderr, result }, where result is the result.json in out/, if any.
-- Fails if the run does not end, or leaves a process behind.
function Process:finish()
  local ended, problem = pcall(fake.wait_until, "all its processes end", function()
    return self:family() == ""
  end, 0.15)
  if not ended then
    problem = problem .. ":\n" .. self:family()
    self:signal("KILL")
  end
  local _, how, code = self.pipe:close()
  assert(ended, problem)
  -- A worker that a sanitizer ends would pass for one more fault survived.
  local stderr = self.output:read("stderr")
  assert(not stderr:find("Sanitizer") and not stderr:find("runtime error:"), stderr)
  local saved = self.folder:exists("out/result.json") and self.folder:read("out/result.json")
  return {
    status = how == "signal" and 128 + code or code,
    stdout = self.output:read("stdout"),
    stderr = stderr,
    result = saved and assert(json.decode(saved), "result.json is not whole") or nil,
  }
end

-- Starts `texcost ARGS` in the folder, under setsid. `prefix` is a command to run it under.
function fake.spawn(folder, args, env, prefix)
  local argv = { "env", "--default-signal=INT", "-C", folder.root }
  for name, value in pairs(fake.environment(env)) do
    table.insert(argv, name .. "=" .. value)
  end
  tablex.insertvalues(argv, prefix or {})
  table.insert(argv, texcost.executable)
  tablex.insertvalues(argv, args)
  local output = scratch.new()
  local inner = ("echo $$; exec %s </dev/null >%s 2>%s"):format(
    table.concat(tablex.imap(shell.quote, argv), " "),
    shell.quote(output:path("stdout")),
    shell.quote(output:path("stderr"))
  )
  local pipe = assert(io.popen("exec setsid sh -c " .. shell.quote(inner)))
  return setmetatable(
    { pipe = pipe, pid = pipe:read("l"), folder = folder, output = output },
    Process
  )
end

-- Starts `texcost run lookup.lua --out out FLAGS`. `command` takes the place of `run`.
function fake.start(folder, flags, env, prefix, command)
  local args = tablex.insertvalues({ command or "run", "lookup.lua", "--out", "out" }, flags or {})
  return fake.spawn(folder, args, env, prefix)
end

function fake.run(folder, flags, env, prefix)
  return fake.start(folder, flags, env, prefix):finish()
end

function fake.tune(folder, flags, env)
  return fake.start(folder, flags, env, nil, "tune"):finish()
end

-- The path of the program that is built from programs/NAME.c.
function fake.program(name)
  return path.dirname(texcost.executable) .. "/tests/fake/" .. name
end

-- Runs `texcost capture FLAGS -- COMMAND`. Returns { status, stdout, stderr } and the --out folder.
function fake.capture(command, flags, env)
  local out = scratch.new()
  local args = tablex.insertvalues({ "capture", "--out", out.root }, flags or {})
  table.insert(args, "--")
  return texcost.run(tablex.insertvalues(args, command), { env = fake.environment(env) }), out
end

-- Measures what `capture` left in `out`. Returns the outcome of the check `replay`, and the case.
function fake.replay(out, env)
  local args = { "run", out:path("experiment.lua"), "--out", scratch.new().root }
  local run =
    texcost.run(tablex.insertvalues(args, { "--json", "-" }), { env = fake.environment(env) })
  local case = assert(json.decode(run.stdout), run.stderr).cases[1]
  return measured.outcome(case, "replay"), case
end

-- The first word of each buffer that a capture saved, by the name of its file.
function fake.first_words(out)
  local words = {}
  for file in lfs.dir(out.root) do
    local name = file:match("^(buffer.*)%.npy$")
    if name then
      words[name] = select(2, string.unpack("<s2I4", out:read(file), 9))
    end
  end
  return words
end

fake.finding = measured.finding

-- Each variant's time in microseconds, for those that have one.
function fake.times(case)
  local times = {}
  for name, variant in pairs(case.variants) do
    times[name] = variant.time_us and variant.time_us.value
  end
  return times
end

-- What `times` gives when nothing goes wrong.
function fake.usual_times(blocks)
  return { texture = 100 * blocks, dummy = 25 * blocks, gmem = 200 * blocks }
end

return fake
