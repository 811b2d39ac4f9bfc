#include "capture/buffers.h"

enum {
    PIECE_BYTES = 1 << 24,
    LOWEST_ADDRESS = 1 << 24,
    ADDRESS_BITS = 57,
    NEIGHBOURHOOD_BITS = 40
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
        *buffer = (struct buffer){next.start, buffer->start + buffer->bytes - next.start};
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

bool buffer_add(struct record *record, buffer_list *buffers, struct buffer buffer, size_t *number)
{
    for (*number = 1; *number <= buffers->count; ++*number)
        if (buffers->items[*number - 1].start == buffer.start)
            return true;
    LIST_PUSH(record->arena, buffers, buffer);
    unsigned memory = CU_MEMORYTYPE_DEVICE;
    record->tracker->driver.cuPointerGetAttribute(&memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                  buffer.start);
    record_line(record, "buffer\tfile=buffer-%zu\tbytes=%zu\thost=%d", *number, buffer.bytes,
                memory == CU_MEMORYTYPE_HOST);
    return record_reserve(record, buffer.bytes);
}

/* Asking the driver is slow, so it is asked only about words that lie near a known address. */
static bool holds_pointer(const struct tracker *tracker, const uint64_t *words, size_t count,
                          uint64_t known)
{
    struct buffer target;
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = words[i] > known ? words[i] - known : known - words[i];
        if (distance >> NEIGHBOURHOOD_BITS == 0 && buffer_find(tracker, words[i], &target))
            return true;
    }
    return false;
}

bool buffers_save(struct record *record, buffer_list buffers, const char *moment,
                  bool refuse_pointers)
{
    uint64_t *piece = arena_alloc(record->arena, 1, PIECE_BYTES);
    LIST_EACH (buffer, &buffers) {
        size_t number = (size_t)(buffer - buffers.items) + 1;
        const char *file = arena_format(record->arena, "buffer-%zu.%s", number, moment);
        for (size_t done = 0; done < buffer->bytes; done += PIECE_BYTES) {
            size_t bytes = buffer->bytes - done < PIECE_BYTES ? buffer->bytes - done : PIECE_BYTES;
            if (!RECORD_TRY(record, "read a buffer",
                            cuMemcpyDtoH(piece, buffer->start + done, bytes)) ||
                !record_append(record, file, (struct span){(const char *)piece, bytes}))
                return false;
            if (refuse_pointers &&
                holds_pointer(record->tracker, piece, bytes / sizeof *piece, buffer->start))
                return record_refuse(record, "stored-pointer",
                                     arena_format(record->arena, "%zu", buffer->bytes));
        }
    }
    return true;
}
