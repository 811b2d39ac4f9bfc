#include "bind/children.h"

#include "base/process.h"
#include "bind/values.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char PEER_TYPE[] = "texcost.Peer";
enum { WORKER_CHANNEL = 3 };

struct peer {
    pid_t pid;   /* 0 if it is not our child, or has been waited for */
    int channel; /* or -1 */
};

static struct peer *push_peer(lua_State *L)
{
    struct peer *peer = lua_newuserdatauv(L, sizeof *peer, 0);
    *peer = (struct peer){0, -1};
    luaL_setmetatable(L, PEER_TYPE);
    return peer;
}

static int raise_errno(lua_State *L, const char *doing)
{
    struct error err;
    error_set(&err, ERROR_SYSTEM, "cannot %s: %s", doing, strerror(errno));
    return bind_raise(L, &err);
}

static int start_worker(lua_State *L)
{
    lua_settop(L, 1);
    struct arena *arena = bind_push_scratch(L);
    /* A GPU that is named by its UUID becomes the worker's only one, whichever we can see. */
    bool is_uuid = lua_type(L, 1) == LUA_TSTRING;
    const char *gpu = luaL_checkstring(L, 1);
    const char *visible = arena_format(arena, "CUDA_VISIBLE_DEVICES=%s", gpu);
    const char *argv[] = {process_executable(arena), "worker", is_uuid ? "0" : gpu, NULL};
    struct peer *peer = push_peer(L);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return raise_errno(L, "reach a worker");
    peer->channel = ends[0];
    /* Standard output is for results alone, so what a kernel prints goes with the errors. */
    struct process_request request = {.argv = argv,
                                      .environment = {&visible, is_uuid},
                                      .descriptors = {-1, STDERR_FILENO, STDERR_FILENO, ends[1]}};
    struct error err;
    pid_t pid = process_start(arena, &request, &err);
    close(ends[1]);
    if (pid < 0)
        return bind_raise(L, &err);
    peer->pid = pid;
    return 1;
}

static int supervisor(lua_State *L)
{
    if (fcntl(WORKER_CHANNEL, F_SETFD, FD_CLOEXEC) != 0)
        return raise_errno(L, "reach the supervisor");
    push_peer(L)->channel = WORKER_CHANNEL;
    return 1;
}

static int background(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    struct peer *peer = push_peer(L);
    (void)fflush(NULL);
    pid_t pid = process_fork_quiet();
    if (pid < 0)
        return raise_errno(L, "start a process");
    if (pid == 0) {
        /* No finalizer may run here: what they release is the parent's. */
        lua_gc(L, LUA_GCSTOP);
        lua_pushvalue(L, 1);
        _exit(lua_pcall(L, 0, 0, 0) != LUA_OK);
    }
    peer->pid = pid;
    return 1;
}

static int peer_send(lua_State *L)
{
    const struct peer *peer = luaL_checkudata(L, 1, PEER_TYPE);
    struct span rest = bind_check_bytes(L, 2);
    while (rest.length) {
        ssize_t sent = send(peer->channel, rest.at, rest.length, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            break; /* it has gone, which the next receive will tell */
        rest = span_skip(rest, sent < 0 ? 0 : (size_t)sent);
    }
    return 0;
}

static int peer_receive(lua_State *L)
{
    const struct peer *peer = luaL_checkudata(L, 1, PEER_TYPE);
    struct pollfd waiting = {peer->channel, POLLIN, 0};
    char bytes[65536];
    ssize_t count = 0;
    if (poll(&waiting, 1, (int)(luaL_checknumber(L, 2) * 1000)) > 0) {
        count = recv(peer->channel, bytes, sizeof bytes, 0);
        if (count <= 0)
            return 0;
    }
    lua_pushlstring(L, bytes, (size_t)count);
    return 1;
}

static int peer_has_ended(lua_State *L)
{
    const struct peer *peer = luaL_checkudata(L, 1, PEER_TYPE);
    lua_pushboolean(L, !peer->pid || process_has_ended(peer->pid));
    return 1;
}

static int peer_stop(lua_State *L)
{
    struct peer *peer = luaL_checkudata(L, 1, PEER_TYPE);
    struct process_ending ending = {0};
    if (peer->pid) {
        process_kill(peer->pid);
        ending = process_wait(peer->pid);
    }
    if (peer->channel >= 0)
        close(peer->channel);
    *peer = (struct peer){0, -1};
    if (ending.signal)
        lua_pushstring(L, strsignal(ending.signal));
    else
        lua_pushfstring(L, "exit status %d", ending.status);
    return 1;
}

void bind_children(lua_State *L)
{
    static const luaL_Reg METHODS[] = {{"send", peer_send},
                                       {"receive", peer_receive},
                                       {"has_ended", peer_has_ended},
                                       {"stop", peer_stop},
                                       {"__gc", peer_stop},
                                       {"__close", peer_stop},
                                       {0}};
    static const luaL_Reg FUNCTIONS[] = {{"start_worker", start_worker},
                                         {"supervisor", supervisor},
                                         {"background", background},
                                         {0}};
    bind_define_class(L, PEER_TYPE, METHODS);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
