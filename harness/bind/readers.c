#include "bind/readers.h"

#include "bind/values.h"
#include "data/image.h"
#include "data/input.h"
#include "data/nifti.h"
#include "data/stack.h"
#include "data/transpose.h"

#define READER_TYPE "texcost.Reader"

/* At most one is set, and none once it is closed. */
struct reader {
    struct input *input;
    struct image *image;
    struct stack *stack;
    struct transpose *transpose;
};

/* The caller knows the script's line, so these return their errors. */
static int push_reason(lua_State *L, const struct error *err)
{
    lua_pushnil(L);
    lua_pushstring(L, err->text);
    return 2;
}

static struct reader *push_reader(lua_State *L)
{
    struct reader *reader = lua_newuserdatauv(L, sizeof *reader, 0);
    *reader = (struct reader){0};
    luaL_setmetatable(L, READER_TYPE);
    return reader;
}

/* Pushes a texcost.ImageFacts. */
static void push_facts(lua_State *L, struct scalar_format format, size_t channels,
                       const int64_t *extents, size_t axes)
{
    lua_newtable(L);
    bind_set_string(L, "kind", BIND_SCALAR_KINDS[format.kind]);
    bind_set_integer(L, "bits", 8 * (lua_Integer)format.bytes);
    bind_set_integer(L, "channels", (lua_Integer)channels);
    lua_newtable(L);
    for (size_t axis = 0; axis < axes; axis++) {
        lua_pushinteger(L, extents[axis]);
        lua_rawseti(L, -2, (lua_Integer)axis + 1);
    }
    lua_setfield(L, -2, "extents");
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
    reader->input = input_open(place, &err);
    if (!reader->input)
        return push_reason(L, &err);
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
    reader->transpose = transpose_open(place, &shape, &err);
    return reader->transpose ? 1 : push_reason(L, &err);
}

static int open_png(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    struct reader *reader = push_reader(L);
    struct error err;
    reader->image = image_open(path, &err);
    if (!reader->image)
        return push_reason(L, &err);
    struct image_shape shape = image_shape(reader->image);
    int64_t extents[] = {(int64_t)shape.width, (int64_t)shape.height};
    push_facts(L, (struct scalar_format){SCALAR_UNSIGNED, shape.bits / 8}, shape.channels, extents,
               2);
    bind_set_boolean(L, "is_grey", shape.has_grey_palette);
    return 2;
}

static int open_tiff(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    struct reader *reader = push_reader(L);
    struct error err;
    reader->stack = stack_open(path, &err);
    if (!reader->stack)
        return push_reason(L, &err);
    struct stack_shape shape = stack_shape(reader->stack);
    int64_t extents[] = {(int64_t)shape.width, (int64_t)shape.height, (int64_t)shape.pages};
    push_facts(L, shape.format, shape.channels, extents, 3);
    bind_set_integer(L, "offset", (lua_Integer)shape.plain_offset);
    bind_set_boolean(L, "big", shape.is_big_endian);
    bind_set_string(L, "description", shape.description);
    return 2;
}

static int parse_nifti(lua_State *L)
{
    size_t size = 0;
    const char *head = luaL_checklstring(L, 1, &size);
    struct nifti_facts facts;
    struct error err;
    if (!nifti_parse(head, size, &facts, &err))
        return push_reason(L, &err);
    push_facts(L, facts.format, facts.channels, facts.extents, facts.axes);
    bind_set_integer(L, "offset", facts.offset);
    bind_set_boolean(L, "big", facts.is_big_endian);
    bind_set_boolean(L, "is_detached", facts.is_detached);
    bind_set_number(L, "slope", facts.slope);
    bind_set_number(L, "intercept", facts.intercept);
    return 1;
}

static bool read_into(struct reader *reader, void *to, size_t bytes, size_t *found,
                      struct error *err)
{
    if (reader->input)
        return input_read(reader->input, to, bytes, found, err);
    if (reader->image)
        return image_read(reader->image, to, bytes, found, err);
    if (reader->stack)
        return stack_read(reader->stack, to, bytes, found, err);
    if (reader->transpose)
        return transpose_read(reader->transpose, to, bytes, found, err);
    return error_set(err, ERROR_SYSTEM, "the file is closed");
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
        return push_reason(L, &err);
    luaL_pushresultsize(&buffer, found);
    return 1;
}

static int reader_skip_rest(lua_State *L)
{
    struct reader *reader = luaL_checkudata(L, 1, READER_TYPE);
    size_t found = 0;
    struct error err;
    if (reader->input && !input_read(reader->input, NULL, SIZE_MAX, &found, &err))
        return push_reason(L, &err);
    lua_pushinteger(L, (lua_Integer)found);
    return 1;
}

static int reader_close(lua_State *L)
{
    struct reader *reader = luaL_checkudata(L, 1, READER_TYPE);
    input_close(reader->input);
    image_close(reader->image);
    stack_close(reader->stack);
    transpose_close(reader->transpose);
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
        {"open_bytes", open_bytes}, {"open_transposed", open_transposed}, {"open_png", open_png},
        {"open_tiff", open_tiff},   {"parse_nifti", parse_nifti},         {NULL, NULL},
    };
    bind_define_class(L, READER_TYPE, METHODS);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
