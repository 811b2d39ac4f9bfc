/* A sample of a long launch's blocks, on which `tune` screens changes. A sampled build is launched
 * with a small grid, and each of its blocks does the work of one block of the real grid. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <stdint.h>

/* The grid's blocks, in the order in which the GPU starts them, are cut into this many equal
 * stretches. The sample has one run of consecutive blocks from each, so neighbours still share the
 * caches. */
enum { SAMPLE_RUNS = 16 };

struct sample {
    unsigned grid[3];      /* the real one */
    uint32_t run, stretch; /* in blocks */
};

/* `resident` blocks run at once, and the whole launch takes `launch_us`. False if it is too short,
 * or has too few blocks, for a sample to save much. */
bool sample_choose(const unsigned grid[3], double resident, double launch_us,
                   struct sample *sample);

/* Its share of the real grid's blocks. */
double sample_share(const struct sample *sample);

/* Rewrites finished PTX, so that all its code sees the real grid. Fails if it reads its place in
 * the grid in a way that cannot be replaced. */
bool sample_apply(struct arena *arena, const struct sample *sample, struct span *ptx,
                  struct error *err);
