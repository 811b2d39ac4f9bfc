-- The header that the user includes: its instructions, the fixed code, and that of its edits.

local core = require "texcost.core"
local cuda = require "texcost.tune.code.cuda"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local fill = require "texcost.tune.code.fill"
local groups = require "texcost.tune.code.groups"
local instructions = require "texcost.tune.code.instructions"
local library = require "texcost.tune.code.library"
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

// The block that follows TEXCOST_ASK_ONCE is compiled twice, and one copy runs. In the first the
// compiler knows the answer, and drops the same question from each fetch. An unrolled loop would
// make two copies too, but would hoist work out of both, at a cost in registers.
#if defined(__CUDACC__) && !defined(TEXCOST_ASK_ONCE)
struct texcost_answer {
    bool is_ready;
    template <class Body> __device__ __forceinline__ void operator*(Body body) const
    {
        if (!is_ready)
            return body();
        asm volatile(""); // these keep the two calls from being merged
        body();
        asm volatile("");
    }
};
#define TEXCOST_ASK_ONCE(is_ready) texcost_answer{is_ready} * [&]() __attribute__((always_inline))
#endif

// The name is this header's own, so that it works beside any other.
namespace $space {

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
inline cudaError_t update(cudaTextureObject_t texture, cudaStream_t stream)
{
    $updates
    return cudaSuccess;
}

// The same, in order with the work of every stream.
inline cudaError_t update(cudaTextureObject_t texture)
{
    TEXCOST_TRY(cudaDeviceSynchronize());
    TEXCOST_TRY(update(texture, nullptr));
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

---@param group texcost.HeaderGroup
---@return string
local function group_code(group)
  local copies = cuda.each(group.copies, function(copy)
    local made, symbol = design.of(copy.edits[1]), group.name .. copy.suffix
    local name = "fetch" .. copy.suffix
    return cuda.fill(COPY, {
      space = copy.space,
      plan = plan.code(made),
      texel = values.stored_type(made),
      fetch = fetch.code(
        made,
        { symbol = symbol, fetch = name, title = group.name .. "::" .. name }
      ),
      fill = fill.code(made, symbol),
      symbol_fill = symbol .. "_fill",
      symbol_table = symbol .. "_table",
    })
  end, "\n\n")
  return cuda.fill(GROUP, {
    name = group.name,
    copies = copies,
    usings = cuda.each(group.copies, "using $space::fetch$suffix;", "\n"),
    is_ready = cuda.each(group.copies, "$space::has_copy(texture)", " & "),
    updates = cuda.each(
      group.copies,
      "TEXCOST_TRY($space::copies().update(texture, stream));",
      "\n"
    ),
    destroys = cuda.each(group.copies, "TEXCOST_TRY($space::copies().destroy(texture));", "\n"),
  })
end

---@param stored texcost.StoredChange
---@return string
function header.write(stored)
  local all = groups.of(stored)
  local comment = instructions.write(stored)
  if not all[1] then
    return comment .. "\n"
  end
  local own, check = cuda.each(all, group_code, "\n\n"), library.whole "check.cuh"
  local code = cuda.fill(HEADER, {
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
  local space = "texcost_" .. core.hash(code):sub(1, 12)
  local guard = space:upper()
  code = code:gsub("%f[@]@%f[ :\n]", space)
  return ("%s\n\n#ifndef %s\n#define %s\n\n%s\n\n#endif\n"):format(comment, guard, guard, code)
end

return header
