#include "driver/statistics.h"

#include "driver/kernel.h"
#include "driver/memory.h"

enum { BLOCKS = 512, THREADS = 256, WARPS = BLOCKS * THREADS / 32 };

static const struct gpu_shape SHAPE = {{BLOCKS, 1, 1}, {THREADS, 1, 1}, 0};

/* What the warps leave. */
union parts {
    struct tc_range ranges[WARPS];
    struct tc_difference differences[WARPS];
    struct tc_magnitudes magnitudes;
};

struct statistics {
    struct gpu *gpu;
    struct gpu_kernel *range, *magnitudes, *difference;
    gpu_address parts;
    union parts *on_host;
};

struct statistics *statistics_load(struct arena *arena, struct gpu *gpu, struct span cubin,
                                   struct error *err)
{
    struct statistics *loaded = ARENA_NEW(arena, struct statistics, 1);
    *loaded = (struct statistics){gpu, .on_host = ARENA_NEW(arena, union parts, 1)};
    struct gpu_module *module = gpu_load(arena, gpu, cubin, err);
    bool ok = module &&
              (loaded->range = gpu_find_kernel(gpu, module, span_of("texcost_range"), 0, err)) &&
              (loaded->magnitudes =
                   gpu_find_kernel(gpu, module, span_of("texcost_magnitudes"), 0, err)) &&
              (loaded->difference =
                   gpu_find_kernel(gpu, module, span_of("texcost_difference"), 0, err)) &&
              gpu_alloc(arena, gpu, sizeof(union parts), &loaded->parts, err);
    return ok ? loaded : NULL;
}

struct tc_scalars statistics_rows(gpu_address address, struct scalar_format scalar, size_t rows,
                                  size_t used_bytes, size_t row_bytes)
{
    size_t per_row = used_bytes / scalar.bytes;
    return (struct tc_scalars){.address = address,
                               .count = rows * per_row,
                               .per_row = per_row,
                               .row_bytes = row_bytes,
                               .bytes = (tc_u32)scalar.bytes,
                               .is_float = scalar.kind == SCALAR_FLOAT,
                               .is_signed = scalar.kind == SCALAR_SIGNED};
}

static bool run(const struct statistics *statistics, struct gpu_kernel *kernel, void **params,
                struct error *err)
{
    return gpu_launch(statistics->gpu, kernel, &SHAPE, params, err) &&
           gpu_download(statistics->gpu, statistics->on_host, statistics->parts,
                        sizeof(union parts), err);
}

bool statistics_range(const struct statistics *statistics, struct tc_scalars scalars,
                      struct tc_range *range, struct error *err)
{
    gpu_address parts = statistics->parts;
    if (!run(statistics, statistics->range, (void *[]){&scalars, &parts}, err))
        return false;
    *range = (struct tc_range)TC_EMPTY_RANGE;
    for (size_t i = 0; i < WARPS; i++)
        *range = tc_join_ranges(*range, statistics->on_host->ranges[i]);
    return true;
}

const struct tc_magnitudes *statistics_magnitudes(const struct statistics *statistics,
                                                  struct tc_scalars scalars, struct error *err)
{
    gpu_address parts = statistics->parts;
    bool ok = gpu_clear(statistics->gpu, parts, sizeof(struct tc_magnitudes), err) &&
              run(statistics, statistics->magnitudes, (void *[]){&scalars, &parts}, err);
    return ok ? &statistics->on_host->magnitudes : NULL;
}

bool statistics_difference(const struct statistics *statistics, struct tc_scalars expected,
                           gpu_address found, double scale, struct tc_difference *difference,
                           struct error *err)
{
    gpu_address parts = statistics->parts;
    struct tc_scalars other = expected;
    other.address = found;
    if (!run(statistics, statistics->difference, (void *[]){&expected, &other, &scale, &parts},
             err))
        return false;
    *difference = (struct tc_difference){0};
    for (size_t i = 0; i < WARPS; i++)
        *difference = tc_join_differences(*difference, statistics->on_host->differences[i]);
    return true;
}
