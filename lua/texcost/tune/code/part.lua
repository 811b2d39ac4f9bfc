-- An edit as the harness takes it. It races the same `fetch`, `plan` and `fill` as the header has.

local cuda = require "texcost.tune.code.cuda"
local descriptor = require "texcost.tune.descriptor"
local design = require "texcost.tune.design"
local fetch = require "texcost.tune.code.fetch"
local fill = require "texcost.tune.code.fill"
local library = require "texcost.tune.code.library"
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
using Texel = $texel;
$code
}]]

local ADAPTER = [[
TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    if (IS_ASKED_ONCE)
        __builtin_assume(tuned::has_copy(f.handle));
    const $wide t = tuned::fetch<$wide>(f.handle, $arguments);
    tc::Value value;
    memcpy(&value, &t, sizeof value);
    return value;
}]]

---@param made texcost.Design
---@param code string
---@return string
local function source_of(made, code)
  return cuda.fill(SOURCE, {
    preamble = library.PREAMBLE,
    types = library.types(),
    library = library.used_by(code),
    texel = values.stored_type(made),
    code = code,
  })
end

---@param edit texcost.StoredEdit
---@return texcost.ChangePart
local function write(edit)
  local made = design.of(edit)
  local adapter = cuda.fill(ADAPTER, {
    wide = descriptor.gives_floats(edit.texture) and "float4" or "uint4",
    arguments = cuda.each(made.axes, "f.$name"),
  })
  return {
    code = source_of(made, fetch.code(made, { symbol = SYMBOL, fetch = "fetch" }))
      .. "\n"
      .. adapter,
    copies = {
      {
        table = SYMBOL .. "_table",
        setup = source_of(made, plan.code(made) .. "\n" .. fill.code(made, SYMBOL)),
        converts = fill.reads_texels(made),
      },
    },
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
