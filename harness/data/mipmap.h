/* The box filter that makes each mip level from the one before. */
#pragma once

#include "data/scalar.h"

struct mipmap_level {
    struct scalar_format format;
    size_t channels;
    size_t size[3]; /* x first; unused axes are 1 */
};

/* The size of the next level, whose extents are max(1, n / 2). */
size_t mipmap_halved_bytes(const struct mipmap_level *level);

/* Each texel is the mean of two per axis, or of three at the end of an odd axis. */
void mipmap_halve(const struct mipmap_level *level, const void *texels, void *halved);
