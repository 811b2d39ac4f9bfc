-- An edit as the harness takes it. It races the same `fetch`, `plan` and `fill` as the header has.

local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local fill = require "texcost.tune.code.fill"
local library = require "texcost.tune.code.library"
local opening = require "texcost.tune.code.opening"
local plan = require "texcost.tune.code.plan"
local record = require "texcost.tune.record"
local values = require "texcost.tune.code.values"

local part = {}

local SYMBOL = "texcost_change"

local SOURCE = [[
$preamble
namespace tuned {
$types
$library
$code
}]]

local SPACE = [[
namespace $space {
using Texel = $texel;
$code
}]]

local ADAPTER = [[
TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    if (IS_ASKED_ONCE$unless_second)
        $has_copies
    $fetches
    tc::Value value;
    memcpy(&value, &t, sizeof value);
    return value;
}]]

---The header keeps a Pair in a variable. In the race, its words are saved to registers of the
---kernel's, and loaded from them (harness/rewrite/opening.c).
local KEEPING = [[
template <bool saves, int word = 0> TC_INLINE void keep(tuned::own::Pair &pair)
{
    unsigned &bits = reinterpret_cast<unsigned *>(&pair)[word];
    if (saves)
        asm volatile("mov.b32 %%tc_kept%1, %0;" ::"r"(bits), "n"(TC_FIRST_KEPT + word));
    else
        asm volatile("mov.b32 %0, %%tc_kept%1;" : "=r"(bits) : "n"(TC_FIRST_KEPT + word));
    if constexpr (word + 1 < sizeof pair / 4)
        keep<saves, word + 1>(pair);
}]]

local MERGED = [[
tuned::own::Pair pair;
if (IS_SECOND)
    keep<false>(pair);
pair.is_second = IS_SECOND;
const $wide t = pair.fetch<$wide>(f.handle, $arguments);
if (!IS_SECOND)
    keep<true>(pair);]]

---A kernel that asks once has been told its path (harness/rewrite/ask_once.c).
local TOLD_PATH = [[
static __device__ __forceinline__ bool told_path()
{
    u32 takes_loads;
    asm("mov.b32 %0, %%tc_takes_loads;" : "=r"(takes_loads));
    return takes_loads;
}]]

---It has also read the texture's entry, as a compiler would before any loop. ptxas would leave that
---work in each fetch.
local TOLD_ENTRY = [[
template <int word = 0> __device__ __forceinline__ tc_entry told_entry(tc_entry e = {})
{
    u32 bits;
    asm("mov.b32 %0, TC_ASKED_$table%1;" : "=r"(bits) : "n"(word));
    memcpy(reinterpret_cast<u32 *>(&e) + word, &bits, 4);
    if constexpr (word + 1 < sizeof e / 4)
        return told_entry<word + 1>(e);
    return e;
}

__device__ __forceinline__ decltype(auto) entry_of(cudaTextureObject_t texture)
{
    if constexpr (IS_ASKED_ONCE) {
        // A body keeps only the definitions that it names.
        asm volatile("{ .reg .b64 %tc_table; mov.u64 %tc_table, $table; }");
        return told_entry();
    } else {
        return $table[slot_of(texture)];
    }
}]]

---@param code string
---@return string
local function source_of(code)
  return cuda.fill(SOURCE, {
    preamble = library.PREAMBLE,
    types = library.types(),
    library = library.used_by(code),
    code = code,
  })
end

---@param made texcost.Design
---@param space string
---@param code string
---@return string
local function in_space(made, space, code)
  return cuda.fill(SPACE, { space = space, texel = values.stored_type(made), code = code })
end

---@param edit texcost.StoredEdit
---@return texcost.ChangePart
local function write(edit)
  local own, loads = design.paths(edit)
  local codes, copies, tests = {}, {}, {}
  for _, path in ipairs { { "own", own }, { "loads", loads } } do
    local space, made = path[1], path[2]
    if made then
      local names = { symbol = SYMBOL .. "_" .. space, fetch = made.merges and "Pair" or "fetch" }
      local setup = plan.code(made) .. "\n" .. fill.code(made, SYMBOL)
      names.entry_of = cuda.fill(TOLD_ENTRY, { table = names.symbol .. "_table" })
      codes[#codes + 1] = in_space(made, space, fetch.code(made, names))
      tests[#tests + 1] = ("__builtin_assume(tuned::%s::has_copy(f.handle))"):format(space)
      copies[#copies + 1] = {
        table = names.symbol .. "_table",
        setup = source_of(in_space(made, "own", setup)),
        converts = fill.reads_texels(made),
      }
    end
  end
  local made = assert(own or loads)
  if loads then
    codes[#codes + 1] = TOLD_PATH
    codes[#codes + 1] = fetch.both_paths(loads, {
      suffix = "",
      takes_loads = "IS_ASKED_ONCE ? told_path() : " .. opening.takes_loads(edit.loads),
      by_loads = "loads::fetch",
      by_texture = own and "own::fetch",
    })
  end
  local call = loads and "tuned::fetch" or "tuned::own::fetch"
  local adapter = cuda.fill(ADAPTER, {
    unless_second = made.merges and " && !IS_SECOND",
    has_copies = table.concat(tests, ", ") .. ";",
    fetches = cuda.fill(
      made.merges and MERGED or "const $wide t = $call<$wide>(f.handle, $arguments);",
      {
        call = call,
        wide = descriptor.gives_floats(edit.texture) and "float4" or "uint4",
        arguments = cuda.each(made.axes, "f.$name"),
      }
    ),
  })
  return {
    code = cuda.join("\n", source_of(table.concat(codes, "\n")), made.merges and KEEPING, adapter),
    copies = copies,
    merge = edit.partner and "textures" or made.merges and "neighbours" or nil,
  }
end

---By record.code_key. One edit is tried at many sites, and in several trials.
---@type table<string, texcost.ChangePart>
local written = setmetatable({}, { __mode = "v" })

---@param edit texcost.StoredEdit one with a layout
---@return texcost.ChangePart without its sites
function part.of(edit)
  local key = record.code_key(edit)
  local shared = written[key] or write(edit)
  written[key] = shared
  local asks_once = edit.asks_once and edit.parameters[1] ~= nil
  return setmetatable({ asks_once = asks_once }, { __index = shared })
end

return part
