/* Random contents. A scalar depends only on the key and its index, so any piece can be made alone.
 */
#pragma once

#include "data/scalar.h"

struct random_stream {
    struct scalar_format format;
    uint64_t key;
    double low, high;        /* floats lie in [low, high), or equal low if nothing else does */
    uint64_t first, maximum; /* integers are first + [0, maximum], in two's complement */
};

/* Writes the scalars from `index` on. */
void random_fill(const struct random_stream *stream, uint64_t index, size_t count, void *out);
