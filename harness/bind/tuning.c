#include "bind/tuning.h"

#include "base/demangle.h"
#include "bind/outcome.h"
#include "bind/values.h"
#include "builds/swap_files.h"
#include "kernel/threads.h"

static void set_output_error(lua_State *L, const char *key, struct output_error error)
{
    if (isnan(error.max))
        return;
    lua_newtable(L);
    bind_set_number(L, "max", error.max);
    bind_set_number(L, "rms", error.rms);
    bind_set_integer(L, "differing", (lua_Integer)error.differing);
    lua_setfield(L, -2, key);
}

static void set_off_centre(lua_State *L, uint32_t axes)
{
    lua_newtable(L);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushboolean(L, (int)(axes >> axis & 1));
        bind_append(L);
    }
    lua_setfield(L, -2, "off_centre");
}

static void set_loop(lua_State *L, struct fetch_loop loop)
{
    if (loop.end && loop.line <= 0)
        return;
    lua_newtable(L);
    bind_set_number(L, "copies", loop.copies);
    if (loop.end) {
        bind_set_string(L, "file", loop.file);
        bind_set_integer(L, "line", loop.line);
        bind_set_number(L, "times", loop.times);
    }
    lua_setfield(L, -2, "loop");
}

static void set_lines(lua_State *L, fetch_line_list lines)
{
    static const char *const CENTRES[] = {
        [CENTRE_UNPROVEN] = "unproven", [CENTRE_OR_NAN] = "or nan", [CENTRE_PROVEN] = "proven"};
    lua_newtable(L);
    LIST_EACH (line, &lines) {
        lua_newtable(L);
        bind_set_string(L, "file", line->file);
        bind_set_integer(L, "line", line->line);
        lua_newtable(L);
        for (int axis = 0; axis < 3; axis++) {
            lua_pushstring(L, CENTRES[line->centres[axis]]);
            bind_append(L);
        }
        lua_setfield(L, -2, "centres");
        set_loop(L, line->loop);
        bind_append(L);
    }
    lua_setfield(L, -2, "lines");
}

static void set_parameter(lua_State *L, struct arena *arena, const struct fetch *fetch)
{
    if (!fetch->origin.kernel)
        return;
    const struct variable *param = flow_origin_param(fetch->origin);
    lua_newtable(L);
    bind_set_string(L, "kernel", demangle_name(arena, fetch->function->name));
    bind_set_integer(L, "number", param - fetch->function->params.items + 1);
    if (param->count)
        bind_set_integer(L, "offset", (lua_Integer)(fetch->origin.offset - param->offset));
    lua_setfield(L, -2, "parameter");
}

static void set_coordinates(lua_State *L, const struct fetch_facts *facts)
{
    lua_newtable(L);
    for (size_t i = 0; i < COUNT_OF(facts->coordinates); i++) {
        lua_newtable(L);
        bind_set_string(L, "unknown", facts->coordinates[i].unknown);
        bind_set_number(L, "number", facts->coordinates[i].number);
        bind_append(L);
    }
    lua_setfield(L, -2, "coordinates");
}

/* Of the site's instructions that execute. */
static void set_fetches(lua_State *L, const struct tuning *tuning, const struct site *site)
{
    const struct device_case *device = &tuning->measurement->device;
    const struct workload *workload = device->workload;
    lua_newtable(L);
    LIST_EACH (index, &site->fetches) {
        const struct fetch *fetch = &workload->code.fetches.items[*index];
        if (workload->bindings[*index].idle)
            continue;
        lua_newtable(L);
        bind_set_boolean(L, "is_plain",
                         fetch->level_mode == LEVEL_BASE && fetch->gather < 0 && !fetch->exotic &&
                             !fetch->resident.length);
        bind_set_boolean(L, "gives_floats", fetch->result == RESULT_FLOAT);
        bind_set_boolean(L, "integer_coordinates", fetch->integer_coordinates);
        bind_set_boolean(L, "is_2d", fetch->geometry == GEOMETRY_2D);
        bind_set_boolean(L, "gives_bits", tuning->facts[*index].gives_bits);
        bind_set_integer(L, "order", (lua_Integer)*index + 1);
        bind_set_integer(L, "stretch", (lua_Integer)fetch->stretch);
        bind_set_boolean(L, "in_loop", fetch->in_loop);
        set_coordinates(L, &tuning->facts[*index]);
        set_parameter(L, device->arena, fetch);
        lua_newtable(L);
        LIST_EACH (texture, &workload->bindings[*index].textures) {
            lua_pushinteger(L, (lua_Integer)*texture + 1);
            bind_append(L);
        }
        lua_setfield(L, -2, "textures");
        bind_append(L);
    }
    lua_setfield(L, -2, "executed");
}

static void set_sites(lua_State *L, const struct tuning *tuning)
{
    const struct measurement *measurement = tuning->measurement;
    lua_newtable(L);
    for (size_t i = 0; i < measurement->outcome->sites.count; i++) {
        const struct site_outcome *site = &measurement->outcome->sites.items[i];
        lua_newtable(L);
        bind_set_site(L, site->site);
        bind_set_integer(L, "index", (lua_Integer)i + 1);
        bind_set_boolean(L, "kept", site->kept);
        bind_set_number(L, "fetches", site->fetches);
        set_fetches(L, tuning, site->site);
        set_off_centre(L, tuning->usage[i]);
        set_lines(L, tuning->lines[i]);
        bind_append(L);
    }
    lua_setfield(L, -2, "sites");
}

static void set_textures(lua_State *L, const struct tuning *tuning)
{
    lua_newtable(L);
    for (size_t i = 0; i < tuning->measurement->request->plan->textures.count; i++) {
        const struct texture_contents *texture = &tuning->textures[i];
        lua_newtable(L);
        bind_set_boolean(L, "written", texture->written);
        bind_set_boolean(L, "finite", texture->range.not_finite == 0);
        bind_set_number(L, "low", texture->range.low);
        bind_set_number(L, "high", texture->range.high);
        bind_append(L);
    }
    lua_setfield(L, -2, "textures");
}

static void set_accumulations(lua_State *L, const accumulation_list *all)
{
    lua_newtable(L);
    LIST_EACH (each, all) {
        lua_pushinteger(L, each->line);
        bind_append(L);
    }
    lua_setfield(L, -2, "accumulations");
}

static void set_kernels(lua_State *L, const struct tuning *tuning)
{
    const struct device_case *device = &tuning->measurement->device;
    static const char *const LANES[] = {[LANES_FREE] = "free",
                                        [LANES_IN_BLOCK] = "in block",
                                        [LANES_HIDDEN] = "hidden",
                                        [LANES_SHARE_DATA] = "share data",
                                        [LANES_COOPERATE] = "cooperate"};
    const struct kernel_code *code = &device->workload->code;
    lua_newtable(L);
    LIST_EACH (kernel, &code->kernels) {
        struct kernel_threads threads = kernel_threads_of(code->program, *kernel);
        lua_newtable(L);
        bind_set_string(L, "symbol", span_copy(device->arena, (*kernel)->name));
        bind_set_string(L, "name", demangle_name(device->arena, (*kernel)->name));
        bind_set_string(L, "file", threads.file);
        bind_set_integer(L, "line", threads.line);
        bind_set_string(L, "lanes", LANES[threads.lanes]);
        bind_set_boolean(L, "has_barrier", threads.has_barrier);
        set_accumulations(L, &tuning->accumulations[kernel - code->kernels.items]);
        bind_append(L);
    }
    lua_setfield(L, -2, "kernels");
    lua_newtable(L);
    LIST_EACH (file, &code->program->files) {
        lua_pushstring(L, file->path);
        bind_append(L);
    }
    lua_setfield(L, -2, "files");
}

/* Flags the part's sites in `all` too. */
static struct change_part read_part(lua_State *L, struct arena *arena, bool *all, size_t count)
{
    bool *sites = ARENA_NEW(arena, bool, count);
    BIND_EACH (L, "sites") {
        size_t site = (size_t)lua_tointeger(L, -1) - 1;
        luaL_argcheck(L, site < count && !all[site], 1, "a site is unknown, or changed twice");
        sites[site] = all[site] = true;
    }
    static const char *const MERGES[] = {[MERGE_NONE] = "none",
                                         [MERGE_NEIGHBOURS] = "neighbours",
                                         [MERGE_TEXTURES] = "textures",
                                         NULL};
    struct change_part part = {.sites = sites,
                               .users_file = bind_get_bytes(L, arena, "users_file").at,
                               .code = bind_get_bytes(L, arena, "code").at,
                               .asks_once = bind_get_boolean(L, "asks_once"),
                               .merge = (enum change_merge)bind_get_choice(L, "merge", MERGES)};
    BIND_EACH (L, "copies")
        LIST_PUSH(arena, &part.copies,
                  (struct change_copy){bind_get_bytes(L, arena, "table").at,
                                       bind_get_bytes(L, arena, "setup").at,
                                       bind_get_boolean(L, "converts")});
    return part;
}

/* Adds all that one of the kernels has on one line. */
static void read_atomic(lua_State *L, const struct tuning *tuning, accumulation_list *atomics)
{
    const struct device_case *device = &tuning->measurement->device;
    const kernel_list *kernels = &device->workload->code.kernels;
    struct span symbol = bind_get_bytes(L, device->arena, "kernel");
    for (size_t i = 0; i < kernels->count; i++)
        LIST_EACH (each, &tuning->accumulations[i])
            if (span_compare(kernels->items[i]->name, symbol) == 0 &&
                each->line == bind_get_integer(L, "line"))
                LIST_PUSH(device->arena, atomics, *each);
}

static struct change read_change(lua_State *L, const struct tuning *tuning)
{
    const struct device_case *device = &tuning->measurement->device;
    size_t count = device->workload->code.sites.count;
    bool *sites = ARENA_NEW(device->arena, bool, count);
    struct change change = {bind_get_bytes(L, device->arena, "name").at, .sites = sites};
    change.most_instructions = (size_t)bind_get_integer(L, "most_instructions");
    BIND_EACH (L, "parts")
        LIST_PUSH(device->arena, &change.parts, read_part(L, device->arena, sites, count));
    BIND_EACH (L, "openings")
        LIST_PUSH(device->arena, &change.openings,
                  (struct change_opening){bind_get_bytes(L, device->arena, "kernel").at,
                                          bind_get_bytes(L, device->arena, "source").at,
                                          bind_get_boolean(L, "maps_threads"),
                                          bind_get_boolean(L, "splits")});
    BIND_EACH (L, "atomics")
        read_atomic(L, tuning, &change.atomics);
    change.ptx = bind_get_bytes(L, device->arena, "ptx").at;
    change.is_likely_checked = bind_get_boolean(L, "is_likely_checked");
    change.omits_fallback = bind_get_boolean(L, "omits_fallback");
    return change;
}

static void push_change_outcome(lua_State *L, enum trial trial,
                                const struct change_outcome *outcome)
{
    lua_newtable(L);
    bind_set_string(L, "failure", outcome->failure);
    if (outcome->is_late)
        bind_set_boolean(L, "is_late", true);
    if (outcome->failure || outcome->is_late)
        return;
    if (trial == TRIAL_CHECK) {
        bind_set_boolean(L, "matches", outcome->values.mismatches == 0);
        return;
    }
    if (trial == TRIAL_SCREEN) {
        bind_set_number(L, "rough_ratio", outcome->rough_ratio);
        bind_set_number(L, "share_of_blocks", outcome->share_of_blocks);
        bind_set_number(L, "share_of_fetches", outcome->share_of_fetches);
    } else {
        bind_set_estimate(L, "ratio", outcome->ratio);
        bind_set_estimate(L, "time_us", outcome->time_us);
    }
    set_output_error(L, "error", outcome->error);
    bind_set_resources(L, outcome->resources);
    bind_set_integer(L, "bytes", (lua_Integer)outcome->copies.bytes);
    bind_set_number(L, "prepare_us", outcome->copies.prepare_us);
}

static int try_changes(lua_State *L)
{
    static const char *const TRIALS[] = {
        [TRIAL_SCREEN] = "screen", [TRIAL_RACE] = "race", [TRIAL_CHECK] = "check", NULL};
    struct tuning *tuning = lua_touserdata(L, lua_upvalueindex(1));
    const struct device_case *device = &tuning->measurement->device;
    luaL_checktype(L, 1, LUA_TTABLE);
    enum trial trial = (enum trial)luaL_checkoption(L, 2, NULL, TRIALS);
    double deadline_s = luaL_optnumber(L, 3, INFINITY);
    change_list changes = {0};
    for (size_t i = 0; i < lua_rawlen(L, 1); i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        LIST_PUSH(device->arena, &changes, read_change(L, tuning));
        lua_pop(L, 1);
    }
    struct error err;
    const struct change_outcome *outcomes = tuning_try(tuning, changes, trial, deadline_s, &err);
    if (!outcomes)
        return bind_raise(L, &err);
    lua_newtable(L);
    for (size_t i = 0; i < changes.count; i++) {
        push_change_outcome(L, trial, &outcomes[i]);
        bind_append(L);
    }
    return 1;
}

static int write_swap(lua_State *L)
{
    struct tuning *tuning = lua_touserdata(L, lua_upvalueindex(1));
    const struct device_case *device = &tuning->measurement->device;
    const char *folder = luaL_checkstring(L, 1);
    lua_settop(L, 2);
    struct change *change = ARENA_NEW(device->arena, struct change, 1);
    *change = read_change(L, tuning);
    struct error err;
    measurement_announce(tuning->measurement, STEP_COMPILE);
    if (swap_files_write(device->arena, tuning->builder, device->workload, change, folder, &err))
        return 0;
    lua_pushstring(L, err.text);
    return 1;
}

void bind_push_tuning(lua_State *L, struct tuning *tuning)
{
    lua_newtable(L);
    set_sites(L, tuning);
    set_textures(L, tuning);
    set_kernels(L, tuning);
    bind_set_number(L, "kernel_us", tuning->kernel_us);
    set_output_error(L, "noise", tuning->noise);
    bind_set_estimate(L, "cost", tuning->measurement->outcome->cost.share);
    lua_pushlightuserdata(L, tuning);
    lua_pushcclosure(L, write_swap, 1);
    lua_setfield(L, -2, "write_swap");
    lua_pushlightuserdata(L, tuning);
    lua_pushcclosure(L, try_changes, 1);
}
