#include "bind/data.h"

#include "bind/readers.h"
#include "bind/values.h"
#include "data/mipmap.h"
#include "data/random.h"
#include "data/scalar.h"

static struct scalar_format check_format(lua_State *L, int index)
{
    lua_getfield(L, index, "kind");
    lua_getfield(L, index, "bits");
    enum scalar_kind kind = (enum scalar_kind)luaL_checkoption(L, -2, NULL, BIND_SCALAR_KINDS);
    lua_Integer bits = lua_tointeger(L, -1);
    lua_pop(L, 2);
    bool valid = bits == 16 || bits == 32 || bits == 64 || (bits == 8 && kind != SCALAR_FLOAT);
    luaL_argcheck(L, valid, index, "not a scalar format");
    return (struct scalar_format){kind, valid ? (size_t)bits / 8 : 1};
}

static size_t check_count(lua_State *L, int index)
{
    lua_Integer count = luaL_checkinteger(L, index);
    luaL_argcheck(L, count >= 0 && count <= INT32_MAX, index, "out of range");
    return (size_t)count;
}

/* Stores the value on top of the stack. Lua wraps unsigned 64-bit integers to negative ones. */
static bool store_number(lua_State *L, struct scalar_format format, void *to)
{
    if (lua_type(L, -1) != LUA_TNUMBER)
        return false;
    if (!lua_isinteger(L, -1))
        return scalar_store(format, lua_tonumber(L, -1), to);
    if (format.kind == SCALAR_UNSIGNED && format.bytes == sizeof(uint64_t))
        format.kind = SCALAR_SIGNED;
    return scalar_store(format, (long double)lua_tointeger(L, -1), to);
}

static int pack_scalars(lua_State *L)
{
    struct scalar_format format = check_format(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    size_t count = check_count(L, 3);
    luaL_Buffer buffer;
    char *out = luaL_buffinitsize(L, &buffer, count * format.bytes);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        if (!store_number(L, format, out + i * format.bytes)) {
            lua_pushnil(L);
            lua_pushinteger(L, (lua_Integer)i + 1);
            return 2;
        }
        lua_pop(L, 1);
    }
    luaL_pushresultsize(&buffer, count * format.bytes);
    return 1;
}

static int convert_scalars(lua_State *L)
{
    struct scalar_format from = check_format(L, 1);
    struct scalar_format to = check_format(L, 2);
    struct span bytes = bind_check_bytes(L, 3);
    size_t count = bytes.length / from.bytes;
    bool is_scaled = !lua_isnoneornil(L, 4);
    double slope = luaL_optnumber(L, 4, 1), intercept = luaL_optnumber(L, 5, 0);
    luaL_Buffer buffer;
    char *out = luaL_buffinitsize(L, &buffer, count * to.bytes);
    for (size_t i = 0; i < count; i++) {
        long double value = scalar_load(from, bytes.at + i * from.bytes);
        if (is_scaled)
            value = (double)value * slope + intercept;
        if (!scalar_store(to, value, out + i * to.bytes)) {
            lua_pushnil(L);
            lua_pushnumber(L, (lua_Number)value);
            return 2;
        }
    }
    luaL_pushresultsize(&buffer, count * to.bytes);
    return 1;
}

static int swap_scalars(lua_State *L)
{
    struct scalar_format format = check_format(L, 1);
    struct span bytes = bind_check_bytes(L, 2);
    luaL_Buffer buffer;
    char *out = luaL_buffinitsize(L, &buffer, bytes.length);
    scalar_swap(format, bytes.at, bytes.length / format.bytes, out);
    luaL_pushresultsize(&buffer, bytes.length);
    return 1;
}

static int compare_scalars(lua_State *L)
{
    struct scalar_format format = check_format(L, 1);
    struct span expected = bind_check_bytes(L, 2), found = bind_check_bytes(L, 3);
    luaL_argcheck(L, expected.length == found.length, 3, "the lengths differ");
    struct scalar_difference difference =
        scalar_compare(format, expected.at, found.at, found.length / format.bytes);
    lua_pushinteger(L, (lua_Integer)difference.unequal);
    lua_pushnumber(L, difference.worst);
    lua_pushnumber(L, difference.magnitude);
    return 3;
}

static int random_scalars(lua_State *L)
{
    struct random_stream stream = {.format = check_format(L, 1),
                                   .key = (uint64_t)luaL_checkinteger(L, 2)};
    if (stream.format.kind == SCALAR_FLOAT) {
        stream.low = luaL_checknumber(L, 3);
        stream.high = luaL_checknumber(L, 4);
    } else {
        stream.first = (uint64_t)luaL_checkinteger(L, 3);
        stream.maximum = (uint64_t)luaL_checkinteger(L, 4) - stream.first;
    }
    uint64_t index = (uint64_t)luaL_checkinteger(L, 5);
    size_t count = check_count(L, 6);
    luaL_Buffer buffer;
    random_fill(&stream, index, count, luaL_buffinitsize(L, &buffer, count * stream.format.bytes));
    luaL_pushresultsize(&buffer, count * stream.format.bytes);
    return 1;
}

static int halve_texels(lua_State *L)
{
    struct mipmap_level level = {.format = check_format(L, 1), .channels = check_count(L, 2)};
    struct span texels = bind_check_bytes(L, 3);
    size_t wanted = level.channels * level.format.bytes;
    for (int axis = 0; axis < 3; axis++) {
        level.size[axis] = check_count(L, 4 + axis);
        wanted *= level.size[axis];
    }
    luaL_argcheck(L, texels.length == wanted && wanted > 0, 3,
                  "the length does not fit the extents");
    luaL_Buffer buffer;
    mipmap_halve(&level, texels.at, luaL_buffinitsize(L, &buffer, mipmap_halved_bytes(&level)));
    luaL_pushresultsize(&buffer, mipmap_halved_bytes(&level));
    return 1;
}

static int call_upvalue(lua_State *L)
{
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

static int keep_caller(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_pushcclosure(L, call_upvalue, 1);
    return 1;
}

void bind_data(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"pack_scalars", pack_scalars},     {"convert_scalars", convert_scalars},
        {"swap_scalars", swap_scalars},     {"compare_scalars", compare_scalars},
        {"random_scalars", random_scalars}, {"halve_texels", halve_texels},
        {"keep_caller", keep_caller},       {NULL, NULL},
    };
    bind_readers(L);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
