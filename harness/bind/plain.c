#include "bind/plain.h"

#include "base/hash.h"
#include "bind/values.h"
#include "driver/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Stored results have hashes of files, so the size of a piece cannot change. A CUDA source fits in
 * one, so its hash equals hash_of its text. */
enum { HASHED_PIECE_BYTES = 64 << 20, READ_BYTES = 1 << 18 };

plain_part_list bind_get_parts(lua_State *L, struct arena *arena)
{
    plain_part_list parts = {0};
    BIND_EACH (L, "parts") {
        struct plain_part part = {
            bind_get_bytes(L, arena, "path").at, (uint64_t)bind_get_integer(L, "position"),
            (uint64_t)bind_get_integer(L, "offset"), (uint64_t)bind_get_integer(L, "bytes")};
        luaL_argcheck(L, part.path, 1, "a part has no path");
        LIST_PUSH(arena, &parts, part);
    }
    return parts;
}

struct device_memory {
    struct gpu *gpu;
    gpu_address start;
};

static bool download(void *context, size_t offset, char *to, size_t bytes, struct error *err)
{
    const struct device_memory *from = context;
    return gpu_download(from->gpu, to, from->start + offset, bytes, err);
}

int bind_compare_parts(lua_State *L, struct gpu *gpu, gpu_address address, size_t most_bytes)
{
    luaL_checktype(L, 2, LUA_TTABLE);
    struct arena *arena = bind_push_scratch(L);
    lua_pushvalue(L, 2);
    size_t bytes = (size_t)bind_get_integer(L, "bytes");
    struct scalar_format format = {(enum scalar_kind)bind_get_choice(L, "kind", BIND_SCALAR_KINDS),
                                   (size_t)bind_get_integer(L, "bits") / 8};
    luaL_argcheck(L, bytes <= most_bytes && format.bytes - 1 < sizeof(uint64_t), 2,
                  "it does not suit the buffer");
    struct error err;
    struct plain *plain = plain_open(arena, bind_get_parts(L, arena), bytes, &err);
    if (!plain)
        return bind_raise(L, &err);
    if (bytes >= RELAY_LEAST_PINNED_BYTES)
        gpu_pin(arena, gpu, plain_relay(plain)->memory, plain_relay(plain)->memory_bytes);
    struct scalar_difference difference;
    if (!plain_compare(plain, format, download, &(struct device_memory){gpu, address}, &difference,
                       &err))
        return bind_raise(L, &err);
    lua_pushinteger(L, (lua_Integer)difference.unequal);
    lua_pushnumber(L, difference.worst);
    lua_pushnumber(L, difference.magnitude);
    return 3;
}

struct hashing {
    const struct plain *plain;
    size_t bytes;
    struct hash *pieces;
};

/* Gives what hash_of would, without holding the piece whole. */
static int hash_piece(void *context, size_t piece, char *memory)
{
    const struct hashing *hashing = context;
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return ENOMEM;
    XXH3_128bits_reset(state);
    size_t at = piece * HASHED_PIECE_BYTES, end = MIN(at + HASHED_PIECE_BYTES, hashing->bytes);
    int problem = 0;
    for (; at < end && !problem; at += READ_BYTES) {
        problem = plain_read(hashing->plain, at, memory, MIN(READ_BYTES, end - at));
        XXH3_128bits_update(state, memory, MIN(READ_BYTES, end - at));
    }
    XXH128_hash_t sum = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    (void)snprintf(hashing->pieces[piece].hex, sizeof(struct hash), "%016" PRIx64 "%016" PRIx64,
                   sum.high64, sum.low64);
    return problem;
}

/* The first piece's hash, and then for each later piece the hash of the two hashes' digits. */
static int hash_file(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    struct arena *arena = bind_push_scratch(L);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return 0;
    struct plain_part whole = {.path = path, .bytes = (uint64_t)status.st_size};
    size_t count = howmany(whole.bytes, HASHED_PIECE_BYTES);
    struct error err;
    struct hashing hashing = {plain_open(arena, (plain_part_list){&whole, 1}, whole.bytes, &err),
                              whole.bytes, ARENA_NEW(arena, struct hash, count)};
    struct relay relay;
    int problem = 0;
    if (!hashing.plain || !relay_create(arena, count, READ_BYTES, &relay) ||
        !relay_run(&relay, (struct relay_steps){.work = hash_piece}, &hashing, &problem))
        return 0;
    struct hash hash = hashing.pieces[0];
    for (size_t i = 1; i < count; i++)
        hash = hash_of(span_of(arena_format(arena, "%s%s", hash.hex, hashing.pieces[i].hex)));
    lua_pushstring(L, hash.hex);
    return 1;
}

/* The time of the last change stays, since the data does: see core.file_stamp. */
static bool write_header(const char *path, struct span header, const struct stat *status)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_written = pwrite(descriptor, header.at, header.length, 0) == (ssize_t)header.length;
    (void)futimens(descriptor, (struct timespec[]){status->st_atim, status->st_mtim});
    (void)fchmod(descriptor, S_IRUSR);
    return close(descriptor) == 0 && is_written;
}

/* Only bytes that no reader has used yet are written: those of a header that is still zeros. */
static int link_with_header(lua_State *L)
{
    const char *from = luaL_checkstring(L, 1), *to = luaL_checkstring(L, 2);
    struct span header = bind_check_bytes(L, 3);
    char *found = arena_alloc(bind_push_scratch(L), 2, header.length);
    const char *zeros = found + header.length;
    struct stat status;
    int descriptor = open(from, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    bool is_read = fstat(descriptor, &status) == 0 &&
                   pread(descriptor, found, header.length, 0) == (ssize_t)header.length;
    close(descriptor);
    bool is_new = memcmp(found, zeros, header.length) == 0;
    if (!is_read || (!is_new && memcmp(found, header.at, header.length) != 0) ||
        link(from, to) != 0)
        return 0;
    if (is_new && !write_header(to, header, &status)) {
        (void)unlink(to);
        return 0;
    }
    lua_pushinteger(L, is_new ? (lua_Integer)status.st_blocks * S_BLKSIZE : 0);
    return 1;
}

void bind_plain(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"hash_file", hash_file}, {"link_with_header", link_with_header}, {NULL, NULL}};
    luaL_setfuncs(L, FUNCTIONS, 0);
}
