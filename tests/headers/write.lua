-- Usage: write.lua ROOT CASES FOLDER host|gpu
-- Writes subjects1.cpp to subjects12.cpp, or .cu: headers of `texcost tune` for cases that
-- list_cases printed, with a SUBJECT of subject.hpp for each fetch. A file that would not change is
-- left alone, so that it is not compiled again.
local root, cases_path, folder, machine = table.unpack(arg)
package.path = ("%s/lua/?.lua;%s/lua/?/init.lua;%s/tests/?.lua;"):format(root, root, root)
  .. package.path
package.loaded["texcost.core"] = require("support.core").new(root)

local change = require "texcost.tune.change"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"
local header = require "texcost.tune.code.header"
local layouts = require "texcost.tune.layouts"
local needs = require "support.needs"
local record = require "texcost.tune.record"
local targets = require "texcost.tune.targets"

-- The tables of one file must fit in constant memory.
local FILES = 12
local DIMENSIONS = { [0] = 1, 2, 3, 1, 2 }
local ON_THE_HOST = "add_down as_bits as_float float_to_half floor_float floor_signed "
  .. "floor_unsigned fma_down half_to_float saturated"

local function texture_of(case, has_zero_border)
  local modes, address = { [0] = "wrap", "clamp", "mirror", "border" }, {}
  for axis, mode in ipairs(case.address) do
    address[axis] = modes[mode]
  end
  return {
    kind = ({ [0] = "unsigned", "signed", "float" })[case.kind],
    bits = case.bits,
    channels = case.channels,
    memory = ({ [0] = "array", "linear", "pitch" })[case.memory],
    size = { table.unpack(case.size, 1, DIMENSIONS[case.geometry]) },
    layers = case.geometry >= 3 and case.layers or 0,
    filter = case.filters == 1 and "linear" or "point",
    read = case.scaled == 1 and "normalized" or "element",
    normalized = case.normalized == 1,
    address = address,
    border = has_zero_border and { 0, 0, 0, 0 } or case.border,
    values = { low = 0 },
  }
end

-- What an edit tries out. A subject is kept if it has enough of these that none before it has.
local function features_of(edit)
  if edit.loads then
    return {
      edit.layout == "unchanged" and "as before" or "changed",
      edit.loads.among,
      edit.loads.layout,
    }
  elseif edit.merged_axis or edit.partner then
    local own, axis = edit.texture, design.of(edit).merged
    local way = axis and axis.name .. " " .. axis.mode or "partner " .. own.address[1]
    return {
      ("merged %s %s"):format(way, own.filter),
      ("merged %s %s"):format(way, edit.layout),
      ("merged %s %s %s"):format(axis ~= nil, descriptor.function_name(own), own.memory),
      ("merged %s %s %s %s"):format(axis ~= nil, own.kind, own.bits, own.channels),
    }
  end
  local made, texture = design.of(edit), edit.texture
  local texel = edit.texel or "as it is"
  local features = {
    ("%s %s %s %s"):format(made.layout.reads, texture.kind, texture.bits, texture.read)
      .. texture.filter,
    ("%s %d channels"):format(edit.layout, texture.channels),
    ("%s %s %s %s"):format(
      edit.layout,
      descriptor.function_name(texture),
      texture.memory,
      edit.texel == nil
    ),
    ("%s %s %s"):format(edit.layout, texel, texture.filter),
    edit.texel or ("%s %s %s %s"):format(
      edit.layout,
      texture.kind == "float" and texture.bits,
      texture.filter,
      texture.normalized
    ),
    ("%s %s %s %s"):format(made.layout.reads, texel, texture.kind, texture.border[1] ~= nil),
  }
  for _, axis in ipairs(made.axes) do
    local way = axis.is_absent and "absent"
      or axis.blends and "blends"
      or axis.is_guarded and "guarded"
      or axis.filters and "proven"
      or "point"
    local place = edit.layout .. (axis == made.special and " special" or "")
    features[#features + 1] = ("%s %s %s %s"):format(place, axis.mode, axis.normalized, way)
  end
  return features
end

-- Both paths, and each way of merging fetches.
local function further_recipes(target, layout)
  local recipes, texture, scope = {}, target.texture, { file = "k.cu", line = 1 }
  if not (layout == layouts.UNCHANGED or layout.layer_axis and not layout.is_paired) then
    return recipes
  end
  for among, name in pairs { warps = "paired loads", blocks = "plain loads" } do
    local loads = layouts.named(layouts.ALL, name)
    local recipe = { layout = layout, loads = loads, among = among, eighths = 2 }
    recipes[#recipes + 1] = loads.applies(target) and recipe or nil
  end
  table.sort(recipes, function(a, b)
    return a.among < b.among
  end)
  if texture.channels <= 2 and texture.bits * texture.channels <= 32 then
    recipes[#recipes + 1] = { layout = layout, merge = { has_partner = true, scope = scope } }
    for _, axis in ipairs(target.axes) do
      recipes[#recipes + 1] = not axis.normalized
          and { layout = layout, merge = { axis = axis.slot, scope = scope } }
        or nil
    end
  end
  return recipes
end

local function each_edit(case, has_zero_border, visit)
  for _, centred in ipairs { "", "x", "y", "z", "x y z" } do
    for _, proven in ipairs { "", centred } do
      local launch = needs.launch(
        { texture_of(case, has_zero_border) },
        { { centred = centred, proven = proven } }
      )
      local target = targets.find(launch)[1]
      for _, layout in ipairs(target and { layouts.UNCHANGED, table.unpack(layouts.ALL) } or {}) do
        for _, recipe in ipairs(has_zero_border and {} or further_recipes(target, layout)) do
          local edit = change.edit(launch, recipe, target)
          if edit then
            if recipe.merge and recipe.merge.has_partner then
              edit.stored.parameters = { { kernel = "k", number = 1 } }
              edit.stored.partner = { kernel = "k", number = 2 }
            end
            visit { edit = edit.stored, number = case.number, is_recorded = true }
          end
        end
        for place = layout == layouts.UNCHANGED and 1 or 0, #layouts.NARROWINGS do
          local edit =
            change.edit(launch, { layout = layout, narrowing = layouts.NARROWINGS[place] }, target)
          if edit and (edit.stored.texel or not has_zero_border) then
            visit { edit = edit.stored, number = case.number, is_recorded = not has_zero_border }
          end
        end
      end
    end
  end
end

local function choose_subjects()
  local all, chosen, seen = {}, {}, {}
  for _, case in ipairs(dofile(cases_path)) do
    for _, has_zero_border in ipairs { false, case.address[1] == 3 or nil } do
      each_edit(case, has_zero_border, function(subject)
        subject.features = features_of(subject.edit)
        all[#all + 1] = subject
      end)
    end
  end
  for least = 4, 1, -1 do
    for _, subject in ipairs(all) do
      local new = 0
      for _, feature in ipairs(subject.features) do
        new = new + (seen[feature] and 0 or 1)
      end
      for _, feature in ipairs(new >= least and subject.features or {}) do
        seen[feature] = true
      end
      chosen[#chosen + 1] = new >= least and subject or nil
    end
  end
  return chosen
end

local MERGED = [[
namespace tuned_%s_second {
using tuned_%s::destroy;
using tuned_%s::is_ready;
inline cudaError_t update(cudaTextureObject_t texture, cudaStream_t stream)
{
    return tuned_%s::update(texture, %sstream);
}
template <class T> __device__ T fetch(cudaTextureObject_t texture, %s)
{
    tuned_%s::Pair pair;
    pair.fetch<T>(texture, %s);
    const T second = pair.fetch<T>(texture, %s);
    tuned_%s::Pair other;
    return threadIdx.x %% 4 ? second : other.fetch<T>(texture, %s);
}
}
]]

-- Mostly the second of two merged fetches, after a first that lies where it is expected to. A
-- texture is its own partner.
local function merged_code(edit)
  local parameters, before, own, name = {}, {}, {}, edit.kernel
  for place, axis in ipairs(descriptor.axes(edit.texture)) do
    parameters[place], own[place] = (axis.is_integer and "int " or "float ") .. axis.name, axis.name
    local back = axis.is_integer and "int(unsigned(%s) - 1)" or "%s - 1"
    before[place] = axis.slot == edit.merged_axis and back:format(axis.name) or axis.name
  end
  local at = table.concat(own, ", ")
  return MERGED:format(
    name,
    name,
    name,
    name,
    edit.partner and "texture, " or "",
    table.concat(parameters, ", "),
    name,
    table.concat(before, ", "),
    at,
    name,
    at
  )
end

local function subject_line(subject)
  local edit, centred, is_proven, arguments = subject.edit, 0, false, {}
  for _, condition in ipairs(record.conditions(edit)) do
    centred = centred | (condition.test == "centre" and 1 << condition.axis - 1 or 0)
    is_proven = is_proven or condition.by == "proof"
  end
  for place, axis in ipairs(descriptor.axes(edit.texture)) do
    arguments[place] = axis.name == "layer" and "int(q.layer)" or "q." .. axis.name
  end
  local loss = ({ half = 2 ^ -9, ["16-bit"] = 2 ^ -14, ["8-bit"] = 1.1 / 255 })[edit.texel] or 0
  if edit.layout == "paired layers" and edit.texture.bits < 32 then
    -- The hardware rounds each slice's value before they are blended.
    loss = loss + (edit.texture.kind == "float" and 2 ^ -11 or 2 ^ -16)
  end
  local is_merged = edit.merged_axis or edit.partner
  return ('%sSUBJECT(tuned_%s, ("%s", %d, %s, %d, %s, %.9ff), %s, %s, %s);'):format(
    is_merged and merged_code(edit) or "",
    edit.kernel .. (is_merged and "_second" or ""),
    record.edit_name(edit),
    subject.number,
    subject.is_recorded,
    centred,
    is_proven,
    loss,
    descriptor.function_name(edit.texture),
    descriptor.gives_floats(edit.texture) and "float4" or "uint4",
    table.concat(arguments, ", ")
  )
end

-- The host has its own twins of the few functions that are single instructions.
local function for_the_host(text)
  for name in ON_THE_HOST:gmatch("%S+") do
    text = text:gsub("__device__ __forceinline__ [%w ]+ " .. name .. "%b()%s*%b{}", "")
  end
  return "#define __CUDACC__\n" .. text
end

local edits, lines = {}, {}
for index, subject in ipairs(choose_subjects()) do
  local file = index % FILES + 1
  edits[file], lines[file] = edits[file] or {}, lines[file] or {}
  subject.edit.kernel, subject.edit.twin = "subject" .. index, index
  table.insert(edits[file], subject.edit)
  table.insert(lines[file], subject_line(subject))
end
for file = 1, FILES do
  local code = header.write { edits = edits[file] }
  local path = ("%s/subjects%d.%s"):format(folder, file, machine == "host" and "cpp" or "cu")
  local text = ('#include "subject.hpp"\n%s\n%s\n'):format(
    machine == "host" and for_the_host(code) or code,
    table.concat(lines[file], "\n")
  )
  local old <close> = io.open(path, "rb")
  if not old or old:read("a") ~= text then
    assert(assert(io.open(path, "wb")):write(text)):close()
  end
end
