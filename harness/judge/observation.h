/* What one launch of the probe counted. The probe is the user's kernel with a counter at each of
 * the points of ptx/points.h, and at each fetch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct fetch_observation {
    uint64_t executions, outside;
    uint64_t divergent;      /* executions in a warp whose lanes read different textures */
    uint32_t coordinate_sum; /* a hash of the coordinates and the handle, summed over executions */
    uint32_t read_back[4];   /* what a flat texture returned, if the instruction read one */
    const uint8_t *seen; /* a flag for each texture, then one for handles that are none of them */
};

struct observation {
    uint64_t *points; /* a block's count, or the sum of an access's addresses */
    struct fetch_observation *fetches;
    uint32_t busiest_cell; /* the largest count in one cell of any block's counter */
    bool runaway;          /* a loop ran past its limit, and was cut short */
    uint64_t *warps;       /* for each block, how often a warp went through it */
};
