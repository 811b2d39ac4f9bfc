/* Fills a runner's run-time block (variants/block.h), and hands it to the GPU. */
#pragma once

#include "case/flat_textures.h"
#include "case/runner.h"
#include "judge/observation.h"

/* What a block needs besides the case. Each kind of variant reads only its own part. */
struct block_values {
    const struct observation *constants;       /* a dummy's: what the probe read back */
    const struct flat_textures *flat_textures; /* or NULL */
    const bool *redirected;                    /* the sites that a probe turns to them, or NULL */
    gpu_address point_cells, fetch_cells, read_back, seen; /* a probe's counters */
    uint32_t loop_limit;
};

bool block_set(struct runner *runner, const struct block_values *values, struct error *err);
