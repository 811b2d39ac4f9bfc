#include "bind/files.h"

#include "base/file.h"
#include "base/process.h"
#include "bind/values.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOCK_RETRY_MS = 10, NO_LOCK = -1 };

/* File systems round times, some to two seconds, so a second change may leave them as they are. */
enum { SETTLED_AFTER_S = 2 };

static int write_file(lua_State *L)
{
    struct error err;
    mode_t widest = (mode_t)luaL_optinteger(L, 3, FILE_USUAL_MODE);
    return file_write_within(luaL_checkstring(L, 1), bind_check_bytes(L, 2), widest, &err)
               ? 0
               : bind_raise(L, &err);
}

static int make_folder(lua_State *L)
{
    struct error err;
    return file_make_folder(luaL_checkstring(L, 1), &err) ? 0 : bind_raise(L, &err);
}

static int real_path(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    lua_pushstring(L, file_real_path(bind_push_scratch(L), path));
    return 1;
}

static int list_folder(lua_State *L)
{
    DIR *folder = opendir(luaL_checkstring(L, 1));
    lua_newtable(L);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            lua_pushstring(L, entry->d_name);
            bind_append(L);
        }
    }
    if (folder)
        closedir(folder);
    return 1;
}

static int remove_tree(lua_State *L)
{
    file_remove_tree(luaL_checkstring(L, 1));
    return 0;
}

static int file_type(lua_State *L)
{
    struct stat status;
    if (stat(luaL_checkstring(L, 1), &status) != 0)
        lua_pushnil(L);
    else if (S_ISDIR(status.st_mode))
        lua_pushliteral(L, "folder");
    else
        lua_pushstring(L, S_ISREG(status.st_mode) ? "file" : "device");
    return 1;
}

static int file_access(lua_State *L)
{
    struct stat status;
    if (stat(luaL_checkstring(L, 1), &status) != 0)
        return 0;
    lua_pushinteger(L, status.st_mode & ACCESSPERMS);
    lua_pushboolean(L, access(lua_tostring(L, 1), W_OK) == 0);
    return 2;
}

static int file_stamp(lua_State *L)
{
    struct stat status;
    if (stat(luaL_checkstring(L, 1), &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    /* A new link changes st_ctime too. The files that captures share by links are read-only. */
    bool is_read_only = !(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH));
    struct timespec changed = is_read_only ? status.st_mtim : status.st_ctim;
    if (time(NULL) - changed.tv_sec <= SETTLED_AFTER_S)
        return 0;
    lua_pushfstring(L, "%I:%I:%I:%I.%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino,
                    (lua_Integer)status.st_size, (lua_Integer)changed.tv_sec,
                    (lua_Integer)changed.tv_nsec, (lua_Integer)status.st_mtime);
    return 1;
}

static int file_written(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)file_written_ns(luaL_checkstring(L, 1)));
    return 1;
}

/* A lock's holder removes the file as it unlocks, so one that was opened earlier may be gone. */
static bool is_still_at(int descriptor, const char *path)
{
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

/* Record locks, unlike flock's, are not inherited by the forks that compile ahead. */
static int lock_file(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    double deadline_s = process_clock_s() + luaL_checknumber(L, 2);
    for (;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            lua_pushinteger(L, NO_LOCK);
            return 1;
        }
        struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        bool busy =
            fcntl(descriptor, F_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES);
        if (!busy && is_still_at(descriptor, path)) {
            lua_pushinteger(L, descriptor);
            return 1;
        }
        close(descriptor);
        if (busy && process_clock_s() >= deadline_s)
            return 0;
        (void)poll(NULL, 0, LOCK_RETRY_MS);
    }
}

static int unlock_file(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    int descriptor = (int)luaL_checkinteger(L, 2);
    if (descriptor != NO_LOCK) {
        (void)unlink(path);
        close(descriptor);
    }
    return 0;
}

void bind_files(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"write_file", write_file},   {"make_folder", make_folder},   {"real_path", real_path},
        {"list_folder", list_folder}, {"remove_tree", remove_tree},   {"file_type", file_type},
        {"file_stamp", file_stamp},   {"file_written", file_written}, {"file_access", file_access},
        {"lock_file", lock_file},     {"unlock_file", unlock_file},   {0}};
    luaL_setfuncs(L, FUNCTIONS, 0);
}
