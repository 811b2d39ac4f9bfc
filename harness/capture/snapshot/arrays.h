/* The CUDA arrays behind textures and surfaces. */
#pragma once

#include "capture/snapshot/contents.h"

struct array {
    CUarray handle;
    size_t row_bytes, rows; /* of a slice; with compressed texels, these are rows of blocks */
    bool has_blocks;
    bool has_surface;         /* so the launch may change it */
    struct contents contents; /* of no bytes, in a format that cannot be saved */
};

typedef LIST(struct array *) array_list;

/* Lists the array and records its shape, unless it is listed already. Its number counts from 1. */
bool array_add(struct record *record, array_list *arrays, CUarray handle, size_t *number);
