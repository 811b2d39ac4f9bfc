/* Reads an array that is stored in Fortran order, and gives it in C order.
 *
 * Each part of the result is spread over the whole file, so the file is read once for each slab of
 * the first axis. A slab is a sixteenth of a large array, which keeps the time linear. */
#pragma once

#include "data/decoder.h"
#include "data/input.h"

enum { TRANSPOSE_MOST_AXES = 32 };

struct transpose_shape {
    size_t item_bytes, axes;
    size_t extents[TRANSPOSE_MOST_AXES]; /* the first is the fastest in the file */
};

bool transpose_open(struct arena *arena, struct input_place place,
                    const struct transpose_shape *shape, struct decoder *decoder,
                    struct error *err);
