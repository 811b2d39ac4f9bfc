#include "capture/snapshot/buffers.h"

#include <search.h>
#include <string.h>

enum {
    PIECE_BYTES = 1 << 24,
    CHUNK_BYTES = 1 << 16,
    LOWEST_ADDRESS = 1 << 24,
    ADDRESS_BITS = 57,
    MOST_BUFFERS = 4096,
    LEAST_POOL_BYTES = 64 << 20
};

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

bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, size_t *number)
{
    const struct buffer *known = buffer_listed(buffers, buffer.start);
    *number = known ? known->number : buffers->listed.count + 1;
    if (known)
        return true;
    if (*number > MOST_BUFFERS)
        return record_refuse(record, "allocations",
                             arena_format(record->arena, "%d", MOST_BUFFERS));
    if (*number == 1) {
        buffers->piece = arena_alloc(record->arena, 1, PIECE_BYTES);
        arena_defer(record->arena, release_tree, buffers);
    }
    struct buffer *listed = ARENA_NEW(record->arena, struct buffer, 1);
    *listed = (struct buffer){.start = buffer.start, .bytes = buffer.bytes, .number = *number};
    LIST_PUSH(record->arena, &buffers->listed, listed);
    (void)tsearch(listed, &buffers->tree, compare_places);
    unsigned memory = CU_MEMORYTYPE_DEVICE;
    record->tracker->driver.cuPointerGetAttribute(&memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                  buffer.start);
    bool is_pool = record->can_trim && buffer.bytes >= LEAST_POOL_BYTES;
    FACT_ADD(&record->facts, buffer, .file = arena_format(record->arena, "buffer-%zu", *number),
             .bytes = buffer.bytes, .host = memory == CU_MEMORYTYPE_HOST, .pool = is_pool,
             .start = buffer.start);
    return (is_pool ? record_reserve_pool : record_reserve)(record, buffer.bytes);
}

/* The chunk at an offset. The chunks of a buffer must be asked for in order. */
static bool read_chunk(struct record *record, const buffer_list *buffers,
                       const struct buffer *buffer, size_t offset, struct span *chunk)
{
    size_t left = buffer->bytes - offset;
    *chunk = (struct span){buffers->piece + offset % PIECE_BYTES,
                           left < CHUNK_BYTES ? left : CHUNK_BYTES};
    return offset % PIECE_BYTES != 0 ||
           RECORD_TRY(record, "read a buffer",
                      cuMemcpyDtoH(buffers->piece, buffer->start + offset,
                                   left < PIECE_BYTES ? left : PIECE_BYTES));
}

static bool is_zero(struct span bytes)
{
    return bytes.at[0] == 0 && memcmp(bytes.at, bytes.at + 1, bytes.length - 1) == 0;
}

const char *buffer_save(struct record *record, buffer_list *buffers, struct buffer *buffer)
{
    const char *file = arena_format(record->arena, "buffer-%zu.before", buffer->number);
    buffer->before = ARENA_NEW(record->arena, struct hash, buffer->bytes / CHUNK_BYTES + 1);
    struct span chunk;
    for (size_t offset = 0; offset < buffer->bytes; offset += CHUNK_BYTES) {
        if (!read_chunk(record, buffers, buffer, offset, &chunk))
            return NULL;
        buffer->before[offset / CHUNK_BYTES] = hash_of(chunk);
        bool gives_length = offset + chunk.length == buffer->bytes;
        if ((gives_length || !is_zero(chunk)) && !record_write(record, file, offset, chunk))
            return NULL;
    }
    return file;
}

static bool save_changes(struct record *record, const buffer_list *buffers,
                         const struct buffer *buffer)
{
    const char *file = arena_format(record->arena, "buffer-%zu.after", buffer->number);
    size_t stretch_bytes = 0;
    struct span chunk;
    for (size_t offset = 0; offset < buffer->bytes; offset += CHUNK_BYTES) {
        if (!read_chunk(record, buffers, buffer, offset, &chunk))
            return false;
        bool changed = strcmp(hash_of(chunk).hex, buffer->before[offset / CHUNK_BYTES].hex) != 0;
        if (changed && !record_write(record, file, offset, chunk))
            return false;
        stretch_bytes += changed ? chunk.length : 0;
        size_t end = changed ? offset + chunk.length : offset;
        if (stretch_bytes && (!changed || end == buffer->bytes)) {
            FACT_ADD(&record->facts, change, .buffer = buffer->number,
                     .offset = end - stretch_bytes, .bytes = stretch_bytes);
            stretch_bytes = 0;
        }
    }
    return true;
}

bool buffers_save_changes(struct record *record, buffer_list *buffers)
{
    LIST_EACH (buffer, &buffers->listed)
        if (!save_changes(record, buffers, *buffer))
            return false;
    return true;
}
