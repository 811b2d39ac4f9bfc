#include "bind/readers.h"

#include "bind/values.h"
#include "data/input.h"
#include "data/png_file.h"
#include "data/tiff_file.h"
#include "data/transpose.h"

#include <string.h>
#include <sys/param.h>

#define READER_TYPE "texcost.Reader"

/* It has an input or a decoder. All is zero once it is closed. */
struct reader {
    struct arena *arena;
    struct input *input;
    struct decoder decoder;
    struct span unread; /* of the decoder's latest piece */
};

static struct reader *push_reader(lua_State *L)
{
    struct reader *reader = lua_newuserdatauv(L, sizeof *reader, 0);
    *reader = (struct reader){.arena = arena_create()};
    luaL_setmetatable(L, READER_TYPE);
    return reader;
}

/* Reads a texcost.BytesPlace, and leaves its fields on the stack so that the path lasts. */
static struct input_place check_place(lua_State *L)
{
    lua_getfield(L, 1, "path");
    lua_getfield(L, 1, "offset");
    lua_getfield(L, 1, "is_compressed");
    lua_getfield(L, 1, "skip");
    return (struct input_place){.path = luaL_checkstring(L, -4),
                                .offset = (uint64_t)luaL_optinteger(L, -3, 0),
                                .is_compressed = lua_toboolean(L, -2),
                                .skip = (uint64_t)luaL_optinteger(L, -1, 0)};
}

static int open_bytes(lua_State *L)
{
    struct input_place place = check_place(L);
    struct reader *reader = push_reader(L);
    struct error err;
    reader->input = input_open(reader->arena, place, &err);
    if (!reader->input)
        return bind_raise(L, &err);
    lua_pushinteger(L, (lua_Integer)input_file_bytes(reader->input));
    return 2;
}

static int open_transposed(lua_State *L)
{
    struct transpose_shape shape = {.item_bytes = (size_t)luaL_checkinteger(L, 2),
                                    .axes = (size_t)luaL_len(L, 3)};
    luaL_argcheck(L, shape.axes >= 1 && shape.axes <= TRANSPOSE_MOST_AXES, 3, "too many axes");
    for (size_t axis = 0; axis < shape.axes; axis++) {
        lua_rawgeti(L, 3, (lua_Integer)(shape.axes - axis));
        shape.extents[axis] = (size_t)luaL_checkinteger(L, -1);
        lua_pop(L, 1);
    }
    struct input_place place = check_place(L);
    struct reader *reader = push_reader(L);
    struct error err;
    bool ok = transpose_open(reader->arena, place, &shape, &reader->decoder, &err);
    return ok ? 1 : bind_raise(L, &err);
}

/* Returns the reader and a texcost.ImageFacts. */
static int open_image(lua_State *L)
{
    static const char *const FORMATS[] = {"png", "tiff", NULL};
    const char *path = luaL_checkstring(L, 1);
    bool is_tiff = luaL_checkoption(L, 2, NULL, FORMATS);
    struct reader *reader = push_reader(L);
    struct image_shape shape;
    struct error err;
    if (!(is_tiff ? tiff_file_open : png_file_open)(reader->arena, path, &reader->decoder, &shape,
                                                    &err))
        return bind_raise(L, &err);
    lua_newtable(L);
    bind_set_string(L, "kind", BIND_SCALAR_KINDS[shape.format.kind]);
    bind_set_integer(L, "bits", 8 * (lua_Integer)shape.format.bytes);
    bind_set_integer(L, "width", (lua_Integer)shape.width);
    bind_set_integer(L, "height", (lua_Integer)shape.height);
    bind_set_integer(L, "channels", (lua_Integer)shape.channels);
    bind_set_integer(L, "pages", (lua_Integer)shape.pages);
    bind_set_boolean(L, "is_grey", shape.has_grey_palette);
    bind_set_string(L, "description", shape.description);
    bind_set_integer(L, "offset", (lua_Integer)shape.plain_offset);
    bind_set_boolean(L, "big", shape.is_big_endian);
    return 2;
}

static bool read_into(struct reader *reader, char *to, size_t bytes, size_t *found,
                      struct error *err)
{
    if (reader->input)
        return input_read(reader->input, to, bytes, found, err);
    if (!reader->decoder.next)
        return error_set(err, ERROR_SYSTEM, "the file is closed");
    for (*found = 0; *found < bytes;) {
        if (!reader->unread.length &&
            !reader->decoder.next(reader->decoder.state, &reader->unread, err))
            return false;
        size_t count = MIN(bytes - *found, reader->unread.length);
        if (count == 0)
            break;
        memcpy(to + *found, reader->unread.at, count);
        reader->unread = span_skip(reader->unread, count);
        *found += count;
    }
    return true;
}

static int reader_read(lua_State *L)
{
    struct reader *reader = luaL_checkudata(L, 1, READER_TYPE);
    lua_Integer bytes = luaL_checkinteger(L, 2);
    luaL_argcheck(L, bytes >= 0 && bytes <= INT32_MAX, 2, "out of range");
    luaL_Buffer buffer;
    size_t found = 0;
    struct error err;
    if (!read_into(reader, luaL_buffinitsize(L, &buffer, (size_t)bytes), (size_t)bytes, &found,
                   &err))
        return bind_raise(L, &err);
    luaL_pushresultsize(&buffer, found);
    return 1;
}

static int reader_skip_rest(lua_State *L)
{
    struct reader *reader = luaL_checkudata(L, 1, READER_TYPE);
    size_t found = 0;
    struct error err;
    if (reader->input && !input_read(reader->input, NULL, SIZE_MAX, &found, &err))
        return bind_raise(L, &err);
    lua_pushinteger(L, (lua_Integer)found);
    return 1;
}

static int reader_close(lua_State *L)
{
    struct reader *reader = luaL_checkudata(L, 1, READER_TYPE);
    arena_destroy(reader->arena);
    *reader = (struct reader){0};
    return 0;
}

void bind_readers(lua_State *L)
{
    static const luaL_Reg METHODS[] = {
        {"read", reader_read},     {"skip_rest", reader_skip_rest}, {"close", reader_close},
        {"__close", reader_close}, {"__gc", reader_close},          {NULL, NULL},
    };
    static const luaL_Reg FUNCTIONS[] = {
        {"open_bytes", open_bytes},
        {"open_transposed", open_transposed},
        {"open_image", open_image},
        {NULL, NULL},
    };
    bind_define_class(L, READER_TYPE, METHODS);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
