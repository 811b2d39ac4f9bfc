#include "capture/snapshot/references.h"

#include "capture/snapshot/host_map.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), HALF_WORD = sizeof(uint32_t) };

/* Below this lie the small numbers of a data set, sizes, and the code of some executables. The
 * driver gives out no address there. */
static const uint64_t LOWEST_POINTER = 1ULL << 32;

/* No processor has wider addresses. Nearly every pair of floats lies above. */
static const uint64_t HIGHEST_POINTER = 1ULL << 57;

/* The driver keeps these for itself as a rule, and any pair of small ints that ends in 2 or 3 looks
 * like one of them. */
static const uint64_t DRIVERS_OWN_START = 0x200000000, DRIVERS_OWN_END = 0x300200000;

/* Which of the two kinds of object to look for. */
enum { TEXTURES = 1, SURFACES = 2 };

/* What to look for in the contents of a buffer or an array. */
struct search {
    struct references *references;
    bool pointers;
    unsigned kinds;
    size_t handle_bytes;
};

struct references {
    struct record *record;
    CUcontext context;
    const struct uses *uses;
    holder_list holders;
    host_map host_map;
    buffer_list buffers;
    array_list arrays;
    LIST(const struct object *) objects;

    struct search anywhere;
    unsigned char *live; /* for each number up to the highest handle, the kinds that it names */
    unsigned char *found_in_memory;
    uint64_t highest_handle;
    bool shares_drivers_range; /* an argument or a global points at an allocation there */
};

static uint64_t number_at(struct span bytes, size_t offset, size_t width)
{
    uint64_t number = 0;
    if (offset + width <= bytes.length)
        memcpy(&number, bytes.at + offset, width);
    return number;
}

static bool is_drivers_own(uint64_t address)
{
    return address >= DRIVERS_OWN_START && address < DRIVERS_OWN_END;
}

static bool may_be_pointer(const struct references *references, uint64_t word)
{
    return word >= LOWEST_POINTER && (references->shares_drivers_range || !is_drivers_own(word));
}

/* A replay cannot point at a global, and a copy of one would no longer be the same memory. */
static bool check_not_global(struct references *references, uint64_t address)
{
    LIST_EACH (holder, &references->holders)
        if (holder->address && address - holder->address < holder->bytes.length)
            return record_refuse(references->record, "global-address",
                                 span_copy(references->record->arena, holder->variable->name));
    return true;
}

/* Some systems let a kernel use any memory of the host, of which the driver knows no extent. */
static bool check_not_host(struct references *references, const struct holder *holder,
                           size_t offset)
{
    const struct tracker *tracker = references->record->tracker;
    uint64_t word = number_at(holder->bytes, offset, WORD);
    const struct host_range *range =
        may_be_pointer(references, word) ? host_map_find(references->host_map, word) : NULL;
    bool is_address = false;
    LIST_EACH (use, &references->uses->addresses)
        is_address |= use->extent == EXTENT_BUFFER && use->variable == holder->variable &&
                      use->offset == offset;
    if (!range || !range->is_readable || !is_address)
        return true;
    CUdevice device = 0;
    int can_access = 0;
    tracker->driver.cuCtxGetDevice(&device);
    tracker->driver.cuDeviceGetAttribute(&can_access, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                         device);
    struct arena *arena = references->record->arena;
    const char *place = holder->address ? span_copy(arena, holder->variable->name)
                                        : arena_format(arena, "argument %td",
                                                       holder - references->holders.items + 1);
    return !can_access || record_refuse(references->record, "host-pointer", place);
}

static bool save_pointers(struct references *references, const struct holder *holder)
{
    struct record *record = references->record;
    bool is_double = span_is(holder->variable->type, "f64");
    for (size_t offset = 0; !is_double && offset + WORD <= holder->bytes.length; offset += WORD) {
        uint64_t address = number_at(holder->bytes, offset, WORD);
        struct buffer buffer;
        size_t number = 0;
        if (!buffer_find(record->tracker, address, &buffer)) {
            if (!check_not_host(references, holder, offset))
                return false;
            continue;
        }
        if (!check_not_global(references, address) ||
            !buffer_add(record, &references->buffers, buffer, address, 0, &number))
            return false;
        references->shares_drivers_range |= is_drivers_own(address);
        FACT_ADD(&record->facts, pointer, .holder = holder->file, .at = offset, .buffer = number,
                 .offset = address - buffer.start);
    }
    return true;
}

static bool save_stored_pointer(struct references *references, uint64_t address)
{
    struct buffer buffer;
    size_t number = 0;
    const struct buffer *listed = buffer_listed(&references->buffers, address);
    if (listed)
        buffer = *listed;
    else if (!buffer_find(references->record->tracker, address, &buffer))
        return true;
    references->record->complete.hides_pointers = true;
    return (listed || check_not_global(references, address)) &&
           buffer_add(references->record, &references->buffers, buffer, address, 0, &number);
}

/* Sets *number, from 1, or to 0 if there is no such object. */
static bool save_object(struct references *references, uint64_t handle, unsigned kind,
                        size_t *number)
{
    struct record *record = references->record;
    const struct object *object =
        object_find(record->tracker, references->context, handle, kind == SURFACES);
    *number = 0;
    LIST_EACH (saved, &references->objects)
        if (*saved == object)
            *number = (size_t)(saved - references->objects.items) + 1;
    if (!object || *number)
        return true;
    LIST_PUSH(record->arena, &references->objects, object);
    *number = references->objects.count;
    return object_save(record, object, &references->arrays, &references->buffers);
}

static bool save_stored_handle(struct references *references, uint64_t handle, unsigned kinds)
{
    kinds &= references->live[handle] & ~references->found_in_memory[handle];
    references->found_in_memory[handle] |= kinds;
    for (unsigned kind = TEXTURES; kind <= SURFACES; kind++) {
        size_t number = 0;
        if ((kinds & kind) && !save_object(references, handle, kind, &number))
            return false;
        references->record->complete.hides_handles |= number > 0;
    }
    return true;
}

/* The offset of the first word from `at` on that may be a pointer, or else the length. */
static size_t next_pointer(const struct search *search, struct span bytes, size_t at)
{
    const struct references *references = search->references;
    for (; search->pointers && at + WORD <= bytes.length; at += WORD) {
        uint64_t word = number_at(bytes, at, WORD);
        if (word < HIGHEST_POINTER && may_be_pointer(references, word) &&
            host_map_find(references->host_map, word))
            return at;
    }
    return bytes.length;
}

static uint64_t handle_at(const struct search *search, struct span bytes, size_t at)
{
    return search->handle_bytes == WORD ? number_at(bytes, at, WORD)
                                        : number_at(bytes, at, HALF_WORD);
}

/* The same for a handle that has not been found in memory yet. */
static size_t next_handle(const struct search *search, struct span bytes, size_t at)
{
    const struct references *references = search->references;
    for (; search->kinds && at < bytes.length; at += search->handle_bytes) {
        uint64_t word = handle_at(search, bytes, at);
        if (word <= references->highest_handle && word &&
            (search->kinds & references->live[word] & ~references->found_in_memory[word]))
            return at;
    }
    return bytes.length;
}

static bool may_find(const void *search, struct span bytes)
{
    return next_pointer(search, bytes, 0) < bytes.length ||
           next_handle(search, bytes, 0) < bytes.length;
}

static bool search_bytes(void *context, struct span bytes)
{
    const struct search *search = context;
    for (size_t at = 0; (at = next_pointer(search, bytes, at)) < bytes.length; at += WORD)
        if (!save_stored_pointer(search->references, number_at(bytes, at, WORD)))
            return false;
    for (size_t at = 0; (at = next_handle(search, bytes, at)) < bytes.length;
         at += search->handle_bytes)
        if (!save_stored_handle(search->references, handle_at(search, bytes, at), search->kinds))
            return false;
    return true;
}

static unsigned kind_of(const struct handle_use *use)
{
    return use->is_surface ? SURFACES : TEXTURES;
}

/* Whether the kernel may use this word of a holder as a handle of this kind, and if it surely does.
 */
static bool find_use(const struct references *references, const struct holder *holder,
                     size_t offset, unsigned kind, bool *is_certain)
{
    bool is_possible = false;
    *is_certain = false;
    LIST_EACH (use, &references->uses->handles) {
        bool is_here = use->variable == holder->variable;
        if (kind_of(use) != kind)
            continue;
        *is_certain |= use->extent == EXTENT_WORD && is_here && use->offset == offset;
        is_possible |= use->extent == EXTENT_ANY || (use->extent == EXTENT_VARIABLE && is_here);
    }
    return *is_certain || is_possible;
}

static bool save_handles(struct references *references, const struct holder *holder)
{
    for (size_t offset = 0; offset < holder->bytes.length; offset += WORD) {
        uint64_t word = number_at(holder->bytes, offset, WORD);
        size_t number = 0;
        bool is_certain = false;
        for (unsigned kind = TEXTURES; word && !number && kind <= SURFACES; kind++)
            if (find_use(references, holder, offset, kind, &is_certain) &&
                !save_object(references, word, kind, &number))
                return false;
        if (number)
            FACT_ADD(&references->record->facts, handle, .holder = holder->file, .at = offset,
                     .object = number, .guessed = !is_certain);
    }
    struct search narrow = {references, false, references->anywhere.kinds, HALF_WORD};
    return search_bytes(&narrow, holder->bytes);
}

/* A buffer is searched for handles if the kernel loads them through a pointer into it. */
static struct search search_for(const struct references *references, const struct buffer *buffer)
{
    struct search search = references->anywhere;
    LIST_EACH (use, &references->uses->handles) {
        LIST_EACH (holder, &references->holders) {
            if (use->extent == EXTENT_BUFFER && use->variable == holder->variable &&
                number_at(holder->bytes, use->offset, WORD) - buffer->start <= buffer->bytes)
                search.kinds |= kind_of(use);
        }
    }
    return search;
}

/* What one holds may lead to more of both, so this goes on until a round finds nothing to save. */
static bool save_contents(struct references *references)
{
    struct record *record = references->record;
    struct search search;
    const struct contents_search searching = {may_find, search_bytes, &search};
    size_t arrays = 0;
    for (bool has_saved = true; has_saved;) {
        has_saved = false;
        for (size_t i = 0; i < references->buffers.listed.count; i++) {
            struct buffer *buffer = references->buffers.listed.items[i];
            if (!buffer_is_unsaved(buffer))
                continue;
            has_saved = true;
            search = search_for(references, buffer);
            if (!buffer_save(record, buffer, &searching))
                return false;
        }
        search = references->anywhere;
        for (; arrays < references->arrays.count; has_saved = true) {
            /* One in a format that cannot be saved has no bytes, and is refused later. */
            struct contents *contents = &references->arrays.items[arrays++]->contents;
            if (contents->bytes && !contents_save(record, contents, &searching))
                return false;
        }
    }
    return true;
}

static void plan_search(struct references *references)
{
    struct record *record = references->record;
    references->anywhere = (struct search){references, references->uses->loads_words, 0, WORD};
    LIST_EACH (use, &references->uses->handles) {
        if (use->extent == EXTENT_ANY) { /* it may even be kept as an int */
            references->anywhere.kinds |= kind_of(use);
            references->anywhere.handle_bytes = HALF_WORD;
        }
    }
    /* A replay cannot ask for a higher one: see lua/texcost/script/placement.lua. */
    enum { LARGEST_HANDLE = (1 << 20) - 1 };
    references->live = arena_alloc(record->arena, LARGEST_HANDLE + 1, 1);
    references->found_in_memory = arena_alloc(record->arena, LARGEST_HANDLE + 1, 1);
    LIST_EACH (object, &record->tracker->objects) {
        if (object->context != references->context || object->handle > LARGEST_HANDLE)
            continue;
        references->live[object->handle] |= object->is_surface ? SURFACES : TEXTURES;
        if (object->handle > references->highest_handle)
            references->highest_handle = object->handle;
    }
}

struct references *references_save(struct record *record, CUcontext context,
                                   const struct uses *uses, holder_list holders)
{
    struct references *references = ARENA_NEW(record->arena, struct references, 1);
    *references = (struct references){.record = record,
                                      .context = context,
                                      .uses = uses,
                                      .holders = holders,
                                      .host_map = host_map_read(record->arena)};
    plan_search(references);
    LIST_EACH (holder, &holders)
        if (!save_pointers(references, holder))
            return NULL;
    LIST_EACH (holder, &holders)
        if (!save_handles(references, holder))
            return NULL;
    return save_contents(references) ? references : NULL;
}

bool references_save_changes(struct references *references)
{
    LIST_EACH (array, &references->arrays)
        if ((*array)->has_surface && (*array)->contents.bytes &&
            !contents_save_changes(references->record, &(*array)->contents))
            return false;
    LIST_EACH (buffer, &references->buffers.listed)
        if (!buffer_save_changes(references->record, *buffer))
            return false;
    return true;
}
