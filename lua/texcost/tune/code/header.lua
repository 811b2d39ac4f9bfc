-- The header that the user includes: its instructions, the fixed code, and that of its edits.

local atomics = require "texcost.tune.atomics"
local core = require "texcost.core"
local cuda = require "texcost.tune.code.cuda"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local fill = require "texcost.tune.code.fill"
local groups = require "texcost.tune.code.groups"
local instructions = require "texcost.tune.code.instructions"
local library = require "texcost.tune.code.library"
local opening = require "texcost.tune.code.opening"
local plan = require "texcost.tune.code.plan"
local values = require "texcost.tune.code.values"

local header = {}

local HEADER = [[
#ifndef __CUDACC_RTC__
#include <cstdio>
#include <cstring>
#include <cuda_runtime.h>
#include <mutex>
#include <vector>
#endif

$preamble

// The name is this header's own, so that it works beside any other.
namespace $space {

// The block that follows TEXCOST_ASK_ONCE is compiled once for each answer, and one copy runs. In
// it the compiler knows the answer, and drops the same question from each fetch. An unrolled loop
// would make the copies too, but would hoist work out of them all, at a cost in registers.
#ifdef __CUDACC__
struct Answer {
    bool is_ready;
    int takes_loads = -1; // for a kernel that takes both paths
    template <class Body> __device__ __forceinline__ void operator*(Body body) const
    {
        if (!is_ready)
            return body();
        // All lanes agree. The vote shows the compiler so, and it keeps using uniform registers.
        if (takes_loads >= 0 && __any_sync(~0U, takes_loads)) {
            __builtin_assume(takes_loads == 1);
            asm volatile("// by loads"); // these keep the calls from being merged
            body();
            asm volatile("// by loads");
            return;
        }
        // The vote rules this out. The compiler heeds a branch, where it may ignore an assumption.
        if (takes_loads > 0)
            return;
        asm volatile("");
        body();
        asm volatile("");
    }
};
#undef TEXCOST_ASK_ONCE
#define TEXCOST_ASK_ONCE(...) $space::Answer{__VA_ARGS__} * [&]() __attribute__((always_inline))
#endif

$types

$planning

#ifndef __CUDACC_RTC__
$host
#endif

#ifdef __CUDACC__
$device

#ifdef TEXCOST_CHECK
$check
#endif
#endif

// The change's own code starts here.

$groups

} // namespace $space

$aliases]]

local MAPS = [[
#ifdef __CUDACC__
$macro

$spaces
#endif]]

local MAP = [[
namespace $name {

$code

} // namespace $name]]

local COPY = [[
namespace $space {

$plan

#ifndef __CUDACC_RTC__
inline Copies &copies()
{
    static Copies *const all = new Copies(plan); // outlives the program's own static objects
    return *all;
}
#endif

#ifdef __CUDACC__
using Texel = $texel;

$fetch

$fill

#ifndef __CUDACC_RTC__
static const bool is_added = copies().add(
    {[](void **arguments, cudaStream_t stream) {
         return cudaLaunchKernel($symbol_fill, FILL_BLOCKS, FILL_THREADS, arguments, 0, stream);
     },
     [](size_t offset, const tc_entry *entry, cudaStream_t stream) {
         return cudaMemcpyToSymbolAsync($symbol_table, entry, sizeof *entry, offset,
                                        cudaMemcpyDefault, stream);
     }});
#endif
#endif

} // namespace $space]]

local GROUP = [[
namespace $name {

$copies

#ifdef __CUDACC__
$usings

static __device__ __forceinline__ bool is_ready(cudaTextureObject_t texture)
{
    return $is_ready;
}
#endif

#ifndef __CUDACC_RTC__
// Converts a texture's texels, in the order of a stream. One that it cannot convert is no error.
inline cudaError_t update(cudaTextureObject_t texture$partner_parameter, cudaStream_t stream)
{
    $updates
    return cudaSuccess;
}

// The same, in order with the work of every stream.
inline cudaError_t update(cudaTextureObject_t texture$partner_parameter)
{
    TEXCOST_TRY(cudaDeviceSynchronize());
    TEXCOST_TRY(update(texture$partner, nullptr));
    return cudaStreamSynchronize(nullptr);
}

// Waits for the GPU, and frees what `update` has made.
inline cudaError_t destroy(cudaTextureObject_t texture)
{
    $destroys
    return cudaSuccess;
}
#endif

} // namespace $name]]

---@param made texcost.Design
---@param space string
---@param symbol string
---@param names { fetch: string, title: string }
---@return string
local function copy_code(made, space, symbol, names)
  return cuda.fill(COPY, {
    space = space,
    plan = plan.code(made),
    texel = values.stored_type(made),
    fetch = fetch.code(made, { symbol = symbol, fetch = names.fetch, title = names.title }),
    fill = fill.code(made, symbol),
    symbol_fill = symbol .. "_fill",
    symbol_table = symbol .. "_table",
  })
end

---@param group texcost.HeaderGroup
---@return string
local function group_code(group)
  local spaces, usings = {}, {}
  for _, copy in ipairs(group.copies) do
    local edit, symbol = copy.edits[1], group.name .. copy.suffix
    local own, loads = design.paths(edit)
    local name = (own and own.merges and "Pair" or "fetch") .. copy.suffix
    local names, loads_space =
      { fetch = name, title = group.name .. "::" .. name }, copy.space .. "_loads"
    spaces[#spaces + 1] = own
      and { name = copy.space, code = copy_code(own, copy.space, symbol, names) }
    spaces[#spaces + 1] = loads
      and { name = loads_space, code = copy_code(loads, loads_space, symbol .. "_loads", names) }
    usings[#usings + 1] = loads
        and fetch.both_paths(loads, {
          suffix = copy.suffix,
          takes_loads = opening.takes_loads(edit.loads),
          by_loads = loads_space .. "::" .. name,
          by_texture = own and copy.space .. "::" .. name,
        })
      or ("using %s::%s;"):format(copy.space, name)
  end
  local partner = group.copies[1].edits[1].partner and ", partner" or ""
  return cuda.fill(GROUP, {
    name = group.name,
    copies = cuda.each(spaces, function(space)
      return space.code
    end, "\n\n"),
    usings = table.concat(usings, "\n"),
    is_ready = cuda.each(spaces, "$name::has_copy(texture)", " & "),
    partner = partner,
    partner_parameter = partner:gsub(" ", " cudaTextureObject_t "),
    updates = cuda.each(
      spaces,
      "TEXCOST_TRY($name::copies().update(texture, stream" .. partner .. "));",
      "\n"
    ),
    destroys = cuda.each(spaces, "TEXCOST_TRY($name::copies().destroy(texture));", "\n"),
  })
end

---@param all texcost.HeaderGroup[]
---@return string with @ for the name of its namespace
local function code_of_groups(all)
  local own, check = cuda.each(all, group_code, "\n\n"), library.whole "check.cuh"
  return cuda.fill(HEADER, {
    preamble = library.PREAMBLE,
    space = "@",
    types = library.types(),
    planning = library.used_by "samples_as",
    host = library.whole "host.cuh",
    device = library.used_by(own:gsub("samples_as", "") .. check),
    check = check,
    groups = own,
    aliases = cuda.each(all, "namespace $name = @::$name;", "\n"),
  })
end

---@param all texcost.HeaderMap[]
---@return string
local function code_of_maps(all)
  local spaces = cuda.each(all, function(each)
    return cuda.fill(MAP, { name = each.name, code = opening.map_code(each.map) })
  end, "\n\n")
  return cuda.fill(MAPS, { macro = opening.MACRO, spaces = spaces })
end

---@param stored texcost.StoredChange
---@return string
function header.write(stored)
  local all, mapped = groups.of(stored), groups.maps(stored)
  local comment = instructions.write(stored)
  local code = cuda.join(
    "\n\n",
    stored.atomics and atomics.CODE,
    mapped[1] and code_of_maps(mapped),
    all[1] and code_of_groups(all)
  )
  if code == "" then
    return comment .. "\n"
  end
  local space = "texcost_" .. core.hash(code):sub(1, 12)
  local guard = space:upper()
  code = code:gsub("%f[@]@%f[ :\n]", space)
  return ("%s\n\n#ifndef %s\n#define %s\n\n%s\n\n#endif\n"):format(comment, guard, guard, code)
end

return header
