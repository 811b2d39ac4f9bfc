/* texcost.Device, and the other functions that take a plan. */
#include "bind/device.h"

#include "bind/outcome.h"
#include "bind/plain.h"
#include "bind/plan.h"
#include "bind/system.h"
#include "bind/tuning.h"
#include "bind/values.h"
#include "builds/source.h"
#include "driver/memory.h"
#include "measure/measure.h"
#include "measure/once.h"

static const char DEVICE_TYPE[] = "texcost.Device";

/* The arguments of Device:measure. */
enum { DEVICE = 1, ENTRIES, SEED, ANNOUNCE };

/* What an entry's callbacks need. They run while Device:measure's stack is in place. */
struct caller {
    lua_State *L;
    struct gpu *gpu;
    const struct plan *plan;
    lua_Integer entry;
    int announce; /* that function's slot in the registry, where other functions can reach it too */
    const struct inspected *memory;
};

static struct gpu *check_gpu(lua_State *L)
{
    return *(struct gpu **)luaL_checkudata(L, DEVICE, DEVICE_TYPE);
}

static int open_device(lua_State *L)
{
    int ordinal = (int)luaL_checkinteger(L, 1);
    struct error err;
    struct gpu *gpu = gpu_open(bind_push_arena(L), ordinal, &err);
    if (!gpu)
        return bind_raise(L, &err);
    bind_push_object(L, DEVICE_TYPE, gpu);
    return 1;
}

static int device_info(lua_State *L)
{
    const struct gpu_info *info = gpu_info(check_gpu(L));
    lua_newtable(L);
    bind_set_string(L, "name", info->name);
    bind_set_string(L, "arch", info->arch);
    lua_pushfstring(L, "%d.%d", info->driver_version / 1000, info->driver_version % 1000 / 10);
    lua_setfield(L, -2, "driver");
    bind_set_integer(L, "multiprocessors", info->multiprocessors);
    bind_set_integer(L, "l2_bytes", (lua_Integer)info->l2_bytes);
    bind_set_number(L, "clock_mhz", info->clock_mhz);
    bind_set_number(L, "memory_clock_mhz", info->memory_clock_mhz);
    lua_newtable(L);
    LIST_EACH (limit, &info->limits) {
        if (!limit->is_list) {
            bind_set_integer(L, limit->name, limit->extents[0]);
            continue;
        }
        lua_newtable(L);
        for (size_t i = 0; i < limit->count; i++) {
            lua_pushinteger(L, limit->extents[i]);
            bind_append(L);
        }
        lua_setfield(L, -2, limit->name);
    }
    return 2;
}

static int device_start(lua_State *L)
{
    struct error err;
    return gpu_start(check_gpu(L), bind_toolkit(L)->cupti, &err) ? 0 : bind_raise(L, &err);
}

static void announce(void *context, struct step step)
{
    const struct caller *caller = context;
    lua_State *L = caller->L;
    struct error ignored;
    lua_rawgeti(L, LUA_REGISTRYINDEX, caller->announce);
    lua_pushinteger(L, caller->entry);
    lua_newtable(L);
    bind_set_string(L, "name", step.name);
    bind_set_boolean(L, "on_host", step.on_host);
    bind_set_boolean(L, "vital", step.vital);
    bind_set_boolean(L, "is_baseline", step.is_baseline);
    bind_set_boolean(L, "shared", step.shared);
    if (step.seconds > 0)
        bind_set_number(L, "seconds", step.seconds);
    bind_call(L, 2, 0, &ignored);
}

/* The first argument counts buffers from 1, and surfaces from -1. */
static const struct inspected *check_memory(lua_State *L, const struct caller *caller)
{
    lua_Integer number = luaL_checkinteger(L, 1),
                buffers = (lua_Integer)caller->plan->buffers.count;
    luaL_argcheck(
        L, number && number <= buffers && number >= -(lua_Integer)caller->plan->surfaces.count, 1,
        "no such buffer");
    return &caller->memory[(number > 0 ? number : buffers - number) - 1];
}

static int is_racy(lua_State *L)
{
    lua_pushboolean(L, check_memory(L, lua_touserdata(L, lua_upvalueindex(1)))->is_racy);
    return 1;
}

static int read_buffer(lua_State *L)
{
    const struct caller *caller = lua_touserdata(L, lua_upvalueindex(1));
    const struct inspected *memory = check_memory(L, caller);
    size_t offset = (size_t)luaL_checkinteger(L, 2), bytes = (size_t)luaL_checkinteger(L, 3);
    size_t size = memory->bytes;
    luaL_argcheck(L, offset <= size && bytes <= size - offset, 3, "past the buffer's end");
    luaL_Buffer result;
    struct error err;
    if (!gpu_download(caller->gpu, luaL_buffinitsize(L, &result, bytes), memory->address + offset,
                      bytes, &err))
        return bind_raise(L, &err);
    luaL_pushresultsize(&result, bytes);
    return 1;
}

static int compare_buffer(lua_State *L)
{
    const struct caller *caller = lua_touserdata(L, lua_upvalueindex(1));
    const struct inspected *memory = check_memory(L, caller);
    return bind_compare_parts(L, caller->gpu, memory->address, memory->bytes);
}

static bool inspect(void *context, const char *variant, const struct inspected *memory,
                    struct error *err)
{
    struct caller *caller = context;
    lua_State *L = caller->L;
    caller->memory = memory;
    lua_rawgeti(L, ENTRIES, caller->entry);
    lua_getfield(L, -1, "inspect");
    lua_remove(L, -2);
    lua_pushstring(L, variant);
    lua_pushlightuserdata(L, caller);
    lua_pushcclosure(L, read_buffer, 1);
    lua_pushlightuserdata(L, caller);
    lua_pushcclosure(L, is_racy, 1);
    lua_pushlightuserdata(L, caller);
    lua_pushcclosure(L, compare_buffer, 1);
    return bind_call(L, 4, 0, err);
}

static bool tune(void *context, struct tuning *tuning, struct error *err)
{
    const struct caller *caller = context;
    lua_State *L = caller->L;
    lua_rawgeti(L, ENTRIES, caller->entry);
    lua_getfield(L, -1, "tune");
    lua_remove(L, -2);
    bind_push_tuning(L, tuning);
    return bind_call(L, 2, 0, err);
}

static void release_caller(void *resource)
{
    const struct caller *caller = resource;
    luaL_unref(caller->L, LUA_REGISTRYINDEX, caller->announce);
}

static struct case_request read_entry(lua_State *L, struct arena *arena, lua_Integer index)
{
    lua_rawgeti(L, ENTRIES, index);
    lua_getfield(L, -1, "plan");
    struct caller *caller = ARENA_NEW(arena, struct caller, 1);
    *caller = (struct caller){
        .L = L, .gpu = check_gpu(L), .plan = bind_read_plan(L, arena), .entry = index};
    lua_pop(L, 1);
    lua_pushvalue(L, ANNOUNCE);
    caller->announce = luaL_ref(L, LUA_REGISTRYINDEX);
    arena_defer(arena, release_caller, caller);
    struct case_request entry = {.plan = caller->plan,
                                 .is_baseline = bind_get_boolean(L, "baseline"),
                                 .once = bind_get_boolean(L, "once"),
                                 .only_tunes = bind_get_boolean(L, "only_tunes"),
                                 .will_tune = bind_get_boolean(L, "will_tune"),
                                 .log = {.announce = announce, .context = caller},
                                 .inspect = bind_get_boolean(L, "inspect") ? inspect : NULL,
                                 .tune = bind_get_boolean(L, "tune") ? tune : NULL};
    BIND_EACH (L, "skip")
        LIST_PUSH(arena, &entry.log.skips,
                  (struct skip){bind_get_bytes(L, arena, "step").at,
                                bind_get_bytes(L, arena, "reason").at});
    lua_pop(L, 1);
    return entry;
}

static int device_measure(lua_State *L)
{
    struct gpu *gpu = check_gpu(L);
    luaL_checktype(L, ENTRIES, LUA_TTABLE);
    uint64_t seed = (uint64_t)luaL_checkinteger(L, SEED);
    luaL_checktype(L, ANNOUNCE, LUA_TFUNCTION);
    struct arena *arena = bind_push_scratch(L);
    size_t count = lua_rawlen(L, ENTRIES);
    struct case_request *entries = ARENA_NEW(arena, struct case_request, count);
    struct outcome *outcomes = ARENA_NEW(arena, struct outcome, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = read_entry(L, arena, (lua_Integer)i + 1);
    struct error err;
    if (count == 1 && entries[0].once
            ? !once_run(arena, gpu, entries, outcomes, &err)
            : !measure_race(arena, gpu, entries, count, seed, outcomes, &err))
        return bind_raise(L, &err);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        if (outcomes[i].failure)
            bind_push_failure(L, outcomes[i].failure);
        else
            bind_push_outcome(L, &outcomes[i]);
        bind_append(L);
    }
    return 1;
}

static const struct plan *check_plan(lua_State *L, struct arena *arena)
{
    lua_pushvalue(L, 1);
    return bind_read_plan(L, arena);
}

static int check(lua_State *L)
{
    struct arena *arena = bind_push_scratch(L);
    struct outcome outcome;
    struct error err;
    if (!measure_dry(arena, check_plan(L, arena), &outcome, &err))
        return bind_raise(L, &err);
    bind_push_outcome(L, &outcome);
    return 1;
}

static int anticipate(lua_State *L)
{
    bool will_tune = lua_toboolean(L, 2);
    lua_settop(L, 1);
    struct arena *arena = bind_push_scratch(L);
    struct error err;
    return measure_anticipate(arena, check_plan(L, arena), will_tune, &err) ? 0
                                                                            : bind_raise(L, &err);
}

static int anticipate_tools(lua_State *L)
{
    const struct program bare = {.toolkit = bind_toolkit(L), .arch = luaL_checkstring(L, 1)};
    struct span cubin;
    struct error err;
    return source_assemble(bind_push_scratch(L), &bare, NULL, TOOLS_SOURCE, &cubin, &err)
               ? 0
               : bind_raise(L, &err);
}

static int variant_names(lua_State *L)
{
    lua_newtable(L);
    for (const struct variant_kind *kind = KINDS; kind->name; kind++) {
        if (!kind->offered)
            continue;
        lua_pushstring(L, kind->name);
        bind_append(L);
    }
    return 1;
}

void bind_device(lua_State *L)
{
    static const luaL_Reg METHODS[] = {
        {"info", device_info}, {"start", device_start}, {"measure", device_measure}, {0}};
    static const luaL_Reg FUNCTIONS[] = {
        {"open_device", open_device},           {"check", check},
        {"variant_names", variant_names},       {"anticipate", anticipate},
        {"anticipate_tools", anticipate_tools}, {0}};
    bind_define_class(L, DEVICE_TYPE, METHODS);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
