/* Reads a texcost.Plan. Lua has validated it for the user; the checks here only keep C safe. */
#include "bind/plan.h"

#include "bind/plain.h"
#include "bind/program.h"
#include "bind/values.h"

#include "builds/kind.h"

struct reader {
    lua_State *L;
    struct arena *arena;
    struct plan *plan;
    size_t counts[3]; /* of each enum patch_kind's objects */
};

/* A stream in Lua. One slot of the registry holds its `open`, then the stream; another holds the
 * piece that C is reading. */
struct stream {
    lua_State *L;
    int function, piece;
    bool opened;
};

static void expect(lua_State *L, bool holds, const char *what)
{
    if (!holds)
        luaL_error(L, "the plan has a wrong %s", what);
}

static bool next_piece(void *context, struct span *piece, struct error *err)
{
    struct stream *stream = context;
    lua_State *L = stream->L;
    if (!stream->opened) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, stream->function);
        if (!bind_call(L, 0, 1, err))
            return false;
        lua_rawseti(L, LUA_REGISTRYINDEX, stream->function);
        stream->opened = true;
    }
    do {
        lua_rawgeti(L, LUA_REGISTRYINDEX, stream->function);
        if (!bind_call(L, 0, 1, err))
            return false;
        *piece = (struct span){0};
        piece->at = lua_tolstring(L, -1, &piece->length);
        if (!piece->at) {
            lua_pop(L, 1);
            lua_pushboolean(L, false);
        }
        lua_rawseti(L, LUA_REGISTRYINDEX, stream->piece);
    } while (piece->at && !piece->length);
    return true;
}

static void release_stream(void *resource)
{
    struct stream *stream = resource;
    luaL_unref(stream->L, LUA_REGISTRYINDEX, stream->function);
    luaL_unref(stream->L, LUA_REGISTRYINDEX, stream->piece);
}

static struct feed read_feed(const struct reader *reader)
{
    lua_State *L = reader->L;
    if (lua_getfield(L, -1, "open") != LUA_TFUNCTION) {
        lua_pop(L, 1);
        return (struct feed){0};
    }
    struct stream *stream = ARENA_NEW(reader->arena, struct stream, 1);
    stream->L = L;
    stream->function = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_pushboolean(L, false);
    stream->piece = luaL_ref(L, LUA_REGISTRYINDEX);
    arena_defer(reader->arena, release_stream, stream);
    return (struct feed){next_piece, stream, bind_get_bytes(L, reader->arena, "identity").at,
                         bind_get_parts(L, reader->arena)};
}

static size_t get_size(lua_State *L, const char *key)
{
    lua_Integer value = bind_get_integer(L, key);
    expect(L, value >= 0, key);
    return (size_t)value;
}

static size_t get_index(const struct reader *reader, const char *key, enum patch_kind kind)
{
    size_t index = get_size(reader->L, key) - 1;
    expect(reader->L, index < reader->counts[kind], key);
    return index;
}

/* Reads up to `most` numbers of the list `key`, and says how many there were. */
static int get_numbers(lua_State *L, const char *key, double *values, int most)
{
    int count = 0;
    BIND_EACH (L, key) {
        expect(L, count < most, key);
        if (count < most)
            values[count++] = lua_tonumber(L, -1);
    }
    return count;
}

static patch_list read_patches(const struct reader *reader, size_t bytes)
{
    static const char *const PATCHES[] = {"buffer", "texture", "surface", NULL};
    lua_State *L = reader->L;
    patch_list patches = {0};
    BIND_EACH (L, "patches") {
        enum patch_kind kind = (enum patch_kind)bind_get_choice(L, "kind", PATCHES);
        struct patch patch = {get_size(L, "offset"), kind, get_index(reader, "index", kind),
                              get_size(L, "add")};
        expect(L, patch.offset + sizeof(uint64_t) <= bytes, "patch");
        LIST_PUSH(reader->arena, &patches, patch);
    }
    return patches;
}

static struct blob read_blob(const struct reader *reader, const char *key, size_t bytes)
{
    lua_getfield(reader->L, -1, key);
    struct blob blob = {bind_get_bytes(reader->L, reader->arena, "bytes"),
                        read_patches(reader, bytes)};
    expect(reader->L, blob.bytes.length == bytes, key);
    lua_pop(reader->L, 1);
    return blob;
}

/* The value on top of the stack. Nil is the first word, zero or false. */
static uint32_t read_item(lua_State *L, const struct format_field *field)
{
    if (field->lua_words[0])
        return (uint32_t)luaL_checkoption(L, -1, field->lua_words[0], field->lua_words);
    return lua_isboolean(L, -1) ? (uint32_t)lua_toboolean(L, -1) : (uint32_t)lua_tointeger(L, -1);
}

static void read_field(lua_State *L, const struct format_field *field,
                       struct texture_format *format)
{
    if (field->items == 1) {
        lua_getfield(L, -1, field->lua_key);
        format_set(format, field, 0, read_item(L, field));
        lua_pop(L, 1);
        return;
    }
    size_t item = 0;
    BIND_EACH (L, field->lua_key) {
        expect(L, item < field->items, field->lua_key);
        format_set(format, field, item++, read_item(L, field));
    }
}

static struct scalar_format read_scalar(lua_State *L)
{
    return (struct scalar_format){(enum scalar_kind)bind_get_choice(L, "kind", BIND_SCALAR_KINDS),
                                  get_size(L, "bits") / 8};
}

static struct texture_format read_format(lua_State *L)
{
    double size[3] = {1, 1, 1};
    struct texture_format format = {.dimensions = get_numbers(L, "size", size, 3),
                                    .layers = get_size(L, "layers"),
                                    .cubemap = bind_get_boolean(L, "cubemap"),
                                    .levels = (int)get_size(L, "levels"),
                                    .pitch_bytes = get_size(L, "pitch")};
    for (int i = 0; i < 3; i++)
        format.size[i] = (size_t)size[i];
    for (const struct format_field *field = FORMAT_FIELDS; field->cuda_type; field++)
        read_field(L, field, &format);
    size_t texel = format_texel_bytes(&format);
    expect(L, texel && texel <= LARGEST_TEXEL && format.dimensions && format.levels <= MOST_LEVELS,
           "texture");
    return format;
}

static struct texture_plan read_texture(const struct reader *reader)
{
    lua_State *L = reader->L;
    struct texture_plan texture = {.label = bind_get_bytes(L, reader->arena, "label").at,
                                   .where = bind_get_bytes(L, reader->arena, "where").at,
                                   .format = read_format(L),
                                   .feed = read_feed(reader),
                                   .offset = get_size(L, "offset"),
                                   .any_fetch = bind_get_boolean(L, "any_fetch"),
                                   .handle = get_size(L, "handle")};
    if (texture.format.memory != MEMORY_ARRAY)
        texture.buffer = get_index(reader, "buffer", PATCH_BUFFER);
    return texture;
}

static struct ptx_symbol get_symbol(const struct reader *reader, const char *key)
{
    const struct ptx_symbol *symbol =
        module_find(&reader->plan->program->module, bind_get_bytes(reader->L, reader->arena, key));
    return symbol ? *symbol : (struct ptx_symbol){0};
}

static struct gpu_shape read_shape(lua_State *L)
{
    double grid[3] = {1, 1, 1}, block[3] = {1, 1, 1};
    get_numbers(L, "grid", grid, 3);
    get_numbers(L, "block", block, 3);
    return (struct gpu_shape){{(unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2]},
                              {(unsigned)block[0], (unsigned)block[1], (unsigned)block[2]},
                              (unsigned)get_size(L, "shared")};
}

static struct launch_plan read_launch(const struct reader *reader)
{
    lua_State *L = reader->L;
    struct launch_plan launch = {.kernel = get_symbol(reader, "kernel").function,
                                 .shape = read_shape(L),
                                 .setup = bind_get_boolean(L, "setup")};
    expect(L, launch.kernel, "kernel");
    launch.args = read_blob(reader, "args", launch.kernel ? launch.kernel->param_bytes : 0);
    BIND_EACH (L, "globals") {
        const struct variable *variable = get_symbol(reader, "symbol").variable;
        expect(L, variable, "global");
        LIST_PUSH(reader->arena, &launch.globals,
                  (struct global_plan){variable,
                                       read_blob(reader, "value", variable ? variable->bytes : 0)});
    }
    return launch;
}

/* One number stands for every channel. */
static struct site_setting read_setting(lua_State *L, struct arena *arena)
{
    struct site_setting setting = {.name = bind_get_bytes(L, arena, "name").at,
                                   .file = bind_get_bytes(L, arena, "file").at,
                                   .first_line = (int)get_size(L, "first_line"),
                                   .last_line = (int)get_size(L, "last_line"),
                                   .keep = bind_get_boolean(L, "keep")};
    int given = get_numbers(L, "value", setting.value, 4);
    setting.fixes_value = given > 0;
    for (int i = 1; given == 1 && i < 4; i++)
        setting.value[i] = setting.value[0];
    return setting;
}

const struct plan *bind_read_plan(lua_State *L, struct arena *arena)
{
    static const char *const LISTS[] = {
        [PATCH_BUFFER] = "buffers", [PATCH_TEXTURE] = "textures", [PATCH_SURFACE] = "surfaces"};
    static const char *const CACHES[] = {"warm", "cold", NULL};
    struct plan *plan = ARENA_NEW(arena, struct plan, 1);
    struct reader reader = {.L = L, .arena = arena, .plan = plan};
    luaL_checktype(L, -1, LUA_TTABLE);
    lua_getfield(L, -1, "program");
    plan->program = bind_check_program(L, -1);
    lua_pop(L, 1);
    for (size_t kind = 0; kind < COUNT_OF(LISTS); kind++)
        BIND_EACH (L, LISTS[kind])
            reader.counts[kind]++;

    BIND_EACH (L, "buffers") {
        size_t bytes = get_size(L, "bytes");
        LIST_PUSH(arena, &plan->buffers,
                  (struct buffer_plan){bytes, read_scalar(L), read_feed(&reader),
                                       read_patches(&reader, bytes), get_size(L, "address")});
    }
    BIND_EACH (L, "textures")
        LIST_PUSH(arena, &plan->textures, read_texture(&reader));
    BIND_EACH (L, "surfaces")
        LIST_PUSH(arena, &plan->surfaces,
                  (struct surface_plan){get_index(&reader, "texture", PATCH_TEXTURE),
                                        (int)(get_size(L, "level") % MOST_LEVELS),
                                        get_size(L, "handle")});
    BIND_EACH (L, "launches")
        LIST_PUSH(arena, &plan->launches, read_launch(&reader));
    expect(L, plan->launches.count && !plan->launches.items[plan->launches.count - 1].setup,
           "last launch");
    BIND_EACH (L, "variants") {
        struct variant_plan variant = {bind_get_bytes(L, arena, "name").at,
                                       bind_get_bytes(L, arena, "source").at};
        expect(L, kind_of(&variant), "variant");
        LIST_PUSH(arena, &plan->variants, variant);
    }
    BIND_EACH (L, "sites")
        LIST_PUSH(arena, &plan->sites, read_setting(L, arena));
    plan->is_unsteered = bind_get_boolean(L, "is_unsteered");
    plan->all_sites = bind_get_boolean(L, "all_sites");
    plan->counters = bind_get_boolean(L, "counters");
    plan->events = bind_get_boolean(L, "events");
    plan->record_bias = bind_get_boolean(L, "record_bias");
    plan->cold = bind_get_choice(L, "cache", CACHES);
    return plan;
}
