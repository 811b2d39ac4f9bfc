#include "driver/tools.h"

#include "driver/driver.h"
#include "driver/kernel.h"
#include "driver/memory.h"

enum { THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8, RESULT_SLOTS = 1024, WORD_BYTES = 16 };

/* The cache does not always drop its oldest line, so reading its size once would not empty it. */
enum { EVICTION_IN_L2_SIZES = 3 };

/* Reading the marks must not itself displace much of the cache. */
enum { MOST_CHUNKS = 1 << 18, LEAST_CHUNK_WORDS = 32 };

struct tools {
    struct gpu_kernel *compare, *fill, *decode, *evict, *spin, *empty, *stamp, *mark_chunks,
        *restore_all, *restore_marked;
    gpu_address results;
    gpu_address zeros;
};

bool tools_loaded(const struct gpu *gpu)
{
    return gpu->tools;
}

bool tools_load(struct gpu *gpu, struct span cubin, struct error *err)
{
    struct tools *tools = ARENA_NEW(gpu->arena, struct tools, 1);
    struct gpu_module *module = gpu_load(gpu->arena, gpu, cubin, err);
    const struct {
        const char *name;
        struct gpu_kernel **kernel;
    } kernels[] = {
        {"texcost_compare", &tools->compare},
        {"texcost_fill", &tools->fill},
        {"texcost_decode", &tools->decode},
        {"texcost_evict", &tools->evict},
        {"texcost_spin", &tools->spin},
        {"texcost_empty", &tools->empty},
        {"texcost_stamp", &tools->stamp},
        {"texcost_mark_chunks", &tools->mark_chunks},
        {"texcost_restore_all", &tools->restore_all},
        {"texcost_restore_marked", &tools->restore_marked},
    };
    bool ok = module != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(kernels); i++)
        ok = (*kernels[i].kernel = gpu_find_kernel(gpu, module, span_of(kernels[i].name), 0, err));
    ok = ok && gpu_alloc(gpu->arena, gpu, RESULT_SLOTS * sizeof(uint32_t), &tools->results, err);
    gpu->tools = ok ? tools : NULL;
    return ok;
}

static bool launch_wide(struct gpu *gpu, struct gpu_kernel *kernel, void **params,
                        struct error *err)
{
    struct gpu_shape shape = {
        {(unsigned)gpu->info.multiprocessors * BLOCKS_PER_MULTIPROCESSOR, 1, 1},
        {THREADS, 1, 1},
        0};
    return gpu_launch(gpu, kernel, &shape, params, err);
}

bool tools_compare(struct gpu *gpu, const struct comparison *comparisons, size_t count,
                   uint32_t *differences, struct error *err)
{
    for (size_t done = 0; done < count; done += RESULT_SLOTS) {
        size_t batch = count - done < RESULT_SLOTS ? count - done : RESULT_SLOTS;
        if (!gpu_clear(gpu, gpu->tools->results, batch * sizeof *differences, err))
            return false;
        for (size_t i = 0; i < batch; i++) {
            struct comparison each = comparisons[done + i];
            gpu_address result = gpu->tools->results + i * sizeof *differences;
            void *params[] = {&each.before, &each.after, &each.bytes, &each.float_bytes, &result};
            if (!launch_wide(gpu, gpu->tools->compare, params, err))
                return false;
        }
        if (!gpu_download(gpu, differences + done, gpu->tools->results, batch * sizeof *differences,
                          err))
            return false;
    }
    return gpu_finish(gpu, err);
}

bool tools_fill(struct gpu *gpu, gpu_address to, size_t bytes, struct span texel, struct error *err)
{
    char pattern[WORD_BYTES];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = texel.at[i % texel.length];
    size_t words = (bytes + WORD_BYTES - 1) / WORD_BYTES;
    void *params[] = {&to, &words, pattern};
    return launch_wide(gpu, gpu->tools->fill, params, err);
}

bool tools_decode(struct gpu *gpu, uint64_t texture, uint32_t step, size_t count, gpu_address to,
                  struct error *err)
{
    return launch_wide(gpu, gpu->tools->decode, (void *[]){&texture, &step, &count, &to}, err);
}

bool tools_map_chunks(struct arena *arena, struct gpu *gpu, gpu_address start, gpu_address memory,
                      size_t bytes, struct chunk_map *map, struct error *err)
{
    struct chunk_map fresh = {start, memory, bytes / CHUNK_WORD_BYTES,
                              .chunk_words = LEAST_CHUNK_WORDS};
    while (fresh.words > fresh.chunk_words * MOST_CHUNKS)
        fresh.chunk_words *= 2;
    fresh.chunks = (fresh.words + fresh.chunk_words - 1) / fresh.chunk_words;
    if (!gpu_alloc(arena, gpu, fresh.chunks + 1, &fresh.marks, err) ||
        !gpu_clear(gpu, fresh.marks, fresh.chunks + 1, err))
        return false;
    *map = fresh;
    return true;
}

bool tools_mark_chunks(struct gpu *gpu, struct chunk_map map, size_t *marked, struct error *err)
{
    struct arena *scratch = arena_create();
    uint8_t *marks = ARENA_NEW(scratch, uint8_t, map.chunks);
    bool ok = launch_wide(gpu, gpu->tools->mark_chunks, (void *[]){&map}, err) &&
              gpu_download(gpu, marks, map.marks, map.chunks, err);
    *marked = 0;
    for (size_t i = 0; i < map.chunks; i++)
        *marked += marks[i];
    arena_destroy(scratch);
    return ok;
}

bool tools_restore(struct gpu *gpu, struct chunk_map map, enum restore_scope scope,
                   struct error *err)
{
    struct gpu_kernel *kernel =
        scope == RESTORE_ALL ? gpu->tools->restore_all : gpu->tools->restore_marked;
    return launch_wide(gpu, kernel, (void *[]){&map}, err);
}

bool tools_evict(struct gpu *gpu, struct error *err)
{
    struct tools *tools = gpu->tools;
    size_t bytes = EVICTION_IN_L2_SIZES * gpu->info.l2_bytes;
    if (!tools->zeros && (!gpu_alloc(gpu->arena, gpu, bytes, &tools->zeros, err) ||
                          !gpu_clear(gpu, tools->zeros, bytes, err)))
        return false;
    size_t words = bytes / WORD_BYTES;
    void *params[] = {&tools->zeros, &words, &tools->results};
    return launch_wide(gpu, tools->evict, params, err);
}

bool tools_spin(struct gpu *gpu, long long cycles, struct error *err)
{
    return gpu_launch(gpu, gpu->tools->spin, &GPU_ONE_THREAD, (void *[]){&cycles}, err);
}

bool tools_launch_empty(struct gpu *gpu, const struct gpu_shape *shape, struct error *err)
{
    return gpu_launch(gpu, gpu->tools->empty, shape, NULL, err);
}

bool tools_hold(struct gpu *gpu, size_t launches, struct error *err)
{
    enum { LEAST_US = 40, LAUNCH_US = 8 };
    double hold_us = LEAST_US + LAUNCH_US * (double)launches;
    return tools_spin(gpu, (long long)(hold_us * gpu->info.clock_mhz), err);
}

bool tools_stamp(struct gpu *gpu, gpu_address to, struct error *err)
{
    return gpu_launch(gpu, gpu->tools->stamp, &GPU_ONE_THREAD, (void *[]){&to}, err);
}

gpu_address tools_scratch(const struct gpu *gpu)
{
    return gpu->tools->results;
}
