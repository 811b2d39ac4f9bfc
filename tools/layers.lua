-- Usage: layers.lua ROOT
-- Fails if modules or folders under ROOT/harness or ROOT/lua/texcost depend on each other in a
-- circle, or if a C header declares a function that the .c file of the same name does not define.
-- A C module is a .c file and its header. A file directly in either root counts as a folder.
-- Among the things in any one folder, each subfolder counts as a whole.
local lfs = require "lfs"

local root = assert(arg[1], "usage: layers.lua ROOT")
local problems = {}

---@alias Graph table<string, table<string, boolean>> what each node depends on

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param folder string
---@param prefix string? for the names
---@param texts table<string, string>? to add to
---@return table<string, string> texts of the C and Lua files, by path under the folder
local function read_sources(folder, prefix, texts)
  prefix, texts = prefix or "", texts or {}
  for entry in lfs.dir(folder) do
    local path = folder .. "/" .. entry
    local mode = not entry:find("^%.") and lfs.attributes(path, "mode")
    if mode == "directory" then
      read_sources(path, prefix .. entry .. "/", texts)
    elseif mode and (entry:find("%.[ch]$") or entry:find("%.lua$")) then
      local file <close> = assert(io.open(path, "rb"))
      texts[prefix .. entry] = file:read("a")
    end
  end
  return texts
end

---@param texts table<string, string>
---@return Graph files
local function c_includes(texts)
  local graph = {}
  for name, text in pairs(texts) do
    graph[name] = {}
    for header in ("\n" .. text):gmatch('\n%s*#%s*include%s*"([^"]+)"') do
      local beside = name:gsub("[^/]*$", "", 1) .. header
      local found = texts[beside] and beside or texts[header] and header
      if found then
        graph[name][found] = true
      end
    end
  end
  return graph
end

---A computed name, as in `require("texcost.commands." .. name)`, counts as all that it could be.
---@param texts table<string, string>
---@return Graph files
local function lua_requires(texts)
  local graph = {}
  for name, text in pairs(texts) do
    graph[name] = {}
    local code = ("\n" .. text):gsub("\n%s*%-%-[^\n]*", "")
    for module in code:gmatch("require[%s(,]*[\"']texcost([%w_.]*)[\"']") do
      local stem = module:gsub("%.", "/")
      for other in pairs(texts) do
        local path = "/" .. other
        local computed = stem:find("/$") and path:sub(1, #stem) == stem and other ~= name
        if computed or path == stem .. ".lua" or path == stem .. "/init.lua" then
          graph[name][other] = true
        end
      end
    end
  end
  return graph
end

---@param file string
---@return string
local function module_of(file)
  return (file:gsub("%.%w+$", ""))
end

---@param files Graph
---@param group_of fun(file: string): string
---@return Graph groups
local function grouped(files, group_of)
  local graph = {}
  for file, needs in pairs(files) do
    local group = group_of(file)
    graph[group] = graph[group] or {}
    for other in pairs(needs) do
      graph[group][group_of(other)] = group_of(other) ~= group or nil
    end
  end
  return graph
end

---Reports a circle for each edge that leads back into the path of a depth-first search.
---@param title string
---@param graph Graph
local function check_circles(title, graph)
  local path, depth_of, visited = {}, {}, {}
  local function visit(node)
    if depth_of[node] then
      local circle = table.concat(path, " -> ", depth_of[node])
      table.insert(problems, ("%s in a circle: %s -> %s"):format(title, circle, node))
    elseif not visited[node] then
      table.insert(path, node)
      visited[node], depth_of[node] = true, #path
      for _, other in ipairs(sorted_keys(graph[node] or {})) do
        visit(other)
      end
      path[#path], depth_of[node] = nil, nil
    end
  end
  for _, node in ipairs(sorted_keys(graph)) do
    visit(node)
  end
end

---Checks the subfolders of a folder against each other and its own modules, and so on downwards.
---@param title string
---@param files Graph
---@param folder string with a final slash, or empty for the root
local function check_folders(title, files, folder)
  local inside, subfolders = {}, {}
  local function part_of(file)
    local subfolder = file:sub(1, #folder) == folder and file:match("^[^/]+/", #folder + 1)
    return subfolder and folder .. subfolder or module_of(file)
  end
  for file, needs in pairs(files) do
    if file:sub(1, #folder) == folder then
      inside[file] = needs
      subfolders[part_of(file)] = part_of(file):find("/$")
    end
  end
  if next(subfolders) then
    check_circles(title, grouped(inside, part_of))
  end
  for _, subfolder in ipairs(sorted_keys(subfolders)) do
    check_folders(title, inside, subfolder)
  end
end

---@param header string its text
---@return string[] names without those of static functions
local function declared_functions(header)
  local code = ("\n" .. header)
    :gsub("/%*.-%*/", "")
    :gsub("//[^\n]*", "")
    :gsub("\\\n", "")
    :gsub("\n%s*#[^\n]*", "")
    :gsub("__attribute__%b()", "")
    :gsub("%b{}", "{};")
  local names = {}
  for statement in code:gmatch("[^;]+") do
    local first = statement:match("[%w_]+")
    local name = statement:match("([%w_]+)%s*%b()%s*$")
    if name and name ~= first and first ~= "typedef" and first ~= "static" then
      names[#names + 1] = name
    end
  end
  return names
end

---@param texts table<string, string>
local function check_headers(texts)
  for _, file in ipairs(sorted_keys(texts)) do
    local source = module_of(file) .. ".c"
    for _, name in ipairs(file:find("%.h$") and declared_functions(texts[file]) or {}) do
      if not (texts[source] or ""):find("%f[%w_]" .. name .. "%s*%b()%s*{") then
        local format = "harness/%s declares %s, which harness/%s does not define"
        table.insert(problems, format:format(file, name, source))
      end
    end
  end
end

local c_texts = read_sources(root .. "/harness")
local c_files = c_includes(c_texts)
local lua_files = lua_requires(read_sources(root .. "/lua/texcost"))
check_circles("C modules", grouped(c_files, module_of))
check_folders("C folders", c_files, "")
check_circles("Lua modules", grouped(lua_files, module_of))
check_folders("Lua folders", lua_files, "")
check_headers(c_texts)

for _, problem in ipairs(problems) do
  print(problem)
end
os.exit(#problems == 0)
