-- The experiment of a set of kernels of known cost. A set is a folder beside this one, with a
-- kernels.cu, and an experiment.lua that puts this folder on package.path.
local M = {}

---The fields of a tc.experiment that races each kernel against its reference and literal versions.
---A kernel of the theme `name` is compiled with THEME_NAME defined.
---@param themes table<string, table<string, fun(): table>> what gives a launch, by theme and kernel
---@return table
function M.fields(themes)
  local theme_of, names = {}, {}
  for theme, launches in pairs(themes) do
    for name in pairs(launches) do
      assert(not theme_of[name], "two kernels are named " .. name)
      theme_of[name] = theme
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return {
    source = "kernels.cu",
    include = { "../common", "../../../samples/selfcheck" },
    sweep = { kernel = names, version = { "fetch", "reference", "literal" } },
    baseline = { version = "fetch" },
    events = true,
    variants = { "texture", "dummy" },
    kernel = function(p)
      return p.kernel
    end,
    defines = function(p)
      return { VERSION = p.version, ["THEME_" .. theme_of[p.kernel]:upper()] = true }
    end,
    launch = function(p)
      return themes[theme_of[p.kernel]][p.kernel]()
    end,
  }
end

return M
