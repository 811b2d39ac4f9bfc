#include "capture/snapshot/buffers.h"

#include <search.h>
#include <sys/param.h>

enum {
    LOWEST_ADDRESS = 1 << 24,
    ADDRESS_BITS = 57,
    MOST_BUFFERS = 4096,
    LEAST_POOL_BYTES = 64 << 20
};

/* A pool is too large at so many times the limit. A window then reaches these fractions of the
 * limit past its pointer, and before it. docs/reference/capture.md gives the numbers. */
enum { WHOLE_POOL_FACTOR = 2, AHEAD_DIVISOR = 8, BEHIND_DIVISOR = 128 };

static bool find_mapping(const struct tracker *tracker, uint64_t address, struct buffer *buffer)
{
    return tracker->driver.cuMemGetAddressRange(&buffer->start, &buffer->bytes, address) ==
           CUDA_SUCCESS;
}

/* An allocator that maps its own memory may spread one array over several mappings in a row. */
static void join_mappings(const struct tracker *tracker, struct buffer *buffer)
{
    struct buffer reserved = *buffer, next;
    tracker->driver.cuPointerGetAttribute(&reserved.start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                          buffer->start);
    tracker->driver.cuPointerGetAttribute(&reserved.bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                          buffer->start);
    while (buffer->start > reserved.start && find_mapping(tracker, buffer->start - 1, &next))
        *buffer = (struct buffer){.start = next.start,
                                  .bytes = buffer->start + buffer->bytes - next.start};
    while (buffer->start + buffer->bytes < reserved.start + reserved.bytes &&
           find_mapping(tracker, buffer->start + buffer->bytes, &next))
        buffer->bytes = next.start + next.bytes - buffer->start;
}

bool buffer_find(const struct tracker *tracker, uint64_t address, struct buffer *buffer)
{
    if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS ||
        !(find_mapping(tracker, address, buffer) || find_mapping(tracker, address - 1, buffer)))
        return false;
    join_mappings(tracker, buffer);
    return true;
}

/* Buffers that overlap count as equal. */
static int compare_places(const void *a, const void *b)
{
    const struct buffer *first = a, *second = b;
    return (first->start >= second->start + second->bytes) -
           (second->start >= first->start + first->bytes);
}

const struct buffer *buffer_listed(const buffer_list *buffers, uint64_t address)
{
    const struct buffer key = {.start = address, .bytes = 1};
    struct buffer *const *found = tfind(&key, &buffers->tree, compare_places);
    return found ? *found : NULL;
}

static void keep_item(void *item)
{
    (void)item; /* it belongs to the arena */
}

static void release_tree(void *buffers)
{
    tdestroy(((buffer_list *)buffers)->tree, keep_item);
}

static bool read_window(struct record *record, const void *source, size_t offset, size_t bytes,
                        char *to)
{
    const struct window *window = source;
    return RECORD_TRY(record, "read a buffer", cuMemcpyDtoH(to, window->start + offset, bytes));
}

static void add_window(struct record *record, struct buffer *buffer, const char *name,
                       CUdeviceptr start, CUdeviceptr end)
{
    struct window *window = ARENA_NEW(record->arena, struct window, 1);
    *window = (struct window){.start = start,
                              .contents = {.name = name,
                                           .before = arena_format(record->arena, "%s.before", name),
                                           .layout = "buffer",
                                           .bytes = end - start,
                                           .unit_bytes = 1,
                                           .read = read_window,
                                           .source = window}};
    SHRINKING_LIST_PUSH(record->arena, &buffer->windows, window);
}

static CUdeviceptr window_end(const struct window *window)
{
    return window->start + window->contents.bytes;
}

/* Windows that meet become one, since an array or a texture may lie across the two. */
static void cover(struct record *record, struct buffer *buffer, CUdeviceptr address, size_t bytes)
{
    size_t limit = record->tracker->settings.limit_bytes;
    size_t behind = limit / BEHIND_DIVISOR, ahead = MAX(bytes, limit / AHEAD_DIVISOR);
    /* Rounding up by this lets the pointers of a table share their window. */
    size_t step = roundup(MAX(1, behind), CONTENTS_CHUNK_BYTES);
    CUdeviceptr start = MAX(buffer->start, (address - MIN(address, behind)) / step * step);
    CUdeviceptr end = MIN(buffer->start + buffer->bytes, roundup(address + ahead, step));
    size_t kept = 0;
    LIST_EACH (window, &buffer->windows)
        if ((*window)->start <= start && end <= window_end(*window))
            return;
    LIST_EACH (window, &buffer->windows) {
        if ((*window)->start > end || start > window_end(*window)) {
            buffer->windows.items[kept++] = *window;
            continue;
        }
        start = MIN(start, (*window)->start);
        end = MAX(end, window_end(*window));
    }
    buffer->windows.count = kept;
    add_window(record, buffer,
               arena_format(record->arena, "buffer-%zu-%llx-%llx", buffer->number, start, end),
               start, end);
}

static size_t most_whole_bytes(const struct record *record)
{
    return WHOLE_POOL_FACTOR * record->tracker->settings.limit_bytes;
}

static struct buffer *list(struct record *record, buffer_list *buffers, struct buffer found)
{
    size_t number = buffers->listed.count + 1;
    if (number > MOST_BUFFERS) {
        record_refuse(record, "allocations", arena_format(record->arena, "%d", MOST_BUFFERS));
        return NULL;
    }
    if (number == 1)
        arena_defer(record->arena, release_tree, buffers);
    bool is_pool = record->can_trim && found.bytes >= LEAST_POOL_BYTES;
    struct buffer *buffer = ARENA_NEW(record->arena, struct buffer, 1);
    *buffer = (struct buffer){.start = found.start,
                              .bytes = found.bytes,
                              .number = number,
                              .is_too_large = is_pool && found.bytes > most_whole_bytes(record)};
    LIST_PUSH(record->arena, &buffers->listed, buffer);
    (void)tsearch(buffer, &buffers->tree, compare_places);
    unsigned memory = CU_MEMORYTYPE_DEVICE;
    record->tracker->driver.cuPointerGetAttribute(&memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                  found.start);
    const char *name = arena_format(record->arena, "buffer-%zu", number);
    FACT_ADD(&record->facts, buffer, .file = name, .bytes = found.bytes,
             .host = memory == CU_MEMORYTYPE_HOST, .pool = is_pool, .start = found.start);
    if (buffer->is_too_large)
        return buffer;
    add_window(record, buffer, name, found.start, found.start + found.bytes);
    return (is_pool ? record_reserve_pool : record_reserve)(record, found.bytes) ? buffer : NULL;
}

bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, uint64_t address,
                size_t bytes, size_t *number)
{
    const struct buffer *known = buffer_listed(buffers, buffer.start);
    struct buffer *listed =
        known ? buffers->listed.items[known->number - 1] : list(record, buffers, buffer);
    if (!listed)
        return false;
    *number = listed->number;
    if (listed->is_too_large)
        cover(record, listed, address, bytes);
    return true;
}

/* NULL if all are saved. */
static struct window *unsaved_window(const struct buffer *buffer)
{
    LIST_EACH (window, &buffer->windows)
        if (!(*window)->contents.digests)
            return *window;
    return NULL;
}

bool buffer_is_unsaved(const struct buffer *buffer)
{
    return unsaved_window(buffer) != NULL;
}

bool buffer_save(struct record *record, struct buffer *buffer, const struct contents_search *search)
{
    /* The search may add windows, or put a larger one in this one's place. */
    for (struct window *window; (window = unsaved_window(buffer));) {
        buffer->saved_bytes += window->contents.bytes;
        if (buffer->is_too_large && buffer->saved_bytes > most_whole_bytes(record)) {
            FACT_ADD(&record->facts, refusal, .cause = "size", .bytes = buffer->saved_bytes);
            return false;
        }
        if (!contents_save(record, &window->contents, search))
            return false;
    }
    return true;
}

bool buffer_save_changes(struct record *record, const struct buffer *buffer)
{
    LIST_EACH (window, &buffer->windows) {
        const struct contents *contents = &(*window)->contents;
        if (buffer->is_too_large)
            FACT_ADD(&record->facts, window, .buffer = buffer->number, .file = contents->name,
                     .start = (*window)->start, .bytes = contents->bytes);
        if ((buffer->is_too_large && !record_reserve_pool(record, contents->bytes)) ||
            !contents_save_changes(record, contents))
            return false;
    }
    return true;
}
