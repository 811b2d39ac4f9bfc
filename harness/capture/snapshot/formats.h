/* The driver's formats of arrays and of resource views, as types of tc.texture. */
#pragma once

#include "base/arena.h"

#include <cuda.h>

/* All zeros for a video format, and for any that is newer than the table. */
struct format {
    const char *type;
    size_t channel_bytes, block_bytes; /* one of them is 0 */
    const char *reading; /* "normalized" or "srgb", if it is read so whatever the descriptor says */
};

struct format format_of_memory(struct arena *arena, CUarray_format format, unsigned channels);

/* NULL for one that is not known, and for the one that keeps the array's format. */
const char *format_of_view(CUresourceViewFormat format);
