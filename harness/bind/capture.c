#include "bind/capture.h"

#include "base/file.h"
#include "base/process.h"
#include "bind/program.h"
#include "bind/system.h"
#include "bind/values.h"
#include "capture/recording/settings.h"
#include "compile/program.h"
#include "rewrite/touches.h"

#include <ftw.h>
#include <signal.h>
#include <spawn.h>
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

/* As in a shell, the keyboard's signals are the program's alone while it runs. So a program that
 * is interrupted after the launch still leaves a capture. */
static int spawn_and_wait(char *const *argv, bool diverts_output, struct process_ending *ending)
{
    static const int KEYBOARD[] = {SIGINT, SIGQUIT};
    void (*before[COUNT_OF(KEYBOARD)])(int);
    sigset_t restored;
    sigemptyset(&restored);
    for (size_t i = 0; i < COUNT_OF(KEYBOARD); i++) {
        before[i] = signal(KEYBOARD[i], SIG_IGN);
        if (before[i] != SIG_IGN)
            sigaddset(&restored, KEYBOARD[i]);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (diverts_output)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t pid = 0;
    int problem = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!problem)
        *ending = process_wait(pid);
    for (size_t i = 0; i < COUNT_OF(KEYBOARD); i++)
        (void)signal(KEYBOARD[i], before[i]);
    /* From here on a file that grows too large is an error to report, and does not kill us. */
    (void)signal(SIGXFSZ, SIG_IGN);
    return problem;
}

static int run_program(lua_State *L)
{
    enum { SIGNAL_STATUS = 128 };
    luaL_checktype(L, 1, LUA_TTABLE);
    struct arena *arena = bind_push_scratch(L);
    lua_pushvalue(L, 1);
    string_list argv = bind_get_strings(L, arena, "argv");
    string_list environment = bind_get_strings(L, arena, "environment");
    bool diverts_output = bind_get_boolean(L, "diverts_output");
    if (!argv.count || !argv.items[0])
        return luaL_argerror(L, 1, "a program is needed");
    LIST_PUSH(arena, &argv, NULL);
    struct process_ending ending = {0};
    LIST_EACH (setting, &environment)
        (void)putenv((char *)*setting);
    int problem = spawn_and_wait((char *const *)argv.items, diverts_output, &ending);
    LIST_EACH (setting, &environment)
        (void)unsetenv(arena_copy(arena, *setting, strcspn(*setting, "=")));
    if (problem) {
        struct error err;
        error_set(&err, ERROR_INPUT, "cannot start %s: %s", argv.items[0], strerror(problem));
        return bind_raise(L, &err);
    }
    lua_pushinteger(L, ending.signal ? SIGNAL_STATUS + ending.signal : ending.status);
    return 1;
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
    lua_newtable(L);
    RECORDED_FACTS(SET_FACT, SET_FIELD)
    lua_setfield(L, -2, "facts");
    lua_newtable(L);
    SETTINGS(SET_SETTING)
    lua_setfield(L, -2, "variables");
    return 1;
}

void bind_capture(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {{"capture_tools", capture_tools},
                                         {"program_ptx", program_ptx},
                                         {"mark_touches", mark_touches},
                                         {"run_program", run_program},
                                         {"make_private", make_private},
                                         {"recording_model", recording_model},
                                         {0}};
    luaL_setfuncs(L, FUNCTIONS, 0);
}
