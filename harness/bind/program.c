#include "bind/program.h"

#include "base/demangle.h"
#include "bind/outcome.h"
#include "bind/system.h"
#include "bind/type.h"
#include "bind/values.h"
#include "kernel/code.h"

static const char PROGRAM_TYPE[] = "texcost.Program";
static const char *const COMPILERS[] = {
    [COMPILER_AUTO] = "auto", [COMPILER_NVRTC] = "nvrtc", [COMPILER_NVCC] = "nvcc",
    [COMPILER_PTX] = "ptx",   [COMPILER_CUBIN] = "cubin", NULL};

struct compiled {
    const struct program *program;
    string_list requested;
    struct arena *arena;
    struct job *all_kernels; /* their assembly, once a survey has asked for it */
};

const struct program *bind_check_program(lua_State *L, int index)
{
    return (*(struct compiled **)luaL_checkudata(L, index, PROGRAM_TYPE))->program;
}

static int compile(lua_State *L)
{
    const struct toolkit *toolkit = bind_toolkit(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    struct arena *arena = bind_push_arena(L);
    lua_pushvalue(L, 1);
    struct program_request request = {.source = bind_get_bytes(L, arena, "source").at,
                                      .compiler =
                                          (enum compiler)bind_get_choice(L, "compiler", COMPILERS),
                                      .arch = bind_get_bytes(L, arena, "arch").at,
                                      .defines = bind_get_strings(L, arena, "defines"),
                                      .options = bind_get_strings(L, arena, "options"),
                                      .include = bind_get_strings(L, arena, "include"),
                                      .kernels = bind_get_strings(L, arena, "kernels"),
                                      .skips_types = bind_get_boolean(L, "skips_types")};
    lua_pop(L, 1);
    luaL_argcheck(L, request.source && request.arch, 1, "source and arch are needed");
    struct error err;
    struct compiled *compiled = ARENA_NEW(arena, struct compiled, 1);
    *compiled = (struct compiled){program_compile(arena, toolkit, &request, &err), request.kernels,
                                  arena, NULL};
    if (!compiled->program)
        return bind_raise(L, &err);
    bind_push_object(L, PROGRAM_TYPE, compiled);
    return 1;
}

static void set_span(lua_State *L, const char *key, struct span value)
{
    lua_pushlstring(L, value.at, value.length);
    lua_setfield(L, -2, key);
}

/* The type that the debug build tells of, if it is of the right size; else what PTX declares. */
static void set_type(lua_State *L, struct arena *arena, const struct variable *variable,
                     const struct type *declared)
{
    struct type plain = {.kind = span_starts(variable->type, "f") ? TYPE_FLOAT : TYPE_UNSIGNED,
                         .name = span_copy(arena, variable->type),
                         .size = variable->bytes};
    if (variable->count) {
        plain.kind = TYPE_OPAQUE;
        plain.name = arena_format(arena, "%s[%zu]", plain.name, variable->count);
    }
    bool known = declared && declared->size == variable->bytes;
    bind_push_type(L, known ? declared : &plain);
    if (!known)
        bind_set_boolean(L, "ptx", true);
    lua_setfield(L, -2, "type");
}

static void set_params(lua_State *L, struct arena *arena, const struct program *program,
                       const struct function *kernel)
{
    const struct declaration *declared = program_declaration(arena, program, kernel->name, true);
    size_t known = declared ? declared->params.count : 0, next = 0;
    lua_newtable(L);
    for (size_t i = 0; i < kernel->params.count; i++) {
        const struct variable *param = &kernel->params.items[i];
        /* DWARF leaves out an empty struct, to which PTX gives one byte. */
        bool left_out = known - next < kernel->params.count - i && param->count == 1;
        const struct field *field =
            next < known && !left_out ? &declared->params.items[next++] : NULL;
        lua_newtable(L);
        bind_set_string(L, "name", field && field->name ? field->name : "");
        bind_set_integer(L, "offset", (lua_Integer)param->offset);
        set_type(L, arena, param, field ? field->type : NULL);
        bind_append(L);
    }
    lua_setfield(L, -2, "params");
}

static bool is_settable(const struct variable *variable)
{
    return (span_is(variable->space, "global") || span_is(variable->space, "const")) &&
           !variable->external && !span_starts(variable->name, "$") &&
           !span_starts(variable->name, "__cudart") && !span_starts(variable->name, "__unnamed");
}

static void set_uses(lua_State *L, struct arena *arena, const struct module *module,
                     const struct function *kernel)
{
    struct reach reach = module_reach(arena, module, &kernel, 1);
    bool dynamic_shared = false;
    lua_newtable(L);
    LIST_EACH (variable, &module->variables) {
        if (!reach.variables[variable - module->variables.items])
            continue;
        dynamic_shared |= variable->external && span_is(variable->space, "shared");
        if (is_settable(variable)) {
            lua_pushlstring(L, variable->name.at, variable->name.length);
            bind_append(L);
        }
    }
    lua_setfield(L, -2, "globals");
    bind_set_boolean(L, "dynamic_shared", dynamic_shared);
}

static void push_kernel(lua_State *L, struct arena *arena, const struct program *program,
                        const struct function *kernel)
{
    lua_newtable(L);
    set_span(L, "symbol", kernel->name);
    bind_set_string(L, "name", demangle_name(arena, kernel->name));
    bind_set_string(L, "signature", demangle_signature(arena, kernel->name));
    bind_set_integer(L, "param_bytes", (lua_Integer)kernel->param_bytes);
    set_params(L, arena, program, kernel);
    set_uses(L, arena, &program->module, kernel);
    long long threads[3];
    if (function_directive(kernel, ".maxntid", threads))
        bind_set_integer(L, "max_threads",
                         (lua_Integer)((lua_Unsigned)threads[0] * (lua_Unsigned)threads[1] *
                                       (lua_Unsigned)threads[2]));
    if (function_directive(kernel, ".reqntid", threads)) {
        lua_newtable(L);
        for (int i = 0; i < 3; i++) {
            lua_pushinteger(L, threads[i]);
            bind_append(L);
        }
        lua_setfield(L, -2, "required_block");
    }
}

static void push_global(lua_State *L, struct arena *arena, const struct program *program,
                        const struct variable *variable)
{
    static const struct type TEXTURE = {.kind = TYPE_TEXTURE, .name = "texture", .size = 8};
    static const struct type SURFACE = {.kind = TYPE_SURFACE, .name = "surface", .size = 8};
    const struct declaration *declared = program_declaration(arena, program, variable->name, false);
    const struct type *type = declared ? declared->type : NULL;
    const char *space = span_is(variable->space, "const") ? "constant" : "device";
    LIST_EACH (reference, &program->references) {
        if (span_compare(reference->name, variable->name) == 0) {
            type = span_is(reference->type, "texref") ? &TEXTURE : &SURFACE;
            space = "reference";
        }
    }
    lua_newtable(L);
    set_span(L, "symbol", variable->name);
    bind_set_string(L, "name", demangle_name(arena, variable->name));
    bind_set_string(L, "space", space);
    bind_set_boolean(L, "initialized", variable->initialized);
    set_type(L, arena, variable, type);
}

static void push_sources(lua_State *L, const struct sources *sources)
{
    lua_newtable(L);
    LIST_EACH (source, &sources->files) {
        lua_newtable(L);
        bind_set_string(L, "path", source->path);
        bind_set_string(L, "hash", source->hash.hex);
        bind_append(L);
    }
}

static int list_sources(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    struct arena *arena = bind_push_scratch(L);
    lua_pushvalue(L, 1);
    const char *path = bind_get_bytes(L, arena, "source").at;
    string_list folders = bind_get_strings(L, arena, "include");
    luaL_argcheck(L, path, 1, "a source is needed");
    struct sources sources = {0};
    struct error ignored; /* compiling the source reports it */
    if (sources_add(arena, &sources, path, &ignored))
        (void)sources_follow(arena, &sources, folders, &ignored);
    push_sources(L, &sources);
    return 1;
}

static int info(lua_State *L)
{
    const struct compiled *compiled = *(struct compiled **)luaL_checkudata(L, 1, PROGRAM_TYPE);
    const struct program *program = compiled->program;
    struct arena *arena = bind_push_scratch(L);
    lua_newtable(L);
    bind_set_string(L, "compiler", COMPILERS[program->compiler]);
    lua_newtable(L);
    LIST_EACH (function, &program->module.functions) {
        if (program_offers(function)) {
            push_kernel(L, arena, program, function);
            bind_append(L);
        }
    }
    lua_setfield(L, -2, "kernels");
    lua_newtable(L);
    LIST_EACH (variable, &program->module.variables) {
        if (is_settable(variable)) {
            push_global(L, arena, program, variable);
            bind_append(L);
        }
    }
    lua_setfield(L, -2, "globals");
    lua_newtable(L);
    for (size_t i = 0; i < program->instances.count; i++)
        if (program->instances.items[i].length)
            set_span(L, compiled->requested.items[i], program->instances.items[i]);
    lua_setfield(L, -2, "instances");
    push_sources(L, &program->sources);
    lua_setfield(L, -2, "sources");
    return 1;
}

static void push_static_fetch(lua_State *L, const struct fetch *fetch, const char *texel)
{
    static const char *const GEOMETRIES[] = {"1d",       "2d",   "3d",           "layered1",
                                             "layered2", "cube", "layered_cube", "other"};
    static const char *const LEVEL_MODES[] = {"base", "level", "gradient"};
    static const char *const RESULTS[] = {"float", "signed", "unsigned", "half"};
    lua_newtable(L);
    bind_set_string(L, "texel", texel);
    bind_set_string(L, "geometry", GEOMETRIES[fetch->geometry]);
    bind_set_string(L, "level_mode", LEVEL_MODES[fetch->level_mode]);
    bind_set_string(L, "result", RESULTS[fetch->result]);
    bind_set_boolean(L, "integer_coordinates", fetch->integer_coordinates);
    bind_set_boolean(L, "gather", fetch->gather >= 0);
    if (!fetch->origin.kernel && !fetch->origin.global)
        return;
    lua_newtable(L);
    if (fetch->origin.kernel)
        set_span(L, "kernel", fetch->origin.kernel->name);
    else
        set_span(L, "global", fetch->origin.global->name);
    bind_set_integer(L, "offset", (lua_Integer)fetch->origin.offset);
    lua_setfield(L, -2, "origin");
}

static void set_fetches(lua_State *L, const struct kernel_code *code)
{
    lua_newtable(L);
    LIST_EACH (site, &code->sites) {
        for (size_t i = 0; i < site->fetches.count; i++) {
            push_static_fetch(L, &code->fetches.items[site->fetches.items[i]],
                              site->texels.items[i]);
            bind_append(L);
        }
    }
    lua_setfield(L, -2, "fetches");
}

/* NULL, with the reason, if ptxas fails. */
static const struct job *assemble(struct arena *arena, struct compiled *compiled,
                                  const struct function *only, struct error *err)
{
    const struct program *program = compiled->program;
    if (!only && compiled->all_kernels)
        return compiled->all_kernels;
    arena = only ? arena : compiled->arena;
    span_list kernels = {0};
    if (only)
        LIST_PUSH(arena, &kernels, only->name);
    struct job *job = program_assemble_job(arena, program, program->module.text, kernels);
    if (!program->cubin &&
        !(job_run(arena, program->toolkit, job, err) &&
          (job->succeeded || assemble_fail(arena, job, program->sources.files.items[0].path, err))))
        return NULL;
    if (!only)
        compiled->all_kernels = job;
    return job;
}

static int survey(lua_State *L)
{
    static const char *const SCOPES[] = {"all", "kernel", "nothing", NULL};
    enum { ALL, KERNEL, NOTHING };
    struct compiled *compiled = *(struct compiled **)luaL_checkudata(L, 1, PROGRAM_TYPE);
    const struct program *program = compiled->program;
    int scope = luaL_checkoption(L, 3, "all", SCOPES);
    const struct ptx_symbol *symbol =
        module_find(&program->module, span_of(luaL_checkstring(L, 2)));
    const struct function *kernel = symbol ? symbol->function : NULL;
    luaL_argcheck(L, kernel, 2, "no such kernel");
    struct arena *arena = bind_push_scratch(L);
    struct outcome outcome = outcome_start(arena);
    struct kernel_code code;
    struct error err;
    const struct job *job = NULL;
    if (!kernel_code_find(arena, program, (kernel_list){&kernel, 1}, (site_setting_list){0}, &code,
                          &outcome, &err) ||
        (scope != NOTHING &&
         !(job = assemble(arena, compiled, scope == KERNEL ? kernel : NULL, &err))))
        return bind_raise(L, &err);
    lua_newtable(L);
    lua_newtable(L);
    LIST_EACH (site, &code.sites) {
        lua_newtable(L);
        bind_set_site(L, site);
        bind_append(L);
    }
    lua_setfield(L, -2, "sites");
    set_fetches(L, &code);
    bind_set_findings(L, &outcome.findings);
    if (!job)
        return 1;
    lua_newtable(L);
    bind_set_resources(L, kernel_code_resources(&code, job));
    lua_setfield(L, -2, "resources");
    return 1;
}

void bind_program(lua_State *L)
{
    static const luaL_Reg METHODS[] = {{"info", info}, {"survey", survey}, {0}};
    static const luaL_Reg FUNCTIONS[] = {{"compile", compile}, {"list_sources", list_sources}, {0}};
    bind_define_class(L, PROGRAM_TYPE, METHODS);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
