/* Housekeeping on the device, by the kernels of variants/tools.cu. */
#pragma once

#include "driver/gpu.h"
#include "driver/kernel.h"

/* Flags, as in variants/tools.cu. */
enum difference {
    DIFFERS = 1,
    DIFFERS_BEYOND_ROUNDING = 2,
    DIFFERS_IN_NUMBERS = 4, /* something that changed is not a NaN now */
};

struct comparison {
    gpu_address before, after;
    size_t bytes;
    unsigned float_bytes; /* the size of a scalar, if they are floating-point numbers */
};

bool tools_loaded(const struct gpu *gpu);
bool tools_load(struct gpu *gpu, struct span cubin, struct error *err);

/* Waits for all work. Gives a set of `enum difference` for each comparison. */
bool tools_compare(struct gpu *gpu, const struct comparison *comparisons, size_t count,
                   uint32_t *differences, struct error *err);

/* Repeats a texel over memory that came from gpu_alloc. */
bool tools_fill(struct gpu *gpu, gpu_address to, size_t bytes, struct span texel,
                struct error *err);

/* Fetches every step-th texel of a 2D texture's first row, as four floats each. */
bool tools_decode(struct gpu *gpu, uint64_t texture, uint32_t step, size_t count, gpu_address to,
                  struct error *err);

/* Memory that is cut into chunks, with a record of those in which it has differed from its start.
 * The kernels of variants/tools.cu take it as it is. */
struct chunk_map {
    gpu_address start, memory; /* both aligned to a word, which has 16 bytes */
    uint64_t words, chunk_words, chunks;
    /* A byte for each chunk. One more follows, which says that the marks cannot be trusted. */
    gpu_address marks;
};

enum { CHUNK_WORD_BYTES = 16 };

/* No chunk is marked yet. The map leaves out any bytes after the last whole word. */
bool tools_map_chunks(struct arena *arena, struct gpu *gpu, gpu_address start, gpu_address memory,
                      size_t bytes, struct chunk_map *map, struct error *err);

/* Marks the chunks that differ now, waits, and counts all that are marked. */
bool tools_mark_chunks(struct gpu *gpu, struct chunk_map map, size_t *marked, struct error *err);

enum restore_scope {
    /* Reads everything, and puts back what differs. If that includes a chunk with no mark, the
     * marks are never trusted again. */
    RESTORE_ALL,
    /* Copies the marked chunks and touches no others, as long as the marks are trusted. After that
     * it copies everything. */
    RESTORE_MARKED,
};

bool tools_restore(struct gpu *gpu, struct chunk_map map, enum restore_scope scope,
                   struct error *err);

/* Empties the L2 cache of everything that matters. */
bool tools_evict(struct gpu *gpu, struct error *err);

/* One thread waits for so many cycles of its multiprocessor's clock. */
bool tools_spin(struct gpu *gpu, long long cycles, struct error *err);

/* No thread does anything. */
bool tools_launch_empty(struct gpu *gpu, const struct gpu_shape *shape, struct error *err);

/* Keeps the GPU busy while the host queues so many launches, which then run back to back. */
bool tools_hold(struct gpu *gpu, size_t launches, struct error *err);

/* One thread writes the time at which it runs, as 64 bits of nanoseconds. */
bool tools_stamp(struct gpu *gpu, gpu_address to, struct error *err);

/* 4 KiB of device memory, which the next of these functions may overwrite. */
gpu_address tools_scratch(const struct gpu *gpu);
