/* Texels whose channels are not stored one by one: compressed blocks and 10:10:10:2. No GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* variants/format.h has these in the same order. */
enum packing {
    PACKING_NONE,
    PACKING_BC1,
    PACKING_BC2,
    PACKING_BC3,
    PACKING_BC4,
    PACKING_BC4_SIGNED,
    PACKING_BC5,
    PACKING_BC5_SIGNED,
    PACKING_BC6,
    PACKING_BC6_SIGNED,
    PACKING_BC7,
    PACKING_RGB10A2,
};

/* CU_AD_FORMAT_UNORM_INT_101010_2, which the headers of older toolkits lack. */
enum { PACKING_RGB10A2_FORMAT = 0x50 };

struct packing_kind {
    size_t side; /* of a block, in texels */
    int channels;
    bool is_signed, holds_floats;
    /* For each channel, the value in stored units that a fetch returns as 1. */
    double full_scale[4];
};

extern const struct packing_kind PACKINGS[];

/* Makes a block whose texels all have one value: about `values`, and exactly `held`, both in stored
 * units. False if a value is out of range; the nearest in range is then used. */
bool packing_encode(enum packing packing, const double *values, char *block, double *held);
