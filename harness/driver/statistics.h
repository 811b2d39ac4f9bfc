/* Sums up numbers in device memory, by the kernels of variants/statistics.cu. */
#pragma once

#include "data/scalar.h"
#include "driver/gpu.h"
#include "variants/statistics.h"

#define STATISTICS_SOURCE "#include \"statistics.cu\"\n"

struct statistics;

struct statistics *statistics_load(struct arena *arena, struct gpu *gpu, struct span cubin,
                                   struct error *err);

/* So many rows, `row_bytes` apart, of which the first `used_bytes` count. */
struct tc_scalars statistics_rows(gpu_address address, struct scalar_format scalar, size_t rows,
                                  size_t used_bytes, size_t row_bytes);

bool statistics_range(const struct statistics *statistics, struct tc_scalars scalars,
                      struct tc_range *range, struct error *err);

/* The answer lasts until the next call of any of these functions. NULL on failure. */
const struct tc_magnitudes *statistics_magnitudes(const struct statistics *statistics,
                                                  struct tc_scalars scalars, struct error *err);

/* Against numbers of the same type and layout at another address. */
bool statistics_difference(const struct statistics *statistics, struct tc_scalars expected,
                           gpu_address found, double scale, struct tc_difference *difference,
                           struct error *err);
