#include "bind/capture.h"

#include "base/file.h"
#include "base/foreground.h"
#include "base/gpu_lock.h"
#include "bind/program.h"
#include "bind/system.h"
#include "bind/values.h"
#include "capture/recording/settings.h"
#include "compile/host_lines.h"
#include "compile/program.h"
#include "rewrite/touches.h"

#include <ftw.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beside the executable as it is built, or where it is installed. */
static const char *find_library(struct arena *arena, const struct toolkit *toolkit)
{
    const char *folder = file_folder(arena, toolkit->executable);
    const char *beside = arena_format(arena, "%s/libtexcost-capture.so", folder);
    const char *installed = arena_format(arena, "%s/../lib/texcost/%s", folder, file_name(beside));
    return file_real_path(arena, file_exists(beside) ? beside : installed);
}

static int capture_tools(lua_State *L)
{
    const struct toolkit *toolkit = bind_toolkit(L);
    struct arena *arena = bind_push_scratch(L);
    lua_newtable(L);
    bind_set_string(L, "library", find_library(arena, toolkit));
    bind_set_string(L, "cupti", toolkit->cupti);
    bind_set_string(L, "cuobjdump", toolkit_find_program(arena, toolkit, "cuobjdump"));
    return 1;
}

static int program_ptx(lua_State *L)
{
    struct span text = bind_check_program(L, 1)->module.text;
    lua_pushlstring(L, text.at, text.length);
    return 1;
}

static int mark_touches(lua_State *L)
{
    const struct module *module = &bind_check_program(L, 1)->module;
    struct span ptx = touches_mark(bind_push_scratch(L), module);
    if (!ptx.length)
        return 0;
    lua_newtable(L);
    bind_set_string(L, "ptx", ptx.at);
    bind_set_string(L, "symbol", TOUCH_SYMBOL);
    bind_set_integer(L, "chunks", TOUCH_CHUNKS);
    bind_set_integer(L, "chunk_bytes", 1 << TOUCH_CHUNK_BITS);
    return 1;
}

static int run_program(lua_State *L)
{
    enum { SIGNAL_STATUS = 128 };
    luaL_checktype(L, 1, LUA_TTABLE);
    struct arena *arena = bind_push_scratch(L);
    lua_pushvalue(L, 1);
    string_list argv = bind_get_strings(L, arena, "argv");
    string_list environment = bind_get_strings(L, arena, "environment");
    struct foreground_request request = {.diverts_output = bind_get_boolean(L, "diverts_output")};
    lua_getfield(L, 1, "stop_file");
    request.stop_file = lua_tostring(L, -1);
    lua_getfield(L, 1, "stop_at");
    request.stop_at_s = lua_tonumber(L, -1);
    if (!argv.count || !argv.items[0])
        return luaL_argerror(L, 1, "a program is needed");
    LIST_PUSH(arena, &argv, NULL);
    request.argv = argv.items;
    struct foreground_ending ending;
    struct error err;
    LIST_EACH (setting, &environment)
        (void)putenv((char *)*setting);
    bool has_run = foreground_run(request, &ending, &err);
    LIST_EACH (setting, &environment)
        (void)unsetenv(arena_copy(arena, *setting, strcspn(*setting, "=")));
    /* From here on a file that grows too large is an error to report, and does not kill us. */
    (void)signal(SIGXFSZ, SIG_IGN);
    if (!has_run)
        return bind_raise(L, &err);
    int signal = ending.process.signal;
    lua_pushinteger(L, signal ? SIGNAL_STATUS + signal : ending.process.status);
    lua_newtable(L);
    bind_set_boolean(L, "was_stopped", ending.was_stopped);
    if (ending.told_to_end)
        bind_set_integer(L, "told_to_end", ending.told_to_end);
    return 2;
}

static int catch_interrupts(lua_State *L)
{
    foreground_catch_interrupts((int)luaL_optinteger(L, 1, 0));
    return 0;
}

static int interrupt(lua_State *L)
{
    lua_pushinteger(L, foreground_interrupt());
    return foreground_interrupt() != 0;
}

static int pattern_problem(lua_State *L)
{
    regex_t compiled;
    char problem[256];
    int code = regcomp(&compiled, luaL_checkstring(L, 1), REG_EXTENDED | REG_NOSUB);
    if (code == 0) {
        regfree(&compiled);
        return 0;
    }
    (void)regerror(code, &compiled, problem, sizeof problem);
    lua_pushstring(L, problem);
    return 1;
}

/* A process holds one GPU at a time, so no two can wait for each other. */
static int claim_gpu(lua_State *L)
{
    static int descriptor = -1;
    const char *uuid = luaL_optstring(L, 1, NULL);
    if (!uuid) {
        close(descriptor);
        descriptor = -1;
        return 0;
    }
    descriptor = descriptor < 0 ? gpu_lock_open() : descriptor;
    const char *user = !gpu_lock_take(descriptor, uuid, GPU_USE_MEASURING)        ? "texcost"
                       : gpu_lock_count_others(descriptor, uuid, GPU_USE_PROGRAM) ? "program"
                                                                                  : NULL;
    if (!user)
        (void)gpu_lock_take(descriptor, uuid, GPU_USE_LAUNCHING);
    lua_pushstring(L, user);
    return 1;
}

static int own_process(lua_State *L)
{
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    lua_pushinteger(L, getpid());
    lua_pushstring(L, host);
    return 2;
}

static int pause_for(lua_State *L)
{
    (void)usleep((useconds_t)(luaL_checknumber(L, 1) * 1e6));
    return 0;
}

static int restrict_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)walk;
    if (type != FTW_SL)
        (void)chmod(path, status->st_mode & ~(mode_t)(S_IRWXG | S_IRWXO));
    return 0;
}

static int make_private(lua_State *L)
{
    (void)nftw(luaL_checkstring(L, 1), restrict_entry, 8, FTW_PHYS);
    return 0;
}

#define SET_FIELD(type, name) bind_set_string(L, #name, #type);
#define SET_FACT(kind, fields)                                                                     \
    lua_newtable(L);                                                                               \
    fields;                                                                                        \
    lua_setfield(L, -2, #kind);
#define SET_SETTING(type, name, variable) bind_set_string(L, #variable, SETTINGS_PREFIX #variable);

static int recording_model(lua_State *L)
{
    lua_newtable(L);
    bind_set_string(L, "heading", FACTS_HEADING);
    bind_set_string(L, "time_up", SETTINGS_TIME_UP);
    lua_newtable(L);
    RECORDED_FACTS(SET_FACT, SET_FIELD)
    lua_setfield(L, -2, "facts");
    lua_newtable(L);
    SETTINGS(SET_SETTING)
    lua_setfield(L, -2, "variables");
    return 1;
}

static int host_lines(lua_State *L)
{
    const char *binary = luaL_checkstring(L, 1);
    uint64_t address = (uint64_t)luaL_checkinteger(L, 2);
    host_line_list lines = host_lines_at(bind_push_scratch(L), binary, address);
    lua_newtable(L);
    LIST_EACH (line, &lines) {
        lua_newtable(L);
        bind_set_string(L, "file", line->file);
        bind_set_integer(L, "line", line->line);
        bind_append(L);
    }
    return 1;
}

void bind_capture(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {{"capture_tools", capture_tools},
                                         {"program_ptx", program_ptx},
                                         {"mark_touches", mark_touches},
                                         {"host_lines", host_lines},
                                         {"run_program", run_program},
                                         {"catch_interrupts", catch_interrupts},
                                         {"interrupt", interrupt},
                                         {"pattern_problem", pattern_problem},
                                         {"claim_gpu", claim_gpu},
                                         {"own_process", own_process},
                                         {"pause", pause_for},
                                         {"make_private", make_private},
                                         {"recording_model", recording_model},
                                         {0}};
    luaL_setfuncs(L, FUNCTIONS, 0);
}
